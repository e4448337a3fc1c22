// The built side of a join in memory, with its rows listed by key.
#pragma once

#include "runtime/aggregate/group_table.h"
#include "runtime/join/held_rows.h"
#include "runtime/store/row_table.h"

// 32 neighbouring integers: which of them are keys, and how many keys are smaller.
typedef struct {
    uint32_t is_key, keys_before;
} key_word;

// Each distinct key has a number.
typedef struct {
    const join_layout *layout;
    row_table rows;
    // Integers that lie close together are numbered by a bitmap, and other keys by a hash table.
    key_word *words;
    uint64_t lowest, span;
    group_table hashed;
    // Key k has the places from starts[k] up to starts[k + 1], or only place k without `starts`.
    // Place p holds row listed[p], or row p without `listed`. A key's rows are in input order.
    uint32_t *starts, *listed;
} join_table;

// About the most memory that a table of these rows takes.
uint64_t join_table_need(const join_layout *layout, const held_rows *held);

// For the columns of `held` that pairs need. Always release it.
MUST_CHECK rf_status join_table_open(join_table *table, const join_layout *layout, join_side side,
                                     const held_rows *held, size_t row_count, rf_error *error);
void join_table_release(join_table *table);
void join_table_add(join_table *table, const rf_batch *rows);
// Call it once, after the last rows. Without `lists_rows` it only tells which keys it has.
MUST_CHECK rf_status join_table_index(join_table *table, bool lists_rows, rf_error *error);

// Lists the rows whose key the table has, and the numbers of those keys. Returns their count.
size_t join_table_find(join_table *table, const rf_batch *rows, uint32_t *found, uint32_t *keys);
