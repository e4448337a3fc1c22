// The arithmetic operators on numbers. As in Spark's ANSI mode, overflow and division by zero are
// errors.
#include "udaf/builtin/scalar/kernel.h"
#include "udaf/function/cast.h"
#include "udaf/function/decimal.h"

#include <math.h>

static rf_status overflow(rf_call *call, rf_row row) {
    const char *type = type_name(call_arena(call), call->result_type);
    const char *operands = shown_argument(call, row, 0);
    if (call->argument_count == 2)
        operands =
            arena_printf(call_arena(call), "%s and %s", operands, shown_argument(call, row, 1));
    return with_hint(
        call, rf_fail(call, "overflow: the result for %s does not fit in %s", operands, type),
        "cast integers to DECIMAL(38,0), or else to DOUBLE, which rounds; try_add, try_subtract "
        "and try_multiply give NULL instead");
}

static rf_status division_by_zero(rf_call *call) {
    return with_hint(call, rf_fail(call, "division by zero"),
                     "try_divide(a, b), or a / nullif(b, 0), gives NULL instead");
}

#define WRAPPING(a, operator, b) ((int64_t)((uint64_t)(a) operator(uint64_t)(b)))
#define OVERFLOW_HERE overflow(call, (rf_row){arguments, i})

EVERY_ROW_CHECKED(add_bigints, int64_t, WRAPPING(a, +, b), ((a ^ r) & (b ^ r)) < 0, OVERFLOW_HERE)
EVERY_ROW_CHECKED(subtract_bigints, int64_t, WRAPPING(a, -, b), ((a ^ b) & (a ^ r)) < 0,
                  OVERFLOW_HERE)
EVERY_ROW_CHECKED(negate_bigint, int64_t, WRAPPING(0, -, a), a == INT64_MIN, OVERFLOW_HERE)
EVERY_ROW_CHECKED(abs_bigint, int64_t, a < 0 ? WRAPPING(0, -, a) : a, a == INT64_MIN, OVERFLOW_HERE)

PER_ROW(multiply_bigints, int64_t) {
    return __builtin_mul_overflow(rf_bigint(row, 0), rf_bigint(row, 1), out) ? overflow(call, row)
                                                                             : RF_OK;
}

PER_ROW(quotient_bigints, int64_t) {
    int64_t a = rf_bigint(row, 0), b = rf_bigint(row, 1);
    if (UNLIKELY(b == 0))
        return division_by_zero(call);
    if (UNLIKELY(a == INT64_MIN && b == -1))
        return overflow(call, row);
    *out = a / b;
    return RF_OK;
}

PER_ROW(remainder_any_bigints, int64_t) {
    int64_t b = rf_bigint(row, 1);
    if (UNLIKELY(b == 0))
        return division_by_zero(call);
    *out = b == -1 ? 0 : rf_bigint(row, 0) % b;
    return RF_OK;
}

// Integers below 2^51 become doubles, and come back, by sharing the last bits of 2^52.
static inline double small_real(uint64_t integer) {
    double biased = 0;
    memcpy(&biased, &(uint64_t){integer | 0x4330000000000000}, sizeof biased);
    return biased - 0x1p52;
}

static inline int64_t small_integer(double real) {
    uint64_t biased = 0;
    memcpy(&biased, &(double){real + 0x1.8p52}, sizeof biased);
    return (int64_t)(biased - 0x4338000000000000);
}

// Vector units divide doubles, but no integers. The rounded quotient is at most one too large.
VECTORISED KERNEL(remainder_bigints) {
    const int64_t *firsts = arguments[0].values, *lasts = arguments[1].values;
    const uint8_t *nulls = result->nulls;
    int64_t *restrict results = result->values;
    uint64_t all_bits = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t sign = -(uint64_t)(firsts[i] < 0), size = ((uint64_t)firsts[i] ^ sign) - sign;
        double a = small_real(size), b = small_real((uint64_t)lasts[i]);
        int64_t rest = small_integer(a - (a / b + 0x1p52 - 0x1p52) * b);
        results[i] =
            (int64_t)((((uint64_t)rest + (uint64_t)(rest < 0 ? lasts[i] : 0)) ^ sign) - sign);
        all_bits |= (size | ((uint64_t)lasts[i] - 1)) & ((uint64_t)nulls[i] - 1);
    }
    return all_bits >> 50 ? remainder_any_bigints(call, arguments, count, result) : RF_OK;
}

