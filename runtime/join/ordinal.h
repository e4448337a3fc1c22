// Columns that remember where a row stood in its input, for a sort to restore that order.
#pragma once

#include "runtime/execution.h"

COLLECTIVE MUST_CHECK rf_status ordinal_run(execution *run, const plan *node, row_sink *out);
