// Shrinks the chunks that wait in buckets. Of each word of a row only the bits that differ within
// the chunk are kept, which for short texts and small numbers is a fraction of them.
#pragma once

#include "runtime/aggregate/chunk.h"

// Both give `bytes` itself where there is nothing to do, and else replace the contents of `out`.
// A packed chunk keeps its header, with the new size.
rf_text chunk_pack_bits(const char *bytes, rf_bytes *out);
const char *chunk_unpack_bits(const char *bytes, rf_bytes *out);
