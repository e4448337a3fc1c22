// From a query's syntax tree to a plan that is ready to run.
#pragma once

#include "jobs/sql/host.h"
#include "udaf/base/name_index.h"

// For rows that later queries will read in place of this one. Asking for it fixes their order.
typedef struct {
    const text_fallback **fallbacks; // one for each column; see table_column
    name_index paths;                // that its tables of files name; each may be a glob
    rf_arena arena;                  // holds the paths; its owner releases it
} kept_result;

// What a query has learnt of the outside world. It lasts through all attempts at the query, so
// that each sees the same files and the same time. Zeroed, it is empty.
typedef struct {
    rf_arena arena;        // releasing it closes the sources
    input_table **sources; // in the order that binding meets them
    size_t source_count;
    name_index source_keys; // numbered as the sources
    // Binding stops with STATUS_ENOUGH at a pipe or a stream, which a look would use up.
    bool spares_pipes;
    kept_result *kept;        // may be NULL
    uint64_t cached_bytes;    // of the cached tables that the last binding met
    bool sorts_within_groups; // since its aggregates want their rows in different orders
    int64_t now;              // 0 until the query asks
} query_facts;

// If the plan is a PLAN_WITH, with_run makes it ready.
COLLECTIVE MUST_CHECK rf_status bind_statement_query(const sql_host *host, query_facts *facts,
                                                     rf_arena *arena, const ast_query *query,
                                                     const plan **bound, rf_error *error);

// The functions that the binder turns into something else, such as coalesce, and those it adds.
extern const function_set special_forms, window_functions, row_generators;
