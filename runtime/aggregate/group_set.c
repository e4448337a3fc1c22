#include "runtime/aggregate/group_set.h"

#include "runtime/aggregate/key_numbers.h"
#include "udaf/base/memory.h"

group_set group_set_new(execution *run, const group_layout *layout) {
    return (group_set){.run = run,
                       .layout = layout,
                       .table = group_table_new(&layout->key_format, layout->payload_size),
                       .numbers = NEW(key_numbers),
                       .pool = buffer_pool_new(),
                       .incoming_pool = buffer_pool_new(),
                       .repeats = NEW_ARRAY(repeat_filter *, layout->buffer_count)};
}

void group_set_clear(group_set *set) {
    group_table_clear(&set->table);
    buffer_pool_reset(set->pool);
    for (size_t i = 0; i < set->layout->buffer_count; i++) {
        repeat_filter_free(set->repeats[i]);
        set->repeats[i] = NULL;
    }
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
    memory_free((void *)set->repeats);
}

size_t group_set_size(const group_set *set) {
    return group_table_size(&set->table) + key_numbers_size(set->numbers) +
           buffer_pool_size(set->pool);
}

static char *payload_of(const group_set *set, size_t group) {
    return group_payloads(&set->table) + group * set->table.rows.stride;
}

static rf_status initialize_from(group_set *set, size_t first) {
    size_t count = group_set_count(set) - first;
    for (size_t i = 0; count && i < set->layout->buffer_count; i++) {
        const buffer_slot *slot = &set->layout->buffers[i];
        RF_TRY(aggregate_initialize(slot->function, set->pool,
                                    payload_of(set, first) + slot->offset, set->table.rows.stride,
                                    count, set->run->error));
    }
    return RF_OK;
}

rf_status group_set_ensure_only_group(group_set *set) {
    if (layout_key_count(set->layout) > 0 || group_set_count(set) > 0)
        return RF_OK;
    uint32_t group;
    group_table_insert(&set->table, NULL, 1, &group);
    return initialize_from(set, 0);
}

// ---- Updating ----

VECTORISED static void mark_dropped(uint8_t *restrict dropped, const uint8_t *restrict nulls,
                                    size_t count) {
    for (size_t i = 0; i < count; i++)
        dropped[i] |= nulls[i];
}

// Drops the rows that the filter refuses, and those with a NULL that the function must not see.
// If any are dropped, `rows` lists the others.
static void drop_unwanted(rf_arena *arena, const buffer_slot *slot, const rf_vector *inputs,
                          rf_update_batch *batch, uint32_t *rows) {
    size_t argument_count = slot->function->call.argument_count;
    bool hides_nulls = !(slot->function->function->flags & RF_SEES_NULLS);
    rf_vector wanted = {.type = type_of(RF_BOOLEAN)};
    if (slot->filter != NO_INPUT)
        wanted = inputs[slot->filter];
    for (size_t i = 0; hides_nulls && i < argument_count; i++) {
        uint8_t *nulls = batch->arguments[i].nulls;
        if (nulls && wanted.nulls) {
            wanted.nulls = arena_copy(arena, wanted.nulls, batch->count);
            mark_dropped(wanted.nulls, nulls, batch->count);
        } else if (nulls) {
            wanted.nulls = nulls;
        }
    }
    if (!wanted.values && !wanted.nulls)
        return;
    if (!wanted.values)
        wanted.values = memset(arena_allocate(arena, batch->count), true, batch->count);
    size_t count = vector_true_rows(&wanted, batch->count, rows);
    if (count == batch->count)
        return;
    rf_vector *columns = arena_copy(arena, batch->arguments, argument_count * sizeof *columns);
    for (size_t i = 0; hides_nulls && i < argument_count; i++)
        columns[i].nulls = NULL;
    rf_batch arguments = {.columns = columns, .column_count = argument_count};
    batch->arguments = batch_gather(arena, &arguments, rows, count).columns;
    batch->count = count;
    if (batch->groups) {
        uint32_t *groups = arena_allocate(arena, count * sizeof *groups);
        for (size_t i = 0; i < count; i++)
            groups[i] = batch->groups[rows[i]];
        batch->groups = groups;
    }
}

// Updates one buffer of each group with the rows that its repeat filter lets through.
typedef struct {
    row_sink sink;
    group_set *set;
    const buffer_slot *slot;
} buffer_sink;

static rf_status push_to_buffer(row_sink *sink, const rf_batch *rows) {
    const buffer_sink *self = (buffer_sink *)sink;
    group_set *set = self->set;
    uint32_t groups[BATCH_ROWS];
    for (size_t i = 0; i < rows->count; i++)
        groups[i] = (uint32_t)((const int64_t *)rows->columns[0].values)[i];
    rf_update_batch batch = {rows->columns + 1, rows->count,
                             payload_of(set, 0) + self->slot->offset, set->table.rows.stride,
                             layout_key_count(set->layout) ? groups : NULL};
    rf_status status = aggregate_update(self->slot->function, set->pool, &batch, set->run->error);
    set->run->error->has_row = false;
    RF_TRY(status);
    return budget_make_room(set->run->budget, buffer_pool_size(set->pool) / 2);
}

