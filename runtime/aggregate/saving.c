// An aggregator's state as chunks that another aggregator can load.
#include "runtime/aggregate/aggregator_state.h"
#include "udaf/base/memory.h"

#define SAVED_CHUNK_BYTES (256 * KIB)

typedef struct {
    size_t part;
    chunk_receiver receive;
    void *context;
    rf_bytes bytes;
} chunk_saver;

static rf_status hand_over(chunk_saver *saver) {
    ((chunk_header *)saver->bytes.data)->part = (uint32_t)saver->part;
    return saver->receive(saver->context, bytes_text(&saver->bytes));
}

// Each block of a percentile's values becomes a group of its own, with the same key and its other
// buffers empty. So no chunk grows with the number of a group's rows.
static rf_status save_blocks(chunk_saver *saver, group_set *set, size_t group, size_t offset) {
    const group_layout *layout = set->layout;
    live_groups part = {layout, packed_slice(&set->table.rows, group, 1), buffer_pool_new()};
    char *whole = part.rows.data, *row = part.rows.data = memory_zeroed(part.rows.stride);
    size_t key_size = layout_key_size(layout);
    memcpy(row, whole, key_size);
    rf_status status = RF_OK;
    for (size_t i = 0; status == RF_OK && i < layout->buffer_count; i++)
        status =
            aggregate_initialize(layout->buffers[i].function, part.pool,
                                 row + key_size + layout->buffers[i].offset, 0, 1, set->run->error);
    while (status == RF_OK && held_values_are_spread(whole + key_size + offset)) {
        held_values_split(whole + key_size + offset, row + key_size + offset);
        saver->bytes.size = 0;
        status = chunk_write_groups(&saver->bytes, &part, NULL, &(size_t){1}, SAVED_CHUNK_BYTES, 0,
                                    set->run->error);
        status = status == RF_OK ? hand_over(saver) : status;
    }
    buffer_pool_free(part.pool);
    memory_free(row);
    return status;
}

static rf_status save_groups(chunk_saver *saver, group_set *set) {
    RF_TRY(group_set_apply_pending(set));
    for (size_t i = 0; i < set->layout->buffer_count; i++) {
        const buffer_slot *slot = &set->layout->buffers[i];
        for (size_t group = 0; slot->holds_values && group < group_set_count(set); group++)
            if (held_values_are_spread(group_set_payload(set, group) + slot->offset))
                RF_TRY(save_blocks(saver, set, group, slot->offset));
    }
    for (size_t first = 0, count; first < group_set_count(set); first += count) {
        live_groups rest = group_set_live(set);
        rest.rows = packed_slice(&rest.rows, first, SIZE_MAX);
        count = rest.rows.count;
        saver->bytes.size = 0;
        RF_TRY(chunk_write_groups(&saver->bytes, &rest, NULL, &count, SAVED_CHUNK_BYTES, 0,
                                  set->run->error));
        RF_TRY(hand_over(saver));
    }
    group_set_clear(set);
    return RF_OK;
}

// Serialized buffers are written again, since a percentile's may name blocks that only we hold.
static rf_status save_buckets(chunk_saver *saver, bucket_store *store, group_set *scratch) {
    RF_TRY(buckets_seal(store));
    for (size_t index = 0; index < store->count; index++) {
        RF_TRY(shuffle_take_back(buckets_shuffle(store), index));
        for (;;) {
            chunk stored;
            RF_TRY(buckets_read(store, &stored));
            if (stored.header.size == 0)
                break;
            if (stored.header.kind == CHUNK_SERIALIZED) {
                RF_TRY(group_set_absorb(scratch, stored));
                RF_TRY(save_groups(saver, scratch));
            } else {
                saver->bytes.size = 0;
                chunk_append(&saver->bytes, &stored);
                RF_TRY(hand_over(saver));
            }
        }
    }
    buckets_release(store);
    return RF_OK;
}

