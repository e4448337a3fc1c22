// Takes the text apart without rounding any of it.
#include "udaf/value/ordered_text.h"

#include "udaf/value/calendar.h"
#include "udaf/value/value.h"

#include <strings.h>

enum { MOST_INTEGER_DIGITS = 15 };

// Values compare by these parts in turn. A number is sign * 0.digits * 10^scale, and a time is
// `scale` seconds and 0.digits of another.
typedef struct {
    text_spelling spelling;
    int sign;
    int64_t scale;
    rf_text digits; // a decimal point among them counts for nothing
} text_value;

static bool take(rf_text *rest, char c) {
    bool is_there = rest->length > 0 && *rest->data == c;
    *rest = (rf_text){rest->data + is_there, rest->length - is_there};
    return is_there;
}

static rf_text take_digits(rf_text *rest) {
    size_t count = 0;
    while (count < rest->length && rest->data[count] >= '0' && rest->data[count] <= '9')
        count++;
    *rest = (rf_text){rest->data + count, rest->length - count};
    return (rf_text){rest->data - count, count};
}

static bool take_integer(rf_text *rest, size_t fewest, size_t most, int64_t *value) {
    rf_text digits = take_digits(rest);
    *value = 0;
    for (size_t i = 0; i < MIN(digits.length, most); i++)
        *value = *value * 10 + (digits.data[i] - '0');
    return digits.length >= fewest && digits.length <= most;
}

// 0 if there is none.
static int take_sign(rf_text *rest) { return take(rest, '-') ? -1 : take(rest, '+'); }

static bool read_number(rf_text rest, text_value *value) {
    *value = (text_value){SPELLS_NUMBER, .sign = take_sign(&rest) < 0 ? -1 : 1};
    if (rest.length == 3 &&
        (strncasecmp(rest.data, "inf", 3) == 0 || strncasecmp(rest.data, "nan", 3) == 0)) {
        bool is_nan = (*rest.data | 0x20) == 'n'; // which is above all numbers
        *value =
            (text_value){SPELLS_NUMBER, is_nan ? 1 : value->sign, .scale = INT64_MAX - !is_nan};
        return true;
    }
    rf_text whole = take_digits(&rest);
    size_t fraction_length = take(&rest, '.') ? take_digits(&rest).length : 0;
    value->digits = (rf_text){whole.data, (size_t)(rest.data - whole.data)};
    if (take(&rest, 'e') || take(&rest, 'E')) {
        bool is_negative = take_sign(&rest) < 0;
        if (!take_integer(&rest, 1, MOST_INTEGER_DIGITS, &value->scale))
            return false;
        value->scale = is_negative ? -value->scale : value->scale;
    }
    value->scale += (int64_t)whole.length;
    do
        while (take(&value->digits, '0'))
            value->scale--;
    while (take(&value->digits, '.'));
    if (value->digits.length == 0)
        value->sign = 0;
    return rest.length == 0 && whole.length + fraction_length > 0;
}

static bool take_clock(rf_text *rest, text_value *value) {
    int64_t hours, minutes, seconds = 0;
    if (!take_integer(rest, 1, 9, &hours) || !take(rest, ':') ||
        !take_integer(rest, 2, 2, &minutes))
        return false;
    value->spelling = take(rest, ':') ? SPELLS_SECONDS : SPELLS_MINUTES;
    if (value->spelling == SPELLS_SECONDS && !take_integer(rest, 2, 2, &seconds))
        return false;
    if (take(rest, '.'))
        value->digits = take_digits(rest);
    value->scale = (hours * 60 + minutes) * 60 + seconds;
    return minutes < 60 && seconds < 60;
}

