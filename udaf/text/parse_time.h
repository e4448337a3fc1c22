// Dates and times in the spellings that people write, for casts, literals and the CSV reader.
#pragma once

#include "udaf/base/base.h"

// How to read 04/05/2023. Year-first dates and those with a month name need no order.
typedef enum { DATE_ORDER_NONE, DATE_ORDER_DAY_FIRST, DATE_ORDER_MONTH_FIRST } date_order;

// A date with an optional time of day and offset; the timestamp is in UTC. `has_time` tells a
// TIMESTAMP from a DATE.
bool parse_time(rf_text text, date_order order, int64_t *timestamp, bool *has_time);
// Whether a fraction of a second has a digit past the sixth that is not 0.
bool has_nanoseconds(rf_text text);
// The microseconds ahead of UTC: nothing, Z, UTC, +02, +0200, +02:00 or GMT+2.
bool parse_offset(rf_text text, int64_t *microseconds);

extern const char *const month_names[12];
extern const char *const weekday_names[7]; // from Monday
