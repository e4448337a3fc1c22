// A result as the pieces of one Parquet file: a row group each, and then the footer.
#pragma once

#include "partition/parquet/encoder.h"
#include "runtime/ranks/comm.h"

// Zeroed, it is for a result that is not Parquet.
typedef struct {
    parquet_encoder *encoder;
    rf_bytes summaries; // of this rank's row groups, each behind its position
} row_groups;

void row_groups_release(row_groups *groups);
// Appends the rows that the encoder holds, if any.
MUST_CHECK rf_status row_groups_end(row_groups *groups, uint64_t position, rf_bytes *piece,
                                    rf_error *error);
// On the root, appends the footer of all ranks' row groups in input order.
COLLECTIVE MUST_CHECK rf_status row_groups_footer(row_groups *groups, rank_group *ranks,
                                                  rf_bytes *footer, rf_error *error);
