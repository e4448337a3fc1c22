// How a reader knows the files and folders that Rankfold has written.
#pragma once

#include "partition/table.h"

#define SUCCESS_FILE "_SUCCESS"
// A part's name is "part-", numbers that are unique and sort in input order, this mark, the
// second if it starts with a header, and extensions.
#define PART_MARK "-rankfold"
#define HEADER_MARK "-header"

// By its name, which no other program gives.
bool is_marked_part(const char *path);
bool marked_part_has_header(const char *path);

// A writer changes a folder only while it has the write lock on its SUCCESS_FILE. This takes read
// locks on the spec's folders, until the arena is released.
void written_folders_hold(rf_arena *arena, const table_spec *spec);
