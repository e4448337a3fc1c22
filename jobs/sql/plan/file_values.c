// Finds the expressions that depend only on a file's name and folders.
#include "jobs/sql/plan/passes.h"

typedef struct {
    const optimizer *optimizer;
    const plan *scan;
} scan_question;

static bool is_field(void *context, const expression *node) {
    const scan_question *asked = context;
    const plan_scan *scan = &asked->scan->scan;
    if (node->kind != EXPRESSION_COLUMN)
        return false;
    size_t column = scan->columns[slot_of(asked->optimizer, asked->scan, node->column)];
    return scan->source->columns[column].origin == COLUMN_FROM_FIELD;
}

bool is_per_file(const optimizer *self, const plan *scan, const expression *node) {
    return !expression_any(node, is_field, &(scan_question){self, scan}) &&
           expression_uses(node, 0, SIZE_MAX) && expression_is_deterministic(node);
}

typedef struct {
    optimizer *optimizer;
    const plan *scan;
    column_id first_id; // of the values, whose ids follow each other
    expression_set values;
} hoisting;

static const expression *hoist(void *context, const expression *node) {
    hoisting *work = context;
    rf_arena *arena = work->optimizer->arena;
    if (node->operand_count == 0)
        return node;
    if (is_per_file(work->optimizer, work->scan, node))
        return expression_column(
            arena, work->first_id + expression_set_add(arena, &work->values, node), node->type);
    if (node->kind == EXPRESSION_CALL)
        return NULL;
    // Only its first operand is sure to be evaluated.
    const expression *first = expression_rewrite(arena, node->operands[0], hoist, work);
    if (first == node->operands[0])
        return node;
    expression_list operands = expression_list_of(arena, node->operands, node->operand_count);
    operands.items[0] = first;
    return expression_node(arena, node->kind, node->type, NULL, operands);
}

static void add_file_values(optimizer *self, plan *scan, expression_list values) {
    size_t width = scan->column_count;
    rf_column *columns = ARENA_ARRAY(self->arena, rf_column, width + values.count);
    column_id *ids = ARENA_ARRAY(self->arena, column_id, width + values.count);
    for (size_t i = 0; i < width + values.count; i++) {
        columns[i] = i < width ? scan->columns[i] : computed_column(values.items[i - width]);
        ids[i] = i < width ? scan->ids[i] : new_column_id(self);
    }
    scan->columns = columns;
    scan->ids = ids;
    scan->column_count += values.count;
    scan->scan.file_values = values.items;
    scan->scan.file_value_count = values.count;
}

static plan *hoist_into_scan(void *context, plan *node) {
    optimizer *self = context;
    if (node->kind != PLAN_PROJECT && node->kind != PLAN_AGGREGATE)
        return node;
    plan *filter = node->children[0]->kind == PLAN_FILTER ? child_of(node, 0) : NULL;
    plan *scan = child_of(filter ? filter : node, 0);
    if (scan->kind != PLAN_SCAN)
        return node;
    hoisting work = {self, scan, .first_id = self->id_count};
    note_slots(self, scan);
    node_rewrite(self->arena, node, hoist, &work);
    if (filter)
        node_rewrite(self->arena, filter, hoist, &work);
    add_file_values(self, scan, work.values.list);
    if (filter)
        derive_columns(self, filter);
    return node;
}

void plan_hoist_file_values(optimizer *self) { walk_roots(self, hoist_into_scan, NULL, self); }
