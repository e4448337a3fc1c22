// Makes plan nodes.
#include "jobs/sql/plan/nodes.h"

plan *node_over(rf_arena *arena, plan_kind kind, const plan *input, const rf_column *more,
                size_t more_count) {
    size_t width = input->column_count;
    plan *node = ARENA_NEW(arena, plan);
    node->kind = kind;
    node->columns = input->columns;
    node->column_count = width;
    ARENA_APPEND(arena, node->children, node->child_count, input);
    if (more_count) {
        rf_column *columns = ARENA_ARRAY(arena, rf_column, width + more_count);
        for (size_t i = 0; i < width + more_count; i++)
            columns[i] = i < width ? input->columns[i] : more[i - width];
        node->columns = columns;
        node->column_count += more_count;
    }
    return node;
}

const plan *node_one_row(void) {
    static const rf_value no_cells[1];
    static const plan one_row = {PLAN_VALUES, .values = {no_cells, .row_count = 1}};
    return &one_row;
}

const plan *node_text_rows(rf_arena *arena, const char *const *names, size_t width,
                           const rf_value *cells, size_t row_count) {
    rf_column *columns = ARENA_ARRAY(arena, rf_column, width);
    for (size_t i = 0; i < width; i++)
        columns[i] = (rf_column){names[i], type_of(RF_STRING)};
    return node_copy(
        arena, &(plan){PLAN_VALUES, columns, width, .values = {cells, .row_count = row_count}});
}

const plan *node_filter(rf_arena *arena, const plan *input, expression_list conditions) {
    if (conditions.count == 0)
        return input;
    plan *node = node_over(arena, PLAN_FILTER, input, NULL, 0);
    node->filter = expression_all_of(arena, conditions);
    return node;
}

rf_column computed_column(const expression *value) {
    return (rf_column){value->function ? value->function->name : "value", value->type};
}

static rf_column column_for(const plan *input, const expression *value) {
    if (value->kind == EXPRESSION_COLUMN)
        return (rf_column){input->columns[value->column].name, value->type};
    return computed_column(value);
}

plan *node_project(rf_arena *arena, const plan *input, expression_list values,
                   const char *const *names) {
    rf_column *columns = ARENA_ARRAY(arena, rf_column, values.count);
    for (size_t i = 0; i < values.count; i++)
        columns[i] = names ? (rf_column){names[i], values.items[i]->type}
                           : column_for(input, values.items[i]);
    return node_copy(arena, &(plan){PLAN_PROJECT, columns, values.count, .children = &input,
                                    .child_count = 1, .project = {values.items, 1}});
}

plan *node_aggregate(rf_arena *arena, const plan *input, const plan_aggregate *grouping) {
    rf_column *columns = NULL;
    size_t count = 0;
    if (grouping->window.kind != WINDOW_NONE) {
        ARENA_APPEND(arena, columns, count, (rf_column){"window_start", type_of(RF_TIMESTAMP)});
        ARENA_APPEND(arena, columns, count, (rf_column){"window_end", type_of(RF_TIMESTAMP)});
    }
    for (size_t i = 0; i < grouping->key_count; i++)
        ARENA_APPEND(arena, columns, count, column_for(input, grouping->keys[i]));
    for (size_t i = 0; i < grouping->call_count; i++) {
        const bound_function *function = grouping->calls[i].function;
        ARENA_APPEND(arena, columns, count,
                     (rf_column){function->name, function->call.result_type});
    }
    return node_copy(arena, &(plan){PLAN_AGGREGATE, columns, count, .children = &input,
                                    .child_count = 1, .aggregate = *grouping});
}

plan *node_limit(rf_arena *arena, const plan *input, plan_limit limit) {
    plan *node = node_over(arena, PLAN_LIMIT, input, NULL, 0);
    node->limit = limit;
    return node;
}

plan *node_join(rf_arena *arena, join_kind kind, const plan *left, const plan *right,
                expression_list conditions) {
    rf_column mark = {"is_found", type_of(RF_BOOLEAN)};
    plan *node = join_gives_right(kind)
                     ? node_over(arena, PLAN_JOIN, left, right->columns, right->column_count)
                     : node_over(arena, PLAN_JOIN, left, &mark, kind == JOIN_MARK);
    ARENA_APPEND(arena, node->children, node->child_count, right);
    node->join = (plan_join){kind, .residual = expression_all_of(arena, conditions)};
    return node;
}

const plan *node_without(rf_arena *arena, const plan *input, size_t first, size_t end) {
    expression_list all = node_columns(arena, input), kept = {0};
    for (size_t i = 0; i < all.count; i++)
        if (i < first || i >= end)
            expression_list_add(arena, &kept, all.items[i]);
    return first == end ? input : node_project(arena, input, kept, NULL);
}

const plan *node_distinct(rf_arena *arena, const plan *input) {
    expression_list keys = node_columns(arena, input);
    return node_aggregate(arena, input, &(plan_aggregate){keys.items, .key_count = keys.count});
}

expression_list node_columns(rf_arena *arena, const plan *node) {
    expression_list columns = {0};
    for (size_t i = 0; i < node->column_count; i++)
        expression_list_add(arena, &columns, expression_column(arena, i, node->columns[i].type));
    return columns;
}
