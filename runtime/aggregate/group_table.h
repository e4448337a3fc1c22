// A hash table from keys to group numbers, which count from 0 in order of first appearance.
// Each group has one row: its packed key, then a payload that starts as zeros. Rows move as the
// table grows. NULL keys equal each other.
#pragma once

#include "runtime/aggregate/key_index.h"
#include "runtime/store/packed_rows.h"
#include "udaf/base/error.h"

#define NO_GROUP UINT32_MAX

typedef struct {
    const row_format *format;
    packed_rows rows;
    size_t row_capacity;
    uint32_t *slots; // 0, or a group number below hash bits that the slot's place does not give
    uint32_t slot_mask;
    key_index index, number_index; // by the keys, and by numbers that stand for them
    bool is_sparse;                // it holds a few of the keys in their range, so no index pays
    bool expects_new_keys;         // as most of the last ones were
    rf_arena texts, scratch;
} group_table;

// The format is a key's and must outlast the table.
group_table group_table_new(const row_format *format, size_t payload_size);
void group_table_release(group_table *table);
// Empties it and keeps its memory.
void group_table_clear(group_table *table);
size_t group_table_size(const group_table *table);

static inline char *group_payloads(const group_table *table) {
    return table->rows.data + 8 * table->format->words;
}

// Grows a large table ahead of `more` new keys, so that it is an error if the system refuses.
MUST_CHECK rf_status group_table_reserve(group_table *table, size_t more, rf_error *error);
// These take at most BATCH_ROWS keys.
void group_table_insert(group_table *table, const rf_vector *keys, size_t count, uint32_t *groups);
// `numbers` may be NULL. In all calls, they are equal only where the keys are.
void group_table_insert_numbered(group_table *table, const rf_vector *keys,
                                 const rf_vector *numbers, size_t count, uint32_t *groups);
void group_table_insert_packed(group_table *table, const packed_rows *keys, uint32_t *groups);
// Gives NO_GROUP for a key that the table lacks.
void group_table_find(group_table *table, const rf_vector *keys, size_t count, uint32_t *groups);
