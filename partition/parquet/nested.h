// Puts nested values together from the entries of their leaves.
#pragma once

#include "partition/parquet/chunk.h"

// Entries that were decoded ahead, since a row may span pages.
typedef struct {
    chunk_reader chunk;
    rf_bytes entries;
    size_t next, whole_rows;
    rf_arena texts;
} leaf_reader;

// A field of the file, as the table's type has it.
typedef struct field_reader {
    const parquet_field *field; // NULL if the file lacks it
    const rf_type *type;
    struct field_reader *children; // as the type's
    leaf_reader *leaves;           // those that are read, at least one
    size_t leaf_count;
    bool has_stand_in; // the file has none of the struct's fields; one leaf tells where it is NULL
} field_reader;

// The leaves' readers get the `model`'s source and options, and are released with the arena.
MUST_CHECK rf_status field_reader_init(field_reader *reader, const parquet_field *field,
                                       const rf_type *type, const chunk_reader *model,
                                       rf_arena *arena, rf_error *error);

// Lowers `count` to the rows that are at hand: 0 if the row group has none left.
MUST_CHECK rf_status nested_advance(field_reader *reader, size_t *count, rf_error *error);
// The rows' text lasts until the next advance.
MUST_CHECK rf_status nested_read(field_reader *reader, size_t count, rf_arena *arena,
                                 rf_vector *vector, rf_error *error);
