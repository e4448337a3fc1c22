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
    buffer_pool *incoming_pool;   // of buffers that are about to be merged in
    repeat_filter **repeats;      // for each buffer; NULL until it has rows to drop repeats from
    struct pending_sums *pending; // for each buffer
    // Since it was last emptied. An old group is not among the thousand or so newest.
    uint64_t rows_updated, rows_of_old_groups;
    rf_arena scratch;
} group_set;

group_set group_set_new(execution *run, const group_layout *layout);
void group_set_release(group_set *set);
// Both empty it; the first keeps the table's memory for the next groups.
void group_set_clear(group_set *set);
void group_set_shrink(group_set *set);

size_t group_set_size(const group_set *set);

static inline size_t group_set_count(const group_set *set) { return set->table.rows.count; }

static inline char *group_set_payload(const group_set *set, size_t group) {
    return group_payloads(&set->table) + group * set->table.rows.stride;
}

// After group_set_update, sums are whole only once this has been called.
MUST_CHECK rf_status group_set_apply_pending(group_set *set);
static inline live_groups group_set_live(const group_set *set) {
    return (live_groups){set->layout, set->table.rows, set->pool};
}

// The same, and without GROUP BY it makes the one group that there is even when there are no rows.
MUST_CHECK rf_status group_set_complete(group_set *set);

// `inputs` are the stage's. A failure empties the set.
MUST_CHECK rf_status group_set_update(group_set *set, size_t stage, const rf_vector *inputs,
                                      size_t count);
// The same for rows whose groups are in the set. Their keys are not read.
MUST_CHECK rf_status group_set_update_known(group_set *set, size_t stage, const rf_vector *inputs,
                                            const uint32_t *groups, size_t count);
// Gives the buffers that drop repeats any rows that were held back. No more may follow.
MUST_CHECK rf_status group_set_finish_updates(group_set *set);
// The chunk's rows come after all that the set holds.
MUST_CHECK rf_status group_set_absorb(group_set *set, chunk later);

// For rows whose groups are known. Groups from `first` on are new.
MUST_CHECK rf_status group_set_initialize_from(group_set *set, size_t first);
// If sums `may_wait`, group_set_apply_pending must follow.
MUST_CHECK rf_status group_set_update_buffers(group_set *set, size_t stage, const rf_vector *inputs,
                                              const uint32_t *groups, size_t count, bool may_wait);
// Merges each of `count` payloads into the one at the same index, or at groups[index].
MUST_CHECK rf_status group_set_merge_payloads(group_set *set, char *into, const uint32_t *groups,
                                              const char *from, size_t count);
