// From a query's syntax tree to a plan that is ready to run.
#pragma once

#include "jobs/engine/session.h"
#include "jobs/sql/ast.h"
#include "udaf/base/name_index.h"

// A subquery inside an expression. It refers to nothing outside itself, so it runs once, before
// the query, and then stands in it as a constant.
typedef struct {
    const ast_expression *node;
    rf_items values; // of its one column
} subquery_result;

// What a query has learnt of the outside world. It lasts through all attempts at the query, so
// that each sees the same files and the same time. Zeroed, it is empty.
typedef struct {
    rf_arena arena;        // releasing it closes the sources
    input_table **sources; // in the order that binding meets them
    size_t source_count;
    name_index source_keys; // numbered as the sources
    // Binding stops with STATUS_ENOUGH at a pipe or a stream, which a look would use up.
    bool spares_pipes;
    int64_t now; // 0 until the query asks
    subquery_result *subqueries;
    size_t subquery_count;
    // Binding sees only so many results. All that were pending together are released together, so
    // that a subquery repeated in SELECT and GROUP BY stays equal to itself.
    size_t released_count;
} query_facts;

// NULL if it has not run.
const subquery_result *find_subquery_result(const query_facts *facts, const ast_expression *node);

typedef struct {
    const ast_expression *node;
    const plan *plan;
} pending_subquery;

typedef struct {
    const plan *plan;
    // The subqueries to run next. While there are any, `plan` holds NULLs in place of their
    // results: it has the right columns, but must not run.
    pending_subquery *pending;
    size_t pending_count;
} bound_query;

COLLECTIVE MUST_CHECK rf_status bind_statement_query(session *session, query_facts *facts,
                                                     rf_arena *arena, const ast_query *query,
                                                     bound_query *bound, rf_error *error);

// The functions that the binder turns into something else, such as coalesce, and those it adds.
extern const function_set special_forms, row_generators;
