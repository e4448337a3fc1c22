// Subqueries inside expressions. See subquery_result.
#include "jobs/sql/bind/grouping.h"

#include "runtime/stream/stream.h"

// Just the rows that the expression needs.
static const plan *needed_rows(rf_arena *arena, const ast_expression *node, const plan *rows) {
    if (same_name(node->text, "in"))
        return node_distinct(arena, rows);
    if (same_name(node->text, "scalar"))
        return node_limit(arena, rows, (plan_limit){0, 2});
    expression_list marker = {0};
    expression_list_add(arena, &marker, expression_boolean(arena, true));
    return node_project(arena, node_limit(arena, rows, (plan_limit){0, 1}), marker, NULL);
}

static rf_status bind_rows(binder *binder, const ast_expression *node, const plan **rows) {
    relation result;
    RF_TRY(bind_query(binder, node->query, &result));
    if (stream_below(result.plan))
        return refuse(
            binder, node->span,
            "a subquery cannot read a stream: the query would wait for its end, and never print",
            "read a file here");
    *rows = needed_rows(binder->arena, node, relation_without_hidden(binder, &result).plan);
    if ((*rows)->column_count == 1)
        return RF_OK;
    span_error(node->span, binder->error, "this subquery must have one column, not %zu",
               (*rows)->column_count);
    return error_hint(binder->error, "to match several columns, JOIN the subquery");
}

const subquery_result *find_subquery_result(const query_facts *facts, const ast_expression *node) {
    for (size_t i = 0; i < facts->subquery_count; i++)
        if (facts->subqueries[i].node == node)
            return &facts->subqueries[i];
    return NULL;
}

// No values, until the subquery has run; and it waits for any subqueries inside it.
static rf_status bind_result(binder *binder, const ast_expression *node, const rf_type **type,
                             rf_items *values) {
    bound_query *bound = binder->bound;
    size_t pending_before = bound->pending_count;
    const plan *rows = NULL;
    RF_TRY(bind_rows(binder, node, &rows));
    *type = rows->columns[0].type;
    *values = (rf_items){0};
    const subquery_result *result = find_subquery_result(binder->facts, node);
    if (result && result < binder->facts->subqueries + binder->facts->released_count)
        *values = result->values;
    else if (bound->pending_count == pending_before)
        ARENA_APPEND(binder->arena, bound->pending, bound->pending_count,
                     (pending_subquery){node, plan_optimize(binder->arena, rows)});
    return RF_OK;
}

rf_status bind_subquery(const scope *names, const ast_expression *node, const expression **out) {
    binder *binder = names->binder;
    rf_arena *arena = binder->arena;
    const rf_type *type;
    rf_items values;
    binder->around = names;
    RF_TRY(bind_result(binder, node, &type, &values));
    binder->around = names->outer;
    if (same_name(node->text, "scalar")) {
        if (values.count > 1)
            return refuse(binder, node->span, "this subquery gives more than one row",
                          "aggregate its rows, or add LIMIT 1");
        *out = expression_constant(arena, type, values.count ? values.values[0] : NULL_VALUE);
        return RF_OK;
    }
    *out = expression_boolean(arena, values.count > 0);
    if (same_name(node->text, "exists"))
        return RF_OK;
    const expression *sought, *found;
    const expression *list = expression_array(arena, type, values);
    RF_TRY(bind_expression(names, node->operands.items[0], &sought));
    RF_TRY(make_builtin(names, node->span, "in_list", EXPRESSIONS(sought, list), &found));
    // Not even NULL is in an empty list. The call stays, so that GROUP BY ALL sees its columns.
    *out = values.count ? found
                        : make_lazy(names, EXPRESSION_AND, found->type, EXPRESSIONS(*out, found));
    return RF_OK;
}
