// What the checker learns from a plugin's source, where it has that.
#pragma once

#include "udaf/check/coverage.h"
#include "udaf/plugin/loader.h"

// NULL unless the function was compiled from a file that still gives the same library.
const char *source_of(const bound_function *bound);

// Adds the source's short string literals.
void source_add_words(rf_arena *arena, const char *path, dictionary *known);

typedef struct {
    const rf_function *function;
    const char *library; // a path to it
} traced_build;

// Compiles and loads the source again, with its probe reporting to `traces`.
MUST_CHECK rf_status source_trace(rf_arena *arena, const bound_function *bound, coverage *traces,
                                  traced_build *traced, rf_error *error);

typedef struct {
    size_t count, missed_count;
    const char *missed; // "topk.c:31-33, 40"
} line_report;

// Of the user's lines that `update`, `merge` and the serializer can reach.
MUST_CHECK rf_status source_report_lines(rf_arena *arena, const char *path,
                                         const traced_build *traced, const coverage *traces,
                                         line_report *report, rf_error *error);
