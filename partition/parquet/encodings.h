// Turns a page's values from the rarer encodings into the PLAIN one.
#pragma once

#include "partition/parquet/schema.h"

// Replaces `plain`. There are at most `most` values. An encoding that is unknown, or not for the
// leaf's type, is an error that names it.
MUST_CHECK rf_status encoding_to_plain(const parquet_field *leaf, int64_t encoding, rf_text encoded,
                                       size_t most, rf_bytes *plain, rf_error *error);
