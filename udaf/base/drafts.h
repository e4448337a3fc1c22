// A draft is an unfinished file, or a folder of files, that must not outlive a failed job. Every
// rank that knows of one tracks it, since any of them may be the one that is killed outright.
#pragma once

#include "udaf/base/context.h"

void draft_track(const char *path);
void draft_forget(const char *path);
// Safe in a signal handler.
void drafts_remove(const engine_context *context);
