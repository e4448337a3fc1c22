// Which text fits which type, one field at a time.
#include "partition/csv/scan/grammar.h"
#include "udaf/text/ascii.h"
#include "udaf/text/parse_number.h"
#include "udaf/value/calendar.h"

#include <math.h>

enum { LONGEST_MARKED_NUMBER = 128, SHORTEST_PHONE_NUMBER = 8 };

static bool spells_missing(rf_text text) {
    static const char *const spellings[] = {"na", "n/a", "#n/a", "null", "none"};
    if (text.length == 0 || text.length > 4 || ascii_is_digit(*text.data))
        return text.length == 0;
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (text_is_word(text, spellings[i]))
            return true;
    return text_equal(text, text_of("\\N"));
}

static rf_text without_sign(rf_text text) {
    if (!text_take_char(&text, '-'))
        text_take_char(&text, '+');
    return text;
}

// No program writes a number as 007, +15550100 or 12E3.
static bool is_code(rf_text text) {
    rf_text rest = without_sign(text), whole = text_take_digits(&rest);
    return (whole.length > 1 && *whole.data == '0') ||
           (*text.data == '+' && whole.length >= SHORTEST_PHONE_NUMBER && rest.length == 0) ||
           (whole.length > 1 && rest.length > 1 && *rest.data == 'E' &&
            ascii_is_digit(rest.data[1]));
}

// Beside its own mark a column may have those that nobody uses for decimals.
static bool take_thousands_mark(rf_text *rest, char mark) {
    static const char *const neutral[] = {" ", "'", "\u00a0", "\u202f", "\u2019"};
    for (size_t i = 0; i < COUNT_OF(neutral); i++) {
        size_t length = strlen(neutral[i]);
        if (rest->length >= length && memcmp(rest->data, neutral[i], length) == 0)
            return text_advance(rest, length).length;
    }
    return text_take_char(rest, mark);
}

// Rewrites 1.200,50 as 1200.50, in the buffer. Groups must be as in 1,234,567 or 12,34,567.
static bool remove_marks(char decimal, char thousands, rf_text *text, char *buffer) {
    if (text->length > LONGEST_MARKED_NUMBER)
        return false;
    rf_text rest = without_sign(*text), first = text_take_digits(&rest);
    char *end = mempcpy(buffer, text->data, (size_t)(rest.data - text->data));
    size_t last_length = 3;
    while (thousands && rest.length > 0 && take_thousands_mark(&rest, thousands)) {
        bool allows_pairs = rest.data[-1] == ',' || rest.data[-1] == '.';
        rf_text group = text_take_digits(&rest);
        if (first.length < 1 || first.length > 3 || *first.data == '0' ||
            !(group.length == 3 || (group.length == 2 && allows_pairs && first.length < 3)))
            return false;
        end = mempcpy(end, group.data, last_length = group.length);
    }
    if (text_take_char(&rest, decimal))
        *end++ = '.';
    end = mempcpy(end, rest.data, rest.length);
    *text = (rf_text){buffer, (size_t)(end - buffer)};
    return last_length == 3 && !memchr(rest.data, '.', rest.length);
}

bool is_null_number(const csv_spelling *spelling, const rf_type *type, const rf_value *value) {
    if (type->kind == RF_DOUBLE)
        return value->real == spelling->null_number;
    double unscaled = type->kind == RF_BIGINT ? (double)value->bigint : (double)value->decimal;
    return fabs(unscaled) < 0x1p53 && unscaled / pow(10, type->scale) == spelling->null_number;
}

static bool parse_number(const rf_type *type, rf_text text, rf_value *value) {
    if (type->kind == RF_BIGINT)
        return parse_bigint(text, &value->bigint);
    if (type->kind == RF_DOUBLE)
        return parse_double(text, &value->real);
    bool rounded;
    return parse_decimal(text, type, &value->decimal, &rounded) && !rounded;
}

// Rewrites a typeset minus, and the one that SAP puts after 45.50, as a plain one in front.
static rf_text with_plain_minus(rf_text text, char decimal, char *buffer) {
    bool is_typeset = text.length > 3 && memcmp(text.data, "\u2212", 3) == 0;
    bool trails = text.data[text.length - 1] == '-' && memchr(text.data, decimal, text.length);
    if ((!is_typeset && !trails) || text.length > LONGEST_MARKED_NUMBER)
        return text;
    size_t length = text.length - (is_typeset ? 3 : 1);
    *buffer = '-';
    memcpy(buffer + 1, text.data + (is_typeset ? 3 : 0), length);
    return (rf_text){buffer, 1 + length};
}

