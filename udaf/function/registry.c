// The built-ins as one sorted index, under the few functions that a user has defined.
#include "udaf/function/registry.h"

#include "udaf/base/memory.h"
#include "udaf/base/name_index.h"

#include <stdlib.h>
#include <strings.h>

struct function_registry {
    rf_arena arena;
    const function_set **sets;
    size_t set_count;
    function_entry *builtins; // indexed at the first look-up after a set is added
    size_t builtin_count;
    const function_entry **defined; // NULL where one was removed
    size_t defined_count;
    name_index defined_names;
};

typedef struct {
    const char *name, *topic;
    const rf_function *function;
    size_t order;
} named_function;

static int compare_named(const void *left, const void *right) {
    const named_function *a = left, *b = right;
    int by_name = strcasecmp(a->name, b->name);
    return by_name ? by_name : COMPARE(a->order, b->order);
}

static void add_names(rf_arena *arena, const function_set *set, named_function **names,
                      size_t *count) {
    const char *aliases = NULL;
    for (const rf_function *function = set->functions; function < set->functions + set->count;
         function++) {
        bool is_overload = function > set->functions && !strcmp(function[-1].name, function->name);
        if (function->aliases || !is_overload)
            aliases = function->aliases;
        char *rest = aliases ? arena_string(arena, aliases) : NULL;
        for (const char *name = function->name; name;
             name = rest ? strtok_r(rest, ", ", &rest) : NULL)
            ARENA_APPEND(arena, *names, *count,
                         (named_function){name, set->topic, function, *count});
    }
}

function_entry *function_entries(rf_arena *arena, const function_set *const *sets, size_t set_count,
                                 size_t *count) {
    named_function *names = NULL;
    size_t name_count = 0;
    for (size_t i = 0; i < set_count; i++)
        add_names(arena, sets[i], &names, &name_count);
    if (names)
        qsort(names, name_count, sizeof *names, compare_named);
    const rf_function **overloads = ARENA_ARRAY(arena, const rf_function *, name_count);
    function_entry *entries = ARENA_ARRAY(arena, function_entry, name_count);
    *count = 0;
    for (size_t i = 0; i < name_count; i++) {
        if (i == 0 || strcasecmp(names[i - 1].name, names[i].name) != 0)
            entries[(*count)++] = (function_entry){
                .name = names[i].name, .overloads = overloads + i, .topic = names[i].topic};
        overloads[i] = names[i].function;
        entries[*count - 1].count++;
    }
    return entries;
}

function_registry *registry_new(void) { return NEW(function_registry); }

void registry_free(function_registry *registry) {
    if (registry)
        arena_release(&registry->arena);
    memory_free(registry);
}

void registry_add_builtins(function_registry *registry, const function_set *set) {
    ARENA_APPEND(&registry->arena, registry->sets, registry->set_count, set);
    registry->builtins = NULL;
}

static void index_builtins(const function_registry *registry) {
    function_registry *cache = (function_registry *)registry;
    if (!cache->builtins)
        cache->builtins =
            function_entries(&cache->arena, cache->sets, cache->set_count, &cache->builtin_count);
}

static const function_entry **find_defined(const function_registry *registry, const char *name) {
    size_t number = name_find(&registry->defined_names, text_of(name));
    return number != NAME_UNKNOWN && registry->defined[number] ? &registry->defined[number] : NULL;
}

void registry_define(function_registry *registry, const function_entry *entry) {
    rf_arena *arena = &registry->arena;
    function_entry *copy = arena_copy(arena, entry, sizeof *entry);
    copy->name = arena_string(arena, entry->name);
    copy->overloads = arena_copy(arena, entry->overloads, entry->count * sizeof *entry->overloads);
    copy->resource = entry->resource ? arena_string(arena, entry->resource) : NULL;
    size_t number = name_add(&registry->defined_names, arena, text_of(copy->name));
    if (number == registry->defined_count)
        ARENA_APPEND(arena, registry->defined, registry->defined_count, NULL);
    registry->defined[number] = copy;
}

bool registry_remove(function_registry *registry, const char *name) {
    const function_entry **slot = find_defined(registry, name);
    if (slot)
        *slot = NULL;
    return slot != NULL;
}

const function_entry *registry_find(const function_registry *registry, const char *name) {
    const function_entry **slot = find_defined(registry, name);
    return slot ? *slot : registry_find_builtin(registry, name);
}

static int compare_name_to_entry(const void *name, const void *entry) {
    return strcasecmp(name, ((const function_entry *)entry)->name);
}

const function_entry *registry_find_builtin(const function_registry *registry, const char *name) {
    index_builtins(registry);
    return bsearch(name, registry->builtins, registry->builtin_count, sizeof(function_entry),
                   compare_name_to_entry);
}

static int compare_entries(const void *a, const void *b) {
    return compare_name_to_entry((*(const function_entry *const *)a)->name,
                                 *(const function_entry *const *)b);
}

const function_entry *const *registry_list(const function_registry *registry, rf_arena *arena,
                                           size_t *count) {
    index_builtins(registry);
    const function_entry **list = ARENA_ARRAY(arena, const function_entry *,
                                              registry->builtin_count + registry->defined_count);
    *count = 0;
    for (size_t i = 0; i < registry->builtin_count; i++)
        if (!find_defined(registry, registry->builtins[i].name))
            list[(*count)++] = &registry->builtins[i];
    for (size_t i = 0; i < registry->defined_count; i++)
        if (registry->defined[i])
            list[(*count)++] = registry->defined[i];
    qsort(list, *count, sizeof *list, compare_entries);
    return list;
}
