// Opens a table of Parquet files: their footers give its columns and rows.
#include "partition/files/probe.h"
#include "partition/folder_columns.h"
#include "partition/parquet/parquet.h"
#include "partition/parquet/schema.h"
#include "udaf/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <strings.h>
#include <unistd.h>

// Reading a stored byte, or a row, is about as much work as so many bytes of text.
enum { TEXT_PER_BYTE = 2, TEXT_PER_ROW = 4, MOST_COLUMNS = 65536 };

typedef struct {
    parquet_details details;
    bool reads_binary_as_string, refuses_missing_columns;
    rf_column *schema;
    size_t schema_count;
} parquet_settings;

// The table's column for each field of the files with one schema.
typedef struct {
    file_shape *shape;
    size_t *columns;
} field_map;

typedef struct {
    input_table *table;
    parquet_settings settings;
    bool takes_only_declared;
    rf_arena arena;
    parquet_footer footer;
    name_index names, schemas;
    field_map *maps; // for each of the schemas
    size_t map_count;
    rf_error *error;
} table_opening;

static rf_status read_choice(const table_option *option, const char *yes, const char *no,
                             bool *chosen, rf_error *error) {
    *chosen = strcasecmp(option->value, yes) == 0;
    if (*chosen || strcasecmp(option->value, no) == 0)
        return RF_OK;
    return error_set(error, "option %s: '%s' is neither %s nor %s", option->name, option->value,
                     yes, no);
}

static rf_status read_option(rf_arena *arena, const table_option *option,
                             parquet_settings *settings, rf_error *error) {
    if (strcasecmp(option->name, "schema") == 0)
        return type_parse_columns(arena, option->value, &settings->schema, &settings->schema_count,
                                  error);
    if (strcasecmp(option->name, "binary_as_string") == 0)
        return read_choice(option, "true", "false", &settings->reads_binary_as_string, error);
    if (strcasecmp(option->name, "missing_columns") == 0)
        return read_choice(option, "error", "null", &settings->refuses_missing_columns, error);
    if (strcasecmp(option->name, "nanoseconds") == 0)
        return read_choice(option, "truncate", "error", &settings->details.truncates_nanoseconds,
                           error);
    error_set(error, "unknown Parquet option '%s'", option->name);
    return error_hint(error,
                      "the options are schema, binary_as_string, missing_columns and nanoseconds");
}

static rf_status check_option(const table_option *option, rf_error *error) {
    rf_arena arena = {0};
    rf_status status = read_option(&arena, option, &(parquet_settings){0}, error);
    arena_release(&arena);
    return status;
}

// ---- Columns ----

static size_t add_column(table_opening *opening, const char *name, const rf_type *type) {
    input_table *table = opening->table;
    while (name_find_exact(&opening->names, text_of(name)) != NAME_UNKNOWN)
        name = arena_printf(&opening->arena, "%s_%zu", name, table->column_count);
    name = arena_string(&table->arena, name);
    ARENA_APPEND(&table->arena, table->columns, table->column_count,
                 (table_column){name, type, COLUMN_FROM_FIELD, .declared = true});
    return name_add_exact(&opening->names, &opening->arena, text_of(name));
}

// A copy in the table's arena.
static const rf_type *kept_type(table_opening *opening, const rf_type *type) {
    rf_arena *arena = &opening->table->arena;
    if (!type_is_nested(type))
        return type_is_binary(type) && opening->settings.reads_binary_as_string ? type_of(RF_STRING)
                                                                                : type;
    rf_column *items = ARENA_ARRAY(&opening->arena, rf_column, type->child_count);
    for (size_t i = 0; i < type->child_count; i++)
        items[i] = (rf_column){type->field_names ? type->field_names[i] : NULL,
                               kept_type(opening, type->children[i])};
    return type->kind == RF_STRUCT ? type_struct(arena, items, type->child_count)
           : type->kind == RF_MAP  ? type_map(arena, items[0].type, items[1].type)
                                   : type_array(arena, items[0].type);
}

