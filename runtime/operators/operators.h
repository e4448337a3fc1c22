// The operators that look at each row once. Each runs a node of its kind, as plan_run does.
#pragma once

#include "runtime/execution.h"

COLLECTIVE MUST_CHECK rf_status values_run(execution *run, const plan *node, row_sink *out);
COLLECTIVE MUST_CHECK rf_status filter_run(execution *run, const plan *node, row_sink *out);
COLLECTIVE MUST_CHECK rf_status project_run(execution *run, const plan *node, row_sink *out);
COLLECTIVE MUST_CHECK rf_status generate_run(execution *run, const plan *node, row_sink *out);
COLLECTIVE MUST_CHECK rf_status join_run(execution *run, const plan *node, row_sink *out);
COLLECTIVE MUST_CHECK rf_status limit_run(execution *run, const plan *node, row_sink *out);
COLLECTIVE MUST_CHECK rf_status union_run(execution *run, const plan *node, row_sink *out);

// Pushes rows in slices of a bounded number of bytes: after a join, say, a few long values can
// stand in many rows. Unless `sources` is NULL, a failure of row i is that of the caller's row
// sources[i].
MUST_CHECK rf_status sink_push(execution *run, row_sink *out, const rf_batch *rows,
                               const uint32_t *sources);

// Ends the pushing of rows of which each rank holds one stretch. A failure counts only if it
// comes before the rows that a LIMIT needs, and STATUS_ENOUGH is none.
COLLECTIVE MUST_CHECK rf_status sink_agree(execution *run, const row_sink *out, rf_status status);

// These two pass a call on to a sink that may lack it.
static inline rf_status sink_settle(row_sink *sink, int64_t watermark) {
    return sink->settle ? sink->settle(sink, watermark) : RF_OK;
}

static inline void sink_expect_unordered(row_sink *sink) {
    if (sink->expect_unordered)
        sink->expect_unordered(sink);
}
