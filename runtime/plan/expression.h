// Bound expressions: read-only trees over the columns of a batch.
#pragma once

#include "udaf/function/bind.h"
#include "udaf/value/vector.h"

typedef enum {
    EXPRESSION_COLUMN,
    EXPRESSION_CONSTANT,
    EXPRESSION_CALL, // operators and casts too
    // These evaluate an operand only for the rows that need it, so a branch not taken cannot fail.
    EXPRESSION_AND,
    EXPRESSION_OR,
    EXPRESSION_CASE, // operands: when, then, when, then, ..., else
    EXPRESSION_COALESCE,
    // Operands: a value, and a body that uses it several times, as BETWEEN does. Writing the value
    // out at each use would double the tree with each level of nesting.
    EXPRESSION_LET,
    // The value of the nearest LET whose body this stands in; or, if `column` is not 0, the
    // parameter with that number of the nearest LAMBDA that has it.
    EXPRESSION_SUBJECT,
    // The value of the definition numbered `column`. It is a constant before any operator sees it.
    EXPRESSION_SUBQUERY,
    // The last operand of these three is a LAMBDA, which is applied to an array's elements.
    EXPRESSION_TRANSFORM, // of an element and its index, or of the elements of two arrays
    EXPRESSION_FILTER,    // of an element and its index
    EXPRESSION_FOLD,      // of the state, which starts as the second operand, and an element
    EXPRESSION_LAMBDA,    // the operand is its body, and its parameters are numbered from `column`
    // Only the binder has these two; see its joins.h. Each has a number in `column`.
    EXPRESSION_CORRELATED,
    EXPRESSION_OUTER,
} expression_kind;

enum { LAMBDA_PARAMETERS = 2 };

typedef struct expression {
    expression_kind kind;
    const rf_type *type;
    size_t column;
    rf_value constant;
    const bound_function *function;
    const struct expression *const *operands; // already of the types that are needed
    size_t operand_count;
    const struct plan *subquery; // its PLAN_SUBQUERY, until the optimizer numbers it
    // For the binder alone; see its quotients.c. A DECIMAL without operands may have its value as
    // computed in DOUBLE, and what is computed so has the plain cast that it stands for.
    const struct expression *in_double, *as_written;
} expression;

static inline bool expression_applies_lambda(const expression *node) {
    return node->kind >= EXPRESSION_TRANSFORM && node->kind <= EXPRESSION_FOLD;
}

int expression_compare(const expression *a, const expression *b);
static inline bool expression_equal(const expression *a, const expression *b) {
    return expression_compare(a, b) == 0;
}
// Orders expressions by all but their operands: 0 if they do the same to them.
int expression_compare_step(const expression *a, const expression *b);
