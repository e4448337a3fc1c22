// Intermediate results take 256 bits, with short cuts for those that fit a machine word or two.
#include "udaf/function/decimal.h"

#include "udaf/exact/number.h"
#include "udaf/text/charconv.h"
#include "udaf/text/parse_number.h"
#include "udaf/text/print.h"

#include <math.h>
#include <stdlib.h>

#define TEN_TO_10 ((rf_int128)10000000000)
#define NINE_POWERS(first)                                                                         \
    (first), (first)*10, (first)*100, (first)*1000, (first)*10000, (first)*100000,                 \
        (first)*1000000, (first)*10000000, (first)*100000000
#define TEN_POWERS(first) NINE_POWERS(first), (first)*1000000000

const rf_int128 decimal_powers[] = {TEN_POWERS((rf_int128)1), TEN_POWERS(TEN_TO_10),
                                    TEN_POWERS(TEN_TO_10 *TEN_TO_10),
                                    NINE_POWERS(TEN_TO_10 *TEN_TO_10 *TEN_TO_10)};

typedef struct {
    uint128 high, low;
} uint256;

static bool wide_less(uint256 a, uint256 b) {
    return a.high != b.high ? a.high < b.high : a.low < b.low;
}

static uint256 wide_add(uint256 a, uint256 b) {
    return (uint256){a.high + b.high + (a.low + b.low < a.low), a.low + b.low};
}

static uint256 wide_subtract(uint256 a, uint256 b) {
    return (uint256){a.high - b.high - (a.low < b.low), a.low - b.low};
}

// Both are below 2^127, so the middle terms cannot overflow.
ALWAYS_INLINE uint256 wide_product(uint128 a, uint128 b) {
    uint128 a_low = (uint64_t)a, b_low = (uint64_t)b, a_high = a >> 64, b_high = b >> 64;
    uint128 middle = a_low * b_high + a_high * b_low;
    return wide_add((uint256){a_high * b_high, a_low * b_low},
                    (uint256){middle >> 64, middle << 64});
}

// The magnitude of `a` at a scale no smaller than its own, and at most 38 larger.
static uint256 wide_at_scale(decimal a, int scale) {
    return wide_product(int128_magnitude(a.unscaled), decimal_power(scale - a.scale));
}

// Replaces the dividend with the quotient, and returns the remainder.
ALWAYS_INLINE uint128 wide_divide(uint256 *value, uint128 divisor) {
    uint128 rest = 0;
    if (LIKELY(value->high == 0)) {
        rest = value->low;
        value->low = (rest | divisor) >> 64 ? rest / divisor : (uint64_t)rest / (uint64_t)divisor;
        return rest - value->low * divisor;
    }
    rest = value->high % divisor;
    value->high /= divisor;
    // Long division, by as many bits a step as fit above the remainder.
    uint64_t top = (uint64_t)(divisor >> 64);
    int room = top ? __builtin_clzll(top) : 64;
    for (int left = 128, step; left > 0; left -= step) {
        step = MIN(room, left);
        rest = rest << step | value->low >> (128 - step);
        value->low = value->low << step | rest / divisor;
        rest %= divisor;
    }
    return rest;
}

ALWAYS_INLINE uint256 wide_divide_rounding(uint256 value, uint128 divisor) {
    uint128 rest = wide_divide(&value, divisor);
    return wide_add(value, (uint256){0, rest >= divisor - rest});
}

// Drops `excess` digits, and gives what is left its sign.
ALWAYS_INLINE bool narrow(uint256 value, bool negative, int excess, const rf_type *type,
                          rf_int128 *result) {
    for (; excess > DECIMAL_MAX_PRECISION; excess--)
        wide_divide(&value, 10);
    if (excess > 0)
        value = wide_divide_rounding(value, decimal_power(excess));
    *result = (rf_int128)(negative ? -value.low : value.low);
    return value.high == 0 && value.low < (uint128)decimal_power(type->precision);
}

const rf_type *decimal_adjusted_type(int precision, int scale) {
    enum { KEPT_SCALE = 6 };
    if (precision <= DECIMAL_MAX_PRECISION)
        return type_decimal(precision, scale);
    int room = DECIMAL_MAX_PRECISION - (precision - scale), kept = MIN(scale, KEPT_SCALE);
    return type_decimal(DECIMAL_MAX_PRECISION, MAX(room, kept));
}

bool decimal_rescale(decimal a, const rf_type *type, rf_int128 *result) {
    int scale = MAX(a.scale, type->scale);
    return narrow(wide_at_scale(a, scale), a.unscaled < 0, scale - type->scale, type, result);
}

bool decimal_add(decimal a, decimal b, const rf_type *type, rf_int128 *result) {
    int scale = MAX(a.scale, b.scale);
    uint256 x = wide_at_scale(a, scale), y = wide_at_scale(b, scale);
    bool negative = a.unscaled < 0;
    if (negative == (b.unscaled < 0))
        return narrow(wide_add(x, y), negative, scale - type->scale, type, result);
    if (wide_less(x, y))
        return narrow(wide_subtract(y, x), !negative, scale - type->scale, type, result);
    return narrow(wide_subtract(x, y), negative, scale - type->scale, type, result);
}

