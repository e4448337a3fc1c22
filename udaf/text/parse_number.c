// Text to numbers.
#include "udaf/text/parse_number.h"

#include "udaf/base/memory.h"
#include "udaf/text/ascii.h"
#include "udaf/text/charconv.h"

#include <math.h>
#include <stdio.h>

enum { EXPONENT_CAP = 1000000000 };

// A number taken apart: -12.50e3.
typedef struct {
    bool negative;
    rf_text whole, fraction;
    const char *exponent_letter; // NULL without an exponent
    int64_t exponent;
} numeral;

static bool take_sign(rf_text *rest) {
    if (text_take_char(rest, '-'))
        return true;
    text_take_char(rest, '+');
    return false;
}

static bool take_exponent(rf_text rest, numeral *number) {
    char letter = ascii_lower(rest.data[0]);
    // Fortran leaves out the letter to make room for a third digit: 0.25-100.
    bool lacks_letter = (letter == '-' || letter == '+') && rest.length == 4 &&
                        rest.data[1] != '0' && number->whole.length <= 1 &&
                        number->fraction.length >= 2;
    if (letter != 'e' && letter != 'd' && !lacks_letter)
        return false;
    number->exponent_letter = rest.data;
    text_advance(&rest, !lacks_letter);
    bool negative = take_sign(&rest);
    rf_text digits = text_take_digits(&rest);
    int64_t exponent = 0;
    for (size_t i = 0; i < digits.length; i++)
        exponent = MIN(exponent * 10 + (digits.data[i] - '0'), EXPONENT_CAP);
    number->exponent = negative ? -exponent : exponent;
    // Fortran always writes the sign; without it, 12D3 is more likely a code than a number.
    bool has_sign = digits.data - number->exponent_letter == 2;
    return digits.length > 0 && rest.length == 0 &&
           (letter == 'e' || has_sign || number->fraction.data);
}

static bool split_numeral(rf_text rest, numeral *number) {
    *number = (numeral){.negative = take_sign(&rest)};
    number->whole = text_take_digits(&rest);
    if (text_take_char(&rest, '.'))
        number->fraction = text_take_digits(&rest);
    if (number->whole.length + number->fraction.length == 0)
        return false;
    return rest.length == 0 || take_exponent(rest, number);
}

static int numeral_digit(const numeral *number, size_t index) {
    size_t whole = number->whole.length;
    return (index < whole ? number->whole.data[index] : number->fraction.data[index - whole]) - '0';
}

bool parse_bigint(rf_text text, int64_t *value) {
    bool negative = take_sign(&text);
    uint64_t magnitude = 0;
    for (size_t i = 0; i < text.length; i++) {
        if (!ascii_is_digit(text.data[i]) || magnitude > (uint64_t)INT64_MAX / 10)
            return false;
        magnitude = magnitude * 10 + (uint64_t)(text.data[i] - '0');
    }
    if (text.length == 0 || magnitude > (uint64_t)INT64_MAX + negative)
        return false;
    *value = (int64_t)(negative ? 0 - magnitude : magnitude);
    return true;
}

static bool parse_non_finite(rf_text text, double *value) {
    bool negative = take_sign(&text);
    if (text_is_word(text, "nan"))
        *value = NAN;
    else if (text_is_word(text, "inf") || text_is_word(text, "infinity"))
        *value = negative ? -INFINITY : INFINITY;
    else
        return false;
    return true;
}

static bool parse_fortran_double(rf_text text, size_t letter_index, double *value) {
    char *copy = memory_allocate(text.length + 1);
    char *end = mempcpy(copy, text.data, letter_index);
    *end++ = 'e';
    text_advance(&text, letter_index + ascii_is_letter(text.data[letter_index]));
    end = mempcpy(end, text.data, text.length);
    bool parsed = charconv_parse_double(copy, end, value);
    memory_free(copy);
    return parsed;
}

bool parse_double(rf_text text, double *value) {
    numeral number;
    if (!split_numeral(text, &number))
        return parse_non_finite(text, value);
    text_take_char(&text, '+');
    if (number.exponent_letter && ascii_lower(*number.exponent_letter) != 'e')
        return parse_fortran_double(text, (size_t)(number.exponent_letter - text.data), value);
    return charconv_parse_double(text.data, text.data + text.length, value);
}

bool double_lost_digits(rf_text text, double value) {
    if (value != 0 && fabs(value) < 0x1p53)
        return false;
    rf_text rest = text;
    take_sign(&rest);
    rf_text whole = text_take_digits(&rest);
    rf_text fraction = text_take_char(&rest, '.') ? text_take_digits(&rest) : (rf_text){0};
    if (whole.length + fraction.length == 0) // nan or inf
        return false;
    if (value == 0) {
        while (text_take_char(&whole, '0') || text_take_char(&fraction, '0')) {
        }
        return whole.length + fraction.length > 0;
    }
    if (isinf(value) || rest.length > 0)
        return isinf(value);
    if (fraction.length == 0 && fabs(value) >= 0x1p63) // printed as a double is, or else an id
        return true;
    char exact[320];
    snprintf(exact, sizeof exact, "%.0f", fabs(value));
    return !text_equal(whole, text_of(exact));
}

bool parse_decimal(rf_text text, const rf_type *type, rf_int128 *value, bool *rounded) {
    numeral number;
    if (!split_numeral(text, &number))
        return false;
    rf_int128 tenth_of_limit = 1;
    for (int i = 1; i < type->precision; i++)
        tenth_of_limit *= 10;

    int64_t digit_count = (int64_t)(number.whole.length + number.fraction.length);
    int64_t kept = (int64_t)number.whole.length + number.exponent + type->scale;
    rf_int128 magnitude = 0;
    for (int64_t i = 0; i < kept && (i < digit_count || magnitude != 0); i++) {
        if (magnitude >= tenth_of_limit)
            return false;
        magnitude = magnitude * 10 + (i < digit_count ? numeral_digit(&number, (size_t)i) : 0);
    }
    *rounded = false;
    for (int64_t i = MAX(kept, 0); i < digit_count; i++)
        *rounded |= numeral_digit(&number, (size_t)i) != 0;
    if (kept >= 0 && kept < digit_count && numeral_digit(&number, (size_t)kept) >= 5)
        magnitude++;
    *value = number.negative ? -magnitude : magnitude;
    return magnitude < tenth_of_limit * 10;
}