rf_status aggregator_save(aggregator *self, chunk_receiver receive, void *context) {
    chunk_saver saver = {.receive = receive, .context = context};
    rf_status status = RF_OK;
    self->values.writes_blocks_out = true;
    for (; status == RF_OK && saver.part < self->layout->stage_count; saver.part++) {
        partial *part = &self->parts[saver.part];
        partial_pin(part);
        if (!partial_is_in_memory(part)) {
            group_set scratch = group_set_new(self->run, part->live.layout);
            status = save_buckets(&saver, &part->buckets, &scratch);
            group_set_release(&scratch);
        }
        if (status == RF_OK)
            status = save_groups(&saver, &part->live);
    }
    self->values.writes_blocks_out = false;
    value_store_release(&self->values);
    bytes_release(&saver.bytes);
    return status;
}

void aggregator_restart(aggregator *self) {
    for (partial *part = self->parts; part < self->parts + self->layout->stage_count; part++) {
        const group_layout *layout = part->live.layout;
        partial_release(part);
        *part = partial_new(self->run, layout, 0);
    }
}

size_t aggregator_size(const aggregator *self) {
    size_t size = 0;
    for (const partial *part = self->parts; part < self->parts + self->layout->stage_count;
         part++) {
        if (!partial_is_in_memory(part))
            return SIZE_MAX;
        size += group_set_count(&part->live) * part->live.table.rows.stride +
                buffer_pool_size(part->live.pool);
    }
    return size;
}

rf_status aggregator_load(aggregator *self, uint64_t position, rf_text bytes) {
    chunk saved = chunk_at(bytes.data);
    self->position = position;
    return partial_absorb(&self->parts[saved.header.part], saved, position);
}

// Changes the key in each row, and lists the rows that are kept.
static size_t move_keys(const packed_rows *rows, size_t word, const key_move *move,
                        uint32_t *kept) {
    size_t count = 0;
    for (size_t i = 0; i < rows->count; i++) {
        kept[count] = (uint32_t)i;
        count += move->apply(move->context, (int64_t *)packed_row(rows, i) + word);
    }
    return count;
}

// A row's serialized buffers have no known size, so those that are dropped must be read too.
static rf_status rewrite_moved(group_set *scratch, chunk saved, size_t word, const key_move *move,
                               uint32_t *kept, rf_bytes *out) {
    RF_TRY(group_set_absorb(scratch, saved));
    live_groups groups = group_set_live(scratch);
    size_t count = move_keys(&groups.rows, word, move, kept);
    return chunk_write_groups(out, &groups, kept, &count, SIZE_MAX / 2, 0, scratch->run->error);
}

rf_status aggregator_load_moved(aggregator *self, uint64_t position, rf_text bytes,
                                const key_move *move) {
    chunk saved = chunk_at(bytes.data);
    partial *part = &self->parts[saved.header.part];
    size_t word = self->layout->key_format.columns[move->key].word;
    uint32_t *kept = memory_allocate(saved.rows.count * sizeof *kept);
    rf_bytes copy = {0};
    rf_status status = RF_OK;
    if (saved.header.kind == CHUNK_SERIALIZED) {
        group_set scratch = group_set_new(self->run, part->live.layout);
        status = rewrite_moved(&scratch, saved, word, move, kept, &copy);
        group_set_release(&scratch);
        if (status == RF_OK)
            saved = chunk_at(copy.data);
    } else {
        packed_rows *rows = &saved.rows;
        bytes_append(&copy, rows->data, rows->count * rows->stride);
        rows->data = copy.data;
        rows->count = move_keys(rows, word, move, kept);
        for (size_t i = 0; i < rows->count; i++)
            memmove(packed_row(rows, i), packed_row(rows, kept[i]), rows->stride);
    }
    self->position = position;
    if (status == RF_OK)
        status = partial_absorb(part, saved, position);
    bytes_release(&copy);
    memory_free(kept);
    return status;
}
