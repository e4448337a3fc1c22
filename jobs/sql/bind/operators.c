// Operators: logic, BETWEEN and IN, and the literals that take their type from the other side.
#include "jobs/sql/bind/expression.h"
#include "udaf/function/cast.h"
#include "udaf/text/ascii.h"
#include "udaf/text/print.h"

static const char *const arithmetic[] = {"+", "-", "*", "/", "%", "div", NULL};
static const char *const comparisons[] = {"=", "!=", "<", "<=", ">", ">=", "<=>", "in", NULL};

// Beside a number, text that spells one is that number. This is what makes `v > :least` work.
static const expression *fit_text(rf_arena *arena, const expression *operand,
                                  const expression *other) {
    const rf_value *value = expression_value(operand);
    if (!value || operand->type->kind != RF_STRING || type_is_binary(operand->type) ||
        !type_is_number(other->type))
        return operand;
    const expression *number = number_constant(arena, text_without_spaces(value->text));
    return number ? number : operand;
}

// Beside a DECIMAL, a whole number counts only its own digits towards the result's precision.
static const expression *fit_integer(rf_arena *arena, const expression *operand,
                                     const expression *other) {
    const rf_value *value = expression_value(operand);
    if (!value || operand->type->kind != RF_BIGINT || other->type->kind != RF_DECIMAL)
        return operand;
    char digits[PRINT_ROOM];
    size_t count = print_bigint(digits, value->bigint) - digits - (value->bigint < 0);
    return expression_constant(arena, type_decimal(count, 0), (rf_value){.decimal = value->bigint});
}

// NULL unless the candidates are constants that fit one type.
static const expression *constant_array(const scope *names, sql_span span,
                                        expression_list candidates) {
    rf_arena *arena = names->binder->arena;
    const rf_type *type = type_of(RF_NULL);
    for (size_t i = 0; i < candidates.count && type; i++)
        type = type_common(arena, type, candidates.items[i]->type);
    rf_value *values = ARENA_ARRAY(arena, rf_value, candidates.count);
    for (size_t i = 0; i < candidates.count; i++) {
        const expression *candidate = candidates.items[i];
        if (!type || coerce(names, span, type, &candidate) ||
            candidate->kind != EXPRESSION_CONSTANT)
            return NULL;
        values[i] = candidate->constant;
    }
    return expression_array(arena, type, (rf_items){values, candidates.count});
}

// A list that in_list cannot take goes to `in`, which fails only for a row that it cannot compare.
static rf_status make_in(const scope *names, sql_span span, expression_list operands,
                         const expression **out) {
    const expression *list =
        constant_array(names, span, (expression_list){operands.items + 1, operands.count - 1});
    rf_status status =
        list ? make_builtin(names, span, "in_list", EXPRESSIONS(operands.items[0], list), out)
             : RF_FAILED;
    return status == RF_FAILED ? make_builtin(names, span, "in", operands, out) : status;
}

rf_status make_operator(const scope *names, sql_span span, const char *name,
                        expression_list operands, const expression **out) {
    rf_arena *arena = names->binder->arena;
    const expression **items = operands.items;
    bool is_arithmetic = name_is_one_of(name, arithmetic);
    if (is_arithmetic || name_is_one_of(name, comparisons)) {
        items[0] = fit_text(arena, items[0], items[1]);
        for (size_t i = 1; i < operands.count; i++)
            items[i] = fit_text(arena, items[i], items[0]);
    }
    for (size_t i = 0; is_arithmetic && i < 2; i++)
        items[i] = fit_integer(arena, items[i], items[1 - i]);
    if (same_name(name, "in"))
        return make_in(names, span, operands, out);
    return make_builtin(names, span, name, operands, out);
}

void fit_lone_parameters(rf_arena *arena, const ast_expression *node, expression_list *operands) {
    static const char *const others[] = {"between", "negative", "greatest", "least", NULL};
    if (!name_is_one_of(node->text, arithmetic) && !name_is_one_of(node->text, comparisons) &&
        !name_is_one_of(node->text, others))
        return;
    expression_list numbers = {0};
    for (size_t i = 0; i < MIN(operands->count, node->operands.count); i++) {
        const expression *number = ast_is_parameter(node->operands.items[i])
                                       ? number_constant(arena, operands->items[i]->constant.text)
                                       : NULL;
        if (!number)
            return;
        expression_list_add(arena, &numbers, number);
    }
    *operands = numbers;
}

static rf_status bind_operands(const scope *names, const ast_expression *node,
                               expression_list *out) {
    RF_TRY(bind_each(names, node->operands, out));
    fit_lone_parameters(names->binder->arena, node, out);
    return RF_OK;
}

static rf_status bind_logic(const scope *names, const ast_expression *node,
                            const expression **out) {
    bool is_and = same_name(node->text, "and");
    expression_list conditions = {0};
    for (size_t i = 0; i < node->operands.count; i++) {
        expression_list_add(names->binder->arena, &conditions, NULL);
        RF_TRY(bind_as(names, node->operands.items[i], RF_BOOLEAN, is_and ? "AND" : "OR",
                       &conditions.items[i]));
    }
    *out =
        make_lazy(names, is_and ? EXPRESSION_AND : EXPRESSION_OR, type_of(RF_BOOLEAN), conditions);
    return RF_OK;
}

static rf_status bind_between(const scope *names, const ast_expression *node,
                              const expression **out) {
    expression_list operands;
    RF_TRY(bind_operands(names, node, &operands));
    const expression *value = operands.items[0];
    expression_list sides = {operands.items + 1, 2};
    for (size_t i = 0; i < 2; i++)
        RF_TRY(make_operator(names, node->span,
                             i ? "<=" : ">=", EXPRESSIONS(subject_of(names, value), sides.items[i]),
                             &sides.items[i]));
    *out = make_let(names, value, make_lazy(names, EXPRESSION_AND, type_of(RF_BOOLEAN), sides));
    return RF_OK;
}

rf_status bind_operator(const scope *names, const ast_expression *node, const expression **out) {
    if (same_name(node->text, "and") || same_name(node->text, "or"))
        return bind_logic(names, node, out);
    if (same_name(node->text, "between"))
        return bind_between(names, node, out);
    expression_list operands;
    RF_TRY(bind_operands(names, node, &operands));
    RF_TRY(make_operator(names, node->span, node->text, operands, out));
    widen_literal_quotient(names, node, out);
    return RF_OK;
}
