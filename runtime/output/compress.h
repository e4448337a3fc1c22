// Compresses pieces of a result, each by itself, so that any rank's may follow any other's.
#pragma once

#include "partition/table.h"

// Replaces `packed` with one gzip member or zstd frame.
MUST_CHECK rf_status compress_piece(compression_kind kind, rf_text text, rf_bytes *packed,
                                    rf_error *error);
