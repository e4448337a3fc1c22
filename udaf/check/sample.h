// Makes up calls and rows that are likely to reach all of a function's branches.
#pragma once

#include "udaf/function/bind.h"
#include "udaf/value/vector.h"

// A bound function, with the arguments that do not vary by row.
typedef struct {
    const bound_function *function;
    const rf_value *const *constants; // NULL for an argument that varies
} sample_call;

typedef enum {
    STYLE_ROUND,   // small quarters of either sign, which even plain doubles add exactly
    STYLE_FEW,     // so few values that ties are common
    STYLE_ROUGH,   // positive, with all 53 bits and many sizes, so that exact sums grow wide
    STYLE_EXTREME, // NaN, infinities, -0.0, and the limits of each type
    STYLE_COUNT,
} value_style;

// Binds one overload to types and constants drawn at random, until its `bind` accepts some.
MUST_CHECK rf_status sample_bind(rf_arena *arena, const function_entry *entry, size_t overload,
                                 uint64_t *random, sample_call *call, rf_error *error);

// A column for each argument. Many values lie at, between and around the constants.
rf_batch sample_rows(rf_arena *arena, const sample_call *call, value_style style, size_t count,
                     uint64_t *random);
