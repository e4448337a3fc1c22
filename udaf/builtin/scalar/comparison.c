// Comparisons, tests for NULL, IN, and picking among values. The order is value_compare's.
#include "udaf/builtin/scalar/kernel.h"
#include "udaf/builtin/scalar/value_set.h"
#include "udaf/function/cast.h"
#include "udaf/function/decimal.h"
#include "udaf/text/parse_number.h"
#include "udaf/value/ordered_text.h"

// The outcomes for which a comparison is true.
enum { LESS = 1, EQUAL = 2, GREATER = 4 };

enum { SHORT_LIST = 16 };

typedef struct {
    const rf_type *type;
    value_set list; // of in_list
    bool list_has_null;
    bool is_short; // few items that each fit a word, which are compared without a branch
    uint64_t words[SHORT_LIST];
    size_t word_count;
} comparison;

// Text beside a number is read as a DOUBLE, unless that would blur large integers such as ids.
static const rf_type *type_for_text_and_number(const rf_type *text, const rf_value *text_constant,
                                               const rf_type *number, const rf_value *constant) {
    int64_t parsed;
    if (number->kind == RF_DOUBLE || number->scale > 0)
        return type_of(RF_DOUBLE);
    if (text_constant && (text_constant->is_null || parse_bigint(text_constant->text, &parsed)))
        return type_common(NULL, number, type_of(RF_BIGINT));
    if (!constant && !text_constant && !text->orders_as_number && number->kind == RF_BIGINT)
        return type_decimal(DECIMAL_MAX_PRECISION, 18); // the text may have a fraction
    bool is_large =
        constant && !constant->is_null &&
        !decimal_fits(number->kind == RF_BIGINT ? constant->bigint : constant->decimal, 15);
    if (!is_large && (constant || !text->orders_as_number))
        return type_of(RF_DOUBLE);
    return type_decimal(DECIMAL_MAX_PRECISION, MIN(4, DECIMAL_MAX_PRECISION - number->precision));
}

static rf_status comparison_type(rf_call *call, const rf_type *a, const rf_value *a_constant,
                                 const rf_type *b, const rf_value *b_constant,
                                 const rf_type **type) {
    rf_arena *arena = call_arena(call);
    bool a_is_text = a->kind == RF_STRING && !type_is_binary(a);
    bool b_is_text = b->kind == RF_STRING && !type_is_binary(b);
    if (a_is_text && type_is_number(b))
        *type = type_for_text_and_number(a, a_constant, b, b_constant);
    else if (b_is_text && type_is_number(a))
        *type = type_for_text_and_number(b, b_constant, a, a_constant);
    else if (a_is_text && b_is_text)
        *type = a->orders_as_number ? a : b;
    else
        *type = type_common(arena, a, b);
    if (!*type)
        return rf_fail(call, "cannot compare %s with %s", type_name(arena, a), type_name(arena, b));
    return RF_OK;
}

BIND(bind_comparison) {
    comparison *settings = NEW_SETTINGS(call, comparison);
    settings->type = call->argument_types[0];
    for (size_t n = 1; n < call->argument_count; n++)
        RF_TRY(comparison_type(call, settings->type, n == 1 ? constants[0] : NULL,
                               call->argument_types[n], constants[n], &settings->type));
    for (size_t n = 0; n < call->argument_count; n++)
        cast_argument(call, n, settings->type);
    return RF_OK;
}

ALWAYS_INLINE bool is_wanted(unsigned wanted, bool less, bool greater) {
    return (less & !!(wanted & LESS)) | (greater & !!(wanted & GREATER)) |
           (!(less | greater) & !!(wanted & EQUAL));
}

