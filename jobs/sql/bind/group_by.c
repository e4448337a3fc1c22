// The keys and grouping sets of GROUP BY.
#include "jobs/sql/bind/over.h"

enum { MAX_CUBE_KEYS = 12, MAX_SETS = 1 << MAX_CUBE_KEYS };

// Grouping sets, each a list of keys.
typedef struct {
    expression_list *items;
    size_t count;
} set_list;

static expression_list joined(rf_arena *arena, expression_list first, expression_list second) {
    expression_list both = {0};
    expression_list_append(arena, &both, first);
    expression_list_append(arena, &both, second);
    return both;
}

static rf_status add_set(const scope *names, sql_span span, set_list *sets, expression_list keys) {
    binder *binder = names->binder;
    if (sets->count == MAX_SETS)
        return span_error(span, binder->error, "too many grouping sets: the limit is %d", MAX_SETS);
    ARENA_APPEND(binder->arena, sets->items, sets->count, keys);
    return binder_count(binder, span, keys.count);
}

// One key, or several in parentheses.
static rf_status bind_keys(const scope *names, const ast_expression *node, expression_list *keys) {
    if (node->kind == AST_ROW) {
        for (size_t i = 0; i < node->operands.count; i++)
            RF_TRY(bind_keys(names, node->operands.items[i], keys));
        return RF_OK;
    }
    const expression *key;
    RF_TRY(bind_key(names, node, &key));
    grouping_add_key(names->grouping, key);
    expression_list_add(names->binder->arena, keys, key);
    return RF_OK;
}

// ROLLUP drops its parts from the last on; CUBE drops them in every combination.
static rf_status bind_subtotals(const scope *names, const ast_expression *node, set_list *sets) {
    rf_arena *arena = names->binder->arena;
    size_t count = node->operands.count;
    expression_list *parts = ARENA_ARRAY(arena, expression_list, count);
    for (size_t i = 0; i < count; i++)
        RF_TRY(bind_keys(names, node->operands.items[i], &parts[i]));
    bool is_cube = node->kind == AST_CUBE;
    if (is_cube && count > MAX_CUBE_KEYS)
        return span_error(node->span, names->binder->error, "CUBE takes at most %d keys",
                          MAX_CUBE_KEYS);
    for (size_t set = 0; set < (is_cube ? (size_t)1 << count : count + 1); set++) {
        expression_list keys = {0};
        for (size_t i = 0; i < count; i++) {
            bool is_dropped = is_cube ? set >> (count - 1 - i) & 1 : i >= count - set;
            if (!is_dropped)
                expression_list_append(arena, &keys, parts[i]);
        }
        RF_TRY(add_set(names, node->span, sets, keys));
    }
    return RF_OK;
}

static bool makes_sets(const ast_expression *node) {
    return node->kind == AST_ROLLUP || node->kind == AST_CUBE || node->kind == AST_GROUPING_SETS;
}

static rf_status bind_sets(const scope *names, const ast_expression *node, set_list *sets) {
    expression_list keys = {0};
    if (!makes_sets(node)) {
        RF_TRY(bind_keys(names, node, &keys));
        return add_set(names, node->span, sets, keys);
    }
    if (node->kind != AST_GROUPING_SETS)
        return bind_subtotals(names, node, sets);
    for (size_t i = 0; i < node->listed_keys.count; i++)
        RF_TRY(bind_keys(names, node->listed_keys.items[i], &keys));
    for (size_t i = 0; i < node->operands.count; i++)
        RF_TRY(bind_sets(names, node->operands.items[i], sets));
    return RF_OK;
}

// Each set so far, with each set of the next item.
static rf_status multiply_sets(const scope *names, const ast_expression *item, set_list *sets) {
    set_list more = {0}, product = {0};
    RF_TRY(bind_sets(names, item, &more));
    for (size_t i = 0; i < sets->count * more.count; i++)
        RF_TRY(add_set(
            names, item->span, &product,
            joined(names->binder->arena, sets->items[i / more.count], more.items[i % more.count])));
    *sets = product;
    return RF_OK;
}

