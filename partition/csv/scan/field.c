// Which text fits which type, one field at a time.
#include "partition/csv/scan/grammar.h"
#include "udaf/text/ascii.h"
#include "udaf/text/parse_number.h"
#include "udaf/value/calendar.h"

enum { LONGEST_MARKED_NUMBER = 128 };

static bool spells_missing(rf_text text) {
    static const char *const spellings[] = {"", "NA", "N/A", "NULL", "\\N"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (text_equal(text, text_of(spellings[i])))
            return true;
    return false;
}

static rf_text without_sign(rf_text text) {
    if (!text_take_char(&text, '-'))
        text_take_char(&text, '+');
    return text;
}

static bool is_integer(rf_text text) {
    rf_text rest = without_sign(text);
    return text_take_digits(&rest).length > 0 && rest.length == 0;
}

static bool is_plain_number(rf_text text) {
    rf_text rest = without_sign(text);
    size_t digit_count = text_take_digits(&rest).length;
    if (text_take_char(&rest, '.'))
        digit_count += text_take_digits(&rest).length;
    return digit_count > 0 && rest.length == 0;
}

// Reading 007, or twenty digits, as a number would lose something.
static bool is_code(rf_text text) {
    rf_text digits = without_sign(text);
    bool has_leading_zero = digits.length > 1 && digits.data[0] == '0';
    int64_t unused;
    return (has_leading_zero || digits.length > 18) && is_integer(text) &&
           (has_leading_zero || !parse_bigint(text, &unused));
}

// Thousands marks must stand where they do in 1,234,567 or 12,34,567.
static bool thousands_are_grouped(rf_text text, char mark) {
    rf_text rest = without_sign(text);
    rf_text first = text_take_digits(&rest);
    size_t last_length = 3;
    while (text_take_char(&rest, mark)) {
        last_length = text_take_digits(&rest).length;
        if (first.length < 1 || first.length > 3 || first.data[0] == '0' || last_length < 2 ||
            last_length > 3)
            return false;
    }
    return last_length == 3 && !memchr(rest.data, mark, rest.length);
}

// Rewrites 1.200,50 as 1200.50, in the buffer.
static bool remove_marks(const csv_spelling *spelling, rf_text *text, char *buffer) {
    char thousands = spelling->thousands_mark, decimal = decimal_mark_of(spelling);
    if (!thousands && decimal == '.')
        return true;
    if (text->length > LONGEST_MARKED_NUMBER ||
        (thousands && !thousands_are_grouped(*text, thousands)))
        return false;
    size_t length = 0;
    for (size_t i = 0; i < text->length; i++) {
        char c = text->data[i];
        if (thousands && c == thousands)
            continue;
        if (c == '.' && decimal != '.')
            return false;
        buffer[length++] = c == decimal ? '.' : c;
    }
    *text = (rf_text){buffer, length};
    return true;
}

static bool decode_number(const csv_spelling *spelling, const csv_column *column, rf_text text,
                          rf_value *value) {
    char buffer[LONGEST_MARKED_NUMBER];
    if (!remove_marks(spelling, &text, buffer) || (!column->declared && is_code(text)))
        return false;
    if (column->type->kind == RF_BIGINT)
        return parse_bigint(text, &value->bigint);
    if (column->type->kind == RF_DOUBLE)
        return parse_double(text, &value->real);
    bool rounded;
    return parse_decimal(text, column->type, &value->decimal, &rounded) && !rounded;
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
             (has_time ? spelling->timestamp_format : spelling->date_format))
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
        return !column->type->orders_as_number || is_plain_number(field.text);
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
