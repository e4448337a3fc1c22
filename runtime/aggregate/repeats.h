// DISTINCT where order matters: of a group's rows with the same arguments, only the first counts.
#pragma once

#include "runtime/aggregate/group_table.h"
#include "runtime/execution.h"

typedef struct repeat_filter repeat_filter;

// For batches whose columns are a group's number, as a BIGINT, and then the call's arguments.
repeat_filter *repeat_filter_new(execution *run, const rf_call *call);
void repeat_filter_free(repeat_filter *self);

// Pushes the rows that are new. Once it has seen more than fit in memory, it holds rows back.
MUST_CHECK rf_status repeat_filter_push(repeat_filter *self, const rf_batch *rows, row_sink *out);
// Pushes the new ones among those, in their order. Only repeat_filter_free may follow.
MUST_CHECK rf_status repeat_filter_finish(repeat_filter *self, row_sink *out);
