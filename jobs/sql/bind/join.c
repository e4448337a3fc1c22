// Joins with a lookup table, which every rank holds whole.
#include "jobs/sql/bind/expression.h"

typedef struct {
    binder *binder;
    relation input, lookup, both;
    expression_list conditions;
} join_parts;

static rf_status bind_on(join_parts *join, const ast_expression *on) {
    scope names = scope_new(join->binder, &join->both, "ON");
    const expression *condition;
    RF_TRY(bind_as(&names, on, RF_BOOLEAN, "ON", &condition));
    expression_list_add(join->binder->arena, &join->conditions, condition);
    return RF_OK;
}

// `order` gets the columns as SELECT * shows them: the keys first.
static rf_status bind_using(join_parts *join, ast_list keys, expression_list *order) {
    binder *binder = join->binder;
    scope left = scope_new(binder, &join->input, "USING"),
          right = scope_new(binder, &join->lookup, "USING");
    scope both = scope_new(binder, &join->both, "USING");
    expression_set columns = {0};
    for (size_t i = 0; i < keys.count; i++) {
        const expression *first, *second, *equal;
        RF_TRY(bind_name(&left, keys.items[i], &first));
        RF_TRY(bind_name(&right, keys.items[i], &second));
        if (first->kind != EXPRESSION_COLUMN || second->kind != EXPRESSION_COLUMN)
            return span_error(keys.items[i]->span, binder->error,
                              "USING takes columns of both tables");
        second = scope_column_at(&both, join->input.plan->column_count + second->column);
        RF_TRY(make_builtin(&both, keys.items[i]->span, "=", EXPRESSIONS(first, second), &equal));
        expression_list_add(binder->arena, &join->conditions, equal);
        join->both.columns[second->column].visibility = SHOWN_IF_QUALIFIED;
        expression_set_add(binder->arena, &columns, first);
    }
    for (size_t i = 0; i < join->both.plan->column_count; i++)
        expression_set_add(binder->arena, &columns, scope_column_at(&both, i));
    *order = columns.list;
    return RF_OK;
}

rf_status bind_join(binder *binder, const ast_from *from, relation *out) {
    rf_arena *arena = binder->arena;
    join_parts join = {.binder = binder};
    if (from->kind != FROM_JOIN)
        return span_error(from->span, binder->error, "PIVOT is not supported");
    RF_TRY(bind_from(binder, from->input, &join.input));
    const ast_from *right = from->right;
    if (right->is_lateral && right->call && from->join == AST_INNER_JOIN && !from->on) {
        *out = join.input;
        RF_TRY(bind_generator(binder, right->call, false, out));
        return relation_rename(binder, out, join.input.plan->column_count, &right->alias,
                               right->span);
    }
    if (from->join > AST_LEFT_JOIN || from->is_natural || right->is_lateral)
        return span_error(from->span, binder->error, "this kind of join is not supported");
    RF_TRY(bind_from(binder, from->right, &join.lookup));
    const plan *lookup = join.lookup.plan;
    plan *node =
        node_over(arena, PLAN_JOIN, join.input.plan, lookup->columns, lookup->column_count);
    join.both = relation_extended(binder, &join.input, node, join.lookup.columns);

    expression_list order = {0};
    RF_TRY(from->on ? bind_on(&join, from->on) : bind_using(&join, from->keys, &order));
    // plan_push_filters finds the keys among the conditions.
    ARENA_APPEND(arena, node->children, node->child_count, lookup);
    node->join = (plan_join){.residual = expression_all_of(arena, join.conditions),
                             .kind = from->join == AST_LEFT_JOIN ? JOIN_LEFT : JOIN_INNER};
    *out = from->on ? join.both : relation_narrowed(binder, &join.both, order);
    return RF_OK;
}
