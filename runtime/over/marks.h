// A byte for each row, which says what starts there.
#pragma once

#include "runtime/plan/plan.h"
#include "runtime/store/row_table.h"

// A partition's first row also starts a group of peers.
enum { MARK_NONE, MARK_PEERS, MARK_PARTITION, MARK_KINDS };
enum { GOES_BACK = 4 }; // beside a mark: the row sorts before the one that it follows

// Compares rows `later` and up with rows `earlier` and up, in `count` pairs, and marks each later
// one.
void mark_rows(const plan_sort *order, size_t partition_key_count, const rf_batch *a,
               size_t earlier, const rf_batch *b, size_t later, size_t count, uint8_t *marks);
// Whether none of them goes back.
bool marks_are_in_order(const uint8_t *marks, size_t count);
// Marks rows that follow the one in `last_row`, if it has any, and puts their last one there. False
// if they are out of order.
bool mark_next_rows(const plan_sort *order, size_t partition_key_count, row_table *last_row,
                    const rf_batch *rows, uint8_t *marks);
