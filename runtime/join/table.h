// The built side of a join in memory, with its rows listed by key.
#pragma once

#include "runtime/join/built_column.h"
#include "runtime/join/held_rows.h"

// 32 neighbouring integers: which of them are keys, and how many keys are smaller.
typedef struct {
    uint32_t is_key, keys_before;
} key_word;

typedef struct {
    const join_layout *layout;
    built_column *columns; // by the side's slots; only those that pairs need hold anything
    size_t width, count, capacity;

    // Each distinct key has a number: from a bitmap for integers that lie close together, and
    // otherwise from a hash table.
    key_word *words;
    uint64_t lowest, span;
    group_table hashed;
    // Until it is indexed: each row's place in the bitmap or number from the hash table. NULL if
    // the rows need not be listed.
    uint32_t *row_keys;

    // Key k has the places from starts[k] up to starts[k + 1], or only place k without `starts`.
    // Place p holds row listed[p], or row p without `listed`. A key's rows are in input order.
    uint32_t *starts, *listed;
} join_table;

// About the most memory that a table of these rows takes.
uint64_t join_table_need(const join_layout *layout, const held_rows *held);

// For `row_count` of the held rows, which are those of `side`. Always release it.
MUST_CHECK rf_status join_table_open(join_table *table, const join_layout *layout, join_side side,
                                     const held_rows *held, size_t row_count, rf_error *error);
void join_table_release(join_table *table);
MUST_CHECK rf_status join_table_add(join_table *table, const rf_batch *rows, rf_error *error);
// Call it once, after the last rows.
MUST_CHECK rf_status join_table_index(join_table *table, rf_error *error);

// Lists the rows whose key the table has, and the numbers of those keys. Returns their count.
size_t join_table_find(join_table *table, const rf_batch *rows, uint32_t *found, uint32_t *keys);
