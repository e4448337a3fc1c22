// Rows as the bytes of a Parquet file: PARQUET_MAGIC, any number of row groups, and a footer. It
// touches no file, and a row group's bytes do not depend on their place, so that any rank can make
// them.
#pragma once

#include "partition/parquet/spec.h"
#include "udaf/value/vector.h"

typedef struct parquet_encoder parquet_encoder;

// snappy, zstd, gzip, lz4 or none, and Spark's names for them. NULL means snappy.
MUST_CHECK rf_status parquet_codec_named(const char *name, page_codec *kind, rf_error *error);

// The columns must outlast it. It refuses those that Parquet cannot hold.
MUST_CHECK rf_status parquet_encoder_new(const rf_column *columns, size_t count, page_codec kind,
                                         parquet_encoder **encoder, rf_error *error);
void parquet_encoder_free(parquet_encoder *self); // takes NULL

MUST_CHECK rf_status parquet_add_rows(parquet_encoder *self, const rf_batch *rows, rf_error *error);
// By its rows, or by its bytes and the memory limit.
bool parquet_group_is_full(const parquet_encoder *self);
// Appends the row group to `out` and what the footer needs to `summaries`; without rows, nothing.
MUST_CHECK rf_status parquet_end_group(parquet_encoder *self, rf_bytes *out, rf_bytes *summaries,
                                       rf_error *error);

// Appends the end of a file whose row groups have these summaries, in this order.
MUST_CHECK rf_status parquet_write_footer(const parquet_encoder *self, rf_text summaries,
                                          rf_bytes *out, rf_error *error);
