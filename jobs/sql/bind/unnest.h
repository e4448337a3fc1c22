// What the parts of unnesting share; see unnest.c.
#pragma once

#include "jobs/sql/bind/joins.h"

static inline bool has_outer(const expression *value) {
    return expression_any(value, is_outer, NULL);
}
static inline bool has_column(const expression *value) {
    return expression_uses(value, 0, SIZE_MAX);
}

// Unnests a child, and computes its values.
MUST_CHECK rf_status unnest_input(outer_rows *outer, const plan *node, size_t child,
                                  unnested *rows);
// Afterwards the outer values are columns, and every row is wanted by some outer row.
MUST_CHECK rf_status meet_outer_rows(outer_rows *outer, unnested *rows);
// Says that the rows have the outer values in these columns, and need no other condition.
MUST_CHECK rf_status set_outer(outer_rows *outer, unnested *rows, expression_list columns);

// Whether the node's expressions cannot be evaluated until the rows have met the outer ones.
bool node_needs_outer_rows(const plan *node, const unnested *rows);
// A copy of the node whose expressions are over the rows.
plan *node_over_rows(rf_arena *arena, const plan *node, const unnested *rows);
// The same, once the rows have met the outer ones if they must.
MUST_CHECK rf_status move_node(outer_rows *outer, const plan *node, unnested *rows, plan **moved);

// The condition is over the subquery's own columns. Its parts filter the rows now, or wait.
void add_conditions(rf_arena *arena, unnested *rows, const expression *condition);
// For a node that keeps its input's columns in their places, and adds its own after them.
void take_new_columns(rf_arena *arena, unnested *rows, const plan *node, bool keeps_values);

// ---- unnest_groups.c ----

MUST_CHECK rf_status unnest_grouping_sets(outer_rows *outer, const plan *node, unnested *rows);
MUST_CHECK rf_status unnest_aggregate(outer_rows *outer, const plan *node, unnested *rows);
MUST_CHECK rf_status unnest_over(outer_rows *outer, const plan *node, unnested *rows);
MUST_CHECK rf_status unnest_limit(outer_rows *outer, const plan *node, unnested *rows);

// ---- unnest_joins.c ----

MUST_CHECK rf_status unnest_union(outer_rows *outer, const plan *node, unnested *rows);
MUST_CHECK rf_status unnest_join(outer_rows *outer, const plan *node, unnested *rows);
