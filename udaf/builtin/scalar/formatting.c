// format_number and format_string, which follow Java's DecimalFormat and Formatter.
#include "udaf/builtin/scalar/kernel.h"
#include "udaf/builtin/scalar/letter_case.h"
#include "udaf/function/cast.h"
#include "udaf/function/decimal.h"
#include "udaf/text/parse_number.h"
#include "udaf/text/print.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { MOST_PLACES = 340, NUMBER_ROOM = 768 };

// A number's sign and its digits around the point, at the number of places wanted.
typedef struct {
    bool negative;
    rf_text whole, fraction;
    char room[NUMBER_ROOM];
} fixed_digits;

// Takes the text from `room` up to `end`, and adds zeros until it has so many places.
static void split_digits(fixed_digits *number, char *end, int places) {
    rf_text rest = {number->room, end - number->room};
    text_take_char(&rest, '-');
    number->whole = text_take_digits(&rest);
    text_take_char(&rest, '.');
    memset(end, '0', places);
    number->fraction = (rf_text){rest.data, places};
}

static void exact_digits(decimal value, int places, rounding_mode mode, fixed_digits *number) {
    number->negative = value.unscaled < 0;
    if (places < value.scale)
        value = (decimal){decimal_drop_digits(value.unscaled, value.scale - places, mode), places};
    split_digits(number, print_decimal(number->room, value.unscaled, value.scale), places);
}

// Java starts from a double's shortest digits. On a tie in those, HALF_EVEN looks at the binary
// value, as printf does.
static void double_digits(double value, int places, rounding_mode mode, fixed_digits *number) {
    decimal shortest = decimal_shortest(value);
    bool needs_printf =
        shortest.scale > DECIMAL_MAX_PRECISION ||
        (mode == ROUND_HALF_EVEN && shortest.scale == places + 1 && shortest.unscaled % 5 == 0);
    if (needs_printf) {
        split_digits(number, number->room + sprintf(number->room, "%.*f", places, value), places);
    } else if (shortest.scale < 0) {
        char *end = print_decimal(number->room, shortest.unscaled, 0);
        split_digits(number, (char *)memset(end, '0', -shortest.scale) - shortest.scale, places);
    } else {
        exact_digits(shortest, places, mode, number);
    }
    number->negative = signbit(value);
}

// For a finite number of any type.
static void digits_of(const rf_type *type, const rf_value *value, int places, rounding_mode mode,
                      fixed_digits *number) {
    if (type->kind == RF_DOUBLE)
        double_digits(value->real, places, mode, number);
    else
        exact_digits(
            (decimal){type->kind == RF_BIGINT ? value->bigint : value->decimal, type->scale},
            places, mode, number);
}

// With a comma before each `group` digits, unless that is 0.
static void append_digits(rf_bytes *out, const fixed_digits *number, size_t group) {
    for (rf_text rest = number->whole; rest.length > 0;) {
        rf_text digits = text_advance(&rest, group ? (rest.length - 1) % group + 1 : rest.length);
        bytes_append(out, digits.data, digits.length);
        bytes_append(out, ",", rest.length > 0);
    }
    bytes_append(out, ".", number->fraction.length > 0);
    bytes_append(out, number->fraction.data, number->fraction.length);
}

// ---- format_number ----

typedef struct {
    rf_text prefix, suffix;
    size_t fewest_whole, fewest_places, most_places, group;
} number_layout;

