// Finds the known name that a misspelt one most likely meant.
#pragma once

#include "udaf/base/base.h"

// Start with {.wanted = name}, offer every known name, then read `best`: NULL if none is close.
typedef struct {
    const char *wanted;
    const char *best;
    size_t distance;
} suggestion;

void suggestion_offer(suggestion *search, const char *name);
