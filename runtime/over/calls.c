// Rows are taken in steps of up to a batch. Each row first gets the bounds of its partition and of
// its peers, from which all else follows.
#include "runtime/over/calls.h"

#include "runtime/operators/operators.h"
#include "udaf/base/memory.h"

typedef struct {
    uint64_t starts[BATCH_ROWS], ends[BATCH_ROWS];
} row_bounds;

typedef struct {
    frame_evaluator *frames;
    span_cache *spans;
    range_edge edges[FRAME_EDGES];
} call_state;

struct call_runner {
    execution *run;
    const over_layout *layout;
    const size_t *picked;
    size_t picked_count;
    row_sink *out;
    call_state *states;
    segment *rows;

    uint64_t first; // the step's rows
    size_t count;
    row_range groups[MARK_KINDS]; // of the row before the step, or of the segment's first
    int64_t dense_rank;           // likewise
    row_bounds partitions, peers, frames;
    rf_arena arena;
};

call_runner *call_runner_new(execution *run, const over_layout *layout, const size_t *picked,
                             size_t picked_count, row_sink *out) {
    call_runner *self = NEW(call_runner);
    self->run = run;
    self->layout = layout;
    self->picked = picked;
    self->picked_count = picked_count;
    self->out = out;
    self->states = NEW_ARRAY(call_state, layout->call_count);
    for (size_t i = 0; i < layout->call_count; i++) {
        const call_layout *call = &layout->calls[i];
        self->states[i].frames = call->function ? frame_evaluator_new(run, call) : NULL;
        for (size_t side = 0; side < FRAME_EDGES; side++)
            if (call->call->edges[side].kind == EDGE_RANGE)
                self->states[i].edges[side] = range_edge_of(layout, call, side);
    }
    return self;
}

void call_runner_free(call_runner *self) {
    for (size_t i = 0; i < self->layout->call_count; i++)
        frame_evaluator_free(self->states[i].frames);
    memory_free(self->states);
    arena_release(&self->arena);
    memory_free(self);
}

void call_runner_start(call_runner *self, segment *rows) {
    self->rows = rows;
    for (size_t i = 0; i < self->layout->call_count; i++) {
        call_state *state = &self->states[i];
        state->spans = state->frames ? frame_evaluator_start(state->frames, rows) : NULL;
        for (size_t side = 0; side < FRAME_EDGES; side++)
            state->edges[side].row = rows->own.first;
    }
}

span_cache *call_runner_spans(call_runner *self, size_t call) { return self->states[call].spans; }

static rf_status find_groups(call_runner *self, int mark, row_bounds *bounds) {
    row_range group = self->groups[mark];
    for (size_t i = 0; i < self->count;) {
        if (self->first + i == group.end) {
            group.first = group.end;
            RF_TRY(segment_group_end(self->rows, mark, group.first, &group.end));
        }
        for (size_t end = MIN(group.end - self->first, self->count); i < end; i++) {
            bounds->starts[i] = group.first;
            bounds->ends[i] = group.end;
        }
    }
    return RF_OK;
}

// ---- Ranks ----

// Where the rows do not divide evenly, the first tiles take one more.
static uint64_t tile_of(uint64_t place, uint64_t size, uint64_t tiles) {
    uint64_t small = size / tiles, in_large = size % tiles * (small + 1);
    return place < in_large ? place / (small + 1) : size % tiles + (place - in_large) / small;
}

static int64_t next_dense_rank(const call_runner *self, size_t i, int64_t previous) {
    uint64_t row = self->first + i;
    if (row == self->rows->own.first)
        return previous;
    return row == self->partitions.starts[i] ? 1 : previous + (row == self->peers.starts[i]);
}

