#include "runtime/join/heavy_keys.h"

#include "runtime/shuffle/shuffle.h"

#include <stdlib.h>

// A key is heavy from an eighth of a rank's fair share of a side.
enum { SAMPLES_PER_RANK = 512, HEAVY_SAMPLES = SAMPLES_PER_RANK / 8 };

typedef struct {
    uint64_t hash, side;
} sample;

void hash_keys(const join_layout *layout, const rf_batch *rows, unsigned level, rf_arena *scratch,
               uint64_t *hashes) {
    const row_format *format = &layout->key_format;
    packed_rows keys = {.stride = 8 * format->words, .count = rows->count};
    keys.data = arena_allocate(scratch, keys.count * keys.stride);
    pack_rows(format, rows->columns, scratch, &keys);
    for (size_t row = 0; row < rows->count; row++)
        hashes[row] = shuffle_hash(format, &keys, row, level);
}

// One row of every `stride`, at a place that varies, so that no pattern in the rows can hide.
static uint64_t sampled_row(uint64_t index, uint64_t stride) {
    return index * stride + fold_product(index + 1, 0x9e3779b97f4a7c15U) % stride;
}

static rf_status take_samples(const join_layout *layout, held_rows *held, join_side side,
                              uint64_t stride, rf_bytes *samples) {
    for (size_t i = 0; i < held_batch_count(held); i++) {
        uint64_t first = held->first_numbers[i], end = first + held->batches.records[i].amount;
        rf_batch rows = {0};
        for (uint64_t index = first / stride; index * stride < end; index++) {
            uint64_t number = sampled_row(index, stride);
            if (number < first || number >= end)
                continue;
            if (rows.count == 0)
                RF_TRY(held_rows_read(held, i, &rows));
            rf_batch row = batch_slice(&held->batches.scratch, &rows, number - first, 1);
            sample taken = {.side = side};
            bool has_null_key;
            hash_keys(layout, &row, 0, &held->batches.scratch, &taken.hash);
            if (!find_null_keys(layout, &row, &has_null_key) || !has_null_key)
                bytes_append(samples, &taken, sizeof taken);
        }
    }
    return RF_OK;
}

// Samples and heavy keys both start with their hash.
static int by_hash(const void *left, const void *right) {
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

// Each key's samples meet at one rank, so no rank sorts more of them as the ranks grow in number.
static rf_status send_samples(const rf_bytes *taken, shuffle *out) {
    sample *samples = (sample *)taken->data;
    size_t count = taken->size / sizeof *samples, owners = shuffle_partition_count(out);
    if (count > 0)
        qsort(samples, count, sizeof *samples, by_hash);
    for (size_t first = 0, end = 0; first < count; first = end) {
        uint32_t owner = partition_of_hash(samples[first].hash, owners);
        while (end < count && partition_of_hash(samples[end].hash, owners) == owner)
            end++;
        rf_text record = {(const char *)&samples[first], (end - first) * sizeof *samples};
        RF_TRY(shuffle_add(out, owner, 0, record));
    }
    return RF_OK;
}

// Appends them in the order of their hashes.
static rf_status pick_heavy_keys(shuffle *delivered, const uint64_t strides[2], rf_bytes *heavy) {
    rf_bytes all = {0};
    rf_status status;
    for (rf_text record; (status = shuffle_read(delivered, &record)) == RF_OK && record.data;)
        bytes_append(&all, record.data, record.length);
    sample *samples = (sample *)all.data;
    size_t count = all.size / sizeof *samples;
    if (count > 0)
        qsort(samples, count, sizeof *samples, by_hash);
    for (size_t first = 0, end = 0; first < count; first = end) {
        uint64_t seen[2] = {0, 0};
        for (; end < count && samples[end].hash == samples[first].hash; end++)
            seen[samples[end].side]++;
        bool spreads_left = seen[LEFT] * strides[LEFT] >= seen[RIGHT] * strides[RIGHT];
        heavy_key key = {samples[first].hash, spreads_left ? LEFT : RIGHT};
        if (MAX(seen[LEFT], seen[RIGHT]) >= HEAVY_SAMPLES)
            bytes_append(heavy, &key, sizeof key);
    }
    bytes_release(&all);
    return status;
}

rf_status heavy_keys_find(execution *run, const join_layout *layout, held_rows sides[2],
                          rf_arena *arena, heavy_keys *found) {
    *found = (heavy_keys){0};
    if (run->ranks->size == 1)
        return RF_OK;
    rf_bytes samples = {0}, heavy = {0}, all = {0};
    uint64_t strides[2] = {1, 1};
    rf_status status = RF_OK;
    for (join_side side = LEFT; side <= RIGHT && status == RF_OK; side++) {
        strides[side] = MAX(sides[side].rows / SAMPLES_PER_RANK / (uint64_t)run->ranks->size, 1);
        status = take_samples(layout, &sides[side], side, strides[side], &samples);
    }
    shuffle *owners = shuffle_new(run, (size_t)run->ranks->size);
    if (status == RF_OK)
        status = send_samples(&samples, owners);
    while (shuffle_deliver(&owners, 1, &status))
        status = pick_heavy_keys(owners, strides, &heavy);
    shuffle_free(owners);
    // Owners hold rising ranges of hashes, so these come sorted.
    if (status == RF_OK)
        comm_all_gather(run->ranks, bytes_text(&heavy), &all);
    found->items = arena_copy(arena, bytes_text(&all).data, all.size);
    found->count = all.size / sizeof *found->items;
    for (size_t i = 0; i < found->count; i++)
        found->has_low_byte[(uint8_t)found->items[i].hash] = true;
    bytes_release(&samples);
    bytes_release(&heavy);
    bytes_release(&all);
    return status;
}

const heavy_key *heavy_key_search(const heavy_keys *keys, uint64_t hash) {
    return bsearch(&hash, keys->items, keys->count, sizeof *keys->items, by_hash);
}
