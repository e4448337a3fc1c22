// The bad rows that on_error => 'skip' drops: their count, and the `rejects` file.
#pragma once

#include "runtime/execution.h"
#include "runtime/store/backlog.h"

// Start with {.rejects.store.run = run}.
typedef struct {
    uint64_t count, size; // rows, and the bytes kept of them
    size_t first_file;    // the first of them, and why it is bad
    uint64_t first_offset;
    rf_error first_error;
    uint64_t places; // a checksum of where they all stand

    rf_bytes marks; // the three totals so far, each time that a LIMIT has taken more rows
    rf_bytes text;  // on its way to the backlog
    uint64_t position;
    backlog rejects;
} skipped_rows;

// `taken` is how many rows a LIMIT has had from this rank. `record` is empty if none is kept.
MUST_CHECK rf_status skips_add(skipped_rows *skips, uint64_t position, uint64_t taken,
                               rf_text record, rf_error *error);
// Forgets the rows that came after a LIMIT had `taken` rows from this rank.
void skips_forget_from(skipped_rows *skips, uint64_t taken);

// Gives the notice and writes the file. `earlier` more rows were dropped by earlier jobs.
COLLECTIVE MUST_CHECK rf_status skips_report(execution *run, const plan *scan, skipped_rows *skips,
                                             uint64_t earlier);
void skips_release(skipped_rows *skips);
