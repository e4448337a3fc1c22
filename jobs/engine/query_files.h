// Tells the guard which files a bound query reads and writes.
#pragma once

#include "runtime/output/guard.h"
#include "runtime/output/writer.h"

typedef struct {
    file_guard *guard;
    const plan *query;
    const output_settings *output;
    input_table *const *tables;
    size_t first_new_table, table_count; // the guard knows those before
} query_files;

// A fact_producer without a fact. The guard may give rejects and late rows another path.
MUST_CHECK rf_status query_files_guard(void *files, rf_bytes *unused, rf_error *error);
