// Calls of aggregates. In an expression, the operands of one are its arguments, then its FILTER,
// then whether it is DISTINCT; so equal calls are equal expressions, and are computed once.
#include "jobs/sql/bind/joins.h"
#include "jobs/sql/bind/sorted_calls.h"
#include "runtime/execution.h"

bool is_aggregate(const expression *node) {
    return node->function && function_kind_of(node->function->function) == FUNCTION_AGGREGATE;
}

static bool is_over_groups(void *context, const expression *node) {
    (void)context;
    return is_aggregate(node) ||
           (node->kind == EXPRESSION_COLUMN && node->column >= GROUPED_COLUMN);
}

bool has_aggregate(const expression *node) { return expression_any(node, is_over_groups, NULL); }

aggregate_call aggregate_call_of(const expression *node) {
    const expression *filter = node->operands[node->operand_count - 2];
    bool keeps_all = expression_value(filter) && filter->constant.boolean;
    return (aggregate_call){node->function, node->operands, keeps_all ? NULL : filter,
                            node->operands[node->operand_count - 1]->constant.boolean};
}

// A call as it is being put together.
typedef struct {
    const scope *names; // for its arguments
    const ast_expression *node;
    const function_entry *entry;
    expression_list arguments, conditions;
    bool sorts_its_rows, ignores_row_order;
} aggregate_parts;

static bool is_builtin(const aggregate_parts *parts, const char *const *names) {
    return !parts->entry->resource && name_is_one_of(parts->entry->overloads[0]->name, names);
}

// count(*) and count(1) have no arguments, and count(a, b) counts the rows that have both.
static rf_status bind_count(aggregate_parts *parts) {
    const ast_expression *node = parts->node;
    const scope *names = parts->names;
    const ast_expression *only = node->operands.count == 1 ? node->operands.items[0] : NULL;
    if (only && only->kind == AST_STAR && !only->text && !node->call.distinct)
        return RF_OK;
    expression_list values;
    RF_TRY(bind_arguments(names, node->operands, &values));
    if (values.count == 1 && (node->call.distinct || !expression_value(values.items[0]))) {
        parts->arguments = values;
        return RF_OK;
    }
    const expression *part;
    for (size_t i = 0; i < values.count; i++) {
        RF_TRY(make_builtin(names, node->span, "isnotnull", EXPRESSIONS(values.items[i]), &part));
        expression_list_add(names->binder->arena, &parts->conditions, part);
    }
    if (node->call.distinct) {
        RF_TRY(make_builtin(names, node->span, "struct", values, &part));
        expression_list_add(names->binder->arena, &parts->arguments, part);
    }
    return RF_OK;
}

// percentile_cont(p) WITHIN GROUP (ORDER BY x DESC) is percentile_cont(x, p, true), and
// mode() WITHIN GROUP (ORDER BY x DESC) is mode(x, true, true).
static rf_status bind_ordered_set(aggregate_parts *parts) {
    rf_arena *arena = parts->names->binder->arena;
    const ast_expression *node = parts->node, *key = node->call.within_group.items[0];
    bool is_mode = same_name(node->text, "mode");
    if (node->call.within_group.count != 1 || parts->arguments.count != !is_mode)
        return refuse(parts->names->binder, node->span, "this WITHIN GROUP is not supported",
                      "the forms are percentile_cont(0.5) WITHIN GROUP (ORDER BY x [DESC]), the "
                      "same for percentile_disc, and mode() WITHIN GROUP (ORDER BY x [DESC])");
    expression_list given = parts->arguments;
    RF_TRY(bind_each(parts->names, key->operands, &parts->arguments));
    expression_list_add(arena, &parts->arguments,
                        is_mode ? expression_boolean(arena, true) : given.items[0]);
    expression_list_add(arena, &parts->arguments, expression_boolean(arena, key->order.descending));
    parts->ignores_row_order = true;
    return RF_OK;
}

