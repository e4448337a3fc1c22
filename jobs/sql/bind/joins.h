// Joins, and what becomes one: correlated subqueries, INTERSECT and EXCEPT.
//
// A subquery is bound as a closed plan. Each value that it takes from the query around it is an
// EXPRESSION_OUTER inside, and an operand of the EXPRESSION_CORRELATED outside. Once the query
// around it is bound, join_subqueries joins the two, so the optimizer meets neither kind.
#pragma once

#include "jobs/sql/bind/grouping.h"
#include "jobs/sql/plan/conditions.h"

// ---- outer_names.c ----

// Binds a query that may use the columns of `names`. Those that it does use become `operands`.
COLLECTIVE MUST_CHECK rf_status bind_inner_query(const scope *names, const ast_query *query,
                                                 relation *rows, expression_list *operands);
// Leaves `*out` NULL unless a query around this one has the name. `table` may be NULL.
COLLECTIVE MUST_CHECK rf_status bind_outer_name(const scope *names, const char *table,
                                                const ast_expression *name, const expression **out);
// Leaves `*out` NULL unless the call is of an aggregate that uses only the columns of the queries
// around, and so belongs to one of those.
COLLECTIVE MUST_CHECK rf_status bind_outer_aggregate(const scope *names, const ast_expression *call,
                                                     const expression **out);

// ---- subqueries.c ----

// For a plan that uses no outer values. `value` is over its columns.
const expression *constant_subquery(binder *binder, plan_subquery asked, const plan *rows,
                                    const expression *value);

// ---- only_row.c ----

// Has exactly one row: the value of the query's one row, or NULL if it has none. If it has more,
// the value is an error, so only the outer rows that use it fail.
MUST_CHECK rf_status plan_only_row(const scope *names, const ast_expression *subquery,
                                   const plan *query, const plan **out);

// ---- join_subqueries.c ----

// Puts joins in place of the correlated subqueries of a query that has just been bound.
MUST_CHECK rf_status join_subqueries(binder *binder, sql_span span, const plan **query);
// Whether anything in the plan takes a value from the query around it.
bool is_correlated(binder *binder, const plan *rows);

// ---- unnest.c ----

const expression *expression_outer(rf_arena *arena, size_t number, const rf_type *type);
// An expression_test, which needs no context.
bool is_outer(void *context, const expression *node);
// Puts `values[i]` in place of each EXPRESSION_COLUMN or EXPRESSION_OUTER numbered i.
const expression *expression_substitute(rf_arena *arena, const expression *node,
                                        expression_kind kind, expression_list values);

// The rows that a subquery is run for.
typedef struct {
    binder *binder;
    sql_span span;
    const plan *input;
    expression_list operands; // over `input`: the value of each EXPRESSION_OUTER
    const expression *guard;  // over `input`: the rows that need the subquery; NULL for all
    const plan *domain;       // the distinct operands, once something needs them
} outer_rows;

// A subquery's rows for all outer rows at once. Those for one outer row pass the conditions.
typedef struct {
    const plan *plan; // it has no EXPRESSION_OUTER, but the expressions over it may
    expression_list conditions;
    expression_list values; // the subquery's columns
    expression_list outer;  // if it is joined with the domain: the columns that hold the operands
    // Each outer row has exactly one row. Where the plan has none, a row of NULLs stands in.
    bool is_single;
    bool is_computed; // some values come from a projection that has not been run
} unnested;

MUST_CHECK rf_status unnest(outer_rows *outer, const plan *node, unnested *rows);
// Makes each value a column of the plan, and gives the plan all its rows.
MUST_CHECK rf_status unnested_compute(outer_rows *outer, unnested *rows);
// Rewrites an expression over an unnested plan as one over its join with the outer rows.
const expression *beside_outer_rows(const outer_rows *outer, const expression *value);
// The unnested conditions as a join of the outer rows has them.
expression_list unnested_conditions(const outer_rows *outer, const unnested *rows);

// ---- subquery_join.c ----

// Puts joins on `outer->input`, which keeps its columns first; `outer` has no operands yet. EXISTS
// and IN are joined as `kind` says, and have a `value` only after JOIN_MARK.
MUST_CHECK rf_status join_subquery(outer_rows *outer, const expression *subquery, join_kind kind,
                                   const expression **value);

// ---- set_operations.c and pivot.c ----

// INTERSECT or EXCEPT, of two plans whose columns have the same types.
MUST_CHECK rf_status plan_set_operation(binder *binder, const ast_query *query, const plan *left,
                                        const plan *right, const plan **out);
COLLECTIVE MUST_CHECK rf_status bind_pivot(binder *binder, const ast_from *from, relation *out);
COLLECTIVE MUST_CHECK rf_status bind_unpivot(binder *binder, const ast_from *from, relation *out);
