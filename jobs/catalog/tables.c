// Finds, creates and drops tables. A temporary name hides a stored one.
#include "jobs/catalog/state.h"

#include "udaf/base/suggest.h"

#include <stdlib.h>
#include <xxhash.h>

temporary_table *temporary_table_find(const catalog *catalog, const char *name) {
    size_t number = name_find(&catalog->table_names, text_of(name));
    return number != NAME_UNKNOWN && catalog->tables[number].name ? &catalog->tables[number] : NULL;
}

const char *table_key(const catalog *catalog, rf_arena *arena, const char *database,
                      const char *name) {
    if (!database && !catalog->view && temporary_table_find(catalog, name))
        return arena_printf(arena, ":%s", name);
    database = database ? database : catalog->database;
    return arena_printf(arena, "%zu:%s.%s", strlen(database), database, name);
}

void catalog_declare(catalog *catalog, const char *name, const catalog_table *table) {
    temporary_table declared = {arena_string(&catalog->arena, name), .table = *table};
    size_t number = name_add(&catalog->table_names, &catalog->arena, text_of(declared.name));
    if (number == catalog->table_count)
        ARENA_APPEND(&catalog->arena, catalog->tables, catalog->table_count, declared);
    catalog->tables[number] = declared;
    caches_forget(catalog, table_key(catalog, &catalog->statement_arena, NULL, name));
}

bool catalog_keeps_rows_privately(const catalog *catalog, const ast_statement *statement) {
    const temporary_table *temporary =
        statement->name.database ? NULL : temporary_table_find(catalog, statement->name.name);
    return temporary && !temporary->table.location;
}

// ---- Finding ----

rf_status refuse_unknown_table(catalog *catalog, rf_arena *arena, const char *database,
                               const char *name, rf_error *error) {
    RF_TRY(database_check(catalog, arena, database, error));
    store_rows stored;
    RF_TRY(store_read(catalog->host, arena, "SELECT name, db FROM tables", NULL, &stored, error));
    error_set(error, "unknown table %s", name);
    if (catalog->view && temporary_table_find(catalog, name))
        return error_hint(error,
                          "a stored view sees no temporary table; use CREATE TEMPORARY VIEW");
    if (strcmp(database, "system") == 0)
        return error_hint(error, "the system database has functions, resources and tables");
    suggestion nearest = {.wanted = name};
    for (size_t i = 0; i < stored.count; i++) {
        if (strcmp(store_cell(&stored, i, 0), name) == 0)
            return error_hint(error, "did you mean %s.%s?", store_cell(&stored, i, 1), name);
        suggestion_offer(&nearest, store_cell(&stored, i, 0));
    }
    for (size_t i = 0; i < catalog->table_count; i++)
        if (catalog->tables[i].name)
            suggestion_offer(&nearest, catalog->tables[i].name);
    if (nearest.best)
        return error_hint(error, "did you mean %s?", nearest.best);
    return error_hint(error, "SHOW TABLES lists them; a file's path goes in quotes, as in '%s.csv'",
                      name);
}

// One query, so that another job's change is seen whole or not at all.
static const char FIND_TABLE[] =
    "WITH t AS (SELECT * FROM tables WHERE db = ?1 AND name = ?2) "
    "SELECT 'table', format, base_folder, location, partitions, 0 AS place FROM t UNION ALL "
    "SELECT 'option', o.name, value, '', '', o.rowid FROM table_options o JOIN t ON owner = t.id "
    "UNION ALL SELECT 'load', l.id, '', '', '', l.id FROM loads l JOIN t ON owner = t.id "
    "ORDER BY place";

// Options that are for writing, and not for the format's reader.
static const char COMPRESSION[] = "compression", OVERWRITE_MODE[] = "overwrite_mode";

// NULL without rows.
static const catalog_table *stored_table(rf_arena *arena, const store_rows *rows) {
    if (rows->count == 0)
        return NULL;
    const char *format = store_cell(rows, 0, 1), *location = store_cell(rows, 0, 3);
    bool is_hive_text = strcmp(format, "hive") == 0, is_view = strcmp(format, "view") == 0;
    catalog_table table = {
        is_view ? TABLE_VIEW : TABLE_FILES,
        {.is_hive_text = is_hive_text,
         .format = is_hive_text ? "csv" : format,
         .base_folder = store_cell(rows, 0, 2),
         .partition_schema = *store_cell(rows, 0, 4) ? store_cell(rows, 0, 4) : NULL},
        .location = *location ? location : NULL};
    const char **paths = NULL;
    table_option *options = NULL;
    if (table.location)
        ARENA_APPEND(arena, paths, table.spec.path_count, location);
    for (size_t i = 0; i < rows->count; i++) {
        const char *name = store_cell(rows, i, 1), *value = store_cell(rows, i, 2);
        if (strcmp(store_cell(rows, i, 0), "load") == 0) {
            ARENA_APPEND(arena, paths, table.spec.path_count, load_folder(arena, name));
            table.last_load = strtoll(name, NULL, 10);
            continue;
        }
        for (const rf_text *cell = &rows->cells[i * rows->width];
             cell < &rows->cells[(i + 1) * rows->width - 1]; cell++)
            table.definition = XXH3_64bits_withSeed(cell->data, cell->length, table.definition);
        if (i > 0 && !is_view && strcmp(name, COMPRESSION) == 0)
            table.compression = value;
        else if (i > 0 && !is_view && strcmp(name, OVERWRITE_MODE) == 0)
            table.overwrite_mode = value;
        else if (i > 0)
            ARENA_APPEND(arena, options, table.spec.option_count, (table_option){name, value});
    }
    table.spec.paths = paths;
    table.spec.options = options;
    table.spec.may_be_empty = table_may_be_empty(&table);
    return arena_copy(arena, &table, sizeof table);
}

