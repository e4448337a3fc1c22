// Makes up calls: the types, the constants and the number of arguments.
#pragma once

#include "udaf/check/sample.h"

enum { SMALL_CALLS = 12 }; // at most

// Calls of one overload that its `bind` accepts, all different, with the small ones first.
// If there is none, `error` has the last refusal.
sample_call *sample_calls(rf_arena *arena, const function_entry *entry, size_t overload,
                          const dictionary *known, uint64_t seed, bool only_small, size_t *count,
                          rf_error *error);

// Binds the same arguments to another build of the function.
MUST_CHECK rf_status sample_call_rebind(rf_arena *arena, const sample_call *call,
                                        const rf_function *function, const bound_function **bound,
                                        rf_error *error);
