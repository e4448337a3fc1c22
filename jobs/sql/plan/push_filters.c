// Moves conditions towards the sources. Their order is kept, so that one can guard the next.
#include "jobs/sql/names.h"
#include "jobs/sql/plan/nodes.h"
#include "jobs/sql/plan/optimize.h"

// A node, and the conditions on its rows: those that go below it, and those that stay above.
typedef struct {
    rf_arena *arena;
    plan *node;
    expression_list below, below_lookup, above, on_files;
    expression_list input_keys, lookup_keys;
} filter_move;

static const plan *push(rf_arena *arena, const plan *node, expression_list conditions);

// Copying a computed value into a condition would compute it twice, and grow without bound.
static bool uses_only_plain(const expression *condition, const expression *const *values) {
    for (size_t i = 0; i < condition->operand_count; i++)
        if (!uses_only_plain(condition->operands[i], values))
            return false;
    return condition->kind != EXPRESSION_COLUMN || expression_is_plain(values[condition->column]);
}

static bool move_through(filter_move *move, const expression *condition,
                         const expression *const *values, size_t count) {
    if (expression_uses(condition, count, SIZE_MAX) || !uses_only_plain(condition, values))
        return false;
    expression_list_add(move->arena, &move->below,
                        expression_substitute(move->arena, condition, values));
    return true;
}

// A NULL key matches nothing, so for <=> it is hashed as a zero or an empty text.
static const expression *without_nulls(rf_arena *arena, const expression *key) {
    rf_value zero = {0};
    if (key->type->kind == RF_STRING)
        zero.text = arena_text(arena, text_of(""));
    const expression *operands[] = {key, expression_constant(arena, key->type, zero)};
    return expression_node(arena, EXPRESSION_COALESCE, key->type, NULL,
                           (expression_list){operands, COUNT_OF(operands)});
}

// An equality of something from the left with something from the right is a key of the join.
// True if the key stands for the whole condition; <=> must still tell a NULL from a zero.
static bool move_to_keys(filter_move *move, const expression *condition) {
    const char *name = condition->function ? condition->function->name : NULL;
    bool matches_nulls = same_name(name, "<=>");
    if (!matches_nulls && !same_name(name, "="))
        return false;
    const rf_type *type = condition->operands[0]->type;
    if (!type_equal(type, condition->operands[1]->type) ||
        (matches_nulls && (type_is_nested(type) || type->kind == RF_NULL)))
        return false;
    size_t width = move->node->children[0]->column_count;
    for (size_t side = 0; side < 2; side++) {
        const expression *left = condition->operands[side], *right = condition->operands[1 - side];
        if (!expression_uses(left, 0, width) || expression_uses(left, width, SIZE_MAX) ||
            !expression_uses(right, width, SIZE_MAX) || expression_uses(right, 0, width))
            continue;
        if (matches_nulls) {
            left = without_nulls(move->arena, left);
            right = without_nulls(move->arena, right);
        }
        expression_list_add(move->arena, &move->input_keys, left);
        expression_list_add(move->arena, &move->lookup_keys,
                            expression_shift(move->arena, right, width));
        return !matches_nulls;
    }
    return false;
}

static bool move_to_lookup(filter_move *move, const expression *condition) {
    size_t width = move->node->children[0]->column_count;
    if (expression_uses(condition, 0, width))
        return false;
    expression_list_add(move->arena, &move->below_lookup,
                        expression_shift(move->arena, condition, width));
    return true;
}

static bool move_to_input(filter_move *move, const expression *condition) {
    if (expression_uses(condition, move->node->children[0]->column_count, SIZE_MAX))
        return false;
    expression_list_add(move->arena, &move->below, condition);
    return true;
}

static bool cannot_fail(const expression *node) {
    static const char *const safe[] = {"=",      "!=",        "<",    "<=",    ">",
                                       ">=",     "<=>",       "not",  "in",    "in_list",
                                       "isnull", "isnotnull", "like", "ilike", NULL};
    for (size_t i = 0; i < node->operand_count; i++)
        if (!cannot_fail(node->operands[i]))
            return false;
    return !node->function || name_is_one_of(node->function->name, safe);
}

