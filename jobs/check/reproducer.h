// A failing trial, saved as a job. `rankfold check` runs that trial again, and `rankfold run` takes
// its rows through the function on any number of ranks.
#pragma once

#include "udaf/check/recipe.h"

// Makes a folder under `temp_folder`, and gives the path of the job in it.
MUST_CHECK rf_status reproducer_write(rf_arena *arena, const char *temp_folder,
                                      const sample_call *call, const trial *attempt,
                                      const char **path, rf_error *error);

// If the query is that of such a job, sets the trial's `part_ends`, `copies` and `values`.
bool reproducer_read(const char *query, trial *attempt);
