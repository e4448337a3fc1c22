// From a name's overloads and a call's arguments to a function that is ready to run.
#pragma once

#include "udaf/function/registry.h"

// Lives in the query's arena, whose release also calls the function's `unbind`.
typedef struct {
    const char *name; // as the query calls it
    const rf_function *function;
    rf_call call; // the types that arguments must be cast to, the result type, the settings
    bool is_plugin;
} bound_function;

typedef struct {
    const rf_type *type;
    const rf_value *constant; // NULL where the argument varies by row
} function_argument;

// Picks the overload that needs the cheapest implicit casts, casts the constants and calls its
// `bind`. The caller casts each argument to `call.argument_types`. The error lists the overloads.
MUST_CHECK rf_status function_bind(rf_arena *arena, const function_entry *entry,
                                   const function_argument *arguments, size_t count,
                                   const bound_function **bound, rf_error *error);

// "year_on_year(metric DOUBLE, day DATE, ...) RETURNS DOUBLE"
const char *function_signature(rf_arena *arena, const char *name, const rf_function *function);
