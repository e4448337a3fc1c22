// Calls every scalar function with values from the edges of their types. A call may fail, but what
// it gives must be a value of its type, and must not depend on whether the arguments are constants.
#include "udaf/base/random.h"
#include "udaf/builtin/scalar/scalar.h"
#include "udaf/function/call.h"
#include "udaf/function/cast.h"
#include "udaf/function/decimal.h"
#include "udaf/function/signature.h"
#include "udaf/text/print.h"
#include "udaf/text/utf8.h"

#include <criterion/criterion.h>
#include <float.h>
#include <math.h>

enum { CALLS_PER_OVERLOAD = 200, MOST_ARGUMENTS = 8 };

static uint64_t state = 5;
static rf_arena arena;
static rf_error error;

#define PICK(array) ((array)[random_below(&state, COUNT_OF(array))])

static const rf_type *some_type(const type_pattern *pattern) {
    static const char *const names[] = {"BOOLEAN",
                                        "BIGINT",
                                        "DOUBLE",
                                        "STRING",
                                        "DATE",
                                        "TIMESTAMP",
                                        "INTERVAL DAY TO SECOND",
                                        "INTERVAL YEAR TO MONTH",
                                        "VOID",
                                        "DECIMAL(5,2)",
                                        "DECIMAL(20,0)",
                                        "DECIMAL(38,0)",
                                        "DECIMAL(38,38)",
                                        "ARRAY<BIGINT>",
                                        "ARRAY<STRING>",
                                        "ARRAY<VOID>",
                                        "ARRAY<ARRAY<DOUBLE>>",
                                        "ARRAY<STRUCT<a: STRING, b: DATE>>",
                                        "MAP<STRING, BIGINT>",
                                        "STRUCT<a: BIGINT>"};
    const rf_type *type = pattern->type;
    while (!type || (pattern->form < PATTERN_T && type->kind != pattern->kind))
        if (type_parse(&arena, PICK(names), &type, &error) != RF_OK)
            cr_assert_fail("%s", error.message);
    return type;
}

static rf_value some_value(const rf_type *type) {
    static const int64_t integers[] = {0,  1,  -1,   2,    3,         -7,        12,
                                       38, 64, -400, 2016, INT32_MAX, INT64_MAX, INT64_MIN};
    static const int64_t dates[] = {0, -1, 16860, -719528, 2932897, 365000000, -365000000};
    static const double doubles[] = {0,    -0.0,   1,        -2.5,   0.1,      59.9,
                                     1e15, 0x1p63, -DBL_MAX, 5e-324, INFINITY, NAN};
    static const char *const texts[] = {
        "",
        " ",
        "a",
        "é😀ß",
        "Σ",
        "-1",
        "1e400",
        "%",
        "\\",
        "_%é",
        "$1",
        "(a*)|",
        "[",
        "%5s %2$.3e%",
        "%,d %c",
        "%(09.400f",
        "#,##0.0#",
        "month",
        "second",
        "Mon",
        "yyyy-MM-dd[ HH]",
        "yyyyyyMMMMEEEE'",
        "2016-02-29",
        "2016-02-29 23:59:59.5",
        "Europe/Paris",
        "-18:00",
        "w6k=",
        "a text that is longer than two chunks, with é at the end of it: é"};
    rf_value value = {.is_null = type->kind == RF_NULL || random_below(&state, 20) == 0};
    if (type->kind == RF_BOOLEAN) {
        value.boolean = random_below(&state, 2);
    } else if (type->kind == RF_DOUBLE) {
        value.real = PICK(doubles);
    } else if (type->kind == RF_DECIMAL) {
        rf_int128 sizes[] = {0, 1, 5, decimal_power(type->precision - 1),
                             decimal_power(type->precision) - 1};
        value.decimal = PICK(sizes) * (random_below(&state, 2) ? 1 : -1);
    } else if (type->kind == RF_STRING) {
        value.text = arena_text(&arena, text_of(PICK(texts)));
    } else if (type_is_nested(type)) {
        size_t count = type->child_count * (type->kind == RF_STRUCT ? 1 : random_below(&state, 4));
        rf_value *items = ARENA_ARRAY(&arena, rf_value, count);
        for (size_t i = 0; i < count; i++) {
            items[i] = some_value(type_of_item(type, i));
            items[i].is_null &= type->kind != RF_MAP || i % 2;
        }
        value.items = (rf_items){items, count};
    } else {
        value.bigint = type->kind == RF_DATE ? PICK(dates) : PICK(integers);
    }
    return value;
}

