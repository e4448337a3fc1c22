#include "runtime/over/spans.h"

#include "udaf/base/memory.h"

enum { LEAST_BLOCK_ROWS = 256 };

void span_cache_release(span_cache *self) {
    for (size_t side = 0; side < FRAME_EDGES; side++)
        buffer_set_release(&self->carried[side]);
    buffer_set_release(&self->running);
    buffer_set_release(&self->tree);
    memory_free(self->is_filled);
    *self = (span_cache){.feeder = self->feeder};
}

static rf_status start_empty(feeder *source, buffer_set *single) {
    buffer_set_release(single);
    *single = buffer_set_new(source, 1);
    return feeder_initialize(source, *single, 1);
}

rf_status span_carry(span_cache *self, size_t side, rf_cursor *in) {
    if (!self->carried[side].buffers)
        RF_TRY(start_empty(self->feeder, &self->carried[side]));
    return feeder_merge_written(self->feeder, self->carried[side], in);
}

static rf_status run_over(span_cache *self, row_range rows) {
    row_range *known = &self->running_rows;
    if (!self->running.buffers || rows.first != known->first || rows.end < known->end) {
        RF_TRY(start_empty(self->feeder, &self->running));
        *known = (row_range){rows.first, rows.first};
    }
    RF_TRY(feeder_update(self->feeder, self->running, (row_range){known->end, rows.end}));
    known->end = rows.end;
    return RF_OK;
}

rf_status span_write(span_cache *self, row_range rows, rf_bytes *out) {
    RF_TRY(run_over(self, rows));
    return aggregate_serialize(self->feeder->call->function, self->running.pool,
                               self->running.buffers, out, self->feeder->run->error);
}

static rf_status fold_running(span_cache *self, buffer_set into, row_range rows) {
    RF_TRY(run_over(self, rows));
    return feeder_merge(self->feeder, into, self->running);
}

// Node n covers the rows `covered`, and has nodes 2n and 2n + 1 below it.
static rf_status fold_node(span_cache *self, buffer_set into, row_range rows, size_t node,
                           row_range covered);

static rf_status fold_below(span_cache *self, buffer_set into, row_range rows, size_t node,
                            row_range covered) {
    if (node >= self->block_count)
        return feeder_update(self->feeder, into, rows);
    uint64_t middle = covered.first + (covered.end - covered.first) / 2;
    RF_TRY(fold_node(self, into, rows, 2 * node, (row_range){covered.first, middle}));
    return fold_node(self, into, rows, 2 * node + 1, (row_range){middle, covered.end});
}

static rf_status fold_node(span_cache *self, buffer_set into, row_range rows, size_t node,
                           row_range covered) {
    rows = (row_range){MAX(rows.first, covered.first), MIN(rows.end, covered.end)};
    if (rows.first >= rows.end)
        return RF_OK;
    if (rows.first > covered.first || rows.end < covered.end)
        return fold_below(self, into, rows, node, covered);
    buffer_set whole = buffer_at(self->feeder, self->tree, node);
    if (!self->is_filled[node]) {
        RF_TRY(feeder_initialize(self->feeder, whole, 1));
        RF_TRY(fold_below(self, whole, rows, node, covered));
        self->is_filled[node] = true;
    }
    return feeder_merge(self->feeder, into, whole);
}

static rf_status fold_in_tree(span_cache *self, buffer_set into, row_range rows) {
    row_range held = self->feeder->rows->held;
    if (!self->tree.buffers) {
        self->block_rows = LEAST_BLOCK_ROWS;
        self->block_count = 1;
        while (self->block_rows * self->block_count < held.end - held.first) {
            bool has_room = 4 * self->block_count * self->feeder->stride <= budget_buffer_bytes();
            *(has_room ? &self->block_count : &self->block_rows) *= 2;
        }
        self->tree = buffer_set_new(self->feeder, 2 * self->block_count);
        self->is_filled = NEW_ARRAY(bool, 2 * self->block_count);
    }
    if (buffer_pool_size(self->tree.pool) >
        memory_limit() / 8) { // its buffers grow with their rows
        buffer_pool_reset(self->tree.pool);
        memset(self->is_filled, 0, 2 * self->block_count);
    }
    return fold_node(self, into, rows, 1,
                     (row_range){held.first, held.first + self->block_rows * self->block_count});
}

rf_status span_fold(span_cache *self, buffer_set into, row_range rows, bool recurs) {
    feeder *source = self->feeder;
    const frame_edge *edges = source->call->call->edges;
    bool stands_still =
        edges[FRAME_START].kind == EDGE_PARTITION ||
        (edges[FRAME_START].kind == EDGE_PEERS && edges[FRAME_END].kind == EDGE_PEERS);
    row_range held = source->rows->held;
    row_range inner = {MAX(rows.first, held.first), MIN(rows.end, held.end)};
    if (rows.first == rows.end)
        return RF_OK;
    if (rows.first < held.first)
        RF_TRY(feeder_merge(source, into, self->carried[FRAME_START]));
    if (!recurs || inner.end - inner.first <= SHORT_SPAN)
        RF_TRY(feeder_update(source, into, inner));
    else
        RF_TRY(stands_still ? fold_running(self, into, inner) : fold_in_tree(self, into, inner));
    return rows.end > held.end ? feeder_merge(source, into, self->carried[FRAME_END]) : RF_OK;
}
