// Reads a table: each rank its share, and then all verify what counts.
#pragma once

#include "runtime/execution.h"

COLLECTIVE MUST_CHECK rf_status scan_run(execution *run, const plan *node, row_sink *out);
