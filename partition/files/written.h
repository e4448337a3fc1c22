// How a reader knows the files and folders that Rankfold has written.
#pragma once

#include "partition/table.h"

#define SUCCESS_FILE "_SUCCESS"

// What a part's name says of its text, so that a reader need not guess.
typedef struct {
    char delimiter; // 0 unless it is delimited text
    bool has_header, is_hive_text;
} part_layout;

// As in "part-STAMP-RANK-NUMBER-rankfold-2c-header.csv.gz". The numbers are unique, and sort in
// input order.
const char *part_name(rf_arena *arena, int64_t stamp, int rank, size_t number, part_layout layout,
                      const char *extensions);
// Whether part_name gave the file its name.
bool is_marked_part(const char *path);
// For such a file.
part_layout marked_part_layout(const char *path);

// The folder above the first wildcard; without one, the path itself.
const char *glob_folder(rf_arena *arena, const char *path);

// A writer changes a folder only while it has the write lock on its SUCCESS_FILE. This takes read
// locks on the spec's folders, until the arena is released.
void written_folders_hold(rf_arena *arena, const table_spec *spec);
