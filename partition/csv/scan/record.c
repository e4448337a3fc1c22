// Reads one record at a time. This is the grammar's definition; the vector index agrees with it.
#include "partition/csv/scan/grammar.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

line_mark line_mark_of(rf_text line) {
    line_mark mark = {.hash = XXH64(line.data, line.length, 0), .length = line.length};
    memcpy(&mark.first_bytes, line.data, MIN(line.length, sizeof mark.first_bytes));
    return mark;
}

bool repeats_header(const csv_dialect *dialect, rf_text text) {
    size_t length = dialect->header.length;
    return length > 0 && length <= text.length &&
           (length == text.length || is_line_end(text.data[length])) &&
           XXH64(text.data, length, 0) == dialect->header.hash;
}

static const char *line_end_from(const char *at, const char *end) {
    while (at < end && !is_line_end(*at))
        at++;
    return at;
}

const char *find_closing_quote(const csv_dialect *dialect, const char *from, const char *end) {
    for (;;) {
        const char *quote = memchr(from, dialect->quote, (size_t)(end - from));
        if (!quote)
            return NULL;
        if (is_escaped(dialect, from, quote))
            from = quote + 1;
        else if (quote + 1 < end && quote[1] == dialect->quote)
            from = quote + 2;
        else
            return quote;
    }
}

// An escape before anything but a quote or another escape is text, as in "C:\temp".
static rf_text unescape(const csv_dialect *dialect, rf_text content, rf_arena *arena) {
    char quote = dialect->quote, escape = has_escape(dialect) ? dialect->escape : quote;
    if (!memchr(content.data, quote, content.length) &&
        (escape == quote || !memchr(content.data, escape, content.length)))
        return content;
    char *copy = arena_allocate(arena, content.length);
    size_t length = 0;
    for (size_t i = 0; i < content.length; i++) {
        const char *c = content.data + i;
        if ((c[0] == quote || c[0] == escape) && i + 1 < content.length &&
            (c[1] == quote || c[1] == escape))
            i++;
        copy[length++] = content.data[i];
    }
    return (rf_text){copy, length};
}

static const char *skip_padding(const csv_dialect *dialect, const char *at, const char *end) {
    while (at < end && is_padding(dialect, *at))
        at++;
    return at;
}

static bool opens_quote(const csv_dialect *dialect, const char *at, const char *end) {
    return dialect->quote && at < end && *at == dialect->quote;
}

// Text after the closing quote, as in `"Big" Jim`, leaves the field as it was written.
static csv_field make_field(const csv_dialect *dialect, const char *begin, const char *closing,
                            const char *end, rf_arena *arena) {
    while (end > begin && is_padding(dialect, end[-1]))
        end--;
    if (closing && closing + 1 == end) {
        rf_text content = {begin + 1, (size_t)(closing - begin - 1)};
        return (csv_field){unescape(dialect, content, arena), true};
    }
    return (csv_field){{begin, (size_t)(end - begin)}, false};
}

// The quote at `closing` may really open a later field, or have been escaped. Then text follows it.
static bool closes_wrongly(const csv_dialect *dialect, const char *begin, const char *closing,
                           const char *end) {
    bool has_text_after = skip_padding(dialect, closing + 1, end) < end;
    if (has_text_after && closing[-1] == '\\' && !has_escape(dialect))
        return true;
    return (has_text_after || (dialect->refuses_quoted_rows &&
                               memchr(begin, dialect->delimiter, (size_t)(closing - begin)))) &&
           line_end_from(begin, closing) < closing;
}

bool has_open_quote(const csv_dialect *dialect, const char *begin, const char *end) {
    begin = skip_padding(dialect, begin, end);
    const char *closing =
        opens_quote(dialect, begin, end) ? find_closing_quote(dialect, begin + 1, end) : NULL;
    return closing && closes_wrongly(dialect, begin, closing, end);
}

