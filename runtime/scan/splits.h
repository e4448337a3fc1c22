// Where the records of ranges start, for a table in which a guess has gone wrong.
#pragma once

#include "partition/files/ranges.h"
#include "runtime/execution.h"

// For each of this rank's ranges, where its first record starts, or UNKNOWN_OFFSET if that is left
// to a guess. Among the ranges of all ranks, one ends wherever a cut one begins. It communicates
// only if the table misleads guesses.
COLLECTIVE const uint64_t *splits_find_starts(execution *run, input_table *table, range_list mine,
                                              rf_arena *arena);
