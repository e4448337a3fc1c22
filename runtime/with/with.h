// Runs the definitions of a PLAN_WITH: its subqueries, and the rows that it reads in several
// places.
#pragma once

#include "runtime/execution.h"
#include "udaf/base/name_index.h"

// It lasts through all attempts at a query. Results are known by the plans that gave them, types
// included, so a widening reruns only what read that column. Zeroed, it is empty.
typedef struct {
    rf_arena arena; // releasing it frees all
    name_index keys;
    struct definition_result **items;
} with_results;

// `ready` is the query for plan_run, in `arena`: its subqueries are constants, and its PLAN_SHARED
// nodes have their rows. A plan that is no PLAN_WITH is ready as it is.
COLLECTIVE MUST_CHECK rf_status with_run(execution *run, with_results *known, rf_arena *arena,
                                         const plan *query, const plan **ready);

COLLECTIVE MUST_CHECK rf_status shared_run(execution *run, const plan *node, row_sink *out);
