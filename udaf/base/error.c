#include "udaf/base/error.h"

#include "udaf/base/context.h"

#include <errno.h>
#include <stdio.h>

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

void notice(const char *format, ...) {
    char text[1024];
    FILL_FROM_ARGUMENTS(text);
    context_tell(MESSAGE_NOTICE, text);
}
