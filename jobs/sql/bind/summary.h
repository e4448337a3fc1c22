// SUMMARIZE: one aggregation gives an array with a struct of statistics for each column.
#pragma once

#include "jobs/sql/bind/expression.h"

COLLECTIVE MUST_CHECK rf_status bind_summary(const scope *names, const ast_expression *node,
                                             const expression **out);
