// The first rows of a text, for guessing its dialect, header and types.
#pragma once

#include "partition/csv/scan/scanner.h"

typedef struct {
    const csv_field *fields;
    size_t field_count;
    size_t value_count; // fields that are not empty
    size_t used_count;  // fields up to the last of those
    size_t start, end;  // offsets in the text
} text_row;

typedef struct {
    text_row *items;
    size_t count;
    rf_text last_comment;   // the last one above the first row
    record_outcome stopper; // RECORD_WHOLE if the text or the count was used up
    size_t end;             // the offset after all that was read
} row_list;

// Passes over comments and rows without values.
row_list rows_read(rf_arena *arena, const csv_dialect *dialect, rf_text text, bool is_last,
                   size_t most);

// The commonest number of fields, if any row has more than one; the larger wins a tie.
size_t rows_usual_width(const row_list *rows);

// Where the last lines that hold a value start; 0 if the text has no more than those.
size_t footer_start(rf_text text, uint64_t line_count);

static inline bool text_has_prefix(rf_text text, rf_text start) {
    return text.length >= start.length && text_equal((rf_text){text.data, start.length}, start);
}

static inline bool is_line_content(char c) { return c != '\n' && c != '\r'; }
