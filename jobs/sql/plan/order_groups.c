// An aggregate gives many groups in any order, unless it is told that a node above goes by it.
#include "jobs/sql/plan/passes.h"

static void ask_for_order(plan *node) {
    if (node->kind == PLAN_AGGREGATE)
        node->aggregate.needs_key_order = true;
    else if (node->kind != PLAN_SORT && node->kind != PLAN_LIMIT) // the binder has seen to those
        node->needs_ordered_input = true;
}

static plan *pass_order_down(void *context, plan *node) {
    optimizer *self = context;
    if (node->kind == PLAN_SHARED && node->needs_ordered_input)
        ask_for_order(self->roots[node->shared.number]);
    for (size_t i = 0; i < node->child_count; i++)
        if (node->needs_ordered_input || (node->kind == PLAN_JOIN && i == 1))
            ask_for_order(child_of(node, i));
    return node;
}

void plan_order_groups(optimizer *self) { walk_roots_backwards(self, pass_order_down, NULL, self); }
