// Decides whether two answers for the same rows are the same.
#pragma once

#include "udaf/check/laws.h"

// From the closest on.
typedef enum {
    ANSWERS_IDENTICAL,
    ANSWERS_ROUNDED, // they differ by no more than rounding moves them
    ANSWERS_AGREED,  // the function's `agree` accepts them
    ANSWERS_DIFFERENT,
} likeness;

typedef struct {
    recipe_progress progress;
    bool is_measuring;    // recipes are being run again, to see what rounding does to them
    bool rounds_to_steps; // on small values, rounding was seen to move a result that is no DOUBLE
} comparison;

// `given` came from the law's two recipes.
likeness answers_compare(comparison *state, const law *rule, const trial *attempt,
                         const answer given[2]);

// Compares plain `update` with a result that ranks made of the same rows, by merges of their own.
likeness result_compare(const trial *attempt, const rf_value *result);