csv_field field_between(const csv_dialect *dialect, const char *begin, const char *end,
                        rf_arena *arena) {
    begin = skip_padding(dialect, begin, end);
    const char *closing =
        opens_quote(dialect, begin, end) ? find_closing_quote(dialect, begin + 1, end) : NULL;
    return make_field(dialect, begin, closing, end, arena);
}

// A line of blank-separated fields may end in a comment; any other must start with it.
static bool starts_comment(const csv_dialect *dialect, const char *at, rf_text block) {
    return at < block.data + block.length && is_comment_mark(dialect, *at) &&
           (!dialect->delimiter || at == block.data);
}

static record_outcome finish_record(rf_text block, const char *at, bool is_last,
                                    csv_record *record) {
    const char *end = block.data + block.length;
    // A CR that ends the block may be half of a CRLF.
    if (!is_last && (at == end || (at + 1 == end && *at == '\r')))
        return RECORD_CUT;
    if (at < end)
        at += at + 1 < end && at[0] == '\r' && at[1] == '\n' ? 2 : 1;
    record->size = (size_t)(at - block.data);
    return record->field_count > MAX_COLUMNS ? RECORD_TOO_WIDE : RECORD_WHOLE;
}

static record_outcome finish_open_quote(rf_text block, const char *quote, bool is_last,
                                        csv_record *record) {
    const char *end = line_end_from(quote, block.data + block.length);
    return finish_record(block, end, is_last, record) == RECORD_CUT ? RECORD_CUT
                                                                    : RECORD_OPEN_QUOTE;
}

// What follows the last width is one more field.
static record_outcome read_fixed_widths(const csv_dialect *dialect, rf_text block, bool is_last,
                                        rf_arena *arena, csv_record *record) {
    const char *at = block.data, *end = line_end_from(at, at + block.length);
    bool is_comment = starts_comment(dialect, at, block);
    for (size_t i = 0; !is_comment && (at < end || dialect->widths[i]); i++) {
        const char *begin = at;
        for (size_t left = dialect->widths[i] ? dialect->widths[i] : SIZE_MAX; at < end; at++)
            if ((*at & 0xc0) != 0x80 && left-- == 0)
                break;
        ARENA_APPEND(arena, record->fields, record->field_count,
                     make_field(dialect, skip_padding(dialect, begin, at), NULL, at, arena));
        if (!dialect->widths[i])
            break;
    }
    return finish_record(block, end, is_last, record);
}

record_outcome csv_read_record(const csv_dialect *dialect, rf_text block, bool is_last,
                               rf_arena *arena, csv_record *record) {
    *record = (csv_record){.size = block.length};
    if (dialect->widths[0])
        return read_fixed_widths(dialect, block, is_last, arena, record);
    const char *at = block.data, *end = at + block.length;
    for (;; at += dialect->delimiter != 0) {
        const char *begin = at = skip_padding(dialect, at, end), *closing = NULL;
        if (starts_comment(dialect, at, block)) {
            at = line_end_from(at, end);
            break;
        }
        if (!dialect->delimiter && record->field_count > 0 && (at == end || is_line_end(*at)))
            break;
        if (opens_quote(dialect, at, end)) {
            at = closing = find_closing_quote(dialect, at + 1, end);
            if (!closing)
                return is_last ? finish_open_quote(block, begin, true, record) : RECORD_CUT;
        }
        while (at < end && !ends_field(dialect, *at))
            at++;
        if (at == end && !is_last)
            return RECORD_CUT;
        if (closing && closes_wrongly(dialect, begin, closing, at))
            return finish_open_quote(block, begin, is_last, record);
        if (record->field_count < MAX_COLUMNS)
            ARENA_APPEND(arena, record->fields, record->field_count,
                         make_field(dialect, begin, closing, at, arena));
        else
            record->field_count++;
        if (at == end || is_line_end(*at))
            break;
    }
    return finish_record(block, at, is_last, record);
}