static rf_status update_without_repeats(group_set *set, size_t index,
                                        const rf_update_batch *batch) {
    const buffer_slot *slot = &set->layout->buffers[index];
    const rf_call *call = &slot->function->call;
    if (!set->repeats[index])
        set->repeats[index] = repeat_filter_new(set->run, call);
    rf_vector *columns = ARENA_ARRAY(&set->scratch, rf_vector, call->argument_count + 1);
    columns[0] = vector_new(&set->scratch, type_of(RF_BIGINT), batch->count);
    for (size_t i = 0; i < batch->count; i++)
        ((int64_t *)columns[0].values)[i] = batch->groups ? batch->groups[i] : 0;
    memcpy(columns + 1, batch->arguments, call->argument_count * sizeof *columns);
    rf_batch rows = {columns, call->argument_count + 1, batch->count, 0};
    buffer_sink buffer = {{.push = push_to_buffer}, set, slot};
    return repeat_filter_push(set->repeats[index], &rows, &buffer.sink);
}

rf_status group_set_finish_updates(group_set *set) {
    for (size_t i = 0; i < set->layout->buffer_count; i++) {
        buffer_sink buffer = {{.push = push_to_buffer}, set, &set->layout->buffers[i]};
        if (set->repeats[i])
            RF_TRY(repeat_filter_finish(set->repeats[i], &buffer.sink));
        repeat_filter_free(set->repeats[i]);
        set->repeats[i] = NULL;
    }
    return RF_OK;
}

static rf_status update_buffer(group_set *set, size_t index, const rf_vector *inputs,
                               const uint32_t *groups, size_t count) {
    const buffer_slot *slot = &set->layout->buffers[index];
    size_t argument_count = slot->function->call.argument_count;
    rf_vector *arguments = arena_allocate(&set->scratch, argument_count * sizeof *arguments);
    for (size_t i = 0; i < argument_count; i++)
        arguments[i] = slot->inputs[i] == NO_INPUT ? slot->constants[i] : inputs[slot->inputs[i]];
    rf_update_batch batch = {arguments, count, payload_of(set, 0) + slot->offset,
                             set->table.rows.stride, layout_key_count(set->layout) ? groups : NULL};
    uint32_t kept[BATCH_ROWS];
    drop_unwanted(&set->scratch, slot, inputs, &batch, kept);
    if (slot->drops_repeats)
        return update_without_repeats(set, index, &batch);
    rf_status status = aggregate_update(slot->function, set->pool, &batch, set->run->error);
    return batch.count == count ? status : error_map_row(set->run->error, status, kept);
}

// After a row has failed, the other buffers still get the rows before it, since one may fail too.
static rf_status update_buffers(group_set *set, size_t stage, const rf_vector *inputs,
                                const uint32_t *groups, size_t count) {
    rf_error *error = set->run->error;
    const rf_error *earliest = NULL;
    for (size_t index = 0; index < set->layout->buffer_count && count > 0; index++) {
        if (set->layout->buffers[index].stage != stage ||
            update_buffer(set, index, inputs, groups, count) == RF_OK)
            continue;
        earliest = arena_copy(&set->scratch, error, sizeof *error);
        count = error->has_row ? error->row : 0;
    }
    if (earliest)
        *error = *earliest;
    return earliest ? RF_FAILED : RF_OK;
}

static rf_status update_groups(group_set *set, size_t stage, const rf_vector *inputs,
                               size_t count) {
    uint32_t groups[BATCH_ROWS];
    arena_reset(&set->scratch);
    RF_TRY(group_set_ensure_only_group(set));
    if (layout_key_count(set->layout)) {
        size_t known = group_set_count(set);
        RF_TRY(group_table_reserve(&set->table, count, set->run->error));
        const rf_vector *numbers = key_numbers_find(set->numbers, set->run->scanned, &set->table,
                                                    inputs, count, &set->scratch);
        group_table_insert_numbered(&set->table, inputs, numbers, count, groups);
        RF_TRY(initialize_from(set, known));
    }
    return update_buffers(set, stage, inputs, groups, count);
}

rf_status group_set_update(group_set *set, size_t stage, const rf_vector *inputs, size_t count) {
    rf_status status = update_groups(set, stage, inputs, count);
    // No callback may meet a buffer that another left half changed.
    if (status != RF_OK)
        group_set_clear(set);
    return status;
}

// ---- Merging ----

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
    RF_TRY(initialize_from(set, known));
    return update_buffers(set, stage_index, inputs, groups, rows.count);
}

// A new group, whose number is the count so far, takes the buffers as they are without a merge.
static rf_status absorb_flat(group_set *set, const packed_rows *rows, const uint32_t *groups,
                             size_t known) {
    const char *payloads = rows->data + layout_key_size(set->layout);
    for (size_t first = 0, end; first < rows->count; first = end) {
        const char *from = payloads + first * rows->stride;
        end = first + 1;
        if (groups[first] == known) {
            memcpy(payload_of(set, known++), from, set->layout->payload_size);
            continue;
        }
        while (end < rows->count && groups[end] < known)
            end++;
        RF_TRY(
            group_set_merge_payloads(set, payload_of(set, 0), groups + first, from, end - first));
    }
    return RF_OK;
}

static rf_status absorb_serialized(group_set *set, rf_cursor *buffers, const uint32_t *groups,
                                   size_t count, size_t known) {
    const group_layout *layout = set->layout;
    char *incoming = arena_allocate(&set->scratch, layout->payload_size);
    for (size_t row = 0; row < count; row++) {
        bool is_new = groups[row] == known;
        known += is_new;
        char *payload = payload_of(set, groups[row]);
        for (size_t i = 0; i < layout->buffer_count; i++)
            RF_TRY(aggregate_deserialize(layout->buffers[i].function,
                                         is_new ? set->pool : set->incoming_pool,
                                         (is_new ? payload : incoming) + layout->buffers[i].offset,
                                         buffers, set->run->error));
        if (!is_new) {
            RF_TRY(group_set_merge_payloads(set, payload, NULL, incoming, 1));
            buffer_pool_reset(set->incoming_pool);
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
