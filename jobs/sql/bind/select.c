// One SELECT: its items, WHERE, grouping, HAVING, OVER, QUALIFY, DISTINCT, ORDER BY and LIMIT, in
// that order.
#include "jobs/sql/bind/over.h"

typedef struct {
    binder *binder;
    const ast_select *select;
    const ast_query *query;
    relation input;
    scope names;
    grouping groups;

    // These are over the columns of `rows`, and change with it.
    const plan *rows;
    expression_list values;
    const expression *having, *qualify;
    ordering order;
    expression_list group_keys; // if the rows are groups

    scope_column *outputs;
} selection;

static void open_scope(selection *work) {
    work->names = scope_new(work->binder, &work->input, NULL);
    work->names.grouping = &work->groups;
    work->names.windows = work->select->windows;
}

// SELECT explode(a) is a LATERAL VIEW whose columns only this item shows.
static rf_status add_generated_items(selection *work, const ast_expression *item,
                                     const ast_expression *call, select_item **items,
                                     size_t *count) {
    binder *binder = work->binder;
    size_t first = work->input.plan->column_count;
    RF_TRY(bind_generator(binder, call, false, &work->input));
    ast_alias alias = {0};
    if (item->kind == AST_NAMED)
        alias.columns = item->column_names.count ? item->column_names
                                                 : (ast_words){(const char **)&item->text, 1};
    RF_TRY(relation_rename(binder, &work->input, first, &alias, item->span));
    open_scope(work);
    for (size_t i = first; i < work->input.plan->column_count; i++) {
        ARENA_APPEND(binder->arena, *items, *count, item_at_position(&work->names, item->span, i));
        (*items)[*count - 1].is_alias = true;
        work->input.columns[i].visibility = HIDDEN;
    }
    return RF_OK;
}

static rf_status list_items(selection *work) {
    binder *binder = work->binder;
    select_item *items = NULL;
    size_t count = 0;
    for (size_t i = 0; i < work->select->items.count; i++) {
        const ast_expression *item = work->select->items.items[i];
        bool is_alias = item->kind == AST_NAMED;
        const ast_expression *node = ast_unnamed(item), *generator;
        RF_TRY(find_generator(binder, item, &generator));
        if (generator)
            RF_TRY(add_generated_items(work, item, node, &items, &count));
        else if (item->kind == AST_STAR)
            RF_TRY(expand_star(&work->names, item, &items, &count));
        else if (is_alias && item->column_names.count)
            return span_error(item->span, binder->error,
                              "only a table function takes a list of names");
        else
            ARENA_APPEND(binder->arena, items, count,
                         (select_item){node,
                                       is_alias ? item->text : column_name_for(binder->arena, node),
                                       is_alias});
    }
    if (count == 0)
        return span_error(work->query->span, binder->error, "this SELECT has no columns");
    scope_set_items(&work->names, items, count);
    return RF_OK;
}

// A value that an aggregate picks from a column keeps the column's text_fallback.
static const text_fallback *fallback_of(const scope *names, const expression *value) {
    bool picks = is_aggregate(value) && value->type->kind == RF_STRING &&
                 (value->function->function->flags & RF_SEES_NULLS);
    const expression *picked = picks ? value->operands[0] : over_picked_argument(value);
    return scope_fallback(names, picked ? picked : value);
}

// The query above may use a quotient as a DOUBLE. If it does not, this column is pruned.
static void add_twin(selection *work, size_t item) {
    const expression *twin = decimal_as_double(&work->names, work->values.items[item]);
    if (!twin || !expression_is_deterministic(twin))
        return;
    work->outputs[item].pair = twin;
    work->outputs[work->values.count] =
        (scope_column){.name = work->outputs[item].name, .visibility = HIDDEN, .pair = twin};
    expression_list_add(work->binder->arena, &work->values, twin);
}

static rf_status bind_clauses(selection *work) {
    rf_arena *arena = work->binder->arena;
    scope names = work->names;
    RF_TRY(bind_group_by(&names, work->select, &work->groups));
    work->outputs = ARENA_ARRAY(arena, scope_column, 2 * names.item_count + 1);
    for (size_t i = 0; i < names.item_count; i++) {
        const expression *value;
        RF_TRY(bind_item(&names, i, &value));
        expression_list_add(arena, &work->values, value);
        work->outputs[i] =
            (scope_column){.name = names.items[i].name, .fallback = fallback_of(&names, value)};
    }
    for (size_t i = 0; i < names.item_count && !work->select->distinct; i++)
        add_twin(work, i);
    if (work->select->qualify)
        RF_TRY(bind_as(&names, work->select->qualify, RF_BOOLEAN, "QUALIFY", &work->qualify));
    names.aliases = ALIASES_AFTER_KEYS;
    if (work->select->having)
        RF_TRY(bind_as(&names, work->select->having, RF_BOOLEAN, "HAVING", &work->having));
    if (has_over(work->having))
        return refuse_over(work->binder, work->select->having->span, "HAVING");
    names.aliases = ALIASES_FIRST;
    return bind_order_by(&names, work->query->order_by, &work->order);
}

