#include "jobs/sql/plan/assign.h"

#include "jobs/sql/names.h"
#include "jobs/sql/plan/nodes.h"
#include "udaf/base/suggest.h"
#include "udaf/function/cast.h"

#include <inttypes.h>

const rf_type *type_stored(rf_arena *arena, const rf_type *type) {
    if (type->kind == RF_NULL || (type->kind == RF_STRING && !type_is_binary(type)))
        return type_of(RF_STRING);
    if (!type_is_nested(type))
        return type;
    rf_type *copy = arena_copy(arena, type, sizeof *type);
    const rf_type **children = ARENA_ARRAY(arena, const rf_type *, type->child_count);
    for (size_t i = 0; i < type->child_count; i++)
        children[i] = type_stored(arena, type->children[i]);
    copy->children = children;
    return copy;
}

static bool may_store(const rf_type *from, const rf_type *to, cast_mode mode) {
    if (from->kind == RF_NULL)
        return true;
    if (!type_is_nested(from))
        return from->kind == to->kind || (to->kind == RF_STRING && !type_is_binary(to)) ||
               (type_is_time(from) && type_is_time(to)) ||
               (type_is_number(from) && type_is_number(to));
    bool fits = from->kind == to->kind && from->child_count == to->child_count;
    for (size_t i = 0; fits && i < to->child_count; i++) {
        size_t source = cast_source_item(from, to, mode, i);
        fits = source != SIZE_MAX && may_store(from->children[source], to->children[i], mode);
    }
    return fits;
}

static rf_status check_range_row(rf_call *call, rf_row row, rf_value *result) {
    int64_t most = rf_bigint(row, 1);
    result->bigint = rf_bigint(row, 0);
    if (result->bigint <= most && result->bigint >= -most - 1)
        return RF_OK;
    return rf_fail(call, "%" PRId64 " does not fit %.*s", result->bigint,
                   TEXT_ARGS(rf_string(row, 2)));
}
RF_SCALAR(check_range, check_range_row)

// An INT is a BIGINT here, but other engines read the table too.
static rf_status keep_in_range(rf_arena *arena, const rf_column *column, const expression **value,
                               rf_error *error) {
    static const rf_function check = {.name = "insert",
                                      .arguments = "value BIGINT, most BIGINT, place STRING",
                                      .returns = "BIGINT",
                                      .compute = check_range};
    static const int64_t most[] = {
        [TINYINT_DIGITS] = INT8_MAX, [SMALLINT_DIGITS] = INT16_MAX, [INT_DIGITS] = INT32_MAX};
    const rf_type *type = column->type;
    if (type->kind != RF_BIGINT || !type->precision)
        return RF_OK;
    const char *place =
        arena_printf(arena, "the %s column %s", type_declaration(arena, type), column->name);
    const expression *operands[] = {*value, expression_bigint(arena, most[type->precision]),
                                    expression_string(arena, place)};
    function_argument arguments[] = {
        {.type = type}, {.type = operands[1]->type}, {.type = operands[2]->type}};
    function_entry entry = {check.name, (const rf_function *[]){&check}, 1, .topic = ""};
    const bound_function *bound;
    RF_TRY(function_bind(arena, &entry, arguments, COUNT_OF(arguments), &bound, error));
    *value = expression_node(arena, EXPRESSION_CALL, type, bound,
                             (expression_list){operands, COUNT_OF(operands)});
    return RF_OK;
}

static rf_status convert(rf_arena *arena, const assignment *target, const rf_column *column,
                         const expression **value, rf_error *error) {
    const rf_type *from = (*value)->type, *to = column->type;
    cast_mode mode = target->by_name ? CAST_BY_NAME : CAST_OR_FAIL;
    if (!may_store(from, to, mode)) {
        error_set(error, "cannot store a %s in the column %s of %s, which is %s",
                  type_name(arena, from), column->name, target->table, type_declaration(arena, to));
        return error_hint(error, "check the order of the columns, or write CAST(... AS %s)",
                          type_declaration(arena, to));
    }
    if (type_equal(from, to) && !type_is_nested(to)) {
        *value = expression_column(arena, (*value)->column, to);
        return RF_OK;
    }
    const bound_function *cast;
    RF_TRY(cast_bind(arena, from, to, mode, &cast, error));
    *value = expression_node(arena, EXPRESSION_CALL, to, cast, (expression_list){value, 1});
    return RF_OK;
}

static rf_status find_column(const assignment *target, const char *name, size_t *at,
                             rf_error *error) {
    suggestion nearest = {.wanted = name};
    for (*at = 0; *at < target->column_count; ++*at) {
        if (same_name(target->columns[*at].name, name))
            return RF_OK;
        suggestion_offer(&nearest, target->columns[*at].name);
    }
    error_set(error, "the table %s has no column %s", target->table, name);
    return nearest.best ? error_hint(error, "did you mean %s?", nearest.best) : RF_FAILED;
}

static ast_words columns_to_fill(rf_arena *arena, const assignment *target, const plan *query) {
    ast_words names = {0};
    for (size_t i = 0; target->by_name && i < query->column_count; i++)
        ARENA_APPEND(arena, names.items, names.count, query->columns[i].name);
    for (size_t i = 0; !target->by_name && i < target->column_count; i++)
        if (!target->constants || !target->constants[i])
            ARENA_APPEND(arena, names.items, names.count, target->columns[i].name);
    return target->listed.count ? target->listed : names;
}

rf_status plan_assign(rf_arena *arena, const assignment *target, const plan *query,
                      const plan **assigned, rf_error *error) {
    ast_words filled = columns_to_fill(arena, target, query);
    if (filled.count != query->column_count) {
        error_set(error, "the query has %zu column%s, but %zu of %s must be filled",
                  query->column_count, query->column_count == 1 ? "" : "s", filled.count,
                  target->table);
        return error_hint(error,
                          "partition columns come last, and PARTITION (k = value) fills its own");
    }
    expression_list values = {ARENA_ARRAY(arena, const expression *, target->column_count),
                              target->column_count};
    for (size_t i = 0; target->constants && i < values.count; i++)
        if (target->constants[i])
            values.items[i] =
                expression_constant(arena, target->columns[i].type, *target->constants[i]);
    for (size_t i = 0, at; i < filled.count; i++) {
        RF_TRY(find_column(target, filled.items[i], &at, error));
        if (values.items[at])
            return error_set(error, "the column %s is given twice", filled.items[i]);
        values.items[at] = expression_column(arena, i, query->columns[i].type);
        RF_TRY(convert(arena, target, &target->columns[at], &values.items[at], error));
        RF_TRY(keep_in_range(arena, &target->columns[at], &values.items[at], error));
    }
    for (size_t i = 0; i < values.count; i++)
        if (!values.items[i])
            values.items[i] = expression_constant(arena, target->columns[i].type, NULL_VALUE);
    plan *node = node_project(arena, query, values, NULL);
    node->columns = target->columns;
    *assigned = node;
    return RF_OK;
}
