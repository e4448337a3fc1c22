// Reads TZif files (RFC 8536). The C library keeps one zone for the whole process, and a query may
// need several.
#include "udaf/builtin/scalar/time_zone.h"

#include "udaf/base/files.h"
#include "udaf/text/ascii.h"
#include "udaf/text/date_parts.h"
#include "udaf/text/parse_number.h"
#include "udaf/text/parse_time.h"

#include <endian.h>
#include <stdlib.h>

enum { SECONDS_PER_DAY = 86400 };

// "M3.5.0/2": at 2:00 on the fifth, which means last, Sunday of March.
typedef struct {
    int64_t month, week, weekday, seconds;
} yearly_change;

struct time_zone {
    size_t count;
    int64_t *changes;
    int64_t *offsets; // offsets[i] holds before changes[i]
    // After the last change, the same rule holds every year.
    int64_t standard, summer;
    yearly_change summer_start, summer_end;
};

static int64_t take_number(rf_text *rest) {
    rf_text digits = text_take_digits(rest);
    int64_t number;
    return digits.length < 4 && parse_bigint(digits, &number) ? number : 0;
}

static int64_t take_seconds(rf_text *rest) {
    int64_t sign = text_take_char(rest, '-') ? -1 : 1;
    int64_t seconds = take_number(rest) * 3600;
    for (int unit = 60; text_take_char(rest, ':'); unit /= 60)
        seconds += take_number(rest) * unit;
    return sign * seconds;
}

static bool is_in_brackets(char c) { return c != '>'; }

static bool take_abbreviation(rf_text *rest) {
    if (!text_take_char(rest, '<'))
        return text_take_while(rest, ascii_is_letter).length > 0;
    text_take_while(rest, is_in_brackets);
    return text_take_char(rest, '>');
}

static bool take_change(rf_text *rest, yearly_change *change) {
    if (!text_take_char(rest, ',') || !text_take_char(rest, 'M'))
        return false;
    change->month = take_number(rest);
    change->week = text_take_char(rest, '.') ? take_number(rest) : 0;
    change->weekday = text_take_char(rest, '.') ? take_number(rest) : 0;
    change->seconds = text_take_char(rest, '/') ? take_seconds(rest) : 7200;
    return true;
}

// "CET-1CEST,M3.5.0,M10.5.0/3", whose offsets count westwards.
static bool read_yearly_rule(rf_text rest, time_zone *zone) {
    zone->standard = zone->summer = zone->offsets[zone->count];
    if (!text_take_char(&rest, '\n') || !take_abbreviation(&rest))
        return true;
    zone->standard = zone->summer = -take_seconds(&rest);
    if (!take_abbreviation(&rest))
        return true;
    zone->summer =
        rest.length && rest.data[0] != ',' ? -take_seconds(&rest) : zone->standard + 3600;
    return take_change(&rest, &zone->summer_start) && take_change(&rest, &zone->summer_end);
}

// The sizes of a TZif block's tables, in the order of its header.
enum { UT_MARKS, STANDARD_MARKS, LEAP_SECONDS, CHANGES, TYPES, NAME_BYTES, TABLE_COUNT };
enum { TYPE_BYTES = 6 };

static bool take_block(rf_cursor *in, size_t time_bytes, size_t *sizes, rf_cursor *block) {
    const char *magic = cursor_take(in, 20);
    for (int i = 0; i < TABLE_COUNT; i++) {
        uint32_t size;
        cursor_read(in, &size, sizeof size);
        sizes[i] = be32toh(size);
    }
    *block = *in;
    cursor_take(in, sizes[CHANGES] * (time_bytes + 1) + sizes[TYPES] * TYPE_BYTES +
                        sizes[NAME_BYTES] + sizes[LEAP_SECONDS] * (time_bytes + 4) +
                        sizes[STANDARD_MARKS] + sizes[UT_MARKS]);
    return !in->failed && memcmp(magic, "TZif", 4) == 0;
}

static bool read_zone(rf_arena *arena, rf_cursor in, time_zone *zone) {
    size_t sizes[TABLE_COUNT];
    rf_cursor block;
    // The first block has 32-bit times, for old readers.
    if (!take_block(&in, 4, sizes, &block) || !take_block(&in, 8, sizes, &block))
        return false;
    zone->count = sizes[CHANGES];
    zone->changes = ARENA_ARRAY(arena, int64_t, zone->count);
    zone->offsets = ARENA_ARRAY(arena, int64_t, zone->count + 1);
    for (size_t i = 0; i < zone->count; i++)
        zone->changes[i] = (int64_t)be64toh(cursor_u64(&block));
    const uint8_t *type_after = (const uint8_t *)cursor_take(&block, zone->count);
    for (size_t i = 0; i <= zone->count; i++) {
        size_t type = i ? type_after[i - 1] : 0;
        uint32_t offset;
        if (type >= sizes[TYPES])
            return false;
        memcpy(&offset, block.next + type * TYPE_BYTES, sizeof offset);
        zone->offsets[i] = (int32_t)be32toh(offset);
    }
    return read_yearly_rule((rf_text){in.next, in.left}, zone);
}

