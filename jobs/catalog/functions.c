// Finds the function that a name means: a temporary one, then a stored one, then one from the
// plugin folder, and last a built-in.
#include "jobs/catalog/state.h"

#include "udaf/base/suggest.h"
#include "udaf/builtin/absent.h"

#include <stdlib.h>
#include <strings.h>

const char *function_kind_name(const rf_function *function) {
    static const char *const names[] = {[FUNCTION_SCALAR] = "scalar",
                                        [FUNCTION_AGGREGATE] = "aggregate",
                                        [FUNCTION_TABLE] = "table"};
    return names[function_kind_of(function)];
}

const char *overload_text(rf_arena *arena, const char *name, const rf_function *overload) {
    return arena_printf(arena, "%s(%s)%s%s", name, overload->arguments ? overload->arguments : "",
                        overload->returns ? " -> " : "",
                        overload->returns ? overload->returns : "");
}

// Only the names: no library is read until it is used.
static rf_status list_stored(catalog *catalog, rf_error *error) {
    if (catalog->knows_stored)
        return RF_OK;
    store_rows rows;
    RF_TRY(store_read(catalog->host, &catalog->statement_arena,
                      "SELECT DISTINCT db, name FROM functions", NULL, &rows, error));
    catalog->stored = ARENA_ARRAY(&catalog->statement_arena, stored_function, rows.count);
    for (size_t i = 0; i < rows.count; i++)
        catalog->stored[i] =
            (stored_function){store_cell(&rows, i, 0), {.name = store_cell(&rows, i, 1)}};
    catalog->stored_count = rows.count;
    catalog->knows_stored = true;
    return RF_OK;
}

static rf_status add_overloads(rf_arena *arena, const store_rows *rows, size_t row,
                               function_entry *entry, rf_error *error) {
    enum { SYMBOL, OVERLOAD, RESOURCE, LIBRARY };
    const loaded_plugin *plugin;
    entry->resource = store_cell(rows, row, RESOURCE);
    RF_TRY(plugin_load(entry->resource, rows->cells[row * rows->width + LIBRARY], &plugin, error));
    const function_entry *exported = plugin_entry(plugin, store_cell(rows, row, SYMBOL));
    if (!exported)
        return error_set(error, "%s has no %s", entry->resource, store_cell(rows, row, SYMBOL));
    long chosen = strtol(store_cell(rows, row, OVERLOAD), NULL, 10);
    for (size_t i = 0; i < exported->count; i++)
        if (chosen < 0 || (size_t)chosen == i)
            ARENA_APPEND(arena, entry->overloads, entry->count, exported->overloads[i]);
    return RF_OK;
}

static rf_status load_stored(catalog *catalog, stored_function *stored, rf_error *error) {
    function_entry entry = stored->entry;
    store_rows rows;
    RF_TRY(store_read(catalog->host, &catalog->statement_arena,
                      "SELECT symbol, overload, resource, content FROM functions JOIN libraries ON "
                      "hash = library WHERE db = ?1 AND name = ?2 ORDER BY functions.rowid",
                      STORE_ARGUMENTS(stored->database, entry.name), &rows, error));
    rf_status status = rows.count ? RF_OK : error_set(error, "another job has just dropped it");
    for (size_t i = 0; status == RF_OK && i < rows.count; i++)
        status = add_overloads(&catalog->statement_arena, &rows, i, &entry, error);
    if (comm_agree(catalog->host->ranks, status, error) != RF_OK)
        return error_prefix(error, "the function %s.%s: ", stored->database, entry.name);
    stored->entry = entry;
    return RF_OK;
}

rf_status function_look_up(catalog *catalog, const char *database, const char *name,
                           const function_entry **entry, const char **stored_in, rf_error *error) {
    *stored_in = NULL;
    *entry = database ? NULL : registry_find(catalog->host->functions, name);
    if (*entry && (*entry)->resource)
        return RF_OK;
    // Even a built-in's name may be taken, so an unreadable catalog leaves its meaning open.
    if (list_stored(catalog, error) != RF_OK)
        return error_prefix(error, "cannot look up the function %s: ", name);
    for (size_t i = 0; i < catalog->stored_count; i++) {
        stored_function *stored = &catalog->stored[i];
        if (strcasecmp(stored->entry.name, name) != 0 ||
            strcasecmp(stored->database, database ? database : catalog->database) != 0)
            continue;
        *entry = &stored->entry;
        *stored_in = stored->database;
        return stored->entry.count ? RF_OK : load_stored(catalog, stored, error);
    }
    const resource *in_folder = NULL;
    if (!database && resource_find_in_folder(catalog, name, &in_folder, error) != RF_OK)
        return error_prefix(error, "cannot look up the function %s: ", name);
    if (in_folder)
        *entry = plugin_entry(in_folder->plugin, name);
    return RF_OK;
}

static rf_status refuse_unknown(catalog *catalog, const char *database, const char *name,
                                rf_error *error) {
    error_set(error, "unknown function %s%s%s", database ? database : "", database ? "." : "",
              name);
    suggestion nearest = {.wanted = name};
    for (size_t i = 0; i < catalog->stored_count; i++) {
        const stored_function *stored = &catalog->stored[i];
        if (strcasecmp(stored->entry.name, name) == 0)
            return error_hint(error, "did you mean %s.%s?", stored->database, stored->entry.name);
        suggestion_offer(&nearest, stored->entry.name);
    }
    for (size_t i = 0; i < catalog->resource_count; i++) {
        const resource *added = &catalog->resources[i];
        if (!database && plugin_entry(added->plugin, name))
            return error_hint(error, "%s has it: name it with CREATE TEMPORARY FUNCTION %s AS '%s'",
                              added->path, name, name);
        for (size_t j = 0; added->is_from_folder && j < added->plugin->count; j++)
            suggestion_offer(&nearest, added->plugin->entries[j].name);
    }
    const char *engine = database ? NULL : engine_with_absent_function(name);
    if (engine) {
        error_set(error, "%s's function %s is not supported", engine, name);
        return error_hint(error, "--load PLUGIN adds a function of your own");
    }
    size_t count;
    const function_entry *const *entries =
        registry_list(catalog->host->functions, &catalog->statement_arena, &count);
    for (size_t i = 0; i < count; i++)
        suggestion_offer(&nearest, entries[i]->name);
    if (nearest.best)
        return error_hint(error, "did you mean %s?", nearest.best);
    return error_hint(error, "SHOW FUNCTIONS lists them; --load PLUGIN adds your own");
}

rf_status catalog_find_function(catalog *catalog, const char *database, const char *name,
                                const function_entry **entry, rf_error *error) {
    const char *stored_in;
    RF_TRY(function_look_up(catalog, database, name, entry, &stored_in, error));
    return *entry ? RF_OK : refuse_unknown(catalog, database, name, error);
}
