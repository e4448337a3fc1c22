// Finds each column's type by elimination: it is the narrowest that no value has ruled out, so the
// order in which values are seen cannot matter.
#pragma once

#include "partition/csv/detect/lookalikes.h"
#include "partition/csv/detect/source.h"

// What the sample has shown of one column.
typedef struct {
    table_column *column;
    const csv_spelling *spelling;
    rf_arena *arena; // that the column lives in
    size_t looks[LOOK_COUNT];
    // The value that made the column text, or else the first date that needs an order.
    csv_field culprit;
    const char *culprit_file;
    uint64_t culprit_line;
} column_evidence;

// Where a value stands. Line 0 means that it is not known.
typedef struct {
    const char *file;
    uint64_t line;
} value_place;

column_evidence evidence_start(table_column *column, const csv_spelling *spelling, rf_arena *arena);
void evidence_add(column_evidence *evidence, csv_field field, value_place place);
// Makes the column text because of this value, although it may fit.
void evidence_add_doubt(column_evidence *evidence, csv_field field, value_place place);
// Passes over a value that would make the column text: the scan will meet it, and know its line.
void evidence_add_unless_text(column_evidence *evidence, csv_field field);

// Whether the column has no value but NA, or dates that fit both day-first and month-first.
bool evidence_is_open(const column_evidence *evidence);
// Whether it has had only empty fields.
bool evidence_is_blank(const column_evidence *evidence);

// Sets the column's type, date order and doubt.
void evidence_conclude(const column_evidence *evidence);
