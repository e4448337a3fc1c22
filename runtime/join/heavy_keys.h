// Keys with so many rows that one rank should not get them all.
#pragma once

#include "runtime/join/held_rows.h"

typedef struct {
    uint64_t hash;
    join_side spread; // its rows on this side are dealt out; every rank gets those of the other
} heavy_key;

typedef struct {
    heavy_key *items; // by hash
    size_t count;
    bool has_low_byte[256]; // of a hash; it saves most searches
} heavy_keys;

// From a sample of both sides, which have been counted on all ranks. All ranks get the same list.
COLLECTIVE MUST_CHECK rf_status heavy_keys_find(execution *run, const join_layout *layout,
                                                held_rows sides[2], rf_arena *arena,
                                                heavy_keys *found);

// NULL for any other key.
const heavy_key *heavy_key_search(const heavy_keys *keys, uint64_t hash);

static inline const heavy_key *heavy_key_of(const heavy_keys *keys, uint64_t hash) {
    return keys->has_low_byte[(uint8_t)hash] ? heavy_key_search(keys, hash) : NULL;
}

// The hash of each row's keys, at a level of splitting.
void hash_keys(const join_layout *layout, const rf_batch *rows, unsigned level, rf_arena *scratch,
               uint64_t *hashes);
