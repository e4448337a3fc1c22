// The options that commands which run queries share, and how a job and they set up an engine.
#pragma once

#include "jobs/cli/arguments.h"
#include "jobs/descriptor/descriptor.h"

extern const option_spec job_options[];    // --set, --load, -n, --memory, ...
extern const option_spec output_options[]; // --output, --format, --checkpoint, ...

// Applies those of both tables that were given, and sets the memory limit.
COLLECTIVE MUST_CHECK rf_status job_options_apply(engine *engine, const arguments *given,
                                                  rf_error *error);

bool path_is_descriptor(const char *path);
// Reads a descriptor or an SQL script. The engine gets only the parameters from --set.
COLLECTIVE MUST_CHECK rf_status job_read(engine *engine, const char *path, const arguments *given,
                                         const job_descriptor **job, rf_error *error);
// The job's defaults, and those from --set over them.
MUST_CHECK rf_status job_set_parameters(engine *engine, const job_descriptor *job,
                                        const arguments *given, rf_error *error);
// Sets the engine up as the job says, and then as the options do.
COLLECTIVE MUST_CHECK rf_status job_apply(engine *engine, const job_descriptor *job,
                                          const arguments *given, rf_error *error);
// Reads and applies. A swept parameter gets its first value.
COLLECTIVE MUST_CHECK rf_status job_open(engine *engine, const char *path, const arguments *given,
                                         const job_descriptor **job, rf_error *error);
