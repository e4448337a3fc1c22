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
    static const plan one_row = {PLAN_VALUES, .values = {no_cells, 1}};
    return &one_row;
}

const plan *node_text_rows(rf_arena *arena, const char *const *names, size_t width,
                           const rf_value *cells, size_t row_count) {
    rf_column *columns = ARENA_ARRAY(arena, rf_column, width);
    for (size_t i = 0; i < width; i++)
        columns[i] = (rf_column){names[i], type_of(RF_STRING)};
    return node_copy(arena, &(plan){PLAN_VALUES, columns, width, .values = {cells, row_count}});
}

const plan *node_filter(rf_arena *arena, const plan *input, expression_list conditions) {
    if (conditions.count == 0)
        return input;
    plan *node = node_over(arena, PLAN_FILTER, input, NULL, 0);
    node->filter = expression_all_of(arena, conditions);
    return node;
}

static rf_column column_for(const plan *input, const expression *value) {
    if (value->kind == EXPRESSION_COLUMN)
        return (rf_column){input->columns[value->column].name, value->type};
    return (rf_column){value->function ? value->function->name : "value", value->type};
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

const plan *node_limit(rf_arena *arena, const plan *input, plan_limit limit) {
    plan *node = node_over(arena, PLAN_LIMIT, input, NULL, 0);
    node->limit = limit;
    return node;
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

const expression *const *rewrite_each(rf_arena *arena, const expression *const *items, size_t count,
                                      rewrite_rule rule, void *context) {
    const expression **rewritten = ARENA_ARRAY(arena, const expression *, count);
    for (size_t i = 0; i < count; i++)
        rewritten[i] = expression_rewrite(arena, items[i], rule, context);
    return rewritten;
}

static void rewrite_aggregate(rf_arena *arena, plan_aggregate *grouping, rewrite_rule rule,
                              void *context) {
    aggregate_call *calls = ARENA_ARRAY(arena, aggregate_call, grouping->call_count);
    for (size_t i = 0; i < grouping->call_count; i++) {
        aggregate_call call = grouping->calls[i];
        call.arguments =
            rewrite_each(arena, call.arguments, call.function->call.argument_count, rule, context);
        call.filter = expression_rewrite(arena, call.filter, rule, context);
        calls[i] = call;
    }
    grouping->calls = calls;
    grouping->keys = rewrite_each(arena, grouping->keys, grouping->key_count, rule, context);
    grouping->window.time = expression_rewrite(arena, grouping->window.time, rule, context);
}

void node_rewrite(rf_arena *arena, plan *node, rewrite_rule rule, void *context) {
    switch (node->kind) {
    case PLAN_FILTER:
        node->filter = expression_rewrite(arena, node->filter, rule, context);
        break;
    case PLAN_PROJECT:
        node->project.expressions =
            rewrite_each(arena, node->project.expressions,
                         node->project.list_count * node->column_count, rule, context);
        break;
    case PLAN_GENERATE:
        node->generate.arguments =
            rewrite_each(arena, node->generate.arguments,
                         node->generate.function->call.argument_count, rule, context);
        break;
    case PLAN_JOIN:
        node->join.input_keys =
            rewrite_each(arena, node->join.input_keys, node->join.key_count, rule, context);
        break;
    case PLAN_AGGREGATE:
        rewrite_aggregate(arena, &node->aggregate, rule, context);
        break;
    default:
        break;
    }
}

const plan *node_in_order(rf_arena *arena, const plan *node) {
    // The binder has already put the input of a sort or a limit in order.
    if (node->kind == PLAN_SORT || node->kind == PLAN_LIMIT)
        return node;
    plan *ordered = node_copy(arena, node);
    if (node->kind == PLAN_AGGREGATE)
        ordered->aggregate.needs_key_order = true;
    else
        for (size_t i = 0; i < node->child_count; i++)
            ordered->children[i] = node_in_order(arena, node->children[i]);
    return ordered;
}
