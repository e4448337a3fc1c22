// The buffer behind the exact percentiles: all of a group's values. Once a group has a block of
// them the block moves to the rank's store, where it can spill, and only its address is merged.
// So the values of a giant group stay on the ranks that read them.
#pragma once

#include "runtime/execution.h"
#include "runtime/store/spool.h"
#include "udaf/value/number_rank.h"

// Values are kept as integers in the order of their doubles: see rank_of_double.
typedef struct {
    uint64_t rank;
    spooled place; // in that rank's store
    uint64_t lowest, highest;
} value_block;

typedef struct {
    int rank;
    bool is_used;           // the query has a percentile
    bool writes_blocks_out; // serialize gives the values, for a reader that lacks this store
    spool spool;
    rf_bytes scratch;
    // What percentile_request has noted, for all ranks and for this one.
    rf_bytes requests, receivers;
} value_store;

value_store value_store_new(execution *run);
// Leaves it empty and ready.
void value_store_release(value_store *store);

// An aggregate of the percentile's first argument, without `evaluate`.
const bound_function *held_values_function(rf_arena *arena, const bound_function *percentile,
                                           value_store *store);

// Whether some of its values are in blocks.
bool held_values_are_spread(const void *buffer);
// Takes a block from the buffer and makes it all that `part` holds, for as long as both last.
void held_values_split(void *buffer, void *part);
// Replaces `values` with those that are in no block.
void held_values_list(const void *buffer, rf_bytes *values);
// Appends a value_block for each block, after making one of the other values.
MUST_CHECK rf_status held_values_blocks(value_store *store, const void *buffer, rf_bytes *blocks,
                                        rf_error *error);
