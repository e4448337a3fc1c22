#include "runtime/aggregate/buckets.h"

#include "udaf/base/memory.h"

enum { FEWEST_BUCKETS = 128, SLICE_GROUPS_PER_BUCKET = 40, SAMPLED_GROUPS_PER_BUCKET = 160 };
// With fewer rows, bit packing would add more than it takes away.
enum { FEWEST_PACKED_ROWS = 8 };
// A larger one is mostly a huge buffer or text, which is not worth copying.
#define LARGEST_PACKED_CHUNK (256 * KIB)

bucket_store buckets_new(execution *run, const group_layout *layout, unsigned level) {
    size_t count = round_up(FEWEST_BUCKETS, level ? 1 : (size_t)run->ranks->size);
    bool has_choice = level == 0 && layout->group_words && run->settings->merge != MERGE_REDUCE;
    return (bucket_store){.run = run,
                          .layout = layout,
                          .level = level,
                          .route = !has_choice                 ? ROUTE_BY_KEY
                                   : layout->is_distinct_stage ? ROUTE_UNDECIDED
                                                               : ROUTE_BY_GROUP,
                          .count = count,
                          .chunk_size = MAX(2 * KIB, MIN(budget_buffer_bytes() / count, 16 * KIB))};
}

static void release_open_chunks(bucket_store *store) {
    for (size_t i = 0; store->open && i < store->count; i++) {
        bytes_release(&store->open[i].rows);
        bytes_release(&store->open[i].texts);
    }
    memory_free(store->open);
    store->open = NULL;
}

void buckets_release(bucket_store *store) {
    release_open_chunks(store);
    shuffle_free(store->shuffle);
    store->shuffle = NULL;
    bytes_release(&store->converted);
}

shuffle *buckets_shuffle(bucket_store *store) {
    if (!store->shuffle)
        store->shuffle = (store->level ? shuffle_new_local : shuffle_new)(store->run, store->count);
    return store->shuffle;
}

rf_status buckets_read(bucket_store *store, chunk *next) {
    rf_text record;
    RF_TRY(shuffle_read(store->shuffle, &record));
    *next = record.data ? chunk_unpack(record.data, &store->converted) : (chunk){0};
    return RF_OK;
}

static rf_status store_record(bucket_store *store, size_t bucket, const rf_bytes *bytes) {
    store->run->stats->bytes[PHASE_SERIALIZE] += bytes->size;
    return shuffle_add(buckets_shuffle(store), bucket,
                       ((const chunk_header *)bytes->data)->position, bytes_text(bytes));
}

static rf_status store_chunk(bucket_store *store, size_t bucket, chunk parts) {
    parts.header.is_bit_packed = parts.rows.count >= FEWEST_PACKED_ROWS;
    store->converted.size = 0;
    chunk_append(&store->converted, &parts);
    return store_record(store, bucket, &store->converted);
}

void buckets_hash(const bucket_store *store, const packed_rows *rows, uint64_t *hashes) {
    const row_format *format = &store->layout->key_format;
    rows_hash(format, rows,
              store->route == ROUTE_BY_KEY ? format->words : store->layout->group_words, hashes);
    for (size_t i = 0, count = rows->count, level = store->level; i < count; i++)
        hashes[i] = shuffle_mix(hashes[i], (unsigned)level);
}

// `starts` is as list_by_partition leaves it. The caller frees the block that it returns.
static uint32_t *list_by_bucket(const bucket_store *store, const packed_rows *rows,
                                uint32_t **order, uint32_t **starts) {
    uint32_t *buckets = NEW_ARRAY(uint32_t, 2 * rows->count + store->count + 2);
    *order = buckets + rows->count;
    *starts = *order + rows->count;
    for (size_t first = 0; first < rows->count; first += BATCH_ROWS) {
        uint64_t hashes[BATCH_ROWS];
        packed_rows slice = packed_slice(rows, first, BATCH_ROWS);
        buckets_hash(store, &slice, hashes);
        for (size_t i = 0; i < slice.count; i++)
            buckets[first + i] = partition_of_hash(hashes[i], store->count);
    }
    list_by_partition(buckets, rows->count, store->count, *starts, *order);
    return buckets;
}

// By group, if there are groups for every bucket and none is a large part of a rank's share.
void buckets_choose_route(bucket_store *store, const packed_rows *groups) {
    if (store->route != ROUTE_UNDECIDED || groups->count == 0)
        return;
    packed_rows sample = packed_slice(groups, 0, SAMPLED_GROUPS_PER_BUCKET * store->count);
    size_t most =
        2 * sample.count / store->count + sample.count / 4 / (size_t)store->run->ranks->size;
    uint32_t *order, *starts, *buckets = list_by_bucket(store, &sample, &order, &starts);
    store->route = ROUTE_BY_GROUP;
    for (size_t i = 0; i < store->count; i++)
        if (starts[i + 1] == starts[i] || starts[i + 1] - starts[i] > most)
            store->route = ROUTE_BY_KEY;
    memory_free(buckets);
}

