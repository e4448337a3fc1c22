// Groups in memory with their buffers. All updating and merging goes through here, whether the
// rows come from the scan, from the MPI_Op, from the exchange or from disk.
#pragma once

#include "runtime/aggregate/chunk.h"
#include "runtime/aggregate/group_table.h"
#include "runtime/aggregate/repeats.h"

typedef struct {
    execution *run;
    const group_layout *layout;
    group_table table;
    struct key_numbers *numbers;
    buffer_pool *pool;
    buffer_pool *incoming_pool; // of buffers that are about to be merged in
    repeat_filter **repeats;    // for each buffer; NULL until it has rows to drop repeats from
    rf_arena scratch;
} group_set;

group_set group_set_new(execution *run, const group_layout *layout);
void group_set_release(group_set *set);
// Both empty it; the first keeps the table's memory for the next groups.
void group_set_clear(group_set *set);
void group_set_shrink(group_set *set);

size_t group_set_size(const group_set *set);

static inline size_t group_set_count(const group_set *set) { return set->table.rows.count; }

static inline live_groups group_set_live(const group_set *set) {
    return (live_groups){set->layout, set->table.rows, set->pool};
}

// Without GROUP BY there is one group even when there are no rows.
MUST_CHECK rf_status group_set_ensure_only_group(group_set *set);

// `inputs` are the stage's. A failure empties the set.
MUST_CHECK rf_status group_set_update(group_set *set, size_t stage, const rf_vector *inputs,
                                      size_t count);
// Gives the buffers that drop repeats any rows that were held back. No more may follow.
MUST_CHECK rf_status group_set_finish_updates(group_set *set);
// The chunk's rows come after all that the set holds.
MUST_CHECK rf_status group_set_absorb(group_set *set, chunk later);

// Merges each of `count` payloads into the one at the same index, or at groups[index].
MUST_CHECK rf_status group_set_merge_payloads(group_set *set, char *into, const uint32_t *groups,
                                              const char *from, size_t count);
