// What to tell the user about a record that cannot be read. The caller puts "file:line: " in front.
#pragma once

#include "partition/csv/detect/source.h"

// `column` is the one at fault, for a misfit or bad UTF-8.
rf_status bad_row_error(const file_shape *shape, const table_column *column, scan_outcome outcome,
                        const scan_fault *fault, rf_text record, rf_error *error);
// Makes the line the error's detail.
void show_first_line(rf_text record, rf_error *error);
// For a record past MAX_RECORD_BYTES that begins with `start`.
void long_record_error(const file_shape *shape, rf_text start, rf_error *error);
