// Finds each column's type by elimination: it is the narrowest that no value has ruled out, so the
// order in which values are seen cannot matter.
#pragma once

#include "partition/csv/detect/lookalikes.h"
#include "partition/csv/detect/settings.h"

// Where a value stands. Line 0 means that it is not known.
typedef struct {
    const char *file;
    uint64_t line;
    bool may_wait; // if it would make the column text, for the scan, which will know its line
} value_place;

// What the sample has shown of one column.
typedef struct {
    table_column *column;
    const csv_spelling *spelling;
    rf_arena *arena; // that the column lives in
    size_t looks[LOOK_COUNT];
    csv_field culprit; // the last value that changed its type
    value_place culprit_place;
} column_evidence;

column_evidence evidence_start(table_column *column, const csv_spelling *spelling, rf_arena *arena);
void evidence_add(column_evidence *evidence, csv_field field, value_place place);

// The decimal and thousands marks that a table's options and delimiter rule out.
unsigned marks_ruled_out(const table_settings *settings, char delimiter);
// Lets the columns that show their decimal mark decide for those that do not.
void share_decimal_marks(table_column *columns, size_t count, char delimiter);

// Whether the column has no value but NA, or values with two readings: 04/05/2023, 1,200.
bool is_undecided(const table_column *column);
// Whether it has had only empty fields.
bool is_blank(const table_column *column);

// Sets the column's type and notation, or why it is text.
void evidence_conclude(const column_evidence *evidence);
// How the scanner reads it.
csv_column csv_column_of(const table_column *column, size_t field);
