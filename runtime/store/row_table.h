// Rows in memory, with one long vector for each column, so that any row can be reached by number.
#pragma once

#include "udaf/base/error.h"
#include "udaf/value/vector.h"

typedef struct {
    rf_vector *columns;
    size_t column_count;
    size_t count, capacity;
    rf_arena contents; // text and items
} row_table;

row_table row_table_new(const rf_column *columns, size_t column_count);
void row_table_release(row_table *table);
// Drops the rows, and keeps the memory for the next ones.
void row_table_clear(row_table *table);

// Grows it ahead of `more` rows, so that it is an error if the system refuses.
MUST_CHECK rf_status row_table_reserve(row_table *table, size_t more, rf_error *error);
void row_table_append(row_table *table, const rf_batch *batch);
size_t row_table_size(const row_table *table); // bytes held

// Longer than a batch may be: for batch_gather and batch_slice.
static inline rf_batch row_table_rows(const row_table *table) {
    return (rf_batch){table->columns, table->column_count, table->count, 0};
}
