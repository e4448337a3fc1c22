// The text of a stream as it arrives on the root: its files in turn or, with `follow`, whichever
// of them has grown.
#pragma once

#include "partition/files/blocks.h"
#include "runtime/stream/follower.h"

// Start with {.stream, .temp_folder, .block_size}.
typedef struct {
    const plan_stream *stream;
    const char *temp_folder;
    size_t block_size;

    stream_file *current; // may be NULL
    uint64_t files_opened;
    bool has_ended;

    stream_file listed; // the current one, where nothing is followed
    follower followed;
    file_reader *reader;
    block_reader blocks;
    size_t offered; // of the bytes not consumed, those that a block has held already
} arrivals;

// Waits up to `seconds`. The block is empty if there is nothing new.
MUST_CHECK rf_status arrivals_next(arrivals *self, double seconds, input_block *block,
                                   rf_error *error);
// Passes over the block's first bytes, which are whole records.
void arrivals_consume(arrivals *self, const input_block *block, size_t size);
// Says which files end inside a row, which will now never be read.
void arrivals_tell_unfinished(const arrivals *self);
void arrivals_release(arrivals *self);
