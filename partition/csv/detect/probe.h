// A first look at each listed file: its status, its first bytes and its last.
#pragma once

#include "partition/csv/detect/source.h"

typedef struct {
    int error_number;
    bool is_plain; // a regular file, neither empty nor compressed
    bool has_known_start;
    bool lacks_line_break; // at its end
} file_probe;

// Sets each file's size, times, fingerprint, compression and `is_pipe`, and sees whether it starts
// with `known_start`. Thousands of files are shared out among threads, since this is mostly
// waiting.
void probe_files(table_file *files, file_probe *probes, size_t count, rf_text known_start);
