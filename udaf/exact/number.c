// Schoolbook arithmetic on 32-bit digits. Most numbers have fewer than ten.
#include "udaf/exact/number.h"

#include "udaf/value/calendar.h"

#include <math.h>

static void trim(exact_number *number) {
    while (number->count > 0 && number->digits[number->count - 1] == 0)
        number->count--;
    int zeros = 0;
    while (zeros < number->count && number->digits[zeros] == 0)
        zeros++;
    number->count -= zeros;
    number->exponent += zeros;
    for (int i = 0; zeros > 0 && i < number->count; i++)
        number->digits[i] = number->digits[i + zeros];
    number->negative &= number->count > 0;
}

void exact_from_integer(exact_number *number, rf_int128 value, int power) {
    uint128 magnitude = int128_magnitude(value);
    number->negative = value < 0;
    number->exponent = (int)floor_divide(power, EXACT_DIGIT_BITS);
    int shift = power - number->exponent * EXACT_DIGIT_BITS;
    number->digits[0] = (uint32_t)magnitude << shift;
    number->count = 1;
    for (magnitude >>= EXACT_DIGIT_BITS - shift; magnitude; magnitude >>= EXACT_DIGIT_BITS)
        number->digits[number->count++] = (uint32_t)magnitude;
    trim(number);
}

void exact_from_double(exact_number *number, double value) {
    int power = 0;
    int64_t mantissa = double_mantissa(value, &power);
    exact_from_integer(number, mantissa, power);
}

void exact_from_loose_digits(exact_number *number, const int64_t *digits, int count, int exponent) {
    int64_t carry = 0;
    for (int i = 0; i <= count; i++) {
        carry += i < count ? digits[i] : 0;
        number->digits[i] = (uint32_t)carry;
        carry >>= EXACT_DIGIT_BITS;
    }
    number->count = count + 1;
    number->exponent = exponent;
    number->negative = carry < 0;
    if (number->negative) {
        carry = 0;
        for (int i = 0; i <= count; i++) {
            carry -= number->digits[i];
            number->digits[i] = (uint32_t)carry;
            carry >>= EXACT_DIGIT_BITS;
        }
    }
    trim(number);
}

static int64_t signed_digit(const exact_number *number, int place) {
    int index = place - number->exponent;
    int64_t digit = index >= 0 && index < number->count ? number->digits[index] : 0;
    return number->negative ? -digit : digit;
}

void exact_add_multiple(exact_number *result, const exact_number *a, const exact_number *b,
                        int64_t factor) {
    const exact_number *left = a->count ? a : b, *right = b->count ? b : a;
    int first = MIN(left->exponent, right->exponent);
    int end = MAX(left->exponent + left->count, right->exponent + right->count);
    int64_t digits[EXACT_CAPACITY];
    for (int place = first; place < end; place++)
        digits[place - first] = signed_digit(a, place) + factor * signed_digit(b, place);
    exact_from_loose_digits(result, digits, end - first, first);
}

void exact_add(exact_number *result, const exact_number *a, const exact_number *b) {
    exact_add_multiple(result, a, b, 1);
}

void exact_subtract(exact_number *result, const exact_number *a, const exact_number *b) {
    exact_add_multiple(result, a, b, -1);
}

void exact_multiply(exact_number *result, const exact_number *a, const exact_number *b) {
    result->negative = a->negative != b->negative;
    result->exponent = a->exponent + b->exponent;
    result->count = a->count + b->count;
    memset(result->digits, 0, sizeof(uint32_t) * (size_t)b->count);
    for (int i = 0; i < a->count; i++) {
        uint64_t carry = 0;
        for (int j = 0; j < b->count; j++) {
            carry += (uint64_t)a->digits[i] * b->digits[j] + result->digits[i + j];
            result->digits[i + j] = (uint32_t)carry;
            carry >>= EXACT_DIGIT_BITS;
        }
        result->digits[i + b->count] = (uint32_t)carry;
    }
    trim(result);
}

// The first 128 bits of a number that is not 0, and the power of two of the last of them.
static uint128 leading_bits(const exact_number *number, int *power) {
    uint128 bits = 0;
    for (int i = number->count - 1; i >= number->count - 4; i--)
        bits = bits << EXACT_DIGIT_BITS | (i >= 0 ? number->digits[i] : 0);
    int shift = __builtin_clz(number->digits[number->count - 1]);
    uint64_t next = number->count > 4 ? number->digits[number->count - 5] : 0;
    *power = (number->exponent + number->count - 4) * EXACT_DIGIT_BITS - shift;
    return bits << shift | next >> (EXACT_DIGIT_BITS - shift);
}

// The size of the ratio as quotient * 2^power, good for rounding to 53 bits or fewer: 62 or 63
// bits, which end in 8 zeros only if they are exact.
static uint64_t divide(const exact_number *dividend, const exact_number *divisor, int *power) {
    enum { MARGIN = 4, LAST_BITS = 0xff };
    int dividend_power = 0, divisor_power = 0;
    uint128 top = leading_bits(dividend, &dividend_power) >> 2;
    uint64_t estimate = (uint64_t)(top / (uint64_t)(leading_bits(divisor, &divisor_power) >> 64));
    *power = dividend_power + 2 - divisor_power - 64;
    if (((estimate + MARGIN) & LAST_BITS) > 2 * MARGIN)
        return estimate;
    // Too close to a rounding boundary to tell: multiply back, to see which side the ratio is on.
    uint64_t boundary = (estimate + MARGIN) & ~(uint64_t)LAST_BITS;
    exact_number quotient, product, remainder;
    exact_from_integer(&quotient, boundary, *power);
    exact_multiply(&product, &quotient, divisor);
    product.negative = dividend->negative;
    exact_subtract(&remainder, dividend, &product);
    if (remainder.count == 0)
        return boundary;
    return remainder.negative == dividend->negative ? boundary + 1 : boundary - 1;
}

// bits * 2^power to nearest, ties to even, where bits has 62 or 63 of them.
static double round_bits(uint64_t bits, int power) {
    int dropped = MAX(64 - __builtin_clzll(bits) - 53, -1074 - power);
    if (dropped > 63)
        return 0;
    uint64_t half = (uint64_t)1 << (dropped - 1);
    uint64_t kept = (bits + half - 1 + (bits >> dropped & 1)) >> dropped;
    return ldexp((double)kept, power + dropped);
}

double exact_ratio(const exact_number *dividend, const exact_number *divisor) {
    if (dividend->count == 0)
        return 0;
    int power = 0;
    uint64_t quotient = divide(dividend, divisor, &power);
    double size = round_bits(quotient, power);
    return dividend->negative != divisor->negative ? -size : size;
}

double exact_mean(const exact_number *sum, int64_t count) {
    exact_number divisor;
    exact_from_integer(&divisor, count, 0);
    return exact_ratio(sum, &divisor);
}

double exact_root_of_ratio(const exact_number *dividend, const exact_number *divisor) {
    if (dividend->count == 0)
        return 0;
    int power = 0;
    uint64_t quotient = divide(dividend, divisor, &power);
    int odd = power & 1;
    return ldexp(sqrt(round_bits(quotient, odd)), (power - odd) / 2);
}
