// Makes, takes apart and rewrites bound expressions.
#include "jobs/sql/plan/expressions.h"

static const expression *copy(rf_arena *arena, expression node) {
    return arena_copy(arena, &node, sizeof node);
}

expression_list expression_list_of(rf_arena *arena, const expression *const *items, size_t count) {
    expression_list list = {0};
    for (size_t i = 0; i < count; i++)
        expression_list_add(arena, &list, items[i]);
    return list;
}

const expression *expression_bigint(rf_arena *arena, int64_t value) {
    return expression_constant(arena, type_of(RF_BIGINT), (rf_value){.bigint = value});
}

const expression *expression_boolean(rf_arena *arena, bool value) {
    return expression_constant(arena, type_of(RF_BOOLEAN), (rf_value){.boolean = value});
}

const expression *expression_string(rf_arena *arena, const char *value) {
    rf_text text = arena_text(arena, text_of(value));
    return expression_constant(arena, type_of(RF_STRING), (rf_value){.text = text});
}

const expression *expression_array(rf_arena *arena, const rf_type *element, rf_items values) {
    return expression_constant(arena, type_array(arena, element), (rf_value){.items = values});
}

const expression *expression_subquery(rf_arena *arena, size_t number, const rf_type *type,
                                      const plan *subquery) {
    return copy(arena,
                (expression){EXPRESSION_SUBQUERY, type, .column = number, .subquery = subquery});
}

const expression *expression_node(rf_arena *arena, expression_kind kind, const rf_type *type,
                                  const bound_function *function, expression_list operands) {
    const expression **items = ARENA_ARRAY(arena, const expression *, operands.count);
    for (size_t i = 0; i < operands.count; i++)
        items[i] = operands.items[i];
    return copy(arena, (expression){kind, type, .function = function, .operands = items,
                                    .operand_count = operands.count});
}

void expression_split(rf_arena *arena, const expression *condition, expression_list *parts) {
    if (condition && condition->kind != EXPRESSION_AND)
        expression_list_add(arena, parts, condition);
    else
        for (size_t i = 0; condition && i < condition->operand_count; i++)
            expression_split(arena, condition->operands[i], parts);
}

static const expression *chain(rf_arena *arena, expression_kind kind, expression_list parts) {
    if (parts.count < 2)
        return parts.count ? parts.items[0] : NULL;
    return expression_node(arena, kind, type_of(RF_BOOLEAN), NULL, parts);
}

const expression *expression_all_of(rf_arena *arena, expression_list parts) {
    return chain(arena, EXPRESSION_AND, parts);
}

const expression *expression_any_of(rf_arena *arena, expression_list parts) {
    return chain(arena, EXPRESSION_OR, parts);
}

typedef struct {
    rf_arena *arena;
    size_t first;
} column_shift;

static const expression *shift_column(void *context, const expression *node) {
    const column_shift *shift = context;
    if (node->kind != EXPRESSION_COLUMN)
        return NULL;
    return expression_column(shift->arena, node->column - shift->first, node->type);
}

const expression *expression_shift(rf_arena *arena, const expression *node, size_t first) {
    return expression_rewrite(arena, node, shift_column, &(column_shift){arena, first});
}

static bool is_column_in(void *context, const expression *node) {
    const size_t *bounds = context;
    return node->kind == EXPRESSION_COLUMN && node->column >= bounds[0] && node->column < bounds[1];
}

bool expression_uses(const expression *node, size_t first, size_t end) {
    return expression_any(node, is_column_in, (size_t[]){first, end});
}

static bool is_subquery(void *context, const expression *node) {
    (void)context;
    return node->kind == EXPRESSION_SUBQUERY;
}

bool expression_has_subquery(const expression *node) {
    return expression_any(node, is_subquery, NULL);
}

static uint64_t hash(const expression *node) {
    uint64_t bits = node->kind + node->column * 8;
    if (expression_value(node) && node->type->kind == RF_BIGINT)
        bits += node->constant.bigint;
    if (expression_value(node) && node->type->kind == RF_STRING)
        for (size_t i = 0; i < node->constant.text.length; i++)
            bits = bits * 31 + (uint8_t)node->constant.text.data[i];
    for (size_t i = 0; i < node->operand_count; i++)
        bits = bits * 31 + hash(node->operands[i]);
    bits *= UINT64_C(0x9E3779B97F4A7C15);
    return bits ^ bits >> 32;
}

// A slot holds an index plus 1, or 0. This one holds the expression, or is where it would go.
static size_t *slot_of(const expression_set *set, const expression *node) {
    for (uint64_t place = hash(node);; place++) {
        size_t *slot = &set->slots[place & (set->slot_count - 1)];
        if (!*slot)
            return slot;
        const expression *held = set->list.items[*slot - 1];
        if (held == node || expression_equal(held, node))
            return slot;
    }
}

size_t expression_set_find(const expression_set *set, const expression *node) {
    return set->slot_count ? *slot_of(set, node) - 1 : NOT_IN_SET;
}

size_t expression_set_add(rf_arena *arena, expression_set *set, const expression *node) {
    if (2 * set->list.count >= set->slot_count) {
        set->slot_count = MAX(2 * set->slot_count, 16);
        set->slots = ARENA_ARRAY(arena, size_t, set->slot_count);
        for (size_t i = 0; i < set->list.count; i++)
            *slot_of(set, set->list.items[i]) = i + 1;
    }
    size_t *slot = slot_of(set, node);
    if (!*slot) {
        expression_list_add(arena, &set->list, node);
        *slot = set->list.count;
    }
    return *slot - 1;
}
