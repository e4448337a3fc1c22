// From a leaf's PLAIN values to a vector's.
#pragma once

#include "partition/parquet/schema.h"

typedef struct {
    const parquet_field *leaf;
    const rf_type *type; // the table's, which may be wider than the leaf's
    bool truncates_nanoseconds;
} value_reading;

enum { MOST_VALUE_BYTES = 16 };

// Takes `count` values from the cursor; booleans are a byte each. `values` has MOST_VALUE_BYTES for
// each. Text points into the cursor's bytes or the arena. A value that the type cannot hold
// exactly is an error.
MUST_CHECK rf_status values_decode(const value_reading *reading, rf_cursor *plain, size_t count,
                                   void *values, rf_arena *arena, rf_error *error);
