#include "runtime/scan/key_filter.h"

#include "runtime/operators/operators.h"

enum { TRIAL_ROWS = 2 * BATCH_ROWS, RESTING_BATCHES = 64 };

typedef struct {
    row_sink sink;
    execution *run;
    const plan *node;
    row_sink *out;
    key_filter *filters;
    rf_arena scratch;
} filtering_sink;

size_t key_filter_select(execution *run, key_filter *filter, const rf_vector *values,
                         uint32_t *rows, size_t count, rf_arena *scratch) {
    size_t passed = key_set_select(filter->keys, values, rows, count, scratch);
    run->stats->rows_ruled_out += count - passed;
    filter->tested += count;
    filter->passed += passed;
    if (filter->tested >= TRIAL_ROWS) {
        filter->batches_to_rest = filter->passed > filter->tested / 4 * 3 ? RESTING_BATCHES : 0;
        filter->tested = filter->passed = 0;
    }
    return passed;
}

static rf_status push(row_sink *sink, const rf_batch *batch) {
    filtering_sink *self = (filtering_sink *)sink;
    run_phase before = stats_enter(self->run->stats, PHASE_COMPUTE);
    uint32_t rows[BATCH_ROWS];
    size_t count = batch->count;
    for (size_t row = 0; row < count; row++)
        rows[row] = (uint32_t)row;
    arena_reset(&self->scratch);
    for (key_filter *filter = self->filters; filter && count > 0; filter = filter->next)
        if (filter->node == self->node && !filter->is_applied_by_node && !key_filter_rests(filter))
            count = key_filter_select(self->run, filter, &batch->columns[filter->column], rows,
                                      count, &self->scratch);
    rf_batch kept =
        count < batch->count ? batch_gather(&self->scratch, batch, rows, count) : *batch;
    rf_status status = count > 0 ? sink_push(self->run, self->out, &kept, rows) : RF_OK;
    stats_enter(self->run->stats, before);
    return status;
}

static void expect_unordered(row_sink *sink) {
    sink_expect_unordered(((filtering_sink *)sink)->out);
}

rf_status key_filters_run(execution *run, const plan *node, row_sink *out, node_runner runner) {
    key_filter *first = run->key_filters;
    while (first && first->node != node)
        first = first->next;
    if (!first)
        return runner(run, node, out);
    filtering_sink self = {*out, run, node, out, .filters = first};
    self.sink.push = push;
    self.sink.settle = NULL; // no stream is filtered
    self.sink.expect_unordered = expect_unordered;
    self.sink.takes_wide_batches = true;
    rf_status status = runner(run, node, &self.sink);
    arena_release(&self.scratch);
    return status;
}
