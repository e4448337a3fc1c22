// Decodes numbers, one row in each lane and eight characters at a time.
#pragma once

#include "partition/csv/scan/vector/lanes.h"

enum { LONGEST_NUMERAL = 32 };

// The value is magnitude / 10^fraction_digits.
typedef struct {
    lanes magnitude, fraction_digits;
    condition negative, has_mark, sure;
    bool is_one_word; // in every lane
} numeral_lanes;

// A mask of the bytes after the one that was found. Where several were, one of them stays among
// the digits and fails there.
ALWAYS_INLINE lanes bytes_after(lanes found) { return -(found << 8); }

// Up to eight characters of a numeral.
typedef struct {
    lanes digits, fraction_digits; // right-aligned, without the decimal mark
    condition has_mark;
} numeral_word;

ALWAYS_INLINE numeral_word read_word(lanes word, lanes count, char mark) {
    lanes digits = right_aligned(word ^ EACH_BYTE('0'), count);
    if (!mark)
        return (numeral_word){.digits = digits};
    lanes marks = find_bytes(digits, (char)(mark ^ '0')), fraction = bytes_after(marks);
    condition has_mark = ~is_equal(marks, 0);
    lanes closed_up = (digits & fraction) | (digits << 8 & ~fraction);
    return (numeral_word){choose(has_mark, closed_up, digits), count_bytes(fraction), has_mark};
}

ALWAYS_INLINE void append_word(numeral_lanes *number, lanes text, lanes count, char mark) {
    numeral_word word = read_word(text, count, mark);
    lanes power = lanes_power_of_ten(less_one_if(word.has_mark, count));
    lanes upper = lanes_multiply(number->magnitude >> 32, power);
    number->magnitude =
        (upper << 32) + lanes_multiply(number->magnitude, power) + lanes_from_digits(word.digits);
    number->fraction_digits += word.fraction_digits + only_if(number->has_mark, count);
    condition fits_64_bits = is_less(upper, 0xf0000000);
    number->sure &= is_faultless(digit_faults(word.digits)) & fits_64_bits &
                    ~(number->has_mark & word.has_mark);
    number->has_mark |= word.has_mark;
}

// Reads the first `length` bytes as a sign and digits, with a decimal mark unless `mark` is 0.
ALWAYS_INLINE numeral_lanes read_numerals(const field_lanes *fields, lanes length, char mark,
                                          bool declared) {
    lanes first = byte_at(fields->head, 0);
    condition negative = is_equal(first, '-'), has_plus = is_equal(first, '+');
    condition has_sign = negative | has_plus;
    lanes head = choose(has_sign, fields->head >> 8, fields->head);
    numeral_word word = read_word(head, less_one_if(has_sign, lanes_clamp(length, 0, 8)), mark);
    numeral_lanes number = {.magnitude = lanes_from_digits(word.digits),
                            .fraction_digits = word.fraction_digits,
                            .negative = negative,
                            .has_mark = word.has_mark,
                            .sure = is_faultless(digit_faults(word.digits)),
                            .is_one_word = fields->is_one_word || !lanes_bits(is_more(length, 8))};
    if (!number.is_one_word) {
        int offset = 8;
        do {
            lanes text = word_at(fields, offset), count = lanes_clamp(length - offset, 0, 8);
            if (mark && lanes_bits(~number.has_mark & is_more(count, 0)))
                append_word(&number, text, count, mark);
            else
                append_word(&number, text, count, 0);
            offset += 8;
        } while (offset < LONGEST_NUMERAL && lanes_bits(is_more(length, offset)));
        number.sure &= is_less(length, LONGEST_NUMERAL) &
                       (number.has_mark |
                        (is_more(number.magnitude, -1) & ~has_plus)); // as a phone number has
    }

    lanes unsigned_length = less_one_if(has_sign, length);
    condition is_long = is_more(unsigned_length, 1);
    number.sure &= is_long | (is_equal(unsigned_length, 1) & ~number.has_mark);
    if (!declared) // a 0 before another digit
        number.sure &= ~(is_equal(head & 0xf0ff, 0x3030) & is_long);
    return number;
}

ALWAYS_INLINE decoded_lanes decode_bigints(const field_lanes *fields, bool declared) {
    numeral_lanes number = read_numerals(fields, fields->length, 0, declared);
    return (decoded_lanes){negated_if(number.negative, number.magnitude), number.sure};
}

// For exponents from 0 to 16; others count as the nearest of those.
ALWAYS_INLINE lanes large_power_of_ten(lanes exponent) {
    return lanes_multiply(lanes_power_of_ten(lanes_clamp(exponent, 0, 8)),
                          lanes_power_of_ten(lanes_clamp(exponent - 8, 0, 8)));
}

