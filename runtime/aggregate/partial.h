// One rank's part of a grouping: a table in memory, and buckets for what has left it. It decides
// when the table is emptied, and when rows skip it because it does not shrink them.
#pragma once

#include "runtime/aggregate/buckets.h"
#include "runtime/aggregate/group_set.h"

// Tells how often keys repeat among rows that skip the table, from a sample of their hashes.
typedef struct {
    uint64_t *seen;
    size_t rows, keys;
} key_sample;

typedef struct {
    memory_claim claim;
    group_set live; // its rows come after those in the buckets
    bucket_store buckets;
    uint64_t position;
    // Each time that the table has doubled, its worth is judged by what it has taken since.
    struct {
        uint64_t groups, rows, rows_of_old_groups;
    } last_trial;
    enum {
        TABLE_GROWS,
        TABLE_IS_SHORT_LIVED, // it is emptied before it outgrows the cache
        TABLE_IS_FULL,        // rows of other keys skip it
        TABLE_IS_SKIPPED,
    } use;
    key_sample sample;
    rf_arena scratch;
} partial;

// Level 0 takes a query's rows. A higher one merges one bucket of the level below.
partial partial_new(execution *run, const group_layout *layout, unsigned level);
void partial_release(partial *groups);

static inline bool partial_is_in_memory(const partial *groups) {
    return !groups->buckets.shuffle && !groups->buckets.open;
}

// The budget may flush the table at any time between two calls, until this one.
static inline void partial_pin(partial *groups) { budget_withdraw(&groups->claim); }

// The batch's columns are the stage's inputs.
MUST_CHECK rf_status partial_push(partial *groups, size_t stage, const rf_batch *inputs);
MUST_CHECK rf_status partial_absorb(partial *groups, chunk later, uint64_t position);
// Every chunk that the store's shuffle has delivered.
MUST_CHECK rf_status partial_absorb_all(partial *groups, bucket_store *from);
// Distinct inputs that went to their buckets by group go there again, by their whole key.
MUST_CHECK rf_status partial_reroute(partial *groups);

// Moves the table's groups to the buckets.
MUST_CHECK rf_status partial_flush(partial *groups);
