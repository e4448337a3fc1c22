// Adds a window's labels to the keys, and turns them back into its start and end.
#include "runtime/time_window/grouping.h"

#include "runtime/operators/operators.h"
#include "runtime/operators/relay.h"
#include "runtime/plan/expression_basics.h"

window_grouping window_grouping_new(execution *run, const plan *node, size_t place,
                                    size_t first_label, size_t label_count) {
    window_grouping self = {run, node, node->aggregate, place, label_count, {0}};
    self.plain.key_count += label_count;
    const expression **keys = ARENA_ARRAY(&self.arena, const expression *, self.plain.key_count);
    for (size_t i = 0; i < node->aggregate.key_count; i++)
        keys[i < place ? i : i + label_count] = node->aggregate.keys[i];
    for (size_t i = 0; i < label_count; i++)
        keys[place + i] = expression_column(&self.arena, first_label + i, type_of(RF_TIMESTAMP));
    self.plain.keys = keys;
    return self;
}

bool grouping_needs_input_order(const plan_aggregate *grouping) {
    for (size_t i = 0; i < grouping->call_count; i++)
        if (grouping->calls[i].function->function->flags & RF_ORDER_SENSITIVE)
            return true;
    return false;
}

rf_batch batch_with_label(rf_arena *arena, const rf_batch *rows, int64_t *labels) {
    rf_vector label = {type_of(RF_TIMESTAMP), labels, NULL};
    return batch_beside(arena, rows, &(rf_batch){.columns = &label, .column_count = 1});
}

typedef struct {
    backlog *saved;
    rf_error *error;
} chunk_keeper;

static rf_status keep_chunk(void *context, rf_text chunk) {
    const chunk_keeper *keeper = context;
    return backlog_add_text(keeper->saved, chunk, 0, keeper->error);
}

rf_status groups_save(const window_grouping *grouping, aggregator *groups, backlog *saved) {
    backlog_release(saved);
    saved->store.run = grouping->run;
    return aggregator_save(groups, keep_chunk, &(chunk_keeper){saved, grouping->run->error});
}

rf_status groups_load(const window_grouping *grouping, aggregator *groups, backlog *saved,
                      bool (*move)(void *context, int64_t *label), void *context) {
    for (size_t i = 0; i < saved->count; i++) {
        rf_text chunk;
        RF_TRY(backlog_text(saved, i, &chunk, grouping->run->error));
        RF_TRY(
            aggregator_load_moved(groups, 0, chunk, &(key_move){grouping->place, move, context}));
    }
    return RF_OK;
}

typedef struct {
    row_sink sink;
    const window_grouping *grouping;
    const window_bounds *numbered;
    row_sink *out;
    rf_arena scratch;
} bounds_sink;

static rf_status push_with_bounds(row_sink *sink, const rf_batch *groups) {
    bounds_sink *self = (bounds_sink *)sink;
    const plan *node = self->grouping->node;
    size_t place = self->grouping->place, label_count = self->grouping->label_count;
    arena_reset(&self->scratch);
    rf_vector *columns = ARENA_ARRAY(&self->scratch, rf_vector, node->column_count);
    for (size_t i = 0; i + 2 < node->column_count; i++)
        columns[i + 2] = groups->columns[i < place ? i : i + label_count];
    columns[0] = vector_new(&self->scratch, type_of(RF_TIMESTAMP), groups->count);
    columns[1] = vector_new(&self->scratch, type_of(RF_TIMESTAMP), groups->count);
    const int64_t *first = groups->columns[place].values;
    const int64_t *last = groups->columns[place + label_count - 1].values;
    int64_t size = label_count == 1 ? node->aggregate.window.size : 0;
    for (size_t row = 0; row < groups->count; row++) {
        window_bounds bounds = self->numbered ? self->numbered[first[row]]
                                              : (window_bounds){first[row], last[row] + size};
        ((int64_t *)columns[0].values)[row] = bounds.start;
        ((int64_t *)columns[1].values)[row] = bounds.end;
    }
    rf_batch rows = {columns, node->column_count, groups->count, groups->position};
    return self->out->push(self->out, &rows);
}

static void expect_unordered(row_sink *sink) { sink_expect_unordered(((bounds_sink *)sink)->out); }

rf_status groups_finish(const window_grouping *grouping, aggregator *groups,
                        const window_bounds *numbered, row_sink *out) {
    bounds_sink sink = {
        {.push = push_with_bounds, .expect_unordered = expect_unordered, .quota = out->quota},
        grouping,
        numbered,
        out,
        {0}};
    rf_status status = aggregator_finish(groups, &sink.sink);
    arena_release(&sink.scratch);
    return status;
}
