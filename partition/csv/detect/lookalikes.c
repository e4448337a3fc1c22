// Recognises numbers and dates in spellings that are not read without an option.
#include "partition/csv/detect/lookalikes.h"

#include "udaf/text/ascii.h"

#include <strings.h>

enum { LONGEST_LOOKALIKE = 64, LONGEST_CELL_SHOWN = 80 };

// Takes the first of the words that starts the text, and returns it or NULL.
static const char *take_any(rf_text *text, const char *const *words) {
    for (; text->length && *words; words++) {
        if (**words != *text->data)
            continue;
        size_t length = strlen(*words);
        if (length <= text->length && memcmp(text->data, *words, length) == 0) {
            text_advance(text, length);
            return *words;
        }
    }
    return NULL;
}

// Signs and currencies, before or after the digits.
static void take_decorations(rf_text *text) {
    static const char *const decorations[] = {
        " ",   "\u00a0", "\u202f", "+",   "-", "\u2212", "\u2013", "(", ")",  "%",
        "'",   "=",      "\"",     "$",   "€", "£",      "¥",      "₹", "R$", "kr",
        "USD", "EUR",    "GBP",    "CHF", "<", ">",      "~",      NULL};
    while (take_any(text, decorations)) {
    }
}

// Digits in groups of three, or of two as in India, with either decimal mark.
static bool take_spelt_number(rf_text *text) {
    static const char *const marks[] = {",", ".", " ", "'", "\u00a0", "\u202f", "\u2019", NULL};
    size_t leading = text_take_digits(text).length, last_group = 3;
    const char *group_mark = NULL;
    for (;;) {
        rf_text rest = *text;
        const char *mark = take_any(&rest, marks);
        size_t digits = mark ? text_take_digits(&rest).length : 0;
        if (digits == 0)
            return leading && last_group == 3;
        bool is_last = rest.length == 0 || !strchr(",.", *rest.data);
        *text = rest;
        if ((*mark == ',' || *mark == '.') && mark != group_mark && is_last)
            return last_group == 3;
        bool fits_group = digits == 3 || (digits == 2 && *mark == ',');
        if (!fits_group || !leading || leading > 3 || (group_mark && mark != group_mark))
            return false;
        group_mark = mark;
        last_group = digits;
    }
}

static bool is_nearly_number(rf_text text) {
    static const char *const exponents[] = {"E+", "E-", "e+", "e-", NULL};
    take_decorations(&text);
    if (!take_spelt_number(&text) ||
        (take_any(&text, exponents) && !text_take_digits(&text).length))
        return false;
    static const char *const units[] = {"kg", "km", "cm", "mm", "ms", "kB",  "KB", "MB",
                                        "GB", "TB", "°C", "°F", "°",  "min", NULL};
    bool has_space = text.length > 0 && *text.data == ' ';
    take_decorations(&text);
    take_any(&text, units);
    return text.length == 0 || (has_space && text.length == 1 && strchr("mgsh", *text.data));
}

// Three parts, then nothing or a time. With dots, a short year needs padded parts: 1.2.10 is a
// version.
static bool is_nearly_date(rf_text text) {
    static const char *const marks[] = {"/", "-", ".", NULL};
    size_t first = text_take_digits(&text).length;
    const char *mark = take_any(&text, marks);
    size_t second = text_take_digits(&text).length;
    size_t letters = second ? 0 : text_take_while(&text, ascii_is_letter).length;
    if (!mark || take_any(&text, marks) != mark || !(second == 1 || second == 2 || letters == 3))
        return false;
    size_t third = text_take_digits(&text).length;
    if (text.length && !(strchr(" T,", *text.data) && memchr(text.data, ':', text.length)))
        return false;
    if (first == 4)
        return third == 1 || third == 2;
    bool has_year = third == 4 || (third == 2 && (*mark != '.' || (first == 2 && second == 2)));
    return (first == 1 || first == 2) && has_year;
}

// As spreadsheets show a month: 9/2023, Jan-23, March 2023.
static bool is_month_and_year(rf_text text) {
    size_t digits = text_take_digits(&text).length;
    if (digits > 0)
        return digits <= 2 && text_take_char(&text, '/') && text.length == 4 &&
               (*text.data == '1' || *text.data == '2') && text_take_digits(&text).length == 4;
    rf_text word = text_take_while(&text, ascii_is_letter);
    if (word.length < 3 || !(text_take_char(&text, '-') || text_take_char(&text, ' ')))
        return false;
    digits = text_take_digits(&text).length;
    bool has_year = text.length == 0 && (digits == 2 || digits == 4);
    for (size_t month = 0; month < 12 && has_year; month++)
        if (strncasecmp(word.data, month_names[month], word.length) == 0)
            return true;
    return false;
}

