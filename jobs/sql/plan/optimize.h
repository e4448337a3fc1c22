// From what the binder made to the plan that runs.
#pragma once

#include "runtime/plan/plan.h"

// The binder's nodes may have several parents, and its expressions point to their subqueries.
// Without `shares_work`, rows are computed once only where twice would give other rows.
// NULL if the query is too large once it is written out as a tree.
const plan *plan_optimize(rf_arena *arena, const plan *query, bool shares_work);
