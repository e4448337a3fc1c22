// Batches as bytes, for spilling and for other ranks. Every part starts at a multiple of 8.
#include "udaf/value/vector.h"

static void align_from(rf_bytes *out, size_t start) {
    size_t gap = -(out->size - start) % 8;
    memset(bytes_extend(out, gap), 0, gap);
}

static void write_part(rf_bytes *out, const void *data, size_t size) {
    size_t start = out->size;
    bytes_append(out, data, size);
    align_from(out, start);
}

static void *read_part(rf_cursor *in, size_t size) {
    return (void *)cursor_take(in, round_up(size, 8));
}

// Lengths first, then the bytes end to end.
static void write_texts(rf_bytes *out, const rf_vector *vector, size_t count) {
    const rf_text *texts = vector->values;
    size_t start = out->size, total = 0;
    char *lengths = bytes_extend(out, count * sizeof(uint32_t));
    for (size_t i = 0; i < count; i++) {
        uint32_t length = vector_is_null(vector, i) ? 0 : (uint32_t)texts[i].length;
        memcpy(lengths + i * sizeof length, &length, sizeof length);
        total += length;
    }
    align_from(out, start);
    char *next = bytes_extend(out, total);
    for (size_t i = 0; i < count; i++)
        if (!vector_is_null(vector, i))
            next = copy_padded(next, texts[i]);
    align_from(out, start);
}

static rf_text *read_texts(rf_cursor *in, rf_arena *arena, size_t count) {
    const uint32_t *lengths = read_part(in, count * sizeof *lengths);
    rf_text *texts = arena_allocate(arena, count * sizeof *texts);
    const char *next = in->next;
    for (size_t i = 0; i < count; next += lengths[i++])
        texts[i] = (rf_text){next, lengths[i]};
    read_part(in, (size_t)(next - in->next));
    return texts;
}

static void write_vector(rf_bytes *out, const rf_vector *vector, size_t count) {
    bytes_write_u64(out, vector->nulls != NULL);
    if (vector->nulls)
        write_part(out, vector->nulls, count);
    if (vector->type->kind == RF_STRING) {
        write_texts(out, vector, count);
    } else if (type_is_nested(vector->type)) {
        size_t start = out->size;
        for (size_t i = 0; i < count; i++) {
            rf_value value = vector_get(vector, i);
            value_write(out, vector->type, &value);
        }
        align_from(out, start);
    } else {
        write_part(out, vector->values, count * type_width(vector->type));
    }
}

static rf_vector read_vector(rf_cursor *in, rf_arena *arena, const rf_type *type, size_t count) {
    rf_vector vector = {.type = type, .nulls = cursor_u64(in) ? read_part(in, count) : NULL};
    if (type->kind == RF_STRING) {
        vector.values = read_texts(in, arena, count);
    } else if (type_is_nested(type)) {
        size_t left = in->left;
        rf_items *items = vector.values = arena_allocate(arena, count * sizeof *items);
        for (size_t i = 0; i < count; i++)
            items[i] = value_read(in, arena, type).items;
        cursor_take(in, -(left - in->left) % 8);
    } else {
        vector.values = read_part(in, count * type_width(type));
    }
    return vector;
}

void batch_write(rf_bytes *out, const rf_batch *batch) {
    bytes_write_u64(out, batch->count);
    bytes_write_u64(out, batch->position);
    for (size_t i = 0; i < batch->column_count; i++)
        write_vector(out, &batch->columns[i], batch->count);
}

rf_batch batch_read(rf_cursor *in, rf_arena *arena, const rf_column *columns, size_t column_count) {
    rf_vector *vectors = arena_allocate(arena, column_count * sizeof *vectors);
    rf_batch batch = {.columns = vectors, .column_count = column_count, .count = cursor_u64(in)};
    batch.position = cursor_u64(in);
    for (size_t i = 0; i < column_count; i++)
        vectors[i] = read_vector(in, arena, columns[i].type, batch.count);
    return batch;
}