// The result as JSON, or NULL if the call fails.
static const char *call(const rf_function *function, const function_argument *arguments,
                        const rf_value *values, size_t count, const rf_type **type) {
    function_entry entry = {
        .name = function->name, .overloads = &function, .count = 1, .topic = ""};
    const bound_function *bound;
    rf_vector vectors[MOST_ARGUMENTS], result;
    if (function_bind(&arena, &entry, arguments, count, &bound, &error) != RF_OK)
        return NULL;
    for (size_t n = 0; n < count; n++) {
        rf_value cast;
        if (cast_value(&arena, arguments[n].type, &values[n], bound->call.argument_types[n], &cast,
                       &error) != RF_OK)
            return NULL;
        vectors[n] = vector_repeat(&arena, bound->call.argument_types[n], &cast, 1);
    }
    if (scalar_compute(bound, vectors, 1, &arena, &result, &error) != RF_OK)
        return NULL;
    rf_value value = vector_get(&result, 0);
    rf_bytes json = {0};
    *type = result.type;
    print_json(&json, *type, &value);
    const char *text = arena_text(&arena, bytes_text(&json)).data;
    bytes_release(&json);
    if (!utf8_is_valid(text_of(text)) ||
        ((*type)->kind == RF_DECIMAL && !decimal_fits(value.decimal, (*type)->precision)))
        cr_expect_fail("%s gave %s as %s", function->name, text, type_name(&arena, *type));
    return text;
}

static bool try_once(const rf_function *function) {
    signature declared;
    if (signature_parse(&arena, function, &declared, &error) != RF_OK)
        cr_assert_fail("%s", error.message);
    size_t most = declared.count + 2 * declared.last_repeats;
    size_t count =
        declared.required_count + random_below(&state, most - declared.required_count + 1);
    rf_value values[MOST_ARGUMENTS];
    function_argument constant[MOST_ARGUMENTS], varying[MOST_ARGUMENTS];
    for (size_t n = 0; n < count; n++) {
        const declared_argument *argument = signature_argument(&declared, n);
        const rf_type *type = some_type(&argument->pattern);
        values[n] = some_value(type);
        constant[n] = (function_argument){type, &values[n]};
        varying[n] = (function_argument){type, argument->is_constant ? &values[n] : NULL};
    }
    const rf_type *first_type, *second_type;
    const char *first = call(function, constant, values, count, &first_type);
    const char *second = call(function, varying, values, count, &second_type);
    if (first && second && type_equal(first_type, second_type) && strcmp(first, second) != 0)
        cr_expect_fail("%s(%s) gave %s on constants, and else %s", function->name,
                       function->arguments, first, second);
    return first != NULL;
}

Test(scalar_functions, give_valid_values_or_fail_at_the_edges) {
    size_t calls = 0, successes = 0;
    for (const function_set *const *set = scalar_function_sets; *set; set++) {
        for (size_t i = 0; i < (*set)->count * CALLS_PER_OVERLOAD; i++) {
            const rf_function *function = &(*set)->functions[i / CALLS_PER_OVERLOAD];
            calls += function->compute != NULL;
            successes += function->compute && try_once(function);
            arena_reset(&arena);
        }
    }
    arena_release(&arena);
    cr_assert_gt(successes, calls / 2);
}
