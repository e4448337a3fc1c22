// Looks for rows on which a function's answer depends on something that it must not: the split
// between ranks, the shape of the merge tree, serializing, or an undeclared order.
#pragma once

#include "udaf/check/search.h"

typedef struct {
    uint64_t seed;
    double seconds; // of CPU time, for one function
    bool tries_extremes, takes_all_job_rows;
    const char *temp_folder; // for the files that reproduce a failure
    const trial *replay;     // how to cut the job's rows for the one trial to run; may be NULL
} check_options;

// Both append a verdict to `report`, with the fewest rows that show a fault, and clear `*passed`
// unless the function passes. They fail only if the trials cannot be run.

// On made-up calls of one overload.
MUST_CHECK rf_status check_overload(const function_entry *entry, size_t overload,
                                    const check_options *options, rf_bytes *report, bool *passed,
                                    rf_error *error);
// On one call: with a job's rows, which may be none, and with made-up ones.
MUST_CHECK rf_status check_call(const sample_call *call, const job_rows *rows,
                                const check_options *options, rf_bytes *report, bool *passed,
                                rf_error *error);
