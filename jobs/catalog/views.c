// Views. A stored one is kept as its statement, with the values that its parameters had and the
// database that was current, and is parsed anew for each query.
#include "jobs/catalog/state.h"

#include "jobs/sql/parser.h"

// The options of a stored view: first its database, then each piece of text that held a parameter.
typedef struct {
    const catalog_host *host;
    table_option *options;
    size_t count;
} view_record;

static rf_status record_expansion(const void *context, rf_arena *arena, const char *text,
                                  const char **expanded, rf_error *error) {
    view_record *record = *(view_record *const *)context;
    RF_TRY(record->host->parameters.expand(record->host->parameters.context, arena, text, expanded,
                                           error));
    if (strcmp(text, *expanded) != 0)
        ARENA_APPEND(arena, record->options, record->count,
                     (table_option){arena_string(arena, text), *expanded});
    return RF_OK;
}

static rf_status replay_expansion(const void *context, rf_arena *arena, const char *text,
                                  const char **expanded, rf_error *error) {
    (void)error;
    const table_spec *stored = context;
    *expanded = arena_string(arena, text);
    for (size_t i = 1; i < stored->option_count; i++)
        if (strcmp(stored->options[i].name, text) == 0)
            *expanded = stored->options[i].value;
    return RF_OK;
}

static rf_status parse_view(rf_arena *arena, const char *name, const char *text,
                            const parameter_source *parameters, const ast_query **query,
                            rf_error *error) {
    sql_script *script = ARENA_NEW(arena, sql_script);
    *script = (sql_script){text, arena_printf(arena, "view %s", name), 1};
    const ast_statement *statement;
    RF_TRY(sql_parse_next(arena, script, &(size_t){0}, parameters, &statement, error));
    *query = statement ? statement->query : NULL;
    return *query ? RF_OK : error_set(error, "the stored view %s is damaged", name);
}

rf_status stored_view_read(rf_arena *arena, const char *name, const table_spec *stored,
                           catalog_table *view, rf_error *error) {
    view_home home = {stored->options[0].value, stored->base_folder};
    view->kind = TABLE_VIEW;
    view->home = arena_copy(arena, &home, sizeof home);
    return parse_view(arena, name, stored->paths[0], &(parameter_source){replay_expansion, stored},
                      &view->view, error);
}

const view_home *catalog_enter(catalog *catalog, const view_home *home) {
    const view_home *outer = catalog->view;
    if (!outer)
        catalog->own_home = (view_home){catalog->database, catalog->host->base_folder};
    catalog->view = home;
    catalog->database = (home ? home : &catalog->own_home)->database;
    catalog->host->base_folder = (home ? home : &catalog->own_home)->base_folder;
    return outer;
}

static rf_status check_names(catalog_task *task, const ast_query *query) {
    catalog *catalog = task->catalog;
    catalog_host *host = catalog->host;
    view_home home = {catalog->database, host->base_folder};
    catalog_enter(catalog, &home);
    rf_status status = host->check_query((void *)host->parameters.context, query, task->error);
    catalog_enter(catalog, NULL);
    return status;
}

rf_status create_view(catalog_task *task) {
    const ast_statement *statement = task->statement;
    if (statement->temporary)
        return create_temporary_table(
            task, &(catalog_table){.kind = TABLE_VIEW, .view = statement->query});
    RF_TRY(check_names(task, statement->query));
    view_record record = {.host = task->catalog->host};
    ARENA_APPEND(task->arena, record.options, record.count,
                 (table_option){"database", task->catalog->database});
    const char *text = arena_text(task->arena, span_text(statement->span)).data;
    const ast_query *query;
    RF_TRY(parse_view(task->arena, task->name, text,
                      &(parameter_source){record_expansion, &(view_record *){&record}}, &query,
                      task->error));
    return create_stored_table(
        task,
        &(catalog_table){TABLE_VIEW,
                         {.base_folder = record.host->base_folder, record.options, record.count},
                         .location = text});
}