static bool move_down(filter_move *move, const expression *condition) {
    const plan *node = move->node;
    bool is_inner_join = node->kind == PLAN_JOIN && !node->join.keeps_unmatched;
    if (is_inner_join && move_to_keys(move, condition))
        return true;
    bool would_see_more_rows = move->above.count || is_inner_join ||
                               (node->kind == PLAN_GENERATE && !node->generate.outer);
    if (would_see_more_rows && node->kind != PLAN_SCAN && !cannot_fail(condition))
        return false;
    switch (node->kind) {
    case PLAN_SCAN:
        if (!is_per_file(node, condition))
            return false;
        expression_list_add(move->arena, &move->on_files, condition);
        return true;
    case PLAN_PROJECT:
        return node->project.list_count == 1 &&
               move_through(move, condition, node->project.expressions, node->column_count);
    case PLAN_AGGREGATE:
        return node->aggregate.window.kind == WINDOW_NONE && node->aggregate.key_count &&
               move_through(move, condition, node->aggregate.keys, node->aggregate.key_count);
    case PLAN_GENERATE:
    case PLAN_JOIN:
        return move_to_input(move, condition) || (is_inner_join && move_to_lookup(move, condition));
    case PLAN_SORT:
    case PLAN_UNION:
        expression_list_add(move->arena, &move->below, condition);
        return true;
    default:
        return false;
    }
}

// ON becomes keys, conditions on the lookup table, and a rest.
static void split_join_condition(filter_move *move) {
    expression_list conditions = {0}, rest = {0};
    expression_split(move->arena, move->node->join.residual, &conditions);
    for (size_t i = 0; i < conditions.count; i++) {
        const expression *condition = conditions.items[i];
        if (!move_to_keys(move, condition) &&
            !(cannot_fail(condition) && move_to_lookup(move, condition)))
            expression_list_add(move->arena, &rest, condition);
    }
    move->node->join.residual = expression_all_of(move->arena, rest);
}

static void push_into_inputs(filter_move *move) {
    rf_arena *arena = move->arena;
    plan *node = move->node;
    for (size_t i = 0; i < node->child_count; i++)
        node->children[i] =
            push(arena, node->children[i],
                 node->kind == PLAN_JOIN && i == 1 ? move->below_lookup : move->below);
    if (node->kind == PLAN_SCAN)
        node->scan.file_filter = expression_all_of(arena, move->on_files);
    if (node->kind == PLAN_JOIN) {
        node->join.input_keys = move->input_keys.items;
        node->join.lookup_keys = move->lookup_keys.items;
        node->join.key_count = move->input_keys.count;
    }
    if (node->kind == PLAN_PROJECT || node->kind == PLAN_AGGREGATE)
        plan_hoist_file_values(arena, node);
}

static const plan *push(rf_arena *arena, const plan *node, expression_list conditions) {
    if (node->kind == PLAN_FILTER) {
        if (!expression_is_deterministic(node->filter)) {
            plan *filter = node_copy(arena, node);
            filter->children[0] = plan_push_filters(arena, node->children[0]);
            return node_filter(arena, filter, conditions);
        }
        expression_list all = {0};
        expression_split(arena, node->filter, &all);
        expression_split(arena, expression_all_of(arena, conditions), &all);
        return push(arena, node->children[0], all);
    }
    filter_move move = {arena, .node = node_copy(arena, node)};
    if (node->kind == PLAN_JOIN)
        split_join_condition(&move);
    for (size_t i = 0; i < conditions.count; i++)
        if (!move_down(&move, conditions.items[i]))
            expression_list_add(arena, &move.above, conditions.items[i]);
    push_into_inputs(&move);
    return node_filter(arena, move.node, move.above);
}

const plan *plan_push_filters(rf_arena *arena, const plan *node) {
    return push(arena, node, (expression_list){0});
}
