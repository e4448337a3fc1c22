// Columns that remember where a row stood in its input, for a sort to restore that order.
#pragma once

#include "runtime/execution.h"

// The batch's columns, then ORDINAL_COLUMNS more. `seen` counts this rank's rows.
rf_batch batch_with_ordinals(rf_arena *arena, const rf_batch *batch, int rank, uint64_t *seen);

COLLECTIVE MUST_CHECK rf_status ordinal_run(execution *run, const plan *node, row_sink *out);
