// The registry, signatures, and the choice between overloads.
#include "tests/unit/function/calls.h"
#include "udaf/function/signature.h"

Test(bind, the_overload_without_a_cast_wins) {
    static const char *const cases[][3] = {
        {"sum", "BIGINT", "BIGINT"},
        {"sum", "STRING", "DOUBLE"},
        {"sum", "DECIMAL(9,2)", "DECIMAL(19,2)"},
        {"avg", "DECIMAL(36,2)", "DECIMAL(38,6)"},
        {"min", "DECIMAL(9,2)", "DECIMAL(9,2)"},
        {"max", "STRING", "STRING"},
        {"STD", "DECIMAL(9,2)", "DOUBLE"},
        {"array_agg", "DATE", "ARRAY<DATE>"},
    };
    rf_arena arena = {0};
    rf_error error;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const rf_type *type = NULL;
        cr_assert_eq(type_parse(&arena, cases[i][1], &type, &error), RF_OK);
        const bound_function *bound = bind_builtin(&arena, cases[i][0], type);
        cr_expect_str_eq(type_name(&arena, bound->call.result_type), cases[i][2]);
    }
    arena_release(&arena);
}

Test(bind, every_builtin_has_a_signature_and_a_description) {
    rf_arena arena = {0};
    rf_error error;
    function_registry *registry = builtin_registry_new();
    size_t count = 0;
    const function_entry *const *entries = registry_list(registry, &arena, &count);
    for (size_t i = 0; i < count; i++) {
        const rf_function *first = entries[i]->overloads[0];
        cr_expect(!first->update || (first->description && first->example), "%s", first->name);
        for (size_t overload = 0; overload < entries[i]->count; overload++)
            cr_expect_eq(
                signature_parse(&arena, entries[i]->overloads[overload], &(signature){0}, &error),
                RF_OK, "%s", error.message);
    }
    registry_free(registry);
    arena_release(&arena);
}

Test(bind, a_malformed_signature_is_refused) {
    static const char *const malformed[] = {"DOUBLE", "x DUBBLE", "x OPTIONAL DOUBLE, y DOUBLE",
                                            "x DOUBLE..., y DOUBLE", "x DOUBLE,, y DOUBLE"};
    rf_arena arena = {0};
    rf_error error;
    for (size_t i = 0; i < COUNT_OF(malformed); i++) {
        rf_function function = {.name = "f", .arguments = malformed[i]};
        cr_expect_eq(signature_parse(&arena, &function, &(signature){0}, &error), RF_FAILED, "%s",
                     malformed[i]);
    }
    arena_release(&arena);
}

Test(registry, a_user_s_function_shadows_a_builtin_until_it_is_removed) {
    function_registry *registry = builtin_registry_new();
    const function_entry *builtin = registry_find(registry, "avg");
    function_entry own = {"AVG", builtin->overloads, 1, NULL, "own.so"};
    registry_define(registry, &own);
    cr_expect_str_eq(registry_find(registry, "Avg")->resource, "own.so");
    cr_expect_eq(registry_find_builtin(registry, "avg"), builtin);
    cr_expect(registry_remove(registry, "avg"));
    cr_expect_not(registry_remove(registry, "avg"));
    cr_expect_eq(registry_find(registry, "avg"), builtin);
    registry_free(registry);
}
