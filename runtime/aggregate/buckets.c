#include "runtime/aggregate/buckets.h"

#include "runtime/aggregate/squeeze.h"
#include "udaf/base/memory.h"

enum { FEWEST_BUCKETS = 512 };

bucket_store buckets_new(execution *run, const group_layout *layout, int rank_count,
                         unsigned level) {
    size_t count = round_up(FEWEST_BUCKETS, (size_t)rank_count);
    size_t share = memory_limit() / 16 / count;
    return (bucket_store){.run = run,
                          .layout = layout,
                          .level = level,
                          .count = count,
                          .chunk_size = MAX(2 * KIB, MIN(share, 16 * KIB)),
                          .spool.temp_folder = run->settings->temp_folder};
}

void buckets_release(bucket_store *store) {
    for (size_t i = 0; store->buckets && i < store->count; i++) {
        bytes_release(&store->buckets[i].chunks);
        bytes_release(&store->buckets[i].rows);
        bytes_release(&store->buckets[i].texts);
    }
    memory_free(store->buckets);
    store->buckets = NULL;
    store->unfinished.stride = 0;
    spool_release(&store->spool);
    bytes_release(&store->squeezed);
}

const stored_chunk *bucket_chunks(const bucket_store *store, size_t index, size_t *count) {
    *count = store->buckets ? store->buckets[index].chunks.size / sizeof(stored_chunk) : 0;
    return *count ? (const stored_chunk *)store->buckets[index].chunks.data : NULL;
}

static uint32_t bucket_of(const bucket_store *store, uint64_t hash) {
    return (uint32_t)((hash >> 32) * store->count >> 32);
}

bucket_order bucket_order_new(const bucket_store *store, const packed_rows *groups) {
    bucket_order sorted = {.order = memory_allocate(groups->count * sizeof(uint32_t)),
                           .starts = NEW_ARRAY(uint32_t, store->count + 2)};
    uint32_t *buckets = memory_allocate(groups->count * sizeof *buckets);
    for (size_t i = 0; i < groups->count; i++) {
        buckets[i] = bucket_of(store, routing_hash(store, groups, i));
        sorted.starts[buckets[i] + 2]++;
    }
    for (size_t i = 2; i < store->count + 2; i++)
        sorted.starts[i] += sorted.starts[i - 1];
    for (size_t i = 0; i < groups->count; i++)
        sorted.order[sorted.starts[buckets[i] + 1]++] = (uint32_t)i;
    memory_free(buckets);
    return sorted;
}

void bucket_order_release(bucket_order *order) {
    memory_free(order->order);
    memory_free(order->starts);
}

static bucket *open_buckets(bucket_store *store) {
    if (!store->buckets)
        store->buckets = NEW_ARRAY(bucket, store->count);
    return store->buckets;
}

// Stores the chunk in `bytes`, and empties them.
static rf_status store_chunk(bucket_store *store, bucket *into, rf_bytes *bytes) {
    stored_chunk stored = {.position = ((const chunk_header *)bytes->data)->position};
    chunk_squeeze(bytes->data, &store->squeezed);
    RF_TRY(spool_append(&store->spool, bytes_text(&store->squeezed), &stored.place,
                        store->run->error));
    store->run->stats->bytes[stored.place.data ? PHASE_SERIALIZE : PHASE_SPILL] +=
        stored.place.size;
    bytes_append(&into->chunks, &stored, sizeof stored);
    bytes->size = 0;
    return RF_OK;
}

rf_status buckets_add_groups(bucket_store *store, const live_groups *groups, uint64_t position) {
    RF_TRY(buckets_seal(store));
    bucket_order sorted = bucket_order_new(store, &groups->rows);
    rf_bytes bytes = {0};
    rf_status status = RF_OK;
    for (size_t index = 0, next = 0; status == RF_OK && next < groups->rows.count;) {
        while (sorted.starts[index + 1] == next)
            index++;
        size_t count = sorted.starts[index + 1] - next;
        status = chunk_write_groups(&bytes, groups, sorted.order + next, &count,
                                    8 * store->chunk_size, position, store->run->error);
        if (status == RF_OK)
            status = store_chunk(store, &open_buckets(store)[index], &bytes);
        next += count;
    }
    bytes_release(&bytes);
    bucket_order_release(&sorted);
    return status;
}

static rf_status seal_bucket(bucket_store *store, bucket *filling) {
    if (filling->rows.size == 0)
        return RF_OK;
    chunk_header header = store->unfinished;
    header.count = (filling->rows.size - sizeof header) / header.stride;
    header.has_long_text = filling->texts.size > 0;
    bytes_append(&filling->rows, filling->texts.data, filling->texts.size);
    filling->texts.size = 0;
    chunk_close(&filling->rows, 0, header);
    RF_TRY(store_chunk(store, filling, &filling->rows));
    // One huge text must not leave every bucket that large.
    if (filling->rows.capacity > 2 * store->chunk_size) {
        bytes_release(&filling->rows);
        bytes_release(&filling->texts);
    }
    return RF_OK;
}

rf_status buckets_seal(bucket_store *store) {
    for (size_t i = 0; store->unfinished.stride && i < store->count; i++) {
        RF_TRY(seal_bucket(store, &store->buckets[i]));
        bytes_release(&store->buckets[i].rows);
        bytes_release(&store->buckets[i].texts);
    }
    store->unfinished.stride = 0;
    return RF_OK;
}

rf_status buckets_add_inputs(bucket_store *store, size_t stage, const packed_rows *rows,
                             const uint64_t *hashes, uint64_t position) {
    if (store->unfinished.stage != stage || store->unfinished.position != position)
        RF_TRY(buckets_seal(store));
    const size_t stride = rows->stride;
    store->unfinished = (chunk_header){
        .position = position, .stride = stride, .kind = CHUNK_INPUT, .stage = (uint32_t)stage};
    const row_format *keys = &store->layout->key_format;
    bucket *buckets = open_buckets(store);
    for (size_t i = 0; i < rows->count; i++) {
        bucket *into = &buckets[bucket_of(store, hashes[i])];
        if (UNLIKELY(into->rows.size == 0))
            bytes_extend(&into->rows, sizeof(chunk_header));
        char *row = bytes_extend(&into->rows, stride);
        for (size_t done = 0; done < stride; done += 32)
            memcpy(row + done, (const char *)packed_row(rows, i) + done, 32);
        __builtin_prefetch(row + stride + 64, 1);
        __builtin_prefetch(row + stride + 128, 1);
        if (rows->has_long_text) {
            append_long_texts(keys, (uint64_t *)row, rows->text_base, &into->texts, 0);
            append_long_texts(&store->layout->stages[stage].argument_format,
                              (uint64_t *)row + keys->words, rows->text_base, &into->texts, 0);
        }
        if (UNLIKELY(into->rows.size + into->texts.size >= store->chunk_size))
            RF_TRY(seal_bucket(store, into));
    }
    return RF_OK;
}
