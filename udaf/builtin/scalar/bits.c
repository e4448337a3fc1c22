// Bitwise operators, and integers in other bases. Every integer has 64 bits.
#include "udaf/builtin/scalar/kernel.h"
#include "udaf/text/ascii.h"

#define OF_BITS(name, expression) EVERY_ROW(name, uint64_t, uint64_t, expression)

OF_BITS(bits_and, (a & b))
OF_BITS(bits_or, a | b)
OF_BITS(bits_xor, a ^ b)
OF_BITS(bits_not, ~a)
OF_BITS(shift_left, a << (b & 63))
OF_BITS(shift_right, (int64_t)a >> (b & 63))
OF_BITS(shift_right_unsigned, a >> (b & 63))
OF_BITS(bit_count, __builtin_popcountll(a))
EVERY_ROW_CHECKED(bit_get, uint64_t, a >> (b & 63) & 1, b > 63,
                  rf_fail(call, "a bit's position is from 0 to 63, not %s",
                          shown_argument(call, (rf_row){arguments, i}, 1)))

static rf_status append_in_base(rf_bytes *out, uint64_t value, unsigned base) {
    char digits[64], *first = digits + sizeof digits;
    do
        *--first = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[value % base];
    while (value /= base);
    bytes_append(out, first, digits + sizeof digits - first);
    return RF_OK;
}

PER_ROW_TEXT(binary) { return append_in_base(out, rf_bigint(row, 0), 2); }
PER_ROW_TEXT(hexadecimal) { return append_in_base(out, rf_bigint(row, 0), 16); }

PER_ROW_TEXT(bytes_in_hexadecimal) {
    rf_text text = rf_string(row, 0);
    for (size_t i = 0; i < text.length; i++) {
        append_in_base(out, (uint8_t)text.data[i] / 16, 16);
        append_in_base(out, (uint8_t)text.data[i] % 16, 16);
    }
    return RF_OK;
}

// Too large for any base where the character is no digit.
static int digit_value(char c) {
    return ascii_is_digit(c) ? c - '0' : ascii_is_letter(c) ? ascii_lower(c) - 'a' + 10 : 36;
}

// An odd first digit is a byte of its own.
PER_ROW_TEXT(from_hexadecimal) {
    rf_text text = rf_string(row, 0);
    for (size_t i = 0; i < text.length; i++)
        if (digit_value(text.data[i]) >= 16)
            return GIVES_NULL;
    for (size_t i = 1 - text.length % 2; i < text.length; i += 2)
        bytes_append_char(
            out, (char)((i ? 16 * digit_value(text.data[i - 1]) : 0) + digit_value(text.data[i])));
    return RF_OK;
}

// Numbers are unsigned unless the target base is negative. Reading stops at the first non-digit.
PER_ROW_TEXT(convert_base) {
    rf_text rest = text_without_spaces(rf_string(row, 0));
    int64_t from = rf_bigint(row, 1), to = rf_bigint(row, 2);
    if (from < 2 || from > 36 || to < -36 || to > 36 || (to > -2 && to < 2) || rest.length == 0)
        return GIVES_NULL;
    bool negative = text_take_char(&rest, '-');
    uint64_t value = 0;
    for (size_t i = 0; i < rest.length && digit_value(rest.data[i]) < from; i++)
        if (__builtin_mul_overflow(value, from, &value) ||
            __builtin_add_overflow(value, digit_value(rest.data[i]), &value) ||
            (negative && value > UINT64_C(1) << 63))
            return rf_fail(call, "overflow: %s does not fit in 64 bits",
                           shown_argument(call, row, 0));
    if (to > 0)
        return append_in_base(out, negative ? -value : value, (unsigned)to);
    if (negative || value >> 63)
        bytes_append_char(out, '-');
    return append_in_base(out, value >> 63 ? -value : value, (unsigned)-to);
}

#define BINARY(name, compute, ...)                                                                 \
    FUNCTION(name, "a BIGINT, b BIGINT", "BIGINT", compute, __VA_ARGS__)

static const rf_function functions[] = {
    BINARY("&", bits_and, "The bits set in both.", "6 & 3 -> 2"),
    BINARY("|", bits_or, "The bits set in either.", "6 | 3 -> 7"),
    BINARY("^", bits_xor, "The bits set in just one.", "6 ^ 3 -> 5"),
    FUNCTION("~", "a BIGINT", "BIGINT", bits_not, "Every bit flipped.", "~0 -> -1"),
    BINARY("shiftleft", shift_left, "Shifts a left by b bits (modulo 64).",
           "shiftleft(3, 2) -> 12"),
    BINARY("shiftright", shift_right, "Shifts a right by b bits (modulo 64), keeping its sign.",
           "shiftright(-8, 1) -> -4"),
    BINARY("shiftrightunsigned", shift_right_unsigned,
           "Shifts a right by b bits (modulo 64), filling with zeros.",
           "shiftrightunsigned(8, 1) -> 4"),
    BINARY("bit_get", bit_get, "Bit b of a, counted from 0 at the right.", "bit_get(4, 2) -> 1",
           .aliases = "getbit"),
    FUNCTION("bit_count", "a BIGINT", "BIGINT", bit_count, "How many bits are set.",
             "bit_count(7) -> 3"),
    FUNCTION("bin", "a BIGINT", "STRING", binary, "The number in binary.", "bin(13) -> 1101"),
    FUNCTION("hex", "a BIGINT", "STRING", hexadecimal,
             "A number, or the bytes of a text, in hexadecimal.", "hex(255) -> FF"),
    OVERLOAD("hex", "text STRING", "STRING", bytes_in_hexadecimal),
    OVERLOAD("hex", "bytes BINARY", "STRING", bytes_in_hexadecimal),
    FUNCTION("unhex", "digits STRING", "BINARY", from_hexadecimal,
             "The bytes that hexadecimal digits stand for; NULL if there is another character.",
             "unhex('41FF') -> A\\xFF"),
    FUNCTION("conv", "digits STRING, base BIGINT, new_base BIGINT", "STRING", convert_base,
             "Rewrites a number in another base, from 2 to 36. A negative new base gives a signed "
             "result.",
             "conv('ff', 16, 10) -> 255"),
};
FUNCTION_SET(bit_functions, "Bits and bases", functions);
