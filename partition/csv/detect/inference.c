// Types for columns, from the sample and from the misfits that a scan meets later.
#include "partition/csv/detect/inference.h"

#include "udaf/text/ascii.h"

#include <inttypes.h>

// The bits of `ruled_out`: notations from narrow to wide, then traits that all values have so far.
typedef enum {
    AS_NULL,
    AS_BIGINT,
    AS_DOUBLE,
    AS_NUMBER_TEXT,
    AS_SPACED_BIGINT,  // 1 200
    AS_GROUPED_BIGINT, // 1,200
    AS_GROUPED_DOUBLE, // 1,200.5
    AS_DOTTED_BIGINT,  // 1.200
    AS_COMMA_DOUBLE,   // 1.200,5
    AS_DATE,           // each of these two in the three date_orders
    AS_TIMESTAMP = AS_DATE + 3,
    AS_BOOLEAN = AS_TIMESTAMP + 3,
    AS_TIMESTAMP_TEXT,
    AS_MINUTES_TEXT,
    AS_SECONDS_TEXT,
    AS_STRING,
    MAY_BE_LIST,      // as 2,5 and 192.168.100.200 may
    MAY_GROUP_BY_DOT, // beside semicolons, with at most three digits in a row
    HAS_DOT,
    LACKS_DOT,
    HAS_PLUS,
    IS_PADDED_CLOCK,
} notation;

#define BIT(notation) (1U << (notation))
enum {
    ALL_BUT_STRING = BIT(AS_STRING) - 1,
    NUMBERS = BIT(AS_DATE) - BIT(AS_BIGINT),
    TIMES = BIT(AS_BOOLEAN) - BIT(AS_DATE),
    THOUSANDS_COMMA = BIT(AS_GROUPED_BIGINT) | BIT(AS_GROUPED_DOUBLE),
    DECIMAL_COMMA = BIT(AS_DOTTED_BIGINT) | BIT(AS_COMMA_DOUBLE),
    DAY_FIRST = (BIT(AS_DATE) | BIT(AS_TIMESTAMP)) << DATE_ORDER_DAY_FIRST,
    MONTH_FIRST = (BIT(AS_DATE) | BIT(AS_TIMESTAMP)) << DATE_ORDER_MONTH_FIRST,
};

static notation narrowest(unsigned ruled_out) { return (notation)__builtin_ctz(~ruled_out); }

static csv_column reading_of(notation choice) {
    static const struct {
        rf_kind kind;
        char decimal_mark, thousands_mark;
    } numbers[] = {{RF_NULL, 0, 0},       {RF_BIGINT, 0, 0},     {RF_DOUBLE, 0, 0},
                   {RF_STRING, 0, 0},     {RF_BIGINT, '.', ' '}, {RF_BIGINT, '.', ','},
                   {RF_DOUBLE, '.', ','}, {RF_BIGINT, ',', '.'}, {RF_DOUBLE, ',', '.'}};
    if (choice == AS_BOOLEAN || choice == AS_STRING)
        return (csv_column){.type = type_of(choice == AS_STRING ? RF_STRING : RF_BOOLEAN)};
    if (choice == AS_NUMBER_TEXT || choice > AS_BOOLEAN)
        return (csv_column){.type = choice == AS_TIMESTAMP_TEXT ? type_timestamp_string()
                                                                : type_digit_string(),
                            .ordered_as = choice == AS_NUMBER_TEXT
                                              ? SPELLS_OTHER
                                              : SPELLS_TIMESTAMP + (choice - AS_TIMESTAMP_TEXT)};
    if (choice >= AS_DATE)
        return (csv_column){.type = type_of(choice < AS_TIMESTAMP ? RF_DATE : RF_TIMESTAMP),
                            .order = (choice - AS_DATE) % 3};
    return (csv_column){.type = type_of(numbers[choice].kind),
                        .decimal_mark = numbers[choice].decimal_mark,
                        .thousands_mark = numbers[choice].thousands_mark};
}

csv_column csv_column_of(const table_column *column, size_t field) {
    csv_column reading = reading_of((notation)column->notation);
    reading.field = field;
    reading.type = column->type;
    reading.declared = column->declared;
    return reading;
}

