// CREATE DATABASE, DROP DATABASE and USE. `default` and `system` always exist.
#include "jobs/catalog/state.h"

static const char FIND_DATABASE[] = "SELECT 1 FROM databases WHERE name = ?1";

static bool is_built_in(const char *name) {
    return strcmp(name, "default") == 0 || strcmp(name, "system") == 0;
}

static rf_status refuse_unknown(const char *name, rf_error *error) {
    error_set(error, "unknown database %s", name);
    return error_hint(error, "SHOW DATABASES lists them, and CREATE DATABASE makes one");
}

rf_status database_check(catalog *catalog, rf_arena *arena, const char *name, rf_error *error) {
    if (is_built_in(name))
        return RF_OK;
    store_rows found;
    RF_TRY(store_read(catalog->host, arena, FIND_DATABASE, STORE_ARGUMENTS(name), &found, error));
    return found.count ? RF_OK : refuse_unknown(name, error);
}

rf_status database_check_in(store *store, const char *name) {
    if (strcmp(name, "system") == 0)
        return error_set(store->error, "the system database cannot be changed");
    store_rows found;
    RF_TRY(store_run(store, FIND_DATABASE, STORE_ARGUMENTS(name), &found));
    return found.count ? RF_OK : refuse_unknown(name, store->error);
}

static rf_status insert_database(store *store, const void *context) {
    const catalog_task *task = context;
    store_rows found;
    RF_TRY(store_run(store, FIND_DATABASE, STORE_ARGUMENTS(task->name), &found));
    if (found.count == 0 && !is_built_in(task->name))
        return store_run(store, "INSERT INTO databases VALUES (?1)", STORE_ARGUMENTS(task->name),
                         NULL);
    if (task->statement->if_not_exists)
        return RF_OK;
    error_set(store->error, "the database %s exists already", task->name);
    return error_hint(store->error, "use CREATE DATABASE IF NOT EXISTS");
}

rf_status create_database(catalog_task *task) {
    return store_change(task->catalog->host, insert_database, task, task->error);
}

static rf_status delete_database(store *store, const void *context) {
    const catalog_task *task = context;
    store_rows found;
    RF_TRY(store_run(store, FIND_DATABASE, STORE_ARGUMENTS(task->name), &found));
    if (found.count == 0)
        return task->statement->if_exists ? RF_OK : refuse_unknown(task->name, store->error);
    RF_TRY(store_run(
        store,
        "SELECT name FROM tables WHERE db = ?1 UNION SELECT name FROM functions WHERE db = ?1",
        STORE_ARGUMENTS(task->name), &found));
    if (found.count > 0 && !task->statement->cascade) {
        error_set(store->error, "the database %s still holds %s", task->name,
                  store_cell(&found, 0, 0));
        return error_hint(store->error, "add CASCADE to drop its tables and functions too");
    }
    return store_run(store, "DELETE FROM databases WHERE name = ?1", STORE_ARGUMENTS(task->name),
                     NULL);
}

rf_status drop_database(catalog_task *task) {
    catalog *catalog = task->catalog;
    if (is_built_in(task->name))
        return error_set(task->error, "the %s database cannot be dropped", task->name);
    RF_TRY(store_change(catalog->host, delete_database, task, task->error));
    if (strcmp(catalog->database, task->name) == 0)
        catalog->database = "default";
    caches_outdate_database(catalog, task->name);
    return loads_remove_unused(task);
}

rf_status use_database(catalog_task *task) {
    RF_TRY(database_check(task->catalog, task->arena, task->name, task->error));
    task->catalog->database = arena_string(&task->catalog->arena, task->name);
    return RF_OK;
}
