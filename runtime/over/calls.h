// Computes the calls for the rows of a segment.
#pragma once

#include "runtime/over/frames.h"

typedef struct call_runner call_runner;

// It pushes the picked columns of the rows, then the results.
call_runner *call_runner_new(execution *run, const over_layout *layout, const size_t *picked,
                             size_t picked_count, row_sink *out);
void call_runner_free(call_runner *self);

// Turns to a segment. Then give the aggregates' span caches what is carried there.
void call_runner_start(call_runner *self, segment *rows);
span_cache *call_runner_spans(call_runner *self, size_t call);
// Pushes the segment's own rows, at this position.
MUST_CHECK rf_status call_runner_finish(call_runner *self, uint64_t position);
