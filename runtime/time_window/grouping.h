// A windowed GROUP BY as a plain one, in which columns added to the rows say which window they
// are in: its start, its start and end, or its number.
#pragma once

#include "runtime/aggregate/aggregator.h"
#include "runtime/store/backlog.h"

typedef struct {
    int64_t start, end;
} window_bounds;

typedef struct {
    execution *run;
    const plan *node;
    plan_aggregate plain;
    size_t place, label_count; // where the added columns stand among its keys, and how many
    rf_arena arena;
} window_grouping;

// The added columns are `label_count` from `first_label` on.
window_grouping window_grouping_new(execution *run, const plan *node, size_t place,
                                    size_t first_label, size_t label_count);
bool grouping_needs_input_order(const plan_aggregate *grouping);

// The rows with one added column.
rf_batch batch_with_label(rf_arena *arena, const rf_batch *rows, int64_t *labels);

// Empties an aggregator into `saved`.
MUST_CHECK rf_status groups_save(const window_grouping *grouping, aggregator *groups,
                                 backlog *saved);
// Loads those groups whose label `move` accepts, under the label that it leaves.
MUST_CHECK rf_status groups_load(const window_grouping *grouping, aggregator *groups,
                                 backlog *saved, bool (*move)(void *context, int64_t *label),
                                 void *context);

// Reduces the groups and pushes them with the node's columns. With `numbered`, labels are places
// in that array.
COLLECTIVE MUST_CHECK rf_status groups_finish(const window_grouping *grouping, aggregator *groups,
                                              const window_bounds *numbered, row_sink *out);
