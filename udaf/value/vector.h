// Column vectors and the batches of rows that flow through a query.
#pragma once

#include "udaf/value/value.h"

enum { BATCH_ROWS = 2048 };

// The position of rows whose order does not matter.
#define ANY_POSITION UINT64_MAX

// At most BATCH_ROWS rows. Its memory belongs to the producer and lasts until the next batch.
typedef struct {
    const rf_vector *columns;
    size_t column_count;
    size_t count;
    // Rows are in input order by position, then by rank, then as they come. A rank's positions
    // never go down. Where each rank holds one stretch of the input, all positions are 0.
    uint64_t position;
} rf_batch;

// Values not set, and no `nulls`.
rf_vector vector_new(rf_arena *arena, const rf_type *type, size_t count);
// With a zeroed `nulls`, as rf_put needs; vector_drop_unused_nulls goes with it.
rf_vector vector_new_nullable(rf_arena *arena, const rf_type *type, size_t count);
void vector_drop_unused_nulls(rf_vector *vector, size_t count);
rf_vector vector_repeat(rf_arena *arena, const rf_type *type, const rf_value *value, size_t count);

static inline bool vector_is_null(const rf_vector *vector, size_t row) {
    return vector->nulls && vector->nulls[row];
}

static inline rf_value vector_get(const rf_vector *vector, size_t row) {
    return rf_get((rf_row){vector, row}, 0);
}

// The vector from row `first` on, in place.
rf_vector vector_from(const rf_vector *vector, size_t first);
// The listed rows. Text and items still point where they did.
rf_vector vector_gather(rf_arena *arena, const rf_vector *vector, const uint32_t *rows,
                        size_t count);
// Row i of `from` goes to row rows[i] of `into`, which has a `nulls` array.
void vector_scatter(rf_vector *into, const rf_vector *from, const uint32_t *rows, size_t count);
// A copy that owns its text and items.
rf_vector vector_copy(rf_arena *arena, const rf_vector *vector, size_t count);

// Lists the rows where a BOOLEAN is true, and returns how many there are.
size_t vector_true_rows(const rf_vector *condition, size_t count, uint32_t *rows);

rf_batch batch_slice(rf_arena *arena, const rf_batch *batch, size_t first, size_t count);
rf_batch batch_gather(rf_arena *arena, const rf_batch *batch, const uint32_t *rows, size_t count);
rf_batch batch_copy(rf_arena *arena, const rf_batch *batch);

// No less than the bytes of any one text, or of the items of any one nested value. It is quick,
// because it looks neither into items nor at NULLs.
size_t vector_widest(const rf_vector *vector, size_t count);
// How many rows from `first` on have at most `size` bytes of text and items; at least one.
size_t batch_rows_within(const rf_batch *batch, size_t first, size_t size);

// Column by column, with the count and position, in a multiple of 8 bytes.
void batch_write(rf_bytes *out, const rf_batch *batch);
// The same in fewer bytes where integers lie close together, so its size says less about the
// memory that the rows take.
void batch_write_narrow(rf_bytes *out, const rf_batch *batch);
// The batch points into the cursor's bytes, which must be aligned to 8, and into the arena.
rf_batch batch_read(rf_cursor *in, rf_arena *arena, const rf_column *columns, size_t column_count);
