#include "runtime/plan/walk.h"

const expression *expression_rewrite(rf_arena *arena, const expression *node, rewrite_rule rule,
                                     void *context) {
    const expression *replacement = node ? rule(context, node) : NULL;
    return replacement || !node ? replacement
                                : expression_rewrite_operands(arena, node, rule, context);
}

typedef struct {
    rf_arena *arena;
    rewrite_rule rule;
    void *context;
} rewriting;

// The list is copied if an item changes.
static bool rewrite_list(void *context, const expression *const **list, size_t count) {
    const rewriting *work = context;
    const expression *const *items = *list, **changed = NULL;
    for (size_t i = 0; i < count; i++) {
        const expression *item =
            expression_rewrite(work->arena, items[i], work->rule, work->context);
        if (item != items[i] && !changed)
            *list = changed = arena_copy(work->arena, items, count * sizeof *items);
        if (changed)
            changed[i] = item;
    }
    return false;
}

const expression *expression_rewrite_operands(rf_arena *arena, const expression *node,
                                              rewrite_rule rule, void *context) {
    const expression *const *operands = node->operands;
    rewrite_list(&(rewriting){arena, rule, context}, &operands, node->operand_count);
    if (operands == node->operands)
        return node;
    expression *changed = arena_copy(arena, node, sizeof *node);
    changed->operands = operands;
    return changed;
}

bool expression_any(const expression *node, expression_test test, void *context) {
    bool found = node && test(context, node);
    for (size_t i = 0; node && !found && i < node->operand_count; i++)
        found = expression_any(node->operands[i], test, context);
    return found;
}

// May replace the list. True ends the visit.
typedef bool (*list_visitor)(void *context, const expression *const **list, size_t count);

static bool visit_one(list_visitor visit, void *context, const expression **item) {
    const expression *const *list = item;
    bool ends = visit(context, &list, 1);
    *item = *list;
    return ends;
}

// Without an arena the calls stay as they are.
static bool visit_aggregate(rf_arena *arena, plan_aggregate *grouping, list_visitor visit,
                            void *context) {
    aggregate_call *calls =
        arena ? arena_copy(arena, grouping->calls, grouping->call_count * sizeof *calls) : NULL;
    for (size_t i = 0; i < grouping->call_count; i++) {
        aggregate_call call = grouping->calls[i];
        if (visit(context, &call.arguments, call.function->call.argument_count) ||
            visit_one(visit, context, &call.filter))
            return true;
        if (calls)
            calls[i] = call;
    }
    grouping->calls = calls ? calls : grouping->calls;
    return visit(context, &grouping->keys, grouping->key_count) ||
           visit_one(visit, context, &grouping->window.time);
}

static bool visit_over(rf_arena *arena, plan_over *over, list_visitor visit, void *context) {
    over_call *calls =
        arena ? arena_copy(arena, over->calls, over->call_count * sizeof *calls) : NULL;
    for (size_t i = 0; i < over->call_count; i++) {
        over_call call = over->calls[i];
        if (visit(context, calls ? &calls[i].operands : &call.operands, call.operand_count))
            return true;
    }
    over->calls = calls ? calls : over->calls;
    return visit(context, &over->passed, over->passed_count) ||
           visit(context, &over->keys, over->key_count);
}

static bool visit_lists(rf_arena *arena, plan *node, list_visitor visit, void *context) {
    switch (node->kind) {
    case PLAN_SCAN:
        return visit_one(visit, context, &node->scan.file_filter) ||
               visit(context, &node->scan.file_values, node->scan.file_value_count);
    case PLAN_FILTER:
        return visit_one(visit, context, &node->filter);
    case PLAN_PROJECT:
        return visit(context, &node->project.expressions,
                     node->project.list_count * node->column_count);
    case PLAN_GENERATE:
        return visit(context, &node->generate.arguments,
                     node->generate.function->call.argument_count);
    case PLAN_JOIN:
        return visit(context, &node->join.left_keys, node->join.key_count) ||
               visit(context, &node->join.right_keys, node->join.key_count) ||
               visit_one(visit, context, &node->join.residual);
    case PLAN_AGGREGATE:
        return visit_aggregate(arena, &node->aggregate, visit, context);
    case PLAN_OVER:
        return visit_over(arena, &node->over, visit, context);
    case PLAN_ORDINAL:
    case PLAN_STREAM:
    case PLAN_VALUES:
    case PLAN_SORT:
    case PLAN_LIMIT:
    case PLAN_UNION:
    case PLAN_WITH:
    case PLAN_SUBQUERY:
    case PLAN_SHARED:
        break;
    }
    return false;
}

void node_rewrite(rf_arena *arena, plan *node, rewrite_rule rule, void *context) {
    visit_lists(arena, node, rewrite_list, &(rewriting){arena, rule, context});
}

typedef struct {
    expression_test test;
    void *context;
} searching;

static bool search_list(void *context, const expression *const **list, size_t count) {
    const searching *work = context;
    for (size_t i = 0; i < count; i++)
        if (expression_any((*list)[i], work->test, work->context))
            return true;
    return false;
}

bool node_any(const plan *node, expression_test test, void *context) {
    plan copy = *node;
    return visit_lists(NULL, &copy, search_list, &(searching){test, context});
}

plan *plan_walk(const plan *node, plan_rule enter, plan_rule leave, void *context) {
    plan *entered = enter ? enter(context, (plan *)node) : (plan *)node;
    for (size_t i = 0; i < entered->child_count; i++)
        entered->children[i] = plan_walk(entered->children[i], enter, leave, context);
    return leave ? leave(context, entered) : entered;
}
