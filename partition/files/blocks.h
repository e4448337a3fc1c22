// Cuts a reader's text into blocks for a decoder, each starting at a record, in one buffer.
#pragma once

#include "partition/files/reader.h"
#include "partition/format.h"

#define END_OF_TEXT UINT64_MAX

// Zeroed, it is ready for blocks_begin, and may be begun many times.
typedef struct {
    file_reader *reader;
    size_t block_size;
    uint64_t offset, end; // of the first byte not consumed, and of the range
    rf_bytes buffer;
    size_t consumed; // the bytes of the buffer before `offset`
} block_reader;

// For the records that start from `offset` up to `end`.
MUST_CHECK rf_status blocks_begin(block_reader *blocks, file_reader *reader, uint64_t offset,
                                  uint64_t end, size_t block_size, rf_error *error);
void blocks_release(block_reader *blocks);

// What was not consumed, and more. The block lasts until the next call.
MUST_CHECK rf_status blocks_next(block_reader *blocks, input_block *block, rf_error *error);
// For streams: the same, with only what arrives within `seconds`.
MUST_CHECK rf_status blocks_next_arrived(block_reader *blocks, double seconds, input_block *block,
                                         rf_error *error);
void blocks_consume(block_reader *blocks, size_t size);

bool blocks_have_ended(const block_reader *blocks);
// Whether the record at `offset` is longer than MAX_RECORD_BYTES, so that no block can hold it.
bool blocks_are_stuck(const block_reader *blocks);

// From a byte anywhere in a file, consumes up to where the next record most likely starts.
// `other_start` gets a less likely place, or UNKNOWN_OFFSET.
MUST_CHECK rf_status blocks_find_record(block_reader *blocks, const table_format *format,
                                        const file_shape *shape, uint64_t *other_start,
                                        rf_error *error);
