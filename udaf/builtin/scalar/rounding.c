// round, bround, floor and ceil.
#include "udaf/builtin/scalar/kernel.h"
#include "udaf/function/decimal.h"
#include "udaf/text/charconv.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

typedef struct {
    rounding_mode mode;
    int places;
} rounding;

// Rounds to `places`, and gives the result at scale `result_scale`.
static bool round_exact(decimal value, const rounding *how, int result_scale, rf_int128 *out) {
    *out = value.unscaled;
    if (how->places >= value.scale)
        return true;
    *out = decimal_drop_digits(value.unscaled, value.scale - how->places, how->mode);
    int zeros = result_scale - how->places;
    return *out == 0 || (zeros <= DECIMAL_MAX_PRECISION &&
                         !__builtin_mul_overflow(*out, decimal_power(zeros), out));
}

static rf_status overflow(rf_call *call, rf_row row) {
    return rf_fail(call, "overflow: once rounded, %s does not fit in %s",
                   shown_argument(call, row, 0), type_name(call_arena(call), call->result_type));
}

PER_ROW(round_bigint, int64_t) {
    rf_int128 rounded;
    bool fits = round_exact((decimal){rf_bigint(row, 0), 0}, call->settings, 0, &rounded) &&
                !__builtin_add_overflow(rounded, 0, out);
    return fits ? RF_OK : overflow(call, row);
}

PER_ROW(round_decimal, rf_int128) {
    const rf_type *type = call->result_type;
    decimal value = {rf_decimal(row, 0), row.arguments[0].type->scale};
    bool fits =
        round_exact(value, call->settings, type->scale, out) && decimal_fits(*out, type->precision);
    return fits ? RF_OK : overflow(call, row);
}

// Spark rounds the shortest digits of a double, not its binary value: 2.675 gives 2.68.
static double round_digits(double value, const rounding *how) {
    if (!isfinite(value))
        return value;
    decimal digits = decimal_shortest(value);
    int excess = digits.scale - how->places;
    if (excess <= 0)
        return value + 0.0;
    int64_t kept = (int64_t)decimal_drop_digits(digits.unscaled, excess, how->mode);
    char text[CHARCONV_ROOM];
    charconv_parse_double(text, text + sprintf(text, "%" PRId64 "e%d", kept, -how->places), &value);
    return value;
}

// The nearest whole number, or the even one of two, for a size below 2^51. Unlike rint, this
// vectorises on any CPU.
static inline double nearest_whole(double x) { return x + 0x1.8p52 - 0x1.8p52; }

// Up to 15 digits, the shortest digits are on the same side of a tie as the double is of the
// tie's double, which one division gives.
VECTORISED KERNEL(round_double) {
    const rounding *how = call->settings;
    const double *values = arguments[0].values;
    double *restrict results = result->values;
    bool is_usual = how->places >= 0 && how->places <= 18;
    double scale = is_usual ? (double)decimal_power(how->places) : NAN, limit = 1e14 / scale;
    double tie_breaker = how->mode == ROUND_HALF_UP ? 0.25 : 0;
    int64_t any_unusual = 0;
    for (size_t i = 0; i < count; i++) {
        // Off by one only beside a whole number, which is then the result either way.
        double size = fabs(values[i]), middle = nearest_whole(size * scale + 0.5) - 0.5;
        double tie = middle / scale, side = (size > tie ? 0.5 : 0) - (size < tie ? 0.5 : 0);
        double whole = nearest_whole(middle + side + tie_breaker);
        results[i] = copysign(whole / scale, values[i]) + 0.0;
        any_unusual |= size < limit ? 0 : -1;
    }
    for (size_t i = 0; any_unusual && i < count; i++)
        if (!result->nulls[i] && !(fabs(values[i]) < limit))
            results[i] = round_digits(values[i], how);
    return RF_OK;
}

