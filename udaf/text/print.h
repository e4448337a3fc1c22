// Values as the text of a result.
#pragma once

#include "udaf/value/value.h"

// Each of these may write this many bytes, and returns the end of its text.
enum { PRINT_ROOM = 64 };
char *print_bigint(char *out, int64_t value);
char *print_padded(char *out, uint32_t value, unsigned width); // its last 1 to 8 digits
char *print_double(char *out, double value); // as Python's repr, or NaN, Infinity, -Infinity
char *print_double_as_java(char *out, double value); // 1.0E7, as Spark's cast to STRING
char *print_decimal(char *out, rf_int128 value, unsigned scale);
char *print_date(char *out, int64_t date);
char *print_timestamp(char *out, int64_t timestamp);
// Any type but STRING and the nested ones.
char *print_fixed_width(char *out, const rf_type *type, const rf_value *value);

// A value that is not NULL, unquoted; nested ones as compact JSON.
void print_value(rf_bytes *out, const rf_type *type, const rf_value *value);
// Takes NULL too.
void print_json(rf_bytes *out, const rf_type *type, const rf_value *value);
void print_json_string(rf_bytes *out, rf_text text);
