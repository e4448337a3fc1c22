// A program's own C arrays, as vectors.
#pragma once

#include "librankfold.h"
#include "udaf/value/vector.h"

char *plain_address(const rf_array *array, size_t row);

// Whether the array can fill the column.
MUST_CHECK rf_status plain_check(const rf_array *array, const rf_column *column, rf_error *error);

// Some rows of an array, of which `length` can be read.
typedef struct {
    size_t first, count, length;
} row_span;

// Sets the values of a vector that has its type and its NULLs. They may point into the array. An
// error names the row.
MUST_CHECK rf_status plain_read_values(const rf_array *array, row_span rows, rf_arena *arena,
                                       rf_vector *vector, rf_error *error);
// The same, and the NULLs too.
MUST_CHECK rf_status plain_read(const rf_array *array, row_span rows, rf_arena *arena,
                                rf_vector *vector, rf_error *error);

// The text itself if its padding can be read, given that all up to `end` can; or else a copy.
rf_text text_with_padding(rf_text text, const char *end, rf_arena *arena);
// Returns RF_FAILED.
rf_status refuse_value(const rf_type *type, size_t row, rf_arena *arena, rf_error *error);
