// Folds a long range of a segment's rows without reading them all again.
#pragma once

#include "runtime/over/feeder.h"

// Zeroed but for `feeder`, it is ready. It serves one segment.
typedef struct {
    feeder *feeder;
    // The rows of other segments that frames take in before and after the held ones.
    buffer_set carried[FRAME_EDGES];
    // For frames whose start stands still: the latest range, which the next may extend.
    buffer_set running;
    row_range running_rows;
    // For others: a binary tree over blocks of the held rows. A node is filled when first needed.
    buffer_set tree;
    bool *is_filled;
    uint64_t block_rows, block_count;
} span_cache;

// Ranges up to this long are as quick to read.
enum { SHORT_SPAN = 2048 };

void span_cache_release(span_cache *self);

// Appends a serialized buffer to what is carried at one side.
MUST_CHECK rf_status span_carry(span_cache *self, size_t side, rf_cursor *in);
// The other end of that: appends the serialized buffer of some held rows.
MUST_CHECK rf_status span_write(span_cache *self, row_range rows, rf_bytes *out);
// Adds the rows to a buffer. If they reach past the held ones, they take in all that is carried
// there. `recurs` says that later calls will ask for much the same rows.
MUST_CHECK rf_status span_fold(span_cache *self, buffer_set into, row_range rows, bool recurs);