static unsigned traits_lacked_by(rf_text text) {
    rf_text rest = text;
    char mark = memchr(text.data, '.', text.length) ? '.' : ',';
    bool may_be_list;
    do {
        rf_text item = text_take_digits(&rest);
        may_be_list = item.length == 1 || (item.length > 1 && (mark == '.' || *item.data != '0'));
    } while (may_be_list && text_take_char(&rest, mark));
    may_be_list &= rest.length == 0;
    rest = text;
    text_take_char(&rest, '-');
    bool is_padded = text.length > 2 && text.data[2] == ':' && ascii_is_digit(*text.data) &&
                     ascii_is_digit(text.data[text.length - 1]);
    return !may_be_list << MAY_BE_LIST | (text_take_digits(&rest).length > 3) << MAY_GROUP_BY_DOT |
           (mark != '.') << HAS_DOT | (mark == '.') << LACKS_DOT |
           (!text.length || *text.data != '+') << HAS_PLUS | !is_padded << IS_PADDED_CLOCK;
}

// The wider notations that need no trial once a value has fitted this one. If one of them does not
// fit after all, the scan finds that out.
static unsigned implied_by(notation choice) {
    if (choice == AS_DATE || choice == AS_TIMESTAMP)
        return TIMES | BIT(AS_TIMESTAMP_TEXT);
    if (choice == AS_DOUBLE)
        return BIT(AS_NUMBER_TEXT) | BIT(AS_GROUPED_DOUBLE);
    return choice == AS_BIGINT ? NUMBERS : 0;
}

static unsigned rule_out(const csv_spelling *spelling, unsigned ruled_out, csv_field field,
                         bool *is_null) {
    *is_null = false;
    for (unsigned left = ALL_BUT_STRING & ~ruled_out; left && !*is_null;) {
        notation choice = (notation)__builtin_ctz(left);
        csv_column column = reading_of(choice);
        rf_value value;
        bool fits = csv_decode_field(spelling, &column, field, &value);
        *is_null = fits && value.is_null;
        ruled_out |= fits ? 0 : BIT(choice);
        left &= ~(BIT(choice) | (fits ? implied_by(choice) : 0));
    }
    return *is_null || narrowest(ruled_out) == AS_STRING ? ruled_out
                                                         : ruled_out | traits_lacked_by(field.text);
}

// Only NA and its like fit both a number and a truth value.
static bool lacks_values(unsigned ruled_out) {
    return !(ruled_out & (BIT(AS_BIGINT) | BIT(AS_BOOLEAN)));
}

bool is_blank(const table_column *column) { return narrowest(column->ruled_out) == AS_NULL; }

bool is_undecided(const table_column *column) {
    unsigned left = ~column->ruled_out, first = left & -left;
    unsigned dots = BIT(AS_DOTTED_BIGINT) | BIT(MAY_GROUP_BY_DOT);
    return lacks_values(column->ruled_out) || ((first & DAY_FIRST) && (left & MONTH_FIRST)) ||
           ((first & THOUSANDS_COMMA) && (left & DECIMAL_COMMA)) ||
           ((first & DECIMAL_COMMA) && (left & BIT(MAY_BE_LIST))) ||
           (first == BIT(AS_DOUBLE) && (left & (dots | BIT(HAS_DOT))) == dots);
}

unsigned marks_ruled_out(const table_settings *settings, char delimiter) {
    if (settings->spelling.thousands_mark)
        return BIT(AS_SPACED_BIGINT) | THOUSANDS_COMMA | DECIMAL_COMMA;
    if (settings->has_decimal_mark)
        return settings->spelling.decimal_mark == '.'
                   ? DECIMAL_COMMA
                   : THOUSANDS_COMMA | BIT(MAY_BE_LIST) | BIT(MAY_GROUP_BY_DOT);
    return delimiter == ';' ? BIT(MAY_BE_LIST) : BIT(MAY_GROUP_BY_DOT);
}

void share_decimal_marks(table_column *columns, size_t count, char delimiter) {
    bool has_commas = false, has_points = false, has_dotted_groups = false;
    for (const table_column *column = columns; column != columns + count; column++) {
        notation first = narrowest(column->ruled_out);
        bool shows_commas = first == AS_COMMA_DOUBLE && !is_undecided(column);
        has_commas |= shows_commas;
        has_dotted_groups |= shows_commas && (column->ruled_out & BIT(LACKS_DOT));
        has_points |= (first == AS_DOUBLE || first == AS_GROUPED_DOUBLE) &&
                      (column->ruled_out & BIT(AS_COMMA_DOUBLE));
    }
    for (table_column *column = columns; column != columns + count && has_commas != has_points;
         column++) {
        bool has_either =
            BIT(narrowest(column->ruled_out)) & THOUSANDS_COMMA && is_undecided(column);
        if (has_points) {
            column->ruled_out |=
                BIT(MAY_GROUP_BY_DOT) | (has_either && delimiter != ';' ? DECIMAL_COMMA : 0);
            continue;
        }
        // A column of 1.234 alone may have been pasted in from a place with decimal points.
        bool is_grouped = has_dotted_groups || (column->ruled_out & BIT(HAS_DOT));
        column->ruled_out |= BIT(MAY_BE_LIST) | BIT(HAS_DOT);
        if (has_either ||
            (is_grouped && narrowest(column->ruled_out) == AS_DOUBLE && is_undecided(column)))
            column->ruled_out |= NUMBERS & ~DECIMAL_COMMA;
    }
}

