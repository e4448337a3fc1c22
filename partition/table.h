// A table of files in any format, listed and sampled: all that a rank needs to know before it
// reads its share. One rank opens it and sends it to the others. See format.h to add a format.
#pragma once

#include "udaf/base/context.h"
#include "udaf/base/name_index.h"
#include "udaf/value/vector.h"

// ---- What the user asks for ----

// As the user wrote it: 'header', 'false'.
typedef struct {
    const char *name, *value;
} table_option;

typedef struct {
    const char *const *paths; // each a file, glob, folder, pipe or "-"
    size_t path_count;
    const char *base_folder; // that relative paths start from; NULL for the working folder
    const table_option *options;
    size_t option_count;
    // Hive's text rules: no header, quoting or trimming, \N is NULL, and rows may be ragged.
    bool is_hive_text;
    bool may_be_empty; // a folder or glob without files is no error; Hive's rules imply it
    const char *partition_schema; // declares the key=value folders; may be NULL
    const char *format;           // such as "csv"; NULL to go by the files' names or first bytes
} table_spec;

// Whether the format knows the name, and the value makes sense; for NULL, whether any format does.
// The hint gives the nearest known name.
MUST_CHECK rf_status table_check_option(const char *format, const table_option *option,
                                        rf_error *error);
// The same for all options of a CSV table, and whether they go together. It touches no file.
MUST_CHECK rf_status table_spec_check(const table_spec *spec, rf_error *error);

typedef struct {
    // The column names that the query mentions, which can make the first row a header.
    name_index mentioned;
    bool takes_all_columns; // the query has a `*`, or describes the table
    bool is_stream;         // types come from the first rows to arrive, without waiting for more
    bool follows; // its files may grow: the opening waits until one of them has a whole row
    const char *temp_folder;
} table_context;

// ---- What was found ----

typedef enum { COLUMN_FROM_FIELD, COLUMN_FROM_FOLDER, COLUMN_FILE_NAME } column_origin;

// Of text that is nearly numbers or unsettled dates, or that may be anything.
typedef struct {
    rf_error error;    // what min, max or < on the column gives
    bool allows_casts; // otherwise arithmetic gives it too
} text_fallback;

typedef struct {
    const char *name;
    const rf_type *type;
    column_origin origin;
    unsigned notation;             // how the format reads its values, such as 04/05/2023 or 1,200
    bool declared;                 // by the user or by the files, so it never widens
    const text_fallback *fallback; // may be NULL
    unsigned ruled_out; // the types that some value did not fit, as the format numbers them
} table_column;

typedef enum {
    COMPRESSION_NONE,
    COMPRESSION_GZIP,
    COMPRESSION_ZSTD,
    COMPRESSION_ZLIB
} compression_kind;

#define FIELD_ABSENT SIZE_MAX
enum { MAX_INFERRED_FIELDS = 4096 }; // of a table that may lack fields and shows all

// What files with the same fields share.
typedef struct {
    size_t index;    // in the table's shapes
    rf_text dialect; // plain bytes that only the format understands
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
    uint8_t member_bits;    // not 0 if ranks share its gzip members or zstd frames; see members.h
    uint64_t data_offset;   // of the first record below the header, in the decoded text
    uint64_t footer_offset; // where the data ends, if `skip_footer` drops lines; or else 0
    uint64_t row_count;     // where the format has its own splits; or else 0
    const file_shape *shape;
    const rf_value *folder_values; // for each COLUMN_FROM_FOLDER, in column order
} table_file;

typedef struct {
    rf_arena arena;
    const struct table_format *format;
    void *details; // the format's own

    // Fields first, then key=value folders, and last the hidden column behind input_file_name().
    table_column *columns;
    size_t column_count;
    table_file *files; // in input order, without the empty ones
    size_t file_count;
    const file_shape **shapes;
    size_t shape_count;

    const char *encoding;  // NULL for UTF-8
    uint64_t options_hash; // of the options as they were written
    // The work of reading it, in bytes of text; UINT64_MAX for a pipe that has not ended yet.
    uint64_t estimated_size;
    bool missing_columns_are_null, skips_bad_rows;
    const char *rejects_path;

    // Its columns come from a sample, so later records may have other fields. Scans add the awaited
    // ones, and the rest only if it shows all fields, as under a `*`. Each rank's binder says
    // which.
    bool may_lack_fields, shows_all_fields;
    name_index awaited;

    // What scans have learnt, the same on all ranks.
    bool misleads_guesses; // a rank took a place inside a record for the start of one
    bool has_reported_skips;
    uint64_t reported_skips; // a hash of the places of those rows
} input_table;

// Gives its notices itself.
MUST_CHECK rf_status table_open(const table_spec *spec, const table_context *context,
                                input_table **table, rf_error *error);
void table_free(input_table *table); // takes NULL

void table_write(rf_bytes *out, const input_table *table);
input_table *table_read(rf_cursor *in);

// Makes the error's detail the option that declares the table's types as they are now.
void table_show_schema(const input_table *table, rf_error *error);
