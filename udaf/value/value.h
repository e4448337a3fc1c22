// Single values of any type.
#pragma once

#include "udaf/value/type.h"

#define NULL_VALUE ((rf_value){.is_null = true})

// Spark's order: NULL first, -0.0 equal to 0.0, NaN equal to itself and above all numbers, text
// by bytes, nested values item by item, and maps with their entries sorted by key. Returns less
// than, equal to or more than 0.
int value_compare(const rf_type *type, const rf_value *a, const rf_value *b);

static inline int double_compare(double a, double b) {
    if (a != a || b != b)
        return (a != a) - (b != b);
    return COMPARE(a, b);
}

// One zero and one NaN, so that doubles that compare equal have equal bits.
static inline double double_canonical(double x) { return x == x ? x + 0.0 : __builtin_nan(""); }

int text_compare(rf_text a, rf_text b);

// A copy that owns its text and items.
rf_value value_copy(rf_arena *arena, const rf_type *type, const rf_value *value);

void value_write(rf_bytes *out, const rf_type *type, const rf_value *value);
// Like value_write, but values that compare equal give equal bytes: one zero, one NaN, and one
// order for a map's entries.
void value_write_key(rf_bytes *out, const rf_type *type, const rf_value *value);
// Text points into the cursor's bytes; items are put in the arena.
rf_value value_read(rf_cursor *in, rf_arena *arena, const rf_type *type);
