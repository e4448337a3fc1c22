// A table's partition keys, the partitions that it has, and those that a statement names.
#include "jobs/catalog/state.h"

#include "jobs/sql/names.h"
#include "partition/csv/scan/scanner.h"
#include "partition/files/listing.h"

// On the root, for a look at what its files have.
static rf_status open_table(const catalog_task *task, const catalog_table *table,
                            input_table **opened, rf_error *error) {
    table_context context = {.takes_all_columns = true,
                             .temp_folder = task->catalog->host->run->temp_folder};
    return table_open(&table->spec, &context, opened, error);
}

// The hidden column with the file's name is left out.
static table_columns columns_of(rf_arena *arena, const input_table *table) {
    table_columns columns = {0};
    for (const table_column *column = table->columns; column->origin != COLUMN_FILE_NAME;
         column++) {
        const rf_type *type = column->type->kind == RF_NULL ? type_of(RF_STRING) : column->type;
        ARENA_APPEND(arena, columns.items, columns.count, (rf_column){column->name, type});
        columns.key_count += column->origin == COLUMN_FROM_FOLDER;
    }
    return columns;
}

typedef struct {
    const catalog_task *task;
    const catalog_table *table;
} table_question;

// Without PARTITIONED BY, the files at a LOCATION may still lie in key=value folders.
static rf_status write_schemas(void *context, rf_bytes *fact, rf_error *error) {
    const table_question *question = context;
    const table_spec *spec = &question->table->spec;
    rf_arena *arena = question->task->arena;
    const char *fields = table_option_value(spec, "schema"), *keys = spec->partition_schema;
    file_list files;
    bool may_have_keys = !keys && question->table->location &&
                         list_files(arena, spec, &files, &(rf_error){0}) == RF_OK &&
                         files.count > 0 &&
                         strchr(files.files->name + files.files->fixed_length, '=');
    if (!fields || may_have_keys) {
        input_table *opened;
        RF_TRY(open_table(question->task, question->table, &opened, error));
        table_columns found = columns_of(arena, opened);
        fields = schema_text(arena, found.items, found.count - found.key_count);
        keys = schema_text(arena, keys_of(&found), found.key_count);
        table_free(opened);
    }
    bytes_write_string(fact, fields);
    bytes_write_string(fact, keys);
    return fields ? RF_OK : error_set(error, "the table %s has no columns", question->task->name);
}

rf_status table_columns_find(const catalog_task *task, const catalog_table *table,
                             table_columns *columns) {
    rf_bytes fact = {0};
    rf_status status = comm_share(task->catalog->host->ranks, write_schemas,
                                  &(table_question){task, table}, &fact, task->error);
    rf_cursor in = cursor_over(bytes_text(&fact));
    const char *fields = cursor_string(&in, task->arena), *keys = cursor_string(&in, task->arena);
    bytes_release(&fact);
    RF_TRY(status);
    *columns = (table_columns){0};
    if (keys)
        RF_TRY(type_parse_columns(task->arena, keys, &columns->items, &columns->key_count,
                                  task->error));
    return type_parse_columns(task->arena,
                              keys ? arena_printf(task->arena, "%s, %s", fields, keys) : fields,
                              &columns->items, &columns->count, task->error);
}

// It is read as the value in a folder's name is.
static rf_status read_value(rf_arena *arena, const rf_column *key, const char *text,
                            rf_value *value, rf_error *error) {
    *value = NULL_VALUE;
    csv_column column = {.type = key->type, .declared = true};
    if (strcmp(text, NULL_PARTITION) == 0 ||
        csv_decode_field(&(csv_spelling){.decimal_mark = '.'}, &column,
                         (csv_field){arena_text(arena, text_of(text)), false}, value))
        return RF_OK;
    return error_set(error, "the partition value '%s' for %s is no %s", text, key->name,
                     type_name(arena, key->type));
}

