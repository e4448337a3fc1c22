// Makes the small table the lookup table, where the user wrote it on the left of an inner join.
#include "jobs/sql/plan/nodes.h"
#include "jobs/sql/plan/optimize.h"

// The choice rests on file sizes alone, so that it is the same on any rank count.
enum { SMALL_TABLE_BYTES = 64 * MIB, LEAST_SIZE_RATIO = 4 };

// The text behind a node that only filters and projects a scan; else `otherwise`.
static uint64_t scanned_bytes(const plan *node, uint64_t otherwise) {
    while (node->kind == PLAN_FILTER || node->kind == PLAN_PROJECT)
        node = node->children[0];
    if (node->kind == PLAN_VALUES)
        return 0;
    return node->kind == PLAN_SCAN ? node->scan.source->estimated_size : otherwise;
}

static bool is_backwards(const plan *join) {
    uint64_t left = scanned_bytes(join->children[0], UINT64_MAX);
    return !join->join.keeps_unmatched && left <= SMALL_TABLE_BYTES &&
           scanned_bytes(join->children[1], 0) > LEAST_SIZE_RATIO * left;
}

static const plan *swapped(rf_arena *arena, const plan *node) {
    const plan_join *join = &node->join;
    const plan *left = node->children[0], *right = node->children[1];
    expression_list columns = {0}; // where each of the node's columns now stands
    for (size_t i = 0; i < node->column_count; i++) {
        size_t column = (i + right->column_count) % node->column_count;
        expression_list_add(arena, &columns,
                            expression_column(arena, column, node->columns[i].type));
    }
    plan *turned = node_over(arena, PLAN_JOIN, right, left->columns, left->column_count);
    ARENA_APPEND(arena, turned->children, turned->child_count, left);
    turned->join =
        (plan_join){join->lookup_keys, join->input_keys, join->key_count,
                    .residual = expression_substitute(arena, join->residual, columns.items)};
    return node_project(arena, turned, columns, NULL);
}

static bool sees_row_order(const plan_aggregate *grouping) {
    for (size_t i = 0; i < grouping->call_count; i++)
        if (grouping->calls[i].function->function->flags & RF_ORDER_SENSITIVE)
            return true;
    return false;
}

// A join's rows follow its left table, so it can turn only where nothing above sees their order.
static const plan *swap_joins(rf_arena *arena, const plan *node, bool order_shows) {
    if (node->child_count == 0 || node->kind == PLAN_UNION)
        return node;
    if (node->kind == PLAN_JOIN && !order_shows && is_backwards(node))
        return swapped(arena, node);
    if (node->kind == PLAN_AGGREGATE)
        order_shows = sees_row_order(&node->aggregate);
    plan *copy = node_copy(arena, node);
    copy->children[0] =
        swap_joins(arena, node->children[0], order_shows || node->kind == PLAN_LIMIT);
    return copy;
}

const plan *plan_swap_joins(rf_arena *arena, const plan *node) {
    return swap_joins(arena, node, true);
}
