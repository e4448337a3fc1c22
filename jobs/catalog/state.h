// The inside of a catalog, and its statements, by the file that runs them.
#pragma once

#include "jobs/catalog/catalog.h"
#include "jobs/catalog/store.h"
#include "jobs/sql/ast.h"
#include "jobs/sql/names.h"
#include "partition/partition_names.h"
#include "runtime/output/folder_draft.h"
#include "udaf/base/name_index.h"
#include "udaf/plugin/loader.h"

typedef struct {
    const char *name; // NULL once it is dropped
    catalog_table table;
    bool takes_loads; // CREATE TABLE made it
} temporary_table;

// A plugin that this engine has loaded.
typedef struct {
    const char *path;
    rf_text library;
    const loaded_plugin *plugin;
    bool is_from_folder;
} resource;

// What one CREATE TEMPORARY FUNCTION, or one function of a --load, gave a name.
typedef struct {
    function_entry entry;
    const char *signature; // "(STRING, BIGINT)"; empty for all of the symbol's overloads
} temporary_function;

// All that one name has been given.
typedef struct {
    temporary_function *items;
    size_t count;
} temporary_functions;

typedef struct {
    const char *database;
    function_entry entry; // without overloads until it is used
} stored_function;

typedef struct view_home {
    const char *database, *base_folder;
} view_home;

struct catalog {
    catalog_host *host;
    rf_arena arena;
    const char *database;  // the current one
    const view_home *view; // the stored one that is being bound, if any
    view_home own_home;    // the engine's, meanwhile
    temporary_table *tables;
    size_t table_count;
    temporary_functions *functions;
    size_t function_count;
    name_index table_names, function_names; // number the two lists
    resource *resources;
    size_t resource_count;
    bool has_searched_folder;
    folder_draft temporary_files; // the rows that were inserted into temporary tables
    struct cached_table *caches;

    // As of this statement.
    rf_arena statement_arena;
    stored_function *stored;
    size_t stored_count;
    bool knows_stored;
    store_rows *stored_tables; // a statement sees one state of each, however often it asks
    name_index stored_table_names;
    name_index asked_for; // the table_key of each table that a query has named
    int readers_file;     // holds the loads that it reads; 0 until then
};

// One statement being run.
typedef struct {
    catalog *catalog;
    rf_arena *arena;
    const ast_statement *statement;
    const char *database, *name; // in lower case; the current database unless another is named
    const plan *rows;
    rf_error *error;
} catalog_task;

// ---- catalog.c ----

// The absolute form of a path, or of the working folder for NULL.
const char *path_from_root(rf_arena *arena, const char *path);

// ---- databases.c ----

COLLECTIVE MUST_CHECK rf_status database_check(catalog *catalog, rf_arena *arena, const char *name,
                                               rf_error *error);
MUST_CHECK rf_status database_check_in(store *store, const char *name);
rf_status create_database(catalog_task *task);
rf_status drop_database(catalog_task *task);
rf_status use_database(catalog_task *task);

// ---- resources.c ----

// The result lasts until the next resource is added.
COLLECTIVE MUST_CHECK rf_status resource_add(catalog *catalog, const char *path,
                                             const char *base_folder, const resource **added,
                                             rf_error *error);
// The plugin of the folder that exports the symbol, or NULL.
COLLECTIVE MUST_CHECK rf_status resource_find_in_folder(catalog *catalog, const char *symbol,
                                                        const resource **found, rf_error *error);
const function_entry *plugin_entry(const loaded_plugin *plugin, const char *symbol);

// ---- functions.c ----

// The function that a name means, or NULL; and its database if it is stored.
COLLECTIVE MUST_CHECK rf_status function_look_up(catalog *catalog, const char *database,
                                                 const char *name, const function_entry **entry,
                                                 const char **stored_in, rf_error *error);
const char *function_kind_name(const rf_function *function);
// As in "add(a BIGINT, b BIGINT) -> BIGINT".
const char *overload_text(rf_arena *arena, const char *name, const rf_function *overload);

// ---- define_function.c ----

void temporary_function_add(catalog *catalog, const function_entry *entry, const char *signature);
rf_status create_function(catalog_task *task);
rf_status drop_function(catalog_task *task);

// ---- tables.c ----

temporary_table *temporary_table_find(const catalog *catalog, const char *name);
// Tells apart all tables, temporary and stored. `database` may be NULL.
const char *table_key(const catalog *catalog, rf_arena *arena, const char *database,
                      const char *name);
// As catalog_find_table, but it looks past a cache.
COLLECTIVE MUST_CHECK rf_status table_find(catalog *catalog, rf_arena *arena, const char *database,
                                           const char *name, const catalog_table **table,
                                           rf_error *error);
// The task's stored table, which is NULL if there is none.
COLLECTIVE MUST_CHECK rf_status stored_table_find(const catalog_task *task,
                                                  const catalog_table **table);
MUST_CHECK rf_status stored_table_find_in(store *store, const catalog_task *task,
                                          const catalog_table **table);
COLLECTIVE rf_status refuse_unknown_table(catalog *catalog, rf_arena *arena, const char *database,
                                          const char *name, rf_error *error);
// The stored options that are for writing, and not for the format's reader.
#define COMPRESSION_OPTION "compression"
#define OVERWRITE_MODE_OPTION "overwrite_mode"

// ---- define_table.c ----

