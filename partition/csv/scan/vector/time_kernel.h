// Decodes dates and times whose parts stand at fixed places, one row in each lane.
#pragma once

#include "partition/csv/scan/vector/lanes.h"
#include "udaf/value/calendar.h"

// Matches the word against eight characters, in which 0 stands for a digit and ? for anything.
// Each byte of the result is the two-digit number that starts there.
ALWAYS_INLINE lanes read_pattern(lanes word, const char pattern[8], lanes *faults) {
    uint64_t wanted = 0, headroom = 0;
#pragma GCC unroll 8
    for (int i = 0; i < 8; i++) {
        wanted |= (uint64_t)(pattern[i] == '?' ? 0 : 0xff) << 8 * i;
        headroom |= (uint64_t)(pattern[i] == '0' ? 0x76 : 0x7f) << 8 * i;
    }
    lanes digits = (word ^ load_word(pattern)) & wanted;
    *faults |= (digits + headroom) | digits;
    return (digits << 3) + (digits << 1) + (digits >> 8);
}

ALWAYS_INLINE condition is_date_mark(lanes first, lanes second) {
    return lanes_equal(first, second) & is_more(first, '-' - 1) & is_less(first, '/' + 1);
}

// As date_from_civil, for four-digit years. Leap days of whole centuries are left unsure.
ALWAYS_INLINE decoded_lanes days_from_civil(lanes century, lanes year_of_century, lanes month,
                                            lanes day) {
    condition is_leap = is_equal(year_of_century & 3, 0) & is_more(year_of_century, 0);
    lanes days_past_28 = lanes_shift_right(lanes_of(0x3bbeecc), month << 1) & 3;
    lanes day_but_leap = less_one_if(is_leap & is_equal(month, 2), day);
    condition sure = is_more(month, 0) & is_less(month, 13) & is_more(day, 0) &
                     is_less(day_but_leap - days_past_28, 29);

    condition early = is_less(month, 3);
    lanes year = less_one_if(early, times(century, 100) + year_of_century + 400);
    lanes centuries = times(year, 5243) >> 19; // year / 100
    lanes days_before_month = (times(choose(early, month + 9, month - 3), 979) + 15) >> 5;
    lanes days = (times(year, 1461) >> 2) - centuries + (centuries >> 2) + days_before_month + day;
    return (decoded_lanes){days - 1 - DAYS_FROM_YEAR_0_MARCH - DAYS_PER_ERA, sure};
}

// The first ten bytes: 2023-04-05, or 05/04/2023 where the column has an order.
ALWAYS_INLINE decoded_lanes read_dates(lanes head, lanes second_word, date_order order) {
    lanes faults = {0};
    condition marks;
    lanes last = byte_at(read_pattern(second_word, "00??????", &faults), 0);
    decoded_lanes days;
    if (order == DATE_ORDER_NONE) {
        lanes pairs = read_pattern(head, "0000?00?", &faults);
        marks = is_date_mark(byte_at(head, 4), byte_at(head, 7));
        days = days_from_civil(byte_at(pairs, 0), byte_at(pairs, 2), byte_at(pairs, 5), last);
    } else {
        lanes pairs = read_pattern(head, "00?00?00", &faults);
        marks = is_date_mark(byte_at(head, 2), byte_at(head, 5));
        int day_at = order == DATE_ORDER_DAY_FIRST ? 0 : 3;
        days = days_from_civil(byte_at(pairs, 6), last, byte_at(pairs, 3 - day_at),
                               byte_at(pairs, day_at));
    }
    days.sure &= marks & is_faultless(faults);
    return days;
}

ALWAYS_INLINE decoded_lanes decode_dates(const field_lanes *fields, date_order order) {
    decoded_lanes days = read_dates(fields->head, word_at(fields, 8), order);
    days.sure &= is_equal(fields->length, DATE_LENGTH);
    return days;
}

