// The exact percentiles, from buffers of held values to results.
#pragma once

#include "runtime/aggregate/percentile/held_values.h"

static inline bool is_percentile(const bound_function *bound) { return !bound->function->update; }

// The same function as an aggregate with all its callbacks, whose buffer lists the values.
const bound_function *percentile_in_memory(rf_arena *arena, const bound_function *percentile);

// False if it had to leave some results NULL, because their values are spread.
bool percentile_evaluate(const bound_function *percentile, const char *buffers, size_t stride,
                         size_t count, rf_arena *arena, rf_vector *result);

// For such a buffer: percentiles_resolve will put its result in `cell`, a vector of one row.
MUST_CHECK rf_status percentile_request(value_store *store, const bound_function *percentile,
                                        const void *buffer, rf_arena *arena, rf_vector *cell,
                                        rf_error *error);
COLLECTIVE MUST_CHECK rf_status percentiles_resolve(execution *run, value_store *store);
