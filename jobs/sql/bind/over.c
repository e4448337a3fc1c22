// The functions that take OVER: ranks, values of other rows, and every aggregate.
#include "jobs/sql/bind/over.h"

static rf_status refuse_without_over(rf_call *call, const rf_value *const *constants) {
    (void)constants;
    return rf_fail(call, "it needs a window: follow it with OVER (ORDER BY ...)");
}

// No plan ever calls this. It marks the registry's entries as scalar.
static rf_status compute_nothing(rf_call *call, const rf_vector *arguments, size_t count,
                                 rf_vector *result) {
    (void)arguments, (void)count, (void)result;
    return refuse_without_over(call, NULL);
}

enum { LAG = OVER_SHIFT, LEAD, NTH_VALUE };

#define FUNCTION(name_, arguments_, result, text, example_, value)                                 \
    {                                                                                              \
        .name = (name_), .arguments = (arguments_), .returns = (result), .description = (text),    \
        .example =                                                                                 \
            "SELECT " name_ example_ " OVER (ORDER BY x) FROM VALUES (7), (2), (2), (5), (9) "     \
            "AS t(x) LIMIT 1 -> " value,                                                           \
        .bind = refuse_without_over, .compute = compute_nothing                                    \
    }
#define SHIFT_ARGUMENTS "value T, offset OPTIONAL CONSTANT BIGINT, default OPTIONAL T"

// A rank stands at the place of its over_kind.
static const rf_function functions[] = {
    [OVER_ROW_NUMBER] = FUNCTION("row_number", "", "BIGINT",
                                 "The row's place in its partition, from 1.", "()", "4"),
    [OVER_RANK] = FUNCTION("rank", "", "BIGINT",
                           "The row_number of the first row that ties with this one.", "()", "4"),
    [OVER_DENSE_RANK] = FUNCTION("dense_rank", "", "BIGINT",
                                 "As rank, but without a gap after rows that tie.", "()", "3"),
    [OVER_PERCENT_RANK] =
        FUNCTION("percent_rank", "", "DOUBLE",
                 "The share of the partition's other rows that come before this row and its ties.",
                 "()", "0.75"),
    [OVER_CUME_DIST] = FUNCTION(
        "cume_dist", "", "DOUBLE",
        "The share of the partition's rows that come before this row or tie with it.", "()", "0.8"),
    [OVER_NTILE] = FUNCTION("ntile", "tiles OPTIONAL CONSTANT BIGINT", "BIGINT",
                            "Cuts the partition into tiles whose sizes differ by at most one row, "
                            "and gives the number of the row's tile, from 1.",
                            "(2)", "2"),
    [LAG] = FUNCTION("lag", SHIFT_ARGUMENTS, "T",
                     "The value one row, or `offset` rows, earlier in the partition; else the "
                     "default, or NULL. IGNORE NULLS counts only the rows with a value.",
                     "(x)", "5"),
    [LEAD] =
        FUNCTION("lead", SHIFT_ARGUMENTS, "T", "As lag, but of a later row.", "(x, 2, 0)", "0"),
    [NTH_VALUE] =
        FUNCTION("nth_value", "value T, n CONSTANT BIGINT", "T",
                 "The value in the frame's nth row, or NULL. IGNORE NULLS counts only the "
                 "rows with a value.",
                 "(x, 3)", "5"),
};

static const struct {
    size_t least, most;
} argument_counts[COUNT_OF(functions)] = {
    [OVER_NTILE] = {0, 1}, [LAG] = {1, 3}, [LEAD] = {1, 3}, [NTH_VALUE] = {2, 2}};

const function_set window_functions = {"Window functions", functions, COUNT_OF(functions)};

// A call as it is being put together.
typedef struct {
    const scope *names;
    const ast_expression *node;
    bound_window window;
    over_call call;
    const expression *operands[OPERAND_ARGUMENTS];
} over_parts;

static const expression *with_operands(const over_parts *parts, over_call call, const rf_type *type,
                                       const expression *filter, expression_list arguments) {
    binder *binder = parts->names->binder;
    expression_list operands =
        expression_list_of(binder->arena, parts->operands, OPERAND_ARGUMENTS);
    operands.items[OPERAND_FILTER] = filter;
    expression_list_append(binder->arena, &operands, arguments);
    call.operands = operands.items;
    call.operand_count = operands.count;
    return over_expression(binder, type, &parts->window, &call);
}

