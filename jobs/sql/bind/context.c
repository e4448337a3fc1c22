// The binder's entry, its limits, and tables of named columns.
#include "jobs/sql/bind/context.h"

#include "runtime/stream/stream.h"

enum { MAX_DEPTH = 3 * MAX_NESTING, MAX_WORK = 1000000 };

rf_status binder_count(binder *binder, sql_span span, size_t terms) {
    binder->work += terms;
    if (binder->work <= MAX_WORK)
        return RF_OK;
    span_error(span, binder->error,
               "the query is too large: the limit is %d terms, with each view, WITH query and "
               "alias written out",
               MAX_WORK);
    return error_hint(binder->error, "put long lists of values in a file, and join it");
}

rf_status binder_enter(binder *binder, sql_span span) {
    if (++binder->depth <= MAX_DEPTH)
        return binder_count(binder, span, 1);
    nesting_error(span, binder->error);
    return error_hint(
        binder->error,
        "views, WITH queries and aliases count where they are used, and no view may use itself");
}

rf_status refuse(const binder *binder, sql_span span, const char *message, const char *hint) {
    span_error(span, binder->error, "%s", message);
    return error_hint(binder->error, "%s", hint);
}

rf_status binder_agree(const binder *binder, rf_status status, rf_error *error) {
    return comm_agree(binder->session->ranks, status, error);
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

relation relation_narrowed(binder *binder, const relation *input, expression_list columns) {
    const char **names = ARENA_ARRAY(binder->arena, const char *, columns.count);
    scope_column *kept = ARENA_ARRAY(binder->arena, scope_column, columns.count);
    for (size_t i = 0; i < columns.count; i++) {
        kept[i] = input->columns[columns.items[i]->column];
        names[i] = kept[i].name;
    }
    return (relation){node_project(binder->arena, input->plan, columns, names), .columns = kept};
}

relation relation_without_hidden(binder *binder, const relation *input) {
    expression_list all = node_columns(binder->arena, input->plan), shown = {0};
    for (size_t i = 0; i < all.count; i++)
        if (input->columns[i].visibility == SHOWN)
            expression_list_add(binder->arena, &shown, all.items[i]);
    return shown.count == all.count ? *input : relation_narrowed(binder, input, shown);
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
    if (alias->columns.count && alias->columns.count != shown)
        return span_error(span, binder->error, "%zu names are given for %zu columns",
                          alias->columns.count, shown);
    return RF_OK;
}

rf_status bind_statement_query(session *session, query_facts *facts, rf_arena *arena,
                               const ast_query *query, bound_query *bound, rf_error *error) {
    binder binder = {session, facts, arena, error, .bound = bound};
    *bound = (bound_query){0};
    relation result;
    RF_TRY(bind_query(&binder, query, &result));
    // A session's bounds depend on other rows, so only an aggregate can find them.
    if (binder.open_sessions)
        return refuse(&binder, binder.session_span,
                      "a SESSION table can only be aggregated by its windows",
                      "in the same SELECT, GROUP BY window_start, window_end and any columns of "
                      "PARTITION BY");
    bound->plan = plan_optimize(arena, relation_without_hidden(&binder, &result).plan);
    return stream_check_plan(bound->plan, error);
}
