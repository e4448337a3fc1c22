// Finds where the order of rows shows. Where it does not, joins may give their rows in any order.
// An aggregate gives many groups in any order, unless it is told that a node above goes by it.
#include "jobs/sql/plan/passes.h"

static bool ignores_order_of(const plan *node, size_t child) {
    if (node->kind == PLAN_JOIN && child == 1 &&
        (!join_gives_right(node->join.kind) || node->join.kind == JOIN_SINGLE))
        return true;
    if (node->kind == PLAN_OVER && node->over.goes_by_input_order)
        return false;
    if (node->kind != PLAN_AGGREGATE)
        return node->order_is_free && node->kind != PLAN_LIMIT;
    for (size_t i = 0; i < node->aggregate.call_count; i++)
        if (node->aggregate.calls[i].function->function->flags & RF_ORDER_SENSITIVE)
            return false;
    return true;
}

static void ask_for_order(plan *node) {
    if (node->kind == PLAN_AGGREGATE)
        node->aggregate.needs_key_order = true;
    else if (node->kind != PLAN_SORT && node->kind != PLAN_LIMIT) // the binder has seen to those
        node->needs_ordered_input = true;
}

static plan *pass_order_down(void *context, plan *node) {
    optimizer *self = context;
    if (node->kind == PLAN_SHARED) {
        plan *definition = self->roots[node->shared.number];
        definition->order_is_free = definition->order_is_free && node->order_is_free;
        if (node->needs_ordered_input)
            ask_for_order(definition);
    }
    for (size_t i = 0; i < node->child_count; i++) {
        plan *child = child_of(node, i);
        child->order_is_free = ignores_order_of(node, i);
        if (!child->order_is_free && (node->needs_ordered_input || node->kind == PLAN_JOIN))
            ask_for_order(child);
    }
    return node;
}

void plan_order_groups(optimizer *self) {
    for (size_t i = 0; i + 1 < self->root_count; i++)
        if (self->roots[i])
            self->roots[i]->order_is_free = true; // until a reader says otherwise
    walk_roots_backwards(self, pass_order_down, NULL, self);
}
