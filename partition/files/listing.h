// From a table's paths to its files.
#pragma once

#include "partition/table.h"

typedef struct {
    table_file *files; // each path's, sorted by name; only `name`, `path` and `fixed_length` set
    size_t count;
} file_list;

MUST_CHECK rf_status list_files(rf_arena *arena, const table_spec *spec, file_list *list,
                                rf_error *error);
