// Shrinks the rows that wait in buckets. Of each word of a row only the bits that differ among the
// rows are kept, which for short texts and small numbers is a fraction of them.
#pragma once

#include "runtime/store/packed_rows.h"
#include "udaf/base/bytes.h"

// There is at least one row.
void rows_pack_bits(const packed_rows *rows, rf_bytes *out);
// Fills `rows`, whose data, stride and count are set.
void rows_unpack_bits(rf_cursor *in, const packed_rows *rows);
