// The sink behind the operators that hold nothing back, and the two simplest of them.
#include "runtime/operators/relay.h"

#include "runtime/operators/operators.h"

static rf_status push(row_sink *sink, const rf_batch *batch) {
    relay *self = (relay *)sink;
    scanned_batch *scanned = self->run->scanned;
    if (scanned && sink->condition && scanned->met_condition == sink->condition) {
        scanned->met_condition = NULL;
        return sink_push(self->run, self->out, batch, NULL);
    }
    run_phase before = stats_enter(self->run->stats, PHASE_COMPUTE);
    rf_status status =
        evaluator_feed(self->expressions, batch, self->receive, self, self->run->error);
    stats_enter(self->run->stats, before);
    return status;
}

static rf_status settle(row_sink *sink, int64_t watermark) {
    return sink_settle(((relay *)sink)->out, watermark);
}

static void expect_unordered(row_sink *sink) { sink_expect_unordered(((relay *)sink)->out); }

rf_status relay_run(relay *self, const expression *const *expressions, size_t count) {
    self->sink = (row_sink){.push = push,
                            .settle = settle,
                            .expect_unordered = expect_unordered,
                            .quota = self->out->quota,
                            .takes_wide_batches = true,
                            .takes_any_order = self->out->takes_any_order,
                            .aggregator = self->out->aggregator};
    self->sink.condition = self->node->kind == PLAN_FILTER ? self->node->filter : NULL;
    self->expressions = evaluator_new(expressions, count);
    rf_status status = plan_run(self->run, self->node->children[0], &self->sink);
    evaluator_free(self->expressions);
    arena_release(&self->scratch);
    return status;
}

rf_batch batch_beside(rf_arena *arena, const rf_batch *left, const rf_batch *right) {
    size_t width = left->column_count + right->column_count;
    rf_vector *columns = arena_allocate(arena, width * sizeof(rf_vector));
    for (size_t i = 0; i < width; i++)
        columns[i] =
            i < left->column_count ? left->columns[i] : right->columns[i - left->column_count];
    return (rf_batch){columns, width, left->count, left->position};
}

static rf_status pass_true_rows(void *context, const rf_batch *rows, const rf_batch *condition) {
    relay *self = context;
    uint32_t kept[BATCH_ROWS];
    size_t count = vector_true_rows(&condition->columns[0], rows->count, kept);
    if (count == 0)
        return RF_OK;
    arena_reset(&self->scratch);
    rf_batch passed =
        count == rows->count ? *rows : batch_gather(&self->scratch, rows, kept, count);
    return sink_push(self->run, self->out, &passed, kept);
}

rf_status filter_run(execution *run, const plan *node, row_sink *out) {
    relay filter = {.run = run, .node = node, .out = out, .receive = pass_true_rows};
    return relay_run(&filter, &node->filter, 1);
}

static rf_status pass_each_list(void *context, const rf_batch *rows, const rf_batch *values) {
    relay *self = context;
    size_t width = self->node->column_count;
    for (size_t list = 0; list < self->node->project.list_count; list++) {
        rf_batch passed = {values->columns + list * width, width, rows->count, rows->position};
        RF_TRY(sink_push(self->run, self->out, &passed, NULL));
    }
    return RF_OK;
}

rf_status project_run(execution *run, const plan *node, row_sink *out) {
    relay project = {.run = run, .node = node, .out = out, .receive = pass_each_list};
    return relay_run(&project, node->project.expressions,
                     node->project.list_count * node->column_count);
}
