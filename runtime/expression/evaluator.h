// Evaluates a list of expressions over batches, a vector at a time.
#pragma once

#include "runtime/plan/expression.h"

typedef struct evaluator evaluator;

evaluator *evaluator_new(const expression *const *expressions, size_t count);
void evaluator_free(evaluator *evaluator);

// `output` gets a column for each expression, with the input's count and position. It lasts until
// the next call, and may share memory with the input. An error is that of the earliest row.
MUST_CHECK rf_status evaluator_run(evaluator *evaluator, const rf_batch *input, rf_batch *output,
                                   rf_error *error);

// Passes on the input's rows with their values, in slices if those are wide. If a row fails, the
// rows before it are passed on first, so that the error does not depend on where batches were cut.
typedef rf_status (*value_receiver)(void *context, const rf_batch *rows, const rf_batch *values);
MUST_CHECK rf_status evaluator_feed(evaluator *evaluator, const rf_batch *input,
                                    value_receiver receive, void *context, rf_error *error);

// For an expression without columns. The value is put in `arena`.
MUST_CHECK rf_status expression_fold(const expression *constant, rf_arena *arena, rf_value *value,
                                     rf_error *error);
