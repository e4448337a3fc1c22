// What a table of CSV files keeps beside what every table has.
#pragma once

#include "partition/csv/scan/scanner.h"

typedef struct {
    csv_spelling spelling;
    const char *date_format, *timestamp_format; // what the spelling's patterns were made from
    bool lacks_headers, checks_footer;
    uint64_t footer_lines; // that `skip_footer` drops
} csv_details;

static inline csv_details *csv_details_of(const input_table *table) { return table->details; }

static inline const csv_dialect *dialect_of(const file_shape *shape) {
    return (const csv_dialect *)shape->dialect.data;
}

// For a file_shape.
static inline rf_text dialect_copy(rf_arena *arena, const csv_dialect *dialect) {
    return (rf_text){arena_copy(arena, dialect, sizeof *dialect), sizeof *dialect};
}

// These are table_format's open, admit_file, widen and look_ahead.
MUST_CHECK rf_status csv_open(input_table *table, const table_spec *spec,
                              const table_context *context, rf_error *error);
MUST_CHECK rf_status csv_admit_file(const input_table *table, const table_spec *spec,
                                    rf_arena *arena, table_file *file, rf_error *error);
void csv_widen(input_table *table, size_t index, csv_field misfit, unsigned ruled_out,
               const char *place);
unsigned csv_look_ahead(input_table *table, const char *temp_folder, size_t index,
                        csv_field misfit);