static const expression *in_frame(const over_parts *parts, const bound_function *function,
                                  const expression *const *arguments, const expression *filter) {
    over_call call = parts->call;
    call.kind = OVER_AGGREGATE;
    call.function = function;
    return with_operands(
        parts, call, function->call.result_type, filter,
        (expression_list){(const expression **)arguments, function->call.argument_count});
}

static rf_status builtin_in_frame(const over_parts *parts, const char *name,
                                  expression_list arguments, const expression *filter,
                                  const expression **out) {
    RF_TRY(make_builtin(parts->names, parts->node->span, name, arguments, out));
    *out = in_frame(parts, (*out)->function, (*out)->operands, filter);
    return RF_OK;
}

static const expression *shifted(const over_parts *parts, const expression *value, int64_t offset,
                                 const expression *otherwise) {
    over_parts without_frame = {parts->names, parts->node, .window = parts->window};
    over_call call = {OVER_SHIFT, parts->call.name, .amount = offset};
    return with_operands(&without_frame, call, value->type, NULL, EXPRESSIONS(value, otherwise));
}

static rf_status bind_over_aggregate(over_parts *parts, const function_entry *entry,
                                     const expression **out) {
    const scope *names = parts->names;
    sql_span span = parts->node->span;
    aggregate_call call;
    RF_TRY(bind_frame_aggregate(names, parts->node, entry, &call));
    RF_TRY(bind_frame(names, &parts->window, &parts->call, parts->operands));
    if (!call.distinct) {
        *out = in_frame(parts, call.function, call.arguments, call.filter);
        return RF_OK;
    }
    if (entry != find_builtin(names->binder, "count"))
        return refuse(names->binder, span, "with OVER, only count takes DISTINCT",
                      "collect_set(x) OVER (...) gives the distinct values of a frame");
    const expression *set;
    RF_TRY(
        builtin_in_frame(parts, "collect_set", EXPRESSIONS(call.arguments[0]), call.filter, &set));
    return make_builtin(names, span, "size", EXPRESSIONS(set), out);
}

static rf_status bind_positive(over_parts *parts, size_t argument, int64_t *count) {
    binder *binder = parts->names->binder;
    const ast_expression *node = parts->node->operands.items[argument];
    RF_TRY(bind_row_offset(binder, node, parts->call.name, count));
    if (*count < 1)
        return span_error(node->span, binder->error, "%s needs 1 or more", parts->call.name);
    return RF_OK;
}

// The window with one more key in PARTITION BY.
static bound_window split_by(rf_arena *arena, const bound_window *window, const expression *key) {
    bound_window split = {.partition_key_count = window->partition_key_count + 1};
    ordering_add(arena, &split.keys, key, (sort_key){.nulls_first = true});
    for (size_t i = 0; i < window->keys.values.count; i++)
        ordering_add(arena, &split.keys, window->keys.values.items[i], window->keys.keys[i]);
    return split;
}

// The value in the frame's row `place`, counted from its last if that is negative. It is the first
// or the last of the values, once those that count are shifted among themselves. That may give one
// from beyond the frame, if it has too few rows that pass `*filter`.
static rf_status make_nth(const over_parts *parts, const expression *value, int64_t place,
                          const expression **filter, const expression **out) {
    rf_arena *arena = parts->names->binder->arena;
    over_parts counted = *parts;
    *filter = NULL;
    if (parts->node->call.nulls == NULLS_IGNORED) {
        RF_TRY(
            make_builtin(parts->names, parts->node->span, "isnotnull", EXPRESSIONS(value), filter));
        counted.window = split_by(arena, &parts->window, *filter);
    }
    int64_t offset = place < 0 ? place + 1 : place - 1;
    if (offset != 0)
        value =
            shifted(&counted, value, offset, expression_constant(arena, value->type, NULL_VALUE));
    return builtin_in_frame(parts, place < 0 ? "last" : "first", EXPRESSIONS(value), *filter, out);
}

static rf_status bind_nth_value(over_parts *parts, const expression **out) {
    const scope *names = parts->names;
    rf_arena *arena = names->binder->arena;
    const expression *value, *filter, *count, *has_enough;
    int64_t place;
    RF_TRY(bind_expression(names, parts->node->operands.items[0], &value));
    RF_TRY(bind_positive(parts, 1, &place));
    RF_TRY(bind_frame(names, &parts->window, &parts->call, parts->operands));
    RF_TRY(make_nth(parts, value, place, &filter, &value));
    RF_TRY(builtin_in_frame(parts, "count", (expression_list){0}, filter, &count));
    RF_TRY(make_builtin(names, parts->node->span,
                        ">=", EXPRESSIONS(count, expression_bigint(arena, place)), &has_enough));
    *out = make_lazy(
        names, EXPRESSION_CASE, value->type,
        EXPRESSIONS(has_enough, value, expression_constant(arena, value->type, NULL_VALUE)));
    return RF_OK;
}