static const char *name_of(rf_arena *arena, const rf_column *keys, const rf_value *values,
                           size_t count) {
    rf_bytes name = {0};
    for (size_t i = 0; i < count; i++)
        partition_name_append(&name, &keys[i], &values[i]);
    return bytes_keep(&name, arena);
}

rf_status partition_clause_read(const catalog_task *task, const rf_column *keys, size_t key_count,
                                partition_clause *clause, rf_error *error) {
    rf_arena *arena = task->arena;
    const ast_properties *given = &task->statement->partition;
    const char **fixed = ARENA_ARRAY(arena, const char *, key_count);
    rf_value *values = ARENA_ARRAY(arena, rf_value, key_count);
    bool *is_named = ARENA_ARRAY(arena, bool, key_count);
    size_t fixed_count = 0;
    if (given->count > 0 && key_count == 0)
        return error_set(error, "the table %s has no partitions", task->name);
    for (const table_option *item = given->items; item != given->items + given->count; item++) {
        size_t at = 0;
        while (at < key_count && !same_name(keys[at].name, item->name))
            at++;
        if (at == key_count)
            return error_set(error, "the table %s is partitioned by %s, and not by %s", task->name,
                             schema_text(arena, keys, key_count), item->name);
        if (is_named[at])
            return error_set(error, "PARTITION names %s twice", item->name);
        is_named[at] = true;
        if (!item->value)
            continue;
        RF_TRY(read_value(arena, &keys[at], item->value, &values[at], error));
        fixed[at] = name_of(arena, &keys[at], &values[at], 1);
        fixed_count++;
    }
    *clause = (partition_clause){{keys, key_count, fixed, NULL},
                                 values,
                                 fixed_count == key_count ? name_of(arena, keys, values, key_count)
                                                          : NULL};
    return RF_OK;
}

rf_status partitions_in_folder(rf_arena *arena, const char *folder, name_index *names,
                               rf_error *error) {
    file_list files;
    RF_TRY(list_files(arena, &(table_spec){&folder, 1, .may_be_empty = true}, &files, error));
    for (size_t i = 0; i < files.count; i++) {
        const char *name = files.files[i].path + strlen(folder) + 1, *end = strrchr(name, '/');
        name_add_exact(names, arena,
                       arena_text(arena, (rf_text){name, end ? (size_t)(end - name) : 0}));
    }
    return RF_OK;
}

static rf_status write_partitions(void *context, rf_bytes *fact, rf_error *error) {
    const table_question *question = context;
    const catalog_task *task = question->task;
    input_table *opened;
    RF_TRY(open_table(task, question->table, &opened, error));
    table_columns columns = columns_of(task->arena, opened);
    partition_clause clause;
    rf_status status =
        columns.key_count
            ? partition_clause_read(task, keys_of(&columns), columns.key_count, &clause, error)
            : error_set(error, "the table %s has no partitions", task->name);
    for (size_t i = 0; status == RF_OK && i < opened->file_count; i++) {
        const char *name = name_of(task->arena, keys_of(&columns), opened->files[i].folder_values,
                                   columns.key_count);
        if (partition_is_chosen(&clause.choice, name))
            bytes_write_text(fact, text_of(name));
    }
    table_free(opened);
    return status;
}

rf_status table_partitions(const catalog_task *task, name_index *names) {
    const catalog_table *table;
    RF_TRY(table_find(task->catalog, task->arena, task->statement->name.database, task->name,
                      &table, task->error));
    if (table->kind != TABLE_FILES)
        return error_set(task->error, "%s is not a table of files, so it has no partitions",
                         task->name);
    rf_bytes fact = {0};
    rf_status status = comm_share(task->catalog->host->ranks, write_partitions,
                                  &(table_question){task, table}, &fact, task->error);
    for (rf_cursor in = cursor_over(bytes_text(&fact)); status == RF_OK && in.left > 0;)
        name_add_exact(names, task->arena, arena_text(task->arena, cursor_text(&in)));
    bytes_release(&fact);
    return status;
}
