// A caller's folds.
#include "jobs/engine/query.h"
#include "jobs/library/library.h"
#include "jobs/library/result.h"
#include "jobs/library/tables.h"
#include "jobs/sql/names.h"
#include "runtime/fold/fold.h"

// So that a join holds the other table, and not each update's rows.
#define LIKELY_ROWS (UINT64_C(1) << 36)

struct rf_fold {
    rf_engine *engine;
    rf_fold *next;
    rf_arena arena; // of the query's text, its plan and the other tables' rows
    rf_column *columns;
    size_t column_count;
    array_table *input;
    rf_bytes identity; // the columns, the SQL and the parameters that it uses
    fold_plan plan;
    fold *groups;
};

static void free_fold(rf_fold *self) {
    rf_fold **link = &self->engine->folds;
    while (*link != self)
        link = &(*link)->next;
    *link = self->next;
    fold_free(self->groups);
    arena_release(&self->arena);
    array_table_free(self->input);
    bytes_release(&self->identity);
    memory_free(self);
}

void library_close_folds(rf_engine *engine) {
    while (engine->folds)
        free_fold(engine->folds);
}

void rf_fold_close(rf_fold *fold) {
    if (!fold)
        return;
    library_call call = library_enter(fold->engine, INTERRUPT_FINISHES);
    free_fold(fold);
    library_leave(&call, RF_OK, NULL);
}

// ---- Opening ----

static rf_status expand_and_note(const void *context, rf_arena *arena, const char *text,
                                 const char **expanded, rf_error *error) {
    rf_fold *self = (rf_fold *)context;
    RF_TRY(engine_expand(self->engine->core, arena, text, expanded, error));
    if (strcmp(text, *expanded) != 0)
        bytes_printf(&self->identity, "\n%s = %s", text, *expanded);
    return RF_OK;
}

static rf_status parse(rf_fold *self, const char *columns, const char *sql, const ast_query **query,
                       rf_error *error) {
    rf_arena *arena = &self->arena;
    RF_TRY(columns_parse(arena, columns, &self->columns, &self->column_count, error));
    for (size_t i = 0; i < self->column_count; i++)
        bytes_printf(&self->identity, "%s%s %s", i ? ", " : "", self->columns[i].name,
                     type_name(arena, self->columns[i].type));
    sql_script *script = ARENA_NEW(arena, sql_script);
    *script = (sql_script){.text = arena_string(arena, sql ? sql : ""), .first_line = 1};
    bytes_printf(&self->identity, "\n%s", script->text);
    const ast_statement *statement, *second = NULL;
    size_t offset = 0;
    RF_TRY(sql_parse_next(arena, script, &offset, &(parameter_source){expand_and_note, self},
                          &statement, error));
    if (statement)
        RF_TRY(sql_parse_next(arena, script, &offset, NULL, &second, error));
    if (!statement || second || statement->kind != STATEMENT_QUERY) {
        error_set(error, "a fold takes one query");
        return error_hint(error, "run other statements before it is opened");
    }
    *query = statement->query;
    return RF_OK;
}

static rf_status start_fold(void *context, execution *run, const plan *query, rf_arena *arena) {
    rf_fold *self = context;
    RF_TRY(fold_plan_make(run, query, &self->input->table, arena, &self->plan));
    self->groups = fold_new(run, &self->plan);
    return RF_OK;
}

COLLECTIVE static rf_status bind_fold(rf_fold *self, const ast_query *query) {
    engine *core = self->engine->core;
    rf_error refusal;
    fold_refuse_reading(&refusal);
    self->input = array_table_new();
    self->input->refusal = &refusal;
    core->fold_input =
        array_table_scan(self->input, "input", self->columns, self->column_count, LIKELY_ROWS);
    rf_status status =
        query_keep(core, query, start_fold, self, &self->arena, &self->engine->error);
    core->fold_input = NULL;
    self->input->refusal = NULL;
    return status;
}

rf_status rf_fold_open(rf_engine *engine, const char *columns, const char *sql,
                       const rf_option *parameters, rf_fold **fold, rf_failure *failure) {
    library_call call = library_enter(engine, INTERRUPT_CANCELS);
    rf_fold *self = NEW(rf_fold);
    *self = (rf_fold){engine, .next = engine->folds};
    engine->folds = self;
    rf_arena given = {0};
    const ast_query *query = NULL;
    rf_status status = library_give_parameters(engine, parameters, &given);
    if (status == RF_OK)
        status = parse(self, columns, sql, &query, &engine->error);
    arena_release(&given);
    status =
        library_agree(engine, status, "rf_fold_open", bytes_string(&self->identity), NULL, NULL);
    if (status == RF_OK)
        status = bind_fold(self, query);
    if (status != RF_OK)
        free_fold(self);
    *fold = status == RF_OK ? self : NULL;
    return library_leave(&call, status, failure);
}

// ---- Updates ----

static rf_status add_piece(rf_fold *self, array_piece piece) {
    self->input->pieces = &piece;
    self->input->piece_count = 1;
    rf_status status = piece.row_count > 0 ? fold_add(self->groups) : RF_OK;
    self->input->pieces = NULL;
    self->input->piece_count = 0;
    return status;
}

