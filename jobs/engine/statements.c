// Runs a script's statements in turn.
#include "jobs/catalog/catalog.h"
#include "jobs/engine/query.h"
#include "jobs/engine/settings.h"
#include "jobs/sql/parser.h"
#include "jobs/sql/plan/explain.h"
#include "jobs/sql/plan/nodes.h"
#include "udaf/base/name_index.h"

// A script that is being gone through.
typedef struct {
    engine *engine;
    const sql_script *script;
    size_t offset;
    size_t statement_count;
    size_t last_start, last_rows_start; // of the last statement, and the last one that has rows
    bool has_rows;
    const char *output_path; // as the guard gave it
    // Its text and statements. If it defines anything they last as long as the engine, since a view
    // may point into them.
    rf_arena arena;
    bool defines;
    name_index written; // the tables that statements write rows to
    rf_arena scratch;
    rf_error *error;
} script_run;

static bool has_rows(const ast_statement *statement) {
    switch (statement->kind) {
    case STATEMENT_QUERY:
    case STATEMENT_DESCRIBE:
    case STATEMENT_EXPLAIN:
    case STATEMENT_SHOW_FUNCTIONS:
    case STATEMENT_DESCRIBE_FUNCTION:
    case STATEMENT_SHOW_DATABASES:
    case STATEMENT_SHOW_TABLES:
    case STATEMENT_SHOW_PARTITIONS:
        return true;
    default:
        return statement->kind == STATEMENT_SET && !statement->value;
    }
}

static bool fills_table(const ast_statement *statement) {
    return statement->kind == STATEMENT_INSERT || statement->kind == STATEMENT_CREATE_TABLE_AS;
}

static rf_status set_parameter(engine *engine, const ast_statement *statement, rf_error *error) {
    return engine_set_parameter(engine, statement->name.name, statement->value, error) == RF_OK
               ? RF_OK
               : span_locate(statement->span, error);
}

// `trial` stands in for the engine, so that the script's SETs can be tried out.
static rf_status read_through(script_run *run, engine *trial) {
    const engine *real = run->engine;
    for (size_t i = 0; i < real->parameter_count; i++)
        RF_TRY(engine_set_parameter(
            trial, arena_printf(&run->scratch, "hivevar:%s", real->parameters[i].name),
            real->parameters[i].value, run->error));
    trial->given_count = real->given_count;
    trial->given = arena_copy(&trial->arena, real->given, real->given_count * sizeof(parameter));
    const ast_statement *statement;
    for (size_t offset = 0;;) {
        arena_reset(&run->scratch);
        RF_TRY(sql_parse_next(&run->scratch, run->script, &offset,
                              &(parameter_source){real->host.parameters.expand, trial}, &statement,
                              run->error));
        if (!statement)
            return RF_OK;
        run->statement_count++;
        run->last_start = statement->span.start;
        run->has_rows |= has_rows(statement);
        run->defines |= !has_rows(statement) && statement->kind != STATEMENT_INSERT &&
                        statement->kind != STATEMENT_INSERT_DIRECTORY;
        if (fills_table(statement) && !statement->temporary)
            name_add(&run->written, &run->arena,
                     arena_text(&run->arena, text_of(statement->name.name)));
        if (has_rows(statement))
            run->last_rows_start = statement->span.start;
        else if (statement->kind == STATEMENT_SET)
            RF_TRY(set_parameter(trial, statement, run->error));
    }
}

// Before any statement runs, so that none of them reads what a later one will overwrite.
static rf_status claim_output(void *context, rf_bytes *unused, rf_error *error) {
    (void)unused;
    script_run *run = context;
    RF_TRY(output_check(&run->engine->output, error));
    guard_begin_statement(&run->engine->guard, run->last_rows_start != run->last_start);
    return guard_write(&run->engine->guard, &run->output_path, WRITE_OUTPUT, 0, error);
}

// Checks the whole script's syntax and parameters.
static rf_status open_script(script_run *run, const sql_script *script) {
    rf_arena *arena = &run->arena;
    sql_script kept = {arena_string(arena, script->text),
                       script->file ? arena_string(arena, script->file) : NULL, script->first_line};
    run->script = arena_copy(arena, &kept, sizeof kept);
    engine trial = {0};
    rf_status status = read_through(run, &trial);
    arena_release(&trial.arena);
    RF_TRY(status);
    run->output_path = run->engine->output.path;
    return run->output_path && run->has_rows
               ? comm_share(run->engine->ranks, claim_output, run, NULL, run->error)
               : RF_OK;
}

