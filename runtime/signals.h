// What a signal does to a process that runs queries.
#pragma once

#include "udaf/base/base.h"

// From now on SIGINT, SIGTERM, SIGHUP and SIGXCPU remove the drafts, say what ended the job, and
// end the process by the same signal. A closed pipe or a file size limit only makes `write` fail.
void signals_install(void);
// For a process whose end another one reports.
void signals_mute(void);

// A draft is an unfinished file, or a folder of files, that must not outlive a failed job. Every
// rank that knows of one tracks it, since any of them may be the one that is killed outright.
void draft_track(const char *path);
void draft_forget(const char *path);
// Safe in a signal handler.
void drafts_remove(void);

// While this is on, the first Ctrl-C is only a request to finish, and interrupts a blocking call.
// The front passes it to the root alone.
void interrupt_defer(bool deferred);
bool interrupt_is_pending(void);
