#include "jobs/sql/plan/optimize.h"

#include "jobs/sql/plan/passes.h"

void walk_roots(optimizer *self, plan_rule enter, plan_rule leave, void *context) {
    for (size_t i = 0; i < self->root_count; i++)
        if (self->roots[i])
            self->roots[i] = plan_walk(self->roots[i], enter, leave, context);
}

void walk_roots_backwards(optimizer *self, plan_rule enter, plan_rule leave, void *context) {
    for (size_t i = self->root_count; i-- > 0;)
        if (self->roots[i])
            self->roots[i] = plan_walk(self->roots[i], enter, leave, context);
}

const plan *plan_optimize(rf_arena *arena, const plan *query, bool shares_work) {
    optimizer self = {.arena = arena};
    if (!plan_unfold(&self, query, shares_work))
        return NULL;
    plan_order_groups(&self);
    plan_push_filters(&self);
    plan_estimate_rows(&self);
    plan_swap_joins(&self);
    plan_prune(&self);
    plan_keep_first_rows(&self);
    plan_hoist_file_values(&self);
    return plan_resolve_slots(&self);
}
