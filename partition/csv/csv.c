#include "partition/csv/csv.h"

#include "partition/csv/bad_rows.h"

static void write_details(rf_bytes *out, const input_table *table) {
    const csv_details *details = csv_details_of(table);
    bytes_append(out, details, sizeof *details);
    bytes_write_string(out, details->spelling.null_value);
    bytes_write_string(out, details->date_format);
    bytes_write_string(out, details->timestamp_format);
}

// The sender compiled the same text.
static const date_pattern *pattern_from(rf_arena *arena, const char *format) {
    const date_pattern *pattern = NULL;
    rf_error unused;
    return format && date_pattern_compile(arena, text_of(format), &pattern, &unused) == RF_OK
               ? pattern
               : NULL;
}

static void read_details(rf_cursor *in, input_table *table) {
    rf_arena *arena = &table->arena;
    csv_details *details = table->details = ARENA_NEW(arena, csv_details);
    cursor_read(in, details, sizeof *details);
    details->spelling.null_value = cursor_string(in, arena);
    details->date_format = cursor_string(in, arena);
    details->timestamp_format = cursor_string(in, arena);
    details->spelling.date_format = pattern_from(arena, details->date_format);
    details->spelling.timestamp_format = pattern_from(arena, details->timestamp_format);
}

static size_t guess_record_starts(const file_shape *shape, rf_text text, size_t starts[2]) {
    return csv_guess_record_starts(dialect_of(shape), text, shape->width, starts);
}

static size_t whole_records(const file_shape *shape, rf_text text) {
    return csv_whole_records(dialect_of(shape), text);
}

const table_format csv_format = {
    .name = "csv",
    .extensions = (const char *const[]){"csv", "tsv", NULL},
    .check_option = csv_check_option,
    .open = csv_open,
    .write_details = write_details,
    .read_details = read_details,
    .admit_file = csv_admit_file,
    .guess_record_starts = guess_record_starts,
    .whole_records = whole_records,
    .explain_long_record = long_record_error,
    .new_decoder = csv_new_decoder,
    .find_footer_row = csv_find_footer_row,
    .widen = csv_widen,
    .look_ahead = csv_look_ahead,
};
