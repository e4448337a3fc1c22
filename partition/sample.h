// A few rows from all over a table, for estimates.
#pragma once

#include "partition/table.h"

// Appends the table's likely row count and the sample. What cannot be read here is left out, for
// the scan to report. Columns that do not come from fields are NULL.
void table_sample(input_table *table, const size_t *columns, size_t column_count, rf_bytes *out);

// Gives the row count, or 0 if nothing is known. Each batch has neighbouring rows of one file.
double table_sample_read(rf_text sample, rf_arena *arena, const rf_column *columns,
                         size_t column_count, rf_batch **spots, size_t *spot_count);
