// Makes the small table the lookup table, where the user wrote it on the left of an inner join.
#include "jobs/sql/plan/passes.h"

// The choice rests on file sizes alone, so that it is the same on any rank count.
enum { SMALL_TABLE_BYTES = 64 * MIB, LEAST_SIZE_RATIO = 4 };

// The text behind a node that only filters and projects a scan; else `otherwise`.
static uint64_t scanned_bytes(const plan *node, uint64_t otherwise) {
    while (node->kind == PLAN_FILTER || node->kind == PLAN_PROJECT)
        node = node->children[0];
    if (node->kind == PLAN_VALUES)
        return node->values.cached.size;
    return node->kind == PLAN_SCAN ? node->scan.source->estimated_size : otherwise;
}

static bool is_backwards(const plan *join) {
    uint64_t left = scanned_bytes(join->children[0], UINT64_MAX);
    return join->join.kind == JOIN_INNER && left <= SMALL_TABLE_BYTES &&
           scanned_bytes(join->children[1], 0) > LEAST_SIZE_RATIO * left;
}

static bool ignores_input_order(const plan *node) {
    if (node->kind == PLAN_OVER && node->over.goes_by_input_order)
        return false;
    if (node->kind != PLAN_AGGREGATE)
        return node->order_is_free && node->kind != PLAN_LIMIT;
    for (size_t i = 0; i < node->aggregate.call_count; i++)
        if (node->aggregate.calls[i].function->function->flags & RF_ORDER_SENSITIVE)
            return false;
    return true;
}

// A join's rows follow its left table, so it can turn only where nothing above sees their order.
static plan *swap(void *context, plan *node) {
    (void)context;
    for (size_t i = 0; i < node->child_count; i++)
        child_of(node, i)->order_is_free = ignores_input_order(node);
    if (node->kind != PLAN_JOIN || !node->order_is_free || !is_backwards(node))
        return node;
    const plan *left = node->children[0];
    const expression *const *left_keys = node->join.left_keys;
    node->children[0] = node->children[1];
    node->join.left_keys = node->join.right_keys;
    node->children[1] = left;
    node->join.right_keys = left_keys;
    return node;
}

void plan_swap_joins(optimizer *self) { walk_roots(self, swap, derive_columns, self); }
