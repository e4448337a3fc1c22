// PARTITION BY, ORDER BY and the frame of a window.
#include "jobs/sql/bind/over.h"

#define FURTHEST_ROW (INT64_C(1) << 60)

// A definition sees those before it.
static rf_status find_window(scope *names, const ast_expression *use,
                             const ast_expression **found) {
    ast_list *visible = &names->windows;
    size_t count = visible->count;
    *found = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!same_name(visible->items[i]->text, use->text))
            continue;
        if (*found)
            return span_error(visible->items[i]->span, names->binder->error,
                              "the window %s is defined twice", use->text);
        *found = visible->items[i]->operands.items[0];
        visible->count = i;
    }
    if (*found)
        return RF_OK;
    span_error(use->span, names->binder->error, "unknown window '%s'", use->text);
    return error_hint(names->binder->error,
                      "define it after WHERE, GROUP BY and HAVING: WINDOW %s AS (ORDER BY ...)",
                      use->text);
}

static rf_status add_key(const scope *names, const ast_expression *part, bound_window *window) {
    bool orders = part->kind == AST_ORDER;
    const expression *value;
    RF_TRY(bind_expression(names, orders ? part->operands.items[0] : part, &value));
    if (orders)
        RF_TRY(check_fallback(names, part->span, scope_fallback(names, value)));
    ordering_add(names->binder->arena, &window->keys, value,
                 orders ? (sort_key){0, part->order.descending, part->order.nulls_first}
                        : (sort_key){.nulls_first = true});
    window->partition_key_count += !orders;
    return RF_OK;
}

static rf_status bind_base(const scope *names, const ast_expression *window, bound_window *out) {
    scope earlier = *names;
    const ast_expression *base;
    RF_TRY(find_window(&earlier, window, &base));
    RF_TRY(binder_enter(names->binder, window->span));
    RF_TRY(binder_leave(names->binder, bind_over_window(&earlier, base, out)));
    ast_kind next = window->operands.count ? window->operands.items[0]->kind : AST_WINDOW;
    bool has_order = out->keys.values.count > out->partition_key_count;
    if (next == AST_WINDOW ||
        (!out->edges[FRAME_START] && (next == AST_EDGE || (next == AST_ORDER && !has_order))))
        return RF_OK;
    return refuse(names->binder, window->span,
                  "a window can add only an ORDER BY or a frame to a named one that has none",
                  "write the whole window out");
}

rf_status bind_over_window(const scope *names, const ast_expression *window, bound_window *out) {
    *out = (bound_window){0};
    if (window->text)
        RF_TRY(bind_base(names, window, out));
    for (size_t i = 0; i < window->operands.count; i++) {
        const ast_expression *part = window->operands.items[i];
        if (part->kind == AST_EDGE)
            out->edges[out->edges[FRAME_START] ? FRAME_END : FRAME_START] = part;
        else
            RF_TRY(add_key(names, part, out));
    }
    return RF_OK;
}

rf_status bind_row_offset(binder *binder, const ast_expression *node, const char *role,
                          int64_t *offset) {
    const expression *value;
    RF_TRY(bind_amount(binder, node, role, &value));
    if (value->type->kind != RF_BIGINT)
        return span_error(node->span, binder->error, "%s needs a whole number", role);
    *offset = MIN(MAX(value->constant.bigint, -FURTHEST_ROW), FURTHEST_ROW);
    return RF_OK;
}

static bool is_interval(const rf_type *type) {
    return type->kind == RF_MONTHS || type->kind == RF_DURATION;
}

static bool is_distance_for(const rf_type *distance, const rf_type *key) {
    if (type_is_time(key))
        return is_interval(distance) || (key->kind == RF_DATE && distance->kind == RF_BIGINT);
    return is_interval(key) ? distance->kind == key->kind
                            : type_is_number(key) && type_is_number(distance);
}

// The limit is the key plus or minus the distance, and is compared with keys of its own type.
static rf_status bind_range_edge(const scope *names, const bound_window *window,
                                 const ast_expression *edge, const expression **key,
                                 const expression **limit) {
    binder *binder = names->binder;
    size_t place = window->partition_key_count;
    if (window->keys.values.count != place + 1)
        return refuse(binder, edge->span, "a RANGE with a distance needs exactly one ORDER BY key",
                      "to count rows, write ROWS in place of RANGE");
    const expression *distance;
    RF_TRY(bind_amount(binder, edge->operands.items[0], "RANGE", &distance));
    *key = *limit = window->keys.values.items[place];
    if ((*key)->type->kind == RF_NULL)
        return RF_OK;
    if (!is_distance_for(distance->type, (*key)->type)) {
        span_error(edge->span, binder->error, "%s is no distance between two values of %s",
                   type_name(binder->arena, distance->type),
                   type_name(binder->arena, (*key)->type));
        return error_hint(binder->error, "numbers take a number, and times an interval such as "
                                         "INTERVAL 2 DAYS; to count rows, write ROWS");
    }
    bool adds = (edge->edge.direction > 0) != window->keys.keys[place].descending;
    RF_TRY(make_operator(names, edge->span, adds ? "+" : "-", EXPRESSIONS(*key, distance), limit));
    const rf_type *common = (*key)->type;
    RF_TRY(widen_type(binder, edge->span, (*limit)->type, &common));
    RF_TRY(coerce(names, edge->span, common, key));
    return coerce(names, edge->span, common, limit);
}

static rf_status check_frame(binder *binder, const bound_window *window, const over_call *call) {
    const ast_expression *start = window->edges[FRAME_START], *end = window->edges[FRAME_END];
    const frame_edge *edges = call->edges;
    bool counts_rows = edges[FRAME_START].kind == EDGE_ROWS && edges[FRAME_END].kind == EDGE_ROWS;
    if ((start->edge.direction > 0 && !start->operands.count) ||
        (end->edge.direction < 0 && !end->operands.count) ||
        (counts_rows ? edges[FRAME_START].offset > edges[FRAME_END].offset
                     : start->edge.direction > end->edge.direction))
        return refuse(binder, start->span, "this frame starts after it ends",
                      "the earlier edge comes first: BETWEEN 2 PRECEDING AND 1 FOLLOWING");
    return RF_OK;
}

rf_status bind_frame(const scope *names, const bound_window *window, over_call *call,
                     const expression **operands) {
    edge_kind current =
        window->keys.values.count > window->partition_key_count ? EDGE_PEERS : EDGE_PARTITION;
    if (!window->edges[FRAME_START]) {
        call->edges[FRAME_END].kind = current;
        return RF_OK;
    }
    for (size_t side = 0; side < FRAME_EDGES; side++) {
        const ast_expression *edge = window->edges[side];
        frame_edge *bound = &call->edges[side];
        bool is_range = edge->edge.is_range;
        if (edge->operands.count == 0) {
            bound->kind = edge->edge.direction ? EDGE_PARTITION : is_range ? current : EDGE_ROWS;
            continue;
        }
        bound->kind = is_range ? EDGE_RANGE : EDGE_ROWS;
        RF_TRY(is_range ? bind_range_edge(names, window, edge, &operands[OPERAND_KEYS + side],
                                          &operands[OPERAND_LIMITS + side])
                        : bind_row_offset(names->binder, edge->operands.items[0], "ROWS",
                                          &bound->offset));
        bound->offset *= edge->edge.direction;
    }
    return check_frame(names->binder, window, call);
}
