// The metadata at a Parquet file's end.
#pragma once

#include "partition/parquet/spec.h"
#include "partition/parquet/thrift.h"

typedef struct {
    uint64_t row_count;
    thrift_value chunks; // a list, with one for each leaf
} row_group;

// Zeroed, it is ready, and may be read into many times.
typedef struct {
    rf_bytes bytes, group_bytes;
    uint64_t data_end;
    thrift_value schema;
    rf_text intervals; // see INTERVALS_KEY
    bool has_typed_order;
    // Spark 2, and later ones on request, count the days before 1582 by the Julian calendar.
    bool has_julian_dates, has_julian_int96;
    const row_group *groups; // those that have rows
    size_t group_count;
    uint64_t row_count;
} parquet_footer;

MUST_CHECK rf_status footer_read(parquet_footer *footer, int fd, uint64_t file_size,
                                 rf_error *error);
void footer_release(parquet_footer *footer);
// Equal for files with the same schema.
uint64_t footer_schema_hash(const parquet_footer *footer);
