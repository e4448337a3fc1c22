// Finds the expressions that depend only on a file's name and folders.
#include "jobs/sql/plan/nodes.h"
#include "jobs/sql/plan/optimize.h"

static bool uses_a_field(const plan_scan *scan, const expression *node) {
    for (size_t i = 0; i < node->operand_count; i++)
        if (uses_a_field(scan, node->operands[i]))
            return true;
    return node->kind == EXPRESSION_COLUMN &&
           scan->source->columns[scan->columns[node->column]].origin == COLUMN_FROM_FIELD;
}

bool is_per_file(const plan *scan, const expression *node) {
    return !uses_a_field(&scan->scan, node) && expression_uses(node, 0, SIZE_MAX) &&
           expression_is_deterministic(node);
}

typedef struct {
    rf_arena *arena;
    const plan *scan;
    expression_set values;
} hoisting;

static const expression *hoist(void *context, const expression *node) {
    hoisting *work = context;
    if (node->operand_count == 0)
        return node;
    if (is_per_file(work->scan, node)) {
        size_t index = expression_set_add(work->arena, &work->values, node);
        return expression_column(work->arena, work->scan->column_count + index, node->type);
    }
    if (node->kind == EXPRESSION_CALL)
        return NULL;
    // Only its first operand is sure to be evaluated.
    const expression **operands =
        arena_copy(work->arena, node->operands, node->operand_count * sizeof *operands);
    operands[0] = expression_rewrite(work->arena, operands[0], hoist, work);
    return expression_node(work->arena, node->kind, node->type, NULL,
                           (expression_list){operands, node->operand_count});
}

void plan_hoist_file_values(rf_arena *arena, plan *node) {
    plan *filter =
        node->children[0]->kind == PLAN_FILTER ? node_copy(arena, node->children[0]) : NULL;
    hoisting work = {arena, .scan = filter ? filter->children[0] : node->children[0]};
    if (work.scan->kind != PLAN_SCAN)
        return;
    node_rewrite(arena, node, hoist, &work);
    if (filter)
        node_rewrite(arena, filter, hoist, &work);

    expression_list values = work.values.list;
    const plan *added = node_project(arena, work.scan, values, NULL);
    plan *scan = node_over(arena, PLAN_SCAN, work.scan, added->columns, values.count);
    scan->child_count = 0;
    scan->scan = work.scan->scan;
    scan->scan.file_values = values.items;
    scan->scan.file_value_count = values.count;
    node->children[0] = scan;
    if (filter)
        node->children[0] = node_filter(arena, scan, (expression_list){&filter->filter, 1});
}
