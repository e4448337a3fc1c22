// Moves conditions towards the sources, a node at a time. Their order is kept, so that one can
// guard the next.
#include "jobs/sql/plan/passes.h"
#include "runtime/expression/evaluator.h"

// What the readers of a definition ask of its rows.
typedef struct {
    size_t reader_count;
    expression_list *wanted; // for each column, a condition from each reader that has one
} reader_demands;

typedef struct {
    optimizer *optimizer;
    reader_demands *demands; // for each root
} pushing;

// A node, and where the conditions on its rows go.
typedef struct {
    optimizer *optimizer;
    plan *node;
    expression_list above, on_files;
    expression_list *below; // for each child
} filter_move;

static plan *filtered(optimizer *self, plan *input, expression_list conditions) {
    plan *filter = (plan *)node_filter(self->arena, input, conditions);
    filter->ids = input->ids;
    return filter;
}

typedef struct {
    const optimizer *optimizer;
    const plan *node;
    const expression *const *values; // what its first `count` columns are in terms of its input
    size_t count;
} column_meanings;

// Copying a computed value into a condition would compute it twice, and grow without bound.
static bool is_computed(void *context, const expression *node) {
    const column_meanings *known = context;
    if (node->kind != EXPRESSION_COLUMN)
        return false;
    size_t slot = slot_of(known->optimizer, known->node, node->column);
    return slot >= known->count || !expression_is_plain(known->values[slot]);
}

static const expression *meaning_of(void *context, const expression *node) {
    const column_meanings *known = context;
    if (node->kind != EXPRESSION_COLUMN)
        return NULL;
    return known->values[slot_of(known->optimizer, known->node, node->column)];
}

static bool move_through(filter_move *move, size_t child, const expression *condition,
                         const expression *const *values, size_t count) {
    rf_arena *arena = move->optimizer->arena;
    column_meanings known = {move->optimizer, move->node, values, count};
    if (expression_any(condition, is_computed, &known))
        return false;
    expression_list_add(arena, &move->below[child],
                        expression_rewrite(arena, condition, meaning_of, &known));
    return true;
}

// The slots of a node that an expression uses lie from `least` to `greatest`.
typedef struct {
    const optimizer *optimizer;
    const plan *node;
    size_t least, greatest;
} slot_range;

static bool widen_range(void *context, const expression *node) {
    slot_range *range = context;
    if (node->kind == EXPRESSION_COLUMN) {
        size_t slot = slot_of(range->optimizer, range->node, node->column);
        range->least = MIN(range->least, slot);
        range->greatest = MAX(range->greatest, slot);
    }
    return false;
}

static slot_range slots_used(const optimizer *self, const plan *node, const expression *value) {
    slot_range range = {self, node, .least = NO_SLOT};
    expression_any(value, widen_range, &range);
    return range;
}

static bool move_to_input(filter_move *move, const expression *condition) {
    slot_range range = slots_used(move->optimizer, move->node, condition);
    if (range.least != NO_SLOT && range.greatest >= move->node->children[0]->column_count)
        return false;
    expression_list_add(move->optimizer->arena, move->below, condition);
    return true;
}

static bool move_down(filter_move *move, const expression *condition,
                      const expression_list *branch_columns) {
    const plan *node = move->node;
    bool would_see_more_rows =
        move->above.count || (node->kind == PLAN_GENERATE && !node->generate.outer);
    if (would_see_more_rows && node->kind != PLAN_SCAN && expression_may_fail(condition))
        return false;
    switch (node->kind) {
    case PLAN_SCAN:
        if (!is_per_file(move->optimizer, node, condition))
            return false;
        expression_list_add(move->optimizer->arena, &move->on_files, condition);
        return true;
    case PLAN_PROJECT:
        return node->project.list_count == 1 &&
               move_through(move, 0, condition, node->project.expressions, node->column_count);
    case PLAN_AGGREGATE:
        return node->aggregate.window.kind == WINDOW_NONE && node->aggregate.key_count &&
               move_through(move, 0, condition, node->aggregate.keys, node->aggregate.key_count);
    case PLAN_OVER:
        return keeps_partitions_whole(move->optimizer, node, condition) &&
               move_through(move, 0, condition, node->over.passed, node->over.passed_count);
    case PLAN_SORT:
    case PLAN_GENERATE:
        return move_to_input(move, condition);
    case PLAN_UNION:
        for (size_t i = 0; i < node->child_count; i++)
            move_through(move, i, condition, branch_columns[i].items, branch_columns[i].count);
        return true;
    default:
        return false;
    }
}

