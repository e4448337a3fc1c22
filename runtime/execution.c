#include "runtime/execution.h"

#include "runtime/aggregate/aggregator.h"
#include "runtime/cache/cached_rows.h"
#include "runtime/join/ordinal.h"
#include "runtime/operators/operators.h"
#include "runtime/over/over.h"
#include "runtime/scan/key_filter.h"
#include "runtime/scan/scan.h"
#include "runtime/sort/sorter.h"
#include "runtime/stream/stream.h"
#include "runtime/time_window/window.h"
#include "runtime/with/with.h"

rf_status plan_run(execution *run, const plan *node, row_sink *out) {
    static const node_runner runners[] = {
        [PLAN_SCAN] = scan_run,           [PLAN_VALUES] = values_run,
        [PLAN_FILTER] = filter_run,       [PLAN_PROJECT] = project_run,
        [PLAN_GENERATE] = generate_run,   [PLAN_JOIN] = join_run,
        [PLAN_AGGREGATE] = aggregate_run, [PLAN_SORT] = sort_run,
        [PLAN_LIMIT] = limit_run,         [PLAN_UNION] = union_run,
        [PLAN_STREAM] = stream_run,       [PLAN_SHARED] = shared_run,
        [PLAN_OVER] = over_run,           [PLAN_ORDINAL] = ordinal_run,
    };
    bool has_windows = node->kind == PLAN_AGGREGATE && node->aggregate.window.kind != WINDOW_NONE;
    if (node->kind == PLAN_VALUES && node->values.cached.rows)
        return key_filters_run(run, node, out, cached_rows_run);
    return key_filters_run(run, node, out, has_windows ? window_run : runners[node->kind]);
}
