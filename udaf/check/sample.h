// What made-up calls and rows are drawn from.
#pragma once

#include "udaf/base/random.h"
#include "udaf/function/bind.h"

#define PICK(random, ...) ((__VA_ARGS__)[random_below(random, COUNT_OF((__VA_ARGS__)))])

static inline bool one_in(uint64_t *random, uint64_t chances) {
    return random_below(random, chances) == 0;
}

// From -reach to reach.
static inline int64_t random_within(uint64_t *random, int64_t reach) {
    return (int64_t)random_below(random, 2 * (uint64_t)reach + 1) - reach;
}

// A bound function, with the arguments that do not vary by row.
typedef struct {
    const bound_function *function;
    const rf_value *const *constants; // NULL for an argument that varies
} sample_call;

enum { DICTIONARY_NUMBERS = 128 };

// Values that the function is likely to treat specially.
typedef struct {
    const rf_text *words; // the string literals of its source
    size_t word_count;
    double numbers[DICTIONARY_NUMBERS]; // that it was seen to compare with
    size_t number_count;
} dictionary;
