// Dates and timestamps to and from text, Unix time and other time zones.
#include "udaf/builtin/scalar/casts.h"
#include "udaf/builtin/scalar/time.h"
#include "udaf/builtin/scalar/time_zone.h"
#include "udaf/text/date_pattern.h"

// ---- Patterns ----

typedef struct {
    rf_bytes source;
    rf_arena arena;
    const date_pattern *pattern;
} pattern_cache;

static void release_patterns(void *data) {
    pattern_cache *cache = data;
    bytes_release(&cache->source);
    arena_release(&cache->arena);
}

// The pattern is the second argument.
ALWAYS_INLINE rf_status pattern_argument(rf_call *call, rf_row row, const date_pattern **pattern) {
    rf_text source = optional_text(call, row, 1, PADDED_TEXT("yyyy-MM-dd HH:mm:ss"));
    pattern_cache *cache = call->settings;
    if (source_changed(&cache->source, source) || !cache->pattern) {
        cache->pattern = NULL;
        arena_reset(&cache->arena);
        RF_TRY(date_pattern_compile(&cache->arena, source, &cache->pattern, call_error(call)));
    }
    *pattern = cache->pattern;
    return RF_OK;
}

BIND(bind_pattern) {
    arena_defer(call_arena(call), release_patterns, NEW_SETTINGS(call, pattern_cache));
    return RF_OK;
}

static rf_status print_by_pattern(rf_call *call, rf_row row, int64_t timestamp, rf_bytes *out) {
    const date_pattern *pattern;
    RF_TRY(pattern_argument(call, row, &pattern));
    date_pattern_print(pattern, timestamp, out);
    return RF_OK;
}

PER_ROW_TEXT(date_format) { return print_by_pattern(call, row, rf_timestamp(row, 0), out); }

PER_ROW(try_parse_timestamp, int64_t) {
    const date_pattern *pattern;
    RF_TRY(pattern_argument(call, row, &pattern));
    return date_pattern_parse(pattern, rf_string(row, 0), out) ? RF_OK : GIVES_NULL;
}

PER_ROW(parse_timestamp, int64_t) {
    rf_status status = try_parse_timestamp_row(call, row, out);
    pattern_cache *cache = call->settings;
    if (status != GIVES_NULL)
        return status;
    return with_hint(call,
                     rf_fail(call, "cannot read %s with the pattern '%s'",
                             shown_argument(call, row, 0), bytes_string(&cache->source)),
                     "try_to_timestamp and try_to_date give NULL for such values");
}

