// Interval literals.
#include "jobs/sql/interval.h"

#include "udaf/text/ascii.h"
#include "udaf/text/parse_number.h"
#include "udaf/value/calendar.h"

typedef struct {
    const char *name;
    rf_kind kind;
    int64_t size;   // in months or microseconds
    char separator; // before it, in '1-2' YEAR TO MONTH and '1 02:03:04' DAY TO SECOND
} time_unit;

static const time_unit units[] = {
    {"year", RF_MONTHS, 12, 0},
    {"month", RF_MONTHS, 1, '-'},
    {"day", RF_DURATION, MICROS_PER_DAY, 0},
    {"hour", RF_DURATION, 3600 * MICROS_PER_SECOND, ' '},
    {"minute", RF_DURATION, 60 * MICROS_PER_SECOND, ':'},
    {"second", RF_DURATION, MICROS_PER_SECOND, ':'},
    {"millisecond", RF_DURATION, 1000, 0},
    {"microsecond", RF_DURATION, 1, 0},
    {"week", RF_DURATION, 7 * MICROS_PER_DAY, 0},
};

static const time_unit *find_unit(rf_text word) {
    if (word.length && ascii_lower(word.data[word.length - 1]) == 's')
        word.length--;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (text_is_word(word, units[i].name))
            return &units[i];
    return NULL;
}

bool interval_is_unit(const char *word) { return find_unit(text_of(word)); }

typedef struct {
    rf_kind kind; // RF_NULL until it has an amount
    rf_int128 total;
} interval_sum;

static rf_status add_amount(interval_sum *sum, rf_text amount, const time_unit *unit,
                            rf_error *error) {
    enum { SCALE = 6, ONE = 1000000 };
    rf_int128 scaled;
    bool rounded;
    if (!parse_decimal(text_without_spaces(amount), type_decimal(25, SCALE), &scaled, &rounded) ||
        rounded || scaled * unit->size % ONE)
        return error_set(error, "'%.*s' is not a number of %ss that an interval can hold",
                         TEXT_ARGS(amount), unit->name);
    if (sum->kind != RF_NULL && sum->kind != unit->kind) {
        error_set(error, "an interval cannot mix years or months with days or shorter units");
        return error_hint(error, "add them one by one: d + INTERVAL 1 MONTH + INTERVAL 2 DAYS");
    }
    sum->kind = unit->kind;
    sum->total += scaled * unit->size / ONE;
    rf_int128 limit = unit->kind == RF_MONTHS ? INT32_MAX : INT64_MAX;
    return sum->total > limit || sum->total < -limit ? error_set(error, "the interval is too long")
                                                     : RF_OK;
}

static bool is_in_amount(char c) { return ascii_is_digit(c) || c == '.'; }

static bool is_in_signed_amount(char c) { return is_in_amount(c) || c == '-' || c == '+'; }

static rf_status add_phrase(interval_sum *sum, const char *text, rf_error *error) {
    rf_text rest = text_without_spaces(text_of(text));
    if (text_is_word((rf_text){rest.data, MIN(rest.length, strlen("interval"))}, "interval"))
        text_advance(&rest, strlen("interval"));
    do {
        rest = text_without_spaces(rest);
        rf_text amount = text_take_while(&rest, is_in_signed_amount);
        rest = text_without_spaces(rest);
        const time_unit *unit = find_unit(text_take_while(&rest, ascii_is_letter));
        if (!unit) {
            error_set(error, "'%s' is not an interval", text);
            return error_hint(error,
                              "give amounts and units, as in '90 seconds' or '1 day 2 hours'");
        }
        RF_TRY(add_amount(sum, amount, unit, error));
    } while (rest.length);
    return RF_OK;
}

// '1 02:03:04' DAY TO SECOND
static rf_status add_fields(interval_sum *sum, const char *text, const time_unit *first,
                            const time_unit *last, rf_error *error) {
    rf_text rest = text_without_spaces(text_of(text));
    bool negative = text_take_char(&rest, '-');
    bool fits = first < last;
    for (const time_unit *unit = first; fits && unit <= last; unit++) {
        rf_int128 before = sum->total;
        fits = unit == first || text_take_char(&rest, unit->separator);
        if (fits)
            RF_TRY(add_amount(sum, text_take_while(&rest, is_in_amount), unit, error));
        fits = fits && (unit == first || sum->total - before < unit[-1].size);
    }
    if (!fits || rest.length) {
        error_set(error, "'%s' is not an interval from %s to %s", text, first->name, last->name);
        return error_hint(error,
                          "the forms are '1-2' YEAR TO MONTH and '1 02:03:04' DAY TO SECOND");
    }
    sum->total *= negative ? -1 : 1;
    return RF_OK;
}

static rf_status add_literal(interval_sum *sum, const ast_expression *literal, rf_error *error) {
    for (size_t i = 0; i < literal->operands.count; i++) {
        const ast_expression *part = literal->operands.items[i];
        if (part->kind == AST_STRING)
            return add_phrase(sum, part->text, error);
        const time_unit *unit = find_unit(text_of(part->text));
        const char *amount = part->operands.items[0]->text;
        if (literal->text)
            return add_fields(sum, amount, unit, find_unit(text_of(literal->text)), error);
        RF_TRY(add_amount(sum, text_of(amount), unit, error));
    }
    return RF_OK;
}

rf_status interval_read(const ast_expression *literal, const rf_type **type, rf_value *value,
                        rf_error *error) {
    interval_sum sum = {RF_NULL, 0};
    RF_TRY(add_literal(&sum, literal, error));
    *type = type_of(sum.kind);
    *value = (rf_value){.bigint = (int64_t)sum.total};
    return RF_OK;
}

rf_status interval_parse(const char *text, const rf_type **type, rf_value *value, rf_error *error) {
    ast_expression phrase = {AST_STRING, .text = text}, *parts[] = {&phrase};
    return interval_read(&(ast_expression){AST_INTERVAL, .operands = {parts, 1}}, type, value,
                         error);
}
