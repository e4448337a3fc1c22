// Writes a query's rows to stdout, a file or a folder, whole or not at all.
#pragma once

#include "runtime/execution.h"

typedef enum {
    FORMAT_UNSET, // by the path's extension; else a table on a terminal; else CSV
    FORMAT_CSV,
    FORMAT_TSV,
    FORMAT_JSONL,
    FORMAT_TABLE,
    FORMAT_EXCEL,
    FORMAT_PARQUET,
    FORMAT_HIVE_TEXT, // no header, no quoting, \N
} output_format;

// Zeroed, it means stdout with the defaults.
typedef struct {
    const char *path;
    bool is_folder; // INSERT OVERWRITE DIRECTORY: part files and _SUCCESS
    bool stdout_is_terminal;
    output_format format;
    bool omits_header;
    char delimiter;
    const char *null_text;
    const char *compression; // of Parquet's pages
} output_settings;

// Sets "format", "header", "delimiter", "null_value" or "compression" from the user's text.
MUST_CHECK rf_status output_option_set(output_settings *settings, const char *name,
                                       const char *value, rf_error *error);

// For the root, before a query starts, so that a long job does not fail at its end: whether the
// path can be written and, for a folder, holds no user's file.
MUST_CHECK rf_status output_check(const output_settings *settings, rf_error *error);

// Runs the plan into the output; it makes the same check, but reports only after the scan.
// STATUS_ENOUGH means that the reader has closed the pipe, and the job should end quietly.
COLLECTIVE MUST_CHECK rf_status write_result(execution *run, const plan *query,
                                             const output_settings *settings);

// The two halves of write_result, for a caller that pushes the plan's rows itself. writer_close
// ends the output if `status` is RF_OK, and drops it otherwise.
MUST_CHECK rf_status writer_open(execution *run, const plan *query, const output_settings *settings,
                                 row_sink **sink);
COLLECTIVE MUST_CHECK rf_status writer_close(row_sink *sink, rf_status status);