static rf_status append_number(rf_row row, const number_layout *layout, rf_bytes *out) {
    rf_value value = rf_get(row, 0);
    if (row.arguments[0].type->kind == RF_DOUBLE && !isfinite(value.real)) {
        if (isnan(value.real))
            bytes_append_string(out, "NaN");
        else
            bytes_printf(out, "%s%.*s∞%.*s", value.real < 0 ? "-" : "", TEXT_ARGS(layout->prefix),
                         TEXT_ARGS(layout->suffix));
        return RF_OK;
    }
    fixed_digits number;
    digits_of(row.arguments[0].type, &value, (int)MIN(layout->most_places, MOST_PLACES),
              ROUND_HALF_EVEN, &number);
    while (number.fraction.length > layout->fewest_places &&
           number.fraction.data[number.fraction.length - 1] == '0')
        number.fraction.length--;
    if (layout->fewest_whole == 0 && number.fraction.length > 0)
        text_take_char(&number.whole, '0');
    char padded[MOST_PLACES];
    size_t width = MIN(layout->fewest_whole, sizeof padded);
    if (number.whole.length < width) {
        memcpy((char *)memset(padded, '0', width) + width - number.whole.length, number.whole.data,
               number.whole.length);
        number.whole = (rf_text){padded, width};
    }
    bytes_append(out, "-", number.negative);
    bytes_append(out, layout->prefix.data, layout->prefix.length);
    append_digits(out, &number, layout->group);
    bytes_append(out, layout->suffix.data, layout->suffix.length);
    return RF_OK;
}

PER_ROW_TEXT(format_to_places) {
    int64_t places = rf_bigint(row, 1);
    number_layout layout = {.prefix = text_of(""),
                            .suffix = text_of(""),
                            .fewest_whole = 1,
                            .fewest_places = places,
                            .most_places = places,
                            .group = 3};
    return places < 0 ? GIVES_NULL : append_number(row, &layout, out);
}

static bool is_hash(char c) { return c == '#'; }
static bool is_zero(char c) { return c == '0'; }
static bool is_whole_mark(char c) { return c == '#' || c == '0' || c == ','; }
static bool is_plain_text(char c) { return !strchr("#0,.%;'", c); }

PER_ROW_TEXT(format_by_layout) {
    rf_text rest = rf_string(row, 1).length ? rf_string(row, 1) : PADDED_TEXT("#,##0");
    number_layout layout = {.prefix = text_take_while(&rest, is_plain_text)};
    rf_text whole = text_take_while(&rest, is_whole_mark);
    for (size_t i = 0; i < whole.length; i++) {
        layout.fewest_whole += is_zero(whole.data[i]);
        layout.group = whole.data[i] == ',' ? whole.length - i - 1 : layout.group;
    }
    if (text_take_char(&rest, '.')) {
        layout.fewest_places = text_take_while(&rest, is_zero).length;
        layout.most_places = layout.fewest_places + text_take_while(&rest, is_hash).length;
    }
    if (layout.fewest_places == 0 && whole.length > 0)
        layout.fewest_whole = MAX(layout.fewest_whole, 1);
    layout.suffix = text_take_while(&rest, is_plain_text);
    if (rest.length > 0)
        return rf_fail(call, "cannot use the layout %s; write it like '$#,##0.00'",
                       shown_argument(call, row, 1));
    return append_number(row, &layout, out);
}

// ---- format_string ----

// %[argument$][flags][width][.precision]conversion
typedef struct {
    rf_text source, flags;
    int64_t argument, width, precision; // -1 where absent
    char conversion;
} directive;

static bool is_flag(char c) { return c && strchr("-+ 0,(#<", c); }
static bool has_flag(const directive *field, char flag) {
    return memchr(field->flags.data, flag, field->flags.length);
}

static int64_t take_count(rf_text *rest) {
    rf_text digits = text_take_digits(rest);
    int64_t count = INT32_MAX;
    return digits.length == 0                                   ? -1
           : digits.length < 10 && parse_bigint(digits, &count) ? count
                                                                : INT32_MAX;
}

static directive take_directive(rf_text *rest) {
    rf_text start = *rest;
    directive field = {.argument = take_count(rest)};
    if (!text_take_char(rest, '$')) {
        *rest = start;
        field.argument = -1;
    }
    field.flags = text_take_while(rest, is_flag);
    field.width = take_count(rest);
    field.precision = text_take_char(rest, '.') ? take_count(rest) : -1;
    field.conversion = rest->length ? *utf8_take(rest).data : '\0';
    field.source = (rf_text){start.data - 1, rest->data - start.data + 1};
    return field;
}

