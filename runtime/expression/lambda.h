// TRANSFORM, FILTER and FOLD. A lambda's body is evaluated as any expression is, over batches whose
// rows are the arrays' elements.
#pragma once

#include "runtime/expression/evaluator.h"

typedef struct {
    // The same kind and type. Its operands are those before the lambda, and then the columns that
    // the body uses.
    expression call;
    size_t own_operands;
    const expression *body; // over the two parameters, and then those columns
    evaluator *evaluator;
} closure;

// It lasts as long as the arena.
const closure *closure_new(rf_arena *arena, const expression *node);

// As scalar_compute_some.
MUST_CHECK rf_status closure_compute_some(const closure *self, const rf_vector *arguments,
                                          size_t *count, size_t size_goal, rf_arena *arena,
                                          rf_vector *result, rf_error *error);
