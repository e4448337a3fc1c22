// Each number becomes an integer with a 0 where its point goes. Vector code spells all of these at
// full width, and a text is the part that matters. No step branches on a value, and each is a
// short pass of its own, so that the CPU overlaps many values.
#include "udaf/text/print_column.h"

#include "udaf/text/chunk.h"
#include "udaf/text/digits.h"
#include "udaf/text/print.h"
#include "udaf/value/calendar.h"

#include <math.h>

// A group is eight digits. Three of them hold any 64 bits, and a sign in front.
enum { GROUP_DIGITS = 8, MOST_GROUPS = 3 };

typedef struct {
    uint32_t groups[MOST_GROUPS * MOST_PRINTED_VALUES];
    uint8_t places[MOST_PRINTED_VALUES], is_negative[MOST_PRINTED_VALUES];
    uint8_t others[MOST_PRINTED_VALUES]; // the values that must be printed by themselves
    size_t other_count;
} numerals;

ALWAYS_INLINE void set_numeral(numerals *out, size_t index, uint64_t digits, bool is_negative) {
    uint32_t *groups = out->groups + MOST_GROUPS * index;
    uint64_t upper = digits / TEN_TO_8, top = upper / TEN_TO_8;
    groups[0] = (uint32_t)top;
    groups[1] = (uint32_t)(upper - top * TEN_TO_8);
    groups[2] = (uint32_t)(digits - upper * TEN_TO_8);
    out->is_negative[index] = is_negative;
}

// `whole` is what stands before the point.
ALWAYS_INLINE uint64_t with_point(uint64_t units, unsigned places, uint64_t whole) {
    return units + 9 * whole * power_of_ten(places);
}

ALWAYS_INLINE uint64_t magnitude_of(int64_t value) {
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

// Returns the number of groups that each has.
ALWAYS_INLINE size_t list_bigints(const int64_t *values, size_t count, numerals *restrict out) {
    uint64_t all_bits = 0;
    for (size_t i = 0; i < count; i++) {
        all_bits |= magnitude_of(values[i]);
        out->groups[i] = (uint32_t)magnitude_of(values[i]);
        out->is_negative[i] = values[i] < 0;
    }
    if (all_bits < TEN_TO_8 / 10)
        return 1;
    for (size_t i = 0; i < count; i++)
        set_numeral(out, i, magnitude_of(values[i]), values[i] < 0);
    return MOST_GROUPS;
}

ALWAYS_INLINE uint64_t raw_bits(double number) {
    uint64_t raw;
    memcpy(&raw, &number, sizeof raw);
    return raw;
}

// Adding it rounds a double to a whole number, and leaves that in the last bits.
#define ROUNDER 0x1.8p52

// The shortest spelling of a plain double, in units of 1 / `power`. It is cut into whole hundreds
// and a rest, which a double holds exactly.
ALWAYS_INLINE uint64_t shortest_units(double magnitude, double power) {
    double half_gap = 0;
    memcpy(&half_gap, &(uint64_t){raw_bits(magnitude) >> 52 << 52}, sizeof half_gap);
    half_gap *= 0x1p-53 * power;
    double scaled = magnitude * power, hundreds = scaled * 0.01 + ROUNDER;
    double rest = fma(ROUNDER - hundreds, 100, scaled) + fma(magnitude, power, -scaled);
    double ten = (rest * 0.1 + ROUNDER - ROUNDER) * 10;
    uint64_t by_ten = raw_bits(ten + ROUNDER), by_one = raw_bits(rest + ROUNDER);
    uint64_t is_near = -(raw_bits(fabs(rest - ten) - half_gap) >> 63);
    return 100 * raw_bits(hundreds) + (by_one ^ ((by_one ^ by_ten) & is_near)) -
           101 * raw_bits(ROUNDER);
}

ALWAYS_INLINE void list_doubles(const double *values, size_t count, numerals *restrict out) {
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9, 1e10,
                                    1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20};
    double magnitudes[MOST_PRINTED_VALUES], factors[MOST_PRINTED_VALUES];
    uint64_t units[MOST_PRINTED_VALUES], any_other = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t raw = (int64_t)raw_bits(fabs(values[i]));
        uint64_t is_plain = -(uint64_t)((int)(raw >= (int64_t)raw_bits(LEAST_PLAIN_DOUBLE)) &
                                        (int)(raw < (int64_t)raw_bits(PLAIN_DOUBLES_END)));
        any_other |= units[i] = (uint64_t)raw & ~is_plain;
        memcpy(&magnitudes[i], &(uint64_t){(uint64_t)raw & is_plain}, sizeof(double));
    }
    size_t other_count = 0;
    for (size_t i = 0; any_other && i < count; i++) {
        out->others[other_count] = (uint8_t)i;
        other_count += units[i] != 0;
    }
    out->other_count = other_count;
    for (size_t i = 0; i < count; i++) {
        unsigned places = places_for_gap(1075 - (unsigned)(raw_bits(magnitudes[i]) >> 52));
        factors[i] = powers[out->places[i] = (uint8_t)MIN(places, COUNT_OF(powers) - 1)];
    }
    for (size_t i = 0; i < count; i++)
        units[i] = shortest_units(magnitudes[i], factors[i]);
    for (size_t i = 0; i < count; i++)
        units[i] = with_point(units[i], out->places[i], (uint64_t)(int64_t)magnitudes[i]);
    for (size_t i = 0; i < count; i++)
        set_numeral(out, i, units[i], signbit(values[i]));
}

