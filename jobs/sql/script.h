// SQL text, places in it, and errors that point at them.
#pragma once

#include "udaf/base/error.h"

// SQL, and where it came from, for errors.
typedef struct {
    const char *text;
    const char *file; // NULL for the command line
    size_t first_line;
} sql_script;

typedef struct {
    const sql_script *script;
    size_t start, end;
} sql_span;

static inline rf_text span_text(sql_span span) {
    return (rf_text){span.script->text + span.start, span.end - span.start};
}

// Puts the file and line before an error's message, and the line with a caret into its detail.
// Both return RF_FAILED.
rf_status span_locate(sql_span span, rf_error *error);
rf_status span_error(sql_span span, rf_error *error, const char *format, ...) PRINTF_LIKE(3);
