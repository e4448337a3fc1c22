// Turns the tokens of one column's values into a vector.
#pragma once

#include "partition/csv/scan/vector/kernels.h"
#include "udaf/json/values.h"

// Some records whose tokens were found together.
typedef struct {
    json_cursor tokens; // all of them
    bool has_escapes;
} json_window;

typedef struct {
    const rf_type *type;
    json_reader reader;
    json_outcome outcome; // of the value that did not fit
    column_habits habits;
} json_column;

// `values` gives each row's token, or 0 for NULL. `out` has KERNEL_SLACK more rows than `count`.
// Returns the number of rows before the first that does not fit, or fewer once the reader's arena
// is past `size_goal`, but then at least one.
size_t json_column_decode(json_column *column, const json_window *window, const uint32_t *values,
                          size_t count, size_t size_goal, rf_vector out);
