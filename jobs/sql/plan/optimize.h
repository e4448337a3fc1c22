// From what the binder made to the plan that runs.
#pragma once

#include "jobs/sql/host.h"

// The binder's nodes may have several parents, and its expressions point to their subqueries.
// Without the host's `shares_work`, rows are computed once only where twice would give other rows.
// NULL if the query is too large once it is written out as a tree.
COLLECTIVE const plan *plan_optimize(rf_arena *arena, const sql_host *host, const plan *query);
