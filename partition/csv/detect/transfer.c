// Sends an opened table to the other ranks. All run one binary, so each struct travels as its
// bytes, followed by whatever it points to.
#include "partition/csv/detect/source.h"

#include "udaf/base/memory.h"

static void write_string(rf_bytes *out, const char *string) {
    bytes_write_text(out, string ? (rf_text){string, strlen(string) + 1} : (rf_text){"", 0});
}

static const char *read_string(rf_cursor *in, rf_arena *arena) {
    rf_text text = cursor_text(in);
    return text.length ? arena_copy(arena, text.data, text.length) : NULL;
}

static void *read_array(rf_cursor *in, rf_arena *arena, size_t size) {
    void *array = arena_allocate(arena, size);
    cursor_read(in, array, size);
    return array;
}

static void write_column(rf_bytes *out, const source_column *column) {
    write_string(out, column->name);
    bytes_append(out, column->type, sizeof *column->type);
    if (column->doubt)
        bytes_append(out, column->doubt, sizeof *column->doubt);
}

static void read_column(rf_cursor *in, rf_arena *arena, source_column *column) {
    column->name = read_string(in, arena);
    rf_type type;
    cursor_read(in, &type, sizeof type);
    if (type.kind == RF_DECIMAL)
        column->type = type_decimal(type.precision, type.scale);
    else if (type.kind == RF_BIGINT)
        column->type = type_small_integer(type.precision);
    else
        column->type = type.orders_as_number ? type_digit_string() : type_of(type.kind);
    if (column->doubt)
        column->doubt = read_array(in, arena, sizeof *column->doubt);
}

// The columns from folders stand together, just before the last.
static const source_column *folder_columns(const table_source *source, size_t *count) {
    const source_column *end = &source->columns[source->column_count - 1], *first = end;
    while (first > source->columns && first[-1].origin == COLUMN_FROM_FOLDER)
        first--;
    *count = (size_t)(end - first);
    return first;
}

static void write_files(rf_bytes *out, const table_source *source) {
    size_t folder_count;
    const source_column *folders = folder_columns(source, &folder_count);
    bytes_append(out, source->files, source->file_count * sizeof *source->files);
    for (size_t i = 0; i < source->file_count; i++) {
        const source_file *file = &source->files[i];
        write_string(out, file->path);
        bytes_write_u64(out, strlen(file->path) - strlen(file->name));
        bytes_write_u64(out, file->shape->index);
        for (size_t j = 0; j < folder_count; j++)
            value_write(out, folders[j].type, &file->folder_values[j]);
    }
}

static void read_files(rf_cursor *in, table_source *source) {
    rf_arena *arena = &source->arena;
    size_t folder_count;
    const source_column *folders = folder_columns(source, &folder_count);
    source->files = read_array(in, arena, source->file_count * sizeof *source->files);
    for (size_t i = 0; i < source->file_count; i++) {
        source_file *file = &source->files[i];
        file->path = read_string(in, arena);
        file->name = file->path + cursor_u64(in);
        file->shape = source->shapes[cursor_u64(in)];
        rf_value *values = ARENA_ARRAY(arena, rf_value, folder_count);
        for (size_t j = 0; j < folder_count; j++) {
            rf_value value = value_read(in, arena, folders[j].type);
            values[j] = value_copy(arena, folders[j].type, &value);
        }
        file->folder_values = values;
    }
}

void source_write(rf_bytes *out, const table_source *source) {
    bytes_append(out, source, sizeof *source);
    write_string(out, source->spelling.null_value);
    write_string(out, source->date_format);
    write_string(out, source->timestamp_format);
    write_string(out, source->encoding);
    write_string(out, source->rejects_path);
    bytes_append(out, source->columns, source->column_count * sizeof *source->columns);
    for (size_t i = 0; i < source->column_count; i++)
        write_column(out, &source->columns[i]);
    for (size_t i = 0; i < source->shape_count; i++) {
        bytes_append(out, source->shapes[i], sizeof(file_shape));
        bytes_append(out, source->shapes[i]->fields, source->column_count * sizeof(size_t));
    }
    write_files(out, source);
}

// The sender compiled the same text.
static const date_pattern *pattern_from(rf_arena *arena, const char *format) {
    const date_pattern *pattern = NULL;
    rf_error unused;
    return format && date_pattern_compile(arena, text_of(format), &pattern, &unused) == RF_OK
               ? pattern
               : NULL;
}

table_source *source_read(rf_cursor *in) {
    table_source *source = NEW(table_source);
    cursor_read(in, source, sizeof *source);
    rf_arena *arena = &source->arena;
    *arena = (rf_arena){0};
    source->reading = NULL;
    source->spelling.null_value = read_string(in, arena);
    source->date_format = read_string(in, arena);
    source->timestamp_format = read_string(in, arena);
    source->spelling.date_format = pattern_from(arena, source->date_format);
    source->spelling.timestamp_format = pattern_from(arena, source->timestamp_format);
    source->encoding = read_string(in, arena);
    source->rejects_path = read_string(in, arena);
    source->columns = read_array(in, arena, source->column_count * sizeof *source->columns);
    for (size_t i = 0; i < source->column_count; i++)
        read_column(in, arena, &source->columns[i]);
    source->shapes = ARENA_ARRAY(arena, const file_shape *, source->shape_count);
    for (size_t i = 0; i < source->shape_count; i++) {
        file_shape *shape = read_array(in, arena, sizeof *shape);
        shape->fields = read_array(in, arena, source->column_count * sizeof(size_t));
        source->shapes[i] = shape;
    }
    read_files(in, source);
    return source;
}
