// PIVOT is an aggregate with a FILTER for each case. UNPIVOT repeats each row for each case.
#include "jobs/sql/bind/joins.h"
#include "jobs/sql/bind/late_fields.h"
#include "udaf/text/print.h"

// One value, or several in parentheses. There must be `count`.
static rf_status bind_case(const scope *names, const ast_expression *item, size_t count,
                           expression_list *values) {
    ast_expression *node = (ast_expression *)ast_unnamed(item);
    RF_TRY(bind_each(
        names, count > 1 && node->kind == AST_ROW ? node->operands : (ast_list){&node, 1}, values));
    if (values->count == count)
        return RF_OK;
    return span_error(node->span, names->binder->error, "this needs %zu values in parentheses",
                      count);
}

static bool note_column(void *is_used, const expression *node) {
    if (node->kind == EXPRESSION_COLUMN)
        ((bool *)is_used)[node->column] = true;
    return false;
}

// The result as it is put together.
typedef struct {
    expression_list values;
    scope_column *columns;
} output;

static void add_output(rf_arena *arena, output *result, const expression *value,
                       scope_column column) {
    size_t count = result->values.count;
    ARENA_APPEND(arena, result->columns, count, column);
    expression_list_add(arena, &result->values, value);
}

// The shown columns that none of the expressions uses.
static output other_columns(const scope *names, expression_list used) {
    const relation *input = names->input;
    show_all_fields(input);
    bool *is_used = ARENA_ARRAY(names->binder->arena, bool, input->plan->column_count);
    for (size_t i = 0; i < used.count; i++)
        expression_any(used.items[i], note_column, is_used);
    output result = {0};
    for (size_t i = 0; i < input->plan->column_count; i++)
        if (!is_used[i] && input->columns[i].visibility == SHOWN)
            add_output(names->binder->arena, &result, scope_column_at(names, i), input->columns[i]);
    return result;
}

// ---- PIVOT ----

// As Spark names a case without an alias: 2014, or {CA, 2014}.
static const char *case_name(rf_arena *arena, expression_list values) {
    rf_bytes text = {0};
    for (size_t i = 0; i < values.count; i++) {
        bytes_append_string(&text, i ? ", " : values.count > 1 ? "{" : "");
        if (values.items[i]->constant.is_null)
            bytes_append_string(&text, "null");
        else
            print_value(&text, values.items[i]->type, &values.items[i]->constant);
    }
    bytes_append_string(&text, values.count > 1 ? "}" : "");
    return bytes_keep(&text, arena);
}

typedef struct {
    rf_arena *arena;
    const expression *condition;
    const char *name;
} pivot_case;

static rf_status bind_pivot_case(const scope *names, const ast_expression *item,
                                 expression_list keys, pivot_case *out) {
    rf_arena *arena = names->binder->arena;
    expression_list values, conditions = {0};
    RF_TRY(bind_case(names, item, keys.count, &values));
    for (size_t i = 0; i < keys.count; i++) {
        if (values.items[i]->kind != EXPRESSION_CONSTANT)
            return refuse(names->binder, item->span, "PIVOT needs constants after IN",
                          "list the values that get a column, as in IN ('CA', 'NY')");
        expression_list_add(arena, &conditions, NULL);
        RF_TRY(make_operator(names, item->span, "<=>", EXPRESSIONS(keys.items[i], values.items[i]),
                             &conditions.items[i]));
    }
    *out = (pivot_case){arena, expression_all_of(arena, conditions),
                        item->kind == AST_NAMED ? item->text : case_name(arena, values)};
    return RF_OK;
}

// See aggregates.c for the operands of a call.
static const expression *add_filter(void *context, const expression *node) {
    const pivot_case *only = context;
    if (!is_aggregate(node))
        return NULL;
    expression_list operands = expression_list_of(only->arena, node->operands, node->operand_count);
    const expression **filter = &operands.items[operands.count - 2];
    *filter = aggregate_call_of(node).filter
                  ? expression_all_of(only->arena, EXPRESSIONS(only->condition, *filter))
                  : only->condition;
    return expression_node(only->arena, node->kind, node->type, node->function, operands);
}

static rf_status bind_measures(const scope *names, ast_list items, expression_list *measures) {
    for (size_t i = 0; i < items.count; i++) {
        expression_list_add(names->binder->arena, measures, NULL);
        RF_TRY(bind_expression(names, ast_unnamed(items.items[i]), &measures->items[i]));
        if (!has_aggregate(measures->items[i]))
            return refuse(names->binder, items.items[i]->span, "PIVOT needs an aggregate here",
                          "write PIVOT (sum(amount) FOR year IN (2014, 2015))");
    }
    return RF_OK;
}

// A cell without rows is NULL, even for a count.
static rf_status add_cells(const scope *names, const ast_from *from, expression_list measures,
                           pivot_case *only, output *result) {
    rf_arena *arena = only->arena;
    const expression *has_rows, *cell;
    RF_TRY(make_builtin(names, from->span, "bool_or", EXPRESSIONS(only->condition), &has_rows));
    has_rows = expression_node(arena, EXPRESSION_CALL, has_rows->type, has_rows->function,
                               EXPRESSIONS(only->condition, expression_boolean(arena, true),
                                           expression_boolean(arena, false)));
    for (size_t i = 0; i < measures.count; i++) {
        const ast_expression *item = from->measures.items[i];
        cell = expression_when(arena, has_rows,
                               expression_rewrite(arena, measures.items[i], add_filter, only));
        RF_TRY(grouping_lift(names->grouping, item->span, &cell));
        const char *measure = item->kind == AST_NAMED ? item->text : column_name_for(arena, item);
        add_output(arena, result, cell,
                   (scope_column){.name = measures.count == 1
                                              ? only->name
                                              : arena_printf(arena, "%s_%s", only->name, measure)});
    }
    return RF_OK;
}