ALWAYS_INLINE rf_status to_whole(rf_call *call, rf_row row, rounding_mode mode, int64_t *out) {
    double value = rf_double(row, 0);
    if (UNLIKELY(!(value >= -0x1p63 && value < 0x1p63)))
        return with_hint(call, overflow(call, row),
                         "WHERE abs(x) < 9e18 leaves out NaN, infinities and larger values");
    int64_t cut = (int64_t)value;
    *out = mode == ROUND_UP ? cut + ((double)cut < value) : cut - ((double)cut > value);
    return RF_OK;
}

PER_ROW(floor_double, int64_t) { return to_whole(call, row, ROUND_DOWN, out); }
PER_ROW(ceil_double, int64_t) { return to_whole(call, row, ROUND_UP, out); }

static rf_status bind_rounding(rf_call *call, const rf_value *const *constants,
                               rounding_mode mode) {
    enum { FARTHEST_PLACE = 400 }; // past any double's digits
    int64_t wanted = call->argument_count > 1 && !constants[1]->is_null ? constants[1]->bigint : 0;
    int places = (int)MAX(-FARTHEST_PLACE, MIN(wanted, FARTHEST_PLACE));
    *NEW_SETTINGS(call, rounding) = (rounding){mode, places};
    if (call->argument_types[0]->kind == RF_DOUBLE && mode >= ROUND_DOWN)
        cast_argument(call, 0, type_decimal(30, 15)); // Spark's DECIMAL for a DOUBLE
    const rf_type *type = call->argument_types[0];
    if (type->kind != RF_DECIMAL)
        return RF_OK;
    int whole = type->precision - type->scale +
                (type->scale > 0 || mode < ROUND_DOWN || call->argument_count > 1);
    int scale = places < 0 ? 0 : MIN(places, type->scale);
    int precision = MAX(whole + scale, 1 - places);
    call->result_type = type_decimal(MIN(precision, DECIMAL_MAX_PRECISION), scale);
    return RF_OK;
}

BIND(bind_half_up) { return bind_rounding(call, constants, ROUND_HALF_UP); }
BIND(bind_half_even) { return bind_rounding(call, constants, ROUND_HALF_EVEN); }
BIND(bind_down) { return bind_rounding(call, constants, ROUND_DOWN); }
BIND(bind_up) { return bind_rounding(call, constants, ROUND_UP); }

#define PLACES ", places OPTIONAL CONSTANT BIGINT"
#define TO_NEAREST(name, mode, ...)                                                                \
    FUNCTION(name, "x DOUBLE" PLACES, "DOUBLE", round_double, __VA_ARGS__, .bind = (mode)),        \
        OVERLOAD(name, "x BIGINT" PLACES, "BIGINT", round_bigint, .bind = (mode)),                 \
        OVERLOAD(name, "x DECIMAL" PLACES, "DECIMAL", round_decimal, .bind = (mode))
#define ONE_WAY(name, of_double, mode, ...)                                                        \
    FUNCTION(name, "x DOUBLE", "BIGINT", of_double, __VA_ARGS__),                                  \
        OVERLOAD(name, "x BIGINT", "BIGINT", kernel_identity),                                     \
        OVERLOAD(name, "x DECIMAL" PLACES, "DECIMAL", round_decimal, .bind = (mode)),              \
        OVERLOAD(name, "x DOUBLE, places CONSTANT BIGINT", "DECIMAL", round_decimal,               \
                 .bind = (mode))

static const rf_function functions[] = {
    TO_NEAREST("round", bind_half_up,
               "Rounds to so many places, 0 by default; halves go away from zero.",
               "round(2.675, 2) -> 2.68"),
    TO_NEAREST("bround", bind_half_even, "Like round, but halves go to the even neighbour.",
               "bround(2.5) -> 2"),
    ONE_WAY("floor", floor_double, bind_down,
            "Rounds down, to a whole number or to so many places. NaN and infinities are errors.",
            "floor(-0.1) -> -1"),
    ONE_WAY("ceil", ceil_double, bind_up,
            "Rounds up, to a whole number or to so many places. NaN and infinities are errors.",
            "ceil(3.1411, 3) -> 3.142", .aliases = "ceiling"),
};
FUNCTION_SET(rounding_functions, "Maths", functions);
