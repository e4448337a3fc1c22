// Casts. One table holds the conversion for each pair of kinds and the batch loop around it.
#include "udaf/function/cast.h"

#include "udaf/function/decimal.h"
#include "udaf/function/host.h"
#include "udaf/text/ascii.h"
#include "udaf/text/date_parts.h"
#include "udaf/text/parse_number.h"
#include "udaf/text/parse_time.h"
#include "udaf/text/print.h"
#include "udaf/text/utf8.h"

#include <math.h>
#include <strings.h>

typedef struct {
    const rf_type *from, *to;
    cast_mode mode;
    rf_arena *arena;
} conversion;

typedef bool (*converter)(const conversion *, const rf_value *in, rf_value *out);
typedef rf_status (*batch_converter)(rf_call *, const rf_vector *, size_t, rf_vector *);

static bool convert(const conversion *cast, const rf_value *in, rf_value *out);

static rf_status cast_failed(const conversion *cast, const rf_value *value, rf_error *error) {
    enum { SHOWN_BYTES = 200 };
    rf_bytes text = {0};
    print_value(&text, cast->from, value);
    bool is_text = cast->from->kind == RF_STRING;
    error_set(error, is_text ? "cannot read '%.*s' as %s" : "%.*s does not fit in %s%s",
              (int)MIN(text.size, SHOWN_BYTES), bytes_text(&text).data,
              type_name(cast->arena, cast->to), type_is_nested(cast->to) ? "" : " (overflow)");
    bytes_release(&text);
    if (is_text && type_is_time(cast->to))
        return error_hint(error, "to_date and to_timestamp take a pattern, such as 'dd/MM/yyyy'; "
                                 "try_cast gives NULL for such values");
    return error_hint(error, "try_cast gives NULL for such values");
}

// Defines the converter whose body follows, and NAME_rows. The members say how wide values are.
#define CONVERTER(name, from_member, to_member)                                                    \
    ALWAYS_INLINE bool name(const conversion *cast, const rf_value *in, rf_value *out);            \
    static rf_status name##_rows(rf_call *call, const rf_vector *arguments, size_t count,          \
                                 rf_vector *result) {                                              \
        conversion cast = *(const conversion *)call->settings;                                     \
        cast.arena = call_arena(call);                                                             \
        rf_value in = {.is_null = false}, out = in;                                                \
        const __typeof__(in.from_member) *inputs = arguments->values;                              \
        __typeof__(out.to_member) *outputs = result->values;                                       \
        uint8_t *nulls = result->nulls;                                                            \
        for (size_t i = 0; i < count; i++) {                                                       \
            if (nulls[i])                                                                          \
                continue;                                                                          \
            if (sizeof *inputs == sizeof(rf_items) && sizeof *outputs == sizeof(rf_text) &&        \
                call_is_past_goal(call, 0))                                                        \
                return RF_FAILED;                                                                  \
            in.from_member = inputs[i];                                                            \
            if (LIKELY(name(&cast, &in, &out)))                                                    \
                outputs[i] = out.to_member;                                                        \
            else if (cast.mode == CAST_OR_NULL)                                                    \
                nulls[i] = true;                                                                   \
            else                                                                                   \
                return cast_failed(&cast, (rf_value[]){vector_get(arguments, i)},                  \
                                   call_error(call));                                              \
        }                                                                                          \
        return RF_OK;                                                                              \
    }                                                                                              \
    ALWAYS_INLINE bool name(__attribute__((unused)) const conversion *cast, const rf_value *in,    \
                            rf_value *out)

// For a conversion that cannot fail.
#define TOTAL_CONVERTER(name, from_member, to_member, expression)                                  \
    CONVERTER(name, from_member, to_member) {                                                      \
        out->to_member = (expression);                                                             \
        return true;                                                                               \
    }

static decimal decimal_input(const conversion *cast, const rf_value *in) {
    return (decimal){in->decimal, cast->from->scale};
}

static bool truncate_double(double value, int64_t *whole) {
    bool fits = value >= -0x1p63 && value < 0x1p63;
    *whole = fits ? (int64_t)value : 0;
    return fits;
}