static bool is_grouped(const selection *work) {
    bool grouped = work->select->group_by.count || work->having || has_aggregate(work->qualify);
    for (size_t i = 0; i < work->values.count; i++)
        grouped = grouped || has_aggregate(work->values.items[i]);
    for (size_t i = 0; i < work->order.values.count; i++)
        grouped = grouped || has_aggregate(work->order.values.items[i]);
    return grouped;
}

static rf_status lift_results(selection *work, grouping *groups) {
    ast_list order_by = work->query->order_by;
    for (size_t i = 0; i < work->values.count; i++)
        RF_TRY(grouping_lift(groups,
                             work->names.items[MIN(i, work->names.item_count - 1)].node->span,
                             &work->values.items[i]));
    for (size_t i = 0; i < work->order.values.count; i++)
        RF_TRY(grouping_lift(groups, order_by.items[MIN(i, order_by.count - 1)]->span,
                             &work->order.values.items[i]));
    work->group_keys = grouping_key_columns(groups);
    return RF_OK;
}

static rf_status apply_grouping(selection *work) {
    RF_TRY(lift_results(work, &work->groups));
    if (work->having)
        RF_TRY(grouping_lift(&work->groups, work->select->having->span, &work->having));
    if (work->qualify)
        RF_TRY(grouping_lift(&work->groups, work->select->qualify->span, &work->qualify));
    RF_TRY(grouping_plan(&work->names, work->query->span, &work->rows));
    work->rows = node_filter(work->binder->arena, work->rows,
                             (expression_list){&work->having, work->having != NULL});
    return RF_OK;
}

static void apply_over(selection *work) {
    rf_arena *arena = work->binder->arena;
    expression_list lists[] = {
        work->values, work->order.values, {&work->qualify, work->qualify != NULL}};
    over_plan(arena, &work->rows, lists, COUNT_OF(lists));
    work->rows = node_filter(arena, work->rows, lists[2]);
}

static rf_status apply_distinct(selection *work) {
    binder *binder = work->binder;
    grouping distinct = {.binder = binder};
    for (size_t i = 0; i < work->values.count; i++)
        grouping_add_key(&distinct, work->values.items[i]);
    RF_TRY(lift_results(work, &distinct));
    expression_list keys = distinct.keys;
    work->rows = node_aggregate(binder->arena, work->rows,
                                &(plan_aggregate){keys.items, .key_count = keys.count});
    return RF_OK;
}

// input_file_name() reaches through a subquery that keeps its rows apart.
static void pass_file_name(selection *work) {
    const expression *file_name = scope_file_name(&work->names);
    if (!file_name)
        return;
    work->outputs[work->values.count] = work->input.columns[file_name->column];
    expression_list_add(work->binder->arena, &work->values, file_name);
}

static rf_status apply_order(selection *work) {
    rf_arena *arena = work->binder->arena;
    plan_limit limit;
    RF_TRY(bind_limit(work->binder, work->query, &limit));
    bool is_limited = limit.count != NO_LIMIT || limit.offset > 0;
    if (!is_limited && !work->order.values.count)
        return RF_OK;
    // Keys break ties, which spares the aggregate from sorting all its groups first.
    bool keys_break_ties = work->group_keys.count && !reads_stream(work->binder, work->rows);
    for (size_t i = 0; keys_break_ties && i < work->group_keys.count; i++)
        ordering_add(arena, &work->order, work->group_keys.items[i],
                     (sort_key){.nulls_first = true});

    uint64_t keep = limit.count == NO_LIMIT ? NO_LIMIT : limit.offset + limit.count;
    if (work->order.values.count) {
        plan *sort = ordering_plan(arena, work->rows, &work->order, keep, &work->values);
        sort->needs_ordered_input = !keys_break_ties;
        work->rows = sort;
    }
    if (is_limited) {
        plan *first_rows = node_limit(arena, work->rows, limit);
        first_rows->needs_ordered_input = true;
        work->rows = first_rows;
    }
    return RF_OK;
}

// It comes before a table function in the SELECT list, so it can guard that too.
static rf_status apply_where(selection *work) {
    scope names = work->names;
    names.clause = "WHERE";
    const expression *condition;
    if (!work->select->where)
        return RF_OK;
    RF_TRY(bind_as(&names, work->select->where, RF_BOOLEAN, "WHERE", &condition));
    work->input.plan = node_filter(work->binder->arena, work->input.plan, EXPRESSIONS(condition));
    return RF_OK;
}

rf_status bind_select(binder *binder, const ast_select *select, const ast_query *query,
                      relation input, relation *out) {
    selection work = {binder, select, query, .input = input};
    open_scope(&work);
    work.groups = (grouping){binder, .input = &work.input};
    RF_TRY(apply_where(&work));
    RF_TRY(list_items(&work));
    RF_TRY(bind_clauses(&work));
    bool grouped = is_grouped(&work);
    work.rows = work.input.plan;
    if (grouped)
        RF_TRY(apply_grouping(&work));
    apply_over(&work);
    if (select->distinct)
        RF_TRY(apply_distinct(&work));
    else if (!grouped)
        pass_file_name(&work);
    RF_TRY(apply_order(&work));

    *out = relation_projected(binder->arena, work.rows, work.values, work.outputs);
    return RF_OK;
}