static rf_status bind_parts(aggregate_parts *parts) {
    static const char *const counts[] = {"count", NULL};
    static const char *const pick_a_row[] = {"first", "last", "any_value", NULL};
    static const char *const ordered_sets[] = {"percentile_cont", "percentile_disc", "mode", NULL};
    const ast_expression *node = parts->node;
    binder *binder = parts->names->binder;
    if (node->call.filter) {
        expression_list_add(binder->arena, &parts->conditions, NULL);
        RF_TRY(bind_as(parts->names, node->call.filter, RF_BOOLEAN, "FILTER",
                       &parts->conditions.items[0]));
    }
    RF_TRY(is_builtin(parts, counts)
               ? bind_count(parts)
               : bind_arguments(parts->names, node->operands, &parts->arguments));
    if (node->call.nulls) {
        if (!is_builtin(parts, pick_a_row))
            return refuse(binder, node->span,
                          "only first, last and any_value take IGNORE NULLS or RESPECT NULLS",
                          "other aggregates pass over NULLs by themselves");
        expression_list_add(binder->arena, &parts->arguments,
                            expression_boolean(binder->arena, node->call.nulls == NULLS_IGNORED));
    }
    // In mode(x ORDER BY y), the order only breaks ties.
    bool has_value = same_name(node->text, "mode") && parts->arguments.count == 1;
    if (node->call.within_group.count && is_builtin(parts, ordered_sets) && !has_value)
        return bind_ordered_set(parts);
    parts->sorts_its_rows = node->call.within_group.count;
    return RF_OK;
}

static rf_status same_order(const scope *names, ast_list a, ast_list b, bool *same) {
    ordering first = {0}, second = {0};
    RF_TRY(bind_order_by(names, a, &first));
    RF_TRY(bind_order_by(names, b, &second));
    *same = a.count == b.count;
    for (size_t i = 0; *same && i < a.count; i++)
        *same = expression_equal(first.values.items[i], second.values.items[i]) &&
                first.keys[i].descending == second.keys[i].descending &&
                first.keys[i].nulls_first == second.keys[i].nulls_first;
    return RF_OK;
}

// The rows are sorted once, below the aggregate, if all calls that care want that order.
static rf_status note_row_order(const aggregate_parts *parts, grouping *groups) {
    bool agrees = true;
    if (!parts->sorts_its_rows)
        groups->has_call_in_input_order = true;
    else if (!groups->ordered_call)
        groups->ordered_call = parts->node;
    else
        RF_TRY(same_order(parts->names, groups->ordered_call->call.within_group,
                          parts->node->call.within_group, &agrees));
    if (agrees && !(groups->ordered_call && groups->has_call_in_input_order))
        return RF_OK;
    groups->binder->facts->sorts_within_groups = true;
    return STATUS_RETRY;
}

static const expression *with_modifiers(const aggregate_parts *parts, const expression *call) {
    rf_arena *arena = parts->names->binder->arena;
    expression_list operands = expression_list_of(arena, call->operands, call->operand_count);
    const expression *filter = expression_all_of(arena, parts->conditions);
    expression_list_add(arena, &operands, filter ? filter : expression_boolean(arena, true));
    expression_list_add(arena, &operands, expression_boolean(arena, parts->node->call.distinct));
    return expression_node(arena, EXPRESSION_CALL, call->type, call->function, operands);
}

static rf_status is_listagg_in_own_order(const aggregate_parts *parts, bool *result) {
    ast_list order = parts->node->call.within_group;
    *result = false;
    if (order.count != 1 || !is_builtin(parts, (const char *const[]){"listagg", NULL}))
        return RF_OK;
    const expression *key;
    RF_TRY(bind_expression(parts->names, order.items[0]->operands.items[0], &key));
    *result =
        expression_equal(key, parts->arguments.items[0]) && !scope_fallback(parts->names, key);
    return RF_OK;
}

