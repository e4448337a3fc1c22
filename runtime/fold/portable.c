#include "runtime/fold/portable.h"

#include "runtime/aggregate/aggregator_state.h"

static bool holds_buffers(const group_layout *layout, size_t part) {
    return part == 0 && !layout->needs_every_row;
}

static portable_part part_of(const group_layout *layout, size_t part, rf_arena *arena) {
    const update_stage *stage = &layout->stages[part];
    size_t key_count = part == 0 ? layout_key_count(layout) : stage->input_count;
    bool has_buffers = holds_buffers(layout, part);
    size_t count = has_buffers ? key_count + layout->buffer_count : stage->input_count;
    rf_column *columns = ARENA_ARRAY(arena, rf_column, count);
    const rf_type **types = ARENA_ARRAY(arena, const rf_type *, count);
    for (size_t i = 0; i < count; i++) {
        types[i] = has_buffers && i >= key_count ? type_binary() : stage->inputs[i]->type;
        columns[i] = (rf_column){"", types[i]};
    }
    return (portable_part){columns, count, row_format_new(arena, types, key_count, true)};
}

static void describe_call(rf_bytes *out, const group_layout *layout, const bound_function *call,
                          size_t offset, rf_arena *arena) {
    const buffer_slot *slot = layout->buffers;
    while (slot->offset != offset)
        slot++;
    bytes_printf(out, "%s(", call->function->name);
    for (size_t i = 0; i < call->call.argument_count; i++)
        bytes_printf(out, "%s%s", i ? ", " : "", type_name(arena, call->call.argument_types[i]));
    bytes_printf(out, "): part %zu, buffer %zu", slot->stage, (size_t)(slot - layout->buffers));
    if (!slot->function->function->serialize)
        bytes_printf(out, " of %zu bytes", call->call.buffer_size);
    bytes_append_char(out, '\n');
}

portable_form portable_form_of(const aggregator *groups, const plan_aggregate *grouping,
                               rf_arena *arena) {
    const group_layout *layout = groups->layout;
    portable_form form = {.is_order_sensitive = layout->is_order_sensitive};
    rf_bytes text = {0};
    for (size_t i = 0; i < layout->stage_count; i++) {
        portable_part part = part_of(layout, i, arena);
        ARENA_APPEND(arena, form.parts, form.part_count, part);
        bytes_printf(&text, "part %zu of %s:", i, holds_buffers(layout, i) ? "groups" : "rows");
        for (size_t column = 0; column < part.column_count; column++)
            bytes_printf(&text, " %s", type_name(arena, part.columns[column].type));
        bytes_append_char(&text, '\n');
    }
    for (size_t i = 0; i < grouping->call_count; i++)
        if (layout->outputs[i].counted_key == NO_INPUT)
            describe_call(&text, layout, grouping->calls[i].function, layout->outputs[i].offset,
                          arena);
    form.description = bytes_keep(&text, arena);
    return form;
}

// ---- Export ----

typedef struct {
    aggregator *groups;
    const portable_form *form;
    part_receiver receive;
    void *context;
    rf_arena scratch;
    rf_bytes buffer;
} exporter;

static rf_status serialize_column(exporter *self, const live_groups *live, const buffer_slot *slot,
                                  rf_vector *column) {
    *column = vector_new(&self->scratch, type_binary(), live->rows.count);
    for (size_t i = 0; i < live->rows.count; i++) {
        const char *payload = (char *)packed_row(&live->rows, i) + layout_key_size(live->layout);
        self->buffer.size = 0;
        RF_TRY(aggregate_serialize(slot->function, live->pool, payload + slot->offset,
                                   &self->buffer, self->groups->run->error));
        ((rf_text *)column->values)[i] = arena_text(&self->scratch, bytes_text(&self->buffer));
    }
    return RF_OK;
}

// Without a pool, the rows are those of a CHUNK_INPUT.
static rf_status export_rows(exporter *self, size_t part, live_groups all) {
    const group_layout *layout = all.layout;
    size_t width = self->form->parts[part].column_count;
    for (size_t first = 0; first < all.rows.count; first += BATCH_ROWS) {
        arena_reset(&self->scratch);
        live_groups some = {layout, packed_slice(&all.rows, first, BATCH_ROWS), all.pool};
        rf_vector *columns = ARENA_ARRAY(&self->scratch, rf_vector, width);
        rf_vector *others = columns + layout_key_count(layout);
        unpack_rows(&layout->key_format, &some.rows, &self->scratch, columns);
        for (size_t i = 0; all.pool && i < layout->buffer_count; i++)
            RF_TRY(serialize_column(self, &some, &layout->buffers[i], &others[i]));
        some.rows.data += layout_key_size(layout);
        if (!all.pool)
            unpack_rows(&layout->stages[0].argument_format, &some.rows, &self->scratch, others);
        RF_TRY(self->receive(self->context, part, &(rf_batch){columns, width, some.rows.count, 0}));
    }
    return RF_OK;
}

static rf_status export_chunk(void *context, rf_text bytes) {
    exporter *self = context;
    chunk saved = chunk_at(bytes.data);
    size_t part = saved.header.part;
    const group_layout *layout = self->groups->parts[part].live.layout;
    if (layout->needs_every_row)
        return export_rows(self, part, (live_groups){layout, saved.rows, NULL});
    group_set set = group_set_new(self->groups->run, layout);
    rf_status status = group_set_absorb(&set, saved);
    if (status == RF_OK)
        status = export_rows(self, part, group_set_live(&set));
    group_set_release(&set);
    return status;
}

rf_status portable_export(aggregator *groups, const portable_form *form, part_receiver receive,
                          void *context) {
    exporter self = {groups, form, receive, .context = context};
    rf_status status = aggregator_save(groups, export_chunk, &self);
    arena_release(&self.scratch);
    bytes_release(&self.buffer);
    return status;
}

// ---- Import ----

rf_status portable_import(void *context, size_t part, const rf_batch *rows) {
    aggregator *groups = context;
    const group_layout *layout = groups->layout;
    if (!holds_buffers(layout, part))
        return partial_push(&groups->parts[part], 0,
                            &(rf_batch){rows->columns, rows->column_count, rows->count, 0});
    rf_arena arena = {0};
    rf_bytes buffers = {0};
    for (size_t row = 0; row < rows->count; row++) {
        for (size_t i = layout_key_count(layout); i < rows->column_count; i++) {
            rf_text buffer = vector_get(&rows->columns[i], row).text;
            bytes_append(&buffers, buffer.data, buffer.length);
        }
    }
    chunk later = {{.size = buffers.size, .count = rows->count, .kind = CHUNK_SERIALIZED},
                   cursor_over(bytes_text(&buffers)),
                   .rows = {.stride = layout_key_size(layout), .count = rows->count}};
    later.rows.data = arena_allocate(&arena, rows->count * later.rows.stride);
    pack_rows(&layout->key_format, rows->columns, &arena, &later.rows);
    rf_status status = partial_absorb(&groups->parts[0], later, 0);
    bytes_release(&buffers);
    arena_release(&arena);
    return status;
}
