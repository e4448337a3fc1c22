// Tells whether two jobs would compute the same partial buffers from the same text.
#pragma once

#include "runtime/plan/plan.h"

typedef struct {
    uint64_t hash;
    const plan *scan; // whose rows the aggregate takes
    bool is_order_sensitive;
    const char *obstacle; // why it cannot be checkpointed; NULL if it can
} plan_fingerprint;

// Covers the engine, types, constants, options, plugins' bytes and the files of lookup tables.
plan_fingerprint fingerprint_aggregate(const plan *aggregate_node);

// Tells whether two plans give the same rows in the same order.
uint64_t fingerprint_plan(const plan *node);

// Covers the file's name and how the scan finds its columns there, but not its rows.
uint64_t fingerprint_file(const plan *scan, const table_file *file);
