// A join's word to a node far below it: only rows with one of these keys can reach the result.
#pragma once

#include "runtime/execution.h"
#include "runtime/scan/key_set.h"

typedef struct key_filter {
    const plan *node;
    size_t column;
    const key_set *keys;
    struct key_filter *next;
    bool is_applied_by_node; // before it has decoded the other columns
    // A filter that drops too little rests for a while.
    size_t tested, passed, batches_to_rest;
} key_filter;

// Call it once for each batch.
static inline bool key_filter_rests(key_filter *filter) {
    return filter->batches_to_rest > 0 && filter->batches_to_rest-- > 0;
}

// As key_set_select, and it counts the rows.
size_t key_filter_select(execution *run, key_filter *filter, const rf_vector *values,
                         uint32_t *rows, size_t count, rf_arena *scratch);

// Runs the node with `runner`, and drops the rows that the execution's filters for it rule out.
COLLECTIVE MUST_CHECK rf_status key_filters_run(execution *run, const plan *node, row_sink *out,
                                                node_runner runner);