// Defines a function that parses as `parse` does, and counts whole units.
#define PARSE_IN_UNITS(name, parse, micros)                                                        \
    PER_ROW(name, int64_t) {                                                                       \
        RF_TRY(parse##_row(call, row, out));                                                       \
        *out = floor_divide(*out, micros);                                                         \
        return RF_OK;                                                                              \
    }

PARSE_IN_UNITS(parse_date, parse_timestamp, MICROS_PER_DAY)
PARSE_IN_UNITS(try_parse_date, try_parse_timestamp, MICROS_PER_DAY)
PARSE_IN_UNITS(parse_unix_time, parse_timestamp, MICROS_PER_SECOND)

// ---- Unix time ----

EVERY_ROW(unix_seconds, int64_t, int64_t, floor_divide(a, MICROS_PER_SECOND))
EVERY_ROW(unix_millis, int64_t, int64_t, floor_divide(a, 1000))
PER_ROW_VALUE(unix_time, int64_t, rf_timestamp(row, 0) / MICROS_PER_SECOND)
PER_ROW(from_days, int64_t) { return checked_date(call, rf_bigint(row, 0), out); }
PER_ROW(from_millis, int64_t) {
    return checked_micros(call, (rf_int128)rf_bigint(row, 0) * 1000, out);
}

PER_ROW_TEXT(from_unixtime) {
    int64_t timestamp;
    if (__builtin_mul_overflow(rf_bigint(row, 0), MICROS_PER_SECOND, &timestamp))
        return rf_fail(call, "overflow: %s seconds are out of the range of TIMESTAMP",
                       shown_argument(call, row, 0));
    return print_by_pattern(call, row, timestamp, out);
}

// As in Spark, seconds with a fraction are cut to whole ones.
BIND(bind_from_unixtime) {
    cast_argument(call, 0, type_of(RF_BIGINT));
    return bind_pattern(call, constants);
}

// ---- Time zones ----

enum { ZONE_SLOTS = 1024 };

// The zones seen so far, hashed by name. It starts afresh when it is full.
typedef struct {
    rf_arena arena;
    size_t count;
    struct zone_slot {
        rf_text name;
        const time_zone *zone;
    } slots[ZONE_SLOTS];
} zone_cache;

static void release_zones(void *cache) { arena_release(&((zone_cache *)cache)->arena); }

static rf_status zone_named(rf_call *call, rf_text name, const time_zone **zone) {
    zone_cache *cache = call->settings;
    size_t slot = text_hash(name) >> 32;
    for (;; slot++) {
        struct zone_slot *at = &cache->slots[slot % ZONE_SLOTS];
        if (!at->zone)
            break;
        *zone = at->zone;
        if (padded_text_equal(at->name, name))
            return RF_OK;
    }
    if (++cache->count == ZONE_SLOTS) {
        release_zones(cache);
        *cache = (zone_cache){.count = 0};
        return zone_named(call, name, zone);
    }
    RF_TRY(time_zone_load(&cache->arena, name, zone, call_error(call)));
    cache->slots[slot % ZONE_SLOTS] = (struct zone_slot){arena_text(&cache->arena, name), *zone};
    return RF_OK;
}

BIND(bind_zones) {
    arena_defer(call_arena(call), release_zones, NEW_SETTINGS(call, zone_cache));
    return RF_OK;
}

static rf_status to_zone(rf_call *call, int64_t utc, rf_text name, int64_t *out) {
    const time_zone *zone;
    RF_TRY(zone_named(call, name, &zone));
    int64_t offset = time_zone_offset_at_instant(zone, floor_divide(utc, MICROS_PER_SECOND));
    return checked_micros(call, (rf_int128)utc + offset * MICROS_PER_SECOND, out);
}

static rf_status from_zone(rf_call *call, int64_t local, rf_text name, int64_t *out) {
    const time_zone *zone;
    RF_TRY(zone_named(call, name, &zone));
    int64_t offset = time_zone_offset_at_local_time(zone, floor_divide(local, MICROS_PER_SECOND));
    return checked_micros(call, (rf_int128)local - offset * MICROS_PER_SECOND, out);
}

PER_ROW(from_utc, int64_t) { return to_zone(call, rf_timestamp(row, 0), rf_string(row, 1), out); }
PER_ROW(to_utc, int64_t) { return from_zone(call, rf_timestamp(row, 0), rf_string(row, 1), out); }

PER_ROW(convert_timezone, int64_t) {
    RF_TRY(from_zone(call, rf_timestamp(row, 2), rf_string(row, 0), out));
    return to_zone(call, *out, rf_string(row, 1), out);
}

SWAPPED(convert_from_utc, from_utc)

// A value that is a time already needs no pattern. A CSV column often is.
#define READER(name, type, cast, parse, ...)                                                       \
    FUNCTION(name, "value ANY", type, kernel_cast, __VA_ARGS__, .bind = (cast)),                   \
        OVERLOAD(name, "text STRING, pattern STRING", type, parse, .bind = bind_pattern),          \
        OVERLOAD(name, "time " type ", pattern STRING", type, kernel_identity)

static const rf_function functions[] = {
    FUNCTION("date_format", "time TIMESTAMP, pattern STRING", "STRING", date_format,
             "The time as text, by a datetime pattern.",
             "date_format('2016-04-08', 'EEE d MMM yyyy') -> Fri 8 Apr 2016", .bind = bind_pattern),
    READER("to_date", "DATE", bind_strict_cast, parse_date,
           "Reads a date, by a datetime pattern or as a cast does.",
           "to_date('31/12/2016', 'dd/MM/yyyy') -> 2016-12-31"),
    READER("try_to_date", "DATE", bind_lenient_cast, try_parse_date,
           "Like to_date, but NULL for text that does not fit.",
           "try_to_date('2016-02-30') -> NULL"),
    READER("to_timestamp", "TIMESTAMP", bind_strict_cast, parse_timestamp,
           "Reads a timestamp, by a datetime pattern or as a cast does.",
           "to_timestamp('2016-12-31 7:05 PM', 'yyyy-MM-dd h:mm a') -> 2016-12-31 19:05:00"),
    READER("try_to_timestamp", "TIMESTAMP", bind_lenient_cast, try_parse_timestamp,
           "Like to_timestamp, but NULL for text that does not fit.",
           "try_to_timestamp('soon') -> NULL"),
    FUNCTION("unix_timestamp", "text STRING, pattern OPTIONAL STRING", "BIGINT", parse_unix_time,
             "The seconds since 1970. The pattern is yyyy-MM-dd HH:mm:ss by default.",
             "unix_timestamp('1970-01-02', 'yyyy-MM-dd') -> 86400", .aliases = "to_unix_timestamp",
             .bind = bind_pattern),
    OVERLOAD("unix_timestamp", "time TIMESTAMP, pattern OPTIONAL STRING", "BIGINT", unix_time),
    FUNCTION("from_unixtime", "seconds BIGINT, pattern OPTIONAL STRING", "STRING", from_unixtime,
             "Seconds since 1970 as text. The pattern is yyyy-MM-dd HH:mm:ss by default.",
             "from_unixtime(86400) -> 1970-01-02 00:00:00", .bind = bind_pattern),
    OVERLOAD("from_unixtime", "seconds DOUBLE, pattern OPTIONAL STRING", "STRING", from_unixtime,
             .bind = bind_from_unixtime),
    FUNCTION("unix_date", "date DATE", "BIGINT", kernel_identity, "The days since 1970-01-01.",
             "unix_date(DATE '1970-01-03') -> 2"),
    FUNCTION("unix_seconds", "time TIMESTAMP", "BIGINT", unix_seconds,
             "The seconds since 1970, rounded down.",
             "unix_seconds(TIMESTAMP '1970-01-01 00:01:00.5') -> 60"),
    FUNCTION("unix_millis", "time TIMESTAMP", "BIGINT", unix_millis,
             "The milliseconds since 1970, rounded down.",
             "unix_millis(TIMESTAMP '1970-01-01 00:00:01') -> 1000"),
    FUNCTION("unix_micros", "time TIMESTAMP", "BIGINT", kernel_identity,
             "The microseconds since 1970.",
             "unix_micros(TIMESTAMP '1970-01-01 00:00:01') -> 1000000"),
    FUNCTION("date_from_unix_date", "days BIGINT", "DATE", from_days,
             "The date so many days after 1970-01-01.", "date_from_unix_date(2) -> 1970-01-03"),
    FUNCTION("timestamp_seconds", "seconds BIGINT", "TIMESTAMP", kernel_cast,
             "The time so many seconds after 1970 began.",
             "timestamp_seconds(90.5) -> 1970-01-01 00:01:30.5", .bind = bind_strict_cast),
    OVERLOAD("timestamp_seconds", "seconds DOUBLE", "TIMESTAMP", kernel_cast,
             .bind = bind_strict_cast),
    OVERLOAD("timestamp_seconds", "seconds DECIMAL", "TIMESTAMP", kernel_cast,
             .bind = bind_strict_cast),
    FUNCTION("timestamp_millis", "milliseconds BIGINT", "TIMESTAMP", from_millis,
             "The time so many milliseconds after 1970 began.",
             "timestamp_millis(1500) -> 1970-01-01 00:00:01.5"),
    FUNCTION("timestamp_micros", "microseconds BIGINT", "TIMESTAMP", kernel_identity,
             "The time so many microseconds after 1970 began.",
             "timestamp_micros(1) -> 1970-01-01 00:00:00.000001"),
    FUNCTION("from_utc_timestamp", "time TIMESTAMP, zone STRING", "TIMESTAMP", from_utc,
             "What the zone's clocks show at this time in UTC.",
             "from_utc_timestamp('2016-08-31', 'Asia/Seoul') -> 2016-08-31 09:00:00",
             .bind = bind_zones),
    FUNCTION("to_utc_timestamp", "time TIMESTAMP, zone STRING", "TIMESTAMP", to_utc,
             "The time in UTC when the zone's clocks show this one.",
             "to_utc_timestamp('2016-08-31', '+09:00') -> 2016-08-30 15:00:00", .bind = bind_zones),
    FUNCTION("convert_timezone", "source STRING, target STRING, time TIMESTAMP", "TIMESTAMP",
             convert_timezone,
             "What the target zone's clocks show when the source zone's show this time.",
             "convert_timezone('Europe/Paris', 'America/New_York', '2016-08-31 12:00:00') -> "
             "2016-08-31 06:00:00",
             .bind = bind_zones),
    OVERLOAD("convert_timezone", "target STRING, time TIMESTAMP", "TIMESTAMP", convert_from_utc,
             .bind = bind_zones),
};
FUNCTION_SET(time_conversion_functions, "Dates and times", functions);