// Without dots, a name cannot lead out of the database's folder.
static bool is_name_character(char c) {
    return ascii_is_letter(c) || ascii_is_digit(c) || c == '/' || c == '_' || c == '-' || c == '+';
}

static rf_text region_of(rf_text name) {
    static const char *const short_names[][2] = {{"ACT", "Australia/Darwin"},
                                                 {"AET", "Australia/Sydney"},
                                                 {"AGT", "America/Argentina/Buenos_Aires"},
                                                 {"ART", "Africa/Cairo"},
                                                 {"AST", "America/Anchorage"},
                                                 {"BET", "America/Sao_Paulo"},
                                                 {"BST", "Asia/Dhaka"},
                                                 {"CAT", "Africa/Harare"},
                                                 {"CNT", "America/St_Johns"},
                                                 {"CST", "America/Chicago"},
                                                 {"CTT", "Asia/Shanghai"},
                                                 {"EAT", "Africa/Addis_Ababa"},
                                                 {"ECT", "Europe/Paris"},
                                                 {"EST", "Etc/GMT+5"},
                                                 {"HST", "Etc/GMT+10"},
                                                 {"IET", "America/Indiana/Indianapolis"},
                                                 {"IST", "Asia/Kolkata"},
                                                 {"JST", "Asia/Tokyo"},
                                                 {"MIT", "Pacific/Apia"},
                                                 {"MST", "Etc/GMT+7"},
                                                 {"NET", "Asia/Yerevan"},
                                                 {"NST", "Pacific/Auckland"},
                                                 {"PLT", "Asia/Karachi"},
                                                 {"PNT", "America/Phoenix"},
                                                 {"PRT", "America/Puerto_Rico"},
                                                 {"PST", "America/Los_Angeles"},
                                                 {"SST", "Pacific/Guadalcanal"},
                                                 {"VST", "Asia/Ho_Chi_Minh"}};
    for (size_t i = 0; i < COUNT_OF(short_names); i++)
        if (text_equal(name, text_of(short_names[i][0])))
            return text_of(short_names[i][1]);
    return name;
}

rf_status time_zone_load(rf_arena *arena, rf_text name, const time_zone **zone, rf_error *error) {
    time_zone *loaded = ARENA_NEW(arena, time_zone);
    *zone = loaded;
    int64_t micros;
    if (name.length > 0 && parse_offset(name, &micros)) {
        loaded->standard = loaded->summer = micros / MICROS_PER_SECOND;
        return RF_OK;
    }
    const char *folder = getenv("TZDIR");
    folder = folder ? folder : "/usr/share/zoneinfo";
    rf_text rest = region_of(name), region = text_take_while(&rest, is_name_character);
    rf_bytes file = {0};
    bool found = rest.length == 0 &&
                 file_read(arena_printf(arena, "%s/%.*s", folder, TEXT_ARGS(region)), &file,
                           error) == RF_OK &&
                 read_zone(arena, cursor_over(bytes_text(&file)), loaded);
    bytes_release(&file);
    if (found)
        return RF_OK;
    error_set(error, "unknown time zone '%.*s'", (int)MIN(name.length, 100), name.data);
    return error_hint(
        error, "give an offset such as +08:00, or a region from %s such as Europe/Paris", folder);
}

static int64_t local_time_of_change(const yearly_change *change, int32_t year) {
    int64_t first = date_from_civil((rf_civil_date){year, (int32_t)change->month, 1});
    int64_t days =
        floor_remainder(change->weekday - date_weekday(first) - 1, 7) + 7 * (change->week - 1);
    if (days >= days_in_month(year, (int)change->month))
        days -= 7;
    return (first + days) * SECONDS_PER_DAY + change->seconds;
}

int64_t time_zone_offset_at_instant(const time_zone *zone, int64_t instant) {
    if (zone->count > 0 && instant < zone->changes[zone->count - 1]) {
        size_t first = 0;
        for (size_t left = zone->count; left > 1; left -= left / 2)
            first += zone->changes[first + left / 2 - 1] <= instant ? left / 2 : 0;
        return zone->offsets[first];
    }
    if (zone->summer == zone->standard)
        return zone->standard;
    int32_t year = date_to_civil(floor_divide(instant + zone->standard, SECONDS_PER_DAY)).year;
    int64_t start = local_time_of_change(&zone->summer_start, year) - zone->standard;
    int64_t end = local_time_of_change(&zone->summer_end, year) - zone->summer;
    bool is_summer =
        start < end ? instant >= start && instant < end : instant >= start || instant < end;
    return is_summer ? zone->summer : zone->standard;
}

int64_t time_zone_offset_at_local_time(const time_zone *zone, int64_t local) {
    int64_t before = time_zone_offset_at_instant(zone, local - SECONDS_PER_DAY);
    int64_t after = time_zone_offset_at_instant(zone, local - before);
    return after != before && time_zone_offset_at_instant(zone, local - after) == after ? after
                                                                                        : before;
}
