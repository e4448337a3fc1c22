// sum and avg. For each input type they have one buffer and one `update`, so a query that asks for
// both adds only once.
#include "udaf/builtin/aggregate/aggregate.h"
#include "udaf/builtin/aggregate/fixed_sums.h"
#include "udaf/builtin/aggregate/power_sums.h"
#include "udaf/function/decimal.h"
#include "udaf/function/exact_sum.h"
#include "udaf/function/host.h"

// ---- DOUBLE ----

rf_status double_total_update(rf_call *call, const rf_update_batch *batch) {
    const rf_update_batch rows = *batch;
    const double *values = rows.arguments[0].values;
    if (!rows.groups) {
        double_total *total = (double_total *)rows.buffers;
        total->count += (int64_t)rows.count;
        return fixed_add_all(call, &total->sum, NULL, values, rows.count);
    }
    for (size_t row = 0; row < rows.count; row++) {
        double_total *total = buffer_of_row(&rows, row);
        total->count++;
        RF_TRY(rf_sum_add(call, &total->sum, values[row]));
    }
    return RF_OK;
}

static rf_status merge_doubles(rf_call *call, void *into, const void *from) {
    double_total *total = into;
    const double_total *other = from;
    total->count += other->count;
    // Frames merge three times a row. Adding the two lows beside the two highs takes half as long
    // as adding one after the other.
    rf_sum highs = two_sum(total->sum.high, other->sum.high);
    double a = total->sum.low, b = other->sum.low, lows = a + b, low = lows + highs.low;
    if (UNLIKELY(lows - a != b || lows - b != a || low - lows != highs.low ||
                 low - highs.low != lows))
        return rf_sum_merge(call, &total->sum, &other->sum);
    total->sum = (rf_sum){highs.high, low};
    return RF_OK;
}

static rf_status sum_doubles(rf_call *call, void *buffer, rf_value *result) {
    const double_total *total = buffer;
    result->is_null = total->count == 0;
    result->real = sum_value(call, &total->sum);
    return RF_OK;
}

static rf_status average_doubles(rf_call *call, void *buffer, rf_value *result) {
    (void)call;
    const double_total *total = buffer;
    if (total->count == 0)
        return give_null(result);
    result->real = sum_mean(&total->sum, total->count);
    return RF_OK;
}

// ---- BIGINT and intervals ----

typedef struct {
    int64_t count;
    integer_sum sum;
} integer_total;

// False if the values are so large that their sum may have wrapped.
VECTORISED static bool sum_small_integers(const int64_t *values, size_t count, int64_t *sum) {
    enum { SMALL_BITS = 48 };
    uint64_t total = 0, spread = 0;
    for (size_t i = 0; i < count; i++) {
        total += (uint64_t)values[i];
        spread |= (uint64_t)values[i] + (UINT64_C(1) << SMALL_BITS);
    }
    *sum = (int64_t)total;
    return spread >> (SMALL_BITS + 1) == 0 && count >> (63 - SMALL_BITS) == 0;
}

static rf_status integer_total_update(rf_call *call, const rf_update_batch *batch) {
    (void)call;
    const rf_update_batch rows = *batch;
    const int64_t *values = rows.arguments[0].values;
    if (rows.groups) {
        for (size_t row = 0; row < rows.count; row++) {
            integer_total *total = buffer_of_row(&rows, row);
            total->count++;
            integer_sum_add(&total->sum, values[row]);
        }
        return RF_OK;
    }
    integer_total *total = (integer_total *)rows.buffers;
    total->count += (int64_t)rows.count;
    int64_t sum = 0;
    if (sum_small_integers(values, rows.count, &sum))
        integer_sum_add(&total->sum, sum);
    else
        for (size_t row = 0; row < rows.count; row++)
            integer_sum_add(&total->sum, values[row]);
    return RF_OK;
}

static rf_status merge_integers(rf_call *call, void *into, const void *from) {
    (void)call;
    integer_total *total = into;
    const integer_total *other = from;
    total->count += other->count;
    integer_sum_merge(&total->sum, &other->sum);
    return RF_OK;
}

static rf_status fail_on_overflow(rf_call *call) {
    rf_fail(call, "overflow: the result does not fit in %s",
            type_name(call_arena(call), call->result_type));
    return error_hint(call_error(call),
                      "cast the values to DECIMAL(38,0) if they are integers, or else to DOUBLE, "
                      "which rounds; or use try_sum or try_avg to get NULL");
}

