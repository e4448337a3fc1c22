// CREATE TABLE, ALTER TABLE ... RENAME, DROP TABLE and DROP VIEW.
#include "jobs/catalog/state.h"

rf_status refuse_existing_table(const catalog_task *task, rf_error *error) {
    if (task->statement->if_not_exists)
        return RF_OK;
    error_set(error, "the table or view %s exists already", task->name);
    return error_hint(error, "drop it first, use CREATE OR REPLACE, or add IF NOT EXISTS");
}

rf_status create_temporary_table(const catalog_task *task, const catalog_table *table) {
    catalog *catalog = task->catalog;
    if (temporary_table_find(catalog, task->name) && !task->statement->or_replace)
        return refuse_existing_table(task, task->error);
    catalog_declare(catalog, task->name, table);
    temporary_table_find(catalog, task->name)->takes_loads = table->kind == TABLE_FILES;
    return RF_OK;
}

static rf_status refuse_table_as_view(const catalog_task *task, rf_error *error) {
    error_set(error, "%s is a table, not a view", task->name);
    return error_hint(error, "use DROP TABLE");
}

static rf_status delete_table(store *store, const void *context) {
    const catalog_task *task = context;
    return store_run(store, "DELETE FROM tables WHERE db = ?1 AND name = ?2",
                     STORE_ARGUMENTS(task->database, task->name), NULL);
}

static rf_status insert_option(store *store, const char *owner, table_option option) {
    return option.value ? store_run(store, "INSERT INTO table_options VALUES (?1, ?2, ?3)",
                                    STORE_ARGUMENTS(owner, option.name, option.value), NULL)
                        : RF_OK;
}

rf_status stored_table_insert(store *store, const catalog_task *task, const catalog_table *table,
                              bool *is_made) {
    const table_spec *spec = &table->spec;
    RF_TRY(database_check_in(store, task->database));
    const catalog_table *old;
    RF_TRY(stored_table_find_in(store, task, &old));
    if (old && !task->statement->or_replace)
        return refuse_existing_table(task, store->error);
    if (old && old->kind != TABLE_VIEW && table->kind == TABLE_VIEW)
        return refuse_table_as_view(task, store->error);
    RF_TRY(delete_table(store, task));
    store_rows made;
    RF_TRY(store_run(store, "INSERT INTO tables VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6) RETURNING id",
                     STORE_ARGUMENTS(task->database, task->name, table_format_name(table),
                                     path_from_root(task->arena, spec->base_folder),
                                     table->location, spec->partition_schema),
                     &made));
    *is_made = true;
    const char *owner = store_cell(&made, 0, 0);
    for (size_t i = 0; i < spec->option_count; i++)
        RF_TRY(insert_option(store, owner, spec->options[i]));
    RF_TRY(insert_option(store, owner, (table_option){COMPRESSION_OPTION, table->compression}));
    return insert_option(store, owner,
                         (table_option){OVERWRITE_MODE_OPTION, table->overwrite_mode});
}

typedef struct {
    const catalog_task *task;
    const catalog_table *table;
} new_table;

static rf_status insert_table(store *store, const void *context) {
    const new_table *made = context;
    return stored_table_insert(store, made->task, made->table, &(bool){false});
}

// After a stored table is dropped, renamed or replaced.
static rf_status forget_stored(catalog_task *task) {
    const char *key = table_key(task->catalog, task->arena, task->database, task->name);
    caches_outdate(task->catalog, key);
    caches_forget(task->catalog, key);
    return loads_remove_unused(task);
}

rf_status create_stored_table(catalog_task *task, const catalog_table *table) {
    RF_TRY(store_change(task->catalog->host, insert_table, &(new_table){task, table}, task->error));
    return task->statement->or_replace ? forget_stored(task) : RF_OK;
}

static const char *copy_of(rf_arena *arena, const char *text) {
    return text ? arena_string(arena, text) : NULL;
}