static void compute_ranks(const call_runner *self, const over_call *call, void *values) {
    const uint64_t *starts = self->partitions.starts, *ends = self->partitions.ends;
    const row_bounds *peers = &self->peers;
    uint64_t *numbers = values, first = self->first;
    double *shares = values;
    int64_t dense_rank = self->dense_rank;
    over_kind kind = call->kind;
    for (size_t i = 0, count = self->count; i < count; i++) {
        uint64_t size = ends[i] - starts[i];
        if (kind == OVER_ROW_NUMBER)
            numbers[i] = first + i - starts[i] + 1;
        else if (kind == OVER_RANK)
            numbers[i] = peers->starts[i] - starts[i] + 1;
        else if (kind == OVER_DENSE_RANK)
            numbers[i] = (uint64_t)(dense_rank = next_dense_rank(self, i, dense_rank));
        else if (kind == OVER_NTILE)
            numbers[i] = tile_of(first + i - starts[i], size, (uint64_t)call->amount) + 1;
        else if (kind == OVER_CUME_DIST)
            shares[i] = (double)(peers->ends[i] - starts[i]) / (double)size;
        else
            shares[i] = (double)(peers->starts[i] - starts[i]) / (double)MAX(size - 1, 1);
    }
}

// ---- Values of other rows ----

// Up to `*count` values of an operand from a held row on, which outlast their page.
static rf_status read_operand(call_runner *self, const operand *source, uint64_t row, size_t *count,
                              rf_vector *values) {
    segment *rows = self->rows;
    RF_TRY(segment_open(rows, row));
    *count = MIN(*count, rows->paged.end - row);
    *values = operand_from(source, &rows->page, row - rows->paged.first);
    if (rows->store && source->column != NO_COLUMN)
        *values = vector_copy(&self->arena, values, *count);
    return RF_OK;
}

static rf_status shift(call_runner *self, const call_layout *call, rf_vector *results) {
    const operand *arguments = call->operands + OPERAND_ARGUMENTS;
    int64_t source = (int64_t)self->first + call->call->amount;
    row_range held = self->rows->held;
    *results = vector_new_nullable(&self->arena, results->type, self->count);
    size_t width = type_width(results->type), used = arena_used(&self->arena);
    size_t done = (size_t)MIN(MAX((int64_t)held.first - source, 0), (int64_t)self->count);
    while (done < self->count && source + (int64_t)done < (int64_t)held.end) {
        size_t count = self->count - done;
        rf_vector values;
        RF_TRY(read_operand(self, &arguments[0], (uint64_t)source + done, &count, &values));
        memcpy((char *)results->values + done * width, values.values, count * width);
        if (values.nulls)
            memcpy(results->nulls + done, values.nulls, count);
        done += count;
        if (arena_used(&self->arena) - used > budget_batch_bytes())
            self->count = done;
    }
    rf_vector defaults;
    RF_TRY(read_operand(self, &arguments[1], self->first, &self->count, &defaults));
    for (size_t i = 0; i < self->count; i++) {
        if (source + (int64_t)i < (int64_t)self->partitions.starts[i] ||
            source + (int64_t)i >= (int64_t)self->partitions.ends[i]) {
            rf_value value = vector_get(&defaults, i);
            rf_put(results, i, &value);
        }
    }
    vector_drop_unused_nulls(results, self->count);
    return RF_OK;
}

// ---- Frames ----

// Limits can go back within a partition: a month before March 30 and 31 is the same day.
static rf_status find_range_edges(call_runner *self, range_edge *edge, uint64_t *found) {
    rf_vector limits;
    RF_TRY(read_operand(self, &(operand){.column = edge->limit_column}, self->first, &self->count,
                        &limits));
    row_range held = self->rows->held;
    rf_value previous = NULL_VALUE;
    for (size_t i = 0; i < self->count; i++) {
        rf_value limit = vector_get(&limits, i);
        row_range among = {MAX(self->partitions.starts[i], held.first),
                           MIN(self->partitions.ends[i], held.end)};
        bool may_go_back = i == 0 || range_edge_compare(edge, &limit, &previous) < 0;
        RF_TRY(range_edge_seek(edge, self->rows, among, &limit, may_go_back));
        found[i] = edge->row;
        previous = limit;
    }
    return RF_OK;
}

VECTORISED static void find_row_edges(const row_bounds *partitions, int64_t first, size_t count,
                                      uint64_t *restrict found) {
    for (size_t i = 0; i < count; i++) {
        int64_t row = MAX(first + (int64_t)i, (int64_t)partitions->starts[i]);
        found[i] = (uint64_t)MIN(row, (int64_t)partitions->ends[i]);
    }
}

