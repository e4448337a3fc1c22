// Unnests the nodes that have several inputs.
#include "jobs/sql/bind/unnest.h"

static expression_list shifted(rf_arena *arena, expression_list list, size_t places) {
    expression_list moved = {0};
    for (size_t i = 0; i < list.count; i++)
        expression_list_add(arena, &moved, expression_shift(arena, list.items[i], -places));
    return moved;
}

rf_status unnest_union(outer_rows *outer, const plan *node, unnested *rows) {
    rf_arena *arena = outer->binder->arena;
    plan *all = NULL;
    for (size_t i = 0; i < node->child_count; i++) {
        RF_TRY(unnest(outer, node->children[i], rows));
        RF_TRY(meet_outer_rows(outer, rows));
        expression_list values = {0};
        expression_list_append(arena, &values, rows->values);
        expression_list_append(arena, &values, rows->outer);
        const plan *branch = node_project(arena, rows->plan, values, NULL);
        if (all)
            ARENA_APPEND(arena, all->children, all->child_count, branch);
        else
            all = node_over(arena, PLAN_UNION, branch, NULL, 0);
    }
    const expression **columns = node_columns(arena, all).items;
    *rows = (unnested){all, .values = {columns, node->column_count}};
    return set_outer(outer, rows,
                     (expression_list){columns + node->column_count, outer->operands.count});
}

// The two sides as the condition of their join sees them, with the right side's conditions.
static unnested side_by_side(rf_arena *arena, const unnested *left, const unnested *right) {
    size_t width = left->plan->column_count;
    unnested both = {.outer = left->outer};
    expression_list_append(arena, &both.values, left->values);
    expression_list_append(arena, &both.values, shifted(arena, right->values, width));
    expression_list conditions = shifted(arena, right->conditions, width);
    for (size_t i = 0; i < conditions.count; i++)
        expression_list_add(arena, &both.conditions,
                            left->outer.count ? expression_substitute(arena, conditions.items[i],
                                                                      EXPRESSION_OUTER, left->outer)
                                              : conditions.items[i]);
    return both;
}

// Conditions of both sides that wait for the outer rows go on waiting above an inner join.
static void unnest_inner_join(rf_arena *arena, const plan *node, unnested *rows,
                              const unnested *right) {
    unnested both = side_by_side(arena, rows, right);
    expression_list none = {0};
    rows->plan = node_join(arena, JOIN_INNER, rows->plan, right->plan,
                           rows->outer.count ? both.conditions : none);
    expression_list_append(arena, &rows->conditions, rows->outer.count ? none : both.conditions);
    rows->values = both.values;
    add_conditions(arena, rows, node->join.residual);
}

rf_status unnest_join(outer_rows *outer, const plan *node, unnested *rows) {
    rf_arena *arena = outer->binder->arena;
    join_kind kind = node->join.kind;
    bool keeps_right = kind == JOIN_RIGHT || kind == JOIN_FULL;
    unnested right;
    RF_TRY(unnest_input(outer, node, 0, rows));
    RF_TRY(unnest_input(outer, node, 1, &right));
    if (kind == JOIN_INNER) {
        unnest_inner_join(arena, node, rows, &right);
        return RF_OK;
    }
    if (keeps_right)
        RF_TRY(meet_outer_rows(outer, &right));
    if (right.conditions.count || node_needs_outer_rows(node, rows))
        RF_TRY(meet_outer_rows(outer, rows));
    unnested both = side_by_side(arena, rows, &right);
    plan *moved = node_over_rows(arena, node, &both);
    expression_split(arena, moved->join.residual, &both.conditions);
    plan *join = node_join(arena, kind, rows->plan, right.plan, both.conditions);
    moved->join.residual = join->join.residual;
    join->join = moved->join;
    size_t width = rows->plan->column_count;
    if (!join_gives_right(kind)) {
        take_new_columns(arena, rows, join, true);
        return RF_OK;
    }
    rows->plan = join;
    rows->values = both.values;
    if (!keeps_right)
        return RF_OK;
    expression_list all = node_columns(arena, join), others = shifted(arena, right.outer, width);
    for (size_t i = 0; i < others.count; i++)
        expression_list_add(arena, &all,
                            expression_node(arena, EXPRESSION_COALESCE, others.items[i]->type, NULL,
                                            EXPRESSIONS(rows->outer.items[i], others.items[i])));
    rows->plan = node_project(arena, join, all, NULL);
    others.items = node_columns(arena, rows->plan).items + join->column_count;
    return set_outer(outer, rows, others);
}
