// Times each way of merging an aggregate's partial buffers, on the ranks of an engine.
#pragma once

#include "jobs/bench/sweep.h"
#include "jobs/engine/engine.h"

// The root fills in the sweep's results for its entry `ranks_index`.
COLLECTIVE MUST_CHECK rf_status measure_merges(engine *engine, const sweep *plan,
                                               size_t ranks_index, bool oversubscribed,
                                               rf_error *error);
