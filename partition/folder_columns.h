// Columns that come from a file's name: from folders named key=value, as Hive and Spark write them.
#pragma once

#include "partition/table.h"
#include "udaf/base/name_index.h"

// Bounds the headers times the columns, and the files times the folder keys.
enum { MOST_TABLE_ENTRIES = 1 << 25 };

typedef struct {
    const rf_column *declared; // keys that are columns whatever the folders are
    size_t declared_count;
    bool takes_only_declared;
    const name_index *asked_for; // a folder that the user spelt out counts only if it is
} folder_request;

bool is_folder_key(const input_table *table, rf_text name);
// The same, but for the folders that the user spelt out.
bool is_inner_folder_key(const input_table *table, rf_text name);
// The same, if no file is without it.
bool is_key_of_all_files(const input_table *table, rf_text name);
// Adds a column for each key, with each file's value, and then the one behind input_file_name().
MUST_CHECK rf_status add_folder_columns(input_table *table, const folder_request *request,
                                        rf_error *error);
// They stand together, just before the last column.
const table_column *folder_columns(const input_table *table, size_t *count);
// For a file that the table gains later.
MUST_CHECK rf_status find_folder_values(const input_table *table, rf_arena *arena, table_file *file,
                                        rf_error *error);
