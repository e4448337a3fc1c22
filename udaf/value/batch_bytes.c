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

// A vector starts with a word of these, above the bytes that each number or length takes.
enum { HAS_NULLS = 1 << 8, WIDTH_MASK = 0xff };

// Runs the statement with `item` naming the unsigned type of that many bytes.
#define BY_NARROW_WIDTH(width, statement)                                                          \
    do {                                                                                           \
        if ((width) == 1) {                                                                        \
            typedef uint8_t item;                                                                  \
            statement;                                                                             \
        } else if ((width) == 2) {                                                                 \
            typedef uint16_t __attribute__((may_alias, aligned(1))) item;                          \
            statement;                                                                             \
        } else {                                                                                   \
            typedef uint32_t __attribute__((may_alias, aligned(1))) item;                          \
            statement;                                                                             \
        }                                                                                          \
    } while (0)

static size_t width_for(uint64_t largest) {
    return largest <= UINT8_MAX ? 1 : largest <= UINT16_MAX ? 2 : largest <= UINT32_MAX ? 4 : 8;
}

// Lengths first, then the bytes end to end.
static void write_texts(rf_bytes *out, const rf_vector *vector, size_t count, size_t width) {
    const rf_text *texts = vector->values;
    const uint8_t *nulls = vector->nulls;
    size_t start = out->size, total = 0;
    void *lengths = bytes_extend(out, count * width);
    BY_NARROW_WIDTH(width, for (size_t i = 0; i < count; i++) total += ((item *)lengths)[i] =
                               nulls && nulls[i] ? 0 : (item)texts[i].length);
    align_from(out, start);
    char *next = bytes_extend(out, total);
    for (size_t i = 0; i < count; i++)
        if (!nulls || !nulls[i])
            next = copy_padded(next, texts[i]);
    align_from(out, start);
}

static rf_text *read_texts(rf_cursor *in, rf_arena *arena, size_t count, size_t width) {
    const void *lengths = read_part(in, count * width);
    rf_text *restrict texts = arena_allocate(arena, count * sizeof *texts);
    const char *next = in->next;
    BY_NARROW_WIDTH(
        width, for (size_t i = 0; i < count; i++) {
            size_t length = ((const item *)lengths)[i];
            texts[i] = ((rf_text){next, length});
            next += length;
        });
    read_part(in, (size_t)(next - in->next));
    return texts;
}

VECTORISED static uint64_t span_of(const int64_t *values, size_t count, int64_t *least) {
    int64_t low = INT64_MAX, high = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        low = MIN(low, values[i]);
        high = MAX(high, values[i]);
    }
    *least = low;
    return (uint64_t)high - (uint64_t)low;
}

// The least of the integers, then how far each is above it.
VECTORISED static void write_offsets(rf_bytes *out, const uint64_t *values, size_t count,
                                     uint64_t least, size_t width) {
    size_t start = out->size;
    bytes_write_u64(out, least);
    void *restrict offsets = bytes_extend(out, count * width);
    BY_NARROW_WIDTH(width, for (size_t i = 0; i < count; i++)((item *)offsets)[i] =
                               (item)(values[i] - least));
    align_from(out, start);
}

VECTORISED static uint64_t *read_offsets(rf_cursor *in, rf_arena *arena, size_t count,
                                         size_t width) {
    uint64_t least = cursor_u64(in), *restrict values =
                                         arena_allocate(arena, count * sizeof *values);
    const void *offsets = read_part(in, count * width);
    BY_NARROW_WIDTH(width, for (size_t i = 0; i < count; i++) values[i] =
                               least + ((const item *)offsets)[i]);
    return values;
}

static void write_vector(rf_bytes *out, const rf_vector *vector, size_t count, bool narrows) {
    const rf_type *type = vector->type;
    size_t width = type->kind == RF_STRING ? sizeof(uint32_t) : type_width(type);
    int64_t least = 0;
    if (narrows && type->kind == RF_STRING)
        width = width_for(vector_widest(vector, count));
    else if (narrows && width == sizeof least && type->kind != RF_DOUBLE)
        width = width_for(span_of(vector->values, count, &least));
    bytes_write_u64(out, width | (vector->nulls ? HAS_NULLS : 0));
    if (vector->nulls)
        write_part(out, vector->nulls, count);
    if (type->kind == RF_STRING) {
        write_texts(out, vector, count, width);
    } else if (type_is_nested(type)) {
        size_t start = out->size;
        for (size_t i = 0; i < count; i++) {
            rf_value value = vector_get(vector, i);
            value_write(out, type, &value);
        }
        align_from(out, start);
    } else if (width < type_width(type)) {
        write_offsets(out, vector->values, count, (uint64_t)least, width);
    } else {
        write_part(out, vector->values, count * width);
    }
}

static rf_vector read_vector(rf_cursor *in, rf_arena *arena, const rf_type *type, size_t count) {
    uint64_t form = cursor_u64(in), width = form & WIDTH_MASK;
    rf_vector vector = {.type = type, .nulls = form & HAS_NULLS ? read_part(in, count) : NULL};
    if (type->kind == RF_STRING) {
        vector.values = read_texts(in, arena, count, width);
    } else if (type_is_nested(type)) {
        size_t left = in->left;
        rf_items *items = vector.values = arena_allocate(arena, count * sizeof *items);
        for (size_t i = 0; i < count; i++)
            items[i] = value_read(in, arena, type).items;
        cursor_take(in, -(left - in->left) % 8);
    } else if (width < type_width(type)) {
        vector.values = read_offsets(in, arena, count, width);
    } else {
        vector.values = read_part(in, count * width);
    }
    return vector;
}

static void write_batch(rf_bytes *out, const rf_batch *batch, bool narrows) {
    bytes_write_u64(out, batch->count);
    bytes_write_u64(out, batch->position);
    for (size_t i = 0; i < batch->column_count; i++)
        write_vector(out, &batch->columns[i], batch->count, narrows);
}

void batch_write(rf_bytes *out, const rf_batch *batch) { write_batch(out, batch, false); }

void batch_write_narrow(rf_bytes *out, const rf_batch *batch) { write_batch(out, batch, true); }

rf_batch batch_read(rf_cursor *in, rf_arena *arena, const rf_column *columns, size_t column_count) {
    rf_vector *vectors = arena_allocate(arena, column_count * sizeof *vectors);
    rf_batch batch = {.columns = vectors, .column_count = column_count, .count = cursor_u64(in)};
    batch.position = cursor_u64(in);
    for (size_t i = 0; i < column_count; i++)
        vectors[i] = read_vector(in, arena, columns[i].type, batch.count);
    return batch;
}