static rf_status bind_shift(over_parts *parts, int direction, const expression **out) {
    const scope *names = parts->names;
    rf_arena *arena = names->binder->arena;
    ast_list given = parts->node->operands;
    const expression *value, *otherwise = expression_constant(arena, type_of(RF_NULL), NULL_VALUE);
    int64_t offset = 1;
    RF_TRY(bind_expression(names, given.items[0], &value));
    if (given.count > 1)
        RF_TRY(bind_row_offset(names->binder, given.items[1], "the offset", &offset));
    if (given.count > 2)
        RF_TRY(bind_expression(names, given.items[2], &otherwise));
    const rf_type *type = value->type->kind == RF_NULL ? otherwise->type : value->type;
    RF_TRY(coerce(names, parts->node->span, type, &value));
    RF_TRY(coerce(names, given.items[given.count - 1]->span, type, &otherwise));
    offset *= direction;
    if (parts->node->call.nulls == NULLS_IGNORED && offset != 0) {
        parts->call.edges[offset < 0 ? FRAME_END : FRAME_START] =
            (frame_edge){EDGE_ROWS, offset < 0 ? -1 : 1};
        const expression *filter;
        RF_TRY(make_nth(parts, value, offset, &filter, out));
        if (given.count > 2)
            *out = make_lazy(names, EXPRESSION_COALESCE, type, EXPRESSIONS(*out, otherwise));
        return RF_OK;
    }
    *out = shifted(parts, value, offset, otherwise);
    return RF_OK;
}

static rf_status bind_window_function(over_parts *parts, size_t index, const expression **out) {
    binder *binder = parts->names->binder;
    const ast_expression *node = parts->node;
    size_t count = node->operands.count;
    if (count < argument_counts[index].least || count > argument_counts[index].most)
        return refuse_argument_count(binder, node, &functions[index]);
    if (node->call.distinct || node->call.filter || node->call.within_group.count ||
        (node->call.nulls && index < LAG))
        return span_error(node->span, binder->error,
                          "%s takes no DISTINCT, FILTER%s or WITHIN GROUP", node->text,
                          index < LAG ? ", IGNORE NULLS" : "");
    if (index == NTH_VALUE)
        return bind_nth_value(parts, out);
    if (index >= LAG)
        return bind_shift(parts, index == LAG ? -1 : 1, out);
    parts->call.kind = (over_kind)index;
    parts->call.amount = index == OVER_NTILE;
    if (count > 0)
        RF_TRY(bind_positive(parts, 0, &parts->call.amount));
    bool is_share = index == OVER_PERCENT_RANK || index == OVER_CUME_DIST;
    *out = with_operands(parts, parts->call, type_of(is_share ? RF_DOUBLE : RF_BIGINT), NULL,
                         (expression_list){0});
    return RF_OK;
}

rf_status refuse_over(binder *binder, sql_span span, const char *clause) {
    span_error(span, binder->error, "a window function cannot be used in %s", clause);
    bool filters = same_name(clause, "WHERE") || same_name(clause, "HAVING");
    return error_hint(binder->error, filters ? "put a condition on it in QUALIFY"
                                             : "compute it in a subquery first");
}

rf_status bind_over(const scope *names, const ast_expression *node, const expression **out) {
    binder *binder = names->binder;
    const ast_expression *call = node->operands.items[0];
    const function_entry *entry;
    if (names->clause)
        return refuse_over(binder, node->span, names->clause);
    RF_TRY(find_function(binder, call, &entry));
    const rf_function *function = entry->overloads[0];
    bool is_aggregate = function_kind_of(function) == FUNCTION_AGGREGATE;
    if (!is_aggregate && function->compute != compute_nothing) {
        span_error(call->span, binder->error, "%s takes no OVER", call->text);
        return error_hint(binder->error, "OVER goes right after an aggregate or a window function, "
                                         "as in round(avg(x) OVER (...), 2)");
    }
    scope inside = *names;
    inside.aliases = ALIASES_LAST;
    over_parts parts = {&inside, call, .call.name = entry->name};
    RF_TRY(bind_over_window(&inside, node->operands.items[1], &parts.window));
    return is_aggregate ? bind_over_aggregate(&parts, entry, out)
                        : bind_window_function(&parts, (size_t)(function - functions), out);
}