static bool decode_number(const csv_spelling *spelling, const csv_column *column, rf_text text,
                          rf_value *value) {
    char signed_text[LONGEST_MARKED_NUMBER], buffer[LONGEST_MARKED_NUMBER];
    char decimal = decimal_mark_of(spelling, column);
    text = with_plain_minus(text, decimal, signed_text);
    char thousands = column->decimal_mark ? column->thousands_mark : spelling->thousands_mark;
    if ((thousands || decimal != '.') && !remove_marks(decimal, thousands, &text, buffer))
        return false;
    // Text with a decimal comma could not be cast, so 05,3 stays a number.
    bool may_be_code = decimal == '.' || !memchr(text.data, '.', text.length);
    if (!column->declared && may_be_code && is_code(text))
        return false;
    bool fits = parse_number(column->type, text, value);
    double real;
    // -999.0 among integers
    if (spelling->has_null_number &&
        (fits ? is_null_number(spelling, column->type, value)
              : parse_double(text, &real) && fabs(real) < 0x1p53 && real == spelling->null_number))
        return value->is_null = true;
    return fits && (column->declared || column->type->kind != RF_DOUBLE ||
                    !double_lost_digits(text, value->real));
}

// A format replaces the usual spellings of its own type. A date also fits a TIMESTAMP.
static bool decode_time(const csv_spelling *spelling, const csv_column *column, rf_text text,
                        int64_t *value) {
    bool is_date = column->type->kind == RF_DATE, has_time;
    if (!is_date && spelling->timestamp_format &&
        date_pattern_parse(spelling->timestamp_format, text, value))
        return true;
    if (spelling->date_format && date_pattern_parse(spelling->date_format, text, value))
        has_time = *value % MICROS_PER_DAY != 0;
    else if (!parse_time(text, column->order, value, &has_time) ||
             (has_time ? spelling->timestamp_format : spelling->date_format) ||
             (!column->declared && has_nanoseconds(text)))
        return false;
    if (is_date)
        *value /= MICROS_PER_DAY;
    return !(is_date && has_time);
}

// Only the first pair of words makes a column BOOLEAN by inference.
static bool decode_boolean(const csv_column *column, rf_text text, bool *value) {
    static const char *const words[] = {"false", "true", "f", "t", "no", "yes", "n", "y", "0", "1"};
    for (size_t i = 0; i < (column->declared ? COUNT_OF(words) : 2); i++) {
        *value = i % 2;
        if (text_is_word(text, words[i]))
            return true;
    }
    return false;
}

bool csv_decode_field(const csv_spelling *spelling, const csv_column *column, csv_field field,
                      rf_value *value) {
    rf_kind kind = column->type->kind;
    *value = NULL_VALUE;
    if (!field.quoted && spelling->null_value &&
        text_equal(field.text, text_of(spelling->null_value)))
        return true;
    if (field_is_empty(field) && !(kind == RF_STRING && spelling->empty_is_text))
        return true;
    if (kind == RF_STRING && !(column->type->orders_as_number && spells_missing(field.text))) {
        *value = (rf_value){.text = field.text};
        // A cast would take a point between thousands for a decimal one.
        bool has_other_point = spelling->decimal_mark == ',' &&
                               column->ordered_as == SPELLS_OTHER &&
                               memchr(field.text.data, '.', field.text.length);
        return !column->type->orders_as_number ||
               (!has_other_point &&
                ordered_text_spelling(field.text) == MAX(column->ordered_as, SPELLS_NUMBER));
    }
    rf_text text = text_without_spaces(field.text);
    if (kind != RF_NULL && spells_missing(text))
        return true;
    value->is_null = false;
    if (type_is_number(column->type))
        return decode_number(spelling, column, text, value);
    if (kind == RF_DATE || kind == RF_TIMESTAMP)
        return decode_time(spelling, column, text, &value->bigint);
    return kind == RF_BOOLEAN && decode_boolean(column, text, &value->boolean);
}