TOTAL_CONVERTER(bigint_to_boolean, bigint, boolean, in->bigint != 0)
TOTAL_CONVERTER(double_to_boolean, real, boolean, in->real != 0)
TOTAL_CONVERTER(decimal_to_boolean, decimal, boolean, in->decimal != 0)
TOTAL_CONVERTER(boolean_to_bigint, boolean, bigint, in->boolean)
TOTAL_CONVERTER(boolean_to_double, boolean, real, in->boolean)
TOTAL_CONVERTER(decimal_to_real, decimal, real, decimal_to_double(decimal_input(cast, in)))
TOTAL_CONVERTER(timestamp_to_bigint, bigint, bigint, floor_divide(in->bigint, MICROS_PER_SECOND))
TOTAL_CONVERTER(timestamp_to_double, bigint, real, (double)in->bigint / MICROS_PER_SECOND)
TOTAL_CONVERTER(timestamp_to_date, bigint, bigint, date_of(in->bigint))

static bool bigint_to_double(const conversion *cast, const rf_value *in, rf_value *out) {
    (void)cast;
    out->real = (double)in->bigint;
    return true;
}

CONVERTER(double_to_bigint, real, bigint) { return truncate_double(in->real, &out->bigint); }

CONVERTER(decimal_to_bigint, decimal, bigint) {
    return !__builtin_add_overflow(in->decimal / decimal_power(cast->from->scale), 0, &out->bigint);
}

CONVERTER(boolean_to_decimal, boolean, decimal) {
    return decimal_rescale((decimal){in->boolean, 0}, cast->to, &out->decimal);
}

static inline bool add_zeros(rf_int128 value, int zeros, const rf_type *to, rf_int128 *result) {
    if (!decimal_fits(value, to->precision - zeros))
        return false;
    *result = value * decimal_power(zeros);
    return true;
}

CONVERTER(bigint_to_decimal, bigint, decimal) {
    return add_zeros(in->bigint, cast->to->scale, cast->to, &out->decimal);
}

// A type with room for any BIGINT needs no check.
static rf_status all_bigints_to_decimals(rf_call *call, const rf_vector *arguments, size_t count,
                                         rf_vector *result) {
    enum { BIGINT_DIGITS = 19 };
    const rf_type *to = result->type;
    if (to->precision - to->scale < BIGINT_DIGITS || to->scale >= BIGINT_DIGITS)
        return bigint_to_decimal_rows(call, arguments, count, result);
    const int64_t *inputs = arguments->values, one = (int64_t)decimal_power(to->scale);
    rf_int128 *restrict outputs = result->values;
    for (size_t i = 0; i < count; i++)
        outputs[i] = (rf_int128)inputs[i] * one;
    return RF_OK;
}

CONVERTER(decimal_to_decimal, decimal, decimal) {
    int zeros = cast->to->scale - cast->from->scale;
    return zeros >= 0 ? add_zeros(in->decimal, zeros, cast->to, &out->decimal)
                      : decimal_rescale(decimal_input(cast, in), cast->to, &out->decimal);
}

// More digits before the point change nothing.
static rf_status widen_decimal_rows(rf_call *call, const rf_vector *arguments, size_t count,
                                    rf_vector *result) {
    const conversion *cast = call->settings;
    if (cast->to->scale != cast->from->scale || cast->to->precision < cast->from->precision)
        return decimal_to_decimal_rows(call, arguments, count, result);
    memcpy(result->values, arguments->values, count * sizeof(rf_int128));
    return RF_OK;
}

// Each half of an integer is exact in the last bits of a double, so only their sum rounds. Unlike
// the CPU's own conversion, this has vector instructions before AVX-512.
VECTORISED static rf_status all_bigints_to_doubles(rf_call *call, const rf_vector *arguments,
                                                   size_t count, rf_vector *result) {
    (void)call;
    const uint64_t *inputs = arguments->values;
    double *restrict outputs = result->values;
    for (size_t i = 0; i < count; i++) {
        double high = 0, low = 0;
        memcpy(&high, &(uint64_t){(inputs[i] >> 32) ^ 0x4530000080000000}, sizeof high);
        memcpy(&low, &(uint64_t){(inputs[i] & UINT32_MAX) | 0x4330000000000000}, sizeof low);
        outputs[i] = high - (0x1p84 + 0x1p63 + 0x1p52) + low;
    }
    return RF_OK;
}

