// Messages for bad rows.
#include "partition/csv/bad_rows.h"

#include "partition/files/lines.h"

#include <utf8proc.h>

enum { EXCERPT_BYTES = 120 };

#define OR_SKIP "; on_error => 'skip' drops such rows"

// The start of the text, as valid UTF-8 without control characters.
static const char *excerpt(rf_arena *arena, rf_text text) {
    rf_bytes shown = {0};
    size_t done = 0;
    while (done < MIN(text.length, EXCERPT_BYTES)) {
        const uint8_t *next = (const uint8_t *)text.data + done;
        int32_t code;
        ptrdiff_t size = utf8proc_iterate(next, (ptrdiff_t)(text.length - done), &code);
        if (size > 0 && code != 0)
            bytes_append(&shown, next, size);
        else
            bytes_printf(&shown, "\\x%02x", *next);
        done += MAX(size, 1);
    }
    const char *copy =
        arena_printf(arena, "%s%s", bytes_string(&shown), done < text.length ? "..." : "");
    bytes_release(&shown);
    return copy;
}

void show_first_line(rf_text record, rf_error *error) {
    rf_text line = {record.data, first_line_length(record)};
    while (ends_with_line_end(line))
        line.length--;
    rf_arena arena = {0};
    error_detail(error, "  %s", excerpt(&arena, line));
    arena_release(&arena);
}

static void describe_value(const table_column *column, scan_outcome outcome, rf_text value,
                           rf_error *error) {
    rf_arena arena = {0};
    const char *shown = excerpt(&arena, value);
    if (outcome == SCAN_BAD_UTF8) {
        error_set(error, "column %s holds '%s', which is not UTF-8", column->name, shown);
        error_hint(error, "name the file's encoding, as in encoding => 'windows-1252'");
    } else {
        error_set(error, "column %s holds '%s', which does not fit %s", column->name, shown,
                  type_name(&arena, column->type));
        error_hint(error, "give the column another type in `schema`, or say how it is spelt with "
                          "null_value, decimal_mark, thousands_mark, date_format or "
                          "timestamp_format" OR_SKIP);
    }
    arena_release(&arena);
}

static const char *advice_on_width(bool has_few, rf_text record) {
    if (memmem(record.data, record.length, "\\\"", 2))
        return "if a backslash escapes quotes here, give escape => '\\\\'";
    if (has_few)
        return "short_rows => 'null' fills up such rows, skip_footer drops the last lines, and "
               "`comment` drops marked ones; or check `delimiter`, or give `widths` for fields "
               "that touch";
    return "put quotes around a value that holds the delimiter; `skip` passes over titles and "
           "skip_footer over the last lines; if the "
           "header lacks a name, give header => false, skip => 1 and a schema";
}

rf_status bad_row_error(const file_shape *shape, const table_column *column, scan_outcome outcome,
                        const scan_fault *fault, rf_text record, rf_error *error) {
    if (outcome == SCAN_OPEN_QUOTE) {
        error_set(error, "a quote opens in this row and is never closed at the end of its field");
        error_hint(
            error, "close it, or give quote => '' if quotes are only text here, or %s" OR_SKIP,
            dialect_of(shape)->refuses_quoted_rows && !memmem(record.data, record.length, "\\\"", 2)
                ? "quote => '\"' if a field holds both tabs and line breaks"
                : "escape => '\\\\' if a backslash escapes them");
    } else if (outcome == SCAN_TOO_FEW_FIELDS || outcome == SCAN_TOO_MANY_FIELDS) {
        bool has_few = outcome == SCAN_TOO_FEW_FIELDS;
        error_set(error, "too %s fields: the row has %zu, and the table has %zu",
                  has_few ? "few" : "many", fault->field_count, shape->width);
        error_hint(error, "%s" OR_SKIP, advice_on_width(has_few, record));
    } else {
        describe_value(column, outcome, fault->field.text, error);
    }
    show_first_line(record, error);
    return RF_FAILED;
}

void long_record_error(const file_shape *shape, rf_text start, rf_error *error) {
    size_t limit = MAX_RECORD_BYTES / MIB;
    if (dialect_of(shape)->quote && first_line_length(start) < MAX_RECORD_BYTES) {
        error_set(error,
                  "a quote opens in this row and is not closed within %zu MiB, the limit for a "
                  "record",
                  limit);
        error_hint(error, "close it, or give quote => '' if quotes are only text here");
    } else {
        error_set(error, "this row is longer than %zu MiB, the limit for a record", limit);
        error_hint(error, "check that the file is CSV text with line ends");
    }
    show_first_line(start, error);
}
