// Expression trees as a graph in which each distinct computation stands once.
#pragma once

#include "runtime/expression/lambda.h"

typedef struct step {
    const expression *source;
    struct step **operands;
    const closure *lambda; // for a source that applies one, which is then the closure's call
    // Only built-in operators on fixed-width values: computing it for rows that do not need it
    // costs less than picking out those that do, and at worst gives an error that can be dropped.
    bool is_cheap;

    // The evaluator's notes: `values` is this step's result for the rows of selection `known_in`.
    rf_vector values;
    uint64_t known_in;
    size_t repeats; // of a constant
} step;

// One step for each expression.
step **steps_compile(rf_arena *arena, const expression *const *expressions, size_t count);
