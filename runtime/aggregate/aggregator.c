#include "runtime/aggregate/aggregator_state.h"
#include "runtime/aggregate/exchange.h"
#include "runtime/aggregate/reduce.h"
#include "runtime/expression/evaluator.h"
#include "udaf/base/memory.h"

static rf_status push(row_sink *sink, const rf_batch *batch) {
    return aggregator_push((aggregator *)sink, batch);
}

row_sink *aggregator_sink(aggregator *self) { return &self->sink; }

aggregator *aggregator_new(execution *run, const plan_aggregate *grouping) {
    aggregator *self = NEW(aggregator);
    rf_arena *arena = &self->arena;
    self->sink = (row_sink){
        .push = push, .takes_wide_batches = true, .takes_any_order = true, .aggregator = self};
    self->run = run;
    self->needs_key_order = grouping->needs_key_order;
    self->values = value_store_new(run);
    self->layout = group_layout_new(arena, grouping, &self->values);
    self->parts = ARENA_ARRAY(arena, partial, self->layout->stage_count);
    const expression **inputs = NULL;
    size_t input_count = 0;
    for (size_t i = 0; i < self->layout->stage_count; i++) {
        const update_stage *stage = &self->layout->stages[i];
        self->parts[i] =
            partial_new(run, i ? group_layout_of_stage(arena, self->layout, i) : self->layout, 0);
        for (size_t j = 0; j < stage->input_count; j++)
            ARENA_APPEND(arena, inputs, input_count, stage->inputs[j]);
    }
    self->inputs = evaluator_new(inputs, input_count);
    return self;
}

void aggregator_free(aggregator *self) {
    for (size_t i = 0; i < self->layout->stage_count; i++)
        partial_release(&self->parts[i]);
    evaluator_free(self->inputs);
    value_store_release(&self->values);
    arena_release(&self->arena);
    memory_free(self);
}

static rf_status push_to_parts(void *context, const rf_batch *rows, const rf_batch *values) {
    aggregator *self = context;
    const group_layout *layout = self->layout;
    rf_batch inputs = *values;
    self->position = rows->position;
    stats_enter(self->run->stats, PHASE_UPDATE);
    for (size_t i = 0; i < layout->stage_count; i++) {
        inputs.column_count = layout->stages[i].input_count;
        // A distinct stage brings every group too, so an idle first stage need not see the rows.
        if (layout->stages[i].buffer_count > 0 || layout->stage_count == 1)
            RF_TRY(partial_push(&self->parts[i], 0, &inputs));
        inputs.columns += inputs.column_count;
    }
    stats_enter(self->run->stats, PHASE_COMPUTE);
    return RF_OK;
}

rf_status aggregator_push(aggregator *self, const rf_batch *rows) {
    run_phase phase = stats_enter(self->run->stats, PHASE_COMPUTE);
    rf_status status = evaluator_feed(self->inputs, rows, push_to_parts, self, self->run->error);
    stats_enter(self->run->stats, phase);
    return status;
}

static rf_status merge_and_evaluate(partial *groups, group_results *results) {
    stats_enter(results->run->stats, PHASE_SEND);
    partial_pin(groups);
    bool is_done;
    rf_status status = reduce_groups(groups, results, &is_done);
    return is_done ? status : results_close(results, exchange_groups(groups, NULL, 0, results));
}

// Gives each distinct stage one route on all ranks: by group if some chose that and none the other.
COLLECTIVE static rf_status agree_on_routes(aggregator *self) {
    size_t count = self->layout->stage_count;
    enum { ROUTES = ROUTE_BY_KEY + 1 };
    uint64_t(*chosen)[ROUTES] = arena_zeroed(&self->arena, count * sizeof *chosen);
    for (size_t stage = 1; stage < count; stage++) {
        partial *part = &self->parts[stage];
        // Too many to go up the tree.
        if (group_set_count(&part->live) > MOST_GROUPS_SORTED && self->run->ranks->size > 1)
            buckets_choose_route(&part->buckets, &part->live.table.rows);
        chosen[stage][part->buckets.route] = true;
    }
    comm_all_combine(self->run->ranks, COMBINE_MAX, *chosen, count * ROUTES);
    for (size_t stage = 1; stage < count; stage++) {
        bool is_by_group = chosen[stage][ROUTE_BY_GROUP] && !chosen[stage][ROUTE_BY_KEY];
        if (self->parts[stage].buckets.route == ROUTE_UNDECIDED)
            self->parts[stage].buckets.route = is_by_group ? ROUTE_BY_GROUP : ROUTE_BY_KEY;
    }
    for (size_t stage = 1; stage < count; stage++) {
        partial *part = &self->parts[stage];
        if (chosen[stage][ROUTE_BY_GROUP] && chosen[stage][ROUTE_BY_KEY])
            RF_TRY(comm_agree(self->run->ranks,
                              part->buckets.route == ROUTE_BY_GROUP ? partial_reroute(part) : RF_OK,
                              self->run->error));
    }
    return RF_OK;
}

static rf_status finish_parts(aggregator *self, row_sink *out) {
    if (self->layout->group_words)
        RF_TRY(agree_on_routes(self));
    size_t *by_group = NULL, by_group_count = 0;
    for (size_t stage = 1; stage < self->layout->stage_count; stage++) {
        partial *part = &self->parts[stage];
        if (part->buckets.route == ROUTE_BY_GROUP) {
            ARENA_APPEND(&self->arena, by_group, by_group_count, stage);
            continue;
        }
        stage_sink next = stage_sink_new(&self->parts[0], stage, self->position);
        group_results distinct = {.run = self->run, .layout = part->live.layout, .out = &next.sink};
        RF_TRY(merge_and_evaluate(part, &distinct));
        group_set_shrink(&part->live);
    }
    group_results results = {.run = self->run,
                             .layout = self->layout,
                             .values = &self->values,
                             .order = self->needs_key_order ? ORDER_ALWAYS : ORDER_IF_FEW,
                             .out = out};
    if (by_group_count == 0)
        return merge_and_evaluate(&self->parts[0], &results);
    partial_pin(&self->parts[0]);
    for (size_t i = 0; i < by_group_count; i++)
        partial_pin(&self->parts[by_group[i]]);
    results_open(&results, 0);
    return results_close(&results,
                         exchange_groups(self->parts, by_group, by_group_count, &results));
}

rf_status aggregator_finish(aggregator *self, row_sink *out) {
    run_phase phase = self->run->stats->phase;
    rf_status status = finish_parts(self, out);
    stats_enter(self->run->stats, phase);
    return status;
}
