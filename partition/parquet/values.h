// From a leaf's PLAIN values to a vector's.
#pragma once

#include "partition/parquet/schema.h"

typedef struct {
    const parquet_field *leaf;
    const rf_type *type; // the table's, which may be wider than the leaf's
    bool truncates_nanoseconds;
} value_reading;

enum { MOST_VALUE_BYTES = 16 };

// Whether the PLAIN values are those of a vector already.
static inline bool values_are_ready(const value_reading *reading) {
    const parquet_field *leaf = reading->leaf;
    return (leaf->physical == PHYSICAL_INT64 || leaf->physical == PHYSICAL_DOUBLE) &&
           leaf->type->kind == reading->type->kind && leaf->type->kind != RF_NULL &&
           !leaf->is_julian &&
           (leaf->form == FORM_PLAIN ||
            (leaf->form == FORM_TIMESTAMP && leaf->unit == UNIT_MICROS));
}

// Takes `count` values from the cursor; booleans are a byte each. `values` has MOST_VALUE_BYTES for
// each. Text points into the cursor's bytes or the arena. A value that the type cannot hold
// exactly is an error.
MUST_CHECK rf_status values_decode(const value_reading *reading, rf_cursor *plain, size_t count,
                                   void *values, rf_arena *arena, rf_error *error);
