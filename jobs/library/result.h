// Brings a query's rows to where an rf_output says.
#pragma once

#include "librankfold.h"
#include "runtime/output/writer.h"

// Checks this rank's output, which may be NULL, and leaves it empty. It gives the settings of a
// file, and in `summary` a text that must be the same on all ranks.
MUST_CHECK rf_status result_prepare(rf_output *output, output_settings *file, rf_arena *arena,
                                    const char **summary, rf_error *error);
// Gives a stream without columns if there were no rows to give, and nothing after a failure.
MUST_CHECK rf_status result_finish(rf_output *output, rf_status status, rf_error *error);

// A plan_user for an rf_output with a stream or arrays; with NULL, it drops the rows.
COLLECTIVE MUST_CHECK rf_status result_to_output(void *output, execution *run, const plan *query);

// The same in two steps, for ranks that were forked. The first is a plan_user whose context points
// to the descriptor of an empty file, which the root fills.
COLLECTIVE MUST_CHECK rf_status result_to_file(void *fd, execution *run, const plan *query);
// The second is followed by result_finish.
MUST_CHECK rf_status result_from_file(int fd, rf_output *output, rf_error *error);