static void append_scientific(rf_bytes *out, decimal value, int places) {
    int digits = (int)decimal_digit_count(value.unscaled);
    int exponent = value.unscaled ? digits - 1 - value.scale : 0;
    fixed_digits number;
    exact_digits((decimal){value.unscaled, digits - 1}, places, ROUND_HALF_UP, &number);
    exponent += number.whole.length > 1; // 9.99 has become 10.0
    number.whole.length = 1;
    append_digits(out, &number, 0);
    bytes_printf(out, "e%+03d", exponent);
}

// Appends a %d, %f or %e, and says in `sign_length` where zeros would go.
static void append_numeric(rf_bytes *out, const directive *field, const rf_type *type,
                           const rf_value *value, size_t *sign_length) {
    bool is_double = type->kind == RF_DOUBLE;
    decimal exact = {type->kind == RF_DECIMAL ? value->decimal : value->bigint, type->scale};
    if (is_double && isnan(value->real)) {
        bytes_append_string(out, "NaN");
        return;
    }
    bool negative = is_double ? signbit(value->real) : exact.unscaled < 0;
    bool bracketed = negative && has_flag(field, '(');
    const char *sign = bracketed              ? "("
                       : negative             ? "-"
                       : has_flag(field, '+') ? "+"
                       : has_flag(field, ' ') ? " "
                                              : "";
    int places = field->conversion == 'd' ? 0
                 : field->precision < 0   ? 6
                                          : (int)MIN(field->precision, MOST_PLACES);
    bytes_append_string(out, sign);
    *sign_length = strlen(sign);
    if (is_double && isinf(value->real)) {
        bytes_append_string(out, "Infinity");
    } else if (ascii_lower(field->conversion) == 'e') {
        append_scientific(out, is_double ? decimal_shortest(value->real) : exact, places);
    } else {
        fixed_digits number;
        digits_of(type, value, places, ROUND_HALF_UP, &number);
        append_digits(out, &number, has_flag(field, ',') ? 3 : 0);
    }
    bytes_append(out, ")", bracketed);
}

static rf_status append_converted(rf_call *call, const directive *field, const rf_type *type,
                                  rf_value value, rf_bytes *out, size_t *sign_length) {
    char conversion = ascii_lower(field->conversion);
    if (conversion == 'b') {
        bytes_append_string(
            out, value.is_null || (type->kind == RF_BOOLEAN && !value.boolean) ? "false" : "true");
    } else if (conversion == 's' || (value.is_null && conversion && strchr("dfexoc", conversion))) {
        RF_TRY(cast_value(call_arena(call), type, &value, type_of(RF_STRING), &value,
                          call_error(call)));
        append_text(
            out, utf8_prefix(value.is_null ? PADDED_TEXT("null") : value.text, field->precision));
    } else if (conversion == 'd'
                   ? type->kind == RF_BIGINT
                   : (conversion == 'f' || conversion == 'e') && type_is_number(type)) {
        append_numeric(out, field, type, &value, sign_length);
    } else if ((conversion == 'x' || conversion == 'o') && type->kind == RF_BIGINT) {
        bytes_append_string(out, !has_flag(field, '#') ? "" : conversion == 'x' ? "0x" : "0");
        *sign_length = has_flag(field, '#') ? 1 + (conversion == 'x') : 0;
        bytes_printf(out, conversion == 'x' ? "%" PRIx64 : "%" PRIo64, (uint64_t)value.bigint);
    } else if (conversion == 'c' && type->kind == RF_BIGINT &&
               value.bigint == (int32_t)value.bigint &&
               utf8proc_codepoint_valid((int32_t)value.bigint)) {
        out->size += utf8proc_encode_char((int32_t)value.bigint, (uint8_t *)bytes_reserve(out, 4));
    } else {
        return with_hint(
            call,
            rf_fail(call, "cannot format %s with %.*s", type_name(call_arena(call), type),
                    TEXT_ARGS(field->source)),
            "%%s takes anything, %%d, %%x, %%o and %%c integers, and %%f and %%e numbers");
    }
    return RF_OK;
}

