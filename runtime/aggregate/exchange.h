// Merges groups at their owners. Buckets go in steps and their chunks in rounds of bounded size,
// so that no rank holds more than a bucket's groups at once.
#pragma once

#include "runtime/aggregate/partial.h"
#include "runtime/aggregate/results.h"

// Gives a stage's distinct inputs, as they come out of their own merge, to the groups.
typedef struct {
    row_sink sink;
    partial *groups;
    size_t stage;
    uint64_t position;
} stage_sink;

stage_sink stage_sink_new(partial *groups, size_t stage, uint64_t position);

// `parts` has the groups, then each further stage's distinct inputs. Those of the listed stages are
// routed by group, and go along.
COLLECTIVE MUST_CHECK rf_status exchange_groups(partial *parts, const size_t *stages,
                                                size_t stage_count, group_results *results);
