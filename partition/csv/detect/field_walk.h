// Reads some fields of a whole file as text, on one rank, for what a sample cannot show.
#pragma once

#include "partition/csv/detect/source.h"

typedef struct {
    input_table *source;
    const char *temp_folder;
    const size_t *columns; // of the table
    size_t column_count;
    // Gets values of columns[index] that are not NULL. Returns whether that column wants more.
    bool (*visit)(void *context, size_t index, csv_field value);
    void *context;
    uint64_t most_bytes;
} field_walk;

// Passes over bad rows, which are the scan's to report. Takes what it read from `most_bytes`.
MUST_CHECK rf_status field_walk_file(field_walk *walk, size_t file, rf_error *error);
