#include "jobs/sql/bind/late_fields.h"

#include "jobs/sql/bind/expression.h"
#include "runtime/plan/walk.h"

rf_status check_field_count(const input_table *table, rf_error *error) {
    if (!table->shows_all_fields || table->column_count <= MAX_INFERRED_FIELDS ||
        table->columns[MAX_INFERRED_FIELDS].origin != COLUMN_FROM_FIELD)
        return RF_OK;
    error_set(error, "the records of %s have more than the limit of %d different keys",
              table->files[0].name, MAX_INFERRED_FIELDS);
    return error_hint(error, "name those that you need in a schema");
}

static plan *show_fields_of_scan(void *unused, plan *node) {
    (void)unused;
    if (node->kind == PLAN_SCAN)
        node->scan.source->shows_all_fields |= node->scan.source->may_lack_fields;
    return node;
}

void show_all_fields(const relation *rows) {
    plan_walk(rows->plan, show_fields_of_scan, NULL, NULL);
}

// A stream has no scan, and could not start again.
static const plan *scan_if_open(binder *binder, const input_table *table) {
    return table->may_lack_fields ? *scan_memo(binder, table) : NULL;
}

void await_doubtful_names(binder *binder) {
    const name_index *names = &binder->doubtful_names;
    for (size_t i = 0; i < binder->facts->source_count; i++) {
        input_table *table = binder->facts->sources[i];
        for (size_t j = 0; j < names->count && scan_if_open(binder, table); j++)
            name_add(&table->awaited, &table->arena, arena_text(&table->arena, names->names[j]));
    }
}

static rf_status leave_unlocated(const void *context, rf_error *error) {
    (void)context, (void)error;
    return RF_FAILED;
}

// Runs SELECT count(struct(...)) over the columns that can gain fields. The scan does the rest.
static rf_status read_through(binder *binder, sql_span span, const plan *scan) {
    rf_arena *arena = binder->arena;
    relation rows = relation_of(binder, scan);
    scope names = scope_new(binder, &rows, NULL);
    expression_list columns = {0}, arguments = {0};
    for (size_t i = 0; i < scan->column_count; i++)
        if (can_gain_fields(scan->columns[i].type))
            expression_list_add(arena, &columns, scope_column_at(&names, i));
    if (columns.count > 0) {
        expression_list_add(arena, &arguments, NULL);
        RF_TRY(make_builtin(&names, span, "struct", columns, &arguments.items[0]));
    }
    const expression *count;
    RF_TRY(make_builtin(&names, span, "count", arguments, &count));
    aggregate_call *call = ARENA_NEW(arena, aggregate_call);
    *call = (aggregate_call){count->function, .arguments = count->operands};
    const plan *total =
        node_aggregate(arena, scan, &(plan_aggregate){.calls = call, .call_count = 1});
    plan *subquery = node_over(arena, PLAN_SUBQUERY, total, NULL, 0);
    subquery->subquery = (plan_subquery){SUBQUERY_SCALAR, leave_unlocated, NULL};
    count = expression_subquery(arena, binder->subquery_count++, count->type, subquery);
    return run_subqueries_now(binder, span, &count);
}

rf_status seek_late_fields(binder *binder, sql_span span) {
    if (!binder->may_lack_fields && binder->doubtful_names.count == 0)
        return RF_FAILED;
    const rf_error *failure = arena_copy(binder->arena, binder->error, sizeof *failure);
    for (size_t i = 0; i < binder->facts->source_count; i++) {
        input_table *table = binder->facts->sources[i];
        const plan *scan = scan_if_open(binder, table);
        if (!scan)
            continue;
        table->shows_all_fields = true;
        RF_TRY(check_field_count(table, binder->error));
        RF_TRY(read_through(binder, span, scan));
    }
    *binder->error = *failure;
    return RF_FAILED;
}
