// Errors that point into SQL text.
#include "jobs/sql/script.h"

#include "udaf/base/bytes.h"

#include <utf8proc.h>

enum { SHOWN_BEFORE = 60, SHOWN_AFTER = 40 };

static bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

// The terminal cells that the text takes.
static size_t display_width(const char *start, const char *end) {
    size_t width = 0;
    while (start < end) {
        int32_t code;
        ssize_t size = utf8proc_iterate((const uint8_t *)start, end - start, &code);
        width += size > 1 ? utf8proc_charwidth(code) : 1;
        start += MAX(size, 1);
    }
    return width;
}

static void show_line(const char *line, const char *start, const char *end, rf_error *error) {
    const char *line_end = start + strcspn(start, "\r\n");
    const char *first = start - MIN(start - line, SHOWN_BEFORE);
    const char *last = start + MIN(line_end - start, SHOWN_AFTER);
    while (first < start && continues_character(*first))
        first++;
    while (last > start && continues_character(*last))
        last--;

    rf_bytes shown = {0};
    const char *lead = first > line ? "..." : "";
    bytes_append_string(&shown, lead);
    for (const char *c = first; c < last; c++)
        bytes_append_char(&shown, *c == '\t' ? ' ' : *c);
    bytes_printf(&shown, "%s\n%*s^", last < line_end ? "..." : "",
                 (int)(strlen(lead) + display_width(first, start)), "");
    for (size_t i = display_width(start, MIN(end, last)); i > 1; i--)
        bytes_append_char(&shown, '~');
    if (error->detail[0])
        bytes_printf(&shown, "\n%s", error->detail);
    error_detail(error, "%s", bytes_string(&shown));
    bytes_release(&shown);
}

rf_status span_locate(sql_span span, rf_error *error) {
    const char *text = span.script->text, *line = text;
    size_t number = MAX(span.script->first_line, 1);
    for (const char *c = text; c < text + span.start; c++) {
        if (*c == '\n') {
            number++;
            line = c + 1;
        }
    }
    show_line(line, text + span.start, text + span.end, error);
    if (span.script->file)
        return error_prefix(error, "%s:%zu: ", span.script->file, number);
    return strchr(text, '\n') ? error_prefix(error, "line %zu: ", number) : RF_FAILED;
}

rf_status span_error(sql_span span, rf_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error_vset(error, format, arguments);
    va_end(arguments);
    return span_locate(span, error);
}