ALWAYS_INLINE void list_decimals(const rf_int128 *values, size_t count, unsigned scale,
                                 numerals *restrict out) {
    for (size_t i = 0; i < count; i++) {
        uint64_t units = magnitude_of((int64_t)values[i]);
        out->others[out->other_count] = (uint8_t)i;
        out->other_count += (values[i] != (int64_t)values[i]) | (units >> 60 != 0);
        set_numeral(out, i, scale ? with_point(units, scale, units / power_of_ten(scale)) : units,
                    values[i] < 0);
        out->places[i] = (uint8_t)scale;
    }
}

// Each pass halves the number of digits in a lane.
ALWAYS_INLINE void spell_groups(const uint32_t *restrict groups, size_t count,
                                char *restrict text) {
    typedef uint16_t __attribute__((may_alias)) two_bytes;
    uint32_t halves[MOST_GROUPS * MOST_PRINTED_VALUES];
    for (size_t i = 0; i < count; i++)
        halves[i] = groups[i] / 10000 | groups[i] % 10000 << 16;
    two_bytes *fours = (two_bytes *)halves, *pairs = (two_bytes *)text;
    for (size_t i = 0; i < 2 * count; i++) {
        uint16_t hundreds = fours[i] / 100;
        pairs[2 * i] = hundreds;
        pairs[2 * i + 1] = (uint16_t)(fours[i] - hundreds * 100);
    }
    for (size_t i = 0; i < 4 * count; i++) {
        uint16_t tens = pairs[i] / 10;
        pairs[i] = (uint16_t)(tens | (uint16_t)(pairs[i] - tens * 10) << 8 | 0x3030);
    }
}

typedef enum { NO_POINT, ALL_PLACES, SHORTEST_PLACES } fraction_form;

ALWAYS_INLINE void cut_texts(const numerals *from, size_t count, size_t group_count,
                             fraction_form form, rf_arena *arena, rf_text *restrict texts) {
    const unsigned width = (unsigned)group_count * GROUP_DIGITS;
    char *text = arena_allocate(arena, count * width);
    spell_groups(from->groups, count * group_count, text);
    for (size_t i = 0; i < count; i++, text += width) {
        chunk_pair digits = load_pair(text);
        uint32_t nonzero = chunk_signs(digits.first > '0');
        if (width > sizeof(chunk))
            nonzero |= (chunk_signs(digits.second > '0') & UINT8_MAX) << 16;
        unsigned point = form == NO_POINT ? width : width - 1 - from->places[i], end = width;
        unsigned start = (unsigned)__builtin_ctz(nonzero | 1U << (point - 1));
        if (form == SHORTEST_PLACES)
            end = 32 - (unsigned)__builtin_clz(nonzero | 2U << point);
        if (form != NO_POINT)
            text[point] = '.';
        text[start - 1] = '-';
        start -= from->is_negative[i];
        texts[i] = (rf_text){text + start, end - start};
    }
}

// As yyyy0mm0dd. False if some year has a sign or more digits.
ALWAYS_INLINE bool print_dates(const int64_t *dates, size_t count, uint32_t *restrict groups,
                               rf_arena *arena, rf_text *restrict texts) {
    enum { WIDTH = 2 * GROUP_DIGITS, LENGTH = 10 };
    uint32_t last_year = 0;
    for (size_t i = 0; i < count; i++) {
        rf_civil_date civil = date_to_civil(dates[i]);
        uint32_t year = (uint32_t)civil.year;
        last_year = MAX(last_year, year);
        groups[2 * i] = year / 100;
        groups[2 * i + 1] = year % 100 * 1000000 + (uint32_t)(civil.month * 1000 + civil.day);
    }
    char *text = arena_allocate(arena, count * WIDTH);
    spell_groups(groups, 2 * count, text);
    for (size_t i = 0; i < count; i++) {
        char *date = text + i * WIDTH + WIDTH - LENGTH;
        date[4] = date[7] = '-';
        texts[i] = (rf_text){date, LENGTH};
    }
    return last_year <= 9999;
}

FUSED void print_column(const rf_type *type, const void *values, size_t count, rf_arena *arena,
                        rf_text *texts) {
    numerals all;
    all.other_count = 0;
    if (type->kind == RF_BIGINT && list_bigints(values, count, &all) == 1) {
        cut_texts(&all, count, 1, NO_POINT, arena, texts);
    } else if (type->kind == RF_BIGINT) {
        cut_texts(&all, count, MOST_GROUPS, NO_POINT, arena, texts);
    } else if (type->kind == RF_DOUBLE) {
        list_doubles(values, count, &all);
        cut_texts(&all, count, MOST_GROUPS, SHORTEST_PLACES, arena, texts);
    } else if (type->kind == RF_DECIMAL && type->scale <= 18) {
        list_decimals(values, count, type->scale, &all);
        cut_texts(&all, count, MOST_GROUPS, type->scale ? ALL_PLACES : NO_POINT, arena, texts);
    } else if (type->kind != RF_DATE || !print_dates(values, count, all.groups, arena, texts)) {
        for (; all.other_count < count; all.other_count++)
            all.others[all.other_count] = (uint8_t)all.other_count;
    }
    // A place of its own lets a value be printed before the last one's length is known.
    char *next = arena_allocate(arena, all.other_count * PRINT_ROOM);
    rf_vector column = {type, .values = (void *)values};
    for (size_t i = 0; i < all.other_count; i++, next += PRINT_ROOM) {
        rf_value value = rf_get((rf_row){&column, all.others[i]}, 0);
        texts[all.others[i]] =
            (rf_text){next, (size_t)(print_fixed_width(next, type, &value) - next)};
    }
}