// Notes this reader's conditions on single columns. They also stay above it.
static void note_demands(pushing *work, const plan *reader, expression_list conditions) {
    optimizer *self = work->optimizer;
    rf_arena *arena = self->arena;
    reader_demands *demands = &work->demands[reader->shared.number];
    size_t width = reader->column_count;
    if (demands->reader_count++ == 0)
        demands->wanted = ARENA_ARRAY(arena, expression_list, width);
    expression_list *own = ARENA_ARRAY(arena, expression_list, width);
    column_meanings known = {self, reader,
                             columns_by_id(self, self->roots[reader->shared.number]).items, width};
    for (size_t i = 0; i < conditions.count; i++) {
        slot_range range = slots_used(self, reader, conditions.items[i]);
        if (range.least == range.greatest && !expression_has_subquery(conditions.items[i]) &&
            !expression_may_fail(conditions.items[i]))
            expression_list_add(arena, &own[range.least],
                                expression_rewrite(arena, conditions.items[i], meaning_of, &known));
    }
    for (size_t i = 0; i < width; i++)
        if (own[i].count)
            expression_list_add(arena, &demands->wanted[i], expression_all_of(arena, own[i]));
}

// As where a branch of a union has a constant that the query above selects by.
static bool is_never_true(rf_arena *arena, const expression *condition) {
    rf_value value;
    rf_error ignored;
    return !expression_uses(condition, 0, SIZE_MAX) && !expression_has_subquery(condition) &&
           !expression_may_fail(condition) &&
           expression_fold(condition, arena, &value, &ignored) == RF_OK &&
           (value.is_null || !value.boolean);
}

// Gives the node, under the conditions that cannot pass it and over those that can.
static plan *push(pushing *work, plan *node, expression_list conditions) {
    optimizer *self = work->optimizer;
    for (size_t i = 0; node->kind == PLAN_SHARED && i < conditions.count; i++)
        if (is_never_true(self->arena, conditions.items[i]))
            *node = (plan){PLAN_VALUES, node->columns, node->column_count, .ids = node->ids};
    filter_move move = {self, node,
                        .below = ARENA_ARRAY(self->arena, expression_list, node->child_count)};
    expression_list *branch_columns = NULL;
    for (size_t i = 0; node->kind == PLAN_UNION && conditions.count && i < node->child_count;)
        ARENA_APPEND(self->arena, branch_columns, i, columns_by_id(self, node->children[i]));
    note_slots(self, node);
    if (node->kind == PLAN_JOIN)
        move.above = push_into_join(self, node, conditions, move.below);
    if (node->kind == PLAN_SHARED)
        note_demands(work, node, conditions);
    for (size_t i = 0; node->kind != PLAN_JOIN && i < conditions.count; i++)
        if (!move_down(&move, conditions.items[i], branch_columns))
            expression_list_add(self->arena, &move.above, conditions.items[i]);
    for (size_t i = 0; i < node->child_count; i++)
        node->children[i] = filtered(self, child_of(node, i), move.below[i]);
    if (node->kind == PLAN_SCAN)
        node->scan.file_filter = expression_all_of(self->arena, move.on_files);
    return filtered(self, node, move.above);
}

// Takes the conditions off the filters that start at `node`, lowest first, and pushes them.
static plan *push_filters_at(pushing *work, plan *node) {
    rf_arena *arena = work->optimizer->arena;
    expression_list filters = {0}, conditions = {0};
    for (; node->kind == PLAN_FILTER && expression_is_deterministic(node->filter);
         node = child_of(node, 0))
        expression_list_add(arena, &filters, node->filter);
    for (size_t i = filters.count; i-- > 0;)
        expression_split(arena, filters.items[i], &conditions);
    return push(work, node, conditions);
}

// It works on a node's children, so that a filter which has come to rest is not taken up again.
static plan *push_below(void *context, plan *node) {
    pushing *work = context;
    bool is_at_rest = node->kind == PLAN_FILTER && expression_is_deterministic(node->filter);
    for (size_t i = 0; !is_at_rest && i < node->child_count; i++)
        node->children[i] = push_filters_at(work, child_of(node, i));
    return node;
}

// A definition need not compute the rows that all of its readers would drop.
static expression_list demanded_rows(rf_arena *arena, const plan *root,
                                     const reader_demands *demands) {
    expression_list conditions = {0};
    for (size_t i = 0; demands->reader_count && i < root->column_count; i++) {
        expression_list wanted = demands->wanted[i];
        if (wanted.count == demands->reader_count)
            expression_list_add(arena, &conditions, expression_any_of(arena, wanted));
    }
    return conditions;
}

void plan_push_filters(optimizer *self) {
    pushing work = {self, ARENA_ARRAY(self->arena, reader_demands, self->root_count)};
    for (size_t i = self->root_count; i-- > 0;) {
        plan *root = self->roots[i];
        // What cannot pass the root is dropped, since the readers still have it.
        push(&work, root, demanded_rows(self->arena, root, &work.demands[i]));
        plan_walk(root, push_below, NULL, &work);
    }
}
