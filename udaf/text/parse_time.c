// Text to dates and times.
#include "udaf/text/parse_time.h"

#include "udaf/text/ascii.h"
#include "udaf/value/calendar.h"

#include <strings.h>

const char *const month_names[] = {"January",   "February", "March",    "April",
                                   "May",       "June",     "July",     "August",
                                   "September", "October",  "November", "December"};
const char *const weekday_names[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                     "Friday", "Saturday", "Sunday"};

static int32_t digits_value(rf_text digits) {
    int32_t value = 0;
    for (size_t i = 0; i < digits.length; i++)
        value = value * 10 + (digits.data[i] - '0');
    return value;
}

static bool take_number(rf_text *rest, size_t fewest_digits, size_t most_digits, int32_t *value) {
    rf_text digits = text_take_digits(rest);
    if (digits.length < fewest_digits || digits.length > most_digits)
        return false;
    *value = digits_value(digits);
    return true;
}

// Takes a name or its first three letters or more, and returns its number from 1, or else 0.
static int32_t take_name(rf_text *rest, const char *const *names, size_t count) {
    rf_text after = *rest;
    rf_text word = text_take_while(&after, ascii_is_letter);
    for (size_t i = 0; i < count && word.length >= 3; i++) {
        if (ascii_lower(word.data[2]) == names[i][2] &&
            strncasecmp(word.data, names[i], word.length) == 0) {
            text_take_char(&after, '.');
            *rest = after;
            return (int32_t)i + 1;
        }
    }
    return 0;
}

static bool take_month_name(rf_text *rest, int32_t *month) {
    *month = take_name(rest, month_names, COUNT_OF(month_names));
    return *month != 0;
}

static bool is_space(char c) { return c == ' '; }
static bool is_gap(char c) { return c == ' ' || c == ',' || c == '-' || c == '/' || c == '.'; }
static bool take_gap(rf_text *rest) { return text_take_while(rest, is_gap).length > 0; }

// What follows the first number of 2023-04-05, 04/05/2023 or 4.5.2023.
static bool take_numeric_date(rf_text *rest, rf_text first, date_order order,
                              rf_civil_date *civil) {
    if (rest->length == 0)
        return false;
    char mark = *text_advance(rest, 1).data;
    if (mark != '-' && mark != '/' && mark != '.')
        return false;
    if (first.length == 4) {
        size_t fewest_digits = mark == '.' ? 2 : 1; // 2024.1.5 is a version
        civil->year = digits_value(first);
        return take_number(rest, fewest_digits, 2, &civil->month) && text_take_char(rest, mark) &&
               take_number(rest, fewest_digits, 2, &civil->day);
    }
    bool day_first = order == DATE_ORDER_DAY_FIRST;
    *(day_first ? &civil->day : &civil->month) = digits_value(first);
    return order != DATE_ORDER_NONE &&
           take_number(rest, 1, 2, day_first ? &civil->month : &civil->day) &&
           text_take_char(rest, mark) && take_number(rest, 4, 4, &civil->year);
}

static bool take_date(rf_text *rest, date_order order, rf_civil_date *civil) {
    if (take_name(rest, weekday_names, COUNT_OF(weekday_names)))
        take_gap(rest);
    if (take_month_name(rest, &civil->month)) {
        take_gap(rest);
        return take_number(rest, 1, 2, &civil->day) && take_gap(rest) &&
               take_number(rest, 4, 4, &civil->year);
    }
    rf_text first = text_take_digits(rest);
    if (first.length != 1 && first.length != 2 && first.length != 4)
        return false;
    rf_text named = *rest;
    take_gap(&named);
    if (!take_month_name(&named, &civil->month))
        return take_numeric_date(rest, first, order, civil);
    *rest = named;
    take_gap(rest);
    if (first.length == 4) {
        civil->year = digits_value(first);
        return take_number(rest, 1, 2, &civil->day);
    }
    civil->day = digits_value(first);
    return take_number(rest, 4, 4, &civil->year);
}

