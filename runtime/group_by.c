// GROUP BY as an operator of a plan: its groups come from a checkpoint, a roll-up or its input.
#include "runtime/aggregate/aggregator.h"
#include "runtime/aggregate/roll_up.h"
#include "runtime/checkpoint/checkpoint.h"

COLLECTIVE static rf_status fill(execution *run, const plan *node, aggregator *groups) {
    if (checkpoint_covers(run, node))
        return checkpoint_run(run, node, aggregator_sink(groups), groups);
    if (can_roll_up(node, groups))
        return roll_up(run, node, groups);
    return plan_run(run, node->children[0], aggregator_sink(groups));
}

rf_status aggregate_run(execution *run, const plan *node, row_sink *out) {
    aggregator *groups = aggregator_new(run, &node->aggregate);
    rf_status status = fill(run, node, groups);
    if (status == RF_OK)
        status = aggregator_finish(groups, out);
    aggregator_free(groups);
    return status;
}
