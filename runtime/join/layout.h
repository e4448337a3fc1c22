// What a join keeps of each side's rows, and how its own rows are made of those.
#pragma once

#include "runtime/plan/plan.h"
#include "runtime/store/packed_rows.h"

typedef enum { LEFT, RIGHT } join_side;

static inline join_side other_side(join_side side) { return side == LEFT ? RIGHT : LEFT; }

static inline join_side planned_built_side(const plan *node) {
    return node->join.builds_left ? LEFT : RIGHT;
}

// The child whose rows pass through a node while it runs: a join's probed side, or else the first.
static inline const plan *passing_child(const plan *node) {
    return node->children[node->kind == PLAN_JOIN && node->join.builds_left];
}

// Which rows of a side come out alone, without a row of the other side.
typedef enum { LONE_NONE, LONE_UNMATCHED, LONE_MATCHED, LONE_ALL } lone_rows;

lone_rows lone_rows_of(join_kind kind, join_side side);
bool gives_pairs(join_kind kind);

// Whether rows must be sorted afterwards, if all ranks hold `built` and read the other side.
bool broadcast_needs_sort(const plan *node, join_side built);

// A side's rows hold its keys, what the residual uses and what the output uses, in that order. If
// the output is to be sorted, a last column holds the row's number.
typedef struct {
    const expression **values; // over the child's columns
    rf_column *columns;        // with one for the number
    size_t width, tested_width;
    lone_rows lone;
} side_layout;

#define MARK_SLOT SIZE_MAX

typedef struct {
    join_side side;
    size_t slot;
} column_source;

typedef struct {
    column_source *items;
    size_t count;
} source_list;

typedef struct {
    side_layout sides[2];
    size_t key_count;
    row_format key_format;
    const null_rule *null_rules;
    bool gives_pairs;
    const expression *residual; // over `tested`; may be NULL
    source_list tested, output;
} join_layout;

join_layout join_layout_new(rf_arena *arena, const plan *node);

// Flags the rows that match nothing because of a NULL key. False, with no flag set, if none can.
bool find_null_keys(const join_layout *layout, const rf_batch *rows, bool *has_null_key);
