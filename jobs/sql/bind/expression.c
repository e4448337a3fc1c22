// Binds each kind of expression, or hands it to the file that does.
#include "jobs/sql/bind/grouping.h"
#include "jobs/sql/bind/int_arguments.h"
#include "jobs/sql/bind/late_fields.h"
#include "jobs/sql/bind/summary.h"
#include "runtime/expression/evaluator.h"
#include "udaf/builtin/builtins.h"
#include "udaf/function/cast.h"

static rf_status require_kind(const scope *names, sql_span span, rf_kind kind, const char *role,
                              const expression **value) {
    binder *binder = names->binder;
    if (cast_implicit_cost((*value)->type, type_of(kind)) < 0)
        return span_error(span, binder->error, "%s needs a %s, but this is a %s", role,
                          type_name(binder->arena, type_of(kind)),
                          type_name(binder->arena, (*value)->type));
    return coerce(names, span, type_of(kind), value);
}

rf_status bind_as(const scope *names, const ast_expression *node, rf_kind kind, const char *role,
                  const expression **out) {
    RF_TRY(bind_expression(names, node, out));
    return require_kind(names, node->span, kind, role, out);
}

rf_status bind_constant(binder *binder, const ast_expression *node, const char *role,
                        const expression **out) {
    scope nothing = scope_new(binder, NULL, role);
    RF_TRY(bind_expression(&nothing, node, out));
    RF_TRY(run_subqueries_now(binder, node->span, out));
    rf_value value;
    rf_status status = expression_fold(*out, binder->arena, &value, binder->error);
    if ((*out)->kind != EXPRESSION_CONSTANT) // which cannot fail on any rank
        status = binder_agree(binder, status, binder->error);
    RF_TRY(located(binder, node->span, status));
    if (value.is_null || !expression_is_deterministic(*out))
        return span_error(node->span, binder->error, "%s needs a constant other than NULL", role);
    *out = expression_constant(binder->arena, (*out)->type, value);
    return RF_OK;
}

rf_status bind_amount(binder *binder, const ast_expression *node, const char *role,
                      const expression **out) {
    RF_TRY(bind_constant(binder, node, role, out));
    const expression *number = (*out)->type->kind == RF_STRING
                                   ? number_constant(binder->arena, (*out)->constant.text)
                                   : NULL;
    *out = number ? number : *out;
    return RF_OK;
}

rf_status bind_each(const scope *names, ast_list nodes, expression_list *out) {
    *out = (expression_list){0};
    for (size_t i = 0; i < nodes.count; i++) {
        expression_list_add(names->binder->arena, out, NULL);
        RF_TRY(bind_expression(names, nodes.items[i], &out->items[i]));
    }
    return RF_OK;
}

// The nodes with each `*` written out, and with the names that a STRUCT would give them.
static rf_status expand_arguments(const scope *names, ast_list nodes, select_item **items,
                                  size_t *count) {
    for (size_t i = 0; i < nodes.count; i++) {
        const ast_expression *node = nodes.items[i];
        bool has_name = node->kind == AST_NAMED || node->kind == AST_COLUMN ||
                        node->kind == AST_FIELD || node->kind == AST_PARAMETER;
        if (node->kind == AST_STAR) {
            show_all_fields(names->input);
            RF_TRY(expand_star(names, node, items, count));
        } else {
            ARENA_APPEND(names->binder->arena, *items, *count,
                         (select_item){node, .name = has_name ? node->text : NULL});
        }
    }
    return RF_OK;
}

rf_status bind_arguments(const scope *names, ast_list nodes, expression_list *out) {
    select_item *items = NULL;
    size_t count = 0;
    RF_TRY(expand_arguments(names, nodes, &items, &count));
    *out = (expression_list){0};
    for (size_t i = 0; i < count; i++) {
        expression_list_add(names->binder->arena, out, NULL);
        RF_TRY(bind_expression(names, items[i].node, &out->items[i]));
    }
    return RF_OK;
}

static rf_status make_struct(const scope *names, const ast_expression *node,
                             const expression **out) {
    rf_arena *arena = names->binder->arena;
    select_item *fields = NULL;
    size_t count = 0;
    RF_TRY(expand_arguments(names, node->operands, &fields, &count));
    expression_list arguments = {0};
    for (size_t i = 0; i < count; i++) {
        const ast_expression *field = fields[i].node;
        const char *name = fields[i].name ? fields[i].name : arena_printf(arena, "col%zu", i + 1);
        const expression *value;
        RF_TRY(bind_expression(names, ast_unnamed(field), &value));
        expression_list_add(arena, &arguments, expression_string(arena, name));
        expression_list_add(arena, &arguments, value);
    }
    return make_builtin(names, node->span, "named_struct", arguments, out);
}

