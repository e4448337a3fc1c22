// Groups and rows that have left the table, as chunks in a shuffle. A bucket is the partition of
// some key hashes.
#pragma once

#include "runtime/aggregate/chunk.h"
#include "runtime/shuffle/shuffle.h"

// Input rows that do not fill a chunk yet.
typedef struct {
    rf_bytes rows, texts;
} open_chunk;

// Rows that go by their group meet the group itself at its owner, which spares distinct inputs a
// second shuffle. But a few large groups would then load a few ranks.
typedef enum { ROUTE_UNDECIDED, ROUTE_BY_GROUP, ROUTE_BY_KEY } bucket_route;

typedef struct {
    execution *run;
    const group_layout *layout;
    unsigned level;     // a bucket that is too large is split again, by other hash bits
    bucket_route route; // decided by the first groups, if not before
    size_t count;
    size_t chunk_size;
    shuffle *shuffle;         // NULL until it is needed
    open_chunk *open;         // one for each bucket, or NULL
    chunk_header open_header; // what those have in common
    rf_bytes converted;       // a chunk as it is packed, or its rows as they are unpacked
} bucket_store;

bucket_store buckets_new(execution *run, const group_layout *layout, unsigned level);
// Leaves it empty and ready.
void buckets_release(bucket_store *store);

// Does nothing once the route is decided.
void buckets_choose_route(bucket_store *store, const packed_rows *groups);
void buckets_hash(const bucket_store *store, const packed_rows *rows, uint64_t *hashes);

// Only those whose buckets lie in the given one of `parts` equal parts.
MUST_CHECK rf_status buckets_add_groups(bucket_store *store, const live_groups *groups,
                                        uint64_t position, size_t part, size_t parts);
// `hashes` are from buckets_hash.
MUST_CHECK rf_status buckets_add_inputs(bucket_store *store, size_t stage, const packed_rows *rows,
                                        const uint64_t *hashes, uint64_t position);
// Stores the open chunks, which frees about buckets_open_size bytes.
MUST_CHECK rf_status buckets_seal(bucket_store *store);
static inline size_t buckets_open_size(const bucket_store *store) {
    return store->open ? store->count * store->chunk_size : 0;
}

shuffle *buckets_shuffle(bucket_store *store);
// The next chunk that the shuffle has delivered, or one of size 0. It lasts until the next call.
MUST_CHECK rf_status buckets_read(bucket_store *store, chunk *next);