// `wanted` is a constant in each caller, so each loop is compiled to one plain comparison.
ALWAYS_INLINE void compare(const rf_type *type, unsigned wanted, const rf_vector *left,
                           const rf_vector *right, const uint8_t *skip, size_t count,
                           bool *restrict out) {
    if (type->kind == RF_DOUBLE) {
        const double *a = left->values, *b = right->values;
        for (size_t i = 0; i < count; i++) // NaN is equal to itself and above all numbers
            out[i] = is_wanted(wanted, !(a[i] >= b[i]) & (a[i] == a[i]),
                               !(b[i] >= a[i]) & (b[i] == b[i]));
    } else if (type_width(type) == sizeof(int64_t)) {
        const int64_t *a = left->values, *b = right->values;
        for (size_t i = 0; i < count; i++)
            out[i] = is_wanted(wanted, a[i]<b[i], a[i]> b[i]);
    } else if (type->kind == RF_DECIMAL) {
        const rf_int128 *a = left->values, *b = right->values;
        for (size_t i = 0; i < count; i++)
            out[i] = is_wanted(wanted, a[i]<b[i], a[i]> b[i]);
    } else if (type->kind == RF_STRING) {
        const rf_text *a = left->values, *b = right->values;
        bool only_equality = wanted == EQUAL || wanted == (LESS | GREATER);
        for (size_t i = 0; i < count; i++) {
            int order = skip[i]                  ? 0
                        : only_equality          ? !padded_text_equal(a[i], b[i])
                        : type->orders_as_number ? ordered_text_compare(a[i], b[i])
                                                 : text_compare(a[i], b[i]);
            out[i] = is_wanted(wanted, order<0, order> 0);
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            rf_value a = vector_get(left, i), b = vector_get(right, i);
            int order = value_compare(type, &a, &b);
            out[i] = is_wanted(wanted, order<0, order> 0);
        }
    }
}

#define COMPARISON(name, wanted)                                                                   \
    VECTORISED KERNEL(name) {                                                                      \
        const comparison *settings = call->settings;                                               \
        compare(settings->type, wanted, &arguments[0], &arguments[1], result->nulls, count,        \
                result->values);                                                                   \
        return RF_OK;                                                                              \
    }

COMPARISON(equal, EQUAL)
COMPARISON(not_equal, LESS | GREATER)
COMPARISON(less, LESS)
COMPARISON(less_or_equal, LESS | EQUAL)
SWAPPED(greater, less)
SWAPPED(greater_or_equal, less_or_equal)

// Compares with = into a new vector, which is NULL where either side is.
static rf_status equal_or_null(rf_call *call, const rf_vector *a, const rf_vector *b, size_t count,
                               rf_vector *same) {
    *same = vector_new_nullable(call_arena(call), type_of(RF_BOOLEAN), count);
    for (size_t i = 0; (a->nulls || b->nulls) && i < count; i++)
        same->nulls[i] = vector_is_null(a, i) || vector_is_null(b, i);
    return equal(call, (rf_vector[]){*a, *b}, count, same);
}

KERNEL(null_safe_equal) {
    rf_vector same;
    RF_TRY(equal_or_null(call, &arguments[0], &arguments[1], count, &same));
    bool *out = result->values;
    for (size_t i = 0; i < count; i++)
        out[i] = same.nulls[i]
                     ? vector_is_null(&arguments[0], i) && vector_is_null(&arguments[1], i)
                     : ((const bool *)same.values)[i];
    return RF_OK;
}

KERNEL(in) {
    uint8_t *found = memset(result->values, false, count);
    for (size_t n = 1; n < call->argument_count; n++) {
        rf_vector same;
        RF_TRY(equal_or_null(call, &arguments[0], &arguments[n], count, &same));
        for (size_t i = 0; i < count; i++) {
            found[i] |= ((const uint8_t *)same.values)[i] & !same.nulls[i];
            result->nulls[i] = (result->nulls[i] | same.nulls[i]) & !found[i];
        }
    }
    return RF_OK;
}

// Text of up to seven bytes with its length; longer text gives LONG_TEXT.
#define LONG_TEXT UINT64_MAX
static inline uint64_t text_as_word(rf_text text) {
    uint64_t length = text.length & 7;
    return load_up_to_word(text.data, length) | length << 56 | (text.length > 7 ? LONG_TEXT : 0);
}