// Exact names are matched first, so that `t` and `T` in one file stay apart. A type that does not
// go with the column's is an error only if the query reads it.
static void match_fields(table_opening *opening, const rf_type *fields, size_t *columns) {
    input_table *table = opening->table;
    size_t known = table->column_count;
    bool *is_taken = ARENA_ARRAY(&opening->arena, bool, known);
    memset(columns, 0xff, fields->child_count * sizeof *columns);
    for (int is_exact = 1; is_exact >= 0; is_exact--) {
        for (size_t i = 0; i < fields->child_count; i++) {
            size_t column = (is_exact ? name_find_exact : name_find)(
                &opening->names, text_of(fields->field_names[i]));
            if (columns[i] == NAME_UNKNOWN && column < known && !is_taken[column])
                is_taken[columns[i] = column] = true;
        }
    }
    for (size_t i = 0; i < fields->child_count && !opening->takes_only_declared; i++) {
        const char *name = fields->field_names[i];
        if (columns[i] == NAME_UNKNOWN)
            columns[i] =
                add_column(opening, *name ? name : arena_printf(&opening->arena, "_c%zu", i),
                           type_of(RF_NULL));
        table_column *column = &table->columns[columns[i]];
        const rf_type *widest =
            widest_type(&table->arena, column->type, kept_type(opening, fields->children[i]));
        column->type = widest ? widest : column->type;
    }
}

static rf_status find_shape(table_opening *opening, table_file *file) {
    input_table *table = opening->table;
    uint64_t hash = footer_schema_hash(&opening->footer);
    size_t index = name_find_exact(&opening->schemas, (rf_text){(char *)&hash, sizeof hash});
    if (index == NAME_UNKNOWN) {
        parquet_field root;
        RF_TRY(schema_read(&opening->footer, &opening->arena, &root, opening->error));
        file_shape *shape = ARENA_NEW(&table->arena, file_shape);
        *shape = (file_shape){opening->map_count,
                              {arena_copy(&table->arena, &hash, sizeof hash), sizeof hash},
                              .width = root.type->child_count};
        field_map map = {shape, ARENA_ARRAY(&opening->arena, size_t, shape->width)};
        match_fields(opening, root.type, map.columns);
        index = name_add_exact(&opening->schemas, &opening->arena, shape->dialect);
        ARENA_APPEND(&opening->arena, opening->maps, opening->map_count, map);
    }
    file->shape = opening->maps[index].shape;
    if (table->column_count > MOST_COLUMNS ||
        table->column_count * opening->map_count > MOST_TABLE_ENTRIES)
        return error_set(opening->error, "with it the table has more columns than the limit");
    return RF_OK;
}

// A field that only some files have gives way to folders of its name, which all of them have.
static void yield_to_folders(table_opening *opening) {
    input_table *table = opening->table;
    const field_map *end = opening->maps + opening->map_count;
    size_t *holders = ARENA_ARRAY(&opening->arena, size_t, table->column_count);
    for (const field_map *map = opening->maps; map != end; map++)
        for (size_t i = 0; i < map->shape->width; i++)
            holders[map->columns[i]]++;
    size_t *places = ARENA_ARRAY(&opening->arena, size_t, table->column_count), kept = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        bool yields = holders[i] < opening->map_count &&
                      is_key_of_all_files(table, text_of(table->columns[i].name));
        places[i] = yields ? SIZE_MAX : kept;
        table->columns[kept] = table->columns[i];
        kept += !yields;
    }
    table->column_count = kept;
    for (const field_map *map = opening->maps; map != end; map++)
        for (size_t i = 0; i < map->shape->width; i++)
            map->columns[i] = places[map->columns[i]];
}

// Once all columns are known.
static void finish_shapes(table_opening *opening) {
    input_table *table = opening->table;
    for (const field_map *map = opening->maps; table->shape_count < opening->map_count; map++) {
        shape_place_fields(table, map->shape, map->columns);
        ARENA_APPEND(&table->arena, table->shapes, table->shape_count, map->shape);
    }
}

// ---- Files ----

static rf_status read_file(table_opening *opening, table_file *file, const file_probe *probe) {
    rf_error *error = opening->error;
    errno = probe->error_number;
    if (file->is_pipe || file->compression != COMPRESSION_NONE) {
        error_set(error, "Parquet is read from its end, so it cannot be %s",
                  file->is_pipe ? "a pipe" : "compressed as a whole");
        return error_hint(error, "save it as a plain file first");
    }
    // Hive leaves empty files for buckets without rows.
    if (!probe->error_number && file->size == 0 && !path_has_suffix(file->name, ".parquet"))
        return RF_OK;
    int fd = probe->error_number ? -1 : open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return error_from_errno(error, "cannot read it");
    rf_status status = footer_read(&opening->footer, fd, file->size, error);
    close(fd);
    RF_TRY(status);
    file->row_count = opening->footer.row_count;
    return find_shape(opening, file);
}

