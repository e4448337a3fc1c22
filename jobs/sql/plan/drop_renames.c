// A view, a subquery of FROM or USING leaves a projection between joins that only renames columns.
// Without it, the joins on both sides can be ordered together.
#include "jobs/sql/plan/passes.h"

typedef struct {
    optimizer *optimizer;
    column_id *meant; // by id
} renaming;

static bool only_renames(const plan *node) {
    bool renames = node->kind == PLAN_PROJECT && node->project.list_count == 1;
    for (size_t i = 0; renames && i < node->column_count; i++)
        renames = node->project.expressions[i]->kind == EXPRESSION_COLUMN;
    return renames;
}

static bool leads_to_join(const plan *node) {
    while (node->kind == PLAN_FILTER || only_renames(node))
        node = node->children[0];
    return node->kind == PLAN_JOIN;
}

static plan *drop(void *context, plan *join) {
    renaming *work = context;
    for (size_t side = 0; join->kind == PLAN_JOIN && side < 2; side++) {
        const plan **link = &join->children[side];
        while ((*link)->kind != PLAN_JOIN && leads_to_join(*link)) {
            const plan *node = *link;
            for (size_t i = 0; node->kind == PLAN_PROJECT && i < node->column_count; i++)
                work->meant[node->ids[i]] = node->project.expressions[i]->column;
            if (node->kind == PLAN_PROJECT)
                *link = node->children[0];
            else
                link = &node->children[0];
        }
    }
    return join;
}

static size_t meaning(void *context, size_t id) {
    const renaming *work = context;
    while (work->meant[id] != id)
        id = work->meant[id];
    return id;
}

static plan *follow(void *context, plan *node) {
    renaming *work = context;
    renumber_columns(work->optimizer->arena, node, meaning, work);
    return derive_columns(work->optimizer, node);
}

void plan_drop_renames(optimizer *self) {
    renaming work = {self, ARENA_ARRAY(self->arena, column_id, self->id_count)};
    for (column_id id = 0; id < self->id_count; id++)
        work.meant[id] = id;
    walk_roots(self, drop, follow, &work);
}
