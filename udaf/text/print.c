// Digits are handled eight at a time in one register, and stored past the text's end if need be.
#include "udaf/text/print.h"

#include "udaf/text/ascii.h"
#include "udaf/text/charconv.h"
#include "udaf/text/date_parts.h"
#include "udaf/text/digits.h"

#include <math.h>
#include <stdlib.h>

const uint64_t powers_of_five[] = {1,
                                   5,
                                   25,
                                   125,
                                   625,
                                   3125,
                                   15625,
                                   78125,
                                   390625,
                                   1953125,
                                   9765625,
                                   48828125,
                                   244140625,
                                   1220703125,
                                   6103515625,
                                   30517578125,
                                   152587890625,
                                   762939453125,
                                   3814697265625,
                                   19073486328125,
                                   95367431640625,
                                   476837158203125,
                                   2384185791015625,
                                   11920928955078125,
                                   59604644775390625,
                                   298023223876953125,
                                   1490116119384765625};

// The four digits of each number below 10,000: one in each byte, the leading one in the lowest.
static uint32_t four_digits[10000];

__attribute__((constructor)) static void fill_four_digits(void) {
    for (uint32_t n = 0; n < COUNT_OF(four_digits); n++)
        four_digits[n] = n / 1000 | n / 100 % 10 << 8 | n / 10 % 10 << 16 | n % 10 << 24;
}

ALWAYS_INLINE uint64_t eight_digits(uint64_t value) {
    uint32_t high = (uint32_t)value / 10000;
    return four_digits[high] | (uint64_t)four_digits[(uint32_t)value - high * 10000] << 32;
}

// The last `count` of eight digits.
ALWAYS_INLINE char *put_last_digits(char *out, uint64_t digits, unsigned count) {
    digits = (digits | EACH_BYTE('0')) >> (64 - 8 * count);
    memcpy(out, &digits, 8);
    return out + count;
}

ALWAYS_INLINE char *put_padded(char *out, uint64_t value, unsigned width) {
    return put_last_digits(out, eight_digits(value), width);
}

ALWAYS_INLINE char *put_short(char *out, uint64_t value) {
    uint64_t digits = eight_digits(value);
    return put_last_digits(out, digits, 8 - __builtin_ctzll(digits | UINT64_C(1) << 56) / 8);
}

// Eight digits less the zeros at their end, but at least one.
ALWAYS_INLINE char *put_fraction(char *out, uint64_t value) {
    uint64_t digits = eight_digits(value);
    return put_last_digits(out, digits, 8) - __builtin_clzll(digits | 1) / 8;
}

ALWAYS_INLINE char *put_unsigned(char *out, uint64_t value) {
    if (LIKELY(value < TEN_TO_8))
        return put_short(out, value);
    uint64_t high = value / TEN_TO_8;
    if (high < TEN_TO_8)
        out = put_short(out, high);
    else
        out = put_padded(put_short(out, high / TEN_TO_8), high % TEN_TO_8, 8);
    return put_padded(out, value % TEN_TO_8, 8);
}

ALWAYS_INLINE char *put_sign(char *out, bool negative) {
    *out = '-';
    return out + negative;
}

char *print_bigint(char *out, int64_t value) {
    return put_unsigned(put_sign(out, value < 0), value < 0 ? -(uint64_t)value : (uint64_t)value);
}

char *print_padded(char *out, uint32_t value, unsigned width) {
    return put_padded(out, value % TEN_TO_8, width);
}

// The value is units / 10^places. There are 16 or 17 digits, which may end in zeros.
typedef struct {
    uint64_t units;
    unsigned places;
} shortest_digits;

#define LEAST_QUICK_DOUBLE 0x1p-32

