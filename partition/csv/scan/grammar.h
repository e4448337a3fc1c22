// The grammar of one field, which the record reader and the vector scanner share.
#pragma once

#include "partition/csv/scan/scanner.h"
#include "udaf/text/ascii.h"

static inline bool is_padding(const csv_dialect *dialect, char c) {
    if (!dialect->delimiter)
        return c == ' ' || c == '\t';
    return c == ' ' && dialect->trim && dialect->delimiter != ' ';
}

static inline bool ends_field(const csv_dialect *dialect, char c) {
    return is_line_end(c) ||
           (dialect->delimiter ? c == dialect->delimiter : is_padding(dialect, c));
}

// An escape that is the quote itself is the doubled quote, which always applies.
static inline bool has_escape(const csv_dialect *dialect) {
    return dialect->escape && dialect->escape != dialect->quote;
}

// Whether an odd number of escapes stands between `first` and the quote.
static inline bool is_escaped(const csv_dialect *dialect, const char *first, const char *quote) {
    const char *escapes = quote;
    while (has_escape(dialect) && escapes > first && escapes[-1] == dialect->escape)
        escapes--;
    return (quote - escapes) % 2;
}

static inline bool is_comment_mark(const csv_dialect *dialect, char c) {
    return c && strchr(dialect->comments, c);
}

// Whether a record without values is passed over. A comment has no fields.
static inline bool may_be_skipped(const csv_dialect *dialect, size_t field_count) {
    return dialect->empty_rows == SKIP_EMPTY_ROWS ||
           dialect->empty_rows == SKIP_QUOTED_EMPTY_ROWS ||
           field_count <= (dialect->empty_rows == SKIP_BLANK_LINES);
}

// Whether the text's first line is the header.
bool repeats_header(const csv_dialect *dialect, rf_text text);

// The same, for the many padded texts whose first byte shows that it is not.
static inline bool starts_with_header(const csv_dialect *dialect, const char *text, size_t length) {
    return UNLIKELY((uint8_t)*text == (uint8_t)dialect->header.first_bytes) &&
           repeats_header(dialect, (rf_text){text, length});
}

static inline bool field_is_empty(csv_field field) {
    return field.text.length == 0 && !field.quoted;
}

// The fields of a record, less the empty ones at its end.
static inline size_t filled_width(const csv_dialect *dialect, const csv_record *record) {
    size_t width = record->field_count;
    while (width > 0 && record->fields[width - 1].text.length == 0 &&
           (!record->fields[width - 1].quoted || dialect->empty_rows == SKIP_QUOTED_EMPTY_ROWS))
        width--;
    return width;
}

static inline char decimal_mark_of(const csv_spelling *spelling, const csv_column *column) {
    if (column->decimal_mark)
        return column->decimal_mark;
    return spelling->decimal_mark ? spelling->decimal_mark : '.';
}

// The quote that closes a field whose content starts at `from`, or NULL.
const char *find_closing_quote(const csv_dialect *dialect, const char *from, const char *end);
// Whether the field between two separators has a quote that would swallow other fields or rows.
bool has_open_quote(const csv_dialect *dialect, const char *begin, const char *end);
// Whether a value of a number column is the `null_value`.
bool is_null_number(const csv_spelling *spelling, const rf_type *type, const rf_value *value);
// The field between two separators.
csv_field field_between(const csv_dialect *dialect, const char *begin, const char *end,
                        rf_arena *arena);
