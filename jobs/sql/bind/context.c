// The binder's entry, its limits, and tables of named columns.
#include "jobs/sql/bind/context.h"

#include "jobs/sql/bind/kept.h"
#include "jobs/sql/bind/late_fields.h"
#include "jobs/sql/plan/optimize.h"
#include "runtime/stream/stream.h"

enum { MAX_DEPTH = 3 * MAX_NESTING, MAX_ADDED_TERMS = 1000000 };

static rf_status too_large(const binder *binder, sql_span span) {
    span_error(span, binder->error,
               "the query is too large: with each alias, view and WITH query written out, it "
               "grows by over %d terms",
               MAX_ADDED_TERMS);
    return error_hint(binder->error, "compute what is used many times in a subquery of FROM");
}

rf_status binder_count(binder *binder, sql_span span, size_t terms) {
    binder->work += terms;
    return binder->work <= binder->work_allowed ? RF_OK : too_large(binder, span);
}

rf_status binder_enter(binder *binder, sql_span span) {
    binder->deepest = span;
    return ++binder->depth <= MAX_DEPTH ? binder_count(binder, span, 1) : STATUS_TOO_DEEP;
}

rf_status optimize(binder *binder, sql_span span, const plan *query, const plan **out) {
    *out = plan_optimize(binder->arena, binder->host, query);
    if (!*out)
        return too_large(binder, span);
    if ((*out)->kind != PLAN_WITH)
        return stream_check_plan(*out, binder->error);
    for (size_t i = 0; i < (*out)->child_count; i++)
        RF_TRY(stream_check_plan((*out)->children[i], binder->error));
    return RF_OK;
}

rf_status refuse(const binder *binder, sql_span span, const char *message, const char *hint) {
    span_error(span, binder->error, "%s", message);
    return error_hint(binder->error, "%s", hint);
}

rf_status binder_agree(const binder *binder, rf_status status, rf_error *error) {
    return comm_agree(binder->host->ranks, status, error);
}

relation relation_of(binder *binder, const plan *node) {
    scope_column *columns = ARENA_ARRAY(binder->arena, scope_column, node->column_count);
    for (size_t i = 0; i < node->column_count; i++)
        columns[i].name = node->columns[i].name;
    return (relation){.plan = node, .columns = columns};
}

relation relation_extended(binder *binder, const relation *input, const plan *node,
                           const scope_column *more) {
    relation extended = relation_of(binder, node);
    size_t width = input->plan->column_count;
    for (size_t i = 0; i < (more ? node->column_count : width); i++)
        extended.columns[i] = i < width ? input->columns[i] : more[i - width];
    return extended;
}

relation relation_projected(rf_arena *arena, const plan *rows, expression_list values,
                            scope_column *columns) {
    const char **names = ARENA_ARRAY(arena, const char *, values.count);
    for (size_t i = 0; i < values.count; i++)
        names[i] = columns[i].name;
    return (relation){node_project(arena, rows, values, names), .columns = columns};
}

expression_list relation_shown_columns(rf_arena *arena, const relation *input) {
    expression_list shown = {0};
    for (size_t i = 0; i < input->plan->column_count; i++)
        if (input->columns[i].visibility == SHOWN)
            expression_list_add(arena, &shown,
                                expression_column(arena, i, input->plan->columns[i].type));
    return shown;
}

relation relation_without_hidden(binder *binder, const relation *input) {
    expression_list shown = relation_shown_columns(binder->arena, input);
    if (shown.count == input->plan->column_count)
        return *input;
    scope_column *kept = ARENA_ARRAY(binder->arena, scope_column, shown.count);
    for (size_t i = 0; i < shown.count; i++)
        kept[i] = input->columns[shown.items[i]->column];
    return relation_projected(binder->arena, input->plan, shown, kept);
}

rf_status relation_rename(binder *binder, relation *table, size_t first, const ast_alias *alias,
                          sql_span span) {
    size_t shown = 0;
    for (size_t i = first; i < table->plan->column_count; i++) {
        scope_column *column = &table->columns[i];
        if (alias->name)
            column->table = alias->name;
        if (column->visibility == SHOWN && shown++ < alias->columns.count)
            column->name = alias->columns.items[shown - 1];
    }
    if (!alias->columns.count || alias->columns.count == shown)
        return RF_OK;
    binder->may_lack_fields = true;
    return span_error(span, binder->error, "%zu names are given for %zu columns",
                      alias->columns.count, shown);
}

rf_status bind_statement_query(const sql_host *host, query_facts *facts, rf_arena *arena,
                               const ast_query *query, const plan **bound, rf_error *error) {
    binder binder = {
        host, facts, arena, error, .where.home = host->home, .work_allowed = MAX_ADDED_TERMS};
    relation result;
    rf_status status = bind_statement(&binder, query, &result);
    RF_TRY(status == RF_FAILED ? seek_late_fields(&binder, query->span) : status);
    await_doubtful_names(&binder);
    return optimize(&binder, query->span, result_plan(&binder, &result), bound);
}