// For magnitudes from LEAST_QUICK_DOUBLE up to PLAIN_DOUBLES_END, but for powers of two below
// LEAST_PLAIN_DOUBLE. All of it is exact in 128 bits.
ALWAYS_INLINE shortest_digits shortest_digits_of(double magnitude) {
    uint64_t raw;
    memcpy(&raw, &magnitude, sizeof raw);
    uint64_t mantissa = (raw & ((UINT64_C(1) << 52) - 1)) | UINT64_C(1) << 52;
    unsigned shift = 1075 - (unsigned)(raw >> 52);
    unsigned places = places_for_gap(shift);
    uint64_t gap = powers_of_five[places];
    unsigned bits = (shift - places) & 63;
    unsigned __int128 scaled = (unsigned __int128)mantissa * gap;
    uint64_t units = (uint64_t)(scaled >> bits), one = UINT64_C(1) << bits;
    uint64_t rest = (uint64_t)scaled & (one - 1);
    uint64_t last = units % 10, past_ten = last * one + rest;
    uint64_t down = 2 * past_ten < gap, up = 2 * (10 * one - past_ten) < gap;
    uint64_t to_nearest = 2 * rest + (units & 1) > one, to_ten = 10 * up - last;
    return (shortest_digits){units + (to_nearest ^ ((to_nearest ^ to_ten) & -(down | up))), places};
}

// Of the last sixteen digits.
ALWAYS_INLINE unsigned trailing_zeros(uint64_t middle, uint64_t last) {
    return LIKELY(last) ? __builtin_clzll(last) / 8 : middle ? 8 + __builtin_clzll(middle) / 8 : 16;
}

static char *put_plain_double(char *out, double magnitude) {
    shortest_digits shortest = shortest_digits_of(magnitude);
    out = put_unsigned(out, (uint64_t)(int64_t)magnitude);
    *out++ = '.';
    // Three words of digits end at the last place, so the fraction is found with no branch.
    uint64_t upper = shortest.units / TEN_TO_8, last = eight_digits(shortest.units % TEN_TO_8);
    uint64_t middle = eight_digits(upper % TEN_TO_8);
    uint64_t digits[6] = {upper / TEN_TO_8 << 56 | EACH_BYTE('0'), middle | EACH_BYTE('0'),
                          last | EACH_BYTE('0')};
    memcpy(out, (const char *)digits + 24 - shortest.places, 24);
    return out + MAX((int)shortest.places - (int)trailing_zeros(middle, last), 1);
}

static char *put_small_double(char *out, double magnitude) {
    shortest_digits shortest = shortest_digits_of(magnitude);
    unsigned is_shorter = shortest.units < TEN_TO_8 * TEN_TO_8;
    uint64_t units = shortest.units * (1 + 9 * is_shorter), upper = units / TEN_TO_8;
    uint64_t middle = eight_digits(upper % TEN_TO_8), last = eight_digits(units % TEN_TO_8);
    out[0] = (char)('0' + upper / TEN_TO_8);
    out[1] = '.';
    unsigned zeros = trailing_zeros(middle, last);
    out = put_last_digits(put_last_digits(out + 2, middle, 8), last, 8) - zeros - (zeros == 16);
    return put_padded(stpcpy(out, "e-"), shortest.places + is_shorter - 16, 2);
}

static char *put_rare_double(char *out, double magnitude) {
    if (isnan(magnitude))
        return stpcpy(out, "NaN");
    if (isinf(magnitude))
        return stpcpy(out, "Infinity");
    if (magnitude != 0 && (magnitude < 1e-4 || magnitude >= 1e16))
        return charconv_print_scientific(out, magnitude);
    uint64_t whole = (uint64_t)magnitude; // doubles this large are whole or halves
    return stpcpy(put_unsigned(out, whole), (double)whole == magnitude ? ".0" : ".5");
}

char *print_double(char *out, double value) {
    double magnitude = fabs(value);
    out = put_sign(out, signbit(value) && !isnan(value));
    if (magnitude >= LEAST_PLAIN_DOUBLE && magnitude < PLAIN_DOUBLES_END)
        return put_plain_double(out, magnitude);
    uint64_t raw;
    memcpy(&raw, &value, sizeof raw);
    bool is_power_of_two = raw << 12 == 0;
    if (magnitude >= LEAST_QUICK_DOUBLE && magnitude < LEAST_PLAIN_DOUBLE && !is_power_of_two)
        return put_small_double(out, magnitude);
    return put_rare_double(out, magnitude);
}

