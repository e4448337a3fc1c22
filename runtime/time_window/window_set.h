// The open windows of one GROUP BY, whatever their kind.
#pragma once

#include "runtime/execution.h"

#define END_OF_TIME INT64_MAX

// No time is NULL.
typedef struct {
    rf_batch rows;
    const int64_t *times;
    const int64_t *watermarks; // as it stood when each row came; NULL where no row can be late
} timed_rows;

typedef struct {
    uint32_t rows[BATCH_ROWS];
    size_t count;
} row_list;

// Each kind embeds this as its first member.
typedef struct window_set {
    // Lists the rows that came too late for any window.
    rf_status (*add)(struct window_set *set, const timed_rows *timed, row_list *late);
    // Pushes the windows that end by the watermark and forgets them. END_OF_TIME comes last.
    COLLECTIVE rf_status (*close)(struct window_set *set, int64_t watermark, row_sink *out);
    void (*free)(struct window_set *set);

    int64_t earliest_end;   // no window with rows on this rank ends before it
    uint64_t partly_late;   // rows that missed some of their windows, but not all
    double regroup_seconds; // what the last `close` spent on the windows that stay open
} window_set;

// TUMBLE and HOP. `place` is how many of the node's keys come before the window in the order of
// the result.
window_set *periodic_windows_new(execution *run, const plan *node, size_t place);
// For a checkpoint: from now on all rows of such windows go straight to the aggregator returned.
struct aggregator *periodic_windows_unslice(window_set *set);
// SESSION over rows in any order. It closes only once, and does not aggregate: it pushes the
// input's rows with their session's start and end, by key and time unless `keeps_order`.
window_set *sorted_sessions_new(execution *run, const plan *input, int64_t gap,
                                const expression *const *keys, size_t key_count, bool keeps_order);
// SESSION over a stream, on one rank.
window_set *live_sessions_new(execution *run, const plan *node, int64_t lateness);
