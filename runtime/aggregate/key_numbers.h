// Gives the keys that a scan took from dictionaries small numbers, which a key_index can map to
// groups. A row then costs one look at its code, however long its key. A value keeps its number
// from one dictionary to the next.
#pragma once

#include "runtime/aggregate/group_table.h"
#include "runtime/execution.h"

typedef struct {
    enum { NUMBERING_UNDECIDED, NUMBERING_BY_CODES, NUMBERING_BY_VALUE } kind;
    row_format format;
    group_table values; // a value's group is its number
    uint64_t scan_id, dictionary_id;
    rf_bytes numbers; // for each of that dictionary's codes
} column_numbers;

// Zeroed, it is ready. It may not move once it is used.
typedef struct key_numbers {
    column_numbers columns[MOST_INDEXED_COLUMNS];
    rf_arena arena;
} key_numbers;

void key_numbers_release(key_numbers *self);
size_t key_numbers_size(const key_numbers *self);

// BIGINT vectors that can stand for the keys in `table`; NULL if these keys have none.
const rf_vector *key_numbers_find(key_numbers *self, const scanned_batch *scanned,
                                  group_table *table, const rf_vector *keys, size_t count,
                                  rf_arena *arena);
