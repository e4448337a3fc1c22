// GROUP BY, the aggregates of a SELECT, and time windows.
#pragma once

#include "jobs/sql/bind/expression.h"

// Until they are lifted, expressions refer to column c of the aggregate as GROUPED_COLUMN + c.
#define GROUPED_COLUMN (SIZE_MAX / 2)

// The aggregate's columns are the window's start and end, the keys, the grouping set's number,
// and the calls.
typedef struct grouping {
    binder *binder;
    const relation *input;
    time_window window;

    expression_list keys;
    expression_set normal_keys; // the same, each in a form that ignores the order of operands
    bool has_computed_key;
    const bool **sets; // for ROLLUP and its like: which keys each grouping set has
    size_t set_count;
    expression_set calls;
    // WITHIN GROUP (ORDER BY ...) on an aggregate that depends on the order of its rows.
    const ast_expression *ordered_call;
    bool has_call_in_input_order;
} grouping;

COLLECTIVE MUST_CHECK rf_status bind_group_by(const scope *names, const ast_select *select,
                                              grouping *groups);

// Both give the key's index; the second gives NOT_IN_SET if there is none.
size_t grouping_add_key(grouping *groups, const expression *key);
size_t grouping_find_key(const grouping *groups, const expression *value);

// Rewrites an expression over the input as one over the aggregate's columns.
MUST_CHECK rf_status grouping_lift(grouping *groups, sql_span span, const expression **value);
// The columns that tell one group from another, in the order of GROUP BY.
expression_list grouping_key_columns(const grouping *groups);
// Call it once all expressions are lifted. `rows` are the input's, after WHERE.
COLLECTIVE MUST_CHECK rf_status grouping_plan(const scope *names, sql_span span, const plan **rows);
// For grouping() and grouping_id(); without arguments, of all keys.
COLLECTIVE MUST_CHECK rf_status bind_grouping_bits(const scope *names, const ast_expression *call,
                                                   const expression **out);

// ---- aggregates.c ----

COLLECTIVE MUST_CHECK rf_status bind_aggregate(const scope *names, const ast_expression *call,
                                               const function_entry *entry, const expression **out);
// For one with OVER, whose arguments may have aggregates.
COLLECTIVE MUST_CHECK rf_status bind_frame_aggregate(const scope *names, const ast_expression *call,
                                                     const function_entry *entry,
                                                     aggregate_call *out);
COLLECTIVE MUST_CHECK rf_status bind_over(const scope *names, const ast_expression *node,
                                          const expression **out);
bool is_aggregate(const expression *node);
bool has_aggregate(const expression *node);
aggregate_call aggregate_call_of(const expression *node);

// ---- ordering.c ----

typedef struct {
    expression_list values;
    sort_key *keys; // one for each value; their columns are not set yet
} ordering;

void ordering_add(rf_arena *arena, ordering *order, const expression *value, sort_key direction);
COLLECTIVE MUST_CHECK rf_status bind_order_by(const scope *names, ast_list items, ordering *order);
// Sorts the rows. Each of `values` is replaced by the column that now holds it.
plan *ordering_plan(rf_arena *arena, const plan *input, const ordering *order, uint64_t keep,
                    expression_list *values);
COLLECTIVE MUST_CHECK rf_status bind_limit(binder *binder, const ast_query *query,
                                           plan_limit *limit);

// ---- time_windows.c ----

// WINDOW_NONE unless it calls TUMBLE, HOP or SESSION with this suffix, or one of Spark's forms.
window_kind window_kind_of(const ast_expression *call, const char *suffix);
COLLECTIVE MUST_CHECK rf_status bind_window(const scope *names, const ast_expression *call,
                                            window_kind kind, time_window *window);
// TUMBLE_START and its like.
COLLECTIVE MUST_CHECK rf_status bind_window_bound(const scope *names, const ast_expression *call,
                                                  const expression **out);
// Spark's `window` and `session_window`, as a call or as a column.
bool is_window_column(const scope *names, const ast_expression *name);
COLLECTIVE MUST_CHECK rf_status bind_window_struct(const scope *names, const ast_expression *node,
                                                   const expression **out);
// FROM TABLE(TUMBLE(...)): gives each row a window_start and a window_end.
COLLECTIVE MUST_CHECK rf_status bind_window_table(binder *binder, const ast_from *from,
                                                  relation *out);
