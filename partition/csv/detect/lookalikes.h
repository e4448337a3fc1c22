// What a person would take a field for, even where no type fits it as it is spelt.
#pragma once

#include "partition/csv/detect/rows.h"
#include "partition/csv/detect/source.h"

typedef enum {
    LOOK_MISSING, // empty, NA, a dash, or a spreadsheet's error such as #DIV/0!
    LOOK_NUMBER,  // 12, 1.200,50, $12, (7), 5%
    LOOK_DATE,    // 2023-05-04, 04/05/2023, 4-May-23, 9:05
    LOOK_BOOLEAN,
    LOOK_TEXT,
    LOOK_COUNT,
} field_look;

field_look look_of(const csv_spelling *spelling, csv_field field);

// The error for computing with a column that is text because of this cell.
const text_fallback *explain_text(rf_arena *arena, const csv_spelling *spelling, const char *column,
                                  csv_field cell, const char *place);
