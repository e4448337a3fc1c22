// SELECT k, explode(collect_list(x)) ... GROUP BY k is two SELECTs: one makes the groups with the
// table function's arguments, and the next calls it.
#include "jobs/sql/bind/expression.h"

static rf_status is_call_of(binder *binder, const ast_expression *node, function_kind kind,
                            bool *is_call) {
    const function_entry *entry;
    *is_call = false;
    if (node->kind != AST_CALL)
        return RF_OK;
    RF_TRY(find_function(binder, node, &entry));
    *is_call = function_kind_of(entry->overloads[0]) == kind;
    return RF_OK;
}

rf_status find_generator(binder *binder, const ast_expression *item, const ast_expression **call) {
    const ast_expression *node = ast_unnamed(item);
    bool generates;
    RF_TRY(is_call_of(binder, node, FUNCTION_TABLE, &generates));
    *call = generates ? node : NULL;
    return RF_OK;
}

static rf_status find_aggregate(binder *binder, const ast_expression *node, bool *is_found) {
    RF_TRY(is_call_of(binder, node, FUNCTION_AGGREGATE, is_found));
    for (size_t i = 0; !*is_found && node->kind != AST_OVER && i < node->operands.count; i++)
        RF_TRY(find_aggregate(binder, node->operands.items[i], is_found));
    return RF_OK;
}

rf_status generates_from_groups(binder *binder, ast_list items, bool *does) {
    *does = false;
    for (size_t i = 0; i < items.count && !*does; i++) {
        const ast_expression *call;
        RF_TRY(find_generator(binder, items.items[i], &call));
        if (call)
            RF_TRY(find_aggregate(binder, call, does));
    }
    return RF_OK;
}

static ast_expression *copy_of(rf_arena *arena, const ast_expression *node) {
    ast_expression *copy = arena_copy(arena, node, sizeof *node);
    copy->operands.items = arena_copy(arena, (const void *)node->operands.items,
                                      node->operands.count * sizeof(ast_expression *));
    return copy;
}

static ast_expression *column_at(rf_arena *arena, sql_span span, size_t position) {
    return copy_of(arena, &(ast_expression){AST_POSITION, span, .position = position});
}

// The first argument takes the item's place, so that GROUP BY 2 keeps its meaning. Literals stay.
static ast_expression *lift_arguments(rf_arena *arena, const ast_expression *call, size_t place,
                                      ast_list *inner) {
    ast_expression *outer = copy_of(arena, call);
    for (size_t i = 0; i < call->operands.count; i++) {
        ast_expression *argument = call->operands.items[i];
        if (i == 0)
            inner->items[place] = argument;
        if (argument->kind == AST_NUMBER || argument->kind == AST_STRING)
            continue;
        if (i > 0)
            ARENA_APPEND(arena, inner->items, inner->count, argument);
        outer->operands.items[i] = column_at(arena, argument->span, i ? inner->count - 1 : place);
    }
    return outer;
}

rf_status bind_group_generators(binder *binder, const ast_query *query, relation *rows) {
    rf_arena *arena = binder->arena;
    ast_list items = query->select.items;
    ast_select inner = query->select, outer = {inner.distinct, .items = {0}};
    inner.distinct = false;
    inner.items = (ast_list){0};
    for (size_t i = 0; i < items.count; i++)
        ARENA_APPEND(arena, inner.items.items, inner.items.count, items.items[i]);
    for (size_t i = 0; i < items.count; i++) {
        const ast_expression *item = items.items[i], *call;
        if (item->kind == AST_STAR)
            return refuse(binder, item->span, "a * cannot stand beside these aggregates",
                          "name the columns");
        RF_TRY(find_generator(binder, item, &call));
        ast_expression *value =
            call ? lift_arguments(arena, call, i, &inner.items) : column_at(arena, item->span, i);
        ast_expression named =
            item->kind == AST_NAMED
                ? *item
                : (ast_expression){AST_NAMED, item->span, .text = column_name_for(arena, item)};
        named.operands = (ast_list){&value, 1};
        ARENA_APPEND(arena, outer.items.items, outer.items.count,
                     call == item ? value : copy_of(arena, &named));
    }
    RF_TRY(bind_select(binder, &inner, &(ast_query){.span = query->span}, *rows, rows));
    return bind_select(binder, &outer, query, *rows, rows);
}
