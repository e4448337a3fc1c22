// Makes plan nodes. In the binder a node never changes once another refers to it.
#pragma once

#include "jobs/sql/plan/expressions.h"
#include "runtime/plan/plan.h"

// A node with its input's columns, followed by the given ones.
plan *node_over(rf_arena *arena, plan_kind kind, const plan *input, const rf_column *more,
                size_t more_count);
// One row without columns.
const plan *node_one_row(void);
// Rows of strings, whose cells lie in an arena.
const plan *node_text_rows(rf_arena *arena, const char *const *names, size_t width,
                           const rf_value *cells, size_t row_count);
// The input itself if there is no condition.
const plan *node_filter(rf_arena *arena, const plan *input, expression_list conditions);
// `names` may be NULL: a plain column then keeps its name.
plan *node_project(rf_arena *arena, const plan *input, expression_list values,
                   const char *const *names);
plan *node_aggregate(rf_arena *arena, const plan *input, const plan_aggregate *grouping);
plan *node_limit(rf_arena *arena, const plan *input, plan_limit limit);
// Its conditions are over the left's columns and then the right's. The optimizer finds its keys.
plan *node_join(rf_arena *arena, join_kind kind, const plan *left, const plan *right,
                expression_list conditions);
static inline bool join_gives_right(join_kind kind) { return kind < JOIN_SEMI; }
// Without the columns from `first` up to `end`.
const plan *node_without(rf_arena *arena, const plan *input, size_t first, size_t end);
const plan *node_distinct(rf_arena *arena, const plan *input);
// Each of the node's columns as an expression.
expression_list node_columns(rf_arena *arena, const plan *node);
// Names a column that holds what is no plain column.
rf_column computed_column(const expression *value);