static bool list_as_words(comparison *settings, const rf_value *values, size_t count) {
    rf_kind kind = settings->type->kind;
    if (count > SHORT_LIST || (kind != RF_STRING && kind != RF_BIGINT && kind != RF_DATE))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (values[i].is_null)
            continue;
        if (kind == RF_STRING && text_as_word(values[i].text) == LONG_TEXT)
            return false;
        settings->words[settings->word_count++] =
            kind == RF_STRING ? text_as_word(values[i].text) : (uint64_t)values[i].bigint;
    }
    return true;
}

VECTORISED KERNEL(in_words) {
    const comparison *settings = call->settings;
    uint64_t *words = arguments[0].values;
    if (settings->type->kind == RF_STRING) {
        words = rf_allocate(call, count * sizeof *words);
        for (size_t i = 0; i < count; i++)
            words[i] =
                result->nulls[i] ? 0 : text_as_word(((const rf_text *)arguments[0].values)[i]);
    }
    uint8_t *restrict found = memset(result->values, false, count);
    for (size_t n = 0; n < settings->word_count; n++) {
        uint64_t wanted = settings->words[n];
        for (size_t i = 0; i < count; i++)
            found[i] |= words[i] == wanted;
    }
    return RF_OK;
}

BIND(bind_in_list) {
    rf_arena *arena = call_arena(call);
    comparison *settings = NEW_SETTINGS(call, comparison);
    if (constants[1]->is_null)
        return RF_OK;
    const rf_type *element = call->argument_types[1]->children[0];
    rf_items items = constants[1]->items;
    settings->type = call->argument_types[0];
    for (size_t i = 0; i < items.count; i++) {
        const rf_type *needed;
        RF_TRY(comparison_type(call, call->argument_types[0], constants[0], element,
                               &items.values[i], &needed));
        // Beside text, items may differ in the number type they need: DECIMAL wins, then DOUBLE.
        if (i == 0 || needed->kind > settings->type->kind)
            settings->type = needed;
    }
    cast_argument(call, 0, settings->type);
    settings->list = value_set_new(arena, settings->type, items.count);
    rf_value *values = ARENA_ARRAY(arena, rf_value, items.count);
    for (size_t i = 0; i < items.count; i++) {
        RF_TRY(cast_value(arena, element, &items.values[i], settings->type, &values[i],
                          call_error(call)));
        values[i] = value_copy(arena, settings->type, &values[i]);
        value_set_add(&settings->list, &values[i]);
        settings->list_has_null |= values[i].is_null;
    }
    settings->is_short = list_as_words(settings, values, items.count);
    return RF_OK;
}

KERNEL(in_list) {
    const comparison *settings = call->settings;
    bool *found = result->values;
    if (settings->is_short)
        RF_TRY(in_words(call, arguments, count, result));
    else if (settings->type)
        value_set_has_each(&settings->list, &arguments[0], result->nulls, count, found);
    for (size_t i = 0; settings->list_has_null && i < count; i++)
        result->nulls[i] = result->nulls[i] || !found[i];
    return RF_OK;
}

EVERY_ROW(negation, uint8_t, uint8_t, !a)

KERNEL(is_null) {
    if (arguments[0].nulls)
        memcpy(result->values, arguments[0].nulls, count);
    else
        memset(result->values, false, count);
    return RF_OK;
}

KERNEL(is_not_null) {
    RF_TRY(is_null(call, arguments, count, result));
    uint8_t *out = result->values;
    for (size_t i = 0; i < count; i++)
        out[i] ^= 1;
    return RF_OK;
}

EVERY_ROW(larger_bigint, int64_t, int64_t, MAX(a, b))
EVERY_ROW(smaller_bigint, int64_t, int64_t, MIN(a, b))
EVERY_ROW(larger_double, double, double, ((a < b) | (b != b)) ? b : a)
EVERY_ROW(smaller_double, double, double, ((b < a) | (a != a)) ? b : a)

