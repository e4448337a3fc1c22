// Splits a SELECT's expressions into what the aggregate computes and what follows it.
#include "jobs/sql/bind/grouping.h"

static size_t first_key_column(const grouping *groups) {
    return groups->window.kind == WINDOW_NONE ? 0 : 2;
}

static size_t first_call_column(const grouping *groups) {
    return first_key_column(groups) + groups->keys.count + (groups->set_count > 0);
}

typedef struct {
    grouping *groups;
    const expression *stray; // a column that is neither a key nor inside an aggregate
    bool takes_as_written;
} lifting;

static const expression *lift(void *context, const expression *node) {
    lifting *work = context;
    grouping *groups = work->groups;
    rf_arena *arena = groups->binder->arena;
    if (node->kind == EXPRESSION_CONSTANT)
        return node;
    size_t key = grouping_find_key(groups, node);
    if (key != NOT_IN_SET)
        return expression_column(arena, first_key_column(groups) + key, node->type);
    if (work->takes_as_written && node->as_written)
        return expression_rewrite(arena, node->as_written, lift, work);
    if (is_aggregate(node)) {
        size_t call = expression_set_add(arena, &groups->calls, node);
        return expression_column(arena, first_call_column(groups) + call, node->type);
    }
    if (node->kind != EXPRESSION_COLUMN)
        return NULL;
    if (node->column >= GROUPED_COLUMN)
        return expression_column(arena, node->column - GROUPED_COLUMN, node->type);
    work->stray = node;
    return node;
}

rf_status grouping_lift(grouping *groups, sql_span span, const expression **value) {
    binder *binder = groups->binder;
    // Under ROLLUP a constant that is itself a key turns NULL in the totals.
    size_t key = grouping_find_key(groups, *value);
    if (key != NOT_IN_SET) {
        *value = expression_column(binder->arena, first_key_column(groups) + key, (*value)->type);
        return RF_OK;
    }
    lifting work = {.groups = groups};
    const expression *whole = *value;
    *value = expression_rewrite(binder->arena, whole, lift, &work);
    if (work.stray) { // a quotient that was widened may be a key as a DECIMAL
        work = (lifting){groups, .takes_as_written = true};
        *value = expression_rewrite(binder->arena, whole, lift, &work);
    }
    if (!work.stray)
        return RF_OK;
    if (!groups->input)
        return refuse(binder, span, "after SELECT DISTINCT, ORDER BY can only use what is selected",
                      "select this too");
    const char *name = sql_name(binder->arena, groups->input->columns[work.stray->column].name);
    span_error(span, binder->error, "%s is neither in GROUP BY nor inside an aggregate", name);
    return error_hint(binder->error, "add it to GROUP BY, or aggregate it");
}

expression_list grouping_key_columns(const grouping *groups) {
    rf_arena *arena = groups->binder->arena;
    size_t first_key = first_key_column(groups), key_count = groups->keys.count;
    expression_list columns = {0};
    for (size_t i = 0; i <= key_count; i++) {
        for (size_t bound = 0; i == groups->window.place && bound < first_key; bound++)
            expression_list_add(arena, &columns,
                                expression_column(arena, bound, type_of(RF_TIMESTAMP)));
        const rf_type *type = i < key_count ? groups->keys.items[i]->type : type_of(RF_BIGINT);
        if (i < key_count || groups->set_count)
            expression_list_add(arena, &columns, expression_column(arena, first_key + i, type));
    }
    return columns;
}

// Repeats each row for each grouping set, with the set's keys and its number as more columns.
// `keys` become those columns.
static const plan *expand_sets(const grouping *groups, const plan *input, expression_list *keys) {
    rf_arena *arena = groups->binder->arena;
    expression_list passed = node_columns(arena, input), lists = {0};
    for (size_t set = 0; set < groups->set_count; set++) {
        expression_list_append(arena, &lists, passed);
        for (size_t i = 0; i < keys->count; i++) {
            const expression *key = keys->items[i];
            expression_list_add(
                arena, &lists,
                groups->sets[set][i] ? key : expression_constant(arena, key->type, NULL_VALUE));
        }
        expression_list_add(arena, &lists, expression_bigint(arena, set));
    }
    size_t width = passed.count + keys->count + 1;
    plan *node = node_project(arena, input, (expression_list){lists.items, width}, NULL);
    node->project.list_count = groups->set_count;
    *keys = (expression_list){node_columns(arena, node).items + passed.count, keys->count + 1};
    return node;
}

static plan *aggregate_node(const grouping *groups, const plan *input) {
    rf_arena *arena = groups->binder->arena;
    expression_list keys = groups->keys, calls = groups->calls.list;
    if (groups->set_count)
        input = expand_sets(groups, input, &keys);
    aggregate_call *planned = ARENA_ARRAY(arena, aggregate_call, calls.count);
    for (size_t i = 0; i < calls.count; i++)
        planned[i] = aggregate_call_of(calls.items[i]);
    return node_aggregate(
        arena, input,
        &(plan_aggregate){keys.items, keys.count, planned, calls.count, .window = groups->window});
}

static rf_status order_input(const scope *names, const grouping *groups, const plan **rows) {
    binder *binder = groups->binder;
    const ast_expression *call = groups->ordered_call;
    if (!call)
        return RF_OK;
    scope inside = *names;
    inside.clause = "WITHIN GROUP";
    inside.item_count = 0;
    ordering order = {0};
    RF_TRY(bind_order_by(&inside, call->call.within_group, &order));
    expression_list columns = node_columns(binder->arena, *rows);
    *rows = ordering_plan(binder->arena, *rows, &order, NO_LIMIT, &columns);
    return RF_OK;
}

rf_status grouping_plan(const scope *names, sql_span span, const plan **rows) {
    const grouping *groups = names->grouping;
    RF_TRY(order_input(names, groups, rows));
    RF_TRY(binder_count(groups->binder, span, groups->set_count * (*rows)->column_count / 16));
    plan *aggregate = aggregate_node(groups, *rows);
    aggregate->needs_ordered_input = groups->has_call_in_input_order;
    const window_table *table = groups->input->window;
    *rows = table ? plan_fuse_window(groups->binder->arena, aggregate, table) : aggregate;
    if (*rows != aggregate && table->window.kind == WINDOW_SESSION)
        groups->binder->open_sessions--;
    return RF_OK;
}
