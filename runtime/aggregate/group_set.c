#include "runtime/aggregate/group_set.h"

#include "runtime/aggregate/key_numbers.h"
#include "udaf/base/memory.h"
#include "udaf/builtin/aggregate/fixed_sums.h"

group_set group_set_new(execution *run, const group_layout *layout) {
    return (group_set){.run = run,
                       .layout = layout,
                       .table = group_table_new(&layout->key_format, layout->payload_size),
                       .numbers = NEW(key_numbers),
                       .pool = buffer_pool_new(),
                       .incoming_pool = buffer_pool_new(),
                       .pending = NEW_ARRAY(pending_sums, layout->buffer_count),
                       .repeats = NEW_ARRAY(repeat_filter *, layout->buffer_count)};
}

void group_set_clear(group_set *set) {
    group_table_clear(&set->table);
    buffer_pool_reset(set->pool);
    for (size_t i = 0; i < set->layout->buffer_count; i++) {
        repeat_filter_free(set->repeats[i]);
        set->repeats[i] = NULL;
        pending_sums_release(&set->pending[i]);
    }
    set->rows_updated = set->rows_of_old_groups = 0;
}

void group_set_shrink(group_set *set) {
    group_table_release(&set->table);
    key_numbers_release(set->numbers);
    arena_release(&set->scratch);
    group_set_clear(set);
}

void group_set_release(group_set *set) {
    group_set_shrink(set);
    buffer_pool_free(set->pool);
    buffer_pool_free(set->incoming_pool);
    memory_free(set->numbers);
    memory_free(set->pending);
    memory_free((void *)set->repeats);
}

size_t group_set_size(const group_set *set) {
    size_t size = group_table_size(&set->table) + key_numbers_size(set->numbers);
    for (size_t i = 0; i < set->layout->buffer_count; i++)
        size += set->pending[i].digits.capacity;
    return size + buffer_pool_size(set->pool);
}

rf_status group_set_initialize_from(group_set *set, size_t first) {
    size_t count = group_set_count(set) - first;
    for (size_t i = 0; count && i < set->layout->buffer_count; i++) {
        const buffer_slot *slot = &set->layout->buffers[i];
        RF_TRY(aggregate_initialize(slot->function, set->pool,
                                    group_set_payload(set, first) + slot->offset,
                                    set->table.rows.stride, count, set->run->error));
    }
    return RF_OK;
}

rf_status group_set_complete(group_set *set) {
    if (layout_key_count(set->layout) > 0 || group_set_count(set) > 0)
        return group_set_apply_pending(set);
    uint32_t group;
    group_table_insert(&set->table, NULL, 1, &group);
    return group_set_initialize_from(set, 0);
}

rf_status group_set_merge_payloads(group_set *set, char *into, const uint32_t *groups,
                                   const char *from, size_t count) {
    for (size_t i = 0; i < set->layout->buffer_count; i++) {
        const buffer_slot *slot = &set->layout->buffers[i];
        RF_TRY(aggregate_merge(slot->function, set->pool, into + slot->offset, groups,
                               from + slot->offset, set->table.rows.stride, count,
                               set->run->error));
    }
    set->run->stats->merge_calls += count * set->layout->buffer_count;
    return RF_OK;
}

static rf_status absorb_inputs(group_set *set, size_t stage_index, packed_rows rows,
                               const uint32_t *groups, size_t known) {
    const update_stage *stage = &set->layout->stages[stage_index];
    rf_vector *inputs = ARENA_ARRAY(&set->scratch, rf_vector, stage->input_count);
    rows.data += layout_key_size(set->layout);
    unpack_rows(&stage->argument_format, &rows, &set->scratch,
                inputs + layout_key_count(set->layout));
    RF_TRY(group_set_initialize_from(set, known));
    return group_set_update_buffers(set, stage_index, inputs, groups, rows.count, false);
}

// A new group, whose number is the count so far, takes the buffers as they are without a merge.
static rf_status absorb_flat(group_set *set, const packed_rows *rows, const uint32_t *groups,
                             size_t known) {
    const char *payloads = rows->data + layout_key_size(set->layout);
    for (size_t first = 0, end; first < rows->count; first = end) {
        const char *from = payloads + first * rows->stride;
        end = first + 1;
        if (groups[first] == known) {
            memcpy(group_set_payload(set, known++), from, set->layout->payload_size);
            continue;
        }
        while (end < rows->count && groups[end] < known)
            end++;
        RF_TRY(group_set_merge_payloads(set, group_set_payload(set, 0), groups + first, from,
                                        end - first));
    }
    return RF_OK;
}

// Buffers of known groups are merged several at a time, while they stay in the cache.
static rf_status absorb_serialized(group_set *set, rf_cursor *buffers, const uint32_t *groups,
                                   size_t count, size_t known) {
    enum { WAITING_BYTES = 16 * KIB };
    const group_layout *layout = set->layout;
    size_t stride = set->table.rows.stride, most = WAITING_BYTES / stride + 1, waiting = 0;
    char *incoming = arena_allocate(&set->scratch, MIN(most, count) * stride);
    uint32_t targets[BATCH_ROWS];
    for (size_t row = 0; row < count; row++) {
        bool is_new = groups[row] == known;
        known += is_new;
        char *payload = is_new ? group_set_payload(set, groups[row]) : incoming + waiting * stride;
        for (size_t i = 0; i < layout->buffer_count; i++)
            RF_TRY(aggregate_deserialize(
                layout->buffers[i].function, is_new ? set->pool : set->incoming_pool,
                payload + layout->buffers[i].offset, buffers, set->run->error));
        targets[waiting] = groups[row];
        waiting += !is_new;
        if (waiting == most || row + 1 == count ||
            buffer_pool_size(set->incoming_pool) > WAITING_BYTES) {
            RF_TRY(group_set_merge_payloads(set, group_set_payload(set, 0), targets, incoming,
                                            waiting));
            buffer_pool_reset(set->incoming_pool);
            waiting = 0;
        }
    }
    return RF_OK;
}

rf_status group_set_absorb(group_set *set, chunk later) {
    for (size_t first = 0; first < later.rows.count; first += BATCH_ROWS) {
        packed_rows rows = packed_slice(&later.rows, first, BATCH_ROWS);
        uint32_t groups[BATCH_ROWS];
        size_t known = group_set_count(set);
        arena_reset(&set->scratch);
        RF_TRY(group_table_reserve(&set->table, rows.count, set->run->error));
        group_table_insert_packed(&set->table, &rows, groups);
        if (later.header.kind == CHUNK_INPUT)
            RF_TRY(absorb_inputs(set, later.header.stage, rows, groups, known));
        else if (later.header.kind == CHUNK_FLAT)
            RF_TRY(absorb_flat(set, &rows, groups, known));
        else
            RF_TRY(absorb_serialized(set, &later.buffers, groups, rows.count, known));
    }
    return RF_OK;
}