rf_status make_case(const scope *names, sql_span span, expression_list operands,
                    const expression **out) {
    size_t last = operands.count - 1;
    const rf_type *type = type_of(RF_NULL);
    for (size_t i = 0; i <= last; i++) {
        if (i % 2 == 0 && i < last)
            RF_TRY(require_kind(names, span, RF_BOOLEAN, "a condition", &operands.items[i]));
        else
            RF_TRY(widen_type(names->binder, span, operands.items[i]->type, &type));
    }
    for (size_t i = 0; i <= last; i++)
        if (i % 2 == 1 || i == last)
            RF_TRY(coerce(names, span, type, &operands.items[i]));
    *out = make_lazy(names, EXPRESSION_CASE, type, operands);
    return RF_OK;
}

static rf_status bind_case(const scope *names, const ast_expression *node, const expression **out) {
    rf_arena *arena = names->binder->arena;
    const expression *subject = NULL;
    if (node->subject)
        RF_TRY(bind_expression(names, node->subject, &subject));
    expression_list operands;
    RF_TRY(bind_each(names, node->operands, &operands));
    for (size_t i = 0; subject && i + 1 < operands.count; i += 2)
        RF_TRY(make_operator(names, node->operands.items[i]->span, "=",
                             EXPRESSIONS(subject_of(names, subject), operands.items[i]),
                             &operands.items[i]));
    if (operands.count % 2 == 0)
        expression_list_add(arena, &operands,
                            expression_constant(arena, type_of(RF_NULL), NULL_VALUE));
    RF_TRY(make_case(names, node->span, operands, out));
    if (subject)
        *out = make_let(names, subject, *out);
    return RF_OK;
}

static rf_status bind_call(const scope *names, const ast_expression *call, const expression **out) {
    binder *binder = names->binder;
    const function_entry *entry;
    RF_TRY(find_function(binder, call, &entry));
    function_kind kind = function_kind_of(entry->overloads[0]);
    if (kind == FUNCTION_AGGREGATE)
        return bind_aggregate(names, call, entry, out);
    if (kind == FUNCTION_TABLE) {
        span_error(call->span, binder->error,
                   "%s gives rows, so it cannot be part of an expression", call->text);
        return error_hint(binder->error, "write FROM t LATERAL VIEW %s(...) v AS x", call->text);
    }
    if (call->call.distinct || call->call.filter || call->call.nulls ||
        call->call.within_group.count)
        return span_error(call->span, binder->error,
                          "%s is not an aggregate: it takes no DISTINCT, FILTER, IGNORE NULLS, "
                          "ORDER BY or WITHIN GROUP",
                          call->text);
    if (is_special_form(entry))
        return bind_special_form(names, call, entry, out);
    if (entry == find_builtin(binder, "struct"))
        return make_struct(names, call, out);
    expression_list arguments;
    RF_TRY(bind_arguments(names, call->operands, &arguments));
    if (!entry->resource)
        fit_lone_parameters(binder->arena, call, &arguments);
    if (is_hash_function(entry->overloads[0]))
        mark_int_arguments(binder->arena, arguments);
    if (arguments.count == 0 && entry == find_builtin(binder, "unix_timestamp")) {
        expression_list_add(binder->arena, &arguments, NULL);
        RF_TRY(query_start_time(binder, &arguments.items[0]));
    }
    RF_TRY(make_call(names, call->span, entry, arguments, out));
    widen_literal_quotient(names, call, out);
    return RF_OK;
}

static rf_status bind_node(const scope *names, const ast_expression *node, const expression **out) {
    switch (node->kind) {
    case AST_NULL:
    case AST_BOOLEAN:
    case AST_NUMBER:
    case AST_TYPED:
    case AST_INTERVAL:
        return bind_literal(names->binder, node, out);
    case AST_STRING:
        RF_TRY(check_quoted_name(names, node));
        return bind_literal(names->binder, node, out);
    case AST_COLUMN:
    case AST_FIELD:
        return bind_name(names, node, out);
    case AST_POSITION:
        *out = scope_column_at(names, node->position);
        return RF_OK;
    case AST_CALL:
        return bind_call(names, node, out);
    case AST_OPERATOR:
        return bind_operator(names, node, out);
    case AST_CASE:
        return bind_case(names, node, out);
    case AST_CAST:
        RF_TRY(bind_expression(names, node->operands.items[0], out));
        return make_cast(names, node->span, node->type, same_name(node->text, "try_cast"), out);
    case AST_ROW:
        return make_struct(names, node, out);
    case AST_SUBQUERY:
        return bind_subquery(names, node, out);
    case AST_OVER:
        return bind_over(names, node, out);
    case AST_PARAMETER:
        *out = node->value;
        return RF_OK;
    case AST_LAMBDA:
        return refuse(names->binder, node->span, "this function takes no lambda here",
                      "transform, filter, exists, forall, aggregate and zip_with do; "
                      "get_json_object reads JSON text");
    case AST_SUMMARY:
        return bind_summary(names, node, out);
    case AST_NAMED:
        return refuse(names->binder, node->span, "this function's arguments take no names",
                      "give them in order, without => or AS");
    default:
        return span_error(node->span, names->binder->error, "this is not a single value");
    }
}

rf_status bind_expression(const scope *names, const ast_expression *node, const expression **out) {
    RF_TRY(binder_enter(names->binder, node->span));
    return binder_leave(names->binder, bind_node(names, node, out));
}