char *print_double_as_java(char *out, double value) {
    double magnitude = fabs(value);
    if (!isfinite(value) || value == 0 || (magnitude >= 1e-3 && magnitude < 1e7))
        return print_double(out, value);
    *charconv_print_scientific(out, value) = '\0';
    char *end = strchr(out, 'e');
    long exponent = strtol(end + 1, NULL, 10);
    return print_bigint(stpcpy(end, strchr(out, '.') ? "E" : ".0E"), exponent);
}

static char *put_wide_unsigned(char *out, unsigned __int128 value) {
    if (value >> 64 == 0)
        return put_unsigned(out, (uint64_t)value);
    return put_padded(put_wide_unsigned(out, value / TEN_TO_8), (uint64_t)(value % TEN_TO_8), 8);
}

char *print_decimal(char *out, rf_int128 value, unsigned scale) {
    unsigned __int128 magnitude = value < 0 ? -(unsigned __int128)value : (unsigned __int128)value;
    out = put_sign(out, value < 0);
    if (scale == 0)
        return put_wide_unsigned(out, magnitude);
    if (scale <= 8 && magnitude >> 64 == 0) {
        uint64_t small = (uint64_t)magnitude, one = power_of_ten(scale);
        out = put_unsigned(out, small / one);
        *out++ = '.';
        return put_padded(out, small % one, scale);
    }
    char digits[2 * PRINT_ROOM];
    char *first = (char *)memset(digits, '0', PRINT_ROOM) + PRINT_ROOM;
    const char *point = put_wide_unsigned(first, magnitude) - scale;
    const char *start = MIN(first, point - 1);
    out = mempcpy(out, start, point - start);
    *out++ = '.';
    return mempcpy(out, point, scale);
}

char *print_date(char *out, int64_t date) {
    rf_civil_date civil = date_to_civil(date);
    uint32_t year = (uint32_t)abs(civil.year);
    if (UNLIKELY(civil.year < 0 || year > 9999)) {
        *out++ = civil.year < 0 ? '-' : '+';
        if (year > 9999)
            out = put_short(out, year / 10000);
        year %= 10000;
    }
    uint64_t year_and_month = four_digits[year] | (uint64_t)four_digits[civil.month * 10] << 32;
    year_and_month |= load_word("0000-00-");
    memcpy(out, &year_and_month, sizeof year_and_month);
    return put_last_digits(out + 8, (uint64_t)four_digits[civil.day] << 32, 2);
}

static char *put_time_of_day(char *out, uint64_t micros) {
    uint32_t seconds = (uint32_t)(micros / MICROS_PER_SECOND);
    uint64_t spaced = seconds / 3600 * 1000000 + seconds / 60 % 60 * 1000 + seconds % 60;
    out = put_last_digits(out, eight_digits(spaced) | load_word("00:00:00"), 8);
    if (micros % MICROS_PER_SECOND == 0)
        return out;
    *out++ = '.';
    return put_fraction(out, micros % MICROS_PER_SECOND * 100);
}

char *print_timestamp(char *out, int64_t timestamp) {
    out = print_date(out, date_of(timestamp));
    *out++ = ' ';
    return put_time_of_day(out, time_of_day(timestamp));
}

static char *print_interval(char *out, rf_kind kind, int64_t length) {
    uint64_t size = length < 0 ? -(uint64_t)length : (uint64_t)length;
    uint64_t unit = kind == RF_MONTHS ? 12 : MICROS_PER_DAY;
    out = put_unsigned(put_sign(stpcpy(out, "INTERVAL '"), length < 0), size / unit);
    if (size % unit == 0)
        return stpcpy(out, kind == RF_MONTHS ? "' YEAR" : "' DAY");
    if (kind == RF_MONTHS)
        return stpcpy(put_short(stpcpy(out, "-"), size % unit), "' YEAR TO MONTH");
    return stpcpy(put_time_of_day(stpcpy(out, " "), size % unit), "' DAY TO SECOND");
}

