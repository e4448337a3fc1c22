// Endless sources: read_stream and random_stream. A query over one passes its rows on as they
// become final, through `settle`.
#pragma once

#include "runtime/execution.h"

#define STREAM_PROCTIME SIZE_MAX

typedef struct plan_stream {
    input_table *source;   // NULL for random_stream, whose column 0 is `num`, a DOUBLE
    const size_t *columns; // the source's column behind each of the node's, or STREAM_PROCTIME
    int64_t period;        // of random_stream, in microseconds
    int64_t lateness;      // likewise

    // Set by stream_configure.
    table_spec files; // without the stream's own options
    bool follows;
    const char *late_rows_path; // if it is set, the node should have all fields of the source

    struct stream_link *link; // NULL in a bound plan
} plan_stream;

// follow, lateness and late_rows: those that read_stream has beside read_csv's.
bool stream_is_option(const char *name);
// On every rank. It passes over `lateness`, which is for the binder to read.
MUST_CHECK rf_status stream_configure(plan_stream *stream, const table_spec *spec, rf_arena *arena,
                                      rf_error *error);
// In place of table_open, on the root. It waits for the first rows; Ctrl-C meanwhile gives
// STATUS_ENOUGH, and the job ends quietly.
MUST_CHECK rf_status stream_open_source(const plan_stream *stream, const table_context *context,
                                        input_table **source, rf_error *error);

// For any finished plan: refuses one that could never print, and says why.
MUST_CHECK rf_status stream_check_plan(const plan *query, rf_error *error);
// The stream whose rows flow into the node, or NULL.
const plan_stream *stream_below(const plan *node);
// Whether a file made at this path would be read by the stream, which may be NULL.
bool stream_follows_path(const plan_stream *stream, const char *path);

COLLECTIVE MUST_CHECK rf_status stream_run(execution *run, const plan *node, row_sink *out);