// The argument that `sign` times value_compare puts last, NULLs aside.
static rf_status pick_extreme(rf_call *call, int sign, const rf_vector *arguments, size_t count,
                              rf_vector *result) {
    const rf_type *type = call->result_type;
    if (call->argument_count == 2 && !arguments[0].nulls && !arguments[1].nulls &&
        type_width(type) == sizeof(int64_t)) {
        if (type->kind == RF_DOUBLE)
            return (sign > 0 ? larger_double : smaller_double)(call, arguments, count, result);
        return (sign > 0 ? larger_bigint : smaller_bigint)(call, arguments, count, result);
    }
    for (size_t i = 0; i < count; i++) {
        rf_value best = vector_get(&arguments[0], i);
        for (size_t n = 1; n < call->argument_count; n++) {
            rf_value value = vector_get(&arguments[n], i);
            if (best.is_null || (!value.is_null && sign * value_compare(type, &value, &best) > 0))
                best = value;
        }
        rf_put(result, i, &best);
    }
    return RF_OK;
}

KERNEL(greatest) { return pick_extreme(call, 1, arguments, count, result); }
KERNEL(least) { return pick_extreme(call, -1, arguments, count, result); }

#define COMPARES(name, compute, ...)                                                               \
    FUNCTION(name, "a ANY, b ANY", "BOOLEAN", compute, __VA_ARGS__, .bind = bind_comparison)

static const rf_function functions[] = {
    COMPARES("=", equal, "Whether a equals b. NaN equals itself.", "1 = 1.0 -> true"),
    COMPARES("!=", not_equal, "Whether a differs from b; also written <>.", "'a' != 'A' -> true"),
    COMPARES("<", less,
             "Whether a comes before b. Text is ordered by code point, and NaN above all numbers.",
             "'B' < 'a' -> true"),
    COMPARES("<=", less_or_equal, "Whether a comes before b or equals it.", "2 <= 2 -> true"),
    COMPARES(">", greater, "Whether a comes after b.", "DATE '2015-02-01' > '2015-01-31' -> true"),
    COMPARES(">=", greater_or_equal, "Whether a comes after b or equals it.", "1 >= 2 -> false"),
    COMPARES("<=>", null_safe_equal,
             "Like =, but two NULLs are equal and the result is never NULL.",
             "NULL <=> NULL -> true", .aliases = "equal_null", .flags = RF_SEES_NULLS),
    FUNCTION("in", "value ANY, candidates ANY...", "BOOLEAN", in,
             "Whether the value equals a candidate. Without a match, a NULL candidate gives NULL.",
             "2 IN (1, 2, NULL) -> true", .bind = bind_comparison, .flags = RF_SEES_NULLS),
    FUNCTION("in_list", "value ANY, candidates CONSTANT ARRAY", "BOOLEAN", in_list,
             "IN over the elements of a constant array. IN uses it for a list of constants.",
             "in_list(3, array(1, 2)) -> false", .bind = bind_in_list),
    FUNCTION("not", "condition BOOLEAN", "BOOLEAN", negation, "The opposite of a condition.",
             "NOT 1 > 2 -> true"),
    FUNCTION("isnull", "x ANY", "BOOLEAN", is_null, "The same as x IS NULL.", "isnull(1) -> false",
             .flags = RF_SEES_NULLS),
    FUNCTION("isnotnull", "x ANY", "BOOLEAN", is_not_null, "The same as x IS NOT NULL.",
             "isnotnull(1) -> true", .flags = RF_SEES_NULLS),
    FUNCTION("greatest", "first T, others T...", "T", greatest,
             "The greatest argument that is not NULL.", "greatest(3, NULL, 7) -> 7",
             .flags = RF_SEES_NULLS),
    FUNCTION("least", "first T, others T...", "T", least, "The least argument that is not NULL.",
             "least('b', 'a', NULL) -> a", .flags = RF_SEES_NULLS),
};
FUNCTION_SET(comparison_functions, "Comparisons", functions);
