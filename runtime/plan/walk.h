// The one way through a plan, and the one way through an expression.
#pragma once

#include "runtime/plan/plan.h"

// Gives a node's replacement, or NULL to go on to its operands.
typedef const expression *(*rewrite_rule)(void *context, const expression *node);
// Parts that do not change are shared. NULL stays NULL.
const expression *expression_rewrite(rf_arena *arena, const expression *node, rewrite_rule rule,
                                     void *context);
// The same below the node itself, for a rule that works from the leaves up.
const expression *expression_rewrite_operands(rf_arena *arena, const expression *node,
                                              rewrite_rule rule, void *context);

// Tries the node and all below it until the test is true. The node may be NULL.
typedef bool (*expression_test)(void *context, const expression *node);
bool expression_any(const expression *node, expression_test test, void *context);

// These two take every expression that the node holds, and none of its children's.
void node_rewrite(rf_arena *arena, plan *node, rewrite_rule rule, void *context);
bool node_any(const plan *node, expression_test test, void *context);

// Gives the node, changed or not, or its replacement.
typedef plan *(*plan_rule)(void *context, plan *node);
// Calls `enter` on a node, walks the children of what that gives, then calls `leave`. Either may be
// NULL. It works in place: to leave a plan as it is, change nothing, or have `enter` make copies.
plan *plan_walk(const plan *node, plan_rule enter, plan_rule leave, void *context);
