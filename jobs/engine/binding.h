// Answers the binder's questions from a session and its catalog.
#pragma once

#include "jobs/engine/session.h"
#include "jobs/sql/host.h"

// `owner` is the callbacks' context, and begins with a pointer to its session. It is left to the
// caller to set `run_definitions` and `shares_work`.
sql_host session_as_host(session **owner);
