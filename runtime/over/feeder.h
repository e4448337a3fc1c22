// Brings ranges of a segment's rows, and other buffers, into the buffers of one call's aggregate.
#pragma once

#include "runtime/over/segment.h"
#include "udaf/function/call.h"

// Buffers, and what they point to.
typedef struct {
    char *buffers;
    buffer_pool *pool;
} buffer_set;

typedef struct {
    execution *run;
    const call_layout *call;
    segment *rows;
    size_t stride;
    // A plugin may take apart a `from` that points to memory, so it gets a copy.
    bool merges_copies;
    buffer_set copy;
    rf_bytes copied;

    // Rows of the open page that wait for one `update`.
    buffer_set target;
    bool is_grouped, is_contiguous;
    size_t count;
    uint32_t listed[BATCH_ROWS], groups[BATCH_ROWS];
    rf_arena scratch;
} feeder;

feeder *feeder_new(execution *run, const call_layout *call);
void feeder_free(feeder *self);

// Room for so many buffers, which are not initialized.
buffer_set buffer_set_new(const feeder *self, size_t count);
void buffer_set_release(buffer_set *set);
static inline buffer_set buffer_at(const feeder *self, buffer_set set, size_t index) {
    return (buffer_set){set.buffers + index * self->stride, set.pool};
}
MUST_CHECK rf_status feeder_initialize(const feeder *self, buffer_set set, size_t count);

// Adds rows cuts[i] up to cuts[i + 1] to buffer `first` + i, for each i below `count`. Rows may
// wait for feeder_flush, and until then nothing else may use the segment or another set.
MUST_CHECK rf_status feeder_list(feeder *self, buffer_set set, size_t first, const uint64_t *cuts,
                                 size_t count);
MUST_CHECK rf_status feeder_flush(feeder *self);
// These two take the first buffer of each set. `from` is left as it was.
MUST_CHECK rf_status feeder_update(feeder *self, buffer_set into, row_range rows);
MUST_CHECK rf_status feeder_merge(feeder *self, buffer_set into, buffer_set from);
// Merges one that aggregate_serialize wrote.
MUST_CHECK rf_status feeder_merge_written(feeder *self, buffer_set into, rf_cursor *in);
