// The proleptic Gregorian calendar. A date counts days since 1970-01-01.
#pragma once

#include "udaf/base/base.h"

#define MICROS_PER_SECOND INT64_C(1000000)
#define MICROS_PER_DAY (86400 * MICROS_PER_SECOND)

// No date is further than this from 1970, which keeps the calendar's arithmetic in range.
#define YEAR_LIMIT INT64_C(1000000)

static inline bool date_fits(rf_int128 date) {
    return date >= -YEAR_LIMIT * 365 && date <= YEAR_LIMIT * 365;
}

static inline int64_t floor_divide(int64_t a, int64_t positive) {
    return a / positive - (a % positive < 0);
}

static inline bool is_leap_year(int64_t year) {
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static inline int days_in_month(int64_t year, int month) {
    return month == 2 ? 28 + is_leap_year(year) : 30 + ((month + month / 8) & 1);
}

// Both conversions count from a 1st of March, which puts the leap day last, and shift the year
// so that no intermediate is negative. Dates within 1.4 million years fit 32 bits, which vectorise.
enum { CALENDAR_SHIFT_ERAS = 3600, DAYS_PER_ERA = 146097, DAYS_FROM_YEAR_0_MARCH = 719468 };

static inline int64_t date_from_civil(rf_civil_date civil) {
    bool early = civil.month <= 2;
    uint64_t year = (uint64_t)((int64_t)civil.year - early + INT64_C(400) * CALENDAR_SHIFT_ERAS);
    uint64_t month = (uint64_t)(early ? civil.month + 9 : civil.month - 3);
    uint64_t days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5;
    return (int64_t)days + civil.day - 1 - DAYS_FROM_YEAR_0_MARCH -
           (int64_t)DAYS_PER_ERA * CALENDAR_SHIFT_ERAS;
}

static inline rf_civil_date date_to_civil(int64_t date) {
    uint32_t days = (uint32_t)date + DAYS_FROM_YEAR_0_MARCH + DAYS_PER_ERA * CALENDAR_SHIFT_ERAS;
    uint32_t century = (4 * days + 3) / DAYS_PER_ERA;
    uint32_t quarter_days = (4 * days + 3) % DAYS_PER_ERA | 3;
    uint32_t day_of_year = quarter_days % 1461 / 4;
    uint32_t month = (5 * day_of_year + 2) / 153;
    uint32_t year = 100 * century + quarter_days / 1461 + (month >= 10);
    return (rf_civil_date){(int32_t)year - 400 * CALENDAR_SHIFT_ERAS,
                           (int32_t)(month >= 10 ? month - 9 : month + 3),
                           (int32_t)(day_of_year - (153 * month + 2) / 5 + 1)};
}

// False if there is no such day.
bool date_make(rf_civil_date civil, int64_t *date);
// Clamps to the month's last day.
int64_t date_add_months(int64_t date, int64_t months);