rf_status rf_fold_update(rf_fold *fold, size_t row_count, const rf_array *arrays,
                         rf_failure *failure) {
    library_call call = library_enter(fold->engine, INTERRUPT_FINISHES);
    fold->input->first_row = 0;
    rf_status status =
        arrays_check(arrays, row_count, fold->columns, fold->column_count, &fold->engine->error);
    if (status == RF_OK)
        status = add_piece(fold, (array_piece){row_count, .arrays = arrays});
    return library_leave(&call, fold_end_update(fold->groups, status), failure);
}

static rf_status find_field(const arrow_field *row, const rf_column *column, rf_arena *arena,
                            const arrow_field **found, rf_error *error) {
    *found = NULL;
    for (const arrow_field *field = row->children + row->child_count; field-- > row->children;)
        if (strcmp(field->name, column->name) == 0 ||
            (!*found && same_name(field->name, column->name)))
            *found = field;
    if (!*found)
        return error_set(error, "the Arrow stream has no column %s", column->name);
    if ((*found)->type->kind == RF_NULL || type_equal((*found)->type, column->type))
        return RF_OK;
    return error_set(error, "the column %s is a %s, but the Arrow stream has a %s", column->name,
                     type_name(arena, column->type), type_name(arena, (*found)->type));
}

static rf_status add_stream(rf_fold *self, struct ArrowArrayStream *stream, rf_arena *arena) {
    rf_error *error = &self->engine->error;
    array_table *input = self->input;
    arrow_field row;
    RF_TRY(arrow_stream_fields(stream, arena, &row, error));
    input->fields = NULL;
    for (input->first_row = 0;;) {
        struct ArrowArray batch;
        RF_TRY(arrow_stream_next(stream, &row, &batch, error));
        if (!batch.release)
            return RF_OK;
        rf_status status = RF_OK;
        if (!input->fields && batch.length > 0) { // without rows, the types may be any
            input->fields = ARENA_ARRAY(arena, const arrow_field *, self->column_count);
            for (size_t i = 0; i < self->column_count && status == RF_OK; i++)
                status = find_field(&row, &self->columns[i], arena, &input->fields[i], error);
        }
        if (status == RF_OK)
            status = add_piece(self, (array_piece){(size_t)batch.length, .batch = &batch});
        input->first_row += (uint64_t)batch.length;
        batch.release(&batch);
        RF_TRY(status);
    }
}

rf_status rf_fold_update_arrow(rf_fold *fold, struct ArrowArrayStream *rows, rf_failure *failure) {
    library_call call = library_enter(fold->engine, INTERRUPT_FINISHES);
    rf_arena arena = {0};
    rf_status status = add_stream(fold, rows, &arena);
    arrow_stream_release(rows);
    arena_release(&arena);
    return library_leave(&call, fold_end_update(fold->groups, status), failure);
}

// ---- Collective calls ----

// Whether a file may be written there, which only the root knows. The path may be NULL.
static rf_status check_write(engine *core, const char *path, rf_error *error) {
    if (!path || !comm_is_root(core->ranks))
        return RF_OK;
    guard_begin_statement(&core->guard, false);
    return guard_end_script(&core->guard, guard_write(&core->guard, &path, WRITE_OUTPUT, 0, error),
                            error);
}

static rf_status write_rows(void *file, execution *run, const plan *query) {
    return write_result(run, query, file);
}

rf_status rf_fold_evaluate(rf_fold *fold, rf_output *output, rf_failure *failure) {
    rf_engine *engine = fold->engine;
    library_call call = library_enter(engine, INTERRUPT_CANCELS);
    rf_arena arena = {0};
    output_settings file;
    const char *summary;
    rf_status status = result_prepare(output, &file, &arena, &summary, &engine->error);
    if (status == RF_OK)
        status = check_write(engine->core, file.path, &engine->error);
    status = library_agree(engine, status, "rf_fold_evaluate", bytes_string(&fold->identity),
                           summary, NULL);
    if (status == RF_OK)
        status = file.path ? fold_evaluate(fold->groups, write_rows, &file)
                           : fold_evaluate(fold->groups, result_to_output, output);
    arena_release(&arena);
    status = status == STATUS_ENOUGH ? RF_OK : status; // the reader has closed the pipe
    return library_leave(&call, result_finish(output, status, &engine->error), failure);
}

static rf_status save_or_restore(rf_fold *fold, bool saves, const char *path, rf_failure *failure) {
    rf_engine *engine = fold->engine;
    library_call call = library_enter(engine, INTERRUPT_FINISHES);
    const char *identity = bytes_string(&fold->identity);
    rf_status status = !path || !*path ? error_set(&engine->error, "a saved fold needs a path")
                       : saves         ? check_write(engine->core, path, &engine->error)
                                       : RF_OK;
    status = library_agree(engine, status, saves ? "rf_fold_save" : "rf_fold_restore", identity,
                           path, NULL);
    if (status == RF_OK)
        status = (saves ? fold_save : fold_restore)(fold->groups, path, identity);
    return library_leave(&call, status, failure);
}

rf_status rf_fold_save(rf_fold *fold, const char *path, rf_failure *failure) {
    return save_or_restore(fold, true, path, failure);
}

rf_status rf_fold_restore(rf_fold *fold, const char *path, rf_failure *failure) {
    return save_or_restore(fold, false, path, failure);
}
