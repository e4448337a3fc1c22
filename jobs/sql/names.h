// Names in SQL ignore letter case.
#pragma once

#include "udaf/base/arena.h"
#include "udaf/text/ascii.h"

#include <strings.h>

// An absent name equals none.
static inline bool same_name(const char *a, const char *b) {
    return a && b && strcasecmp(a, b) == 0;
}

static inline bool name_has_prefix(const char *name, const char *start) {
    return strncasecmp(name, start, strlen(start)) == 0;
}

static inline const char *name_in_lower_case(rf_arena *arena, const char *name) {
    char *copy = arena_string(arena, name);
    for (char *c = copy; *c; c++)
        *c = ascii_lower(*c);
    return copy;
}

// The list ends with NULL.
static inline bool name_is_one_of(const char *name, const char *const *names) {
    while (*names && !same_name(name, *names))
        names++;
    return *names;
}
