// An aggregate over the frame of each row, through `update` and `merge` alone.
#pragma once

#include "runtime/over/spans.h"

typedef struct frame_evaluator frame_evaluator;

frame_evaluator *frame_evaluator_new(execution *run, const call_layout *call);
void frame_evaluator_free(frame_evaluator *self);

// Turns to a segment. Give the cache that it returns what is carried there.
span_cache *frame_evaluator_start(frame_evaluator *self, segment *rows);

// Row i's frame is rows starts[i] up to ends[i]. Where buffers are large it lowers `*count`, to no
// less than 1. The results last until the next call, and no longer than the arena's contents.
MUST_CHECK rf_status frames_evaluate(frame_evaluator *self, const uint64_t *starts,
                                     const uint64_t *ends, size_t *count, rf_arena *arena,
                                     rf_vector *results);
