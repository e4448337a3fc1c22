// The values of literals.
#include "jobs/sql/bind/expression.h"
#include "jobs/sql/interval.h"
#include "udaf/function/cast.h"
#include "udaf/text/ascii.h"
#include "udaf/text/parse_number.h"

static bool is_zero(char c) { return c == '0'; }

// With just the digits that it is written with.
static const expression *decimal_constant(rf_arena *arena, rf_text text) {
    rf_text rest = text;
    if (!text_take_char(&rest, '-'))
        text_take_char(&rest, '+');
    text_take_while(&rest, is_zero);
    size_t whole = text_take_digits(&rest).length;
    size_t scale = text_take_char(&rest, '.') ? text_take_digits(&rest).length : 0;
    if (rest.length || whole + scale > DECIMAL_MAX_PRECISION)
        return NULL;
    const rf_type *type = type_decimal(MAX(whole + scale, 1), scale);
    rf_value value = {0};
    bool rounded;
    return parse_decimal(text, type, &value.decimal, &rounded)
               ? expression_constant(arena, type, value)
               : NULL;
}

static const expression *double_constant(rf_arena *arena, rf_text text) {
    rf_value value = {0};
    if (!parse_double(text, &value.real) || !__builtin_isfinite(value.real))
        return NULL;
    return expression_constant(arena, type_of(RF_DOUBLE), value);
}

const expression *number_constant(rf_arena *arena, rf_text text) {
    int64_t whole;
    if (parse_bigint(text, &whole))
        return expression_bigint(arena, whole);
    if (memchr(text.data, 'e', text.length) || memchr(text.data, 'E', text.length))
        return double_constant(arena, text);
    return decimal_constant(arena, text);
}

static const expression *suffixed_number(rf_arena *arena, rf_text text) {
    size_t length = text.length;
    while (ascii_is_letter(text.data[length - 1]))
        length--;
    rf_text digits = text_advance(&text, length);
    if (text_is_word(text, "bd"))
        return decimal_constant(arena, digits);
    if (text_is_word(text, "d") || text_is_word(text, "f"))
        return double_constant(arena, digits);
    const expression *number = number_constant(arena, digits);
    if (number && !text.length && number->type->kind == RF_BIGINT &&
        number->constant.bigint == (int32_t)number->constant.bigint)
        return expression_constant(arena, type_small_integer(INT_DIGITS), number->constant);
    if (number && number->type->kind == RF_BIGINT && text.length && !text_is_word(text, "l"))
        return expression_constant(
            arena, type_small_integer(text_is_word(text, "s") ? SMALLINT_DIGITS : TINYINT_DIGITS),
            number->constant);
    return number && text.length && number->type->kind != RF_BIGINT ? NULL : number;
}

static rf_status literal_value(binder *binder, const ast_expression *node, const expression **out) {
    rf_arena *arena = binder->arena;
    const rf_type *type = type_of(RF_NULL);
    rf_value value = NULL_VALUE;
    switch (node->kind) {
    case AST_BOOLEAN:
        *out = expression_boolean(arena, same_name(node->text, "true"));
        return RF_OK;
    case AST_STRING:
        *out = expression_string(arena, node->text);
        return RF_OK;
    case AST_NUMBER:
        *out = suffixed_number(arena, text_of(node->text));
        if (*out)
            return RF_OK;
        error_set(binder->error, "the number %s does not fit its type", node->text);
        return error_hint(binder->error, "a DECIMAL has at most 38 digits; a number with an "
                                         "exponent, such as 1.5e40, is a DOUBLE");
    case AST_TYPED:
        type = node->type;
        RF_TRY(cast_value(arena, type_of(RF_STRING),
                          &expression_string(arena, node->text)->constant, type, &value,
                          binder->error));
        break;
    case AST_INTERVAL:
        RF_TRY(interval_read(node, &type, &value, binder->error));
        break;
    default:
        break;
    }
    *out = expression_constant(arena, type, value);
    return RF_OK;
}

rf_status bind_literal(binder *binder, const ast_expression *node, const expression **out) {
    return located(binder, node->span, literal_value(binder, node, out));
}
