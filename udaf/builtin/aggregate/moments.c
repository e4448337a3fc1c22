// Variance, covariance, correlation and regression. Each is one exact fraction of power sums, which
// is rounded once, so nothing cancels. Calls with the same arguments share a buffer.
#include "udaf/builtin/aggregate/aggregate.h"
#include "udaf/builtin/aggregate/power_sums.h"

#include <math.h>

// Regressions take (y, x).
typedef enum { Y, X } column;

// The count times the sum of products of two columns' deviations: n * sum(ab) - sum(a) * sum(b).
// False if that is not a number.
static bool comoment(const rf_call *call, const void *buffer, column left, column right,
                     exact_number *result) {
    exact_number count, a, b, products, scaled, crossed;
    power_sum which = left != right ? SUM_AB : left == Y ? SUM_AA : SUM_BB;
    if (!power_sums_get(call, buffer, which, &products) ||
        !power_sums_get(call, buffer, left == Y ? SUM_A : SUM_B, &a) ||
        (left != right && !power_sums_get(call, buffer, right == Y ? SUM_A : SUM_B, &b)))
        return false;
    exact_from_integer(&count, power_sums_count(buffer), 0);
    exact_multiply(&scaled, &count, &products);
    exact_multiply(&crossed, &a, left == right ? &a : &b);
    exact_subtract(result, &scaled, &crossed);
    return true;
}

static rf_status give(rf_value *result, double value) {
    result->real = value;
    return RF_OK;
}

typedef enum { TOTAL, POPULATION, SAMPLE } divisor_kind;

static rf_status spread(rf_call *call, const void *buffer, column left, column right,
                        divisor_kind kind, bool takes_root, rf_value *result) {
    int64_t count = power_sums_count(buffer);
    if (count <= (kind == SAMPLE))
        return give_null(result);
    rf_int128 below = (rf_int128)count * (kind == TOTAL ? 1 : count - (kind == SAMPLE));
    double quick = 0;
    if (left == right && power_sums_quick_spread(call, buffer, left, below, &quick))
        return give(result, takes_root ? sqrt(quick) : quick);
    exact_number dividend, divisor;
    if (!comoment(call, buffer, left, right, &dividend))
        return give(result, NAN);
    exact_from_integer(&divisor, below, 0);
    return give(result, (takes_root ? exact_root_of_ratio : exact_ratio)(&dividend, &divisor));
}

#define SPREAD(name, left, right, kind, takes_root)                                                \
    static rf_status name(rf_call *call, void *buffer, rf_value *result) {                         \
        return spread(call, buffer, left, right, kind, takes_root, result);                        \
    }

SPREAD(var_pop, Y, Y, POPULATION, false)
SPREAD(var_samp, Y, Y, SAMPLE, false)
SPREAD(stddev_pop, Y, Y, POPULATION, true)
SPREAD(stddev_samp, Y, Y, SAMPLE, true)
SPREAD(covar_pop, Y, X, POPULATION, false)
SPREAD(covar_samp, Y, X, SAMPLE, false)
SPREAD(regr_sxx, X, X, TOTAL, false)
SPREAD(regr_syy, Y, Y, TOTAL, false)
SPREAD(regr_sxy, Y, X, TOTAL, false)

// The co-moments that fit a line. False, with the result set, where there is no line.
static bool fit_line(rf_call *call, const void *buffer, exact_number *xx, exact_number *xy,
                     rf_value *result) {
    bool x_is_finite = comoment(call, buffer, X, X, xx);
    result->is_null = x_is_finite && xx->count == 0;
    result->real = NAN;
    return x_is_finite && !result->is_null && comoment(call, buffer, Y, X, xy);
}

static rf_status regr_slope(rf_call *call, void *buffer, rf_value *result) {
    exact_number xx, xy;
    return fit_line(call, buffer, &xx, &xy, result) ? give(result, exact_ratio(&xy, &xx)) : RF_OK;
}

static rf_status regr_intercept(rf_call *call, void *buffer, rf_value *result) {
    exact_number xx, xy, factor, level, tilt, dividend, divisor;
    if (!fit_line(call, buffer, &xx, &xy, result))
        return RF_OK;
    power_sums_get(call, buffer, SUM_A, &factor);
    exact_multiply(&level, &factor, &xx);
    power_sums_get(call, buffer, SUM_B, &factor);
    exact_multiply(&tilt, &factor, &xy);
    exact_subtract(&dividend, &level, &tilt);
    exact_from_integer(&factor, power_sums_count(buffer), 0);
    exact_multiply(&divisor, &factor, &xx);
    return give(result, exact_ratio(&dividend, &divisor));
}

