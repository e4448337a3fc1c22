// Finds, creates and drops tables. A temporary name hides a stored one.
#include "jobs/catalog/state.h"

#include "udaf/base/suggest.h"

#include <stdlib.h>

temporary_table *temporary_table_find(const catalog *catalog, const char *name) {
    size_t number = name_find(&catalog->table_names, text_of(name));
    return number != NAME_UNKNOWN && catalog->tables[number].name ? &catalog->tables[number] : NULL;
}

void catalog_declare(catalog *catalog, const char *name, const catalog_table *table) {
    temporary_table declared = {arena_string(&catalog->arena, name), .table = *table};
    size_t number = name_add(&catalog->table_names, &catalog->arena, text_of(declared.name));
    if (number == catalog->table_count)
        ARENA_APPEND(&catalog->arena, catalog->tables, catalog->table_count, declared);
    catalog->tables[number] = declared;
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

static bool is_view(const store_rows *found) {
    return strcmp(store_cell(found, 0, 1), "view") == 0;
}

static table_spec stored_spec(rf_arena *arena, const store_rows *rows) {
    const char **paths = NULL;
    table_option *options = NULL;
    table_spec spec = {.is_hive_text = strcmp(store_cell(rows, 0, 1), "hive") == 0,
                       .format = "csv",
                       .base_folder = store_cell(rows, 0, 2),
                       .partition_schema = *store_cell(rows, 0, 4) ? store_cell(rows, 0, 4) : NULL};
    if (*store_cell(rows, 0, 3))
        ARENA_APPEND(arena, paths, spec.path_count, store_cell(rows, 0, 3));
    for (size_t i = 1; i < rows->count; i++) {
        if (strcmp(store_cell(rows, i, 0), "load") == 0)
            ARENA_APPEND(arena, paths, spec.path_count, load_folder(arena, store_cell(rows, i, 1)));
        else
            ARENA_APPEND(arena, options, spec.option_count,
                         (table_option){store_cell(rows, i, 1), store_cell(rows, i, 2)});
    }
    spec.paths = paths;
    spec.options = options;
    return spec;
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
    rf_text key = text_of(arena_printf(arena, "%zu:%s%s", strlen(database), database, name));
    if (!name_is_known(known, key)) {
        RF_TRY(read_and_hold(catalog, database, name, rows, error));
        size_t count = name_add(known, arena, key);
        ARENA_APPEND(arena, catalog->stored_tables, count, *rows);
    }
    *rows = catalog->stored_tables[name_find(known, key)];
    return RF_OK;
}

rf_status catalog_find_table(catalog *catalog, rf_arena *arena, const char *database,
                             const char *name, const catalog_table **table, rf_error *error) {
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
    *found = (catalog_table){.kind = TABLE_FILES, .spec = stored_spec(arena, &rows)};
    return is_view(&rows) ? stored_view_read(arena, name, &found->spec, found, error) : RF_OK;
}

// ---- Creating and dropping ----

static rf_status refuse_existing(const catalog_task *task, rf_error *error) {
    if (task->statement->if_not_exists)
        return RF_OK;
    error_set(error, "the table or view %s exists already", task->name);
    return error_hint(error, "drop it first, use CREATE OR REPLACE, or add IF NOT EXISTS");
}

rf_status create_temporary_table(const catalog_task *task, const catalog_table *table) {
    catalog *catalog = task->catalog;
    if (temporary_table_find(catalog, task->name) && !task->statement->or_replace)
        return refuse_existing(task, task->error);
    catalog_declare(catalog, task->name, table);
    temporary_table *made = temporary_table_find(catalog, task->name);
    made->takes_loads = table->kind == TABLE_FILES;
    made->has_location = table->spec.path_count > 0;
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

typedef struct {
    const catalog_task *task;
    const char *format;
    const table_spec *spec;
} new_table;

static rf_status insert_table(store *store, const void *context) {
    const new_table *table = context;
    const catalog_task *task = table->task;
    const table_spec *spec = table->spec;
    RF_TRY(database_check_in(store, task->database));
    store_rows old;
    RF_TRY(store_run(store, FIND_TABLE, STORE_ARGUMENTS(task->database, task->name), &old));
    if (old.count > 0 && task->statement->or_replace) {
        if (!is_view(&old) && task->statement->kind == STATEMENT_CREATE_VIEW)
            return refuse_table_as_view(task, store->error);
        RF_TRY(delete_table(store, task));
    }
    store_rows made;
    RF_TRY(store_run(
        store, "INSERT OR IGNORE INTO tables VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6) RETURNING id",
        STORE_ARGUMENTS(task->database, task->name, table->format,
                        path_from_root(task->arena, spec->base_folder), spec->paths[0],
                        spec->partition_schema),
        &made));
    if (made.count == 0)
        return refuse_existing(task, store->error);
    for (size_t i = 0; i < spec->option_count; i++)
        RF_TRY(store_run(
            store, "INSERT INTO table_options VALUES (?1, ?2, ?3)",
            STORE_ARGUMENTS(store_cell(&made, 0, 0), spec->options[i].name, spec->options[i].value),
            NULL));
    return RF_OK;
}

rf_status create_stored_table(catalog_task *task, const char *format, const table_spec *spec) {
    catalog_host *host = task->catalog->host;
    RF_TRY(store_change(host, insert_table, &(new_table){task, format, spec}, task->error));
    return task->statement->or_replace ? loads_remove_unused(task) : RF_OK;
}

rf_status create_table(catalog_task *task) {
    table_spec spec;
    RF_TRY(table_spec_from(&task->catalog->arena, &task->statement->table, &spec, task->error));
    spec.format = "csv";
    spec.base_folder = task->catalog->host->base_folder;
    if (task->statement->temporary)
        return create_temporary_table(task, &(catalog_table){.kind = TABLE_FILES, .spec = spec});
    return create_stored_table(task, spec.is_hive_text ? "hive" : "csv", &spec);
}

rf_status drop_table(catalog_task *task) {
    catalog *catalog = task->catalog;
    const ast_statement *statement = task->statement;
    temporary_table *temporary =
        statement->name.database ? NULL : temporary_table_find(catalog, task->name);
    if (temporary) {
        temporary->name = NULL;
        return RF_OK;
    }
    store_rows found;
    RF_TRY(store_read(catalog->host, task->arena, FIND_TABLE,
                      STORE_ARGUMENTS(task->database, task->name), &found, task->error));
    if (found.count == 0)
        return statement->if_exists ? RF_OK
                                    : refuse_unknown_table(catalog, task->arena, task->database,
                                                           task->name, task->error);
    if (statement->kind == STATEMENT_DROP_VIEW && !is_view(&found))
        return refuse_table_as_view(task, task->error);
    RF_TRY(store_change(catalog->host, delete_table, task, task->error));
    return loads_remove_unused(task);
}
