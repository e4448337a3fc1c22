// The first rows of a text, for finding its dialect, header and types.
#pragma once

#include "partition/csv/scan/grammar.h"
#include "udaf/text/utf8.h"

typedef struct {
    const csv_field *fields;
    size_t field_count;
    size_t value_count;  // fields that are not empty
    size_t used_count;   // fields up to the last of those
    size_t start, end;   // offsets in the text
    bool follows_blank;  // a line without values stands between it and the row above
    bool has_open_quote; // so it has no fields
} text_row;

typedef struct {
    text_row *items, *comments;
    size_t count, comment_count;
    record_outcome stopper; // RECORD_WHOLE if the text or the count was used up
    size_t end;             // the offset after all that was read
} row_list;

// Passes over rows without values. Of thousands of comments it keeps the first ones and the last.
row_list rows_read(rf_arena *arena, const csv_dialect *dialect, rf_text text, bool is_last,
                   size_t most);

// Where the last lines that hold a value start; 0 if the text has no more than those.
size_t footer_start(rf_text text, uint64_t line_count);

static inline bool is_line_content(char c) { return !is_line_end(c); }
static inline bool is_no_value(char c) {
    return c == ',' || c == ';' || c == '|' || c == '\t' || c == ' ' || c == '"';
}
