#include "jobs/launch/messages.h"

#include "udaf/base/files.h"

#include <unistd.h>

static bool muted;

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

void message_print(void *unused, message_kind kind, const char *text) {
    (void)unused;
    if (kind == MESSAGE_REPORT) { // it may say that no memory is left
        (void)!fd_write(STDERR_FILENO, text, strlen(text));
        return;
    }
    rf_bytes lines = {0};
    if (kind == MESSAGE_NOTICE)
        append_line(&lines, "rankfold: ", text, false);
    else
        bytes_printf(&lines, *text ? "\r%s\033[K\r" : "%s\033[K", text);
    print_and_release(&lines);
}

void messages_mute(void) { muted = true; }

bool messages_are_muted(void) { return muted; }