char *print_fixed_width(char *out, const rf_type *type, const rf_value *value) {
    switch (type->kind) {
    case RF_BOOLEAN:
        return stpcpy(out, value->boolean ? "true" : "false");
    case RF_BIGINT:
        return print_bigint(out, value->bigint);
    case RF_DOUBLE:
        return print_double(out, value->real);
    case RF_DECIMAL:
        return print_decimal(out, value->decimal, type->scale);
    case RF_DATE:
        return print_date(out, value->bigint);
    case RF_TIMESTAMP:
        return print_timestamp(out, value->bigint);
    case RF_MONTHS:
    case RF_DURATION:
        return print_interval(out, type->kind, value->bigint);
    default:
        return out;
    }
}

// Bytes that are not printable ASCII, and the backslash, become \xHH.
static void print_binary(rf_bytes *out, rf_text bytes) {
    static const char digits[] = "0123456789ABCDEF";
    for (size_t i = 0; i < bytes.length; i++) {
        unsigned char c = bytes.data[i];
        if (c >= ' ' && c <= '~' && c != '\\')
            bytes_append_char(out, (char)c);
        else
            bytes_append(out, (char[]){'\\', 'x', digits[c / 16], digits[c % 16]}, 4);
    }
}

void print_value(rf_bytes *out, const rf_type *type, const rf_value *value) {
    if (type_is_binary(type)) {
        print_binary(out, value->text);
    } else if (type->kind == RF_STRING) {
        bytes_append(out, value->text.data, value->text.length);
    } else if (type_is_nested(type)) {
        print_json(out, type, value);
    } else {
        char *start = bytes_reserve(out, PRINT_ROOM);
        out->size += print_fixed_width(start, type, value) - start;
    }
}

void print_json_string(rf_bytes *out, rf_text text) {
    static const char escaped[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
    size_t written = 0;
    bytes_append_char(out, '"');
    for (size_t i = 0; i < text.length; i++) {
        unsigned char c = text.data[i];
        if (LIKELY(c >= ' ' && c != '"' && c != '\\'))
            continue;
        bytes_append(out, text.data + written, i - written);
        written = i + 1;
        const char *known = memchr(escaped, c, sizeof escaped - 1);
        if (known)
            bytes_append(out, (char[]){'\\', letters[known - escaped]}, 2);
        else
            bytes_printf(out, "\\u%04x", c);
    }
    if (written < text.length)
        bytes_append(out, text.data + written, text.length - written);
    bytes_append_char(out, '"');
}

static void print_as_json_string(rf_bytes *out, const rf_type *type, const rf_value *value) {
    if (type->kind == RF_STRING && !type_is_binary(type)) {
        print_json_string(out, value->text);
    } else if (type_is_nested(type) || type_is_binary(type)) {
        rf_bytes text = {0};
        print_value(&text, type, value);
        print_json_string(out, bytes_text(&text));
        bytes_release(&text);
    } else {
        bytes_append_char(out, '"');
        print_value(out, type, value);
        bytes_append_char(out, '"');
    }
}

static void print_json_items(rf_bytes *out, const rf_type *type, rf_items items) {
    bytes_append_char(out, type->kind == RF_ARRAY ? '[' : '{');
    for (size_t i = 0; i < items.count; i++) {
        if (i > 0)
            bytes_append_char(out, ',');
        if (type->kind == RF_MAP)
            print_as_json_string(out, type->children[0], &items.values[i++]);
        else if (type->kind == RF_STRUCT)
            print_json_string(out, text_of(type->field_names[i]));
        if (type->kind != RF_ARRAY)
            bytes_append_char(out, ':');
        print_json(out, type_of_item(type, i), &items.values[i]);
    }
    bytes_append_char(out, type->kind == RF_ARRAY ? ']' : '}');
}

void print_json(rf_bytes *out, const rf_type *type, const rf_value *value) {
    if (value->is_null)
        bytes_append_string(out, "null");
    else if (type_is_nested(type))
        print_json_items(out, type, value->items);
    else if (type->kind == RF_DOUBLE ? isfinite(value->real)
                                     : type_is_number(type) || type->kind == RF_BOOLEAN)
        print_value(out, type, value);
    else // JSON has no dates, and no NaN
        print_as_json_string(out, type, value);
}