// The other table's columns and format, without its rows.
static rf_status table_like(catalog_task *task, catalog_table *table) {
    rf_arena *lasting = &task->catalog->arena;
    ast_name other = task->statement->other;
    const catalog_table *model;
    RF_TRY(table_find(task->catalog, task->arena, other.database, other.name, &model, task->error));
    if (model->kind != TABLE_FILES || !table_option_value(&model->spec, "schema")) {
        error_set(task->error, "%s is not a table with a list of columns", other.name);
        return error_hint(task->error, "use CREATE TABLE ... AS SELECT * FROM %s LIMIT 0",
                          other.name);
    }
    const table_spec *spec = &model->spec;
    table_option *options = ARENA_ARRAY(lasting, table_option, spec->option_count);
    for (size_t i = 0; i < spec->option_count; i++)
        options[i] = (table_option){copy_of(lasting, spec->options[i].name),
                                    copy_of(lasting, spec->options[i].value)};
    const char *const *location = &task->statement->table.location;
    *table = (catalog_table){TABLE_FILES,
                             {location, *location != NULL, NULL, options, spec->option_count,
                              spec->is_hive_text, .format = copy_of(lasting, spec->format),
                              .partition_schema = copy_of(lasting, spec->partition_schema)},
                             .location = *location,
                             .compression = copy_of(lasting, model->compression),
                             .overwrite_mode = copy_of(lasting, model->overwrite_mode)};
    table->spec.may_be_empty = table_may_be_empty(table);
    return RF_OK;
}

static rf_status table_as_declared(catalog_task *task, catalog_table *table) {
    RF_TRY(table_from(&task->catalog->arena, &task->statement->table, table, task->error));
    if (!table->spec.is_hive_text || task->statement->table.columns.count > 0)
        return RF_OK;
    error_set(task->error, "a Hive table needs a list of columns");
    return error_hint(task->error, "give one, or have them detected with USING csv");
}

rf_status create_table(catalog_task *task) {
    catalog_table table;
    RF_TRY((task->statement->other.name ? table_like : table_as_declared)(task, &table));
    table.spec.base_folder = task->catalog->host->base_folder;
    return task->statement->temporary ? create_temporary_table(task, &table)
                                      : create_stored_table(task, &table);
}

static rf_status change_name(store *store, const void *context) {
    const catalog_task *task = context;
    ast_name other = task->statement->other;
    catalog_task renamed = *task;
    renamed.name = name_in_lower_case(task->arena, other.name);
    if (other.database)
        renamed.database = name_in_lower_case(task->arena, other.database);
    RF_TRY(database_check_in(store, renamed.database));
    const catalog_table *taken;
    RF_TRY(stored_table_find_in(store, &renamed, &taken));
    if (taken)
        return error_set(store->error, "the table or view %s exists already", renamed.name);
    store_rows changed;
    RF_TRY(store_run(
        store, "UPDATE tables SET db = ?3, name = ?4 WHERE db = ?1 AND name = ?2 RETURNING 1",
        STORE_ARGUMENTS(task->database, task->name, renamed.database, renamed.name), &changed));
    return changed.count ? RF_OK : error_set(store->error, "%s is not a stored table", task->name);
}

rf_status rename_table(catalog_task *task) {
    if (!task->statement->name.database && temporary_table_find(task->catalog, task->name))
        return error_set(task->error, "%s is temporary, so it cannot be renamed", task->name);
    RF_TRY(store_change(task->catalog->host, change_name, task, task->error));
    return forget_stored(task);
}

rf_status drop_table(catalog_task *task) {
    catalog *catalog = task->catalog;
    const ast_statement *statement = task->statement;
    temporary_table *temporary =
        statement->name.database ? NULL : temporary_table_find(catalog, task->name);
    if (temporary) {
        caches_forget(catalog, table_key(catalog, task->arena, NULL, task->name));
        temporary_table_add(catalog, temporary, NULL, 0, &(partition_choice){0});
        temporary->name = NULL;
        return RF_OK;
    }
    const catalog_table *found;
    RF_TRY(stored_table_find(task, &found));
    if (!found)
        return statement->if_exists ? RF_OK
                                    : refuse_unknown_table(catalog, task->arena, task->database,
                                                           task->name, task->error);
    if (statement->kind == STATEMENT_DROP_VIEW && found->kind != TABLE_VIEW)
        return refuse_table_as_view(task, task->error);
    RF_TRY(store_change(catalog->host, delete_table, task, task->error));
    return forget_stored(task);
}