static rf_status try_sum_integers(rf_call *call, void *buffer, rf_value *result) {
    const integer_total *total = buffer;
    bool too_many_months =
        call->result_type->kind == RF_MONTHS && total->sum.low != (int32_t)total->sum.low;
    result->is_null = total->count == 0 || total->sum.wraps != 0 || too_many_months;
    result->bigint = total->sum.low;
    return RF_OK;
}

static rf_status sum_integers(rf_call *call, void *buffer, rf_value *result) {
    RF_TRY(try_sum_integers(call, buffer, result));
    return result->is_null && ((integer_total *)buffer)->count ? fail_on_overflow(call) : RF_OK;
}

static rf_status average_integers(rf_call *call, void *buffer, rf_value *result) {
    const integer_total *total = buffer;
    if (total->count == 0)
        return give_null(result);
    rf_int128 sum = integer_sum_value(&total->sum);
    if (call->result_type->kind != RF_DOUBLE) {
        rf_int128 half = sum < 0 ? -(total->count / 2) : total->count / 2;
        result->bigint = (int64_t)((sum + half) / total->count);
    } else if (sum > -(INT64_C(1) << 53) && sum < INT64_C(1) << 53) {
        result->real = (double)total->sum.low / (double)total->count;
    } else {
        exact_number dividend;
        exact_from_integer(&dividend, sum, 0);
        result->real = exact_mean(&dividend, total->count);
    }
    return RF_OK;
}

// ---- DECIMAL ----

typedef struct {
    int64_t count;
    long_sum sum;
} decimal_total;

static rf_status add_decimal_row(rf_call *call, void *buffer, rf_row row) {
    (void)call;
    decimal_total *total = buffer;
    total->count++;
    long_sum_add(&total->sum, rf_decimal(row, 0));
    return RF_OK;
}
RF_UPDATE(decimal_total_update, add_decimal_row)

static rf_status merge_decimals(rf_call *call, void *into, const void *from) {
    (void)call;
    decimal_total *total = into;
    const decimal_total *other = from;
    total->count += other->count;
    long_sum_merge(&total->sum, &other->sum);
    return RF_OK;
}

static rf_status widen_decimal(rf_call *call, unsigned more_digits, unsigned more_scale) {
    const rf_type *type = call->argument_types[0];
    call->result_type = type_decimal(MIN(type->precision + more_digits, DECIMAL_MAX_PRECISION),
                                     MIN(type->scale + more_scale, DECIMAL_MAX_PRECISION));
    return RF_OK;
}

static rf_status bind_decimal_sum(rf_call *call, const rf_value *const *constants) {
    (void)constants;
    return widen_decimal(call, 10, 0);
}

static rf_status bind_decimal_average(rf_call *call, const rf_value *const *constants) {
    (void)constants;
    return widen_decimal(call, 4, 4);
}

// The total over `divisor` in the result's type, rounded half up; NULL if that cannot hold it.
static rf_status divide_decimal(rf_call *call, const decimal_total *total, uint64_t divisor,
                                rf_value *result) {
    int64_t top = total->sum.wraps - (total->sum.low < 0);
    bool negative = top < 0;
    uint128 low = negative ? -(uint128)total->sum.low : (uint128)total->sum.low;
    uint64_t high = negative ? ~(uint64_t)top + (low == 0) : (uint64_t)top;
    if (total->count == 0 || high >= divisor)
        return give_null(result);
    uint128 upper = (uint128)high << 64 | low >> 64;
    uint128 lower = (upper % divisor) << 64 | (uint64_t)low;
    uint128 whole = (upper / divisor) << 64 | lower / divisor;

    uint128 factor =
        (uint128)decimal_power(call->result_type->scale - call->argument_types[0]->scale);
    uint128 limit = (uint128)decimal_power(call->result_type->precision);
    uint128 size = whole * factor + (lower % divisor * factor + divisor / 2) / divisor;
    result->is_null = whole >= limit / factor || size >= limit;
    result->decimal = (rf_int128)(negative ? -size : size);
    return RF_OK;
}

static rf_status try_sum_decimals(rf_call *call, void *buffer, rf_value *result) {
    return divide_decimal(call, buffer, 1, result);
}

