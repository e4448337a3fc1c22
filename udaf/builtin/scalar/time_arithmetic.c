// Moving dates and timestamps, and measuring between them.
#include "udaf/builtin/scalar/time.h"

#include <math.h>

static rf_status move_days(rf_call *call, int64_t date, rf_int128 days, int64_t *out) {
    return checked_date(call, date + days, out);
}

static rf_status move_months(rf_call *call, int64_t date, rf_int128 months, int64_t *out) {
    RF_TRY(checked_date(call, date + months * 30, out)); // roughly, before the calendar sees it
    return checked_date(call, date_add_months(date, (int64_t)months), out);
}

static rf_status move_timestamp_months(rf_call *call, int64_t timestamp, rf_int128 months,
                                       int64_t *out) {
    int64_t date = 0;
    RF_TRY(move_months(call, date_of(timestamp), months, &date));
    return checked_micros(call, (rf_int128)date * MICROS_PER_DAY + time_of_day(timestamp), out);
}

// The first argument is a DATE only where bind_date_step has found whole days.
static rf_status move_micros(rf_call *call, int64_t time, rf_int128 micros, int64_t *out) {
    if (call->result_type->kind == RF_DATE)
        return move_days(call, time, (int64_t)micros / MICROS_PER_DAY, out);
    return checked_micros(call, time + micros, out);
}