static rf_status add_slice(bucket_store *store, const live_groups *groups, uint64_t position,
                           size_t part, size_t parts) {
    uint32_t *order, *starts, *buckets = list_by_bucket(store, &groups->rows, &order, &starts);
    rf_bytes bytes = {0};
    rf_status status = RF_OK;
    size_t end = starts[store->count * (part + 1) / parts];
    for (size_t next = starts[store->count * part / parts], count; status == RF_OK && next < end;
         next += count) {
        size_t bucket = buckets[order[next]];
        count = starts[bucket + 1] - next;
        bytes.size = 0;
        status = chunk_write_groups(&bytes, groups, order + next, &count, 8 * store->chunk_size,
                                    position, store->run->error);
        if (status == RF_OK)
            status = bytes.size > LARGEST_PACKED_CHUNK
                         ? store_record(store, bucket, &bytes)
                         : store_chunk(store, bucket, chunk_at(bytes.data));
    }
    bytes_release(&bytes);
    memory_free(buckets);
    return status;
}

// Groups are visited by bucket, which is in no order. A slice of them stays in the cache meanwhile.
rf_status buckets_add_groups(bucket_store *store, const live_groups *groups, uint64_t position,
                             size_t part, size_t parts) {
    RF_TRY(buckets_seal(store));
    size_t step = SLICE_GROUPS_PER_BUCKET * store->count;
    buckets_choose_route(store, &groups->rows);
    for (size_t first = 0; first < groups->rows.count; first += step) {
        live_groups slice = *groups;
        slice.rows = packed_slice(&groups->rows, first, step);
        RF_TRY(add_slice(store, &slice, position, part, parts));
    }
    return RF_OK;
}

static rf_status seal_chunk(bucket_store *store, open_chunk *filling) {
    if (filling->rows.size == 0)
        return RF_OK;
    chunk parts = {store->open_header, .texts = bytes_text(&filling->texts)};
    parts.header.count = filling->rows.size / parts.header.stride;
    parts.header.has_long_text = parts.texts.length > 0;
    parts.rows = (packed_rows){
        .data = filling->rows.data, .stride = parts.header.stride, .count = parts.header.count};
    filling->rows.size = filling->texts.size = 0;
    RF_TRY(store_chunk(store, (size_t)(filling - store->open), parts));
    // One huge text must not leave every bucket that large.
    if (filling->rows.capacity + filling->texts.capacity > 4 * store->chunk_size) {
        bytes_release(&filling->rows);
        bytes_release(&filling->texts);
        bytes_release(&store->converted);
    }
    return RF_OK;
}

rf_status buckets_seal(bucket_store *store) {
    for (size_t i = 0; store->open && i < store->count; i++)
        RF_TRY(seal_chunk(store, &store->open[i]));
    release_open_chunks(store);
    return RF_OK;
}

// All open chunks together are larger than a core's cache.
ALWAYS_INLINE void prefetch_end(const rf_bytes *bytes) {
    for (size_t ahead = 0; ahead < 3 * CACHE_LINE; ahead += CACHE_LINE)
        __builtin_prefetch((const char *)((uintptr_t)bytes->data + bytes->size + ahead),
                           1); // NOLINT(performance-no-int-to-ptr)
}

rf_status buckets_add_inputs(bucket_store *store, size_t stage, const packed_rows *rows,
                             const uint64_t *hashes, uint64_t position) {
    if (store->open_header.stage != stage || store->open_header.position != position)
        RF_TRY(buckets_seal(store));
    const size_t stride = rows->stride;
    store->open_header = (chunk_header){
        .position = position, .stride = stride, .kind = CHUNK_INPUT, .stage = (uint32_t)stage};
    const row_format *keys = &store->layout->key_format;
    if (!store->open)
        store->open = NEW_ARRAY(open_chunk, store->count);
    open_chunk *open = store->open;
    for (size_t i = 0; i < rows->count; i++) {
        enum { AHEAD = 8 };
        const open_chunk *soon =
            &open[partition_of_hash(hashes[MIN(i + AHEAD, rows->count - 1)], store->count)];
        prefetch_end(&soon->rows);
        if (rows->has_long_text)
            prefetch_end(&soon->texts);
        open_chunk *into = &open[partition_of_hash(hashes[i], store->count)];
        char *row = bytes_extend(&into->rows, stride);
        for (size_t done = 0; done < stride; done += 32)
            memcpy(row + done, (const char *)packed_row(rows, i) + done, 32);
        if (rows->has_long_text) {
            append_long_texts(keys, (uint64_t *)row, rows->text_base, &into->texts, 0);
            append_long_texts(&store->layout->stages[stage].argument_format,
                              (uint64_t *)row + keys->words, rows->text_base, &into->texts, 0);
        }
        if (UNLIKELY(into->rows.size + into->texts.size >= store->chunk_size))
            RF_TRY(seal_chunk(store, into));
    }
    return RF_OK;
}
