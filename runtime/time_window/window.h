// Time windows: half-open, and aligned to the epoch. A row whose time is NULL is in none.
#pragma once

#include "runtime/execution.h"

// A PLAN_AGGREGATE with a window.
COLLECTIVE MUST_CHECK rf_status window_run(execution *run, const plan *node, row_sink *out);
