// The values that one key column has on a join's built side, or a few more.
#pragma once

#include "runtime/store/packed_rows.h"

// Of values that are not NULL. For a type that is no integer, it is empty or all of int64_t.
typedef struct {
    int64_t lowest, highest;
} integer_range;

#define EMPTY_RANGE ((integer_range){INT64_MAX, INT64_MIN})

static inline bool range_is_empty(integer_range range) { return range.lowest > range.highest; }

static inline uint64_t range_span(integer_range range) {
    return (uint64_t)range.highest - (uint64_t)range.lowest;
}

void range_widen(integer_range *range, const rf_vector *values, size_t count);

typedef struct {
    row_format format;
    integer_range range;
    // A bit for each integer of the range, or a Bloom filter. Without it only the range is known.
    uint64_t *bits;
    size_t word_count; // for a Bloom filter, a power of two
    bool is_bitmap;
} key_set;

static inline bool key_is_integer(const rf_type *type) {
    return type->kind == RF_BIGINT || type_is_time(type);
}

// Gives the set its bits, unless `key_count` keys need more than `most_bytes`. Free `bits`.
MUST_CHECK rf_status key_set_make_room(key_set *set, uint64_t key_count, size_t most_bytes,
                                       rf_error *error);
void key_set_add(key_set *set, const rf_vector *values, size_t count, rf_arena *scratch);

// Keeps those of the listed rows whose value may be in the set, which a NULL never is, and returns
// how many they are.
size_t key_set_select(const key_set *set, const rf_vector *values, uint32_t *rows, size_t count,
                      rf_arena *scratch);
