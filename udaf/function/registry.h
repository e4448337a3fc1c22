// The functions that a query can name. Names ignore letter case.
#pragma once

#include "udaf/value/type.h"

typedef enum { FUNCTION_SCALAR, FUNCTION_AGGREGATE, FUNCTION_TABLE } function_kind;

static inline function_kind function_kind_of(const rf_function *function) {
    if (function->compute)
        return FUNCTION_SCALAR;
    return function->generate ? FUNCTION_TABLE : FUNCTION_AGGREGATE;
}

// A table of built-ins, as one source file defines it.
typedef struct {
    const char *topic; // its heading in the function reference
    const rf_function *functions;
    size_t count;
} function_set;

#define FUNCTION_SET(name, topic, table) const function_set name = {topic, table, COUNT_OF(table)}

// For the signatures in such a table.
#define SQL_MONTHS "INTERVAL YEAR TO MONTH"
#define SQL_DURATION "INTERVAL DAY TO SECOND"

// One name and its overloads.
typedef struct {
    const char *name;
    const rf_function **overloads;
    size_t count;
    const char *topic;    // NULL for a user's function
    const char *resource; // the plugin's path; NULL for a built-in
} function_entry;

// Groups functions by name and alias, sorted by name. An overload without aliases has those of
// the one before it.
function_entry *function_entries(rf_arena *arena, const function_set *const *sets, size_t set_count,
                                 size_t *count);

typedef struct function_registry function_registry;

// It starts empty.
function_registry *registry_new(void);
void registry_free(function_registry *registry);
void registry_add_builtins(function_registry *registry, const function_set *set);

// A user's entry, which is copied. It replaces a user's entry of that name and shadows a built-in.
void registry_define(function_registry *registry, const function_entry *entry);
// Removes a user's entry; false if there is none.
bool registry_remove(function_registry *registry, const char *name);

const function_entry *registry_find(const function_registry *registry, const char *name);
// For operators and syntax, which a user's function must not change.
const function_entry *registry_find_builtin(const function_registry *registry, const char *name);
// The visible entries, sorted by name.
const function_entry *const *registry_list(const function_registry *registry, rf_arena *arena,
                                           size_t *count);