// Defines time + length, length + time and time - length.
#define MOVES(unit, move)                                                                          \
    PER_ROW(add_##unit, int64_t) { return move(call, rf_bigint(row, 0), rf_bigint(row, 1), out); } \
    SWAPPED(add_to_##unit, add_##unit)                                                             \
    PER_ROW(subtract_##unit, int64_t) {                                                            \
        return move(call, rf_bigint(row, 0), -(rf_int128)rf_bigint(row, 1), out);                  \
    }

MOVES(days, move_days)
MOVES(months, move_months)
MOVES(timestamp_months, move_timestamp_months)
MOVES(micros, move_micros)

// A date stays a date only when it moves by a constant number of whole days.
BIND(bind_date_step) {
    size_t date = call->argument_types[0]->kind == RF_DATE ? 0 : 1;
    const rf_value *step = constants[1 - date];
    if (!step || (!step->is_null && step->bigint % MICROS_PER_DAY != 0))
        call->result_type = type_of(RF_TIMESTAMP);
    cast_argument(call, date, call->result_type);
    return RF_OK;
}

EVERY_ROW(days_between, int64_t, int64_t, (int64_t)((uint64_t)a - (uint64_t)b))

PER_ROW(subtract_dates, int64_t) {
    return checked_micros(call, (rf_int128)(rf_date(row, 0) - rf_date(row, 1)) * MICROS_PER_DAY,
                          out);
}

static rf_status rounded_interval(rf_call *call, double length, int64_t *out) {
    if (!(fabs(length) < 0x1p63))
        return time_out_of_range(call);
    *out = llround(length);
    return RF_OK;
}

PER_ROW(multiply_interval, int64_t) {
    double factor = rf_double(row, 1);
    if (fabs(factor) < 0x1p53 && factor == trunc(factor)) // exact, however long the interval
        return checked_micros(call, (rf_int128)rf_bigint(row, 0) * (int64_t)factor, out);
    return rounded_interval(call, (double)rf_bigint(row, 0) * factor, out);
}

SWAPPED(multiply_by_interval, multiply_interval)

PER_ROW(divide_interval, int64_t) {
    if (rf_double(row, 1) == 0)
        return rf_fail(call, "division by zero");
    return rounded_interval(call, (double)rf_bigint(row, 0) / rf_double(row, 1), out);
}

PER_ROW(months_between, double) {
    int64_t end = rf_timestamp(row, 0), start = rf_timestamp(row, 1);
    rf_civil_date a = date_to_civil(date_of(end)), b = date_to_civil(date_of(start));
    *out = (a.year - b.year) * 12 + a.month - b.month;
    if (a.day == b.day ||
        (a.day == days_in_month(a.year, a.month) && b.day == days_in_month(b.year, b.month)))
        return RF_OK;
    int64_t seconds = (a.day - b.day) * 86400 + time_of_day(end) / MICROS_PER_SECOND -
                      time_of_day(start) / MICROS_PER_SECOND;
    *out += (double)seconds / (31 * 86400);
    if (optional_boolean(call, row, 2, true))
        *out = floor(*out * 1e8 + 0.5) / 1e8;
    return RF_OK;
}

BIND(bind_step_unit) {
    const time_unit *unit = constants[0]->is_null ? NULL : time_unit_named(constants[0]->text);
    call->settings = (void *)unit;
    return unit ? RF_OK
                : rf_fail(call, "%s is not a unit of time, such as DAY or HOUR",
                          shown_value(call, type_of(RF_STRING), constants[0]));
}

PER_ROW(timestamp_add, int64_t) {
    const time_unit *unit = call->settings;
    rf_int128 steps = rf_bigint(row, 1);
    if (unit->months)
        return move_timestamp_months(call, rf_timestamp(row, 2), steps * unit->months, out);
    return checked_micros(call, rf_timestamp(row, 2) + steps * unit->micros, out);
}

PER_ROW(timestamp_difference, int64_t) {
    const time_unit *unit = call->settings;
    int64_t start = rf_timestamp(row, 1), end = rf_timestamp(row, 2);
    if (!unit->months) {
        RF_TRY(checked_micros(call, (rf_int128)end - start, out));
        *out /= unit->micros;
        return RF_OK;
    }
    // Only whole months count: those after which the day and time have come round again.
    rf_civil_date a = date_to_civil(date_of(start)), b = date_to_civil(date_of(end));
    int64_t months = (b.year - a.year) * 12 + b.month - a.month;
    int64_t rest = (b.day - a.day) * MICROS_PER_DAY + time_of_day(end) - time_of_day(start);
    *out = (months - (months > 0 && rest < 0) + (months < 0 && rest > 0)) / unit->months;
    return RF_OK;
}

PER_ROW(make_months, int64_t) {
    return checked_micros(
        call, (rf_int128)optional_bigint(call, row, 0, 0) * 12 + optional_bigint(call, row, 1, 0),
        out);
}

PER_ROW(make_duration, int64_t) {
    rf_int128 hours =
        (rf_int128)optional_bigint(call, row, 0, 0) * 24 + optional_bigint(call, row, 1, 0);
    int64_t micros = 0;
    if (call->argument_count > 3)
        RF_TRY(rounded_interval(call, rf_double(row, 3) * MICROS_PER_SECOND, &micros));
    return checked_micros(
        call, (hours * 60 + optional_bigint(call, row, 2, 0)) * MICROS_PER_MINUTE + micros, out);
}

#define MOVE_OPERATORS(time, length, unit, ...)                                                    \
    OVERLOAD("+", "a " time ", b " length, time, add_##unit, __VA_ARGS__),                         \
        OVERLOAD("+", "a " length ", b " time, time, add_to_##unit, __VA_ARGS__),                  \
        OVERLOAD("-", "a " time ", b " length, time, subtract_##unit, __VA_ARGS__)
#define SCALE_OPERATORS(length)                                                                    \
    OVERLOAD("*", "a " length ", b DOUBLE", length, multiply_interval),                            \
        OVERLOAD("*", "a DOUBLE, b " length, length, multiply_by_interval),                        \
        OVERLOAD("/", "a " length ", b DOUBLE", length, divide_interval)

static const rf_function functions[] = {
    MOVE_OPERATORS("DATE", "BIGINT", days),
    MOVE_OPERATORS("DATE", SQL_MONTHS, months),
    MOVE_OPERATORS("DATE", SQL_DURATION, micros, .bind = bind_date_step),
    MOVE_OPERATORS("TIMESTAMP", SQL_MONTHS, timestamp_months),
    MOVE_OPERATORS("TIMESTAMP", SQL_DURATION, micros),
    OVERLOAD("-", "a DATE, b DATE", SQL_DURATION, subtract_dates),
    OVERLOAD("-", "a TIMESTAMP, b TIMESTAMP", SQL_DURATION, subtract_micros),
    SCALE_OPERATORS(SQL_MONTHS),
    SCALE_OPERATORS(SQL_DURATION),
    FUNCTION("date_add", "start DATE, days BIGINT", "DATE", add_days,
             "The date so many days later.", "date_add('2016-02-28', 2) -> 2016-03-01",
             .aliases = "dateadd"),
    FUNCTION("date_sub", "start DATE, days BIGINT", "DATE", subtract_days,
             "The date so many days earlier.", "date_sub('2016-03-01', 1) -> 2016-02-29"),
    FUNCTION("datediff", "end DATE, start DATE", "BIGINT", days_between,
             "The days from start to end.", "datediff('2015-03-01', '2015-02-01') -> 28",
             .aliases = "date_diff"),
    FUNCTION("add_months", "start DATE, months BIGINT", "DATE", add_months,
             "The date so many months later, or that month's last day if it is shorter.",
             "add_months('2015-01-31', 1) -> 2015-02-28"),
    FUNCTION("months_between", "end TIMESTAMP, start TIMESTAMP, rounded OPTIONAL BOOLEAN", "DOUBLE",
             months_between,
             "The months from start to end, with the rest in months of 31 days, to 8 places unless "
             "rounded is false.",
             "months_between('2015-03-15', '2015-01-15') -> 2.0"),
    FUNCTION("timestampadd", "unit CONSTANT STRING, count BIGINT, start TIMESTAMP", "TIMESTAMP",
             timestamp_add, "The time so many units later, from MICROSECOND to YEAR.",
             "timestampadd(HOUR, 26, TIMESTAMP '2015-01-01 00:00:00') -> 2015-01-02 02:00:00",
             .bind = bind_step_unit),
    FUNCTION("timestampdiff", "unit CONSTANT STRING, start TIMESTAMP, end TIMESTAMP", "BIGINT",
             timestamp_difference, "The whole units from start to end.",
             "timestampdiff(MONTH, DATE '2015-01-15', DATE '2015-03-14') -> 1",
             .bind = bind_step_unit),
    FUNCTION("make_ym_interval", "years OPTIONAL BIGINT, months OPTIONAL BIGINT", SQL_MONTHS,
             make_months, "An interval of years and months.",
             "make_ym_interval(1, 2) -> INTERVAL '1-2' YEAR TO MONTH"),
    FUNCTION("make_dt_interval",
             "days OPTIONAL BIGINT, hours OPTIONAL BIGINT, minutes OPTIONAL BIGINT, seconds "
             "OPTIONAL DOUBLE",
             SQL_DURATION, make_duration, "An interval of days and time.",
             "make_dt_interval(1, 2, 30) -> INTERVAL '1 02:30:00' DAY TO SECOND"),
};
FUNCTION_SET(time_arithmetic_functions, "Dates and times", functions);