static rf_status next_statement(script_run *run, const ast_statement **statement) {
    arena_reset(&run->scratch);
    catalog_refresh(run->engine->catalog);
    run->engine->context.memory.was_refused = false;
    RF_TRY(sql_parse_next(&run->arena, run->script, &run->offset, &run->engine->host.parameters,
                          statement, run->error));
    guard_begin_statement(&run->engine->guard,
                          *statement && (*statement)->span.start != run->last_start);
    return RF_OK;
}

static output_settings choose_output(const script_run *run, const ast_statement *statement) {
    output_settings output = run->engine->output;
    output.path = statement->span.start == run->last_rows_start ? run->output_path : NULL;
    return output;
}

static rf_status show_parameters(script_run *run, const char *name, const output_settings *output) {
    const engine *engine = run->engine;
    parameter asked = {.name = name};
    if (name)
        RF_TRY(engine_parameter(engine, name, &asked.value, run->error));
    const parameter *shown = name ? &asked : engine->parameters;
    size_t count = name ? 1 : engine->parameter_count;
    rf_value *cells = ARENA_ARRAY(&run->scratch, rf_value, 2 * count);
    for (size_t i = 0; i < count; i++) {
        cells[2 * i].text = arena_text(&run->scratch, text_of(shown[i].name));
        cells[2 * i + 1].text = arena_text(&run->scratch, text_of(shown[i].value));
    }
    const plan *rows =
        node_text_rows(&run->scratch, (const char *const[]){"key", "value"}, 2, cells, count);
    return rows_write(run->engine, rows, output, run->error);
}

static rf_status run_statement(script_run *run, const ast_statement *statement) {
    engine *engine = run->engine;
    const char *name = statement->name.name;
    output_settings output = choose_output(run, statement);
    engine->has_later_rows = statement->span.start != run->last_rows_start;
    if (statement->query)
        catalog_refill_caches(engine->catalog);
    switch (statement->kind) {
    case STATEMENT_QUERY:
        return query_write(engine, statement->query, &output, run->error);
    case STATEMENT_DESCRIBE:
        return query_inspect(engine, statement->query, plan_describe, &output, run->error);
    case STATEMENT_EXPLAIN:
        return query_inspect(engine, statement->query, plan_explain, &output, run->error);
    case STATEMENT_SET:
        if (!statement->value)
            return show_parameters(run, name, &output);
        if (setting_is_tuning(name))
            notice("SET %s tunes nothing here, and is passed over", name);
        return set_parameter(engine, statement, run->error);
    case STATEMENT_UPKEEP:
        notice("%.*s is passed over: each query lists and reads its files anew",
               TEXT_ARGS(span_text(statement->span)));
        return RF_OK;
    default:
        break;
    }
    const plan *rows = NULL;
    RF_TRY(catalog_run(engine->catalog, &run->scratch, statement, &rows, run->error));
    return rows ? rows_write(engine, rows, &output, run->error) : RF_OK;
}

static void release_arena(void *arena) { arena_release(arena); }

static rf_status finish(script_run *run, rf_status status) {
    rf_arena *lasting = &run->engine->arena;
    arena_release(&run->scratch);
    catalog_refresh(run->engine->catalog);
    if (run->defines)
        arena_defer(lasting, release_arena, arena_copy(lasting, &run->arena, sizeof run->arena));
    else
        arena_release(&run->arena);
    status = status == STATUS_ENOUGH ? RF_OK : status; // the reader has closed the pipe
    status = guard_end_script(&run->engine->guard, status, run->error);
    return run->statement_count > 1 ? comm_agree(run->engine->ranks, status, run->error) : status;
}

static bool writes_rows(const ast_statement *statement) {
    return statement->kind == STATEMENT_INSERT_DIRECTORY || fills_table(statement);
}

// Later queries can go on as if the statement had made a view.
static void declare_as_view(engine *engine, const ast_statement *statement) {
    catalog_declare(engine->catalog, statement->name.name,
                    &(catalog_table){TABLE_VIEW, .view = statement->query});
}