static rf_status bind_grouping_sets(const scope *names, ast_list items, grouping *groups) {
    rf_arena *arena = names->binder->arena;
    set_list sets = {&(expression_list){0}, 1};
    for (size_t i = 0; i < items.count; i++)
        RF_TRY(multiply_sets(names, items.items[i], &sets));
    for (size_t i = 0; i < sets.count; i++) {
        bool *has_key = ARENA_ARRAY(arena, bool, groups->keys.count);
        for (size_t k = 0; k < sets.items[i].count; k++)
            has_key[grouping_find_key(groups, sets.items[i].items[k])] = true;
        ARENA_APPEND(arena, groups->sets, groups->set_count, has_key);
    }
    return RF_OK;
}

static rf_status bind_plain_item(const scope *names, const ast_expression *item, grouping *groups) {
    size_t position = item_position(names, item);
    const ast_expression *call = position ? names->items[position - 1].node : item;
    window_kind kind = call->kind == AST_CALL ? window_kind_of(call, "") : WINDOW_NONE;
    const function_entry *entry;
    if (kind != WINDOW_NONE)
        RF_TRY(find_function(names->binder, call, &entry));
    if (kind == WINDOW_NONE || !is_special_form(entry))
        return bind_keys(names, item, &(expression_list){0});
    if (groups->window.kind != WINDOW_NONE)
        return span_error(item->span, names->binder->error, "GROUP BY takes only one window");
    groups->window.place = groups->keys.count;
    return bind_window(names, call, kind, &groups->window);
}

static rf_status bind_all(const scope *names, grouping *groups) {
    for (size_t i = 0; i < names->item_count; i++) {
        const expression *item;
        RF_TRY(bind_item(names, i, &item));
        if (!has_aggregate(item) && !has_over(item))
            grouping_add_key(groups, item);
    }
    return RF_OK;
}

rf_status bind_group_by(const scope *names, const ast_select *select, grouping *groups) {
    if (select->group_by.count == 1 && ast_is_keyword(select->group_by.items[0], "all") &&
        !scope_has_name(names, "all"))
        return bind_all(names, groups);
    scope keys = *names;
    keys.clause = "GROUP BY";
    for (size_t i = 0; i < select->group_by.count; i++)
        if (makes_sets(select->group_by.items[i]))
            return bind_grouping_sets(&keys, select->group_by, groups);
    for (size_t i = 0; i < select->group_by.count; i++)
        RF_TRY(bind_plain_item(&keys, select->group_by.items[i], groups));
    return RF_OK;
}

rf_status bind_grouping_bits(const scope *names, const ast_expression *call,
                             const expression **out) {
    const grouping *groups = names->grouping;
    rf_arena *arena = names->binder->arena;
    if (names->clause || !groups->set_count)
        return span_error(
            call->span, names->binder->error,
            "%s goes with ROLLUP, CUBE or GROUPING SETS, in SELECT, HAVING or ORDER BY",
            call->text);
    expression_list keys = groups->keys;
    if (call->operands.count)
        RF_TRY(bind_each(names, call->operands, &keys));
    if (keys.count > 63)
        return span_error(call->span, names->binder->error, "%s takes at most 63 keys", call->text);
    rf_value *bits = ARENA_ARRAY(arena, rf_value, groups->set_count);
    for (size_t i = 0; i < keys.count; i++) {
        size_t key = grouping_find_key(groups, keys.items[i]);
        if (key == NOT_IN_SET)
            return span_error(call->span, names->binder->error,
                              "argument %zu of %s is not a key of GROUP BY", i + 1, call->text);
        for (size_t set = 0; set < groups->set_count; set++)
            bits[set].bigint = 2 * bits[set].bigint + !groups->sets[set][key];
    }
    const rf_type *bigint = type_of(RF_BIGINT);
    const expression *by_set = expression_array(arena, bigint, (rf_items){bits, groups->set_count});
    const expression *set = expression_column(arena, GROUPED_COLUMN + groups->keys.count, bigint);
    return make_builtin(names, call->span, "subscript", EXPRESSIONS(by_set, set), out);
}
