#include "runtime/join/ordinal.h"

#include "runtime/operators/operators.h"
#include "runtime/operators/relay.h"

// The second column holds the rank above this many bits of row count.
enum { ROW_BITS = 43 };

typedef struct {
    relay relay;
    uint64_t seen;
} numberer;

static rf_status number_rows(void *context, const rf_batch *rows, const rf_batch *values) {
    (void)values;
    numberer *self = context;
    rf_arena *arena = &self->relay.scratch;
    arena_reset(arena);
    rf_vector added[ORDINAL_COLUMNS];
    for (size_t i = 0; i < ORDINAL_COLUMNS; i++)
        added[i] = vector_new(arena, type_of(RF_BIGINT), rows->count);
    uint64_t *positions = added[0].values, *numbers = added[1].values;
    uint64_t position = MIN(rows->position, INT64_MAX);
    uint64_t first = (uint64_t)self->relay.run->ranks->rank << ROW_BITS | self->seen;
    for (size_t row = 0; row < rows->count; row++) {
        positions[row] = position;
        numbers[row] = first + row;
    }
    self->seen += rows->count;
    rf_batch numbered =
        batch_beside(arena, rows, &(rf_batch){added, ORDINAL_COLUMNS, rows->count, 0});
    return sink_push(self->relay.run, self->relay.out, &numbered, NULL);
}

rf_status ordinal_run(execution *run, const plan *node, row_sink *out) {
    numberer self = {.relay = {.run = run, .node = node, .out = out, .receive = number_rows}};
    return relay_run(&self.relay, NULL, 0);
}
