// What the date and time functions share.
#pragma once

#include "udaf/builtin/scalar/kernel.h"
#include "udaf/text/date_parts.h"

static inline rf_status time_out_of_range(rf_call *call) {
    return rf_fail(call, "overflow: the result is out of the range of %s",
                   type_name(call_arena(call), call->result_type));
}

static inline rf_status checked_date(rf_call *call, rf_int128 date, int64_t *out) {
    *out = (int64_t)date;
    return LIKELY(date_fits(date)) ? RF_OK : time_out_of_range(call);
}

static inline rf_status checked_micros(rf_call *call, rf_int128 micros, int64_t *out) {
    *out = (int64_t)micros;
    return LIKELY(*out == micros) ? RF_OK : time_out_of_range(call);
}

// A length in either months or microseconds.
typedef struct {
    const char *names;
    int64_t months, micros;
} time_unit;

// NULL for an unknown name.
const time_unit *time_unit_named(rf_text name);