// As in Spark, a negative divisor leaves the remainder as it is.
PER_ROW(pmod_bigints, int64_t) {
    RF_TRY(remainder_any_bigints_row(call, row, out));
    *out += *out < 0 && rf_bigint(row, 1) > 0 ? rf_bigint(row, 1) : 0;
    return RF_OK;
}

EVERY_ROW(add_doubles, double, double, a + b)
EVERY_ROW(subtract_doubles, double, double, a - b)
EVERY_ROW(multiply_doubles, double, double, (a * b))
EVERY_ROW(negate_double, double, double, -a)
EVERY_ROW(abs_double, double, double, fabs(a))
EVERY_ROW_CHECKED(divide_doubles, double, a / b, b == 0, division_by_zero(call))

// fmod takes a step for each bit of the quotient. A small quotient is off by one at most, and a
// fused multiply-add then gives the exact remainder.
static inline double double_remainder(double a, double b) {
    double size = fabs(a), step = fabs(b), quotient = size / step;
    if (UNLIKELY(!(quotient < 0x1p52) || isinf(b)))
        return fmod(a, b);
    double rest = fma(-(double)(int64_t)quotient, step, size);
    return LIKELY(rest >= 0) ? copysign(rest, a) : fmod(a, b);
}

PER_ROW(remainder_doubles, double) {
    if (UNLIKELY(rf_double(row, 1) == 0))
        return division_by_zero(call);
    *out = double_remainder(rf_double(row, 0), rf_double(row, 1));
    return RF_OK;
}

PER_ROW(pmod_doubles, double) {
    RF_TRY(remainder_doubles_row(call, row, out));
    if (*out < 0)
        *out = double_remainder(*out + rf_double(row, 1), rf_double(row, 1));
    return RF_OK;
}

// ---- DECIMAL ----

static inline decimal operand(rf_row row, size_t n) {
    return (decimal){rf_decimal(row, n), row.arguments[n].type->scale};
}

// Where all operands fit in 64 bits and nothing is rounded off, no result can reach 38 digits.
// The expression then gives it, and otherwise `slowly` computes all rows again.
#define WITH_SHORT_DECIMALS(expression, slowly)                                                    \
    const rf_int128 *firsts = arguments[0].values, *lasts = arguments[1].values;                   \
    rf_int128 *restrict results = result->values;                                                  \
    int64_t lost_bits = 0;                                                                         \
    for (size_t i = 0; i < count; i++) {                                                           \
        const int64_t a = (int64_t)firsts[i], b = (int64_t)lasts[i];                               \
        lost_bits |=                                                                               \
            ((int64_t)(firsts[i] >> 64) ^ a >> 63) | ((int64_t)(lasts[i] >> 64) ^ b >> 63);        \
        results[i] = (expression);                                                                 \
    }                                                                                              \
    return lost_bits ? slowly(call, arguments, count, result) : RF_OK

ALWAYS_INLINE rf_status add_signed(rf_call *call, rf_row row, int sign, rf_int128 *out) {
    decimal a = operand(row, 0), b = operand(row, 1);
    b.unscaled *= sign;
    return decimal_add(a, b, call->result_type, out) ? RF_OK : overflow(call, row);
}

PER_ROW(add_long_decimals, rf_int128) { return add_signed(call, row, 1, out); }
PER_ROW(subtract_long_decimals, rf_int128) { return add_signed(call, row, -1, out); }

