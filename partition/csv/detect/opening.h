// The steps of table_open, and the state that they share.
#pragma once

#include "partition/csv/detect/inference.h"
#include "partition/csv/detect/preamble.h"
#include "partition/files/reader.h"

// Bounds the headers times the columns, and the files times the folder keys.
enum { MOST_TABLE_ENTRIES = 1 << 25 };
enum { USUAL_COMPRESSION_RATIO = 4 };

typedef struct {
    input_table *source;
    const table_context *context;
    table_settings settings;
    name_index mentioned;   // by the query
    name_index known_names; // those, the schema's and the columns found so far
    name_index columns;     // numbered as the source's
    rf_arena arena;         // for what the source does not keep
    bool has_told_total;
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
// Reads on as far as the preamble needs. The preamble points into the head.
MUST_CHECK rf_status head_preamble(table_opening *opening, file_head *head,
                                   file_preamble *preamble);
// Whether the head holds all that the file will ever have.
bool head_is_whole(const table_opening *opening, const file_head *head);
void head_close(file_head *head);

// ---- shapes.c ----

// Keeps the listed files that have rows, gives each its shape, and makes all the columns.
MUST_CHECK rf_status find_columns(table_opening *opening);

// The first file decides for all that there are no headers.
void assume_no_headers(table_settings *settings, const csv_dialect *dialect);
// `columns` has each field's column. Those past `column_count` are left out.
void shape_map_fields(file_shape *shape, rf_arena *arena, const size_t *columns,
                      size_t column_count);

// ---- columns.c ----

// The column of that name, which is added if it is new.
size_t column_named(table_opening *opening, rf_text name, column_origin origin);
// For each field of a file, its column.
MUST_CHECK rf_status match_columns(table_opening *opening, const table_file *file,
                                   const file_preamble *preamble, rf_arena *arena,
                                   const size_t **columns);
MUST_CHECK rf_status apply_schema(table_opening *opening);

// ---- folders.c ----

bool is_folder_key(const table_opening *opening, rf_text name);
// Adds a column for each key of the key=value folders, with each file's value.
MUST_CHECK rf_status add_folder_columns(table_opening *opening);

MUST_CHECK rf_status folder_value_of(rf_arena *arena, const table_file *file,
                                     const table_column *column, rf_value *value, rf_error *error);

// ---- sample.c ----

// Gives the columns that come from fields their types.
MUST_CHECK rf_status sample_files(table_opening *opening);

// ---- footer.c ----

// With `skip_footer`, finds where each file's data ends, and keeps the files that have some.
MUST_CHECK rf_status find_footers(table_opening *opening);
// Refuses a last row that holds the totals of those above it. `tail` ends where the file does.
MUST_CHECK rf_status refuse_totals(table_opening *opening, const table_file *file, rf_text tail);
