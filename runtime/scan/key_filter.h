// A join's word to a node far below it: only rows with one of these keys can reach the result.
#pragma once

#include "runtime/execution.h"
#include "runtime/scan/key_set.h"

typedef struct key_filter {
    const plan *node;
    size_t column;
    const key_set *keys;
    struct key_filter *next;
    // A filter that drops too little rests for a while.
    size_t tested, passed, batches_to_rest;
} key_filter;

// Runs the node with `runner`, and drops the rows that the execution's filters for it rule out.
COLLECTIVE MUST_CHECK rf_status key_filters_run(execution *run, const plan *node, row_sink *out,
                                                node_runner runner);
