// Each rank holds its rows, and they move only if the order that they came in is of no use.
// README.md has the whole design.
#include "runtime/over/over.h"

#include "runtime/expression/evaluator.h"
#include "runtime/operators/operators.h"
#include "runtime/over/chain.h"
#include "runtime/over/first_rows.h"
#include "runtime/over/router.h"
#include "runtime/over/trailing.h"

typedef struct {
    row_sink sink;
    execution *run;
    row_sink *out;
    evaluator *inputs;
    first_rows *best; // may be NULL
    page_store store;
    trailing *trailing;
    router *router;
} over_operator;

static rf_status hold(void *context, const rf_batch *rows, const rf_batch *inputs) {
    (void)rows;
    over_operator *self = context;
    stats_enter(self->run->stats, PHASE_SORT);
    RF_TRY(sink_push(self->run, self->best ? first_rows_sink(self->best) : &self->store.sink,
                     inputs, NULL));
    bool rows_stay = self->store.is_sorted;
    if (!rows_stay)
        RF_TRY(trailing_note(self->trailing, &rows_stay));
    return rows_stay ? RF_OK : router_count(self->router);
}

static rf_status push(row_sink *sink, const rf_batch *batch) {
    over_operator *self = (over_operator *)sink;
    run_phase before = stats_enter(self->run->stats, PHASE_COMPUTE);
    rf_status status = evaluator_feed(self->inputs, batch, hold, self, self->run->error);
    stats_enter(self->run->stats, before);
    return status;
}

COLLECTIVE static void expect_unordered(row_sink *sink) {
    sink_expect_unordered(((over_operator *)sink)->out);
}

static rf_status hold_last_rows(over_operator *self) {
    if (self->best)
        RF_TRY(first_rows_flush(self->best));
    return page_store_finish(&self->store);
}

COLLECTIVE static rf_status finish(over_operator *self, bool order_is_free) {
    execution *run = self->run;
    const over_layout *layout = self->store.layout;
    RF_TRY(comm_agree(run->ranks, hold_last_rows(self), run->error));
    call_runner *calls =
        call_runner_new(run, layout, layout->passed, layout->passed_count, self->out);
    bool has_run;
    rf_status status = chain_run(&self->store, calls, &has_run);
    call_runner_free(calls);
    if (status == RF_OK && !has_run)
        status = trailing_run(self->trailing, self->out, &has_run);
    if (status == RF_OK && !has_run)
        status = router_run(self->router, order_is_free, self->out);
    return sink_agree(run, self->out, status);
}

rf_status over_run(execution *run, const plan *node, row_sink *out) {
    rf_arena arena = {0};
    const over_layout *layout = over_layout_new(&arena, node);
    over_operator self = {
        .sink = {.push = push, .expect_unordered = expect_unordered, .takes_wide_batches = true},
        .run = run,
        .out = out,
        .inputs = evaluator_new(layout->inputs, layout->column_count),
        .store = page_store_new(run, layout, layout->columns, layout->column_count),
    };
    self.trailing = trailing_new(&self.store);
    self.router = router_new(&self.store);
    if (node->over.keep != NO_LIMIT)
        self.best = first_rows_new(run, layout, &node->over, &self.store.sink);
    rf_status status = plan_run(run, node->children[0], &self.sink);
    if (status == RF_OK) {
        run_phase before = stats_enter(run->stats, PHASE_SORT);
        status = finish(&self, node->order_is_free);
        stats_enter(run->stats, before);
    }
    first_rows_free(self.best);
    trailing_free(self.trailing);
    router_free(self.router);
    page_store_release(&self.store);
    evaluator_free(self.inputs);
    arena_release(&arena);
    return status;
}
