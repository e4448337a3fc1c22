// Unnests the nodes that work on groups of rows. Each outer value must keep groups of its own.
#include "jobs/sql/bind/unnest.h"

rf_status unnest_grouping_sets(outer_rows *outer, const plan *node, unnested *rows) {
    rf_arena *arena = outer->binder->arena;
    plan *moved;
    RF_TRY(unnest_input(outer, node, 0, rows));
    RF_TRY(meet_outer_rows(outer, rows)); // the keys above grouping sets must be plain columns
    RF_TRY(move_node(outer, node, rows, &moved));
    expression_list passed = node_columns(arena, rows->plan), lists = {0};
    for (size_t set = 0; set < node->project.list_count; set++) {
        expression_list_append(arena, &lists, passed);
        for (size_t i = 0; i < node->column_count; i++)
            expression_list_add(arena, &lists,
                                moved->project.expressions[set * node->column_count + i]);
    }
    lists.count = passed.count + node->column_count;
    plan *sets = node_project(arena, rows->plan, lists, NULL);
    sets->project.list_count = node->project.list_count;
    take_new_columns(arena, rows, sets, false);
    return RF_OK;
}

// Which operand of the condition is a key over the rows, if the other is over outer values.
static size_t key_operand(const expression *condition) {
    for (size_t i = 0; expression_is_equality(condition) && i < 2; i++)
        if (!has_outer(condition->operands[i]) && !has_column(condition->operands[1 - i]) &&
            !expression_may_fail(condition->operands[i]))
            return i;
    return NOT_IN_SET;
}

// Makes the conditions tell whole groups of rows apart, and gives the keys of those groups.
static rf_status correlation_keys(outer_rows *outer, unnested *rows, expression_list *keys) {
    for (size_t i = 0; i < rows->conditions.count; i++) {
        const expression *condition = rows->conditions.items[i];
        if (has_column(condition) && key_operand(condition) == NOT_IN_SET)
            RF_TRY(meet_outer_rows(outer, rows));
    }
    *keys = (expression_list){0};
    for (size_t i = 0; i < rows->conditions.count; i++) {
        const expression *condition = rows->conditions.items[i];
        if (has_column(condition))
            expression_list_add(outer->binder->arena, keys,
                                condition->operands[key_operand(condition)]);
    }
    return RF_OK;
}

// For a node that works on groups of rows, and needs `keys` too to keep the outer rows apart.
static rf_status move_partitioned(outer_rows *outer, const plan *node, unnested *rows, plan **moved,
                                  expression_list *keys) {
    RF_TRY(unnest_input(outer, node, 0, rows));
    RF_TRY(correlation_keys(outer, rows, keys));
    RF_TRY(move_node(outer, node, rows, moved));
    return correlation_keys(outer, rows, keys); // again, if the rows have met the domain since
}

// Has the conditions go by the columns of `groups` from `first` on, which hold their keys.
static void follow_keys(rf_arena *arena, unnested *rows, const plan *groups, size_t first) {
    expression_list columns = node_columns(arena, groups), conditions = {0};
    if (rows->outer.count)
        rows->outer.items = columns.items + first;
    for (size_t i = 0; i < rows->conditions.count; i++) {
        const expression *condition = rows->conditions.items[i];
        if (has_column(condition)) {
            const expression *operands[] = {condition->operands[0], condition->operands[1]};
            operands[key_operand(condition)] = columns.items[first++];
            condition = expression_node(arena, EXPRESSION_CALL, condition->type,
                                        condition->function, (expression_list){operands, 2});
        }
        expression_list_add(arena, &conditions, condition);
    }
    rows->conditions = conditions;
    rows->plan = groups;
}

// An aggregate without keys has a row even for no rows: count(*) is 0 there, not NULL.
static void fill_empty_groups(binder *binder, unnested *rows, const plan *input) {
    static const char *const are_null[] = {"sum", "avg", "min", "max", "first", "last", NULL};
    rf_arena *arena = binder->arena;
    plan_aggregate grouping = rows->plan->aggregate;
    grouping.key_count = 0;
    plan *nothing =
        node_copy(arena, &(plan){PLAN_VALUES, input->columns, .column_count = input->column_count});
    const plan *of_nothing = node_aggregate(arena, nothing, &grouping);
    expression_list all = node_columns(arena, rows->plan);
    const expression *is_found = expression_column(arena, all.count, type_of(RF_BOOLEAN));
    expression_list_add(arena, &all, expression_boolean(arena, true));
    rows->plan = node_project(arena, rows->plan, all, NULL);
    for (size_t i = 0; i < grouping.call_count; i++) {
        const bound_function *function = grouping.calls[i].function;
        const char *name = function->is_plugin ? NULL : function->function->name;
        const expression **value = &rows->values.items[i];
        if (name_is_one_of(name, are_null))
            continue;
        const expression *otherwise =
            same_name(name, "count")
                ? expression_bigint(arena, 0)
                : constant_subquery(binder, (plan_subquery){.kind = SUBQUERY_SCALAR}, of_nothing,
                                    expression_column(arena, i, (*value)->type));
        *value = expression_node(arena, EXPRESSION_CASE, (*value)->type, NULL,
                                 EXPRESSIONS(is_found, *value, otherwise));
    }
    rows->is_single = true;
    rows->outer = (expression_list){0}; // they are NULL in the row that stands in
}

