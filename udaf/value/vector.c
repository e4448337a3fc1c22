#include "udaf/value/vector.h"

// Runs the statement with `item` naming the C type of the vector's width.
#define BY_WIDTH(type, statement)                                                                  \
    do {                                                                                           \
        size_t width = type_width(type);                                                           \
        if (width == 1) {                                                                          \
            typedef uint8_t item;                                                                  \
            statement;                                                                             \
        } else if (width == 8) {                                                                   \
            typedef uint64_t __attribute__((may_alias)) item;                                      \
            statement;                                                                             \
        } else {                                                                                   \
            typedef rf_int128 __attribute__((may_alias)) item;                                     \
            statement;                                                                             \
        }                                                                                          \
    } while (0)

#define UNROLLED _Pragma("GCC unroll 4")

rf_vector vector_new(rf_arena *arena, const rf_type *type, size_t count) {
    return (rf_vector){.type = type, .values = arena_allocate(arena, count * type_width(type))};
}

rf_vector vector_new_nullable(rf_arena *arena, const rf_type *type, size_t count) {
    rf_vector vector = vector_new(arena, type, count);
    vector.nulls = arena_zeroed(arena, count);
    return vector;
}

void vector_drop_unused_nulls(rf_vector *vector, size_t count) {
    if (vector->nulls && !memchr(vector->nulls, 1, count))
        vector->nulls = NULL;
}

rf_vector vector_repeat(rf_arena *arena, const rf_type *type, const rf_value *value, size_t count) {
    rf_vector vector = vector_new(arena, type, count);
    void *values = vector.values;
    rf_value source = value->is_null ? NULL_VALUE : *value;
    BY_WIDTH(type, for (size_t i = 0; i < count; i++)((item *)values)[i] = *(item *)&source);
    if (value->is_null)
        vector.nulls = memset(arena_allocate(arena, count), 1, count);
    return vector;
}

rf_vector vector_from(const rf_vector *vector, size_t first) {
    return (rf_vector){vector->type, (char *)vector->values + first * type_width(vector->type),
                       vector->nulls ? vector->nulls + first : NULL};
}

rf_vector vector_gather(rf_arena *arena, const rf_vector *vector, const uint32_t *rows,
                        size_t count) {
    rf_vector gathered = vector_new(arena, vector->type, count);
    void *into = gathered.values;
    const void *from = vector->values;
    BY_WIDTH(vector->type, UNROLLED for (size_t i = 0; i < count; i++)((item *)into)[i] =
                               ((const item *)from)[rows[i]]);
    const uint8_t *nulls = vector->nulls;
    if (nulls) {
        uint8_t *kept = arena_allocate(arena, count), any = 0;
        UNROLLED for (size_t i = 0; i < count; i++) any |= kept[i] = nulls[rows[i]];
        gathered.nulls = any ? kept : NULL;
    }
    return gathered;
}

void vector_scatter(rf_vector *into, const rf_vector *from, const uint32_t *rows, size_t count) {
    void *target = into->values;
    const void *source = from->values;
    BY_WIDTH(into->type, for (size_t i = 0; i < count; i++)((item *)target)[rows[i]] =
                             ((const item *)source)[i]);
    uint8_t *nulls = into->nulls;
    const uint8_t *source_nulls = from->nulls;
    for (size_t i = 0; i < count; i++)
        nulls[rows[i]] = source_nulls && source_nulls[i];
}

rf_vector vector_copy(rf_arena *arena, const rf_vector *vector, size_t count) {
    const rf_type *type = vector->type;
    rf_vector copy = {type, arena_copy(arena, vector->values, count * type_width(type)), NULL};
    if (type_has_contents(type)) {
        for (size_t i = 0; i < count; i++) {
            rf_value value = vector_get(vector, i);
            value = value_copy(arena, type, &value);
            memcpy((rf_text *)copy.values + i, &value.text, sizeof value.text);
        }
    }
    if (vector->nulls)
        copy.nulls = arena_copy(arena, vector->nulls, count);
    return copy;
}

