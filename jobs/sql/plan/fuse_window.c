#include "jobs/sql/plan/fuse_window.h"

enum { BOUND_COUNT = 2 };

static bool calls_use_bounds(const plan_aggregate *grouping, size_t first_bound) {
    for (size_t i = 0; i < grouping->call_count; i++) {
        const aggregate_call *call = &grouping->calls[i];
        if (call->filter && expression_uses(call->filter, first_bound, SIZE_MAX))
            return true;
        for (size_t a = 0; a < call->function->call.argument_count; a++)
            if (expression_uses(call->arguments[a], first_bound, SIZE_MAX))
                return true;
    }
    return false;
}

// A windowed aggregate finds sessions for each of its keys.
static bool has_partition_keys(rf_arena *arena, const window_table *table,
                               const expression_set *keys) {
    expression_set partition = {0};
    for (size_t i = 0; i < table->partition.count; i++) {
        expression_set_add(arena, &partition, table->partition.items[i]);
        if (expression_set_find(keys, table->partition.items[i]) == NOT_IN_SET)
            return false;
    }
    return table->partition.count == 0 || partition.list.count == keys->list.count;
}

// Splits WHERE into conditions on rows and conditions on windows; false if one mixes the two.
static bool split_conditions(rf_arena *arena, const expression *where, size_t first_bound,
                             expression_list *on_rows, expression_list *on_windows) {
    expression_list conditions = {0};
    expression_split(arena, where, &conditions);
    for (size_t i = 0; i < conditions.count; i++) {
        const expression *condition = conditions.items[i];
        if (!expression_uses(condition, first_bound, SIZE_MAX))
            expression_list_add(arena, on_rows, condition);
        else if (!expression_uses(condition, 0, first_bound))
            expression_list_add(arena, on_windows, expression_shift(arena, condition, first_bound));
        else
            return false;
    }
    return true;
}

const plan *plan_fuse_window(rf_arena *arena, const plan *aggregate, const window_table *table) {
    const plan *filter =
        aggregate->children[0]->kind == PLAN_FILTER ? aggregate->children[0] : NULL;

    const plan *placed = (filter ? filter : aggregate)->children[0];
    plan_aggregate fused = aggregate->aggregate;
    if (placed->kind != PLAN_GENERATE || placed->generate.function != table->function ||
        fused.window.kind != WINDOW_NONE)
        return aggregate;
    size_t first_bound = placed->children[0]->column_count;
    expression_set keys = {0};
    expression_list columns = {0}, on_rows = {0}, on_windows = {0};
    for (size_t i = 0; i < fused.key_count; i++) {
        const expression *key = fused.keys[i];
        bool is_bound = expression_uses(key, first_bound, SIZE_MAX);
        if (is_bound && key->kind != EXPRESSION_COLUMN)
            return aggregate;
        if (is_bound && fused.window.kind == WINDOW_NONE) {
            fused.window = table->window;
            fused.window.place = keys.list.count;
        }
        size_t column = is_bound ? key->column - first_bound
                                 : BOUND_COUNT + expression_set_add(arena, &keys, key);
        expression_list_add(arena, &columns, expression_column(arena, column, key->type));
    }
    if (fused.window.kind == WINDOW_NONE || calls_use_bounds(&fused, first_bound) ||
        !has_partition_keys(arena, table, &keys) ||
        !split_conditions(arena, filter ? filter->filter : NULL, first_bound, &on_rows,
                          &on_windows))
        return aggregate;

    fused.keys = keys.list.items;
    fused.key_count = keys.list.count;
    plan *windows = node_aggregate(arena, node_filter(arena, placed->children[0], on_rows), &fused);
    windows->needs_ordered_input = aggregate->needs_ordered_input;
    for (size_t i = BOUND_COUNT + fused.key_count; i < windows->column_count; i++)
        expression_list_add(arena, &columns, expression_column(arena, i, windows->columns[i].type));
    return node_project(arena, node_filter(arena, windows, on_windows), columns, NULL);
}