static rf_status add_with_sign(rf_call *call, const rf_vector *arguments, size_t count,
                               rf_vector *result, int sign) {
    enum { MOST_SHIFT = 18 }; // a larger power of ten does not fit in 64 bits
    kernel slowly = sign > 0 ? add_long_decimals : subtract_long_decimals;
    int shifts[] = {call->result_type->scale - arguments[0].type->scale,
                    call->result_type->scale - arguments[1].type->scale};
    if (MIN(shifts[0], shifts[1]) < 0 || MAX(shifts[0], shifts[1]) > MOST_SHIFT)
        return slowly(call, arguments, count, result);
    const int64_t a_factor = (int64_t)decimal_power(shifts[0]);
    const int64_t b_factor = sign * (int64_t)decimal_power(shifts[1]);
    WITH_SHORT_DECIMALS((rf_int128)a * a_factor + (rf_int128)b * b_factor, slowly);
}

KERNEL(add_decimals) { return add_with_sign(call, arguments, count, result, 1); }
KERNEL(subtract_decimals) { return add_with_sign(call, arguments, count, result, -1); }
PER_ROW_VALUE(negate_decimal, rf_int128, -rf_decimal(row, 0))
PER_ROW_VALUE(abs_decimal, rf_int128, MAX(rf_decimal(row, 0), -rf_decimal(row, 0)))

PER_ROW(multiply_long_decimals, rf_int128) {
    bool fits = decimal_multiply(operand(row, 0), operand(row, 1), call->result_type, out);
    return fits ? RF_OK : overflow(call, row);
}

KERNEL(multiply_decimals) {
    if (call->result_type->scale != arguments[0].type->scale + arguments[1].type->scale)
        return multiply_long_decimals(call, arguments, count, result);
    WITH_SHORT_DECIMALS((rf_int128)a * b, multiply_long_decimals);
}

static rf_status divide_with(bool (*divide)(decimal, decimal, const rf_type *, rf_int128 *),
                             rf_call *call, rf_row row, const rf_type *type, rf_int128 *out) {
    if (UNLIKELY(rf_decimal(row, 1) == 0))
        return division_by_zero(call);
    return divide(operand(row, 0), operand(row, 1), type, out) ? RF_OK : overflow(call, row);
}

PER_ROW(divide_decimals, rf_int128) {
    return divide_with(decimal_divide, call, row, call->result_type, out);
}
PER_ROW(remainder_decimals, rf_int128) {
    return divide_with(decimal_remainder, call, row, call->result_type, out);
}

PER_ROW(pmod_decimals, rf_int128) {
    RF_TRY(remainder_decimals_row(call, row, out));
    decimal rest = {*out, call->result_type->scale};
    if (*out < 0 && rf_decimal(row, 1) > 0 &&
        !decimal_add(rest, operand(row, 1), call->result_type, out))
        return overflow(call, row);
    return RF_OK;
}

PER_ROW(quotient_decimals, int64_t) {
    rf_int128 quotient = 0;
    RF_TRY(divide_with(decimal_quotient, call, row, type_decimal(DECIMAL_MAX_PRECISION, 0),
                       &quotient));
    return __builtin_add_overflow(quotient, 0, out) ? overflow(call, row) : RF_OK;
}

typedef struct {
    int whole, scale; // digits before and after the point
} digit_counts;

// Spark counts only the digits that an integer literal has, which keeps result types narrow.
static digit_counts operand_digits(rf_call *call, const rf_value *const *constants, size_t n) {
    const rf_type *type = call->argument_types[n];
    if (constants[n] && !constants[n]->is_null &&
        type_equal(type, type_as_decimal(type_of(RF_BIGINT))))
        type = type_decimal(decimal_digit_count(constants[n]->decimal), 0);
    return (digit_counts){type->precision - type->scale, type->scale};
}

