#include "runtime/scan/bounds.h"

#include "udaf/function/cast.h"

enum { MAY_BE_TRUE = 1, MAY_BE_FALSE = 2, MAY_BE_EITHER = 3 };
enum { LESS = 1, EQUAL = 2, GREATER = 4 };

typedef struct {
    const column_bounds *columns;
    column_bounds subject;
    rf_arena *arena;
} bounds_scope;

static bool calls(const expression *node, const char *name) {
    return node->kind == EXPRESSION_CALL && !node->function->is_plugin &&
           strcmp(node->function->function->name, name) == 0;
}

static column_bounds bounds_of(const bounds_scope *scope, const expression *node) {
    if (node->kind == EXPRESSION_COLUMN)
        return scope->columns[node->column];
    if (node->kind == EXPRESSION_SUBJECT)
        return scope->subject;
    if (node->kind == EXPRESSION_CONSTANT)
        return bounds_of_value(node->constant);
    if (!calls(node, "cast"))
        return UNKNOWN_BOUNDS;
    // These casts keep the order of values.
    const rf_type *from = node->operands[0]->type, *to = node->type;
    column_bounds bounds = bounds_of(scope, node->operands[0]);
    rf_error ignored;
    if (((type_is_number(from) && type_is_number(to)) ||
         (type_is_time(from) && type_is_time(to))) &&
        cast_value(scope->arena, from, &bounds.least, to, &bounds.least, &ignored) == RF_OK &&
        cast_value(scope->arena, from, &bounds.greatest, to, &bounds.greatest, &ignored) == RF_OK)
        return bounds;
    return UNKNOWN_BOUNDS;
}

// How values of `a` can compare with those of `b`.
static unsigned possible_orders(const rf_type *type, column_bounds a, column_bounds b) {
    if (!a.may_have_values || !b.may_have_values)
        return 0;
    if (a.least.is_null || b.least.is_null)
        return LESS | EQUAL | GREATER;
    int low = value_compare(type, &a.least, &b.greatest);
    int high = value_compare(type, &a.greatest, &b.least);
    return (low < 0 ? LESS : 0) | (low <= 0 && high >= 0 ? EQUAL : 0) | (high > 0 ? GREATER : 0);
}

static unsigned may_be_in_list(const rf_type *type, column_bounds value, rf_items list) {
    for (size_t i = 0; i < list.count; i++)
        if (possible_orders(type, value, bounds_of_value(list.values[i])) & EQUAL)
            return MAY_BE_EITHER;
    return MAY_BE_FALSE;
}

static unsigned outcomes_of_comparison(const bounds_scope *scope, const expression *node) {
    static const char *const names[] = {
        [LESS] = "<",    [EQUAL] = "=",           [LESS | EQUAL] = "<=",
        [GREATER] = ">", [LESS | GREATER] = "!=", [GREATER | EQUAL] = ">="};
    const expression *left = node->operands[0], *right = node->operands[1];
    const rf_type *type = left->type;
    if (type->orders_as_number || right->type->orders_as_number || type_is_nested(type))
        return MAY_BE_EITHER;
    if (calls(node, "in_list") && right->kind == EXPRESSION_CONSTANT && !right->constant.is_null &&
        type_equal(type, right->type->children[0]))
        return may_be_in_list(type, bounds_of(scope, left), right->constant.items);
    for (unsigned wanted = LESS; wanted < COUNT_OF(names); wanted++) {
        if (calls(node, names[wanted]) && type_equal(type, right->type)) {
            unsigned orders =
                possible_orders(type, bounds_of(scope, left), bounds_of(scope, right));
            return (orders & wanted ? MAY_BE_TRUE : 0) | (orders & ~wanted ? MAY_BE_FALSE : 0);
        }
    }
    return MAY_BE_EITHER;
}

static unsigned negated(unsigned outcomes) {
    return (outcomes >> 1 | outcomes << 1) & MAY_BE_EITHER;
}

static unsigned outcomes_of(const bounds_scope *scope, const expression *node) {
    if (node->kind == EXPRESSION_AND || node->kind == EXPRESSION_OR) {
        unsigned deciding = node->kind == EXPRESSION_OR ? MAY_BE_TRUE : MAY_BE_FALSE;
        unsigned of_any = 0, of_all = MAY_BE_EITHER;
        for (size_t i = 0; i < node->operand_count; i++) {
            unsigned outcomes = outcomes_of(scope, node->operands[i]);
            of_any |= outcomes;
            of_all &= outcomes;
        }
        return (of_any & deciding) | (of_all & ~deciding);
    }
    if (node->kind == EXPRESSION_LET)
        return outcomes_of(
            &(bounds_scope){scope->columns, bounds_of(scope, node->operands[0]), scope->arena},
            node->operands[1]);
    if (calls(node, "not"))
        return negated(outcomes_of(scope, node->operands[0]));
    if (calls(node, "isnull") || calls(node, "isnotnull")) {
        column_bounds bounds = bounds_of(scope, node->operands[0]);
        unsigned outcomes =
            (bounds.may_have_nulls ? MAY_BE_TRUE : 0) | (bounds.may_have_values ? MAY_BE_FALSE : 0);
        return calls(node, "isnull") ? outcomes : negated(outcomes);
    }
    if (node->kind == EXPRESSION_CALL && node->operand_count == 2)
        return outcomes_of_comparison(scope, node);
    unsigned orders = possible_orders(type_of(RF_BOOLEAN), bounds_of(scope, node),
                                      bounds_of_value((rf_value){.boolean = true}));
    return (orders & EQUAL ? MAY_BE_TRUE : 0) | (orders & LESS ? MAY_BE_FALSE : 0);
}

bool condition_may_hold(const expression *condition, const column_bounds *columns,
                        rf_arena *arena) {
    return outcomes_of(&(bounds_scope){columns, UNKNOWN_BOUNDS, arena}, condition) & MAY_BE_TRUE;
}
