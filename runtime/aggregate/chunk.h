// The form in which groups are spilled, sent and stored: a header, serialized buffers, packed rows
// and their long texts, each a multiple of 8 bytes.
#pragma once

#include "runtime/aggregate/layout.h"
#include "udaf/function/call.h"

typedef enum {
    CHUNK_FLAT,       // a row is a key and its buffers, which point to nothing
    CHUNK_SERIALIZED, // a row is a key; its buffers are serialized
    CHUNK_INPUT,      // a row is a key and the other inputs of a stage, not yet aggregated
} chunk_kind;

typedef struct {
    uint64_t size, position;
    uint64_t count, stride, buffers_size;
    uint32_t kind;
    uint16_t has_long_text, is_bit_packed;
    uint32_t stage;
    uint32_t part; // in saved state: 0, or the stage whose distinct values these are
} chunk_header;

typedef struct {
    chunk_header header;
    rf_cursor buffers;
    packed_rows rows;
    rf_text texts; // the long ones
} chunk;

// Points into the bytes, which are aligned to 8.
chunk chunk_at(const char *bytes);
// The same for a chunk whose rows may be bit-packed. Those replace the contents of `rows`.
chunk chunk_unpack(const char *bytes, rf_bytes *rows);
// From parts that may lie apart. The rows are bit-packed if the header says so.
void chunk_append(rf_bytes *out, const chunk *parts);

// Groups with their live buffers.
typedef struct {
    const group_layout *layout;
    packed_rows rows;
    buffer_pool *pool;
} live_groups;

// Appends a chunk of the `*count` groups listed, or of the first so many if `list` is NULL. It
// stops near `size_goal` bytes, and leaves in `*count` how many it wrote.
MUST_CHECK rf_status chunk_write_groups(rf_bytes *out, const live_groups *groups,
                                        const uint32_t *list, size_t *count, size_t size_goal,
                                        uint64_t position, rf_error *error);