// Defines a `bind` from Spark's rule for the digits of the result, given those of `a` and `b`.
#define DECIMAL_RULE(name, whole_digits, scale_digits)                                             \
    BIND(name) {                                                                                   \
        digit_counts a = operand_digits(call, constants, 0),                                       \
                     b = operand_digits(call, constants, 1);                                       \
        int scale = (scale_digits);                                                                \
        call->result_type = decimal_adjusted_type((whole_digits) + scale, scale);                  \
        return RF_OK;                                                                              \
    }

DECIMAL_RULE(bind_sum, MAX(a.whole, b.whole) + 1, MAX(a.scale, b.scale))
DECIMAL_RULE(bind_product, a.whole + b.whole + 1, a.scale + b.scale)
DECIMAL_RULE(bind_ratio, a.whole + b.scale, MAX(6, a.scale + b.whole + b.scale + 1))
DECIMAL_RULE(bind_remainder, MIN(a.whole, b.whole), MAX(a.scale, b.scale))
DECIMAL_RULE(bind_pmod, b.whole, MAX(a.scale, b.scale))

TRYING(try_add_bigints, add_bigints)
TRYING(try_add_decimals, add_decimals)
TRYING(try_subtract_bigints, subtract_bigints)
TRYING(try_subtract_decimals, subtract_decimals)
TRYING(try_multiply_bigints, multiply_bigints)
TRYING(try_multiply_decimals, multiply_decimals)
TRYING(try_divide_decimals, divide_decimals)
TRYING(try_remainder_bigints, remainder_bigints)
TRYING(try_remainder_doubles, remainder_doubles)
TRYING(try_remainder_decimals, remainder_decimals)

PER_ROW(try_divide_doubles, double) {
    *out = rf_double(row, 0) / rf_double(row, 1);
    return rf_double(row, 1) == 0 ? GIVES_NULL : RF_OK;
}

// Zero bytes are zero in every number type.
PER_ROW_ANY(zero_if_null) {
    *out = rf_is_null(row, 0) ? (rf_value){.decimal = 0} : rf_get(row, 0);
    return RF_OK;
}

PER_ROW_ANY(null_if_zero) {
    *out = rf_get(row, 0);
    out->is_null = value_compare(call->result_type, out, &(rf_value){.decimal = 0}) == 0;
    return RF_OK;
}

#define BINARY(name, bigints, doubles, decimals, rule, ...)                                        \
    FUNCTION(name, "a BIGINT, b BIGINT", "BIGINT", bigints, __VA_ARGS__),                          \
        OVERLOAD(name, "a DOUBLE, b DOUBLE", "DOUBLE", doubles),                                   \
        OVERLOAD(name, "a DECIMAL, b DECIMAL", "DECIMAL", decimals, .bind = (rule))
#define UNARY(name, of_bigint, of_double, of_decimal, ...)                                         \
    FUNCTION(name, "x BIGINT", "BIGINT", of_bigint, __VA_ARGS__),                                  \
        OVERLOAD(name, "x DOUBLE", "DOUBLE", of_double),                                           \
        OVERLOAD(name, "x DECIMAL", "DECIMAL", of_decimal)
#define ON_INTERVALS(name, arguments, compute)                                                     \
    OVERLOAD(name, arguments(SQL_MONTHS), SQL_MONTHS, compute),                                    \
        OVERLOAD(name, arguments(SQL_DURATION), SQL_DURATION, compute)
#define ONE(type) "x " type
#define TWO(type) "a " type ", b " type

