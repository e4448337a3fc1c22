// Types for columns, from the sample and from the misfits that a scan meets later.
#include "partition/csv/detect/inference.h"

#include <inttypes.h>

// From narrow to wide.
typedef enum {
    AS_NULL,
    AS_BIGINT,
    AS_DOUBLE,
    AS_DIGITS,
    AS_DATE,
    AS_DATE_DAY_FIRST,
    AS_DATE_MONTH_FIRST,
    AS_TIMESTAMP,
    AS_TIMESTAMP_DAY_FIRST,
    AS_TIMESTAMP_MONTH_FIRST,
    AS_BOOLEAN,
    AS_STRING,
} candidate;

static const struct {
    rf_kind kind;
    date_order order;
} CANDIDATES[] = {
    [AS_NULL] = {RF_NULL, DATE_ORDER_NONE},
    [AS_BIGINT] = {RF_BIGINT, DATE_ORDER_NONE},
    [AS_DOUBLE] = {RF_DOUBLE, DATE_ORDER_NONE},
    [AS_DIGITS] = {RF_STRING, DATE_ORDER_NONE},
    [AS_DATE] = {RF_DATE, DATE_ORDER_NONE},
    [AS_DATE_DAY_FIRST] = {RF_DATE, DATE_ORDER_DAY_FIRST},
    [AS_DATE_MONTH_FIRST] = {RF_DATE, DATE_ORDER_MONTH_FIRST},
    [AS_TIMESTAMP] = {RF_TIMESTAMP, DATE_ORDER_NONE},
    [AS_TIMESTAMP_DAY_FIRST] = {RF_TIMESTAMP, DATE_ORDER_DAY_FIRST},
    [AS_TIMESTAMP_MONTH_FIRST] = {RF_TIMESTAMP, DATE_ORDER_MONTH_FIRST},
    [AS_BOOLEAN] = {RF_BOOLEAN, DATE_ORDER_NONE},
    [AS_STRING] = {RF_STRING, DATE_ORDER_NONE},
};

enum {
    ALL_BUT_STRING = (1 << AS_STRING) - 1,
    NUMBERS = 1 << AS_BIGINT | 1 << AS_DOUBLE | 1 << AS_DIGITS,
    DAY_FIRST = 1 << AS_DATE_DAY_FIRST | 1 << AS_TIMESTAMP_DAY_FIRST,
    MONTH_FIRST = 1 << AS_DATE_MONTH_FIRST | 1 << AS_TIMESTAMP_MONTH_FIRST,
    TIMES = DAY_FIRST | MONTH_FIRST | 1 << AS_DATE | 1 << AS_TIMESTAMP,
};

static candidate narrowest(unsigned ruled_out) { return (candidate)__builtin_ctz(~ruled_out); }

static const rf_type *type_of_candidate(candidate choice) {
    return choice == AS_DIGITS ? type_digit_string() : type_of(CANDIDATES[choice].kind);
}

static bool needs_order(unsigned ruled_out) {
    return CANDIDATES[narrowest(ruled_out)].order != DATE_ORDER_NONE;
}

// Only NA and its like fit both a number and a truth value.
static bool lacks_values(unsigned ruled_out) {
    return !(ruled_out & (1 << AS_BIGINT | 1 << AS_BOOLEAN));
}

static unsigned rule_out(const csv_spelling *spelling, unsigned ruled_out, csv_field field,
                         bool *is_missing) {
    *is_missing = false;
    for (unsigned left = ALL_BUT_STRING & ~ruled_out; left && !*is_missing; left &= left - 1) {
        candidate choice = (candidate)__builtin_ctz(left);
        csv_column column = {.type = type_of_candidate(choice), .order = CANDIDATES[choice].order};
        rf_value value;
        if (csv_decode_field(spelling, &column, field, &value))
            *is_missing = value.is_null;
        else
            ruled_out |= 1U << choice;
    }
    return ruled_out;
}

column_evidence evidence_start(table_column *column, const csv_spelling *spelling,
                               rf_arena *arena) {
    // A declared date leaves its order to be found.
    if (column->declared) {
        bool is_time = column->type->kind == RF_DATE || column->type->kind == RF_TIMESTAMP;
        column->ruled_out = ALL_BUT_STRING & ~(is_time ? TIMES : 0);
    }
    return (column_evidence){.column = column, .spelling = spelling, .arena = arena};
}

