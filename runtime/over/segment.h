// Neighbouring rows in the window's order, whose results one rank computes. Rows are numbered
// through all segments, and a partition may reach over many.
#pragma once

#include "runtime/over/marks.h"
#include "runtime/over/pages.h"

// Rows `first` up to `end`.
typedef struct {
    uint64_t first, end;
} row_range;

typedef struct {
    uint64_t first;
    size_t index; // in the store
} page_place;

typedef struct {
    row_range own;
    row_range held; // also the neighbours' rows that its frames reach
    // For each kind of mark: from the start of the first row's group to the end of the last row's.
    row_range around[MARK_KINDS];
    int64_t first_dense_rank;

    page_store *store;  // NULL if `page` and `marks` have all rows
    page_place *places; // in order
    size_t place_count;
    rf_batch page;
    const uint8_t *marks;
    row_range paged, marked; // the rows behind those two
} segment;

// Of whole partitions in memory.
segment segment_of_rows(const rf_batch *rows, const uint8_t *marks);

// Makes `page` the one with a held row. It lasts until the store is used again.
MUST_CHECK rf_status segment_open(segment *self, uint64_t row);
// The same for `marks` and an own row. The mark of the segment's first row means nothing.
MUST_CHECK rf_status segment_open_marks(segment *self, uint64_t row);
// The end of the group that an own row is in.
MUST_CHECK rf_status segment_group_end(segment *self, int mark, uint64_t row, uint64_t *end);

// An edge of a RANGE frame, which moves as the limit does.
typedef struct {
    size_t side, key_column, limit_column;
    rf_kind kind; // of both columns
    sort_key direction;
    uint64_t row; // the frame's first, or the one after its last
} range_edge;

range_edge range_edge_of(const over_layout *layout, const call_layout *call, size_t side);

// Orders two keys or limits of the edge as the window does.
static inline int range_edge_compare(const range_edge *edge, const rf_value *a, const rf_value *b) {
    if (a->is_null || b->is_null)
        return a->is_null == b->is_null ? 0 : a->is_null == edge->direction.nulls_first ? -1 : 1;
    int order = edge->kind == RF_DOUBLE    ? double_compare(a->real, b->real)
                : edge->kind == RF_DECIMAL ? COMPARE(a->decimal, b->decimal)
                                           : COMPARE(a->bigint, b->bigint);
    return edge->direction.descending ? -order : order;
}

// Moves it to the limit, among held rows of one partition. It goes back only if it is told to.
MUST_CHECK rf_status range_edge_seek(range_edge *edge, segment *rows, row_range among,
                                     const rf_value *limit, bool may_go_back);