// Fortran fills a field with stars where the number is too wide.
static bool is_placeholder(rf_text text) {
    static const char *const errors[] = {"#DIV/0!", "#VALUE!", "#REF!", "#NAME?",
                                         "#NUM!",   "#NULL!",  NULL};
    static const char *const others[] = {"NaT", "<NA>", "\u2013", "\u2014", "--",
                                         "-",   "?",    ".",      NULL};
    static const char *const fillers[] = {"0000-00-00 00:00:00", "0000-00-00", "*", NULL};
    if (!take_any(&text, errors) && !take_any(&text, others))
        while (take_any(&text, fillers)) {
        }
    return text.length == 0;
}

static bool decodes_as(const csv_spelling *spelling, rf_kind kind, date_order order,
                       csv_field field, rf_value *value) {
    csv_column column = {.type = type_of(kind), .order = order, .declared = true};
    return csv_decode_field(spelling, &column, field, value);
}

field_look look_of(const csv_spelling *spelling, csv_field field) {
    rf_value value;
    if (decodes_as(spelling, RF_DOUBLE, DATE_ORDER_NONE, field, &value))
        return value.is_null ? LOOK_MISSING : LOOK_NUMBER;
    if (field.text.length > LONGEST_LOOKALIKE)
        return LOOK_TEXT;
    if (is_placeholder(field.text))
        return LOOK_MISSING;
    if (text_is_word(field.text, "true") || text_is_word(field.text, "false"))
        return LOOK_BOOLEAN;
    if (is_nearly_number(field.text))
        return LOOK_NUMBER;
    if (is_nearly_date(field.text) || is_month_and_year(field.text) ||
        ordered_text_spelling(field.text) >= SPELLS_MINUTES ||
        decodes_as(spelling, RF_TIMESTAMP, DATE_ORDER_NONE, field, &value) ||
        (spelling->date_format && decodes_as(spelling, RF_DATE, DATE_ORDER_NONE, field, &value)))
        return LOOK_DATE;
    return LOOK_TEXT;
}

static void advise_on_number(rf_error *fallback, rf_text cell, const char *column) {
    bool has_only_marks = cell.data[cell.length - 1] != '-';
    for (size_t i = 0; i < cell.length; i++)
        has_only_marks &= ascii_is_digit(cell.data[i]) || strchr("+-.,' Ee", cell.data[i]);
    if (has_only_marks)
        error_hint(fallback, "say how read_csv should take it: decimal_mark => ',', thousands_mark "
                             "=> '.' for 1.200,50, or thousands_mark => ',' for 1,200.50; "
                             "decimal_mark => '.' reads 1.200 as 1.2");
    else
        error_hint(fallback,
                   "decimal_mark and thousands_mark read plain numbers; rewrite other signs in "
                   "the query, as in CAST(replace(`%s`, '$', '') AS DOUBLE)",
                   column);
}

const text_fallback *explain_text(rf_arena *arena, const csv_spelling *spelling, const char *column,
                                  csv_field cell, const char *place) {
    text_fallback *whole = ARENA_NEW(arena, text_fallback);
    rf_error *fallback = &whole->error;
    rf_text shown = {cell.text.data, MIN(cell.text.length, LONGEST_CELL_SHOWN)};
    field_look look = look_of(spelling, cell);
    error_set(fallback, "%s: column %s is read as text because of '%.*s'%s", place, column,
              TEXT_ARGS(shown),
              look == LOOK_DATE ? ", a date whose format the column's values do not settle" : "");
    if (look == LOOK_DATE)
        error_hint(fallback, "give read_csv the format, such as date_format => 'dd/MM/yyyy' or "
                             "timestamp_format => 'MM/dd/yy HH:mm'");
    else if (look == LOOK_NUMBER)
        advise_on_number(fallback, shown, column);
    else
        error_hint(
            fallback,
            "if it marks a missing value, give read_csv null_value => '%.*s'; or use "
            "try_cast; skip_footer drops a total; to compare as text, give schema => '`%s` STRING'",
            TEXT_ARGS(shown), column);
    return whole;
}
