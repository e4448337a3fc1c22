// Reads one record at a time. This is the grammar's definition; the vector index agrees with it.
#include "partition/csv/scan/grammar.h"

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

csv_field field_between(const csv_dialect *dialect, const char *begin, const char *end,
                        rf_arena *arena) {
    begin = skip_padding(dialect, begin, end);
    const char *closing =
        opens_quote(dialect, begin, end) ? find_closing_quote(dialect, begin + 1, end) : NULL;
    return make_field(dialect, begin, closing, end, arena);
}

// A line of blank-separated fields may end in a comment; any other must start with it.
static bool starts_comment(const csv_dialect *dialect, const char *at, rf_text block) {
    return dialect->comment && at < block.data + block.length && *at == dialect->comment &&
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

record_outcome csv_read_record(const csv_dialect *dialect, rf_text block, bool is_last,
                               rf_arena *arena, csv_record *record) {
    *record = (csv_record){.size = block.length};
    const char *at = block.data, *end = at + block.length;
    for (;; at += dialect->delimiter != 0) {
        const char *begin = at = skip_padding(dialect, at, end), *closing = NULL;
        if (starts_comment(dialect, at, block)) {
            while (at < end && !is_line_end(*at))
                at++;
            break;
        }
        if (!dialect->delimiter && record->field_count > 0 && (at == end || is_line_end(*at)))
            break;
        if (opens_quote(dialect, at, end)) {
            at = closing = find_closing_quote(dialect, at + 1, end);
            if (!closing)
                return is_last ? RECORD_OPEN_QUOTE : RECORD_CUT;
        }
        while (at < end && !ends_field(dialect, *at))
            at++;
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
