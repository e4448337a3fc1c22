#include "jobs/engine/binding.h"

#include "jobs/catalog/catalog.h"

#include <strings.h>

static engine *engine_of(void *owner) { return *(engine **)owner; }

static rf_status find_table(void *owner, rf_arena *arena, ast_name name, named_table *table,
                            rf_error *error) {
    const plan *input = engine_of(owner)->fold_input;
    if (input && !name.database && strcasecmp(name.name, "input") == 0) {
        *table = (named_table){.rows = input};
        return RF_OK;
    }
    const catalog_table *found;
    RF_TRY(catalog_find_table(engine_of(owner)->catalog, arena, name.database, name.name, &found,
                              error));
    // A stored view is parsed anew each time, from text that stays.
    *table = (named_table){found->kind == TABLE_FILES ? &found->spec : NULL,
                           found->kind == TABLE_STREAM ? &found->spec : NULL,
                           found->rows,
                           found->view,
                           found->home ? (const void *)found->spec.paths[0] : found->view,
                           found->home};
    return RF_OK;
}

static rf_status find_function(void *owner, ast_name name, const function_entry **entry,
                               rf_error *error) {
    return catalog_find_function(engine_of(owner)->catalog, name.database, name.name, entry, error);
}

static rf_status find_readers(void *owner, rf_error *error) {
    return catalog_load_plugin_folder(engine_of(owner)->catalog, error);
}

static const char *enter(void *owner, const void *home) {
    catalog_enter(engine_of(owner)->catalog, home);
    return engine_of(owner)->host.base_folder;
}

sql_host engine_as_host(engine **owner) {
    const struct view_home *home = catalog_enter((*owner)->catalog, NULL);
    catalog_enter((*owner)->catalog, home);
    return (sql_host){.home = home,
                      .context = (void *)owner,
                      .ranks = (*owner)->ranks,
                      .builtins = (*owner)->functions,
                      .temp_folder = (*owner)->run.temp_folder,
                      .find_table = find_table,
                      .find_function = find_function,
                      .find_readers = find_readers,
                      .enter = enter};
}
