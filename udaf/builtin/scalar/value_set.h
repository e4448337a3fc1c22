// A hash set of values of one type, for IN lists and the set functions on arrays.
#pragma once

#include "udaf/value/value.h"

// It points to the values that are added, and holds NULL like any other value.
typedef struct {
    const rf_type *type;
    const rf_value **slots;
    unsigned shift; // from a hash to its slot
    size_t mask;
} value_set;

// With room for `capacity` values.
value_set value_set_new(rf_arena *arena, const rf_type *type, size_t capacity);
// False if an equal value is there already.
bool value_set_add(value_set *set, const rf_value *value);
bool value_set_has(const value_set *set, const rf_value *value);
// Whether each row that `skip` does not mark is in the set.
void value_set_has_each(const value_set *set, const rf_vector *values, const uint8_t *skip,
                        size_t count, bool *found);
