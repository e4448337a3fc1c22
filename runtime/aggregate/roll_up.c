#include "runtime/aggregate/roll_up.h"

#include "runtime/aggregate/aggregator_state.h"

bool can_roll_up(const plan *node, const aggregator *groups) {
    const plan *sets = node->children[0];
    return sets->kind == PLAN_PROJECT && sets->project.list_count > 1 &&
           !groups->layout->is_order_sensitive && !groups->values.is_used;
}

// The last key is the set's number. Any other column is NULL, or the same as in the other sets.
static const expression *column_in_set(const plan *sets, size_t column, size_t set) {
    return sets->project.expressions[set * sets->column_count + column];
}

static bool is_left_out(const expression *column) {
    return column->kind == EXPRESSION_CONSTANT && column->constant.is_null;
}

// The projection for one set that has every key.
static plan finest_set(rf_arena *arena, const plan *sets) {
    const expression **columns = ARENA_ARRAY(arena, const expression *, sets->column_count);
    for (size_t column = 0; column < sets->column_count; column++)
        for (size_t set = 0; set < sets->project.list_count; set++)
            if (set == 0 || is_left_out(columns[column]))
                columns[column] = column_in_set(sets, column, set);
    plan finest = *sets;
    finest.project = (plan_project){columns, 1};
    return finest;
}

typedef struct {
    const plan *node;
    aggregator *groups;
    rf_arena scratch;
} set_filler;

static void give_keys_of_set(const plan *node, size_t set, const row_format *format,
                             const packed_rows *rows) {
    size_t number = node->aggregate.key_count - 1;
    for (size_t key = 0; key < number; key++)
        if (is_left_out(column_in_set(node->children[0], node->aggregate.keys[key]->column, set)))
            pack_nulls(&format->columns[key], rows);
    for (size_t i = 0; i < rows->count; i++)
        packed_row(rows, i)[format->columns[number].word] = set;
}

static rf_status merge_into_sets(void *context, rf_text bytes) {
    set_filler *self = context;
    const chunk finest = chunk_at(bytes.data);
    partial *part = &self->groups->parts[finest.header.part];
    for (size_t set = 0; set < self->node->children[0]->project.list_count; set++) {
        arena_reset(&self->scratch);
        chunk coarser = finest;
        packed_rows *rows = &coarser.rows;
        rows->data = arena_copy(&self->scratch, rows->data, rows->count * rows->stride);
        give_keys_of_set(self->node, set, &part->live.layout->key_format, rows);
        RF_TRY(partial_absorb(part, coarser, 0));
    }
    return RF_OK;
}

rf_status roll_up(execution *run, const plan *node, aggregator *groups) {
    set_filler filler = {.node = node, .groups = groups};
    aggregator *finest = aggregator_new(run, &node->aggregate);
    plan input = finest_set(&finest->arena, node->children[0]);
    rf_status status = plan_run(run, &input, aggregator_sink(finest));
    if (status == RF_OK) {
        run_phase phase = stats_enter(run->stats, PHASE_MERGE);
        status = aggregator_save(finest, merge_into_sets, &filler);
        stats_enter(run->stats, phase);
        status = comm_agree(run->ranks, status, run->error);
    }
    aggregator_free(finest);
    arena_release(&filler.scratch);
    return status;
}
