// Numbers names in the order they come and finds them again, ignoring letter case.
#pragma once

#include "udaf/base/arena.h"

#define NAME_UNKNOWN SIZE_MAX

// Zeroed, it is empty and ready.
typedef struct name_index {
    rf_text *names;
    size_t count;
    uint32_t *slots; // a name's number plus one
    size_t slot_count;
} name_index;

size_t name_find(const name_index *index, rf_text name);
// Returns the name's number, which is new unless it was known. The text must outlast the index.
size_t name_add(name_index *index, rf_arena *arena, rf_text name);

// These two tell `t` from `T`. Where both were added, the others find the earlier.
size_t name_find_exact(const name_index *index, rf_text name);
size_t name_add_exact(name_index *index, rf_arena *arena, rf_text name);

static inline bool name_is_known(const name_index *index, rf_text name) {
    return name_find(index, name) != NAME_UNKNOWN;
}
