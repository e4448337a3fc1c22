// A join in which every rank holds the whole built side.
#pragma once

#include "runtime/join/probe.h"

// Fills the prober's table and makes its marks. `built` has been counted on all ranks, and is
// released unless some of its rows come out alone.
COLLECTIVE MUST_CHECK rf_status broadcast_build(prober *self, held_rows *built);

// After the last probed row: each rank gives its own lone rows of `built`, with `shift` added to
// their positions.
COLLECTIVE MUST_CHECK rf_status broadcast_finish(prober *self, held_rows *built, uint64_t shift);