static const rf_function functions[] = {
    BINARY("+", add_bigints, add_doubles, add_decimals, bind_sum,
           "Adds numbers, or days or an interval to a time.", "1 + 2.50 -> 3.50"),
    ON_INTERVALS("+", TWO, add_bigints),
    BINARY("-", subtract_bigints, subtract_doubles, subtract_decimals, bind_sum,
           "Subtracts numbers, times or intervals. Two times give an interval.", "5 - 7 -> -2"),
    ON_INTERVALS("-", TWO, subtract_bigints),
    BINARY("*", multiply_bigints, multiply_doubles, multiply_decimals, bind_product,
           "Multiplies numbers, or an interval by a number.", "1.5 * 1.5 -> 2.25"),
    FUNCTION("/", TWO("DOUBLE"), "DOUBLE", divide_doubles,
             "Divides. Two integers give a DOUBLE; dividing by zero is an error.", "7 / 2 -> 3.5"),
    OVERLOAD("/", TWO("DECIMAL"), "DECIMAL", divide_decimals, .bind = bind_ratio),
    BINARY("%", remainder_bigints, remainder_doubles, remainder_decimals, bind_remainder,
           "The remainder, with the sign of a.", "-7 % 3 -> -1", .aliases = "mod"),
    BINARY("pmod", pmod_bigints, pmod_doubles, pmod_decimals, bind_pmod,
           "The remainder, never negative where b is positive.", "pmod(-7, 3) -> 2"),
    FUNCTION("div", TWO("BIGINT"), "BIGINT", quotient_bigints, "Divides and drops the fraction.",
             "7 DIV 2 -> 3"),
    OVERLOAD("div", TWO("DECIMAL"), "BIGINT", quotient_decimals),
    OVERLOAD("div", TWO(SQL_MONTHS), "BIGINT", quotient_bigints),
    OVERLOAD("div", TWO(SQL_DURATION), "BIGINT", quotient_bigints),
    UNARY("negative", negate_bigint, negate_double, negate_decimal, "The same as -x.",
          "negative(3) -> -3"),
    ON_INTERVALS("negative", ONE, negate_bigint),
    UNARY("positive", kernel_identity, kernel_identity, kernel_identity, "The same as +x.",
          "positive(3) -> 3"),
    ON_INTERVALS("positive", ONE, kernel_identity),
    UNARY("abs", abs_bigint, abs_double, abs_decimal, "The absolute value.", "abs(-1.5) -> 1.5"),
    ON_INTERVALS("abs", ONE, abs_bigint),
    BINARY("try_add", try_add_bigints, add_doubles, try_add_decimals, bind_sum,
           "a + b, or NULL on overflow.", "try_add(9223372036854775807, 1) -> NULL"),
    BINARY("try_subtract", try_subtract_bigints, subtract_doubles, try_subtract_decimals, bind_sum,
           "a - b, or NULL on overflow.", "try_subtract(5, 7) -> -2"),
    BINARY("try_multiply", try_multiply_bigints, multiply_doubles, try_multiply_decimals,
           bind_product, "a * b, or NULL on overflow.",
           "try_multiply(4611686018427387904, 2) -> NULL"),
    FUNCTION("try_divide", TWO("DOUBLE"), "DOUBLE", try_divide_doubles,
             "a / b, or NULL where b is zero.", "try_divide(1, 0) -> NULL"),
    OVERLOAD("try_divide", TWO("DECIMAL"), "DECIMAL", try_divide_decimals, .bind = bind_ratio),
    BINARY("try_mod", try_remainder_bigints, try_remainder_doubles, try_remainder_decimals,
           bind_remainder, "a % b, or NULL where b is zero.", "try_mod(7, 0) -> NULL"),
    FUNCTION("zeroifnull", "x BIGINT", "BIGINT", zero_if_null, "x, or 0 where it is NULL.",
             "zeroifnull(NULL) -> 0", .flags = RF_SEES_NULLS),
    OVERLOAD("zeroifnull", "x DOUBLE", "DOUBLE", zero_if_null, .flags = RF_SEES_NULLS),
    OVERLOAD("zeroifnull", "x DECIMAL", "DECIMAL", zero_if_null, .flags = RF_SEES_NULLS),
    UNARY("nullifzero", null_if_zero, null_if_zero, null_if_zero, "x, or NULL where it is 0.",
          "nullifzero(0) -> NULL"),
};
FUNCTION_SET(arithmetic_functions, "Arithmetic", functions);
