// Exact DECIMAL arithmetic. A result is rounded half up to the scale of `type`, and a function
// returns false where it exceeds that type's precision.
#pragma once

#include "udaf/value/type.h"

typedef struct {
    rf_int128 unscaled;
    int scale;
} decimal;

extern const rf_int128 decimal_powers[DECIMAL_MAX_PRECISION + 1];

static inline rf_int128 decimal_power(unsigned exponent) { return decimal_powers[exponent]; }

static inline bool decimal_fits(rf_int128 unscaled, unsigned precision) {
    return unscaled < decimal_power(precision) && unscaled > -decimal_power(precision);
}

// At least 1.
static inline unsigned decimal_digit_count(rf_int128 unscaled) {
    unsigned digits = 1;
    while (!decimal_fits(unscaled, digits))
        digits++;
    return digits;
}

// Spark's type for a result that would need more than 38 digits: it gives up fractional ones.
const rf_type *decimal_adjusted_type(int precision, int scale);

bool decimal_rescale(decimal a, const rf_type *type, rf_int128 *result);
bool decimal_add(decimal a, decimal b, const rf_type *type, rf_int128 *result);
bool decimal_multiply(decimal a, decimal b, const rf_type *type, rf_int128 *result);
// For these three, `b` is not zero. The quotient is cut to a whole number.
bool decimal_divide(decimal a, decimal b, const rf_type *type, rf_int128 *result);
bool decimal_quotient(decimal a, decimal b, const rf_type *type, rf_int128 *result);
bool decimal_remainder(decimal a, decimal b, const rf_type *type, rf_int128 *result);

typedef enum { ROUND_HALF_UP, ROUND_HALF_EVEN, ROUND_DOWN, ROUND_UP } rounding_mode;

// `value` without its last `digits`, however many. Down is towards minus infinity.
rf_int128 decimal_drop_digits(rf_int128 value, int digits, rounding_mode mode);

// Up to here a power of ten is an exact double, so dividing an exact double by it rounds once.
enum { DECIMAL_EXACT_SCALE = 18 };

// The shortest digits that read back as this finite double. The scale may be any, even negative.
decimal decimal_shortest(double value);
double decimal_to_double(decimal a);
// Starts from the double's shortest digits, so 2.675 rounds to 2.68. False for NaN and infinities.
bool decimal_from_double(double value, const rf_type *type, rf_int128 *result);
