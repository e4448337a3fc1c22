// INTERSECT and EXCEPT. As in GROUP BY, NULL is equal to NULL.
#include "jobs/sql/bind/joins.h"

static const plan *distinct_rows(rf_arena *arena, join_kind kind, const plan *left,
                                 const plan *right) {
    size_t width = left->column_count;
    const expression **both =
        node_columns(arena, node_join(arena, JOIN_INNER, left, right, (expression_list){0})).items;
    null_rule *rules = ARENA_ARRAY(arena, null_rule, width);
    for (size_t i = 0; i < width; i++)
        rules[i] = NULL_EQUALS;
    plan *join = node_join(arena, kind, left, right, (expression_list){0});
    join->join = (plan_join){kind, both, both + width, rules, .key_count = width};
    return node_distinct(arena, join);
}

// Each row, followed by a 1 in the column that counts its side and a 0 in the other.
static const plan *counted(rf_arena *arena, const plan *rows, bool is_left) {
    expression_list values = node_columns(arena, rows);
    expression_list_add(arena, &values, expression_bigint(arena, is_left));
    expression_list_add(arena, &values, expression_bigint(arena, !is_left));
    return node_project(arena, rows, values, NULL);
}

// With ALL, each distinct row is counted on both sides, and then repeated.
rf_status plan_set_operation(binder *binder, const ast_query *query, const plan *left,
                             const plan *right, const plan **out) {
    rf_arena *arena = binder->arena;
    bool intersects = query->kind == QUERY_INTERSECT;
    if (query->distinct_branches) {
        *out = distinct_rows(arena, intersects ? JOIN_SEMI : JOIN_ANTI, left, right);
        return RF_OK;
    }
    size_t width = left->column_count;
    plan *both = node_over(arena, PLAN_UNION, counted(arena, left, true), NULL, 0);
    ARENA_APPEND(arena, both->children, both->child_count, counted(arena, right, false));
    const expression **columns = node_columns(arena, both).items, *sum, *copies, *repeat;
    scope nothing = scope_new(binder, NULL, NULL);
    aggregate_call *sums = ARENA_ARRAY(arena, aggregate_call, 2);
    for (size_t side = 0; side < 2; side++) {
        RF_TRY(
            make_builtin(&nothing, query->span, "sum", EXPRESSIONS(columns[width + side]), &sum));
        sums[side] = (aggregate_call){sum->function, .arguments = sum->operands};
    }
    relation groups = relation_of(
        binder,
        node_aggregate(arena, both, &(plan_aggregate){columns, width, sums, .call_count = 2}));
    RF_TRY(make_builtin(&nothing, query->span, intersects ? "least" : "-",
                        (expression_list){node_columns(arena, groups.plan).items + width, 2},
                        &copies));
    RF_TRY(make_builtin(&nothing, query->span, "range", EXPRESSIONS(copies), &repeat));
    const plan *repeated = relation_generated(binder, &groups, repeat, false).plan;
    *out = node_without(arena, repeated, width, repeated->column_count);
    return RF_OK;
}