size_t vector_true_rows(const rf_vector *condition, size_t count, uint32_t *rows) {
    typedef uint32_t four_rows __attribute__((vector_size(16), aligned(4), may_alias));
    static const four_rows set_bits[16] = {
        {0}, {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
        {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
    static const uint8_t bit_counts[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    const uint8_t *values = condition->values, *nulls = condition->nulls;
    size_t found = 0, i = 0;
    for (four_rows first = {0}; i + 8 <= count; i += 8) {
        uint64_t truths = 0, dropped = 0;
        memcpy(&truths, values + i, 8);
        if (nulls)
            memcpy(&dropped, nulls + i, 8);
        uint64_t bits = (truths & ~dropped & 0x0101010101010101) * 0x0102040810204080 >> 56;
        for (size_t part = 0; part < 2; part++, bits >>= 4, first += 4) {
            *(four_rows *)(rows + found) = set_bits[bits & 15] + first;
            found += bit_counts[bits & 15];
        }
    }
    for (; i < count; i++) {
        rows[found] = (uint32_t)i;
        found += (nulls ? values[i] & ~nulls[i] : values[i]) & 1;
    }
    return found;
}

static rf_vector *new_columns(rf_arena *arena, rf_batch *batch, size_t count) {
    rf_vector *columns = arena_allocate(arena, batch->column_count * sizeof *columns);
    batch->columns = columns;
    batch->count = count;
    return columns;
}

rf_batch batch_slice(rf_arena *arena, const rf_batch *batch, size_t first, size_t count) {
    rf_batch slice = *batch;
    rf_vector *columns = new_columns(arena, &slice, count);
    for (size_t i = 0; i < batch->column_count; i++)
        columns[i] = vector_from(&batch->columns[i], first);
    return slice;
}

rf_batch batch_gather(rf_arena *arena, const rf_batch *batch, const uint32_t *rows, size_t count) {
    rf_batch gathered = *batch;
    rf_vector *columns = new_columns(arena, &gathered, count);
    for (size_t i = 0; i < batch->column_count; i++)
        columns[i] = vector_gather(arena, &batch->columns[i], rows, count);
    return gathered;
}

rf_batch batch_copy(rf_arena *arena, const rf_batch *batch) {
    rf_batch copy = *batch;
    rf_vector *columns = new_columns(arena, &copy, batch->count);
    for (size_t i = 0; i < batch->column_count; i++)
        columns[i] = vector_copy(arena, &batch->columns[i], batch->count);
    return copy;
}

VECTORISED size_t vector_widest(const rf_vector *vector, size_t count) {
    _Static_assert(offsetof(rf_text, length) == offsetof(rf_items, count), "one loop reads both");
    bool is_nested = type_is_nested(vector->type);
    if (!is_nested && vector->type->kind != RF_STRING)
        return 0;
    const size_t __attribute__((may_alias)) *words = vector->values;
    size_t bits = 0;
    for (size_t i = 0; i < 2 * count; i += 2)
        bits |= words[i + 1];
    return MIN(bits, UINT32_MAX) * (is_nested ? sizeof(rf_value) : 1);
}

static size_t contents_size(const rf_type *type, const rf_value *value) {
    if (value->is_null || !type_has_contents(type))
        return 0;
    if (type->kind == RF_STRING)
        return value->text.length;
    size_t size = value->items.count * sizeof(rf_value);
    for (size_t i = 0; i < value->items.count; i++)
        size += contents_size(type_of_item(type, i), &value->items.values[i]);
    return size;
}

static size_t texts_size(const rf_vector *vector, size_t count) {
    const rf_text *texts = vector->values;
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += vector_is_null(vector, i) ? 0 : texts[i].length;
    return size;
}

static bool surely_fits(const rf_batch *batch, size_t first, size_t size) {
    size_t total = 0, count = batch->count - first;
    for (size_t i = 0; i < batch->column_count; i++) {
        if (type_is_nested(batch->columns[i].type))
            return false;
        rf_vector rest = vector_from(&batch->columns[i], first);
        size_t most = vector_widest(&rest, count) * count;
        total += most <= size / batch->column_count ? most : texts_size(&rest, count);
    }
    return total <= size;
}

size_t batch_rows_within(const rf_batch *batch, size_t first, size_t size) {
    if (surely_fits(batch, first, size))
        return batch->count - first;
    for (size_t row = first, total = 0; row < batch->count; row++) {
        for (size_t i = 0; i < batch->column_count; i++) {
            rf_value value = vector_get(&batch->columns[i], row);
            total += contents_size(batch->columns[i].type, &value);
        }
        if (total > size)
            return MAX(row - first, 1);
    }
    return batch->count - first;
}
