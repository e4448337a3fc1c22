// Rows in memory, each with the number of its partition. Only the columns that calls read are kept.
#pragma once

#include "runtime/execution.h"
#include "runtime/over/layout.h"
#include "runtime/store/row_table.h"

typedef struct {
    execution *run;
    size_t column_count;
    size_t *kept; // the column behind each of the table's
    row_table rows;
    rf_bytes numbers; // a uint32_t for each row
    // From numbered_rows_list, in `lists`: as list_by_partition gives them.
    size_t partition_count;
    uint32_t *starts, *listed;
    rf_arena lists, gathered;
} numbered_rows;

// It also keeps the columns in `more`.
numbered_rows numbered_rows_new(execution *run, const over_layout *layout, const rf_column *columns,
                                size_t column_count, const size_t *more, size_t more_count);
void numbered_rows_release(numbered_rows *self);
void numbered_rows_clear(numbered_rows *self);
MUST_CHECK rf_status numbered_rows_add(numbered_rows *self, const rf_batch *batch,
                                       const uint32_t *numbers);

// The rows partition by partition, with each kept column at its own place. They last until the
// next call of either.
rf_batch numbered_rows_list(numbered_rows *self, size_t partition_count);
rf_batch numbered_rows_gather(numbered_rows *self, const uint32_t *listed, size_t count);
// These two follow numbered_rows_list. The first marks where its partitions start, in room for one
// mark more than there are rows.
void numbered_rows_mark(const numbered_rows *self, uint8_t *marks);
void numbered_rows_keep_last(numbered_rows *self, uint64_t count);
