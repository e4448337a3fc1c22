// The columns of a scan that have one value for a whole file: folder keys, the file's name,
// expressions over those, and fields that the file lacks.
#pragma once

#include "partition/files/ranges.h"
#include "runtime/expression/evaluator.h"
#include "runtime/scan/key_filter.h"

// The whole of each file that passes the scan's filter and the `keys`, which may be NULL.
MUST_CHECK rf_status scan_select_files(const plan *scan, const key_filter *keys, rf_arena *arena,
                                       range_list *ranges, rf_error *error);

// How many of the node's columns are columns of its source.
static inline size_t scan_source_width(const plan *scan) {
    return scan->column_count - scan->scan.file_value_count;
}

// A vector for each of the node's columns, good for any batch of the file. Those of the file's own
// fields are left for the caller. `file_values` is over the scan's, or NULL if it has none.
MUST_CHECK rf_status file_columns_fill(const plan *scan, const table_file *file,
                                       evaluator *file_values, rf_arena *arena, rf_vector *vectors,
                                       rf_error *error);
