#include "udaf/builtin/builtins.h"

#include "udaf/builtin/aggregate/aggregate.h"
#include "udaf/builtin/scalar/scalar.h"

function_registry *builtin_registry_new(void) {
    function_registry *registry = registry_new();
    for (const function_set *const *set = aggregate_function_sets; *set; set++)
        registry_add_builtins(registry, *set);
    for (const function_set *const *set = scalar_function_sets; *set; set++)
        registry_add_builtins(registry, *set);
    return registry;
}
