// Calls and casts, with their constants folded.
#include "jobs/sql/bind/expression.h"
#include "jobs/sql/bind/late_fields.h"
#include "runtime/expression/evaluator.h"
#include "udaf/function/cast.h"

rf_status find_function(binder *binder, const ast_expression *call, const function_entry **entry) {
    const sql_host *host = binder->host;
    ast_name name = {call->call.database, call->text};
    return located(binder, call->span,
                   host->find_function(host->context, name, entry, binder->error));
}

const function_entry *find_builtin(const binder *binder, const char *name) {
    return registry_find_builtin(binder->host->builtins, name);
}

static bool calls_plugin(void *context, const expression *node) {
    (void)context;
    return node->function && node->function->is_plugin;
}

rf_status binder_fold(const binder *binder, const expression *node, rf_value *value,
                      rf_error *error) {
    rf_status status = expression_fold(node, binder->arena, value, error);
    return expression_any(node, calls_plugin, NULL) ? binder_agree(binder, status, error) : status;
}

// A constant that fails stays as it is: it may stand in a branch that no row takes.
static const expression *fold(const scope *names, const expression *node) {
    for (size_t i = 0; i < node->operand_count; i++)
        if (node->operands[i]->kind != EXPRESSION_CONSTANT)
            return node;
    bool is_scalar = !node->function || node->function->function->compute;
    expression folded = {EXPRESSION_CONSTANT, .type = node->type};
    rf_error ignored;
    if (!is_scalar || !expression_is_deterministic(node) ||
        binder_fold(names->binder, node, &folded.constant, &ignored))
        return node;
    folded.in_double = quotients_in_double(names, node);
    return arena_copy(names->binder->arena, &folded, sizeof folded);
}

const expression *make_lazy(const scope *names, expression_kind kind, const rf_type *type,
                            expression_list operands) {
    if (operands.count == 1)
        return operands.items[0];
    return fold(names, expression_node(names->binder->arena, kind, type, NULL, operands));
}

const expression *subject_of(const scope *names, const expression *value) {
    if (expression_is_plain(value))
        return value;
    return expression_node(names->binder->arena, EXPRESSION_SUBJECT, value->type, NULL,
                           (expression_list){0});
}

const expression *make_let(const scope *names, const expression *value, const expression *body) {
    if (expression_is_plain(value))
        return body;
    return expression_node(names->binder->arena, EXPRESSION_LET, body->type, NULL,
                           EXPRESSIONS(value, body));
}

static rf_status cast_call(const scope *names, const rf_type *type, bool or_null,
                           const expression **value, rf_error *error) {
    rf_arena *arena = names->binder->arena;
    const bound_function *cast;
    RF_TRY(cast_bind(arena, (*value)->type, type, or_null ? CAST_OR_NULL : CAST_OR_FAIL, &cast,
                     error));
    *value = fold(names, expression_node(arena, EXPRESSION_CALL, type, cast, EXPRESSIONS(*value)));
    return RF_OK;
}

const expression *number_as_double(const scope *names, const expression *number) {
    rf_error impossible;
    return cast_call(names, type_of(RF_DOUBLE), false, &number, &impossible) ? NULL : number;
}

rf_status make_cast(const scope *names, sql_span span, const rf_type *type, bool or_null,
                    const expression **value) {
    binder *binder = names->binder;
    // A cast of a text_fallback to STRING stays, as the user's word that it is text.
    if (type_equal((*value)->type, type) && !type_is_nested(type) &&
        !scope_fallback(names, *value)) {
        expression *declared = arena_copy(binder->arena, *value, sizeof **value);
        declared->type = type->kind == RF_BIGINT ? type : declared->type;
        *value = declared;
        return RF_OK;
    }
    const expression *wider = type->kind == RF_DOUBLE ? decimal_as_double(names, *value) : NULL;
    if (!wider)
        return located(binder, span, cast_call(names, type, or_null, value, binder->error));
    *value = wider;
    return RF_OK;
}

rf_status check_fallback(const scope *names, sql_span span, const text_fallback *fallback) {
    if (!fallback)
        return RF_OK;
    *names->binder->error = fallback->error;
    return span_locate(span, names->binder->error);
}

rf_status coerce(const scope *names, sql_span span, const rf_type *type, const expression **value) {
    if (type_equal((*value)->type, type))
        return RF_OK;
    const text_fallback *fallback = scope_fallback(names, *value);
    if (fallback && !fallback->allows_casts)
        return check_fallback(names, span, fallback);
    return make_cast(names, span, type, false, value);
}

rf_status widen_type(const binder *binder, sql_span span, const rf_type *type,
                     const rf_type **common) {
    const rf_type *wider = type_common(binder->arena, *common, type);
    if (!wider) {
        span_error(span, binder->error, "%s and %s have no common type",
                   type_name(binder->arena, *common), type_name(binder->arena, type));
        return error_hint(binder->error, "CAST one of them");
    }
    *common = wider;
    return RF_OK;
}

