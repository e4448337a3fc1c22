// The built-in table functions, which turn an array or a map into rows.
#include "udaf/builtin/scalar/nested.h"

static rf_status bind_columns(rf_call *call, bool with_position) {
    const rf_type *type = call->argument_types[0];
    rf_column columns[] = {{"pos", type_of(RF_BIGINT)},
                           {type->kind == RF_MAP ? "key" : "col", type->children[0]},
                           {"value", type->children[type->child_count - 1]}};
    call->result_type =
        type_struct(call_arena(call), columns + !with_position, type->child_count + with_position);
    return RF_OK;
}

BIND(bind_explode) { return bind_columns(call, false); }
BIND(bind_posexplode) { return bind_columns(call, true); }

static rf_status explode(rf_call *call, rf_row row) {
    rf_items items = rf_nested(row, 0);
    size_t width = call->argument_types[0]->child_count;
    bool with_position = call->result_type->child_count > width;
    for (size_t i = 0; i < items.count; i += width) {
        rf_value columns[] = {
            {.bigint = (int64_t)(i / width)}, items.values[i], items.values[i + width - 1]};
        RF_TRY(rf_emit(call, columns + !with_position));
    }
    return RF_OK;
}

static rf_status emit_nulls(rf_call *call) {
    size_t count = call->result_type->child_count;
    rf_value *columns = ARENA_ARRAY(call_arena(call), rf_value, count);
    for (size_t i = 0; i < count; i++)
        columns[i] = NULL_VALUE;
    return rf_emit(call, columns);
}

static rf_status explode_outer(rf_call *call, rf_row row) {
    return rf_is_null(row, 0) || rf_nested(row, 0).count == 0 ? emit_nulls(call)
                                                              : explode(call, row);
}

BIND(bind_inline) {
    call->result_type = element_type(call, 0);
    return call->result_type->kind == RF_STRUCT ? RF_OK
                                                : rf_fail(call, "the elements must be structs");
}

static rf_status inline_structs(rf_call *call, rf_row row) {
    rf_items structs = rf_nested(row, 0);
    for (size_t i = 0; i < structs.count; i++)
        RF_TRY(structs.values[i].is_null ? emit_nulls(call)
                                         : rf_emit(call, structs.values[i].items.values));
    return RF_OK;
}

BIND(bind_stack) {
    rf_arena *arena = call_arena(call);
    if (constants[0]->is_null || constants[0]->bigint < 1 || constants[0]->bigint > INT32_MAX)
        return rf_fail(call, "the number of rows must be between 1 and %d", INT32_MAX);
    size_t width = (call->argument_count - 2) / (size_t)constants[0]->bigint + 1;
    rf_column *columns = ARENA_ARRAY(arena, rf_column, width);
    for (size_t i = 0; i < width; i++) {
        columns[i].name = arena_printf(arena, "col%zu", i);
        RF_TRY(unify_arguments(call, 1 + i, width, &columns[i].type));
    }
    call->result_type = type_struct(arena, columns, width);
    return RF_OK;
}

static rf_status stack(rf_call *call, rf_row row) {
    size_t width = call->result_type->child_count, next = 1;
    rf_value *columns = rf_allocate(call, width * sizeof *columns);
    for (int64_t left = rf_bigint(row, 0); left > 0; left--) {
        for (size_t i = 0; i < width; i++, next++)
            columns[i] = next < call->argument_count ? rf_get(row, next) : NULL_VALUE;
        RF_TRY(rf_emit(call, columns));
    }
    return RF_OK;
}

#define GENERATOR(name, generate_, bind_, flags_, ...)                                             \
    FUNCTION(name, "items ARRAY", "STRUCT", NULL, __VA_ARGS__, .generate = (generate_),            \
             .bind = (bind_), .flags = (flags_)),                                                  \
        OVERLOAD(name, "entries MAP", "STRUCT", NULL, .generate = (generate_), .bind = (bind_),    \
                 .flags = (flags_))
#define FROM_ONE_ROW " FROM (SELECT 1) LATERAL VIEW "

static const rf_function functions[] = {
    GENERATOR("explode", explode, bind_explode, 0,
              "A row for each element, as col, or for each entry, as key and value.",
              "sum(col)" FROM_ONE_ROW "explode(array(10, 20)) t -> 30"),
    GENERATOR("posexplode", explode, bind_posexplode, 0,
              "Like explode, with the position from 0 in front, as pos.",
              "max(pos)" FROM_ONE_ROW "posexplode(array(10, 20)) t -> 1"),
    GENERATOR("explode_outer", explode_outer, bind_explode, RF_SEES_NULLS,
              "Like explode, with one row of NULLs where there would be none.",
              "count(*)" FROM_ONE_ROW "explode_outer(array()) t -> 1"),
    GENERATOR("posexplode_outer", explode_outer, bind_posexplode, RF_SEES_NULLS,
              "Like posexplode, with one row of NULLs where there would be none.",
              "pos" FROM_ONE_ROW "posexplode_outer(array()) t -> NULL"),
    FUNCTION("inline", "structs ARRAY", "STRUCT", NULL,
             "A row for each struct, with a column for each field.",
             "col2" FROM_ONE_ROW "inline(array(struct(1, 'a'))) t -> a", .generate = inline_structs,
             .bind = bind_inline),
    FUNCTION("stack", "rows CONSTANT BIGINT, values ANY...", "STRUCT", NULL,
             "The values in so many rows, as col0, col1, ..., filled up with NULLs.",
             "max(col1) FROM stack(2, 'a', 1, 'b', 2) -> 2", .generate = stack, .bind = bind_stack,
             .flags = RF_SEES_NULLS),
};
FUNCTION_SET(table_functions, "Table functions", functions);