static rf_status append_field(rf_call *call, const directive *field, rf_row row, size_t n,
                              rf_bytes *out) {
    size_t start = out->size, sign_length = 0;
    if (n < 1 || n >= call->argument_count)
        return rf_fail(call, "there is no argument for %.*s", TEXT_ARGS(field->source));
    RF_TRY(append_converted(call, field, row.arguments[n].type, rf_get(row, n), out, &sign_length));
    if (field->conversion != ascii_lower(field->conversion)) {
        rf_text upper = text_to_upper(call_arena(call), text_from(bytes_text(out), start));
        out->size = start;
        append_text(out, upper);
    }
    int64_t missing = field->width - (int64_t)utf8_length(text_from(bytes_text(out), start));
    if (missing <= 0)
        return RF_OK;
    RF_TRY(check_result_size(call, missing, 1));
    bool with_zeros = has_flag(field, '0') && !rf_is_null(row, n);
    size_t gap = has_flag(field, '-') ? out->size
                 : with_zeros         ? start + sign_length
                                      : start,
           after = out->size - gap;
    bytes_extend(out, missing);
    memmove(out->data + gap + missing, out->data + gap, after);
    memset(out->data + gap, with_zeros ? '0' : ' ', missing);
    return RF_OK;
}

PER_ROW_TEXT(format_string) {
    if (rf_is_null(row, 0))
        return GIVES_NULL;
    rf_text rest = rf_string(row, 0), plain;
    size_t start = out->size, taken = 0, last = 0;
    while (text_take_part(&rest, PADDED_TEXT("%"), &plain)) {
        append_text(out, plain);
        directive field = take_directive(&rest);
        if (field.conversion == '%' || field.conversion == 'n') {
            bytes_append_char(out, field.conversion == 'n' ? '\n' : '%');
            continue;
        }
        last = has_flag(&field, '<') ? last
               : field.argument >= 0 ? (size_t)field.argument
                                     : ++taken;
        RF_TRY(append_field(call, &field, row, last, out));
        RF_TRY(check_text_size(call, out, start));
    }
    append_text(out, plain);
    return RF_OK;
}

PER_ROW_TEXT(to_json) {
    rf_value value = rf_get(row, 0);
    print_json(out, row.arguments[0].type, &value);
    return RF_OK;
}

#define NUMBER_FORMATS(type)                                                                       \
    OVERLOAD("format_number", "x " type ", places BIGINT", "STRING", format_to_places),            \
        OVERLOAD("format_number", "x " type ", layout STRING", "STRING", format_by_layout)

static const rf_function functions[] = {
    FUNCTION("format_number", "x DOUBLE, places BIGINT", "STRING", format_to_places,
             "The number with commas between thousands and so many places, or by a layout such as "
             "'#,##0.00'. Halves go to the even digit.",
             "format_number(1234567.891, 2) -> 1,234,567.89"),
    OVERLOAD("format_number", "x DOUBLE, layout STRING", "STRING", format_by_layout),
    NUMBER_FORMATS("BIGINT"),
    NUMBER_FORMATS("DECIMAL"),
    FUNCTION(
        "format_string", "format STRING, values OPTIONAL ANY...", "STRING", format_string,
        "Fills in %s, %d, %f, %e, %x, %o, %c and %b, with Java's flags, widths and precisions.",
        "format_string('%s: %05.1f%%', 'load', 7.25D) -> load: 007.3%", .aliases = "printf",
        .flags = RF_SEES_NULLS),
    FUNCTION("to_json", "value ANY", "STRING", to_json, "The value as compact JSON.",
             "to_json(named_struct('a', array(1, 2))) -> {\"a\":[1,2]}"),
};
FUNCTION_SET(formatting_functions, "Text", functions);