// Whether it makes, drops or loads a stored table that the script writes to, or a database that may
// hold one.
static bool concerns_written_table(const script_run *run, const ast_statement *statement) {
    switch (statement->kind) {
    case STATEMENT_CREATE_DATABASE:
    case STATEMENT_DROP_DATABASE:
    case STATEMENT_RENAME_TABLE:
        return run->written.count > 0;
    case STATEMENT_CREATE_TABLE:
    case STATEMENT_DROP_TABLE:
    case STATEMENT_LOAD_DATA:
        return !statement->temporary &&
               !catalog_keeps_rows_privately(run->engine->catalog, statement) &&
               name_is_known(&run->written, text_of(statement->name.name));
    default:
        return false;
    }
}

// For a job whose last query is only being tried out: it prints no rows, and writes none that last.
static rf_status run_definition(script_run *run, const ast_statement *statement) {
    bool lasts =
        statement->kind == STATEMENT_INSERT
            ? !catalog_keeps_rows_privately(run->engine->catalog, statement)
            : writes_rows(statement) && (!statement->temporary || statement->table.location);
    if (lasts && statement->kind == STATEMENT_CREATE_TABLE_AS && !statement->name.database)
        declare_as_view(run->engine, statement);
    if (lasts || has_rows(statement))
        return RF_OK;
    if (!concerns_written_table(run, statement))
        return run_statement(run, statement);
    // Its rows will not be written again, so those that it has must stay.
    ast_statement unless_there = *statement;
    unless_there.if_not_exists = true;
    unless_there.or_replace = false;
    return statement->kind == STATEMENT_CREATE_TABLE || statement->kind == STATEMENT_CREATE_DATABASE
               ? run_statement(run, &unless_there)
               : RF_OK;
}

// With `use`, the last statement's plan goes there.
static rf_status run_script(script_run *run, const sql_script *script, plan_user use,
                            void *context) {
    RF_TRY(open_script(run, script));
    for (;;) {
        const ast_statement *statement;
        RF_TRY(next_statement(run, &statement));
        if (!statement)
            return use ? error_set(run->error, "the job must end with a query") : RF_OK;
        if (use && statement->span.start == run->last_start &&
            (statement->kind == STATEMENT_QUERY || writes_rows(statement)))
            return query_use(run->engine, statement->query, use, context, run->error);
        RF_TRY(use ? run_definition(run, statement) : run_statement(run, statement));
    }
}

rf_status engine_with_plan(engine *engine, const sql_script *script, plan_user use, void *context,
                           rf_error *error) {
    script_run run = {engine, .error = error};
    return finish(&run, run_script(&run, script, use, context));
}

rf_status engine_run(engine *engine, const sql_script *script, rf_error *error) {
    return engine_with_plan(engine, script, NULL, NULL, error);
}

static bool changes_only_the_engine(const ast_statement *statement) {
    return (statement->temporary && statement->kind != STATEMENT_CACHE &&
            statement->kind != STATEMENT_CREATE_TABLE_AS) ||
           statement->kind == STATEMENT_ADD_PLUGIN || statement->kind == STATEMENT_USE ||
           (statement->kind == STATEMENT_SET && statement->value);
}

static bool defines_no_name(const ast_statement *statement) {
    return statement->kind == STATEMENT_UPKEEP || statement->kind == STATEMENT_CACHE ||
           statement->kind == STATEMENT_UNCACHE || statement->kind == STATEMENT_REFRESH;
}

static rf_status check_script(script_run *run, const sql_script *script) {
    RF_TRY(open_script(run, script));
    for (;;) {
        const ast_statement *statement;
        RF_TRY(next_statement(run, &statement));
        if (!statement)
            return RF_OK;
        output_settings output = choose_output(run, statement);
        if (statement->kind == STATEMENT_INSERT_DIRECTORY)
            RF_TRY(catalog_directory_output(run->engine->catalog, &run->scratch, statement, &output,
                                            run->error));
        if (changes_only_the_engine(statement)) {
            RF_TRY(run_statement(run, statement));
            continue;
        }
        if (statement->query)
            RF_TRY(query_inspect(run->engine, statement->query, NULL, &output, run->error));
        if (statement->temporary) {
            declare_as_view(run->engine, statement);
            continue;
        }
        // The check must leave out what changes a file or the catalog, and later names may need it.
        if (!has_rows(statement) && !defines_no_name(statement))
            return RF_OK;
    }
}

rf_status engine_check(engine *engine, const sql_script *script, rf_error *error) {
    script_run run = {engine, .error = error};
    return finish(&run, check_script(&run, script));
}
