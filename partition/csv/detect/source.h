// A table of CSV files, listed and sampled: all that a rank needs to know before it reads its
// share. One rank opens it and sends it to the others.
#pragma once

#include "partition/csv/detect/options.h"
#include "partition/csv/scan/scanner.h"

typedef enum { COLUMN_FROM_FIELD, COLUMN_FROM_FOLDER, COLUMN_FILE_NAME } column_origin;

// Of text that is nearly numbers or unsettled dates, or that may be anything.
typedef struct {
    rf_error error;    // what min, max or < on the column gives
    bool allows_casts; // otherwise arithmetic gives it too
} column_doubt;

typedef struct {
    const char *name;
    const rf_type *type;
    column_origin origin;
    date_order order;
    bool declared;
    const column_doubt *doubt; // may be NULL
    unsigned ruled_out;        // the types that some value did not fit; see inference.h
} source_column;

typedef enum { COMPRESSION_NONE, COMPRESSION_GZIP, COMPRESSION_ZSTD } compression_kind;

#define FIELD_ABSENT SIZE_MAX

// The dialect and header that files share.
typedef struct {
    size_t index; // in the table's shapes
    csv_dialect dialect;
    size_t width;
    const size_t *fields; // for each column of the table, its field or FIELD_ABSENT
} file_shape;

typedef struct {
    const char *name;    // as the user spelt it
    const char *path;    // to open
    size_t fixed_length; // of the name's start that was spelt out, not found by a search
    uint64_t size, inode;
    uint64_t fingerprint; // see file_fingerprint
    int64_t modified_ns, changed_ns;
    compression_kind compression;
    bool is_pipe;
    uint64_t data_offset;   // of the first record below the header, in the decoded text
    uint64_t footer_offset; // where the data ends, if `skip_footer` drops lines; or else 0
    const file_shape *shape;
    const rf_value *folder_values; // for each COLUMN_FROM_FOLDER, in column order
} source_file;

typedef struct {
    rf_arena arena;
    // Fields first, then key=value folders, and last the hidden column behind input_file_name().
    source_column *columns;
    size_t column_count;
    source_file *files; // in input order, without the empty ones
    size_t file_count;
    const file_shape **shapes;
    size_t shape_count;

    csv_spelling spelling;
    const char *date_format, *timestamp_format; // what the spelling's patterns were made from
    const char *encoding;                       // NULL for UTF-8
    uint64_t options_hash;                      // of the options as they were written
    uint64_t estimated_size;
    bool lacks_headers;
    bool ragged, missing_columns_are_null, skips_bad_rows;
    const char *rejects_path;

    // What the reader keeps between attempts at a query: verified split points, an open pipe.
    struct source_reading *reading;
} table_source;

typedef struct {
    // The column names that the query mentions, which can make the first row a header.
    const char *const *mentioned;
    size_t mentioned_count;
    // Its string literals, which can show that it reckons with a row of totals.
    const char *const *strings;
    size_t string_count;
    bool takes_all_columns; // the query has a `*`, or describes the table
    bool is_stream;         // types come from the first rows to arrive, without waiting for more
    bool follows; // its files may grow: the opening waits until one of them has a whole row
    const char *temp_folder;
} source_context;

// Gives its notices itself.
MUST_CHECK rf_status source_open(const table_spec *spec, const source_context *context,
                                 table_source **source, rf_error *error);
// While this is set, source_open gives up with an error. Safe in a signal handler.
void source_set_interrupted(bool is_set);
// For a file that list_files finds later in a followed table. Its shape, which is not one of the
// table's, stays NULL until it has a whole row. All that it points to is put in the arena.
MUST_CHECK rf_status source_admit_file(const table_source *table, const table_spec *spec,
                                       rf_arena *arena, source_file *file, rf_error *error);
void source_free(table_source *source);
void source_write(rf_bytes *out, const table_source *source);
table_source *source_read(rf_cursor *in);

// The work of reading it, in bytes of text; UINT64_MAX for a pipe that has not ended yet.
uint64_t source_estimated_size(const table_source *source);

// A hash of both ends of a file's first `size` bytes, or 0 if they cannot be read. It tells a file
// that was appended to from one that was written anew.
uint64_t file_fingerprint(int fd, uint64_t size);

// Changes an inferred column so that it fits the field too, which stands at `place` ("t.csv:7").
// The outcome does not depend on the order in which misfits arrive.
void source_widen(table_source *source, size_t index, csv_field misfit, const char *place);
