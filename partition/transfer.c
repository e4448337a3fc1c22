// Sends an opened table to the other ranks. All run one binary, so each struct travels as its
// bytes, followed by whatever it points to.
#include "partition/format.h"

#include "partition/folder_columns.h"
#include "udaf/base/memory.h"

static void *read_array(rf_cursor *in, rf_arena *arena, size_t size) {
    void *array = arena_allocate(arena, size);
    cursor_read(in, array, size);
    return array;
}

static void write_column(rf_bytes *out, const table_column *column) {
    bytes_write_string(out, column->name);
    type_write(out, column->type);
    if (column->fallback)
        bytes_append(out, column->fallback, sizeof *column->fallback);
}

static void read_column(rf_cursor *in, rf_arena *arena, table_column *column) {
    column->name = cursor_string(in, arena);
    column->type = type_read(in, arena);
    if (column->fallback)
        column->fallback = read_array(in, arena, sizeof *column->fallback);
}

static void write_files(rf_bytes *out, const input_table *table) {
    size_t folder_count;
    const table_column *folders = folder_columns(table, &folder_count);
    bytes_append(out, table->files, table->file_count * sizeof *table->files);
    for (size_t i = 0; i < table->file_count; i++) {
        const table_file *file = &table->files[i];
        bytes_write_string(out, file->path);
        bytes_write_u64(out, strlen(file->path) - strlen(file->name));
        bytes_write_u64(out, file->shape->index);
        for (size_t j = 0; j < folder_count; j++)
            value_write(out, folders[j].type, &file->folder_values[j]);
    }
}

static void read_files(rf_cursor *in, input_table *table) {
    rf_arena *arena = &table->arena;
    size_t folder_count;
    const table_column *folders = folder_columns(table, &folder_count);
    table->files = read_array(in, arena, table->file_count * sizeof *table->files);
    for (size_t i = 0; i < table->file_count; i++) {
        table_file *file = &table->files[i];
        file->path = cursor_string(in, arena);
        file->name = file->path + cursor_u64(in);
        file->shape = table->shapes[cursor_u64(in)];
        rf_value *values = ARENA_ARRAY(arena, rf_value, folder_count);
        for (size_t j = 0; j < folder_count; j++) {
            rf_value value = value_read(in, arena, folders[j].type);
            values[j] = value_copy(arena, folders[j].type, &value);
        }
        file->folder_values = values;
    }
}

void table_write(rf_bytes *out, const input_table *table) {
    bytes_append(out, table, sizeof *table);
    bytes_write_string(out, table->format->name);
    bytes_write_string(out, table->encoding);
    bytes_write_string(out, table->rejects_path);
    bytes_append(out, table->columns, table->column_count * sizeof *table->columns);
    for (size_t i = 0; i < table->column_count; i++)
        write_column(out, &table->columns[i]);
    for (size_t i = 0; i < table->shape_count; i++) {
        const file_shape *shape = table->shapes[i];
        bytes_append(out, shape, sizeof *shape);
        bytes_append(out, shape->dialect.data, shape->dialect.length);
        bytes_append(out, shape->fields, table->column_count * sizeof(size_t));
    }
    write_files(out, table);
    table->format->write_details(out, table);
}

input_table *table_read(rf_cursor *in) {
    input_table *table = NEW(input_table);
    cursor_read(in, table, sizeof *table);
    rf_arena *arena = &table->arena;
    *arena = (rf_arena){0};
    table->format = table_format_named(cursor_string(in, arena));
    table->encoding = cursor_string(in, arena);
    table->rejects_path = cursor_string(in, arena);
    table->columns = read_array(in, arena, table->column_count * sizeof *table->columns);
    for (size_t i = 0; i < table->column_count; i++)
        read_column(in, arena, &table->columns[i]);
    table->shapes = ARENA_ARRAY(arena, const file_shape *, table->shape_count);
    for (size_t i = 0; i < table->shape_count; i++) {
        file_shape *shape = read_array(in, arena, sizeof *shape);
        shape->dialect.data = read_array(in, arena, shape->dialect.length);
        shape->fields = read_array(in, arena, table->column_count * sizeof(size_t));
        table->shapes[i] = shape;
    }
    read_files(in, table);
    table->format->read_details(in, table);
    return table;
}