// Digits past the sixth are dropped, as Spark drops them.
static bool take_microseconds(rf_text *rest, int32_t *microseconds) {
    rf_text digits = text_take_digits(rest);
    for (size_t i = 0; i < 6; i++)
        *microseconds = *microseconds * 10 + (i < digits.length ? digits.data[i] - '0' : 0);
    return digits.length > 0;
}

static bool take_time_of_day(rf_text *rest, int64_t *microseconds) {
    int32_t hour, minute, second = 0, fraction = 0;
    if (!take_number(rest, 1, 2, &hour) || !text_take_char(rest, ':') ||
        !take_number(rest, 1, 2, &minute))
        return false;
    if (text_take_char(rest, ':')) {
        if (!take_number(rest, 1, 2, &second))
            return false;
        if ((text_take_char(rest, '.') || text_take_char(rest, ',')) &&
            !take_microseconds(rest, &fraction))
            return false;
    }
    rf_text after = *rest;
    text_take_while(&after, is_space);
    rf_text word = text_take_while(&after, ascii_is_letter);
    if (text_is_word(word, "am") || text_is_word(word, "pm")) {
        if (hour < 1 || hour > 12)
            return false;
        hour = hour % 12 + (text_is_word(word, "pm") ? 12 : 0);
        *rest = after;
    }
    *microseconds = (hour * 3600 + minute * 60 + second) * MICROS_PER_SECOND + fraction;
    return hour < 24 && minute < 60 && second < 60;
}

bool parse_offset(rf_text text, int64_t *microseconds) {
    text_take_while(&text, is_space);
    rf_text zone = text_take_while(&text, ascii_is_letter);
    if (zone.length > 0 && !text_is_word(zone, "z") && !text_is_word(zone, "utc") &&
        !text_is_word(zone, "gmt"))
        return false;
    *microseconds = 0;
    if (text.length == 0)
        return true;
    bool behind = text_take_char(&text, '-');
    if (!behind && !text_take_char(&text, '+'))
        return false;
    int32_t hours, minutes = 0;
    if (text.length == 4 && text.data[1] != ':') {
        if (!take_number(&text, 4, 4, &hours))
            return false;
        minutes = hours % 100;
        hours /= 100;
    } else if (!take_number(&text, 1, 2, &hours) ||
               (text_take_char(&text, ':') && !take_number(&text, 2, 2, &minutes))) {
        return false;
    }
    *microseconds = (hours * 60 + minutes) * MICROS_PER_SECOND * (behind ? -60 : 60);
    return text.length == 0 && hours <= 18 && minutes < 60;
}

bool has_nanoseconds(rf_text text) {
    const char *colon = memchr(text.data, ':', text.length);
    text_advance(&text, colon ? (size_t)(colon - text.data) : text.length);
    while (text.length > 0 && !text_take_char(&text, '.') && !text_take_char(&text, ','))
        text_advance(&text, 1);
    rf_text digits = text_take_digits(&text);
    while (digits.length > 6 && digits.data[digits.length - 1] == '0')
        digits.length--;
    return digits.length > 6;
}

bool parse_time(rf_text text, date_order order, int64_t *timestamp, bool *has_time) {
    rf_civil_date civil;
    int64_t date, time_of_day = 0, offset = 0;
    if (!take_date(&text, order, &civil) || !date_make(civil, &date))
        return false;
    *has_time = text.length > 0;
    if (*has_time) {
        text_take_char(&text, ',');
        if (!text_take_char(&text, 'T') && text_take_while(&text, is_space).length == 0)
            return false;
        if (!take_time_of_day(&text, &time_of_day) || !parse_offset(text, &offset))
            return false;
    }
    *timestamp = date * MICROS_PER_DAY + time_of_day - offset;
    return true;
}
