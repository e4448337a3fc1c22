// Runs a caller's statements.
#include "jobs/library/library.h"
#include "jobs/library/result.h"

typedef struct {
    const engine *core;
    rf_output *output; // may be NULL
    int fd;            // that the rows go to in its place; or -1
} row_route;

static rf_status take_rows(void *context, execution *run, const plan *query) {
    row_route *route = context;
    if (route->core->has_later_rows)
        return result_to_output(NULL, run, query);
    return route->fd >= 0 ? result_to_file(&route->fd, run, query)
                          : result_to_output(route->output, run, query);
}

COLLECTIVE static rf_status run_script(rf_engine *engine, const char *sql,
                                       const rf_option *parameters, row_route route) {
    struct engine *core = engine->core;
    rf_error *error = &engine->error;
    rf_arena arena = {0};
    const char *summary;
    rf_status status = result_prepare(route.output, &core->output, &arena, &summary, error);
    if (status == RF_OK)
        status = sql ? library_give_parameters(engine, parameters, &arena)
                     : error_set(error, "the SQL is NULL");
    status = library_agree(engine, status, "rf_engine_query", sql, summary, parameters);
    core->take_rows = take_rows;
    core->rows_context = &route;
    if (status == RF_OK)
        status = engine_run(core, &(sql_script){.text = sql, .first_line = 1}, error);
    core->take_rows = NULL;
    core->output = (output_settings){0};
    arena_release(&arena);
    library_free_tables(engine, false);
    return status;
}

rf_status library_query_to_file(rf_engine *engine, const char *sql, const rf_option *parameters,
                                int fd, rf_failure *failure) {
    library_call call = library_enter(engine, INTERRUPT_CANCELS);
    return library_leave(
        &call, run_script(engine, sql, parameters, (row_route){engine->core, NULL, fd}), failure);
}

rf_status rf_engine_query(rf_engine *engine, const char *sql, const rf_option *parameters,
                          rf_output *output, rf_failure *failure) {
    library_call call = library_enter(engine, INTERRUPT_CANCELS);
    rf_status status = run_script(engine, sql, parameters, (row_route){engine->core, output, -1});
    return library_leave(&call, result_finish(output, status, &engine->error), failure);
}