// The correlation comes from its exact square, so it never lies outside -1 and 1.
static rf_status correlate(rf_call *call, const void *buffer, bool squared, rf_value *result) {
    exact_number xx, xy, yy, dividend, divisor;
    if (!fit_line(call, buffer, &xx, &xy, result) || !comoment(call, buffer, Y, Y, &yy))
        return RF_OK;
    if (yy.count == 0)
        return squared ? give(result, 1) : give_null(result);
    exact_multiply(&dividend, &xy, &xy);
    exact_multiply(&divisor, &xx, &yy);
    if (squared)
        return give(result, exact_ratio(&dividend, &divisor));
    return give(result, exact_root_of_ratio(&dividend, &divisor) * (xy.negative ? -1 : 1));
}

static rf_status corr(rf_call *call, void *buffer, rf_value *result) {
    return correlate(call, buffer, false, result);
}

static rf_status regr_r2(rf_call *call, void *buffer, rf_value *result) {
    return correlate(call, buffer, true, result);
}

static rf_status mean(rf_call *call, const void *buffer, column which, rf_value *result) {
    return power_sums_count(buffer) ? give(result, power_sums_mean(call, buffer, which))
                                    : give_null(result);
}

static rf_status regr_avgx(rf_call *call, void *buffer, rf_value *result) {
    return mean(call, buffer, X, result);
}

static rf_status regr_avgy(rf_call *call, void *buffer, rf_value *result) {
    return mean(call, buffer, Y, result);
}

#define ARGUMENTS_1(type) "value " #type
#define ARGUMENTS_2(type) "y " #type ", x " #type
#define ROWS_1 "(value) FROM VALUES (1), (3), (5) AS t(value) -> "
#define ROWS_2 "(y, x) FROM VALUES (1, 1), (4, 2), (4, 3) AS t(y, x) -> "

#define OVERLOAD(function, columns, type, ...)                                                     \
    {                                                                                              \
        .name = #function, .arguments = ARGUMENTS_##columns(type), .returns = "DOUBLE",            \
        .evaluate = (function), POWER_SUMS_##type(columns), __VA_ARGS__                            \
    }
#define MOMENT(function, columns, example_result, ...)                                             \
    OVERLOAD(function, columns, DOUBLE,                                                            \
             .example = "SELECT " #function ROWS_##columns example_result, __VA_ARGS__),           \
        OVERLOAD(function, columns, BIGINT, __VA_ARGS__)

static const rf_function functions[] = {
    MOMENT(var_pop, 1, "2.6666666666666665", .description = "The population variance."),
    MOMENT(var_samp, 1, "4.0", .aliases = "variance",
           .description = "The sample variance; NULL for fewer than two values."),
    MOMENT(stddev_pop, 1, "1.632993161855452", .description = "The square root of var_pop."),
    MOMENT(stddev_samp, 1, "2.0", .aliases = "stddev, std",
           .description = "The square root of var_samp."),
    MOMENT(covar_pop, 2, "1.0", .description = "The population covariance."),
    MOMENT(covar_samp, 2, "1.5",
           .description = "The sample covariance; NULL for fewer than two pairs."),
    MOMENT(corr, 2, "0.8660254037844386",
           .description = "Pearson's correlation; NULL where either column is constant."),
    MOMENT(regr_avgx, 2, "2.0", .description = "The mean of x, over the rows that have both."),
    MOMENT(regr_avgy, 2, "3.0", .description = "The mean of y, over the rows that have both."),
    MOMENT(regr_sxx, 2, "2.0", .description = "The sum of the squared deviations of x."),
    MOMENT(regr_syy, 2, "6.0", .description = "The sum of the squared deviations of y."),
    MOMENT(regr_sxy, 2, "3.0", .description = "The sum of the products of x's and y's deviations."),
    MOMENT(regr_slope, 2, "1.5",
           .description = "The slope of the least-squares line; NULL where x is constant."),
    MOMENT(regr_intercept, 2, "0.0",
           .description = "The least-squares line's y at x = 0; NULL where x is constant."),
    MOMENT(regr_r2, 2, "0.75",
           .description = "The coefficient of determination; NULL where x is constant, and "
                          "otherwise 1 where y is."),
};

FUNCTION_SET(moment_functions, "Statistics", functions);
