// The exact rules, for the few texts that the quick check does not clear.
#include "runtime/output/escape.h"

#include "udaf/text/ascii.h"

#include <stdio.h>
#include <utf8proc.h>

static bool holds(rf_text text, char c) { return memchr(text.data, c, text.length); }

static bool is_padding(char c) { return c == ' ' || c == '\t'; }

static bool would_be_misread(const text_rules *rules, rf_text text) {
    return text_equal(text, rules->null_text) || holds(text, rules->delimiter) ||
           holds(text, '\n') || holds(text, '\r');
}

static bool needs_quotes(const text_rules *rules, rf_text text) {
    // A spreadsheet may cut cells at these too, whatever the delimiter.
    if (rules->format == FORMAT_EXCEL &&
        (holds(text, ';') || holds(text, ',') || holds(text, '\t')))
        return true;
    return text.length == 0 || would_be_misread(rules, text) || holds(text, '"') ||
           is_padding(text.data[0]) || is_padding(text.data[text.length - 1]) ||
           text_has_prefix(text, text_of("\xEF\xBB\xBF"));
}

rf_text text_quote(text_rules *rules, rf_text text, rf_arena *arena) {
    if (rules->format == FORMAT_HIVE_TEXT && would_be_misread(rules, text))
        rules->refused = text;
    if (rules->format == FORMAT_HIVE_TEXT || rules->format == FORMAT_TABLE ||
        !needs_quotes(rules, text))
        return text;
    char *start = arena_allocate(arena, 2 * text.length + 2), *out = start;
    *out++ = '"';
    for (const char *quote; (quote = memchr(text.data, '"', text.length)); *out++ = '"') {
        rf_text part = text_advance(&text, (size_t)(quote + 1 - text.data));
        out = mempcpy(out, part.data, part.length);
    }
    out = mempcpy(out, text.data, text.length);
    *out++ = '"';
    return (rf_text){start, (size_t)(out - start)};
}

static rf_text defuse_formula(rf_text text, rf_arena *arena) {
    rf_text rest = text_without_spaces(text);
    if (rest.length == 0 || !holds(text_of("=+-@\t\r\n"), rest.data[0]))
        return text;
    char *copy = arena_allocate(arena, text.length + 1);
    copy[0] = '\'';
    memcpy(copy + 1, text.data, text.length);
    return (rf_text){copy, text.length + 1};
}

// Control characters, line separators and the marks that turn the direction of text.
static bool disturbs_terminal(utf8proc_int32_t code) {
    return utf8proc_category(code) == UTF8PROC_CATEGORY_CC || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

static rf_text escape_controls(rf_text text, rf_arena *arena) {
    char *start = arena_allocate(arena, 4 * text.length + 1), *out = start;
    while (text.length > 0) {
        utf8proc_int32_t code;
        utf8proc_ssize_t size =
            utf8proc_iterate((const uint8_t *)text.data, (utf8proc_ssize_t)text.length, &code);
        rf_text character = text_advance(&text, (size_t)MAX(size, 1));
        if (code == '\n' || code == '\r' || code == '\t')
            out = stpcpy(out, code == '\n' ? "\\n" : code == '\r' ? "\\r" : "\\t");
        else if (size > 0 && !disturbs_terminal(code))
            out = mempcpy(out, character.data, character.length);
        else if (size > 1)
            out += sprintf(out, "\\u%04x", (unsigned)code);
        else
            out += sprintf(out, "\\x%02x", (unsigned char)character.data[0]);
    }
    return (rf_text){start, (size_t)(out - start)};
}

rf_text text_escape(text_rules *rules, rf_text text, rf_arena *arena) {
    if (rules->format == FORMAT_TABLE)
        return escape_controls(text, arena);
    return text_quote(rules, rules->format == FORMAT_EXCEL ? defuse_formula(text, arena) : text,
                      arena);
}

text_rules text_rules_of(const output_settings *settings, rf_arena *arena) {
    bool is_table = settings->format == FORMAT_TABLE;
    text_rules rules = {
        .format = settings->format,
        .delimiter = is_table ? '\t' : settings->delimiter,
        .null_text = arena_text(arena, text_of(settings->null_text)),
        .checks_every_text = is_table || settings->format == FORMAT_EXCEL,
    };
    if (is_table)
        rules.null_text = escape_controls(rules.null_text, arena);
    rules.delimiters += (signed char)rules.delimiter;
    return rules;
}
