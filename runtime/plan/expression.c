// Which expressions mean the same.
#include "runtime/plan/expression.h"

#include "udaf/builtin/builtins.h"

// Stricter than value_compare: the two zeros print differently.
static int compare_constants(const rf_type *type, const rf_value *a, const rf_value *b) {
    int order = value_compare(type, a, b);
    if (order != 0 || a->is_null)
        return order;
    if (type->kind == RF_DOUBLE)
        return COMPARE(a->bigint < 0, b->bigint < 0);
    for (size_t i = 0; type_is_nested(type) && order == 0 && i < a->items.count; i++)
        order = compare_constants(type_of_item(type, i), &a->items.values[i], &b->items.values[i]);
    return order;
}

static int compare_types(const rf_type *a, const rf_type *b, bool tells_ints) {
    int order = COMPARE(a->kind, b->kind);
    order = order || (a->kind != RF_DECIMAL && !tells_ints) ? order
                                                            : COMPARE(a->precision, b->precision);
    order = order ? order : COMPARE(a->scale, b->scale);
    order = order ? order : COMPARE(a->orders_as_number, b->orders_as_number);
    order = order ? order : COMPARE(a->child_count, b->child_count);
    for (size_t i = 0; order == 0 && i < a->child_count; i++) {
        order = compare_types(a->children[i], b->children[i], tells_ints);
        if (order == 0 && a->kind == RF_STRUCT)
            order = strcmp(a->field_names[i], b->field_names[i]);
    }
    return order;
}

// hash() tells an INT from a BIGINT.
static int compare_functions(const bound_function *a, const bound_function *b) {
    int order = COMPARE((uintptr_t)a->function, (uintptr_t)b->function);
    for (size_t i = 0; order == 0 && i < a->call.argument_count && is_hash_function(a->function);
         i++)
        order = compare_types(a->call.argument_types[i], b->call.argument_types[i], true);
    return order;
}

int expression_compare_step(const expression *a, const expression *b) {
    int order = COMPARE(a->kind, b->kind);
    order = order ? order : COMPARE(a->operand_count, b->operand_count);
    order = order ? order : compare_types(a->type, b->type, false);
    if (order != 0)
        return order;
    switch (a->kind) {
    case EXPRESSION_COLUMN:
    case EXPRESSION_SUBQUERY:
    case EXPRESSION_SUBJECT:
    case EXPRESSION_LAMBDA:
    case EXPRESSION_CORRELATED:
    case EXPRESSION_OUTER:
        return COMPARE(a->column, b->column);
    case EXPRESSION_CONSTANT:
        return compare_constants(a->type, &a->constant, &b->constant);
    case EXPRESSION_CALL:
        return compare_functions(a->function, b->function);
    default:
        return 0;
    }
}

int expression_compare(const expression *a, const expression *b) {
    if (a == b)
        return 0;
    int order = expression_compare_step(a, b);
    for (size_t i = 0; order == 0 && i < a->operand_count; i++)
        order = expression_compare(a->operands[i], b->operands[i]);
    return order;
}
