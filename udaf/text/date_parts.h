// The parts of dates and timestamps that patterns and the date functions name.
#pragma once

#include "udaf/value/calendar.h"

#define MICROS_PER_MINUTE (60 * MICROS_PER_SECOND)
#define MICROS_PER_HOUR (60 * MICROS_PER_MINUTE)

static inline int64_t floor_remainder(int64_t a, int64_t positive) {
    return a % positive + (a % positive < 0 ? positive : 0);
}

static inline int64_t date_of(int64_t timestamp) { return floor_divide(timestamp, MICROS_PER_DAY); }
static inline int64_t time_of_day(int64_t timestamp) {
    return floor_remainder(timestamp, MICROS_PER_DAY);
}

// 0 for Monday. 1970-01-01 was a Thursday.
static inline int64_t date_weekday(int64_t date) { return (floor_remainder(date, 7) + 3) % 7; }

static inline int64_t date_day_of_year(int64_t date) {
    return date - date_from_civil((rf_civil_date){date_to_civil(date).year, 1, 1}) + 1;
}
