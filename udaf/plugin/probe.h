// What a traced build of a plugin tells the checker as it runs.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define PROBE_SYMBOL "rankfold_probe"

// A `site` is the address after the compiler's call of its hook.
typedef struct {
    void *listener; // NULL while nobody listens
    void (*entered)(void *listener, uintptr_t site);
    // `b` may be a constant of the source if `may_be_constant`.
    void (*compared)(void *listener, uintptr_t site, double a, double b, bool may_be_constant);
    // An overflow is undefined behaviour that is harmless where the values are smaller.
    void (*misbehaved)(void *listener, const char *what, bool is_overflow, const char *file,
                       unsigned line);
} plugin_probe;
