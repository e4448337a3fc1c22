// Batches of rows as the records of a shuffle.
#pragma once

#include "runtime/shuffle/shuffle.h"

// Row i goes to partitions[i]. Rows that are delivered together keep their input order.
MUST_CHECK rf_status shuffle_add_rows(shuffle *self, const rf_batch *rows,
                                      const uint32_t *partitions);
// Rows with equal keys, NULLs among them, go to one partition. `keys` are vectors of that format.
MUST_CHECK rf_status shuffle_add_by_key(shuffle *self, const rf_batch *rows,
                                        const row_format *format, const rf_vector *keys);

// Pushes the delivered rows, each batch at the position that it had.
MUST_CHECK rf_status shuffle_push_rows(shuffle *self, const rf_column *columns, size_t column_count,
                                       row_sink *out);
