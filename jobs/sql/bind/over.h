// Window functions: calls with OVER.
#pragma once

#include "jobs/sql/bind/grouping.h"

// Returns RF_FAILED.
rf_status refuse_over(binder *binder, sql_span span, const char *clause);

// ---- over_window.c ----

// What stands after OVER, with the named windows filled in.
typedef struct {
    ordering keys; // of PARTITION BY, then of ORDER BY
    size_t partition_key_count;
    const ast_expression *edges[FRAME_EDGES]; // NULL without a frame
} bound_window;

COLLECTIVE MUST_CHECK rf_status bind_over_window(const scope *names, const ast_expression *window,
                                                 bound_window *out);
// Sets the call's edges, and the keys and limits among its operands.
COLLECTIVE MUST_CHECK rf_status bind_frame(const scope *names, const bound_window *window,
                                           over_call *call, const expression **operands);
// A constant count of rows. One so large that sums could overflow is cut to what no table has.
COLLECTIVE MUST_CHECK rf_status bind_row_offset(binder *binder, const ast_expression *node,
                                                const char *role, int64_t *offset);

// ---- over_plan.c ----

// The call stays in the tree as an expression, so that a grouping can lift its operands.
const expression *over_expression(binder *binder, const rf_type *type, const bound_window *window,
                                  const over_call *call);
bool has_over(const expression *node);
// The argument of a call with OVER that gives one of its values, or NULL.
const expression *over_picked_argument(const expression *node);
// Puts nodes over `rows` that compute the calls in the lists. Columns keep their places, and each
// call is replaced by a new one.
void over_plan(rf_arena *arena, const plan **rows, const expression_list *lists, size_t list_count);