// listagg(x) WITHIN GROUP (ORDER BY x) sorts each group's values afterwards. So the input needs no
// sort, and the SELECT's other aggregates may take it in any order.
static rf_status make_sorted_listagg(const aggregate_parts *parts, const expression *listagg,
                                     const expression **out) {
    const scope *names = parts->names;
    rf_arena *arena = names->binder->arena;
    sql_span span = parts->node->span;
    const expression *list, *size, *has_any, *text;
    RF_TRY(
        make_builtin(names, span, "collect_list", EXPRESSIONS(parts->arguments.items[0]), &list));
    list = with_modifiers(parts, list);
    RF_TRY(make_builtin(names, span, "size", EXPRESSIONS(list), &size));
    RF_TRY(
        make_builtin(names, span, ">", EXPRESSIONS(size, expression_bigint(arena, 0)), &has_any));
    bool ascends = !parts->node->call.within_group.items[0]->order.descending;
    RF_TRY(make_builtin(names, span, "sort_array",
                        EXPRESSIONS(list, expression_boolean(arena, ascends)), &list));
    RF_TRY(make_cast(names, span, type_array(arena, type_of(RF_STRING)), false, &list));
    bool has_delimiter = listagg->operand_count > 1 && expression_value(listagg->operands[1]);
    const expression *delimiter =
        has_delimiter ? listagg->operands[1] : expression_string(arena, "");
    RF_TRY(make_builtin(names, span, "array_join", EXPRESSIONS(list, delimiter), &text));
    return make_case(names, span,
                     EXPRESSIONS(has_any, text, expression_constant(arena, text->type, NULL_VALUE)),
                     out);
}

rf_status bind_aggregate(const scope *names, const ast_expression *call,
                         const function_entry *entry, const expression **out) {
    binder *binder = names->binder;
    RF_TRY(bind_outer_aggregate(names, call, out));
    if (*out)
        return RF_OK;
    if (names->clause) {
        span_error(call->span, binder->error, "the aggregate %s cannot be used in %s", call->text,
                   names->clause);
        return error_hint(binder->error, same_name(names->clause, "WHERE")
                                             ? "put a condition on groups in HAVING"
                                             : "compute it in a subquery first");
    }
    scope inside = *names;
    inside.aliases = ALIASES_LAST;
    inside.clause = "another aggregate";
    aggregate_parts parts = {&inside, call, .entry = entry};
    RF_TRY(bind_parts(&parts));
    const expression *bound;
    RF_TRY(make_call(&inside, call->span, entry, parts.arguments, &bound));
    bool sorts_itself;
    RF_TRY(is_listagg_in_own_order(&parts, &sorts_itself));
    if (sorts_itself)
        return make_sorted_listagg(&parts, bound, out);
    bool minds_order =
        bound->function->function->flags & RF_ORDER_SENSITIVE && !parts.ignores_row_order;
    if (minds_order && parts.sorts_its_rows && binder->facts->sorts_within_groups) {
        RF_TRY(sort_within_groups(&inside, call, &bound));
        parts.sorts_its_rows = false;
    }
    if (minds_order)
        RF_TRY(note_row_order(&parts, names->grouping));
    *out = with_modifiers(&parts, bound);
    return RF_OK;
}

rf_status bind_frame_aggregate(const scope *names, const ast_expression *call,
                               const function_entry *entry, aggregate_call *out) {
    aggregate_parts parts = {names, call, .entry = entry};
    RF_TRY(bind_parts(&parts));
    if (parts.sorts_its_rows)
        return refuse(names->binder, call->span,
                      "with OVER, only percentiles and mode take WITHIN GROUP",
                      "a frame's rows come in the order of the window's ORDER BY");
    const expression *bound;
    RF_TRY(make_call(names, call->span, entry, parts.arguments, &bound));
    *out = aggregate_call_of(with_modifiers(&parts, bound));
    return RF_OK;
}