// The seconds ahead of UTC that a closing Z, +02 or +02:00 gives. `length` loses that ending.
ALWAYS_INLINE lanes read_zones(const field_lanes *fields, lanes *length) {
    lanes word = last_word(fields);
    condition has_minutes = is_equal(byte_at(word, 5), ':');
    lanes zone = choose(has_minutes, word, word >> 24 | (load_word("?????:00") >> 40 << 40));
    lanes faults = {0}, pairs = read_pattern(zone, "???00:00", &faults);
    lanes hours = byte_at(pairs, 3), minutes = byte_at(pairs, 6);
    condition behind = is_equal(byte_at(zone, 2), '-');
    condition has_offset = (behind | is_equal(byte_at(zone, 2), '+')) & is_faultless(faults) &
                           is_less(hours, 19) & is_less(minutes, 60) &
                           is_more(*length, TIME_LENGTH);
    *length -= only_if(has_offset, choose(has_minutes, lanes_of(6), lanes_of(3)));
    *length = less_one_if(is_equal(byte_at(word, 7), 'Z') & is_more(*length, TIME_LENGTH), *length);
    return only_if(has_offset, negated_if(behind, times(hours, 3600) + times(minutes, 60)));
}

// A point and up to nine digits, or nothing, after the seconds.
ALWAYS_INLINE decoded_lanes read_microseconds(const field_lanes *fields, lanes length, lanes point,
                                              bool may_drop_digits) {
    lanes count = length - (TIME_LENGTH + 1);
    lanes kept = lanes_shift_right(~lanes_of(0), 64 - (lanes_clamp(count, 0, 8) << 3));
    lanes digits = (word_at(fields, TIME_LENGTH + 1) ^ EACH_BYTE('0')) & kept;
    lanes faults = digit_faults(digits);
    if (lanes_bits(is_more(count, 6))) {
        lanes shifted =
            only_if(is_equal(count, 9), word_at(fields, TIME_LENGTH + 2) ^ EACH_BYTE('0'));
        faults |= digit_faults(shifted);
        if (!may_drop_digits)
            faults |= (digits >> 48 | shifted >> 56) + 0x7f7f;
    }
    condition sure =
        is_equal(point, '.') & is_more(count, 0) & is_less(count, 10) & is_faultless(faults);
    return (decoded_lanes){lanes_from_digits(digits << 16), sure | is_equal(length, TIME_LENGTH)};
}

ALWAYS_INLINE decoded_lanes decode_timestamps(const field_lanes *fields, date_order order,
                                              bool declared, bool with_zones) {
    lanes second_word = word_at(fields, 8), third_word = word_at(fields, 16), faults = {0};
    decoded_lanes days = read_dates(fields->head, second_word, order);
    lanes pairs = read_pattern(second_word, "???00:00", &faults);
    lanes hour = byte_at(pairs, 3), minute = byte_at(pairs, 6);
    lanes second = byte_at(read_pattern(third_word, ":00?????", &faults), 1);
    lanes gap = byte_at(second_word, 2), length = fields->length;
    condition sure = (is_equal(gap, ' ') | is_equal(gap, 'T')) & is_faultless(faults) &
                     is_less(hour, 24) & is_less(minute, 60) & is_less(second, 60);

    lanes seconds = times(hour, 3600) + times(minute, 60) + second;
    if (with_zones)
        seconds -= read_zones(fields, &length);
    decoded_lanes fraction = {.sure = is_equal(length, TIME_LENGTH)};
    if (lanes_bits(is_more(length, TIME_LENGTH)))
        fraction = read_microseconds(fields, length, byte_at(third_word, 3), declared);
    condition is_date = is_equal(fields->length, DATE_LENGTH);
    lanes time_of_day = only_if(~is_date, seconds * MICROS_PER_SECOND + fraction.value);
    return (decoded_lanes){days.value * MICROS_PER_DAY + time_of_day,
                           days.sure & (is_date | (sure & fraction.sure))};
}

// Whether each field keeps to the one spelling that a format allows.
ALWAYS_INLINE condition keeps_to_format(const field_lanes *fields, rf_kind kind, time_shape shape) {
    lanes mark = byte_at(fields->head, shape.order == DATE_ORDER_NONE ? 4 : 2);
    condition keeps = is_equal(mark, (uint8_t)shape.mark);
    if (kind == RF_TIMESTAMP)
        keeps &=
            is_equal(fields->length, TIME_LENGTH) & is_equal(byte_at(word_at(fields, 8), 2), ' ');
    return keeps;
}
