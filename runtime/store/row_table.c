// Growing columns that own their values.
#include "runtime/store/row_table.h"

#include "udaf/base/memory.h"

row_table row_table_new(const rf_column *columns, size_t column_count) {
    row_table table = {.columns = NEW_ARRAY(rf_vector, column_count), .column_count = column_count};
    for (size_t i = 0; i < column_count; i++)
        table.columns[i].type = columns[i].type;
    return table;
}

void row_table_release(row_table *table) {
    for (size_t i = 0; i < table->column_count; i++) {
        memory_free(table->columns[i].values);
        memory_free(table->columns[i].nulls);
    }
    memory_free(table->columns);
    arena_release(&table->contents);
    *table = (row_table){0};
}

void row_table_clear(row_table *table) {
    table->count = 0;
    arena_reset(&table->contents);
}

static bool grow(row_table *table, size_t more, void *(*resize)(void *, size_t)) {
    if (table->count + more <= table->capacity)
        return true;
    size_t capacity = MAX(table->count + more, 2 * table->capacity);
    for (rf_vector *column = table->columns; column < table->columns + table->column_count;
         column++) {
        void *values = resize(column->values, capacity * type_width(column->type));
        if (!values)
            return false;
        column->values = values;
        uint8_t *nulls = column->nulls ? resize(column->nulls, capacity) : NULL;
        if (column->nulls && !nulls)
            return false;
        column->nulls = nulls;
    }
    table->capacity = capacity;
    return true;
}

rf_status row_table_reserve(row_table *table, size_t more, rf_error *error) {
    return grow(table, more, memory_try_resize) ? RF_OK : memory_refused(error);
}

static void copy_texts(rf_arena *arena, rf_text *into, const rf_vector *from, size_t count) {
    const rf_text *texts = from->values;
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        into[i].length = vector_is_null(from, i) ? 0 : texts[i].length;
        size += into[i].length;
    }
    char *next = arena_allocate(arena, size + READ_PADDING);
    for (size_t i = 0; i < count; i++) {
        into[i].data = next;
        if (into[i].length > 0)
            next = copy_padded(next, texts[i]);
    }
}

static void append_column(row_table *table, rf_vector *column, const rf_vector *from,
                          size_t count) {
    if (from->nulls && !column->nulls)
        column->nulls = memory_zeroed(table->capacity);
    rf_vector end = vector_from(column, table->count);
    if (from->nulls)
        memcpy(end.nulls, from->nulls, count);
    else if (end.nulls)
        memset(end.nulls, 0, count);

    if (column->type->kind == RF_STRING) {
        copy_texts(&table->contents, end.values, from, count);
    } else if (type_is_nested(column->type)) {
        for (size_t i = 0; i < count; i++) {
            rf_value value = vector_get(from, i);
            ((rf_items *)end.values)[i] = value_copy(&table->contents, column->type, &value).items;
        }
    } else {
        memcpy(end.values, from->values, count * type_width(column->type));
    }
}

void row_table_append(row_table *table, const rf_batch *batch) {
    if (batch->count == 0)
        return;
    grow(table, batch->count, memory_resize);
    for (size_t i = 0; i < table->column_count; i++)
        append_column(table, &table->columns[i], &batch->columns[i], batch->count);
    table->count += batch->count;
}

size_t row_table_size(const row_table *table) {
    size_t row_size = 0;
    for (size_t i = 0; i < table->column_count; i++)
        row_size += type_width(table->columns[i].type) + (table->columns[i].nulls != NULL);
    return row_size * table->capacity + table->contents.size;
}
