// f(x ORDER BY y) where the aggregates of a SELECT want their rows in different orders, so that one
// sort below them all will not do.
#pragma once

#include "jobs/sql/bind/expression.h"

// Turns the bound call into one that sorts each group's rows itself.
COLLECTIVE MUST_CHECK rf_status sort_within_groups(const scope *names, const ast_expression *node,
                                                   const expression **call);
