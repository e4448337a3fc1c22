// Binds built-ins by hand, for the tests of this folder.
#pragma once

#include "udaf/builtin/builtins.h"
#include "udaf/function/call.h"

#include <criterion/criterion.h>

static inline const bound_function *bind_builtin(rf_arena *arena, const char *name,
                                                 const rf_type *type) {
    function_registry *registry = builtin_registry_new();
    const bound_function *bound = NULL;
    rf_error error;
    cr_assert_eq(function_bind(arena, registry_find(registry, name),
                               &(function_argument){.type = type}, 1, &bound, &error),
                 RF_OK, "%s", error.message);
    registry_free(registry);
    return bound;
}
