// The built-in aggregates, which are written on the plugin interface.
#pragma once

#include "udaf/function/bind.h"
#include "udaf/function/registry.h"
#include "udaf/value/number_rank.h"

// Ends with NULL.
extern const function_set *const aggregate_function_sets[];

extern const function_set count_functions, sum_functions, extreme_functions, pick_functions,
    logic_functions, collection_functions, value_count_functions, moment_functions, shape_functions,
    distinct_sketch_functions, quantile_sketch_functions, histogram_functions;

rf_status count_update(rf_call *call, const rf_update_batch *batch);
// Whether its buffer starts with the number of rows in which its one argument is not NULL.
bool buffer_starts_with_count(const bound_function *bound);
// Whether, for the same argument, the buffer of `part` is the start of that of `whole`.
bool buffer_starts_with(const bound_function *whole, const bound_function *part);

// The buffer of one row of any batch.
static inline void *buffer_for(const rf_update_batch *batch, size_t row) {
    return batch->buffers + (batch->groups ? batch->groups[row] * batch->stride : 0);
}

// The same where the batch is known to be grouped.
static inline void *buffer_of_row(const rf_update_batch *batch, size_t row) {
    return batch->buffers + batch->groups[row] * batch->stride;
}

// For `evaluate`.
static inline rf_status give_null(rf_value *result) {
    result->is_null = true;
    return RF_OK;
}
