// A stable sort across ranks, of more rows than fit in memory.
#pragma once

#include "runtime/execution.h"

typedef struct sorter sorter;

sorter *sorter_new(execution *run, const rf_column *columns, size_t column_count,
                   const plan_sort *order);
void sorter_free(sorter *sorter);
// Rows that agree on so many first keys will come out on one rank.
void sorter_keep_together(sorter *sorter, size_t key_count);
row_sink *sorter_sink(sorter *sorter);
// Each rank pushes one stretch of the order, and the root all of a small result. Call it once.
COLLECTIVE MUST_CHECK rf_status sorter_finish(sorter *sorter, row_sink *out);
// In its place, for a sort without a limit: pushes this rank's rows in no particular order.
MUST_CHECK rf_status sorter_give_up(sorter *sorter, row_sink *out);

COLLECTIVE MUST_CHECK rf_status sort_run(execution *run, const plan *node, row_sink *out);
