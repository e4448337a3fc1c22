// Writes a query's rows as part files, in key=value folders if it has partitions.
#pragma once

#include "runtime/output/writer.h"

typedef struct {
    const char *folder;       // of a draft, which all ranks must see
    int64_t stamp;            // sets these files' names apart from others', and orders them
    output_settings settings; // without a path; `compression` is for text too
    size_t key_count;         // so many last columns go into the folders' names
    const char *partition;    // without keys, the folders of all rows; may be NULL
} part_files;

// Whether the format can be written with these settings.
MUST_CHECK rf_status parts_check(const output_settings *settings, rf_error *error);

COLLECTIVE MUST_CHECK rf_status parts_write(execution *run, const plan *query,
                                            const part_files *files);
