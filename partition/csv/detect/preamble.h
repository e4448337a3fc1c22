// What stands above a file's data: a BOM, a sep= line, skipped lines, comments, titles and the
// header. A line is dropped only if it cannot be a row; one that could be either is a question.
#pragma once

#include "partition/csv/detect/lookalikes.h"
#include "partition/csv/detect/settings.h"

enum { PREAMBLE_ROWS = 128 };

// The start of one file, and what is known beside it.
typedef struct {
    rf_text text;
    bool is_whole;
    const table_settings *settings;
    const name_index *known_names; // of columns: they can show which row is the header
    rf_arena *arena;
} file_start;

// A line with two readings. Zeroed, there is none.
typedef struct {
    size_t offset;
    const char *readings, *hint;
} line_question;

static inline line_question header_or_row(size_t offset) {
    return (line_question){offset, "the header or a row",
                           "give header => true, or header => false"};
}

typedef struct {
    csv_dialect dialect;
    size_t width;           // 0 if there is no row
    const csv_field *names; // one for each field; NULL without a header
    bool header_is_assumed; // nothing but its place speaks for it
    size_t title_count;
    uint64_t skip_to_names; // the lines above a row that has known names while the header has none
    size_t data_offset;
    size_t data_rows; // that were seen
    line_question question;
    record_outcome stopper; // what ended the rows
    size_t stop_offset;
} file_preamble;

file_preamble preamble_find(const file_start *whole);

// ---- dialect.c ----

// A file's first rows in some dialect, and the table that the lower half of them shows.
typedef struct {
    const file_start *start;
    csv_dialect dialect;
    row_list rows;
    size_t width, filled_width; // with and without the empty fields that end every row
    field_look *columns;        // LOOK_TEXT, or for a typed column the look of most of its values
    size_t typed_count;
    bool has_only_leading_comments; // so the scan need not look for more
    line_question question;
} table_survey;

// What a row has in the typed columns.
typedef struct {
    size_t values, words, empties;
} row_fit;

// The text starts below any sep= line, whose `delimiter` is given, and skipped lines.
table_survey survey_table(const file_start *start, char delimiter);
row_fit fit_of(const table_survey *table, const text_row *row);
size_t count_known_names(const file_start *start, const text_row *row);
// Whether the mark that starts a line is followed as no value's first letter is: `# a`, `##`.
bool is_clear_comment(rf_text line);

static inline bool is_as_wide(const table_survey *table, const text_row *row) {
    return row->field_count >= table->filled_width && row->used_count <= table->width;
}

// ---- header.c ----

// Its offsets are in the survey's text.
void find_header(const table_survey *table, file_preamble *preamble);
// Whether the row names all columns but the first, as R writes a table with row names.
bool lacks_first_name(const table_survey *table, size_t row);
// A blank line sets a row apart, unless the next row has one too.
bool is_set_apart(const table_survey *table, size_t row);
