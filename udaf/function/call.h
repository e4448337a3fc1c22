// Calls into bound functions. These supply the host table, name the function in its errors and
// record which callback is running, for the crash report.
#pragma once

#include "udaf/function/bind.h"
#include "udaf/function/pool.h"
#include "udaf/value/vector.h"

// The result, with its text and items, is put in `arena`. An error says which row failed, unless
// a plugin does not tell; the rows before that one have their results.
MUST_CHECK rf_status scalar_compute(const bound_function *bound, const rf_vector *arguments,
                                    size_t count, rf_arena *arena, rf_vector *result,
                                    rf_error *error);
// The same, but it lowers `*count`, to no less than 1, if the results' text and items take the
// arena past `size_goal` bytes.
MUST_CHECK rf_status scalar_compute_some(const bound_function *bound, const rf_vector *arguments,
                                         size_t *count, size_t size_goal, rf_arena *arena,
                                         rf_vector *result, rf_error *error);

// Gets a value for each field of the result type. Any status but RF_OK is passed back as it is.
typedef rf_status (*row_receiver)(void *context, const rf_value *columns);
MUST_CHECK rf_status table_generate(const bound_function *bound, rf_row row, rf_arena *arena,
                                    row_receiver receive, void *context, rf_error *error);

// A buffer is `bound->call.buffer_size` bytes. These take the pool that owns it.

// The `count` buffers must be zeroed.
MUST_CHECK rf_status aggregate_initialize(const bound_function *bound, buffer_pool *pool,
                                          char *buffers, size_t stride, size_t count,
                                          rf_error *error);
// The caller has dropped the rows with a NULL argument, unless the function sees NULLs. An error
// says which row failed, if the function tells.
MUST_CHECK rf_status aggregate_update(const bound_function *bound, buffer_pool *pool,
                                      const rf_update_batch *batch, rf_error *error);
// Buffer i of `from`, which may belong to any pool, is merged into buffer groups[i] of `into`,
// or into buffer i where `groups` is NULL.
MUST_CHECK rf_status aggregate_merge(const bound_function *bound, buffer_pool *pool, char *into,
                                     const uint32_t *groups, const char *from, size_t stride,
                                     size_t count, rf_error *error);
// One value for each buffer, put in `arena`.
MUST_CHECK rf_status aggregate_evaluate(const bound_function *bound, buffer_pool *pool,
                                        char *buffers, size_t stride, size_t count, rf_arena *arena,
                                        rf_vector *result, rf_error *error);

// Appends one buffer, in a form that marks its own end. A buffer without a serializer is sent as
// its bytes, with any exact sums in it that outgrew two doubles. While the pool's size is 0, such
// a buffer is whole by itself, and a caller may copy it instead.
MUST_CHECK rf_status aggregate_serialize(const bound_function *bound, buffer_pool *pool,
                                         const void *buffer, rf_bytes *out, rf_error *error);
// Overwrites `buffer`, which need not be initialized.
MUST_CHECK rf_status aggregate_deserialize(const bound_function *bound, buffer_pool *pool,
                                           void *buffer, rf_cursor *in, rf_error *error);
