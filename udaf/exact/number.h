// Binary fractions without rounding, for the last steps from exact sums to a result.
#pragma once

#include "udaf/base/base.h"

__extension__ typedef unsigned __int128 uint128;

static inline uint128 int128_magnitude(rf_int128 value) {
    return value < 0 ? -(uint128)value : (uint128)value;
}

// Room for the largest number in use: the cube of a second moment, in skewness.
enum { EXACT_DIGIT_BITS = 32, EXACT_CAPACITY = 448 };

// The sum of digits[i] * 2^(32 * (exponent + i)). The end digits are not 0, so 0 has none.
typedef struct {
    bool negative;
    int exponent, count;
    uint32_t digits[EXACT_CAPACITY];
} exact_number;

// value * 2^power
void exact_from_integer(exact_number *number, rf_int128 value, int power);
// The value must be finite.
void exact_from_double(exact_number *number, double value);
// From digits that may be negative or too large, each below 2^63 - 2^32 in size.
void exact_from_loose_digits(exact_number *number, const int64_t *digits, int count, int exponent);

// The result must not be one of the operands.
void exact_add(exact_number *result, const exact_number *a, const exact_number *b);
void exact_subtract(exact_number *result, const exact_number *a, const exact_number *b);
// a + factor * b, for a small factor.
void exact_add_multiple(exact_number *result, const exact_number *a, const exact_number *b,
                        int64_t factor);
void exact_multiply(exact_number *result, const exact_number *a, const exact_number *b);

// These round once, to nearest. The divisor must not be 0.
double exact_ratio(const exact_number *dividend, const exact_number *divisor);
double exact_mean(const exact_number *sum, int64_t count);
// The square root of the rounded ratio, as if a double's exponent had no limits.
double exact_root_of_ratio(const exact_number *dividend, const exact_number *divisor);

// A finite double as mantissa * 2^power.
static inline int64_t double_mantissa(double value, int *power) {
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    int biased = (int)(bits >> 52 & 0x7ff);
    int64_t mantissa = (bits & ((INT64_C(1) << 52) - 1)) | (int64_t)(biased != 0) << 52;
    int64_t sign = bits >> 63;
    *power = MAX(biased, 1) - 1075;
    return (mantissa ^ sign) - sign;
}