column_evidence evidence_start(table_column *column, const csv_spelling *spelling,
                               rf_arena *arena) {
    // A declared date leaves its order to be found.
    if (column->declared)
        column->ruled_out = ALL_BUT_STRING & ~(type_is_time(column->type) ? TIMES : 0);
    return (column_evidence){.column = column, .spelling = spelling, .arena = arena};
}

void evidence_add(column_evidence *evidence, csv_field field, value_place place) {
    table_column *column = evidence->column;
    bool is_null;
    unsigned after = rule_out(evidence->spelling, column->ruled_out, field, &is_null);
    notation before = narrowest(column->ruled_out), choice = narrowest(after);
    if (choice == AS_STRING && (column->declared || place.may_wait))
        return;
    column->ruled_out = after;
    if (choice == AS_STRING)
        evidence->looks[look_of(evidence->spelling, field)]++;
    else if (!is_null)
        evidence->looks[choice == AS_BOOLEAN ? LOOK_BOOLEAN : LOOK_NUMBER]++;
    if (choice != before) {
        evidence->culprit = (csv_field){arena_text(evidence->arena, field.text), field.quoted};
        evidence->culprit_place = place;
    }
}

static void take_narrowest(table_column *column) {
    column->notation = narrowest(column->ruled_out);
    if (!column->declared)
        column->type = reading_of((notation)column->notation).type;
}

void evidence_conclude(const column_evidence *evidence) {
    table_column *column = evidence->column;
    // 09:05 orders as plain text does, which is faster.
    bool is_clock =
        BIT(narrowest(column->ruled_out)) & (BIT(AS_MINUTES_TEXT) | BIT(AS_SECONDS_TEXT)) &&
        !(column->ruled_out & BIT(IS_PADDED_CLOCK));
    // Without a number or date beside it, NA is Namibia.
    if ((is_undecided(column) && !is_blank(column)) || is_clock)
        column->ruled_out |= ALL_BUT_STRING;
    // 20240131 fits a date only by a format, and then the user has asked for one.
    if (!lacks_values(column->ruled_out) && (~column->ruled_out & TIMES))
        column->ruled_out |= NUMBERS;
    // Where no number lacks a plus, it marks a code: +44.
    if (narrowest(column->ruled_out) == AS_BIGINT && !(column->ruled_out & BIT(HAS_PLUS)))
        column->ruled_out |= NUMBERS & ~BIT(AS_NUMBER_TEXT);
    take_narrowest(column);

    const size_t *looks = evidence->looks;
    if (column->notation != AS_STRING || is_clock || column->declared ||
        !evidence->culprit.text.data ||
        looks[LOOK_NUMBER] + looks[LOOK_DATE] <= looks[LOOK_TEXT] + looks[LOOK_BOOLEAN])
        return;
    value_place at = evidence->culprit_place;
    const char *place =
        at.line ? arena_printf(evidence->arena, "%s:%" PRIu64, at.file, at.line) : at.file;
    column->fallback =
        explain_text(evidence->arena, evidence->spelling, column->name, evidence->culprit, place);
}

void csv_widen(input_table *table, size_t index, csv_field misfit, unsigned ruled_out,
               const char *place) {
    const csv_spelling *spelling = &csv_details_of(table)->spelling;
    table_column *column = &table->columns[index];
    notation before = narrowest(column->ruled_out);
    column->ruled_out = rule_out(spelling, column->ruled_out | ruled_out, misfit, &(bool){false});
    take_narrowest(column);
    if (before == AS_STRING || before == AS_BOOLEAN || column->notation != AS_STRING)
        return;
    field_look look = look_of(spelling, misfit);
    bool is_padded_clock = !(traits_lacked_by(misfit.text) & BIT(IS_PADDED_CLOCK));
    if (before != AS_NULL || look == LOOK_NUMBER || (look == LOOK_DATE && !is_padded_clock))
        column->fallback = explain_text(&table->arena, spelling, column->name, misfit, place);
}
