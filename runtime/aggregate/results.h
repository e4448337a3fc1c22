// Evaluates merged groups and passes their rows on, in key order where that is promised.
#pragma once

#include "runtime/aggregate/chunk.h"
#include "runtime/sort/sorter.h"

// Up to so many groups come out sorted by key without being asked to.
enum { MOST_GROUPS_SORTED = 65536 };

typedef enum { ORDER_NEVER, ORDER_IF_FEW, ORDER_ALWAYS } group_order;

typedef struct {
    execution *run;
    const group_layout *layout;
    value_store *values;
    group_order order;
    row_sink *out;

    sorter *sorter; // NULL while rows go straight out
    uint64_t position;
    uint64_t row_count;
    rf_bytes waiting; // rows whose percentiles need the other ranks
    rf_arena arena, scratch;
} group_results;

// Sets up a value whose first five members are filled in. `known_groups` is a number that the
// result is sure to reach, the same on all ranks.
COLLECTIVE void results_open(group_results *results, uint64_t known_groups);
MUST_CHECK rf_status results_add(group_results *results, const live_groups *groups);
// Gives up on key order once there are too many groups. The status is this rank's alone.
COLLECTIVE MUST_CHECK rf_status results_review(group_results *results);
// In place of results_add, on the one rank that has all the groups. It sorts them by itself.
MUST_CHECK rf_status results_add_all(group_results *results, const live_groups *groups);
// In place of results_close, once all ranks have agreed on the status of results_add_all.
COLLECTIVE MUST_CHECK rf_status results_close_after_all(group_results *results, rf_status status);
// `status` is this rank's so far. It releases the results in any case.
COLLECTIVE MUST_CHECK rf_status results_close(group_results *results, rf_status status);
// In place of closing, for results in no order and without percentiles, which hold no row back.
void results_release(group_results *results);