// Integers below 2^51 are exact in the last bits of a double. False if some value is larger.
VECTORISED static bool divide_small_decimals(const uint64_t *restrict halves, size_t count,
                                             double one, double *restrict outputs) {
    uint64_t excess = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t low = halves[2 * i], raised = low + (UINT64_C(1) << 51);
        excess |= raised >> 52 | (halves[2 * i + 1] + (low >> 63));
        double biased = 0;
        memcpy(&biased, &(uint64_t){raised | 0x4330000000000000}, sizeof biased);
        outputs[i] = (biased - 0x1.8p52) / one;
    }
    return excess == 0;
}

static rf_status all_decimals_to_doubles(rf_call *call, const rf_vector *arguments, size_t count,
                                         rf_vector *result) {
    unsigned scale = ((const conversion *)call->settings)->from->scale;
    return scale <= DECIMAL_EXACT_SCALE &&
                   divide_small_decimals(arguments->values, count, (double)decimal_power(scale),
                                         result->values)
               ? RF_OK
               : decimal_to_real_rows(call, arguments, count, result);
}

CONVERTER(double_to_decimal, real, decimal) {
    return decimal_from_double(in->real, cast->to, &out->decimal);
}

CONVERTER(timestamp_to_decimal, bigint, decimal) {
    return decimal_rescale((decimal){in->bigint, 6}, cast->to, &out->decimal);
}

CONVERTER(date_to_timestamp, bigint, bigint) {
    return !__builtin_mul_overflow(in->bigint, MICROS_PER_DAY, &out->bigint);
}

CONVERTER(bigint_to_timestamp, bigint, bigint) {
    return !__builtin_mul_overflow(in->bigint, MICROS_PER_SECOND, &out->bigint);
}

CONVERTER(double_to_timestamp, real, bigint) {
    return truncate_double(in->real * MICROS_PER_SECOND, &out->bigint);
}

CONVERTER(decimal_to_timestamp, decimal, bigint) {
    rf_int128 micros;
    return decimal_quotient(decimal_input(cast, in), (decimal){1, 6},
                            type_decimal(DECIMAL_MAX_PRECISION, 0), &micros) &&
           !__builtin_add_overflow(micros, 0, &out->bigint);
}

static rf_text trimmed(rf_text text) {
    while (text.length && (unsigned char)text.data[text.length - 1] <= ' ')
        text.length--;
    while (text.length && (unsigned char)text.data[0] <= ' ')
        text_advance(&text, 1);
    return text;
}

CONVERTER(text_to_bigint, text, bigint) { return parse_bigint(trimmed(in->text), &out->bigint); }
CONVERTER(text_to_double, text, real) { return parse_double(trimmed(in->text), &out->real); }

CONVERTER(text_to_decimal, text, decimal) {
    bool rounded;
    return parse_decimal(trimmed(in->text), cast->to, &out->decimal, &rounded);
}

CONVERTER(text_to_boolean, text, boolean) {
    static const char *const words[] = {"false", "true", "f", "t", "no", "yes", "n", "y", "0", "1"};
    rf_text text = trimmed(in->text);
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (text_is_word(text, words[i])) {
            out->boolean = i % 2;
            return true;
        }
    }
    return false;
}

// Spark also reads a year, or a year and a month, as its first day.
static bool parse_period(rf_text text, int64_t *timestamp) {
    int64_t year, month = 1, date;
    if (text.length < 4 || text.length > 7 || !ascii_is_digit(text.data[0]) ||
        !parse_bigint((rf_text){text.data, 4}, &year))
        return false;
    if (text.length > 4 &&
        (text.data[4] != '-' || !parse_bigint((rf_text){text.data + 5, text.length - 5}, &month)))
        return false;
    if (!date_make((rf_civil_date){(int32_t)year, (int32_t)month, 1}, &date))
        return false;
    *timestamp = date * MICROS_PER_DAY;
    return true;
}