static rf_status try_average_decimals(rf_call *call, void *buffer, rf_value *result) {
    return divide_decimal(call, buffer, (uint64_t)((decimal_total *)buffer)->count, result);
}

static rf_status sum_decimals(rf_call *call, void *buffer, rf_value *result) {
    RF_TRY(try_sum_decimals(call, buffer, result));
    return result->is_null && ((decimal_total *)buffer)->count ? fail_on_overflow(call) : RF_OK;
}

static rf_status average_decimals(rf_call *call, void *buffer, rf_value *result) {
    RF_TRY(try_average_decimals(call, buffer, result));
    return result->is_null && ((decimal_total *)buffer)->count ? fail_on_overflow(call) : RF_OK;
}

bool buffer_starts_with_count(const bound_function *bound) {
    rf_status (*update)(rf_call *, const rf_update_batch *) = bound->function->update;
    return bound->call.argument_count == 1 &&
           (update == count_update || update == double_total_update ||
            update == integer_total_update || update == decimal_total_update ||
            update == double_sums_update || update == integer_sums_update);
}

bool buffer_starts_with(const bound_function *whole, const bound_function *part) {
    const rf_function *large = whole->function, *small = part->function;
    return buffer_starts_with_count(whole) && buffer_starts_with_count(part) &&
           large->update != small->update &&
           (small->update == count_update ||
            (small->update == double_total_update && large->update == double_sums_update) ||
            (small->update == integer_total_update && large->update == integer_sums_update));
}

// ---- Declarations ----

#define TOTAL(function, type, result, kind, finish, ...)                                           \
    {                                                                                              \
        .name = (function), .arguments = "value " type, .returns = (result),                       \
        .buffer_size = sizeof(kind##_total), .update = kind##_total_update,                        \
        .merge = merge_##kind##s, .evaluate = (finish), __VA_ARGS__                                \
    }

// DOUBLE comes first, as the overload for text and for NULL.
#define OVERLOADS(function, of_doubles, of_integers, integer_result, of_decimals, bind_decimal,    \
                  ...)                                                                             \
    TOTAL(function, "DOUBLE", "DOUBLE", double, of_doubles, __VA_ARGS__),                          \
        TOTAL(function, "BIGINT", integer_result, integer, of_integers, __VA_ARGS__),              \
        TOTAL(function, "DECIMAL", "DECIMAL", decimal, of_decimals, .bind = (bind_decimal),        \
              __VA_ARGS__),                                                                        \
        TOTAL(function, SQL_MONTHS, SQL_MONTHS, integer, of_integers, __VA_ARGS__),                \
        TOTAL(function, SQL_DURATION, SQL_DURATION, integer, of_integers, __VA_ARGS__)

static const rf_function functions[] = {
    OVERLOADS("sum", sum_doubles, sum_integers, "BIGINT", sum_decimals, bind_decimal_sum,
              .description = "The exact sum; one of doubles is rounded once, at the end.",
              .details = "Only a final value that does not fit is an overflow error. "
                         "DECIMAL(p,s) gives DECIMAL(p+10,s).",
              .example = "SELECT sum(x) FROM VALUES (1e16), (1e0), (-1e16) AS t(x) -> 1.0"),
    OVERLOADS("try_sum", sum_doubles, try_sum_integers, "BIGINT", try_sum_decimals,
              bind_decimal_sum, .description = "As sum, but NULL where the result overflows.",
              .example = "SELECT try_sum(x) IS NULL FROM VALUES (9223372036854775807), (1) AS t(x)"
                         " -> true"),
    OVERLOADS("avg", average_doubles, average_integers, "DOUBLE", average_decimals,
              bind_decimal_average, .aliases = "mean",
              .description = "The exact sum over the count, rounded once.",
              .details = "DECIMAL(p,s) gives DECIMAL(p+4,s+4).",
              .example = "SELECT avg(x) FROM VALUES (1), (2), (NULL) AS t(x) -> 1.5"),
    OVERLOADS("try_avg", average_doubles, average_integers, "DOUBLE", try_average_decimals,
              bind_decimal_average, .description = "As avg, but NULL where the result overflows.",
              .example = "SELECT try_avg(x) FROM VALUES (1), (2) AS t(x) -> 1.5"),
};

FUNCTION_SET(sum_functions, "Aggregates", functions);
