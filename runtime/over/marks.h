// A byte for each row, which says what starts there.
#pragma once

#include "runtime/plan/plan.h"

// A partition's first row also starts a group of peers.
enum { MARK_NONE, MARK_PEERS, MARK_PARTITION, MARK_KINDS };

// Compares rows `later` and up with rows `earlier` and up, in `count` pairs, and marks each later
// one. False if any of them sorts before the other.
bool mark_rows(const plan_sort *order, size_t partition_key_count, const rf_batch *a,
               size_t earlier, const rf_batch *b, size_t later, size_t count, uint8_t *marks);
