// Has the keys of a join's built side filter the other side, as near to its sources as they can.
#pragma once

#include "runtime/join/held_rows.h"

// Adds to the execution's key filters, which the caller takes back once the other side has run.
// They live in the arena. `held` has been counted on all ranks.
COLLECTIVE MUST_CHECK rf_status push_keys(execution *run, const plan *node, join_side built,
                                          held_rows *held, bool will_probe_at_once,
                                          rf_arena *arena);
