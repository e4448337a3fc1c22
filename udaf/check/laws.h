// What must hold of a function. Each law is a pair of recipes that must give the same answer.
#pragma once

#include "udaf/check/recipe.h"

enum {
    LAW_OF_ROW_FUNCTIONS = 1, // it holds of scalar and table functions too
    LAW_OF_ORDER = 2,         // RF_ORDER_SENSITIVE excuses a function from it
    LAW_EXACT = 4,            // being approximate does not
    LAW_BROAD = 8,            // the few of these stand in for all, where rows are many
    LAW_OF_COPIES = 16,       // it is for trials with copies, and the others are not
};

typedef struct {
    const char *recipes[2];
    const char *finding; // where they differ
    const char *hint;
    unsigned flags;
} law;

// From the simplest on, since the first that fails is the one reported.
extern const law laws[];
extern const size_t law_count;

bool law_applies(const law *rule, const trial *attempt);
