// One rank's rows of one side of a join, in memory or on disk, to be read as often as needed.
#pragma once

#include "runtime/join/layout.h"
#include "runtime/scan/key_set.h"
#include "runtime/store/backlog.h"

typedef struct {
    backlog batches;
    const rf_column *columns;
    size_t width, key_count;
    bool adds_numbers;       // reading appends each row's number as a column
    uint64_t *first_numbers; // of each batch
    // Of this rank, or after held_rows_count_all of all ranks:
    uint64_t rows, bytes;
    integer_range *key_ranges;
    rf_arena arena;
} held_rows;

held_rows held_rows_new(execution *run, const rf_column *columns, size_t width, size_t key_count);
void held_rows_release(held_rows *held);
MUST_CHECK rf_status held_rows_add(held_rows *held, const rf_batch *rows);
// Numbers the rows of all ranks in input order.
COLLECTIVE void held_rows_count_all(held_rows *held);

static inline size_t held_batch_count(const held_rows *held) { return held->batches.count; }
static inline size_t held_width(const held_rows *held) { return held->width + held->adds_numbers; }

// The batch lasts until the next read.
MUST_CHECK rf_status held_rows_read(held_rows *held, size_t index, rf_batch *rows);