// The unscaled value, where it fits 64 bits with room to spare.
ALWAYS_INLINE decoded_lanes decode_decimals(const field_lanes *fields, char mark, bool declared,
                                            const rf_type *type) {
    numeral_lanes number = read_numerals(fields, fields->length, mark, declared);
    lanes zeros = type->scale - number.fraction_digits;
    lanes limit = large_power_of_ten((uint64_t)MIN(type->precision, 18) - zeros);
    lanes value = number.magnitude * large_power_of_ten(zeros);
    condition fits = is_more(number.magnitude, -1) & lanes_more(limit, number.magnitude);
    return (decoded_lanes){negated_if(number.negative, value),
                           number.sure & fits & is_more(zeros, -1) & is_less(zeros, 17)};
}

// For values under 2^52.
ALWAYS_INLINE real_lanes to_reals(lanes value) {
    return (real_lanes)(value | 0x4330000000000000) - 0x1p52;
}

// magnitude * 10^exponent, worked out to about 90 bits. That decides the rounding unless the
// product lies that close to half way between two doubles.
ALWAYS_INLINE decoded_lanes scale_by_power(lanes magnitude, lanes exponent) {
    lanes in_range = lanes_clamp(exponent, -WIDEST_POWER, WIDEST_POWER);
    field_span entries[LANE_COUNT];
    store_spans(entries, (in_range + WIDEST_POWER) * sizeof(double_pair));
    real_lanes power = (real_lanes)lanes_gather((const char *)&powers_of_ten->high, entries);
    real_lanes power_rest = (real_lanes)lanes_gather((const char *)&powers_of_ten->low, entries);

    real_lanes upper = to_reals(magnitude >> 32) * 0x1p32, lower = to_reals(magnitude & UINT32_MAX);
    real_lanes factor = upper + lower, factor_rest = lower - (factor - upper);

    real_lanes product = factor * power, margin = product * 0x1p-85;
    real_lanes rest = lanes_fused(factor, power, -product);
    rest += factor * power_rest + factor_rest * power;
    lanes above = (lanes)(product + (rest + margin)), below = (lanes)(product + (rest - margin));
    return (decoded_lanes){above, lanes_equal(above, below) & lanes_equal(in_range, exponent)};
}

// The exponent at the end of each field, or 0. `length` becomes that of what stands before it.
ALWAYS_INLINE decoded_lanes read_exponents(const field_lanes *fields, lanes *length) {
    lanes word = last_word(fields), lower_case = word | EACH_BYTE(0x20);
    lanes fortran = find_bytes(lower_case, 'd'), letters = find_bytes(lower_case, 'e') | fortran;
    condition absent = is_equal(letters, 0);
    lanes count = count_bytes(bytes_after(letters));
    *length = less_one_if(~absent, *length - count);

    lanes first = lanes_shift_right(word, 64 - (count << 3)) & 0xff;
    condition negative = is_equal(first, '-'), has_sign = negative | is_equal(first, '+');
    count = less_one_if(has_sign, count);
    lanes digits = (word ^ EACH_BYTE('0')) & right_aligned(~lanes_of(0), count);
    condition well_formed =
        is_more(count, 0) & is_faultless(digit_faults(digits)) & (has_sign | is_equal(fortran, 0));
    return (decoded_lanes){only_if(well_formed, negated_if(negative, lanes_from_digits(digits))),
                           well_formed | absent};
}

ALWAYS_INLINE decoded_lanes decode_doubles(const field_lanes *fields, char mark, bool declared,
                                           bool with_exponents) {
    lanes length = fields->length;
    decoded_lanes exponent = {0};
    if (with_exponents)
        exponent = read_exponents(fields, &length);
    numeral_lanes number = read_numerals(fields, length, mark, declared);
    condition sure = with_exponents ? number.sure & exponent.sure : number.sure;
    if (with_exponents && !declared && UNLIKELY(lanes_bits(~number.has_mark))) // 12E3 may be a code
        sure &=
            number.has_mark | is_less(number.magnitude, 10) | lanes_equal(length, fields->length);
    lanes sign = only_if(number.negative, lanes_of(UINT64_C(1) << 63));

    // The quotient of two exact doubles is rounded correctly.
    lanes places = number.fraction_digits - exponent.value;
    if ((number.is_one_word && !with_exponents) ||
        !lanes_bits(sure & ~(is_equal(number.magnitude >> 52, 0) & is_less(places, 9) &
                             is_more(places, -1)))) {
        real_lanes quotient = to_reals(number.magnitude) / to_reals(lanes_power_of_ten(places));
        return (decoded_lanes){(lanes)quotient | sign, sure};
    }
    decoded_lanes scaled = scale_by_power(number.magnitude, -places);
    // From 2^53 on, a number that is written out may lose whole digits.
    condition is_exact = is_less(scaled.value, 0x4340000000000000);
    if (with_exponents)
        is_exact |= ~is_equal(exponent.value, 0);
    return (decoded_lanes){scaled.value | sign, sure & scaled.sure & is_exact};
}
