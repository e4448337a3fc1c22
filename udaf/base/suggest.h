// Finds the known name that a misspelt one most likely meant.
#pragma once

#include "udaf/base/base.h"

// Start with {.wanted = name}, offer every known name, then read `best`: NULL unless one name
// is a slip of typing away, and nearer than all others.
typedef struct {
    const char *wanted;
    const char *best;
    const char *nearest;   // even if another is as near
    size_t cost, distance; // the latter counts slips
} suggestion;

void suggestion_offer(suggestion *search, const char *name);