static rf_status aggregate(call_runner *self, const over_call *call, call_state *state,
                           rf_vector *results) {
    const uint64_t *edges[FRAME_EDGES];
    for (size_t side = 0; side < FRAME_EDGES; side++) {
        edge_kind kind = call->edges[side].kind;
        row_bounds *bounds = kind == EDGE_PARTITION ? &self->partitions
                             : kind == EDGE_PEERS   ? &self->peers
                                                    : &self->frames;
        uint64_t *found = side == FRAME_START ? bounds->starts : bounds->ends;
        edges[side] = found;
        if (kind == EDGE_ROWS)
            find_row_edges(&self->partitions,
                           (int64_t)(self->first + side) + call->edges[side].offset, self->count,
                           found);
        if (kind == EDGE_RANGE)
            RF_TRY(find_range_edges(self, &state->edges[side], found));
    }
    return frames_evaluate(state->frames, edges[FRAME_START], edges[FRAME_END], &self->count,
                           &self->arena, results);
}

// ---- Steps ----

// A call may lower `count`.
static rf_status compute_step(call_runner *self, rf_vector *results) {
    const over_layout *layout = self->layout;
    RF_TRY(find_groups(self, MARK_PARTITION, &self->partitions));
    if (layout->needs_peers)
        RF_TRY(find_groups(self, MARK_PEERS, &self->peers));
    const int64_t *dense_ranks = NULL;
    for (size_t i = 0; i < layout->call_count; i++) {
        const over_call *call = layout->calls[i].call;
        results[i].type = layout->results[i].type;
        if (call->kind == OVER_AGGREGATE) {
            RF_TRY(aggregate(self, call, &self->states[i], &results[i]));
        } else if (call->kind == OVER_SHIFT) {
            RF_TRY(shift(self, &layout->calls[i], &results[i]));
        } else {
            results[i] = vector_new(&self->arena, results[i].type, self->count);
            compute_ranks(self, call, results[i].values);
            dense_ranks = call->kind == OVER_DENSE_RANK ? results[i].values : dense_ranks;
        }
    }
    size_t last = self->count - 1;
    self->groups[MARK_PARTITION] =
        (row_range){self->partitions.starts[last], self->partitions.ends[last]};
    self->groups[MARK_PEERS] = (row_range){self->peers.starts[last], self->peers.ends[last]};
    self->dense_rank = dense_ranks ? dense_ranks[last] : 0;
    return RF_OK;
}

static rf_status push_step(call_runner *self, uint64_t position) {
    segment *rows = self->rows;
    size_t width = self->picked_count + self->layout->call_count;
    arena_reset(&self->arena);
    rf_vector *columns = ARENA_ARRAY(&self->arena, rf_vector, width);
    RF_TRY(compute_step(self, columns + self->picked_count));
    RF_TRY(segment_open(rows, self->first));
    for (size_t i = 0; i < self->picked_count; i++)
        columns[i] =
            vector_from(&rows->page.columns[self->picked[i]], self->first - rows->paged.first);
    return sink_push(self->run, self->out, &(rf_batch){columns, width, self->count, position},
                     NULL);
}

rf_status call_runner_finish(call_runner *self, uint64_t position) {
    segment *rows = self->rows;
    RF_TRY(segment_open_marks(rows, rows->own.first));
    for (int mark = MARK_PEERS; mark < MARK_KINDS; mark++) {
        self->groups[mark].first = rows->around[mark].first;
        RF_TRY(segment_group_end(rows, mark, rows->own.first, &self->groups[mark].end));
    }
    self->dense_rank = rows->first_dense_rank;
    size_t most = BATCH_ROWS; // what one call gives up, the calls before it have computed in vain
    for (self->first = rows->own.first; self->first < rows->own.end; self->first += self->count) {
        RF_TRY(segment_open(rows, self->first));
        size_t offered = self->count = MIN(most, rows->paged.end - self->first);
        RF_TRY(push_step(self, position));
        most = MIN(4 * (self->count < offered ? self->count : most), BATCH_ROWS);
    }
    return RF_OK;
}
