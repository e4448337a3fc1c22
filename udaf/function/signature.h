// A function's `arguments` and `returns` strings, parsed.
#pragma once

#include "udaf/value/type.h"

// In order of preference, where overloads need the same casts.
typedef enum {
    PATTERN_EXACT,
    PATTERN_KIND, // any DECIMAL, ARRAY, MAP or STRUCT
    PATTERN_ARRAY_OF_T,
    PATTERN_T,
    PATTERN_ANY,
} pattern_form;

typedef struct {
    pattern_form form;
    rf_kind kind;
    const rf_type *type; // of PATTERN_EXACT
} type_pattern;

typedef struct {
    const char *name;
    type_pattern pattern;
    bool is_constant, is_optional;
} declared_argument;

typedef struct {
    declared_argument *arguments;
    size_t count, required_count;
    bool last_repeats;
    type_pattern result;
} signature;

MUST_CHECK rf_status signature_parse(rf_arena *arena, const rf_function *function,
                                     signature *parsed, rf_error *error);

static inline bool signature_takes(const signature *declared, size_t count) {
    return count >= declared->required_count &&
           (count <= declared->count || declared->last_repeats);
}

static inline const declared_argument *signature_argument(const signature *declared, size_t index) {
    return &declared->arguments[MIN(index, declared->count - 1)];
}
