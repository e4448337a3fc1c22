#include "jobs/sql/bind/summary.h"

#include "jobs/sql/bind/grouping.h"

enum { WIDEST_EXACT_MEAN = 24 }; // digits

typedef enum { FOR_ALL, FOR_ORDERED, FOR_NUMBERS, FOR_NUMBERS_AND_TIMES } statistic_scope;

// What has the column's own type is shown as text, since all columns share one result.
static const struct {
    const char *name, *function, *argument;
    statistic_scope scope;
    rf_kind kind;
} statistics[] = {
    {"min", "min", NULL, FOR_ORDERED, RF_STRING},
    {"max", "max", NULL, FOR_ORDERED, RF_STRING},
    {"approx_unique", "approx_count_distinct", NULL, FOR_ALL, RF_BIGINT},
    {"avg", "avg", NULL, FOR_NUMBERS, RF_DOUBLE},
    {"std", "stddev_samp", NULL, FOR_NUMBERS, RF_DOUBLE},
    {"q25", "approx_percentile", "0.25", FOR_NUMBERS_AND_TIMES, RF_STRING},
    {"q50", "approx_percentile", "0.5", FOR_NUMBERS_AND_TIMES, RF_STRING},
    {"q75", "approx_percentile", "0.75", FOR_NUMBERS_AND_TIMES, RF_STRING},
};

static bool applies(statistic_scope wanted, const scope *names, const expression *column) {
    const rf_type *type = column->type;
    if (wanted == FOR_ORDERED)
        return !type_is_nested(type) && !scope_fallback(names, column);
    return wanted == FOR_ALL || type_is_number(type) ||
           (wanted == FOR_NUMBERS_AND_TIMES && type->kind >= RF_DATE && type->kind <= RF_DURATION);
}

// The built-in of that name, whatever the user has defined. `argument` may be NULL.
static rf_status aggregate(const scope *names, const char *function, const ast_expression *operand,
                           const char *argument, const expression **out) {
    ast_expression number = {AST_NUMBER, operand->span, .text = argument};
    ast_expression *operands[] = {(ast_expression *)operand, &number};
    ast_expression call = {AST_CALL, operand->span, .text = function,
                           .operands = {operands, argument ? 2 : 1}};
    return bind_aggregate(names, &call, find_builtin(names->binder, function), out);
}

// A DOUBLE is printed as in a result, which a cast would not do.
static rf_status convert(const scope *names, sql_span span, rf_kind kind,
                         const expression **value) {
    if (type_is_binary((*value)->type))
        return make_builtin(names, span, "hex", EXPRESSIONS(*value), value);
    if (kind != RF_STRING || (*value)->type->kind != RF_DOUBLE)
        return make_cast(names, span, type_of(kind), false, value);
    RF_TRY(make_builtin(names, span, "to_json", EXPRESSIONS(*value), value));
    const expression *quote = expression_string(names->binder->arena, "\"");
    return make_builtin(names, span, "btrim", EXPRESSIONS(*value, quote), value);
}

static void add_field(rf_arena *arena, expression_list *fields, const char *name,
                      const expression *value) {
    expression_list_add(arena, fields, expression_string(arena, name));
    expression_list_add(arena, fields, value);
}

static rf_status add_counts(const scope *names, const ast_expression *column,
                            expression_list *fields) {
    rf_arena *arena = names->binder->arena;
    sql_span span = column->span;
    const expression *rows, *share;
    RF_TRY(aggregate(names, "count", &(ast_expression){AST_STAR, .span = span}, NULL, &rows));
    RF_TRY(aggregate(names, "count", column, NULL, &share));
    RF_TRY(make_builtin(names, span, "-", EXPRESSIONS(rows, share), &share));
    RF_TRY(
        make_builtin(names, span, "*", EXPRESSIONS(share, expression_bigint(arena, 100)), &share));
    RF_TRY(make_builtin(names, span, "try_divide", EXPRESSIONS(share, rows), &share));
    add_field(arena, fields, "count", rows);
    add_field(arena, fields, "null_percentage", share);
    return RF_OK;
}

static rf_status summarize(const scope *names, const select_item *item, const expression **out) {
    rf_arena *arena = names->binder->arena;
    const expression *column = scope_column_at(names, item->node->position);
    // The mean of the widest decimals has no DECIMAL to hold it.
    ast_expression as_double = {AST_CAST, item->node->span, .text = "cast",
                                .operands = {(ast_expression **)&item->node, 1},
                                .type = type_of(RF_DOUBLE)};
    bool is_wide = column->type->kind == RF_DECIMAL && column->type->precision > WIDEST_EXACT_MEAN;
    expression_list fields = {0};
    add_field(arena, &fields, "column_name", expression_string(arena, item->name));
    add_field(arena, &fields, "column_type",
              expression_string(arena, type_name(arena, column->type)));
    for (size_t i = 0; i < COUNT_OF(statistics); i++) {
        const expression *value =
            expression_constant(arena, type_of(statistics[i].kind), NULL_VALUE);
        if (applies(statistics[i].scope, names, column)) {
            bool takes_double = is_wide && statistics[i].kind == RF_DOUBLE;
            RF_TRY(aggregate(names, statistics[i].function, takes_double ? &as_double : item->node,
                             statistics[i].argument, &value));
            RF_TRY(convert(names, item->node->span, statistics[i].kind, &value));
        }
        add_field(arena, &fields, statistics[i].name, value);
    }
    RF_TRY(add_counts(names, item->node, &fields));
    return make_builtin(names, item->node->span, "named_struct", fields, out);
}

rf_status bind_summary(const scope *names, const ast_expression *node, const expression **out) {
    select_item *items = NULL;
    size_t count = 0;
    expression_list rows = {0};
    RF_TRY(expand_star(names, node->operands.items[0], &items, &count));
    for (size_t i = 0; i < count; i++) {
        expression_list_add(names->binder->arena, &rows, NULL);
        RF_TRY(summarize(names, &items[i], &rows.items[i]));
    }
    return make_builtin(names, node->span, "array", rows, out);
}
