// Gives a query to a rank per core when the process was started alone.
#pragma once

#include "jobs/engine/engine.h"

// An engine's `run_on_ranks`. Calls `work`: here, if the engine has its ranks already or the input
// is small; otherwise in forked ranks, each with a copy of this process in which `engine->ranks` is
// the new group. Only the status and the error come back from them.
COLLECTIVE MUST_CHECK rf_status front_run(engine *engine, uint64_t input_bytes, ranked_work work,
                                          void *context, rf_error *error);

// From now on it chooses no more ranks than this, though -n may ask for more.
void front_limit_ranks(int most);

// From now on even a small query runs in a forked process, so that Ctrl-C or a plugin's crash
// ends the query alone, with an error.
void front_isolate_queries(void);
