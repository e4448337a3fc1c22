// Rows that lie in the window's order over all ranks. Each rank computes its own, with a few rows
// and buffers from the others, so a partition of any size is spread out.
#pragma once

#include "runtime/over/calls.h"

// Runs the calls over the rows of all ranks' stores, each at its position. If those are not in
// order it does nothing, and says so. The status is this rank's alone.
COLLECTIVE MUST_CHECK rf_status chain_run(page_store *store, call_runner *calls, bool *is_sorted);
