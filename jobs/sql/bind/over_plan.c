// From calls with OVER in expressions to the nodes that compute them. As an expression, such a call
// has the window's keys as operands, and then those of its own that are not NULL.
#include "jobs/sql/bind/over.h"

#include <inttypes.h>

typedef struct {
    bound_function function;
    bound_window window;
    over_call call;
} over_term;

// No plan ever calls this.
static rf_status compute_term(rf_call *call, const rf_vector *arguments, size_t count,
                              rf_vector *result) {
    (void)arguments, (void)count, (void)result;
    return rf_fail(call, "a window function cannot be used here");
}

static const over_term *term_of(const expression *node) {
    bool is_term = node->function && node->function->function->compute == compute_term;
    return is_term ? (const over_term *)node->function : NULL;
}

// Calls that differ only in their operands share one of these, and so can be equal expressions.
static const rf_function *function_for(binder *binder, const bound_window *window,
                                       const over_call *call) {
    rf_arena *arena = binder->arena;
    const char *key =
        arena_printf(arena, "over %d %p %" PRId64 " %zu %d", call->kind,
                     call->function ? (const void *)call->function->function : NULL, call->amount,
                     window->partition_key_count, call->operands[OPERAND_FILTER] != NULL);
    for (size_t side = 0; side < FRAME_EDGES; side++)
        key = arena_printf(arena, "%s %d %" PRId64, key, call->edges[side].kind,
                           call->edges[side].offset);
    for (const sort_key *order = window->keys.keys;
         order < window->keys.keys + window->keys.values.count; order++)
        key = arena_printf(arena, "%s %d", key, 2 * order->descending + order->nulls_first);
    void **known = binder_memo(binder, key);
    unsigned flags = call->function ? call->function->function->flags & RF_NONDETERMINISTIC : 0;
    if (!*known)
        *known = arena_copy(arena, &(rf_function){"over", .flags = flags, .compute = compute_term},
                            sizeof(rf_function));
    return *known;
}

const expression *over_expression(binder *binder, const rf_type *type, const bound_window *window,
                                  const over_call *call) {
    over_term *term = ARENA_NEW(binder->arena, over_term);
    *term = (over_term){{"over", .function = function_for(binder, window, call)}, *window, *call};
    term->function.call.result_type = type;
    expression_list operands = {0};
    expression_list_append(binder->arena, &operands, window->keys.values);
    for (size_t i = 0; i < call->operand_count; i++)
        if (call->operands[i])
            expression_list_add(binder->arena, &operands, call->operands[i]);
    return expression_node(binder->arena, EXPRESSION_CALL, type, &term->function, operands);
}

static bool is_term(void *context, const expression *node) {
    (void)context;
    return term_of(node);
}

bool has_over(const expression *node) { return expression_any(node, is_term, NULL); }

const expression *over_picked_argument(const expression *node) {
    const over_term *term = term_of(node);
    if (!term || node->type->kind != RF_STRING)
        return NULL;
    const over_call *call = &term->call;
    bool picks = call->kind == OVER_SHIFT || (call->function->function->flags & RF_SEES_NULLS);
    return picks && call->operand_count > OPERAND_ARGUMENTS ? call->operands[OPERAND_ARGUMENTS]
                                                            : NULL;
}

static bool have_one_window(const expression *a, const expression *b) {
    const bound_window *left = &term_of(a)->window, *right = &term_of(b)->window;
    bool same = left->keys.values.count == right->keys.values.count &&
                left->partition_key_count == right->partition_key_count;
    for (size_t i = 0; same && i < left->keys.values.count; i++)
        same = expression_equal(a->operands[i], b->operands[i]) &&
               left->keys.keys[i].descending == right->keys.keys[i].descending &&
               left->keys.keys[i].nulls_first == right->keys.keys[i].nulls_first;
    return same;
}

// The calls of the next node.
typedef struct {
    rf_arena *arena;
    size_t first_column;
    expression_set terms;
} over_layer;

// A call inside another's operands gets a node further down.
static const expression *take_term(void *context, const expression *node) {
    over_layer *layer = context;
    const expression_list *taken = &layer->terms.list;
    if (!term_of(node) || (taken->count && !have_one_window(taken->items[0], node)))
        return NULL;
    for (size_t i = 0; i < node->operand_count; i++)
        if (has_over(node->operands[i]))
            return NULL;
    size_t column = layer->first_column + expression_set_add(layer->arena, &layer->terms, node);
    return expression_column(layer->arena, column, node->type);
}

static over_call call_of(rf_arena *arena, const expression *node) {
    const over_term *term = term_of(node);
    over_call call = term->call;
    const expression **operands = ARENA_ARRAY(arena, const expression *, call.operand_count);
    for (size_t i = 0, next = term->window.keys.values.count; i < call.operand_count; i++)
        operands[i] = call.operands[i] ? node->operands[next++] : NULL;
    call.operands = operands;
    return call;
}

static bool goes_by_input_order(const over_call *call) {
    if (call->kind != OVER_AGGREGATE)
        return call->kind == OVER_ROW_NUMBER || call->kind == OVER_NTILE ||
               call->kind == OVER_SHIFT;
    return call->edges[FRAME_START].kind == EDGE_ROWS || call->edges[FRAME_END].kind == EDGE_ROWS ||
           (call->function->function->flags & RF_ORDER_SENSITIVE);
}

static plan *over_node(rf_arena *arena, const plan *input, expression_list terms) {
    const bound_window *window = &term_of(terms.items[0])->window;
    over_call *calls = ARENA_ARRAY(arena, over_call, terms.count);
    rf_column *results = ARENA_ARRAY(arena, rf_column, terms.count);
    bool needs_order = false;
    for (size_t i = 0; i < terms.count; i++) {
        calls[i] = call_of(arena, terms.items[i]);
        results[i] = (rf_column){calls[i].name, terms.items[i]->type};
        needs_order |= goes_by_input_order(&calls[i]);
    }
    plan *node = node_over(arena, PLAN_OVER, input, results, terms.count);
    node->over = (plan_over){.passed = node_columns(arena, input).items,
                             .passed_count = input->column_count,
                             .keys = terms.items[0]->operands,
                             .directions = window->keys.keys,
                             .partition_key_count = window->partition_key_count,
                             .key_count = window->keys.values.count,
                             .calls = calls,
                             .call_count = terms.count,
                             .keep = NO_LIMIT,
                             .goes_by_input_order = needs_order};
    node->needs_ordered_input = needs_order;
    return node;
}

void over_plan(rf_arena *arena, const plan **rows, const expression_list *lists,
               size_t list_count) {
    for (;;) {
        over_layer layer = {arena, .first_column = (*rows)->column_count};
        for (const expression_list *list = lists; list < lists + list_count; list++)
            for (size_t i = 0; i < list->count; i++)
                list->items[i] = expression_rewrite(arena, list->items[i], take_term, &layer);
        if (layer.terms.list.count == 0)
            return;
        *rows = over_node(arena, *rows, layer.terms.list);
    }
}
