#include "runtime/join/push_keys.h"

#include "runtime/scan/key_filter.h"

// So few keys cost next to nothing to filter by.
enum { FEW_KEYS = 1 << 16 };

typedef struct {
    execution *run;
    rf_arena *arena;
    key_set *keys;
    const plan *probed;
    bool goes_deep; // a filter stands further down than the join's own child
} pushing;

static void push_column(pushing *work, const plan *node, size_t column);

static bool push_expression(pushing *work, const plan *input, const expression *value) {
    if (value->kind == EXPRESSION_COLUMN)
        push_column(work, input, value->column);
    return value->kind == EXPRESSION_COLUMN;
}

// Below an outer join, a dropped row may leave its partner beside NULLs. The join that made the
// filter drops that too, since the filtered column is then NULL.
static bool push_into_join(pushing *work, const plan *node, size_t column) {
    const plan_join *join = &node->join;
    size_t left_width = node->children[LEFT]->column_count;
    column = join->columns ? join->columns[column] : column;
    join_side side = column < left_width ? LEFT : RIGHT;
    if (side == RIGHT && join->kind == JOIN_MARK)
        return false;
    column -= side == LEFT ? 0 : left_width;
    push_column(work, node->children[side], column);
    // A row of the other side with another key could only match a row that is dropped.
    const expression *const *keys[] = {join->left_keys, join->right_keys};
    for (size_t i = 0; i < join->key_count; i++)
        if (keys[side][i]->kind == EXPRESSION_COLUMN && keys[side][i]->column == column)
            push_expression(work, node->children[other_side(side)], keys[other_side(side)][i]);
    return true;
}

static bool push_below(pushing *work, const plan *node, size_t column) {
    switch (node->kind) {
    case PLAN_FILTER:
    case PLAN_GENERATE:
    case PLAN_ORDINAL:
    case PLAN_UNION:
        if (column >= node->children[0]->column_count)
            return false;
        for (size_t i = 0; i < node->child_count; i++)
            push_column(work, node->children[i], column);
        return true;
    case PLAN_PROJECT:
        return node->project.list_count == 1 &&
               push_expression(work, node->children[0], node->project.expressions[column]);
    case PLAN_AGGREGATE:
        // A checkpoint of the aggregate must hold all its groups.
        return node->aggregate.window.kind == WINDOW_NONE && column < node->aggregate.key_count &&
               !work->run->settings->checkpoint_folder &&
               push_expression(work, node->children[0], node->aggregate.keys[column]);
    case PLAN_JOIN:
        return push_into_join(work, node, column);
    default:
        return false;
    }
}

static void push_column(pushing *work, const plan *node, size_t column) {
    if (push_below(work, node, column))
        return;
    key_filter filter = {node, column, work->keys, .next = work->run->key_filters};
    work->run->key_filters = arena_copy(work->arena, &filter, sizeof filter);
    work->goes_deep |= node != work->probed;
}

static rf_status read_keys(held_rows *held, size_t slot, key_set *keys) {
    for (size_t i = 0; i < held_batch_count(held); i++) {
        rf_batch rows;
        RF_TRY(held_rows_read(held, i, &rows));
        key_set_add(keys, &rows.columns[slot], rows.count, &held->batches.scratch);
    }
    return RF_OK;
}

COLLECTIVE static rf_status fill_bits(const pushing *work, held_rows *held, size_t slot) {
    execution *run = work->run;
    key_set *keys = work->keys;
    uint64_t most_bytes = budget_buffer_bytes();
    comm_all_combine(run->ranks, COMBINE_MIN, &most_bytes, 1);
    rf_status status = key_set_make_room(keys, held->rows, most_bytes, run->error);
    arena_defer(work->arena, memory_free, keys->bits);
    if (keys->bits)
        status = read_keys(held, slot, keys);
    RF_TRY(comm_agree(run->ranks, status, run->error));
    if (keys->bits)
        comm_all_combine(run->ranks, COMBINE_OR, keys->bits, keys->word_count);
    return RF_OK;
}

rf_status push_keys(execution *run, const plan *node, join_side built, held_rows *held,
                    bool will_probe_at_once, rf_arena *arena) {
    const plan_join *join = &node->join;
    join_side probed = other_side(built);
    lone_rows lone = lone_rows_of(join->kind, probed);
    if (lone == LONE_UNMATCHED || lone == LONE_ALL)
        return RF_OK;
    for (size_t i = 0; i < join->key_count; i++) {
        if (join->null_rules && join->null_rules[i] == NULL_EQUALS)
            continue;
        pushing work = {run, arena, ARENA_NEW(arena, key_set), .probed = node->children[probed]};
        if (!push_expression(&work, work.probed,
                             (probed == LEFT ? join->left_keys : join->right_keys)[i]))
            continue;
        // Right below the table, bits would only repeat its work.
        bool wants_bits = held->rows <= FEW_KEYS || work.goes_deep || !will_probe_at_once;
        *work.keys = (key_set){row_format_new(arena, &held->columns[i].type, 1, true),
                               .range = held->key_ranges[i]};
        if (wants_bits && !range_is_empty(work.keys->range))
            RF_TRY(fill_bits(&work, held, i));
    }
    return RF_OK;
}
