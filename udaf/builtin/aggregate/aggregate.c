// The list of built-in aggregates.
#include "udaf/builtin/aggregate/aggregate.h"

const function_set *const aggregate_function_sets[] = {
    &count_functions,
    &sum_functions,
    &extreme_functions,
    &pick_functions,
    &logic_functions,
    &collection_functions,
    &value_count_functions,
    &moment_functions,
    &shape_functions,
    &distinct_sketch_functions,
    &quantile_sketch_functions,
    &histogram_functions,
    NULL,
};