static bool read_timestamp(rf_text text, int64_t *timestamp) {
    bool has_time;
    text = trimmed(text);
    return parse_time(text, DATE_ORDER_NONE, timestamp, &has_time) || parse_period(text, timestamp);
}

CONVERTER(text_to_timestamp, text, bigint) { return read_timestamp(in->text, &out->bigint); }

// The day as it is written: a time and an offset after a year-first date are passed over.
CONVERTER(text_to_date, text, bigint) {
    rf_text text = trimmed(in->text);
    if (text.length > 8 && text.data[4] == '-')
        for (size_t i = 8; i < text.length; i++)
            if (text.data[i] == ' ' || text.data[i] == 'T')
                text.length = i;
    int64_t timestamp;
    if (!read_timestamp(text, &timestamp))
        return false;
    out->bigint = date_of(timestamp);
    return true;
}

static rf_text fixed_width_text(const conversion *cast, const rf_value *in) {
    char text[PRINT_ROOM];
    char *end = cast->from->kind == RF_DOUBLE ? print_double_as_java(text, in->real)
                                              : print_fixed_width(text, cast->from, in);
    size_t length = end - text;
    return (rf_text){memcpy(arena_allocate(cast->arena, length), text, length), length};
}

TOTAL_CONVERTER(boolean_to_text, boolean, text, fixed_width_text(cast, in))
TOTAL_CONVERTER(word_to_text, bigint, text, fixed_width_text(cast, in))
TOTAL_CONVERTER(decimal_to_text, decimal, text, fixed_width_text(cast, in))

CONVERTER(text_to_text, text, text) {
    out->text = in->text;
    return !type_is_binary(cast->from) || type_is_binary(cast->to) || utf8_is_valid(in->text);
}

size_t cast_source_item(const rf_type *from, const rf_type *to, cast_mode mode, size_t index) {
    if (mode != CAST_BY_NAME || to->kind != RF_STRUCT ||
        strcmp(from->field_names[index], to->field_names[index]) == 0)
        return index;
    size_t found = SIZE_MAX;
    for (size_t i = 0; i < from->child_count; i++)
        if ((found == SIZE_MAX ? strcasecmp : strcmp)(from->field_names[i],
                                                      to->field_names[index]) == 0)
            found = i;
    return found;
}

static conversion item_conversion(const conversion *cast, size_t source, size_t index) {
    return (conversion){type_of_item(cast->from, source),
                        type_is_nested(cast->to) ? type_of_item(cast->to, index) : cast->to,
                        cast->mode, cast->arena};
}

// Spark's own forms: [1, 2], {a -> 1} and {1, a}.
CONVERTER(nested_to_text, items, text) {
    rf_kind kind = cast->from->kind;
    rf_bytes text = {0};
    bytes_append_char(&text, kind == RF_ARRAY ? '[' : '{');
    for (size_t i = 0; i < in->items.count; i++) {
        conversion inner = item_conversion(cast, i, i);
        rf_value item;
        if (!convert(&inner, &in->items.values[i], &item)) {
            bytes_release(&text);
            return false;
        }
        if (i > 0)
            bytes_append_string(&text, kind == RF_MAP && i % 2 ? " -> " : ", ");
        if (item.is_null)
            bytes_append_string(&text, "null");
        else
            bytes_append(&text, item.text.data, item.text.length);
    }
    bytes_append_char(&text, kind == RF_ARRAY ? ']' : '}');
    out->text = arena_text(cast->arena, bytes_text(&text));
    bytes_release(&text);
    return true;
}

