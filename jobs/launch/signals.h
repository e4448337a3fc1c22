// What a signal does to a process that runs queries.
#pragma once

#include "udaf/base/context.h"

// From now on SIGINT, SIGTERM, SIGHUP and SIGXCPU remove the engine's drafts, say what ended the
// job, and end the process by the same signal, unless the engine expects an interrupt. A closed
// pipe or a file size limit only makes `write` fail. `context` may be NULL.
void signals_install(engine_context *context);
// For a process whose end another one reports.
void signals_mute(void);

// From now on a crash inside a function's callback is reported by name, with exit status 1.
void plugin_report_crashes(void);
// Safe in a signal handler.
void signals_remove_drafts(void);