// It is RF_OK under IF NOT EXISTS.
rf_status refuse_existing_table(const catalog_task *task, rf_error *error);
rf_status create_table(catalog_task *task);
rf_status create_temporary_table(const catalog_task *task, const catalog_table *table);
// A view keeps its statement in place of a path, and its parameters in place of options.
COLLECTIVE rf_status create_stored_table(catalog_task *task, const catalog_table *table);
// `is_made` stays false where IF NOT EXISTS has met a table.
MUST_CHECK rf_status stored_table_insert(store *store, const catalog_task *task,
                                         const catalog_table *table, bool *is_made);
rf_status rename_table(catalog_task *task);
rf_status drop_table(catalog_task *task);

// ---- views.c ----

rf_status create_view(catalog_task *task);
MUST_CHECK rf_status stored_view_read(rf_arena *arena, const char *name, const table_spec *stored,
                                      catalog_table *view, rf_error *error);

// ---- table_format.c ----

// All but its base folder. It may lack columns.
MUST_CHECK rf_status table_from(rf_arena *arena, const ast_table_definition *definition,
                                catalog_table *table, rf_error *error);
// As in "`a` INT, `b` STRING"; NULL without columns.
const char *schema_text(rf_arena *arena, const rf_column *columns, size_t count);
const char *table_format_name(const catalog_table *table); // hive, csv, json, parquet or view
// One that declares its columns may have no files, unless a glob should match some.
bool table_may_be_empty(const catalog_table *table);
// The last value given, or NULL.
const char *table_option_value(const table_spec *spec, const char *name);

// ---- table_writing.c ----

// How the table's files are written, so that they read back.
MUST_CHECK rf_status table_output(const catalog *catalog, const catalog_table *table,
                                  output_settings *output, rf_error *error);

// ---- partitions.c ----

// The columns of a table of files: its fields, and then its partition keys.
typedef struct {
    rf_column *items;
    size_t count, key_count;
} table_columns;

static inline const rf_column *keys_of(const table_columns *columns) {
    return columns->items + columns->count - columns->key_count;
}

// Those that were declared or, failing that, those of its files.
COLLECTIVE MUST_CHECK rf_status table_columns_find(const catalog_task *task,
                                                   const catalog_table *table,
                                                   table_columns *columns);

// The statement's PARTITION clause.
typedef struct {
    partition_choice choice;
    const rf_value *values; // of the keys that `choice` has fixed
    const char *name;       // of the partition, if all keys are fixed; "" without keys; else NULL
} partition_clause;

MUST_CHECK rf_status partition_clause_read(const catalog_task *task, const rf_column *keys,
                                           size_t key_count, partition_clause *clause,
                                           rf_error *error);
// The names of the partitions that have files in the folder, in byte order.
MUST_CHECK rf_status partitions_in_folder(rf_arena *arena, const char *folder, name_index *names,
                                          rf_error *error);
COLLECTIVE MUST_CHECK rf_status table_partitions(const catalog_task *task, name_index *names);

// ---- insert.c ----

rf_status insert_into_table(catalog_task *task);
rf_status create_table_as(catalog_task *task);
rf_status insert_into_directory(catalog_task *task);

// ---- cache.c ----

// NULL unless the table is cached. The key is a table_key.
const plan *cache_find(const catalog *catalog, const char *key);
// The table's rows have changed, and so have those of the caches that read it.
void caches_outdate(catalog *catalog, const char *key);
void caches_outdate_database(catalog *catalog, const char *database);
COLLECTIVE MUST_CHECK rf_status caches_outdate_folder(catalog_task *task, const char *folder);
void caches_forget(catalog *catalog, const char *key); // NULL for all
rf_status cache_table(catalog_task *task);
rf_status uncache_table(catalog_task *task);
rf_status refresh_table(catalog_task *task);

// ---- load_data.c ----

// Gives a temporary table more files, in place of those in the `replaced` partitions, if any.
void temporary_table_add(catalog *catalog, temporary_table *temporary, const char *const *paths,
                         size_t count, const partition_choice *replaced);
rf_status load_data(catalog_task *task);

// ---- loads.c ----

const char *loads_folder(rf_arena *arena);
// Takes the loads in these partitions from the task's table. It fails on one that came after
// `last`.
MUST_CHECK rf_status loads_delete(store *store, const catalog_task *task,
                                  const partition_choice *replaced, int64_t last);
// Adds a load of one partition to the task's table, and gives the folder for its files, which is
// not made yet.
MUST_CHECK rf_status load_add(store *store, const catalog_task *task, const char *partition,
                              const char **folder);
const char *load_folder(rf_arena *arena, const char *id);
// Keeps the loads with these ids, and those between, from being removed until the statement ends.
// It is too late for one that the catalog has ceased to name, so look again afterwards.
void loads_hold(catalog *catalog, int64_t first, int64_t last);
void loads_release(catalog *catalog);
// Removes the copies that no table has any more, and no statement holds.
COLLECTIVE rf_status loads_remove_unused(catalog_task *task);

// ---- show.c ----

// Leaves `rows` NULL if the `system` database has no such table.
COLLECTIVE MUST_CHECK rf_status system_table(catalog *catalog, rf_arena *arena, const char *name,
                                             const plan **rows, rf_error *error);
rf_status show_functions(catalog_task *task);
rf_status show_databases(catalog_task *task);
rf_status show_partitions(catalog_task *task);
rf_status show_tables(catalog_task *task);
rf_status describe_function(catalog_task *task);
