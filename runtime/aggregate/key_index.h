// A direct map from keys of small integers or dates to group numbers. It stands in front
// of the hash table and saves its packing, hashing and comparing.
#pragma once

#include "udaf/value/vector.h"

enum { MOST_INDEXED_COLUMNS = 4 };

// A column's values from `base` on take `bits` of an entry's place; the last of them means NULL.
typedef struct {
    uint64_t base;
    unsigned bits;
} key_range;

// Zeroed, it is empty and ready.
typedef struct {
    uint32_t *entries; // a group number plus 1, or 0
    key_range ranges[MOST_INDEXED_COLUMNS];
    bool has_given_up;
} key_index;

static inline bool key_is_indexable(const rf_type *type) {
    return type->kind == RF_BIGINT || type->kind == RF_DATE;
}

void key_index_release(key_index *index);
size_t key_index_size(const key_index *index);

// Gives each key's place among the entries, which it may empty to cover a wider range. False once
// the keys have proved too far apart, or are of other types.
bool key_index_places(key_index *index, const rf_vector *keys, size_t column_count, size_t count,
                      uint32_t *places);
