// A join's lookup table: whole on every rank, in input order, with its rows listed by key.
#pragma once

#include "runtime/aggregate/group_table.h"
#include "runtime/execution.h"
#include "runtime/store/row_table.h"

typedef struct {
    row_table table;   // for a left join, with a row of NULLs after the others
    uint32_t null_row; // the number of the others
    row_format key_format;
    group_table keys;
    // The rows with key number k are matches[starts[k]] up to matches[starts[k + 1]].
    uint32_t *starts, *matches;
    rf_arena arena;
} lookup_table;

// Release it after a failure too.
COLLECTIVE MUST_CHECK rf_status lookup_build(execution *run, const plan *node,
                                             lookup_table *lookup);
void lookup_release(lookup_table *lookup);

// The key number of each row, or NO_GROUP if it matches none.
void lookup_find(lookup_table *lookup, const rf_batch *keys, uint32_t *groups);
