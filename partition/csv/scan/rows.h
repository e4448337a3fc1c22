// Turns a piece's separators into runs of rows that all have the layout's width.
#pragma once

#include "partition/csv/scan/vector/kernels.h"

// Row r's field f lies between starts[r * stride + f] and the entry after it.
typedef struct {
    const uint16_t *starts;
    size_t stride, count;
    bool ends_at_odd_record; // which is for csv_read_record
} row_run;

typedef struct {
    const scan_kernels *kernels;
    const char *text;
    piece_index index;
    size_t length;        // of its whole records
    size_t least_fields;  // of a record that a run can take: the layout's, if it allows fewer
    size_t stride;        // separators in every record, or 0 if that varies
    size_t passed;        // separators before the next record
    uint16_t *line_ends;  // if the stride varies: the separator count at the end of each line
    size_t passed_lines;  // entries of line_ends before the next record
    uint16_t *run_starts; // if the stride varies: the starts of the last run
} csv_piece;

// Its arrays are large enough for any piece.
csv_piece piece_new(rf_arena *arena);
// Indexes the whole records in the first `wanted` bytes, at most LONGEST_PIECE, of the text.
void piece_open(csv_piece *piece, const csv_dialect *dialect, rf_text text, size_t wanted);
// Must come between opening a piece and taking its rows.
void piece_find_rows(csv_piece *piece, const csv_layout *layout);
// Passes over rows without a value, and over the odd record that ends a run.
row_run piece_take_rows(csv_piece *piece, const csv_layout *layout, size_t most,
                        size_t *odd_offset);

static inline bool piece_has_rows(const csv_piece *piece) {
    return piece->passed < piece->index.separator_count;
}