// The first argument whose order the function goes by, or SIZE_MAX.
static size_t first_ordered_argument(const function_entry *entry) {
    static const char *const order_all[] = {"<",   "<=",    ">",        ">=", "min",
                                            "max", "least", "greatest", NULL};
    static const char *const order_second[] = {"min_by", "max_by", NULL};
    if (entry->resource)
        return SIZE_MAX;
    return name_is_one_of(entry->name, order_all)      ? 0
           : name_is_one_of(entry->name, order_second) ? 1
                                                       : SIZE_MAX;
}

// A plugin's `bind` may read a file that only some hosts have.
static rf_status bind_on_all_ranks(const binder *binder, const function_entry *entry,
                                   const function_argument *arguments, size_t count,
                                   const bound_function **bound, rf_error *error) {
    rf_status status = function_bind(binder->arena, entry, arguments, count, bound, error);
    bool calls_users_bind = false;
    for (size_t i = 0; entry->resource && i < entry->count; i++)
        calls_users_bind |= entry->overloads[i]->bind != NULL;
    return calls_users_bind ? binder_agree(binder, status, error) : status;
}

rf_status pick_overload(binder *binder, const function_entry *entry, expression_list arguments,
                        const bound_function **bound) {
    function_argument *known = ARENA_ARRAY(binder->arena, function_argument, arguments.count);
    for (size_t i = 0; i < arguments.count; i++) {
        const expression *argument = arguments.items[i];
        known[i].type = argument->type;
        known[i].constant = argument->kind == EXPRESSION_CONSTANT ? &argument->constant : NULL;
    }
    if (!bind_on_all_ranks(binder, entry, known, arguments.count, bound, binder->error))
        return RF_OK;
    // If only a constant's value is at fault, the error waits for a row that gets here. In
    // `code = 'x7'` the scan may yet find that `code` is text.
    for (size_t i = 0; i < arguments.count; i++)
        known[i].constant = NULL;
    rf_error ignored;
    if (function_kind_of(entry->overloads[0]) != FUNCTION_SCALAR)
        return RF_FAILED;
    return bind_on_all_ranks(binder, entry, known, arguments.count, bound, &ignored);
}

static bool reads_constants(const function_entry *entry) {
    for (size_t i = 0; i < entry->count; i++) {
        const rf_function *overload = entry->overloads[i];
        if (overload->bind || (overload->arguments && strcasestr(overload->arguments, "CONSTANT")))
            return true;
    }
    return false;
}

// A subquery among the arguments runs now if the function cannot be bound without its value. A
// plugin's `bind` may do anything with a constant, so it always gets it.
static rf_status bind_function(binder *binder, sql_span span, const function_entry *entry,
                               expression_list *arguments, const bound_function **bound) {
    bool awaits = false;
    for (size_t i = 0; i < arguments->count; i++)
        awaits = awaits || awaits_subqueries(arguments->items[i]);
    if (awaits && reads_constants(entry)) {
        if (!entry->resource && pick_overload(binder, entry, *arguments, bound) == RF_OK)
            return RF_OK;
        *arguments = expression_list_of(binder->arena, arguments->items, arguments->count);
        for (size_t i = 0; i < arguments->count; i++)
            if (awaits_subqueries(arguments->items[i]))
                RF_TRY(run_subqueries_now(binder, span, &arguments->items[i]));
    }
    rf_status status = pick_overload(binder, entry, *arguments, bound);
    for (size_t i = 0; status == RF_FAILED && i < arguments->count; i++)
        binder->may_lack_fields |= can_gain_fields(arguments->items[i]->type);
    return located(binder, span, status);
}

rf_status make_call(const scope *names, sql_span span, const function_entry *entry,
                    expression_list arguments, const expression **out) {
    binder *binder = names->binder;
    for (size_t i = first_ordered_argument(entry); i < arguments.count; i++)
        RF_TRY(check_fallback(names, span, scope_fallback(names, arguments.items[i])));
    const bound_function *bound;
    RF_TRY(bind_function(binder, span, entry, &arguments, &bound));
    binder->nondeterministic_calls += (bound->function->flags & RF_NONDETERMINISTIC) != 0;
    expression_list cast = {0};
    for (size_t i = 0; i < arguments.count; i++) {
        expression_list_add(binder->arena, &cast, arguments.items[i]);
        RF_TRY(coerce(names, span, bound->call.argument_types[i], &cast.items[i]));
    }
    *out = fold(names, expression_node(binder->arena, EXPRESSION_CALL, bound->call.result_type,
                                       bound, cast));
    return RF_OK;
}

const expression *rebind_builtin(const scope *names, const char *name, expression_list arguments) {
    binder *binder = names->binder;
    const bound_function *bound;
    if (pick_overload(binder, find_builtin(binder, name), arguments, &bound))
        return NULL;
    return fold(names, expression_node(binder->arena, EXPRESSION_CALL, bound->call.result_type,
                                       bound, arguments));
}

rf_status make_builtin(const scope *names, sql_span span, const char *name,
                       expression_list arguments, const expression **out) {
    return make_call(names, span, find_builtin(names->binder, name), arguments, out);
}

rf_status refuse_argument_count(binder *binder, const ast_expression *call,
                                const rf_function *function) {
    size_t count = call->operands.count;
    span_error(call->span, binder->error, "%s cannot take %zu argument%s", call->text, count,
               count == 1 ? "" : "s");
    return error_hint(binder->error, "it is %s",
                      function_signature(binder->arena, call->text, function));
}