rf_status bind_pivot(binder *binder, const ast_from *from, relation *out) {
    relation input;
    RF_TRY(bind_from(binder, from->input, &input));
    grouping groups = {binder, .input = &input};
    scope names = scope_new(binder, &input, NULL), plain = scope_new(binder, &input, "FOR");
    names.grouping = &groups;
    expression_list measures = {0}, keys, used = {0};
    RF_TRY(bind_measures(&names, from->measures, &measures));
    RF_TRY(bind_each(&plain, from->keys, &keys));
    expression_list_append(binder->arena, &used, measures);
    expression_list_append(binder->arena, &used, keys);
    output result = other_columns(&names, used);
    for (size_t i = 0; i < result.values.count; i++)
        grouping_add_key(&groups, result.values.items[i]);
    for (size_t i = 0; i < result.values.count; i++)
        RF_TRY(grouping_lift(&groups, from->span, &result.values.items[i]));
    for (size_t i = 0; i < from->cases.count; i++) {
        pivot_case only;
        RF_TRY(bind_pivot_case(&plain, from->cases.items[i], keys, &only));
        RF_TRY(add_cells(&names, from, measures, &only, &result));
    }
    const plan *rows = input.plan;
    RF_TRY(grouping_plan(&names, from->span, &rows));
    *out = relation_projected(binder->arena, rows, result.values, result.columns);
    return RF_OK;
}

// ---- UNPIVOT ----

// The choice that the case's number picks.
static rf_status choose(const scope *names, sql_span span, const expression *number,
                        expression_list choices, const expression **out) {
    const expression *all;
    const rf_type *type = type_of(RF_NULL);
    for (size_t i = 0; i < choices.count; i++) {
        const rf_type *next = choices.items[i]->type;
        if (type->kind != RF_NULL && next->kind != RF_NULL &&
            (type->kind == RF_STRING) != (next->kind == RF_STRING))
            return refuse(names->binder, span,
                          "UNPIVOT cannot put text and other values in one column",
                          "CAST the columns to one type in a subquery");
        RF_TRY(widen_type(names->binder, span, next, &type));
    }
    RF_TRY(make_builtin(names, span, "array", choices, &all));
    return make_builtin(names, span, "subscript", EXPRESSIONS(all, number), out);
}

// `choices` gets a list for each value column, and then the labels.
static rf_status bind_unpivot_case(const scope *names, const ast_expression *item, size_t width,
                                   expression_list *choices) {
    rf_arena *arena = names->binder->arena;
    expression_list columns;
    RF_TRY(bind_case(names, item, width, &columns));
    const char *label = "";
    for (size_t i = 0; i < width; i++) {
        if (columns.items[i]->kind != EXPRESSION_COLUMN)
            return refuse(names->binder, item->span, "UNPIVOT needs columns after IN",
                          "compute this in a subquery first");
        expression_list_add(arena, &choices[i], columns.items[i]);
        label = arena_printf(arena, "%s%s%s", label, i ? "_" : "",
                             names->input->columns[columns.items[i]->column].name);
    }
    expression_list_add(arena, &choices[width],
                        expression_string(arena, item->kind == AST_NAMED ? item->text : label));
    return RF_OK;
}

rf_status bind_unpivot(binder *binder, const ast_from *from, relation *out) {
    rf_arena *arena = binder->arena;
    relation input;
    RF_TRY(bind_from(binder, from->input, &input));
    scope names = scope_new(binder, &input, "UNPIVOT");
    size_t width = from->made.count - 1;
    expression_list *choices = ARENA_ARRAY(arena, expression_list, width + 1), used = {0};
    for (size_t i = 0; i < from->cases.count; i++)
        RF_TRY(bind_unpivot_case(&names, from->cases.items[i], width, choices));
    for (size_t i = 0; i < width; i++)
        expression_list_append(arena, &used, choices[i]);
    output result = other_columns(&names, used);
    const expression *repeat, *value, *is_present;
    RF_TRY(make_builtin(&names, from->span, "range",
                        EXPRESSIONS(expression_bigint(arena, from->cases.count)), &repeat));
    const expression *number =
        expression_column(arena, input.plan->column_count, type_of(RF_BIGINT));
    expression_list present = {0};
    for (size_t i = 0; i <= width; i++) {
        size_t made = (width + i) % (width + 1); // the label comes first
        RF_TRY(choose(&names, from->span, number, choices[made], &value));
        const expression *column = expression_column(arena, result.values.count, value->type);
        add_output(arena, &result, value, (scope_column){.name = from->made.items[made]});
        RF_TRY(make_builtin(&names, from->span, "isnotnull", EXPRESSIONS(column), &is_present));
        if (i > 0)
            expression_list_add(arena, &present, is_present);
    }
    const plan *repeated = relation_generated(binder, &input, repeat, false).plan;
    *out = relation_projected(arena, repeated, result.values, result.columns);
    if (!from->outer)
        out->plan = node_filter(
            arena, out->plan,
            EXPRESSIONS(make_lazy(&names, EXPRESSION_OR, type_of(RF_BOOLEAN), present)));
    return RF_OK;
}
