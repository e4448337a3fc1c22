// Fits the rows of a query to the columns of a table, by Spark's ANSI rules for store assignment.
#pragma once

#include "jobs/sql/ast.h"
#include "runtime/plan/plan.h"

typedef struct {
    const char *table;
    const rf_column *columns;
    size_t column_count;
    const rf_value *const *constants; // for each column, its value or NULL if the query gives it
    // The columns that the query's go to, in their order; the others get NULL. Without any, all.
    ast_words listed;
    bool by_name; // the query's own names are that list, and fields match by name too
} assignment;

// `query` is ready to run, and so is the result.
MUST_CHECK rf_status plan_assign(rf_arena *arena, const assignment *target, const plan *query,
                                 const plan **assigned, rf_error *error);

// The type as a table declares it: text stands in for what has only been NULL.
const rf_type *type_stored(rf_arena *arena, const rf_type *type);
