// Text to numbers, for casts, literals and the CSV reader's slow path. The whole text must fit:
// callers trim it. No locale applies.
#pragma once

#include "udaf/base/base.h"

// An optional sign and digits; false past 64 bits.
bool parse_bigint(rf_text text, int64_t *value);
// Rounds as strtod does. Takes nan, inf, infinity and Fortran's 1.5D+03 and 0.25-100.
bool parse_double(rf_text text, double *value);
// Whether the text's number overflowed, vanished or lost whole digits on its way to this double.
bool double_lost_digits(rf_text text, double value);
// Rounds half up to the type's scale, and says in `rounded` whether that changed the value.
// False if it is no number or exceeds the precision.
bool parse_decimal(rf_text text, const rf_type *type, rf_int128 *value, bool *rounded);
