// Reads the rows that a job gives to one of its aggregates.
#pragma once

#include "runtime/execution.h"
#include "udaf/check/search.h"

// The first `limit` of them. They last as long as the arena.
MUST_CHECK rf_status job_rows_read(rf_arena *arena, execution *run, const plan *grouping,
                                   const aggregate_call *call, size_t limit, job_rows *rows);