// Reads until it sees a state whose loads it held beforehand, which is nearly always the second.
static rf_status read_and_hold(catalog *catalog, const char *database, const char *name,
                               store_rows *rows, rf_error *error) {
    for (int64_t held_first = 0, held_last = 0;;) {
        RF_TRY(store_read(catalog->host, &catalog->statement_arena, FIND_TABLE,
                          STORE_ARGUMENTS(database, name), rows, error));
        int64_t first = INT64_MAX, last = 0;
        for (size_t i = 0; i < rows->count; i++) {
            if (strcmp(store_cell(rows, i, 0), "load") == 0) {
                last = strtoll(store_cell(rows, i, 1), NULL, 10);
                first = MIN(first, last);
            }
        }
        if (first >= held_first && last <= held_last)
            return RF_OK;
        loads_hold(catalog, held_first = first, held_last = last);
    }
}

static rf_status find_stored(catalog *catalog, const char *database, const char *name,
                             store_rows *rows, rf_error *error) {
    rf_arena *arena = &catalog->statement_arena;
    name_index *known = &catalog->stored_table_names;
    rf_text key = text_of(table_key(catalog, arena, database, name));
    if (!name_is_known(known, key)) {
        RF_TRY(read_and_hold(catalog, database, name, rows, error));
        size_t count = name_add(known, arena, key);
        ARENA_APPEND(arena, catalog->stored_tables, count, *rows);
    }
    *rows = catalog->stored_tables[name_find(known, key)];
    return RF_OK;
}

rf_status stored_table_find(const catalog_task *task, const catalog_table **table) {
    store_rows rows;
    RF_TRY(store_read(task->catalog->host, task->arena, FIND_TABLE,
                      STORE_ARGUMENTS(task->database, task->name), &rows, task->error));
    *table = stored_table(task->arena, &rows);
    return RF_OK;
}

rf_status stored_table_find_in(store *store, const catalog_task *task,
                               const catalog_table **table) {
    store_rows rows;
    RF_TRY(store_run(store, FIND_TABLE, STORE_ARGUMENTS(task->database, task->name), &rows));
    *table = stored_table(&store->arena, &rows);
    return RF_OK;
}

rf_status table_find(catalog *catalog, rf_arena *arena, const char *database, const char *name,
                     const catalog_table **table, rf_error *error) {
    const temporary_table *temporary =
        database || catalog->view ? NULL : temporary_table_find(catalog, name);
    if (temporary) {
        *table = &temporary->table;
        return RF_OK;
    }
    catalog_table *found = ARENA_NEW(arena, catalog_table);
    *table = found;
    database = database ? name_in_lower_case(arena, database) : catalog->database;
    name = name_in_lower_case(arena, name);
    if (strcmp(database, "system") == 0) {
        found->kind = TABLE_ROWS;
        RF_TRY(system_table(catalog, arena, name, &found->rows, error));
        return found->rows ? RF_OK : refuse_unknown_table(catalog, arena, database, name, error);
    }
    store_rows rows;
    RF_TRY(find_stored(catalog, database, name, &rows, error));
    if (rows.count == 0)
        return refuse_unknown_table(catalog, arena, database, name, error);
    *found = *stored_table(arena, &rows);
    return found->kind == TABLE_VIEW ? stored_view_read(arena, name, &found->spec, found, error)
                                     : RF_OK;
}

rf_status catalog_find_table(catalog *catalog, rf_arena *arena, const char *database,
                             const char *name, const catalog_table **table, rf_error *error) {
    const char *key = table_key(catalog, &catalog->statement_arena, database, name);
    name_add(&catalog->asked_for, &catalog->statement_arena, text_of(key));
    catalog_table cached = {TABLE_ROWS, .rows = cache_find(catalog, key)};
    if (!cached.rows)
        return table_find(catalog, arena, database, name, table, error);
    *table = arena_copy(arena, &cached, sizeof cached);
    return RF_OK;
}

// ---- Creating and dropping ----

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
    RF_TRY(insert_option(store, owner, (table_option){COMPRESSION, table->compression}));
    return insert_option(store, owner, (table_option){OVERWRITE_MODE, table->overwrite_mode});
}

typedef struct {
    const catalog_task *task;
    const catalog_table *table;
} new_table;

static rf_status insert_table(store *store, const void *context) {
    const new_table *made = context;
    return stored_table_insert(store, made->task, made->table, &(bool){false});
}

// After a stored table is dropped or replaced.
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

rf_status create_table(catalog_task *task) {
    catalog_table table;
    RF_TRY(table_from(&task->catalog->arena, &task->statement->table, &table, task->error));
    if (table.spec.is_hive_text && task->statement->table.columns.count == 0) {
        error_set(task->error, "a Hive table needs a list of columns");
        return error_hint(task->error, "give one, or have them detected with USING csv");
    }
    table.spec.base_folder = task->catalog->host->base_folder;
    return task->statement->temporary ? create_temporary_table(task, &table)
                                      : create_stored_table(task, &table);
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
