// Time zones, read from the system's tz database.
#pragma once

#include "udaf/base/arena.h"
#include "udaf/base/error.h"

typedef struct time_zone time_zone;

// Takes a region such as Europe/Paris, an offset such as +08:00, or one of Java's short names.
MUST_CHECK rf_status time_zone_load(rf_arena *arena, rf_text name, const time_zone **zone,
                                    rf_error *error);

// Both give the seconds that the zone is ahead of UTC, and take seconds since 1970. A local time
// that a change of the clocks skips or repeats takes the offset from before the change.
int64_t time_zone_offset_at_instant(const time_zone *zone, int64_t instant);
int64_t time_zone_offset_at_local_time(const time_zone *zone, int64_t local);
