// Parquet as a table format.
#pragma once

#include "partition/format.h"

extern const table_format parquet_format;

// A table's `details`.
typedef struct {
    bool truncates_nanoseconds;
} parquet_details;

split_reader *parquet_new_reader(void);
