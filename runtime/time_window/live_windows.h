// Windows over a stream, each pushed and settled as it closes.
#pragma once

#include "runtime/execution.h"

COLLECTIVE MUST_CHECK rf_status live_windows_run(execution *run, const plan *node, row_sink *out);
