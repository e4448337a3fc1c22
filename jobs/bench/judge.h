// Judges a merge's results as `rankfold check` would: against plain `update` on each group's rows.
#pragma once

#include "jobs/bench/sweep.h"
#include "runtime/execution.h"

// The same groups, with each call giving its rows in place of its result.
plan_aggregate grouping_that_collects(rf_arena *arena, const plan_aggregate *grouping);

// Appends an aggregator's rows, in the form that `results_judge` takes.
void results_write(rf_bytes *out, const plan_aggregate *grouping, const rf_batch *batch);

// `collected` came from grouping_that_collects. The rows of both may be in any order.
result_check results_judge(const plan_aggregate *grouping, rf_text results, rf_text collected);
