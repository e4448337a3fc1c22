// The steps of table_open, and the state that they share.
#pragma once

#include "partition/csv/detect/inference.h"
#include "partition/csv/detect/preamble.h"
#include "partition/files/reader.h"
#include "partition/folder_columns.h"

typedef struct {
    input_table *source;
    const table_context *context;
    table_settings settings;
    name_index known_names; // those, the schema's and the columns found so far
    name_index columns;     // numbered as the source's
    rf_arena arena;         // for what the source does not keep
    name_index spare;       // columns under the empty cells at a header's end
    rf_error *error;
} table_opening;

// ---- head.c ----

// As much of a file's text as has been read. Zeroed, it is closed.
typedef struct {
    const table_file *file;
    file_reader *reader;
    rf_bytes text;
    rf_arena arena; // for what is found in the text
} file_head;

// Reads a first few thousand bytes, and refuses what is not text.
MUST_CHECK rf_status head_open(table_opening *opening, const table_file *file, file_head *head);
// Reads on until it holds `size` bytes or all; of a stream, only what has arrived.
MUST_CHECK rf_status head_extend(table_opening *opening, file_head *head, size_t size);
// Reads on as far as the preamble needs, and refuses its question. It points into the head.
MUST_CHECK rf_status head_preamble(table_opening *opening, file_head *head,
                                   file_preamble *preamble);
MUST_CHECK rf_status head_refuse_line(const file_head *head, line_question question,
                                      rf_error *error);
// Whether the head holds all that the file will ever have.
bool head_is_whole(const table_opening *opening, const file_head *head);
void head_close(file_head *head);

// ---- shapes.c ----

// Keeps the listed files that have rows, gives each its shape, and makes all the columns.
MUST_CHECK rf_status find_columns(table_opening *opening);

// The first file decides for all that there are no headers.
void assume_no_headers(table_settings *settings, const csv_dialect *dialect);

// ---- columns.c ----

size_t add_column(table_opening *opening, rf_text name);
// For each field of a file, its column.
MUST_CHECK rf_status match_columns(table_opening *opening, const table_file *file,
                                   const file_preamble *preamble, rf_arena *arena,
                                   const size_t **columns);
// Gives the declared columns their types, and adds those that come from the files' names.
MUST_CHECK rf_status complete_columns(table_opening *opening);
// Drops the spare columns in which nothing was found, unless the query names them.
void drop_blank_spare_columns(table_opening *opening);

// ---- sample.c ----

// Gives the columns that come from fields their types.
MUST_CHECK rf_status sample_files(table_opening *opening);

// ---- footer.c ----

// With `skip_footer`, finds where each file's data ends, and keeps the files that have some.
MUST_CHECK rf_status find_footers(table_opening *opening);
