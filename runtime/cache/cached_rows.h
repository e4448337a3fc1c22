// Decoded rows that outlast their query, for CACHE TABLE. They lie column by column in a file
// without a name, so the system keeps in memory what it has room for, and spills the rest.
//
// Ranks that last keep their own rows. Ranks that are forked for each query all inherit the file of
// the process that forks them, and share its rows out anew.
#pragma once

#include "runtime/execution.h"

typedef struct cached_rows cached_rows;

// In the process that will own them. `ranks` are its own, and not those that it may fork.
MUST_CHECK rf_status cached_rows_new(const rank_group *ranks, const char *temp_folder,
                                     cached_rows **rows, rf_error *error);
void cached_rows_free(cached_rows *rows); // takes NULL

// `fallbacks` has one for each column, or NULL.
COLLECTIVE MUST_CHECK rf_status cached_rows_fill(cached_rows *rows, execution *run,
                                                 const plan *query,
                                                 const text_fallback *const *fallbacks);
// In the owner, afterwards. Gives a PLAN_VALUES that lasts as long as the rows.
COLLECTIVE MUST_CHECK rf_status cached_rows_finish(cached_rows *rows, rank_group *ranks,
                                                   const plan **node, rf_error *error);

COLLECTIVE MUST_CHECK rf_status cached_rows_run(execution *run, const plan *node, row_sink *out);