static bool read_clock(rf_text rest, text_value *value) {
    enum { HALF_DAY = 12 * 3600 };
    *value = (text_value){.sign = take(&rest, '-') ? -1 : 1};
    if (!take_clock(&rest, value))
        return false;
    take(&rest, ' ');
    bool is_pm = rest.length == 2 && strncasecmp(rest.data, "pm", 2) == 0;
    if (!is_pm && !(rest.length == 2 && strncasecmp(rest.data, "am", 2) == 0))
        return rest.length == 0;
    value->scale = value->scale % HALF_DAY + (is_pm ? HALF_DAY : 0);
    return true;
}

static bool read_timestamp(rf_text rest, text_value *value) {
    *value = (text_value){.sign = 1};
    int64_t year, month, day, date, hours = 0, minutes = 0;
    if (!take_integer(&rest, 4, 4, &year) || !take(&rest, '-') ||
        !take_integer(&rest, 2, 2, &month) || !take(&rest, '-') ||
        !take_integer(&rest, 2, 2, &day) ||
        !date_make((rf_civil_date){(int32_t)year, (int32_t)month, (int32_t)day}, &date) ||
        ((take(&rest, 'T') || take(&rest, ' ')) && !take_clock(&rest, value)))
        return false;
    take(&rest, ' ');
    int ahead = take_sign(&rest);
    if (ahead && rest.length == 4 && take_integer(&rest, 4, 4, &hours)) {
        minutes = hours % 100;
        hours /= 100;
    } else if (ahead && (!take_integer(&rest, 2, 2, &hours) ||
                         (take(&rest, ':') && !take_integer(&rest, 2, 2, &minutes)))) {
        return false;
    }
    value->spelling = SPELLS_TIMESTAMP;
    value->scale +=
        date * (MICROS_PER_DAY / MICROS_PER_SECOND) - (hours * 60 + minutes) * 60 * ahead;
    return rest.length == 0 || text_equal(rest, text_of("Z")) || text_equal(rest, text_of("UTC"));
}

static text_value value_of(rf_text text) {
    text_value value;
    bool is_read =
        read_number(text, &value) || read_timestamp(text, &value) || read_clock(text, &value);
    return is_read ? value : (text_value){.spelling = SPELLS_OTHER};
}

// The usual way to write nanoseconds. Such texts of one length order as their bytes do.
static bool is_plain_timestamp(rf_text text) {
    static const char lowest[] = "0000-00-00 00:00:00.000000000";
    static const uint8_t ranges[] =
        "\11\11\11\11\0\1\11\0\3\11\0\2\11\0\5\11\0\5\11\0\11\11\11\11\11\11\11\11\11";
    size_t length = sizeof lowest - 1;
    if (text.length != length && (text.length != length + 1 || text.data[length] != 'Z'))
        return false;
    uint8_t faults = 0; // a byte, so that the compiler counts in byte lanes
    for (size_t i = 0; i < length; i++)
        faults += (uint8_t)(text.data[i] - lowest[i]) > ranges[i];
    return faults == (text.data[10] == 'T');
}

text_spelling ordered_text_spelling(rf_text text) {
    return is_plain_timestamp(text) ? SPELLS_TIMESTAMP : value_of(text).spelling;
}

// Zeros follow the last digit.
static char next_digit(rf_text *digits) {
    take(digits, '.');
    if (digits->length == 0)
        return '0';
    digits->length--;
    return *digits->data++;
}

int ordered_text_compare(rf_text a, rf_text b) {
    if (is_plain_timestamp(a) && is_plain_timestamp(b) && a.data[10] == b.data[10])
        return text_compare(a, b);
    text_value x = value_of(a), y = value_of(b);
    // 9:05 lies between 9:04:59 and 9:05:01.
    int order = COMPARE(MIN(x.spelling, SPELLS_MINUTES), MIN(y.spelling, SPELLS_MINUTES));
    if (order || x.sign != y.sign)
        return order ? order : COMPARE(x.sign, y.sign);
    order = COMPARE(x.scale, y.scale);
    while (!order && (x.digits.length || y.digits.length))
        order = next_digit(&x.digits) - next_digit(&y.digits);
    return order && x.sign ? order * x.sign : text_compare(a, b);
}
