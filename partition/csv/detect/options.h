// The options of read_csv, the same in SQL, descriptors and the catalog.
#pragma once

#include "udaf/base/arena.h"
#include "udaf/base/error.h"

// As the user wrote it: 'header', 'false'.
typedef struct {
    const char *name, *value;
} table_option;

// What names a table of files.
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
} table_spec;

// Whether the name is known and the value makes sense. The hint gives the nearest known name.
MUST_CHECK rf_status table_option_check(const table_option *option, rf_error *error);
// The same for all of a table's options, and whether they go together. It touches no file.
MUST_CHECK rf_status table_spec_check(const table_spec *spec, rf_error *error);
