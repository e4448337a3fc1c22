// A catalog's life, and the way of each statement to the code that runs it.
#include "jobs/catalog/state.h"

#include "udaf/base/files.h"
#include "udaf/base/memory.h"
#include "udaf/text/ascii.h"

#include <limits.h>
#include <unistd.h>

catalog *catalog_new(catalog_host *host) {
    catalog *made = NEW(catalog);
    made->host = host;
    made->database = "default";
    return made;
}

void catalog_free(catalog *catalog) {
    if (!catalog)
        return;
    loads_release(catalog);
    caches_forget(catalog, NULL);
    folder_draft_close(&catalog->temporary_files);
    arena_release(&catalog->statement_arena);
    arena_release(&catalog->arena);
    memory_free(catalog);
}

void catalog_refresh(catalog *catalog) {
    arena_reset(&catalog->statement_arena);
    catalog->stored_count = 0;
    catalog->knows_stored = false;
    catalog->stored_tables = NULL;
    catalog->stored_table_names = catalog->asked_for = (name_index){0};
    loads_release(catalog);
}

const char *path_from_root(rf_arena *arena, const char *path) {
    char working[PATH_MAX];
    const char *folder = arena_string(arena, getcwd(working, sizeof working) ? working : ".");
    return path ? path_join(arena, folder, path) : folder;
}

static rf_status add_plugin(catalog_task *task) {
    const resource *added;
    return resource_add(task->catalog, task->statement->path, task->catalog->host->base_folder,
                        &added, task->error);
}

rf_status catalog_run(catalog *catalog, rf_arena *arena, const ast_statement *statement,
                      const plan **rows, rf_error *error) {
    static rf_status (*const runners[])(catalog_task *) = {
        [STATEMENT_ADD_PLUGIN] = add_plugin,
        [STATEMENT_CREATE_FUNCTION] = create_function,
        [STATEMENT_DROP_FUNCTION] = drop_function,
        [STATEMENT_SHOW_FUNCTIONS] = show_functions,
        [STATEMENT_DESCRIBE_FUNCTION] = describe_function,
        [STATEMENT_CREATE_DATABASE] = create_database,
        [STATEMENT_DROP_DATABASE] = drop_database,
        [STATEMENT_SHOW_DATABASES] = show_databases,
        [STATEMENT_USE] = use_database,
        [STATEMENT_CREATE_TABLE] = create_table,
        [STATEMENT_CREATE_VIEW] = create_view,
        [STATEMENT_RENAME_TABLE] = rename_table,
        [STATEMENT_DROP_TABLE] = drop_table,
        [STATEMENT_DROP_VIEW] = drop_table,
        [STATEMENT_SHOW_TABLES] = show_tables,
        [STATEMENT_LOAD_DATA] = load_data,
        [STATEMENT_SHOW_PARTITIONS] = show_partitions,
        [STATEMENT_CREATE_TABLE_AS] = create_table_as,
        [STATEMENT_INSERT] = insert_into_table,
        [STATEMENT_INSERT_DIRECTORY] = insert_into_directory,
        [STATEMENT_CACHE] = cache_table,
        [STATEMENT_UNCACHE] = uncache_table,
        [STATEMENT_REFRESH] = refresh_table,
    };
    const ast_name *name = &statement->name;
    catalog_task task = {.catalog = catalog,
                         .arena = arena,
                         .statement = statement,
                         .database = name->database ? name_in_lower_case(arena, name->database)
                                                    : catalog->database,
                         .name = name->name ? name_in_lower_case(arena, name->name) : NULL,
                         .error = error};
    catalog_refresh(catalog);
    rf_status status =
        statement->temporary && name->database
            ? error_set(error, "a temporary name cannot have a database: leave out '%s.'",
                        name->database)
            : runners[statement->kind](&task);
    catalog_refresh(catalog);
    *rows = task.rows;
    // A list of overloads, or a query's own error, says more than a caret under the statement
    // would.
    bool is_told =
        error->detail[0] || (statement->query && statement->kind != STATEMENT_CREATE_VIEW);
    return status != RF_FAILED || is_told ? status : span_locate(statement->span, error);
}