CONVERTER(nested_to_nested, items, items) {
    rf_value *items = ARENA_ARRAY(cast->arena, rf_value, in->items.count);
    for (size_t i = 0; i < in->items.count; i++) {
        size_t source = cast_source_item(cast->from, cast->to, cast->mode, i);
        conversion inner = item_conversion(cast, source, i);
        bool is_key = cast->to->kind == RF_MAP && i % 2 == 0;
        if (convert(&inner, &in->items.values[source], &items[i]))
            continue;
        if (cast->mode != CAST_OR_NULL || is_key)
            return false;
        items[i] = NULL_VALUE;
    }
    out->items = (rf_items){items, in->items.count};
    return true;
}

#define BY(name)                                                                                   \
    { name, name##_rows }
static const struct {
    converter one;
    batch_converter rows;
} converters[RF_STRUCT + 1][RF_STRUCT + 1] = {
    [RF_BOOLEAN][RF_BIGINT] = BY(boolean_to_bigint),
    [RF_BOOLEAN][RF_DOUBLE] = BY(boolean_to_double),
    [RF_BOOLEAN][RF_DECIMAL] = BY(boolean_to_decimal),
    [RF_BOOLEAN][RF_STRING] = BY(boolean_to_text),
    [RF_BIGINT][RF_BOOLEAN] = BY(bigint_to_boolean),
    [RF_BIGINT][RF_DOUBLE] = {bigint_to_double, all_bigints_to_doubles},
    [RF_BIGINT][RF_DECIMAL] = {bigint_to_decimal, all_bigints_to_decimals},
    [RF_BIGINT][RF_STRING] = BY(word_to_text),
    [RF_BIGINT][RF_TIMESTAMP] = BY(bigint_to_timestamp),
    [RF_DOUBLE][RF_BOOLEAN] = BY(double_to_boolean),
    [RF_DOUBLE][RF_BIGINT] = BY(double_to_bigint),
    [RF_DOUBLE][RF_DECIMAL] = BY(double_to_decimal),
    [RF_DOUBLE][RF_STRING] = BY(word_to_text),
    [RF_DOUBLE][RF_TIMESTAMP] = BY(double_to_timestamp),
    [RF_DECIMAL][RF_BOOLEAN] = BY(decimal_to_boolean),
    [RF_DECIMAL][RF_BIGINT] = BY(decimal_to_bigint),
    [RF_DECIMAL][RF_DOUBLE] = {decimal_to_real, all_decimals_to_doubles},
    [RF_DECIMAL][RF_DECIMAL] = {decimal_to_decimal, widen_decimal_rows},
    [RF_DECIMAL][RF_STRING] = BY(decimal_to_text),
    [RF_DECIMAL][RF_TIMESTAMP] = BY(decimal_to_timestamp),
    [RF_STRING][RF_BOOLEAN] = BY(text_to_boolean),
    [RF_STRING][RF_BIGINT] = BY(text_to_bigint),
    [RF_STRING][RF_DOUBLE] = BY(text_to_double),
    [RF_STRING][RF_DECIMAL] = BY(text_to_decimal),
    [RF_STRING][RF_STRING] = BY(text_to_text),
    [RF_STRING][RF_DATE] = BY(text_to_date),
    [RF_STRING][RF_TIMESTAMP] = BY(text_to_timestamp),
    [RF_DATE][RF_STRING] = BY(word_to_text),
    [RF_DATE][RF_TIMESTAMP] = BY(date_to_timestamp),
    [RF_TIMESTAMP][RF_BIGINT] = BY(timestamp_to_bigint),
    [RF_TIMESTAMP][RF_DOUBLE] = BY(timestamp_to_double),
    [RF_TIMESTAMP][RF_DECIMAL] = BY(timestamp_to_decimal),
    [RF_TIMESTAMP][RF_STRING] = BY(word_to_text),
    [RF_TIMESTAMP][RF_DATE] = BY(timestamp_to_date),
    [RF_MONTHS][RF_STRING] = BY(word_to_text),
    [RF_DURATION][RF_STRING] = BY(word_to_text),
    [RF_ARRAY][RF_STRING] = BY(nested_to_text),
    [RF_ARRAY][RF_ARRAY] = BY(nested_to_nested),
    [RF_MAP][RF_STRING] = BY(nested_to_text),
    [RF_MAP][RF_MAP] = BY(nested_to_nested),
    [RF_STRUCT][RF_STRING] = BY(nested_to_text),
    [RF_STRUCT][RF_STRUCT] = BY(nested_to_nested),
};

static bool convert(const conversion *cast, const rf_value *in, rf_value *out) {
    converter one = converters[cast->from->kind][cast->to->kind].one;
    *out = one ? (rf_value){.is_null = in->is_null} : *in;
    return in->is_null || !one || one(cast, in, out);
}

// From NULL, where every row is NULL already, or to the same type.
static rf_status keep_rows(rf_call *call, const rf_vector *arguments, size_t count,
                           rf_vector *result) {
    if (call->argument_types[0]->kind != RF_NULL)
        memcpy(result->values, arguments->values, count * type_width(result->type));
    return RF_OK;
}

static bool can_cast(const rf_type *from, const rf_type *to, cast_mode mode) {
    if (from->kind == RF_NULL || (!type_is_nested(from) && type_equal(from, to)))
        return true;
    if (!converters[from->kind][to->kind].one ||
        (from->kind != to->kind && (type_is_binary(from) || type_is_binary(to))))
        return false;
    if (type_is_nested(to) && from->child_count != to->child_count)
        return false;
    for (size_t i = 0; i < to->child_count; i++) {
        size_t source = cast_source_item(from, to, mode, i);
        if (source == SIZE_MAX || !can_cast(from->children[source], to->children[i], mode))
            return false;
    }
    return true;
}

static rf_status check_cast(rf_arena *arena, const rf_type *from, const rf_type *to, cast_mode mode,
                            rf_error *error) {
    if (can_cast(from, to, mode))
        return RF_OK;
    error_set(error, "cannot cast %s to %s", type_name(arena, from), type_name(arena, to));
    if (from->kind == RF_DURATION || from->kind == RF_MONTHS)
        return error_hint(error, "say which unit to count: length DIV INTERVAL 1 DAY");
    if (from->kind == RF_DATE && type_is_number(to))
        return error_hint(error, "unix_date gives the days since 1970-01-01");
    return RF_FAILED;
}

// Expressions are told apart by their function's address, so each kind of cast has one.
static rf_function functions[CAST_OR_NULL + 1][RF_STRUCT + 1][RF_STRUCT + 1];

__attribute__((constructor)) static void fill_functions(void) {
    for (size_t mode = 0; mode <= CAST_OR_NULL; mode++)
        for (size_t from = 0; from <= RF_STRUCT; from++)
            for (size_t to = 0; to <= RF_STRUCT; to++) {
                batch_converter rows = converters[from][to].rows;
                functions[mode][from][to] =
                    (rf_function){.name = mode == CAST_OR_NULL ? "try_cast" : "cast",
                                  .compute = rows ? rows : keep_rows};
            }
}

rf_status cast_bind(rf_arena *arena, const rf_type *from, const rf_type *to, cast_mode mode,
                    const bound_function **bound, rf_error *error) {
    RF_TRY(check_cast(arena, from, to, mode, error));
    const rf_function *function = &functions[mode][from->kind][to->kind];
    conversion *cast = arena_copy(arena, &(conversion){from, to, mode, NULL}, sizeof *cast);
    bound_function call = {.name = function->name,
                           .function = function,
                           .call = {.settings = cast,
                                    .argument_count = 1,
                                    .argument_types = &cast->from,
                                    .result_type = to}};
    *bound = arena_copy(arena, &call, sizeof call);
    return RF_OK;
}

rf_status cast_value(rf_arena *arena, const rf_type *from, const rf_value *value, const rf_type *to,
                     rf_value *result, rf_error *error) {
    RF_TRY(check_cast(arena, from, to, CAST_OR_FAIL, error));
    conversion cast = {from, to, CAST_OR_FAIL, arena};
    rf_value in = *value; // `result` may be the same object
    return convert(&cast, &in, result) ? RF_OK : cast_failed(&cast, &in, error);
}
