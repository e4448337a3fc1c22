// A scalar subquery that is not known to give just one row is made to count them.
#include "jobs/sql/bind/joins.h"

static rf_status check_counts(rf_call *call, const rf_vector *arguments, size_t count,
                              rf_vector *result) {
    for (size_t row = 0; row < count; row++) {
        rf_text text = vector_get(&arguments[1], row).text;
        if (vector_get(arguments, row).bigint > 1)
            return rf_fail(call, "the subquery %.*s gives more than one row", (int)text.length,
                           text.data);
        ((bool *)result->values)[row] = true;
    }
    return RF_OK;
}

static const rf_function at_most_one = {.name = "at_most_one_row",
                                        .arguments = "rows BIGINT, subquery STRING",
                                        .returns = "BOOLEAN",
                                        .compute = check_counts};

rf_status plan_only_row(const scope *names, const ast_expression *subquery, const plan *query,
                        const plan **out) {
    enum { SHOWN_BYTES = 200 };
    rf_arena *arena = names->binder->arena;
    sql_span span = subquery->span;
    const expression *value = node_columns(arena, query).items[0], *count, *is_alone;
    RF_TRY(make_builtin(names, span, "count", (expression_list){0}, &count));
    // Of one row, any aggregate that picks a value will do, and max needs no order of rows.
    RF_TRY(make_builtin(names, span, type_is_nested(value->type) ? "first" : "max",
                        EXPRESSIONS(value), &value));
    aggregate_call *calls = ARENA_ARRAY(arena, aggregate_call, 2);
    calls[0] = (aggregate_call){.function = count->function};
    calls[1] = (aggregate_call){value->function, .arguments = value->operands};
    const plan *counted =
        node_aggregate(arena, query, &(plan_aggregate){.calls = calls, .call_count = 2});
    expression_list columns = node_columns(arena, counted), checked = {0};
    rf_text text = span_text(span);
    const char *shown = arena_printf(arena, "%.*s", (int)MIN(text.length, SHOWN_BYTES), text.data);
    function_entry only = {at_most_one.name, (const rf_function *[]){&at_most_one}, 1, .topic = ""};
    RF_TRY(make_call(names, span, &only,
                     EXPRESSIONS(columns.items[0], expression_string(arena, shown)), &is_alone));
    expression_list_add(arena, &checked, expression_when(arena, is_alone, columns.items[1]));
    *out = node_project(arena, counted, checked, NULL);
    return RF_OK;
}
