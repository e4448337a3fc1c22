// Answers the binder's questions from an engine and its catalog.
#pragma once

#include "jobs/engine/engine.h"
#include "jobs/sql/host.h"

// `owner` is the callbacks' context, and begins with a pointer to its engine. It is left to the
// caller to set `run_definitions` and `shares_work`.
sql_host engine_as_host(engine **owner);
