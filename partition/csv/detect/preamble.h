// What stands above a file's data: a BOM, a sep= line, skipped lines, titles and the header.
#pragma once

#include "partition/csv/detect/rows.h"
#include "partition/csv/detect/settings.h"
#include "udaf/base/name_index.h"

enum { MOST_TITLES = 20, PREAMBLE_ROWS = 48 };

// The start of one file, and what is known beside it.
typedef struct {
    rf_text text;
    bool is_whole;
    const table_settings *settings;
    const name_index *known_names; // a row that holds one of these is a header
    rf_arena *arena;
} file_start;

typedef struct {
    csv_dialect dialect;
    size_t width;           // 0 if there is no row
    const csv_field *names; // one for each field; NULL without a header
    size_t title_count;
    const char *subheader;  // what was passed over under the header, or NULL
    bool has_second_header; // the first row of data looks like names or units
    size_t data_offset;
    size_t data_rows;       // that were seen
    bool looks_like_data;   // the first row does, whatever it was taken for
    record_outcome stopper; // what ended the rows
    size_t stop_offset;
} file_preamble;

file_preamble preamble_find(const file_start *whole);

// Chooses the delimiter for a text that starts below any sep= line and skipped lines.
char delimiter_detect(const file_start *start);
csv_dialect dialect_with(const table_settings *settings, char delimiter);
size_t row_known_names(const file_start *start, const text_row *row);
// In a blank-separated file, the last comment above the rows, if it is as wide; or else NULL.
const csv_field *names_in_comment(const file_start *start, const csv_dialect *dialect,
                                  const row_list *rows);