rf_status unnest_aggregate(outer_rows *outer, const plan *node, unnested *rows) {
    rf_arena *arena = outer->binder->arena;
    expression_list more, keys = {0};
    plan *moved;
    RF_TRY(move_partitioned(outer, node, rows, &moved, &more));
    plan_aggregate grouping = moved->aggregate;
    size_t own_keys = node->column_count - grouping.call_count;
    size_t first_key = own_keys - grouping.key_count;
    // They go first, since the number of a grouping set must stay the last key.
    expression_list_append(arena, &keys, more);
    expression_list_append(arena, &keys,
                           (expression_list){(void *)grouping.keys, grouping.key_count});
    grouping.window.place += more.count;
    grouping.keys = keys.items;
    grouping.key_count = keys.count;
    const plan *input = rows->plan;
    plan *groups = node_aggregate(arena, input, &grouping);
    groups->needs_ordered_input = node->needs_ordered_input;
    follow_keys(arena, rows, groups, first_key);
    expression_list all = node_columns(arena, groups);
    rows->values = (expression_list){0};
    for (size_t i = 0; i < node->column_count; i++)
        expression_list_add(arena, &rows->values, all.items[i < first_key ? i : i + more.count]);
    if (own_keys == 0)
        fill_empty_groups(outer->binder, rows, input);
    return RF_OK;
}

// The correlation's keys come first in PARTITION BY, and are passed on.
rf_status unnest_over(outer_rows *outer, const plan *node, unnested *rows) {
    rf_arena *arena = outer->binder->arena;
    expression_list more, keys = {0}, values = {0};
    plan *moved;
    RF_TRY(move_partitioned(outer, node, rows, &moved, &more));
    plan_over *over = &moved->over;
    sort_key *directions = ARENA_ARRAY(arena, sort_key, more.count + over->key_count);
    for (size_t i = 0; i < over->key_count; i++)
        directions[more.count + i] = over->directions[i];
    expression_list_append(arena, &keys, more);
    expression_list_append(arena, &keys, (expression_list){(void *)over->keys, over->key_count});
    expression_list_append(arena, &values, more);
    expression_list_append(arena, &values,
                           (expression_list){(void *)over->passed, over->passed_count});
    moved->columns = node_over(arena, PLAN_OVER, node_project(arena, rows->plan, more, NULL),
                               node->columns, node->column_count)
                         ->columns;
    moved->column_count += more.count;
    moved->children[0] = rows->plan;
    over->passed = values.items;
    over->passed_count = values.count;
    over->keys = keys.items;
    over->key_count = keys.count;
    over->directions = directions;
    over->partition_key_count += more.count;
    follow_keys(arena, rows, moved, 0);
    rows->values =
        (expression_list){node_columns(arena, moved).items + more.count, node->column_count};
    return RF_OK;
}

// LIMIT is a condition on row_number(), whose ORDER BY is that of the sort below, if there is one.
rf_status unnest_limit(outer_rows *outer, const plan *node, unnested *rows) {
    static const expression *const no_operands[OPERAND_ARGUMENTS];
    static const over_call numbering = {OVER_ROW_NUMBER, "row_number", .operands = no_operands,
                                        .operand_count = OPERAND_ARGUMENTS};
    rf_arena *arena = outer->binder->arena;
    const plan *input = node->children[0];
    plan_sort order = input->kind == PLAN_SORT ? input->sort : (plan_sort){0};
    input = order.key_count ? input->children[0] : input;
    expression_list columns = node_columns(arena, input), keys = {0}, bounds = {0};
    for (size_t i = 0; i < order.key_count; i++)
        expression_list_add(arena, &keys, columns.items[order.keys[i].column]);
    rf_column number = {numbering.name, type_of(RF_BIGINT)};
    plan *numbered = node_over(arena, PLAN_OVER, input, &number, 1);
    numbered->over = (plan_over){
        columns.items, columns.count, keys.items, order.keys,       0,
        keys.count,    &numbering,    1,          .keep = NO_LIMIT, .goes_by_input_order = true};
    numbered->needs_ordered_input = true;
    scope nothing = scope_new(outer->binder, NULL, NULL);
    uint64_t last =
        node->limit.count == NO_LIMIT ? NO_LIMIT : node->limit.offset + node->limit.count;
    for (size_t i = 0; i < 2; i++) {
        const expression *bound =
            expression_bigint(arena, MIN(i ? last : node->limit.offset, INT64_MAX));
        expression_list_add(arena, &bounds, NULL);
        RF_TRY(
            make_builtin(&nothing, outer->span, i ? "<=" : ">",
                         EXPRESSIONS(expression_column(arena, columns.count, number.type), bound),
                         &bounds.items[i]));
    }
    RF_TRY(unnest(outer, node_filter(arena, numbered, bounds), rows));
    rows->values.count--;
    return RF_OK;
}
