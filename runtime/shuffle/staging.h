// Rows on their way into a shuffle of many partitions. Several batches are gathered first, so that
// the records are not tiny.
#pragma once

#include "runtime/shuffle/shuffle.h"
#include "runtime/store/row_table.h"

typedef struct {
    shuffle *out;
    row_table rows;
    rf_bytes partitions, record;
    uint64_t position;
    rf_arena lists, scratch;
} staging;

// About how many are gathered.
size_t staging_bytes(void);

staging staging_new(shuffle *out, const rf_column *columns, size_t column_count);
void staging_release(staging *self);
// As shuffle_add_rows, once staging_flush has followed.
MUST_CHECK rf_status staging_add(staging *self, const rf_batch *rows, const uint32_t *partitions);
MUST_CHECK rf_status staging_flush(staging *self);
