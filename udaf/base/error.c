#include "udaf/base/error.h"

#include "udaf/base/bytes.h"
#include "udaf/base/files.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

static bool muted;

// Goes through a copy, so that an argument may be the field itself.
static rf_status fill(char *field, size_t size, const char *format, va_list arguments) {
    char text[sizeof(((rf_error *)0)->message)];
    vsnprintf(text, size, format, arguments);
    memcpy(field, text, strlen(text) + 1);
    return RF_FAILED;
}

#define FILL_FROM_ARGUMENTS(field)                                                                 \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        fill(field, sizeof(field), format, arguments);                                             \
        va_end(arguments);                                                                         \
    } while (0)

rf_status error_vset(rf_error *error, const char *format, va_list arguments) {
    fill(error->message, sizeof error->message, format, arguments);
    error->detail[0] = error->hint[0] = '\0';
    error->is_from_system = error->has_row = false;
    return RF_FAILED;
}

rf_status error_set(rf_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error_vset(error, format, arguments);
    va_end(arguments);
    return RF_FAILED;
}

rf_status error_from_errno(rf_error *error, const char *format, ...) {
    const char *reason = strerror(errno);
    FILL_FROM_ARGUMENTS(error->message);
    error_set(error, "%s: %s", error->message, reason);
    error->is_from_system = true;
    return RF_FAILED;
}

rf_status error_prefix(rf_error *error, const char *format, ...) {
    rf_error inner = *error;
    FILL_FROM_ARGUMENTS(error->message);
    error_set(&inner, "%s%s", error->message, inner.message);
    memcpy(error->message, inner.message, sizeof inner.message);
    return RF_FAILED;
}

rf_status error_detail(rf_error *error, const char *format, ...) {
    FILL_FROM_ARGUMENTS(error->detail);
    return RF_FAILED;
}

rf_status error_hint(rf_error *error, const char *format, ...) {
    FILL_FROM_ARGUMENTS(error->hint);
    return RF_FAILED;
}

// Messages quote the user's data, which must not be able to drive the terminal.
static void append_line(rf_bytes *out, const char *label, const char *text, bool keeps_layout) {
    if (!*text)
        return;
    bytes_append_string(out, label);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c == '\n' || *c == '\t')
            bytes_append_string(out, *c == '\n' ? (keeps_layout ? "\n" : "\\n")
                                                : (keeps_layout ? "\t" : "\\t"));
        else if (*c < ' ' || *c == 0x7f)
            bytes_printf(out, "\\x%02x", *c);
        else if (*c == 0xc2 && c[1] >= 0x80 && c[1] < 0xa0)
            bytes_printf(out, "\\u%04x", *++c);
        else
            bytes_append_char(out, (char)*c);
    }
    if (out->data[out->size - 1] != '\n')
        bytes_append_char(out, '\n');
}

static void print_and_release(rf_bytes *lines) {
    if (!muted)
        (void)!fd_write(STDERR_FILENO, lines->data, lines->size);
    bytes_release(lines);
}

void error_print(const rf_error *error) {
    rf_bytes lines = {0};
    append_line(&lines, "rankfold: error: ", error->message, false);
    append_line(&lines, "", error->detail, true);
    append_line(&lines, "hint: ", error->hint, false);
    print_and_release(&lines);
}

void notice(const char *format, ...) {
    char text[1024];
    FILL_FROM_ARGUMENTS(text);
    rf_bytes lines = {0};
    append_line(&lines, "rankfold: ", text, false);
    print_and_release(&lines);
}

void messages_mute(void) { muted = true; }

bool messages_are_muted(void) { return muted; }
