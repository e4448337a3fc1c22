// GROUP BY window_start, window_end over TABLE(TUMBLE(...)) and its like.
#pragma once

#include "jobs/sql/plan/nodes.h"

typedef struct {
    const bound_function *function; // of the PLAN_GENERATE that adds window_start and window_end
    time_window window;
    expression_list partition; // a session's PARTITION BY
} window_table;

// An aggregate over the table that groups by its bounds becomes a windowed aggregate with the same
// columns, which never repeats a row. Any other is returned as it is.
const plan *plan_fuse_window(rf_arena *arena, const plan *aggregate, const window_table *table);
