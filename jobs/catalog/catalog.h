// What names mean: the engine's temporary tables, views and functions, and the stored ones.
#pragma once

#include "jobs/catalog/host.h"

typedef struct catalog catalog;

// Touches no file until a name needs it.
catalog *catalog_new(catalog_host *host);
void catalog_free(catalog *catalog);

// Call between statements: it forgets the stored functions and tables it has seen, which another
// job may have replaced. Until the next call, finding one again gives the same and does not
// communicate, and a table's loaded files stay.
void catalog_refresh(catalog *catalog);

typedef enum { TABLE_FILES, TABLE_STREAM, TABLE_VIEW, TABLE_ROWS } table_kind;

typedef struct {
    table_kind kind;
    table_spec spec;              // files or a stream
    const struct ast_query *view; // a temporary one lives in the engine's arena
    const struct view_home *home; // of a stored view
    const plan *rows;             // a PLAN_VALUES, such as system.functions

    // Of one that CREATE TABLE made. The strings may be NULL.
    const char *location, *compression, *overwrite_mode;
    uint64_t definition; // a stored one's hash, which leaves out its loads
    int64_t last_load;
} catalog_table;

// A temporary table or view. All that it points to must last as long as the engine.
void catalog_declare(catalog *catalog, const char *name, const catalog_table *table);

// --load and `plugins:`: registers all that the plugin exports.
COLLECTIVE MUST_CHECK rf_status catalog_load_plugin(catalog *catalog, const char *path,
                                                    rf_error *error);

// Once an engine. A file that does not load is an error, since it may define any name or reader.
COLLECTIVE MUST_CHECK rf_status catalog_load_plugin_folder(catalog *catalog, rf_error *error);

// `database` may be NULL. An unknown name is an error with a suggestion.
COLLECTIVE MUST_CHECK rf_status catalog_find_table(catalog *catalog, rf_arena *arena,
                                                   const char *database, const char *name,
                                                   const catalog_table **table, rf_error *error);
COLLECTIVE MUST_CHECK rf_status catalog_find_function(catalog *catalog, const char *database,
                                                      const char *name,
                                                      const function_entry **entry,
                                                      rf_error *error);

// A stored view sees the database and folder in which it was made, and no temporary table. Gives
// the home to enter again afterwards. NULL stands for the engine's own.
const struct view_home *catalog_enter(catalog *catalog, const struct view_home *home);

// Fills the cached tables again whose rows a statement has outdated. One that fails is uncached.
COLLECTIVE void catalog_refill_caches(catalog *catalog);

// What INSERT OVERWRITE DIRECTORY would write.
struct ast_statement;
MUST_CHECK rf_status catalog_directory_output(const catalog *catalog, rf_arena *arena,
                                              const struct ast_statement *statement,
                                              output_settings *output, rf_error *error);

// Whether the statement names a temporary table without a LOCATION.
bool catalog_keeps_rows_privately(const catalog *catalog, const struct ast_statement *statement);

// Runs CREATE, INSERT, DROP, SHOW and the like. `rows` is set to a PLAN_VALUES if the statement has
// any.
COLLECTIVE MUST_CHECK rf_status catalog_run(catalog *catalog, rf_arena *arena,
                                            const struct ast_statement *statement,
                                            const plan **rows, rf_error *error);
