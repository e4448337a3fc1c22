// Moves records to the ranks that own their partitions: the one all-to-all under every operator.
//
//     shuffle *rows = shuffle_new(run, partition_count);
//     ... shuffle_add(rows, partition, position, record) while the input runs ...
//     while (shuffle_deliver(&rows, 1, &status))
//         status = consume(rows); // with shuffle_read
//     shuffle_free(rows);
//
// Records wait in spools on both sides, so they spill when the budget asks. They travel in rounds
// of bounded size, however large one record is and however many ranks send to one owner.
#pragma once

#include "runtime/execution.h"
#include "runtime/store/packed_rows.h"

typedef struct shuffle shuffle;

// Partition p belongs to rank p % size, so `partition_count` is a multiple of the rank count.
shuffle *shuffle_new(execution *run, size_t partition_count);
// All partitions belong to this rank, and no call communicates. It splits what an owner was
// delivered and cannot hold, by other bits of the hash.
shuffle *shuffle_new_local(execution *run, size_t partition_count);
void shuffle_free(shuffle *self);

size_t shuffle_partition_count(const shuffle *self);

// From a key's row_hash, one that shares no bits with a hash table's slots or with other levels of
// splitting.
static inline uint64_t shuffle_mix(uint64_t hash, unsigned level) {
    return fold_product(hash + level * 0x632be59bd9b4e019U, 0xa0761d6478bd642fU);
}

static inline uint64_t shuffle_hash(const row_format *format, const packed_rows *keys, size_t row,
                                    unsigned level) {
    return shuffle_mix(row_hash(format, packed_row(keys, row), format->words, keys->has_long_text),
                       level);
}

static inline uint32_t partition_of_hash(uint64_t hash, size_t partition_count) {
    return (uint32_t)((hash >> 32) * partition_count >> 32);
}

// Lists items by partition: those of p are order[starts[p]] up to order[starts[p + 1]]. `starts`
// has `partition_count` + 2 zeros.
void list_by_partition(const uint32_t *partitions, size_t count, size_t partition_count,
                       uint32_t *starts, uint32_t *order);

// `position` is that of the batch behind the record. The record's size is a multiple of 8.
MUST_CHECK rf_status shuffle_add(shuffle *self, size_t partition, uint64_t position,
                                 rf_text record);

// Delivers to each rank its next partitions: one, or several small ones. Shuffles with as many
// partitions, such as the two sides of a join, are given together and keep in step.
// `*status` is this rank's so far, and becomes that of all ranks. False when no partition is left
// or any rank has failed. A caller that stops sooner must agree on its status itself.
COLLECTIVE bool shuffle_deliver(shuffle *const *sides, size_t side_count, rf_status *status);
// In its place: makes this rank's own records of one partition readable.
MUST_CHECK rf_status shuffle_take_back(shuffle *self, size_t partition);

// The next delivered record, or no data after the last. Records come in input order: by position,
// then by sender, then as added. One is aligned to 8, padded, and lasts until the next call.
MUST_CHECK rf_status shuffle_read(shuffle *self, rf_text *record);

// Before anything is added. One delivery then brings all partitions, so that no rank waits for
// another to read them. Reading stops at the end of each, until the next turn; false if none is
// left.
void shuffle_read_in_turns(shuffle *self);
bool shuffle_next_turn(shuffle *self);
