// A join of two sides that no rank holds whole: rows with equal keys meet in one partition.
#pragma once

#include "runtime/join/probe.h"

// Both sides have been counted on all ranks, and are released on the way. Rows come in any order,
// at position 0.
COLLECTIVE MUST_CHECK rf_status join_by_partitions(prober *self, held_rows sides[2]);
