// Rows that are computed once and read several times. Each rank keeps its own, at their positions.
#include "runtime/operators/operators.h"
#include "runtime/plan/expression_basics.h"
#include "runtime/plan/walk.h"
#include "runtime/with/results.h"
#include "runtime/with/with.h"

typedef struct {
    row_sink sink;
    execution *run;
    definition_result *result;
} holder;

static rf_status hold(row_sink *sink, const rf_batch *batch) {
    holder *self = (holder *)sink;
    return backlog_add_batch(&self->result->rows, batch, self->run->error);
}

static void expect_unordered(row_sink *sink) { ((holder *)sink)->result->is_unordered = true; }

static void release_rows(void *rows) { backlog_release(rows); }

rf_status shared_rows_hold(execution *run, const plan *node, rf_arena *arena,
                           definition_result *result) {
    result->rows = (backlog){.store.run = run};
    arena_defer(arena, release_rows, &result->rows);
    holder self = {
        {.push = hold, .expect_unordered = expect_unordered, .takes_any_order = true}, run, result};
    rf_status status = plan_run(run, node, &self.sink);
    backlog_sort(&result->rows);
    if (status != RF_OK)
        backlog_release(&result->rows);
    return status;
}

static rf_status push_batch(execution *run, const plan *node, size_t index, row_sink *out) {
    const plan_shared *shared = &node->shared;
    backlog *held = &shared->result->rows;
    rf_batch batch;
    RF_TRY(backlog_batch(held, index, shared->definition->columns, shared->definition->column_count,
                         &batch, run->error));
    rf_vector *columns = ARENA_ARRAY(&held->scratch, rf_vector, node->column_count);
    for (size_t i = 0; i < node->column_count; i++)
        columns[i] = batch.columns[shared->columns[i]];
    return out->push(out, &(rf_batch){columns, node->column_count, batch.count, batch.position});
}

// Whether it gives the same rows again, each while the scan still knows its place in the file.
static bool passes_scanned_rows(const plan *node) {
    while ((node->kind == PLAN_PROJECT || node->kind == PLAN_FILTER) &&
           !node_any(node, is_nondeterministic_call, NULL))
        node = node->children[0];
    return node->kind == PLAN_SCAN;
}

COLLECTIVE static rf_status scan_again(execution *run, const plan *node, row_sink *out) {
    rf_arena arena = {0};
    const expression **columns = ARENA_ARRAY(&arena, const expression *, node->column_count);
    for (size_t i = 0; i < node->column_count; i++)
        columns[i] = expression_column(&arena, node->shared.columns[i], node->columns[i].type);
    plan chosen = {PLAN_PROJECT,
                   node->columns,
                   node->column_count,
                   (const plan *[]){node->shared.definition},
                   1,
                   .project = {columns, 1}};
    rf_status status = plan_run(run, &chosen, out);
    arena_release(&arena);
    return status;
}

rf_status shared_run(execution *run, const plan *node, row_sink *out) {
    definition_result *result = node->shared.result;
    if (result->has_failing_row)
        return scan_again(run, node, out);
    if (result->is_unordered)
        sink_expect_unordered(out);
    rf_status status = RF_OK;
    for (size_t i = 0; i < result->rows.count && status == RF_OK; i++)
        status = push_batch(run, node, i, out);
    status = sink_agree(run, out, status);
    result->has_failing_row =
        status == RF_FAILED && run->error->has_row && passes_scanned_rows(node->shared.definition);
    return result->has_failing_row ? STATUS_RETRY : status;
}
