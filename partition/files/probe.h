// A first look at each listed file: its status, its first bytes and its last.
#pragma once

#include "partition/table.h"

typedef struct {
    int error_number;
    bool is_plain; // a regular file, neither empty nor compressed
    bool has_known_start;
    bool lacks_line_break; // at its end
} file_probe;

// Says from a file's first text whether it needs no closer look. It runs in threads.
typedef struct {
    bool (*accepts)(const void *context, rf_text start);
    const void *context;
    size_t length; // of the text that it wants, where that costs anything
} start_test;

// Sets each file's size, times, fingerprint, compression and `is_pipe`. Thousands of files are
// shared out among threads, since this is mostly waiting. `test` may be NULL.
void probe_files(table_file *files, file_probe *probes, size_t count, const start_test *test);