void evidence_add_unless_text(column_evidence *evidence, csv_field field) {
    bool is_missing;
    unsigned before = evidence->column->ruled_out;
    unsigned after = rule_out(evidence->spelling, before, field, &is_missing);
    bool needs_culprit = !evidence->column->declared && needs_order(after) && !needs_order(before);
    if (after != ALL_BUT_STRING && !needs_culprit)
        evidence->column->ruled_out = after;
}

static void blame(column_evidence *evidence, csv_field field, value_place place) {
    evidence->culprit = (csv_field){arena_text(evidence->arena, field.text), field.quoted};
    evidence->culprit_file = place.file;
    evidence->culprit_line = place.line;
}

void evidence_add(column_evidence *evidence, csv_field field, value_place place) {
    table_column *column = evidence->column;
    if (column->declared) {
        evidence_add_unless_text(evidence, field);
        return;
    }
    bool is_missing;
    unsigned before = column->ruled_out;
    unsigned after = column->ruled_out = rule_out(evidence->spelling, before, field, &is_missing);
    candidate choice = narrowest(after);
    if (choice == AS_STRING)
        evidence->looks[look_of(evidence->spelling, field)]++;
    else if (!is_missing)
        evidence->looks[choice == AS_BOOLEAN ? LOOK_TEXT : LOOK_NUMBER]++;

    if (after != before && (choice == AS_STRING || (needs_order(after) && !needs_order(before))))
        blame(evidence, field, place);
}

void evidence_add_doubt(column_evidence *evidence, csv_field field, value_place place) {
    if (evidence->column->ruled_out != ALL_BUT_STRING)
        blame(evidence, field, place);
    evidence->column->ruled_out = ALL_BUT_STRING;
    evidence->looks[LOOK_NUMBER]++;
}

bool evidence_is_open(const column_evidence *evidence) {
    unsigned ruled_out = evidence->column->ruled_out;
    bool fits_both_orders = (~ruled_out & DAY_FIRST) && (~ruled_out & MONTH_FIRST);
    return lacks_values(ruled_out) || (fits_both_orders && needs_order(ruled_out));
}

bool evidence_is_blank(const column_evidence *evidence) {
    return narrowest(evidence->column->ruled_out) == AS_NULL;
}

static void take_narrowest(table_column *column) {
    candidate choice = narrowest(column->ruled_out);
    column->order = CANDIDATES[choice].order;
    if (!column->declared)
        column->type = type_of_candidate(choice);
}

void evidence_conclude(const column_evidence *evidence) {
    table_column *column = evidence->column;
    // Without a number or date beside it, NA is Namibia.
    if (evidence_is_open(evidence) && !evidence_is_blank(evidence))
        column->ruled_out = ALL_BUT_STRING;
    // 20240131 fits a date only by a format, and then the user has asked for one.
    if (!lacks_values(column->ruled_out) && (~column->ruled_out & TIMES))
        column->ruled_out |= NUMBERS;
    take_narrowest(column);

    const size_t *looks = evidence->looks;
    if (narrowest(column->ruled_out) == AS_STRING && evidence->culprit_file &&
        looks[LOOK_NUMBER] + looks[LOOK_DATE] > looks[LOOK_TEXT]) {
        const char *place = evidence->culprit_file;
        if (evidence->culprit_line)
            place = arena_printf(evidence->arena, "%s:%" PRIu64, place, evidence->culprit_line);
        column->doubt = doubt_about(evidence->arena, evidence->spelling, column->name,
                                    evidence->culprit, place);
    }
}

void csv_widen(input_table *source, size_t index, csv_field misfit, unsigned ruled_out,
               const char *place) {
    table_column *column = &source->columns[index];
    candidate before = narrowest(column->ruled_out);
    bool is_missing;
    column->ruled_out = rule_out(&csv_details_of(source)->spelling, column->ruled_out | ruled_out,
                                 misfit, &is_missing);
    take_narrowest(column);
    if (before == AS_STRING || before == AS_BOOLEAN || narrowest(column->ruled_out) != AS_STRING)
        return;
    field_look look = look_of(&csv_details_of(source)->spelling, misfit);
    if (before != AS_NULL || look == LOOK_NUMBER || look == LOOK_DATE)
        column->doubt = doubt_about(&source->arena, &csv_details_of(source)->spelling, column->name,
                                    misfit, place);
}
