#include "runtime/join/ordinal.h"

#include "runtime/operators/operators.h"
#include "runtime/operators/relay.h"

// The second column holds the rank above this many bits of row count.
enum { ROW_BITS = 43 };

rf_batch batch_with_ordinals(rf_arena *arena, const rf_batch *batch, int rank, uint64_t *seen) {
    rf_vector added[ORDINAL_COLUMNS];
    for (size_t i = 0; i < ORDINAL_COLUMNS; i++)
        added[i] = vector_new(arena, type_of(RF_BIGINT), batch->count);
    uint64_t *positions = added[0].values, *numbers = added[1].values;
    uint64_t position = MIN(batch->position, INT64_MAX), first = (uint64_t)rank << ROW_BITS | *seen;
    for (size_t row = 0; row < batch->count; row++) {
        positions[row] = position;
        numbers[row] = first + row;
    }
    *seen += batch->count;
    return batch_beside(arena, batch, &(rf_batch){added, ORDINAL_COLUMNS, batch->count, 0});
}

typedef struct {
    relay relay;
    uint64_t seen;
} numberer;

static rf_status number_rows(void *context, const rf_batch *rows, const rf_batch *values) {
    (void)values;
    numberer *self = context;
    arena_reset(&self->relay.scratch);
    rf_batch numbered =
        batch_with_ordinals(&self->relay.scratch, rows, self->relay.run->ranks->rank, &self->seen);
    return sink_push(self->relay.run, self->relay.out, &numbered, NULL);
}

rf_status ordinal_run(execution *run, const plan *node, row_sink *out) {
    numberer self = {.relay = {.run = run, .node = node, .out = out, .receive = number_rows}};
    return relay_run(&self.relay, NULL, 0);
}
