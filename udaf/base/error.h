// Errors and notices for the user.
#pragma once

#include "udaf/base/base.h"

#include <stdarg.h>

// Plain bytes, so that it can be copied and sent between ranks.
typedef struct {
    char message[1024];  // what went wrong and where
    char detail[1024];   // lines shown as they are: a caret under the SQL, a list of overloads
    char hint[512];      // what to do next
    bool is_from_system; // a full disk, say, rather than the data or the query
    bool has_row;        // it was caused by `row` of the batch that the failed call was given
    uint32_t row;
} rf_error;

// All of these return RF_FAILED. The first three clear the detail, the hint and the row.
rf_status error_set(rf_error *error, const char *format, ...) PRINTF_LIKE(2);
rf_status error_vset(rf_error *error, const char *format, va_list arguments);
// Appends ": " and the text of errno.
rf_status error_from_errno(rf_error *error, const char *format, ...) PRINTF_LIKE(2);
rf_status error_prefix(rf_error *error, const char *format, ...) PRINTF_LIKE(2);
rf_status error_detail(rf_error *error, const char *format, ...) PRINTF_LIKE(2);
rf_status error_hint(rf_error *error, const char *format, ...) PRINTF_LIKE(2);

// Blames a row for the error that is set.
static inline rf_status error_at_row(rf_error *error, size_t row) {
    error->has_row = true;
    error->row = (uint32_t)row;
    return RF_FAILED;
}

// Passes on the status of a call whose row i was row sources[i] of the caller's batch.
static inline rf_status error_map_row(rf_error *error, rf_status status, const uint32_t *sources) {
    return status == RF_FAILED && error->has_row ? error_at_row(error, sources[error->row])
                                                 : status;
}

// Goes to the current engine's listener.
void notice(const char *format, ...) PRINTF_LIKE(1);