bool decimal_multiply(decimal a, decimal b, const rf_type *type, rf_int128 *result) {
    return narrow(wide_product(int128_magnitude(a.unscaled), int128_magnitude(b.unscaled)),
                  (a.unscaled < 0) != (b.unscaled < 0), a.scale + b.scale - type->scale, type,
                  result);
}

bool decimal_divide(decimal a, decimal b, const rf_type *type, rf_int128 *result) {
    bool negative = (a.unscaled < 0) != (b.unscaled < 0);
    int shift = type->scale + b.scale - a.scale;
    if (shift < 0) {
        uint256 quotient = {0, int128_magnitude(a.unscaled) / int128_magnitude(b.unscaled)};
        return narrow(quotient, negative, -shift, type, result);
    }
    if (shift > DECIMAL_MAX_PRECISION) {
        // A dividend that outgrows 38 digits here would give a quotient that does too.
        const rf_type *wider = type_decimal(DECIMAL_MAX_PRECISION, shift - DECIMAL_MAX_PRECISION);
        if (!decimal_rescale((decimal){a.unscaled, 0}, wider, &a.unscaled))
            return false;
        shift = DECIMAL_MAX_PRECISION;
    }
    uint256 dividend = wide_product(int128_magnitude(a.unscaled), decimal_power(shift));
    return narrow(wide_divide_rounding(dividend, int128_magnitude(b.unscaled)), negative, 0, type,
                  result);
}

// The remainder is at the larger of the two scales.
static uint128 divide_whole(decimal a, decimal b, uint256 *quotient) {
    int scale = MAX(a.scale, b.scale);
    uint256 dividend = wide_at_scale(a, scale), divisor = wide_at_scale(b, scale);
    bool smaller = wide_less(dividend, divisor);
    *quotient = smaller ? (uint256){0, 0} : dividend;
    return smaller ? dividend.low : wide_divide(quotient, divisor.low);
}

bool decimal_quotient(decimal a, decimal b, const rf_type *type, rf_int128 *result) {
    uint256 quotient;
    divide_whole(a, b, &quotient);
    return narrow(quotient, (a.unscaled < 0) != (b.unscaled < 0), 0, type, result);
}

bool decimal_remainder(decimal a, decimal b, const rf_type *type, rf_int128 *result) {
    uint256 quotient, rest = {0, divide_whole(a, b, &quotient)};
    return narrow(rest, a.unscaled < 0, MAX(a.scale, b.scale) - type->scale, type, result);
}

rf_int128 decimal_drop_digits(rf_int128 value, int digits, rounding_mode mode) {
    int sign = value < 0 ? -1 : 1;
    rf_int128 kept = 0, rest = value * sign, half = decimal_power(DECIMAL_MAX_PRECISION);
    if (digits <= DECIMAL_MAX_PRECISION) {
        rf_int128 unit = decimal_power(digits);
        kept = (rest | unit) >> 64 ? rest / unit : (uint64_t)rest / (uint64_t)unit;
        rest -= kept * unit;
        half = unit / 2;
    }
    bool away = mode == ROUND_HALF_UP     ? rest >= half
                : mode == ROUND_HALF_EVEN ? rest + (kept & 1) > half
                                          : (mode == ROUND_UP) == (sign > 0);
    return sign * (kept + (rest != 0 && away));
}

decimal decimal_shortest(double value) {
    char text[CHARCONV_ROOM + 1];
    *charconv_print_scientific(text, fabs(value)) = '\0';
    int64_t digits = 0;
    int places = -1;
    const char *next = text;
    for (; *next != 'e'; next++) {
        digits = *next == '.' ? digits : digits * 10 + *next - '0';
        places += *next != '.';
    }
    return (decimal){value < 0 ? -digits : digits, places - (int)strtol(next + 1, NULL, 10)};
}

double decimal_to_double(decimal a) {
    if (LIKELY(a.scale <= DECIMAL_EXACT_SCALE && int128_magnitude(a.unscaled) >> 53 == 0))
        return (double)(int64_t)a.unscaled / (double)(int64_t)decimal_power(a.scale);
    char text[PRINT_ROOM + READ_PADDING];
    double value = 0;
    parse_double((rf_text){text, print_decimal(text, a.unscaled, a.scale) - text}, &value);
    return value;
}

bool decimal_from_double(double value, const rf_type *type, rf_int128 *result) {
    if (type->scale <= DECIMAL_EXACT_SCALE) {
        // Away from a tie, the error of this product cannot change which way it rounds.
        double scaled = value * (double)(int64_t)decimal_power(type->scale);
        double whole = rint(scaled);
        if (LIKELY(fabs(scaled - whole) < 0.5 - fabs(scaled) * 0x1p-50)) {
            *result = (int64_t)whole;
            return decimal_fits(*result, type->precision);
        }
    }
    char text[PRINT_ROOM + READ_PADDING];
    bool rounded;
    return isfinite(value) &&
           parse_decimal((rf_text){text, print_double(text, value) - text}, type, result, &rounded);
}
