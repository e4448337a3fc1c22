// Listens to a traced build: which blocks have run, how near each comparison came to going the
// other way, and whether behaviour was undefined.
#pragma once

#include "udaf/check/recipe.h"
#include "udaf/plugin/probe.h"

typedef struct {
    const char *what; // NULL if there was none
    const char *file;
    unsigned line;
    bool is_overflow;
} undefined_behaviour;

enum { COVERAGE_SITES = 1 << 18 };

typedef struct {
    uintptr_t base; // of the library
    const recipe_progress *progress;
    dictionary *known; // gets the constants
    size_t events, discoveries;
    undefined_behaviour first; // or the first that is no overflow; the reader clears it
    uint32_t seen[COVERAGE_SITES];
} coverage;

void coverage_listen(coverage *self, plugin_probe *probe);

// `site` counts from the library's base.
bool coverage_has_run(const coverage *self, uintptr_t site);