static rf_status read_files(table_opening *opening) {
    input_table *table = opening->table;
    file_probe *probes = ARENA_ARRAY(&opening->arena, file_probe, table->file_count);
    probe_files(table->files, probes, table->file_count, NULL);
    size_t kept = 0;
    for (size_t i = 0; i < table->file_count; i++) {
        table_file *file = &table->files[i];
        RF_TRY(context_check(opening->error));
        if (read_file(opening, file, &probes[i]) != RF_OK)
            return error_prefix(opening->error, "%s: ", file->name);
        table->estimated_size += file->size * TEXT_PER_BYTE + file->row_count * TEXT_PER_ROW;
        if (file->row_count > 0)
            table->files[kept++] = *file;
    }
    table->file_count = kept;
    return RF_OK;
}

// A declared column is taken from the folders if they have it.
static rf_status open_table(table_opening *opening, const table_spec *spec,
                            const table_context *context) {
    input_table *table = opening->table;
    parquet_settings *settings = &opening->settings;
    rf_error *error = opening->error;
    if (context->is_stream) {
        error_set(error, "Parquet cannot be read as a stream");
        return error_hint(error, "read it with read_parquet");
    }
    for (size_t i = 0; i < spec->option_count; i++)
        RF_TRY(read_option(&table->arena, &spec->options[i], settings, error));
    table->details = arena_copy(&table->arena, &settings->details, sizeof settings->details);
    table->missing_columns_are_null = !settings->refuses_missing_columns;
    rf_column *keys = NULL, *declared_keys = NULL;
    size_t key_count = 0, declared_count = 0;
    if (spec->partition_schema)
        RF_TRY(type_parse_columns(&table->arena, spec->partition_schema, &declared_keys,
                                  &declared_count, error));
    for (const rf_column *column = settings->schema;
         column < settings->schema + settings->schema_count; column++) {
        if (!spec->partition_schema && !type_is_nested(column->type) &&
            is_folder_key(table, text_of(column->name)))
            ARENA_APPEND(&opening->arena, keys, key_count, *column);
        else
            add_column(opening, column->name, column->type);
    }
    opening->takes_only_declared = settings->schema_count > 0;
    RF_TRY(read_files(opening));
    if (!opening->takes_only_declared)
        yield_to_folders(opening);
    folder_request folders = {declared_keys ? declared_keys : keys, declared_count + key_count,
                              spec->partition_schema != NULL, &context->mentioned};
    RF_TRY(add_folder_columns(table, &folders, error));
    finish_shapes(opening);
    return RF_OK;
}

static rf_status open_parquet(input_table *table, const table_spec *spec,
                              const table_context *context, rf_error *error) {
    table_opening opening = {table, .error = error};
    rf_status status = open_table(&opening, spec, context);
    footer_release(&opening.footer);
    arena_release(&opening.arena);
    return status;
}

static void write_details(rf_bytes *out, const input_table *table) {
    bytes_append(out, table->details, sizeof(parquet_details));
}

static void read_details(rf_cursor *in, input_table *table) {
    table->details = ARENA_NEW(&table->arena, parquet_details);
    cursor_read(in, table->details, sizeof(parquet_details));
}

// Text may start with the same letters, but no control character follows them there.
static bool recognizes(rf_text start) {
    if (start.length <= MAGIC_BYTES || (memcmp(start.data, PARQUET_MAGIC, MAGIC_BYTES) != 0 &&
                                        memcmp(start.data, ENCRYPTED_MAGIC, MAGIC_BYTES) != 0))
        return false;
    for (size_t i = 0; i < start.length; i++)
        if (start.data[i] == 0 || start.data[i] == '\x15')
            return true;
    return false;
}

const table_format parquet_format = {
    .name = "parquet",
    .extensions = (const char *const[]){"parquet", "parq", "pq", "pqt", NULL},
    .recognizes = recognizes,
    .check_option = check_option,
    .open = open_parquet,
    .write_details = write_details,
    .read_details = read_details,
    .new_split_reader = parquet_new_reader,
};
