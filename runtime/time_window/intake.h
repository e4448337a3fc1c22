// Brings rows to a set of windows: finds their times and, in a stream, which of them are late.
#pragma once

#include "runtime/expression/evaluator.h"
#include "runtime/time_window/window_set.h"

// Times and lengths up to this leave room for sums of a few of them: over 36,000 years.
#define MAX_WINDOW_TIME (INT64_C(1) << 60)

typedef struct {
    execution *run;
    window_set *windows;
    evaluator *time;

    // For event time in a stream:
    bool has_watermark;
    int64_t lateness, greatest_time;
    evaluator *condition; // may be NULL; a row that fails it still moves the watermark
    row_sink *late_rows;  // may be NULL
    uint64_t late_count;

    rf_arena scratch;
} window_intake;

// It owns the windows.
window_intake intake_new(execution *run, const expression *time, window_set *windows);
void intake_release(window_intake *intake);

MUST_CHECK rf_status intake_add(window_intake *intake, const rf_batch *rows);
// Only raises `*greatest` to the rows' times.
MUST_CHECK rf_status intake_peek(window_intake *intake, const rf_batch *rows, int64_t *greatest);
