// The words that could finish the one being typed.
#pragma once

#include "jobs/engine/engine.h"

typedef struct {
    size_t typed;       // bytes of the word that are there already
    const char **words; // sorted, each once
    size_t count;
} completions;

// `cursor` is an offset in the statement. Columns come from the tables that it names, or else from
// those of the previous one.
completions completions_find(engine *engine, rf_arena *arena, const char *statement, size_t cursor,
                             const char *previous);
