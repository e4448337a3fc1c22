#include "jobs/engine/binding.h"

#include "jobs/catalog/catalog.h"

static session *session_of(void *owner) { return *(session **)owner; }

static rf_status find_table(void *owner, rf_arena *arena, ast_name name, named_table *table,
                            rf_error *error) {
    const catalog_table *found;
    RF_TRY(catalog_find_table(session_of(owner)->catalog, arena, name.database, name.name, &found,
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
    return catalog_find_function(session_of(owner)->catalog, name.database, name.name, entry,
                                 error);
}

static const char *enter(void *owner, const void *home) {
    catalog_enter(session_of(owner)->catalog, home);
    return session_of(owner)->base_folder;
}

static rf_status share(void *owner, fact_producer produce, void *data, rf_bytes *fact,
                       rf_error *error) {
    return session_share(session_of(owner), produce, data, fact, error);
}

sql_host session_as_host(session **owner) {
    const struct view_home *home = catalog_enter((*owner)->catalog, NULL);
    catalog_enter((*owner)->catalog, home);
    return (sql_host){.home = home,
                      .context = (void *)owner,
                      .ranks = (*owner)->ranks,
                      .builtins = (*owner)->functions,
                      .temp_folder = (*owner)->run.temp_folder,
                      .find_table = find_table,
                      .find_function = find_function,
                      .enter = enter,
                      .share = share};
}
