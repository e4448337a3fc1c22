// A small hash table of names, so that matching 65,536 columns is not quadratic.
#include "udaf/base/name_index.h"

#include <strings.h>

// The slot that holds the name, or the empty one where it belongs.
static uint32_t *slot_of(const name_index *index, rf_text name, bool is_exact) {
    uint64_t hash = 0;
    for (size_t i = 0; i < name.length; i++)
        hash = (hash + (uint8_t)(name.data[i] | 0x20)) * 0x9e3779b97f4a7c15U; // either case
    for (size_t at = hash >> 32;; at++) {
        uint32_t *slot = &index->slots[at & (index->slot_count - 1)];
        if (!*slot)
            return slot;
        rf_text held = index->names[*slot - 1];
        if (is_exact
                ? text_equal(held, name)
                : held.length == name.length && strncasecmp(held.data, name.data, name.length) == 0)
            return slot;
    }
}

size_t name_find(const name_index *index, rf_text name) {
    return index->count ? (size_t)*slot_of(index, name, false) - 1 : NAME_UNKNOWN;
}

size_t name_find_exact(const name_index *index, rf_text name) {
    return index->count ? (size_t)*slot_of(index, name, true) - 1 : NAME_UNKNOWN;
}

static size_t add(name_index *index, rf_arena *arena, rf_text name, bool is_exact) {
    if (2 * index->count >= index->slot_count) {
        index->slot_count = MAX(16, 4 * index->slot_count);
        index->slots = ARENA_ARRAY(arena, uint32_t, index->slot_count);
        for (size_t i = 0; i < index->count; i++)
            *slot_of(index, index->names[i], true) = (uint32_t)i + 1;
    }
    uint32_t *slot = slot_of(index, name, is_exact);
    if (!*slot) {
        ARENA_APPEND(arena, index->names, index->count, name);
        *slot = (uint32_t)index->count;
    }
    return *slot - 1;
}

size_t name_add(name_index *index, rf_arena *arena, rf_text name) {
    return add(index, arena, name, false);
}

size_t name_add_exact(name_index *index, rf_arena *arena, rf_text name) {
    return add(index, arena, name, true);
}
