// From checked JSON to values of a type, and the type that holds such JSON without loss.
#pragma once

#include "udaf/json/syntax.h"
#include "udaf/text/date_pattern.h"
#include "udaf/value/value.h"

// An inferred object with more keys is a MAP, and an inferred value that lies deeper is JSON text.
enum { JSON_MAX_STRUCT_FIELDS = 256, JSON_MAX_TYPE_DEPTH = 32 };
// The most that the items of one value may take in memory.
#define JSON_MAX_ITEM_BYTES (128 * MIB)

typedef enum {
    JSON_INFERRED, // a value fits only if json_widen would leave its type as it is
    JSON_DECLARED, // other keys are passed over, and a string fits the number that it spells
    JSON_AS_SPARK, // as from_json reads: a field that does not fit is NULL
} json_rules;

typedef enum { JSON_FITS, JSON_MISFIT, JSON_HALF_CHARACTER, JSON_TOO_LARGE } json_outcome;

typedef struct {
    json_rules rules;
    const date_pattern *date_format, *timestamp_format; // may be NULL
    rf_arena *arena;                                    // for items, and text that had escapes
    size_t item_bytes;
    // The last value that did not fit, or under JSON_INFERRED a key that its STRUCT lacks.
    rf_text misfit;
    const rf_type *misfit_type;
} json_reader;

// Fails unless JSON can spell values of the type.
MUST_CHECK rf_status json_check_type(rf_arena *arena, const rf_type *type, rf_error *error);

// Whether any value fits the type as its text.
static inline bool json_is_plain_text(const rf_type *type) {
    return type->kind == RF_STRING && !type->orders_as_number;
}

// Passes over the value, whatever the outcome. Text may point into the JSON.
json_outcome json_read(json_reader *reader, json_cursor *at, const rf_type *type, rf_value *value);
// Passes over a value, and appends it without spaces. Under JSON_AS_SPARK, strings and numbers are
// spelt as Spark spells them, but for a number that this would damage.
void json_append(json_cursor *at, json_rules rules, rf_bytes *out);
// For an outcome other than JSON_FITS.
rf_status json_outcome_error(const json_reader *reader, json_outcome outcome, rf_error *error);

// Passes over a value, and gives the narrowest type that holds it and all that `type` held; `type`
// itself if it did. DOUBLE and MAP may not hold what came before them, so look at that again.
const rf_type *json_widen(rf_arena *arena, const rf_type *type, json_cursor *at);

// Only text that starts as 2015-01-31 does is taken for a date or a time unasked.
static inline bool json_may_be_time(rf_text text) {
    return text.length >= 10 && text.data[4] == '-' && text.data[7] == '-';
}
