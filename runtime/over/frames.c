// Frames are taken in runs that all contain one core. Each frame has two buffers: its head has the
// rows from its start to the next frame's, and its tail those from the previous frame's end to its
// own. The run's first tail has the core. Merging the heads backwards and the tails forwards then
// gives every frame in three merges, whatever its width.
#include "runtime/over/frames.h"

#include "udaf/function/host.h"

struct frame_evaluator {
    span_cache spans;
    buffer_set buffers;   // the heads, then the tails
    bool keeps_order;     // a frame ends up in its head; else in its tail, which can spare a merge
    size_t capacity;      // in frames
    double bytes_per_row; // that buffers and results took lately, for each row in a frame

    // The distinct frames of one call, and where their runs start.
    size_t frame_count, run_count;
    uint64_t starts[BATCH_ROWS], ends[BATCH_ROWS];
    uint32_t frame_of_row[BATCH_ROWS], runs[BATCH_ROWS + 1];

    row_range last_frame; // if it was a long one
    rf_value last_result;
    rf_arena last_contents;
};

frame_evaluator *frame_evaluator_new(execution *run, const call_layout *call) {
    frame_evaluator *self = NEW(frame_evaluator);
    feeder *source = self->spans.feeder = feeder_new(run, call);
    self->capacity = MIN(budget_batch_bytes() / 2 / source->stride + 1, BATCH_ROWS);
    self->keeps_order = call->function->function->flags & RF_ORDER_SENSITIVE;
    self->buffers = buffer_set_new(source, 2 * self->capacity);
    self->bytes_per_row = call->function->function->serialize ? 2 * sizeof(rf_value) : 0;
    return self;
}

void frame_evaluator_free(frame_evaluator *self) {
    if (!self)
        return;
    span_cache_release(&self->spans);
    buffer_set_release(&self->buffers);
    feeder_free(self->spans.feeder);
    arena_release(&self->last_contents);
    memory_free(self);
}

span_cache *frame_evaluator_start(frame_evaluator *self, segment *rows) {
    span_cache_release(&self->spans);
    self->spans.feeder->rows = rows;
    self->last_frame = (row_range){0};
    return &self->spans;
}

// Returns the sum of the frames' widths.
static uint64_t list_frames(frame_evaluator *self, const uint64_t *starts, const uint64_t *ends,
                            size_t *count) {
    double affordable = (double)budget_batch_bytes() / (self->bytes_per_row + 1e-9);
    uint64_t most_rows = (uint64_t)affordable, total = 0, start = 0, end = 0, core_end = 0;
    size_t frames = 0, runs = 0, row = 0, rows = *count, capacity = self->capacity;
    for (; row < rows; row++) {
        uint64_t next_start = starts[row], next_end = MAX(ends[row], next_start);
        if (next_start != start || next_end != end || row == 0) {
            if (frames == capacity || (total + next_end - next_start > most_rows && row > 0))
                break;
            if (next_start > core_end || next_start < start || next_end < end || row == 0) {
                self->runs[runs++] = (uint32_t)frames;
                core_end = next_end;
            }
            self->starts[frames] = start = next_start;
            self->ends[frames++] = end = next_end;
            total += end - start;
        }
        self->frame_of_row[row] = (uint32_t)frames - 1;
    }
    self->runs[runs] = (uint32_t)frames;
    self->frame_count = frames;
    self->run_count = runs;
    *count = row;
    return total;
}

static rf_status fold_apart(frame_evaluator *self, size_t buffer, row_range rows, bool recurs) {
    feeder *source = self->spans.feeder;
    RF_TRY(feeder_flush(source));
    return span_fold(&self->spans, buffer_at(source, self->buffers, buffer), rows, recurs);
}

// As feeder_list, for cuts that may reach past the held rows.
static rf_status fill_between(frame_evaluator *self, size_t first, const uint64_t *cuts,
                              size_t count) {
    row_range held = self->spans.feeder->rows->held;
    for (; count > 0 && cuts[0] < held.first; first++, cuts++, count--)
        RF_TRY(fold_apart(self, first, (row_range){cuts[0], cuts[1]}, false));
    for (; count > 0 && cuts[count] > held.end; count--)
        RF_TRY(
            fold_apart(self, first + count - 1, (row_range){cuts[count - 1], cuts[count]}, false));
    return feeder_list(self->spans.feeder, self->buffers, first, cuts, count);
}

static rf_status fill_buffers(frame_evaluator *self) {
    feeder *source = self->spans.feeder;
    const uint32_t *runs = self->runs;
    size_t tails = self->frame_count;
    buffer_pool_reset(self->buffers.pool);
    RF_TRY(feeder_initialize(source, self->buffers, 2 * self->frame_count));
    for (size_t i = 0; i < self->run_count; i++)
        RF_TRY(fill_between(self, runs[i], self->starts + runs[i], runs[i + 1] - runs[i] - 1));
    for (size_t i = 0; i < self->run_count; i++) {
        size_t first = runs[i], last = runs[i + 1] - 1;
        uint64_t core[] = {self->starts[last], self->ends[first]};
        RF_TRY(core[1] - core[0] > SHORT_SPAN
                   ? fold_apart(self, tails + first, (row_range){core[0], core[1]}, true)
                   : fill_between(self, tails + first, core, 1));
        RF_TRY(fill_between(self, tails + first + 1, self->ends + first, last - first));
    }
    return feeder_flush(source);
}

typedef struct {
    rf_status (*merge)(rf_call *call, void *into, const void *from);
    host_call *host;
    ptrdiff_t stride;
    // Room for a buffer, if they have no serializer and none pointed to memory at the start.
    char *total;
} merger;

ALWAYS_INLINE void copy_buffer(char *into, const char *from, ptrdiff_t size) {
    ptrdiff_t at = 0;
    do { // a word at a time, so that each load is served by a store that `merge` has just made
        *(volatile uint64_t *)(into + at) = *(const volatile uint64_t *)(from + at);
        at += sizeof(uint64_t);
    } while (at < size);
}

// Merges each buffer from `first` to `last` into the next. Adding small ones to a total and copying
// that is quicker, and is done until a sum outgrows the buffer.
static rf_status accumulate(const merger with, char *first, const char *last, ptrdiff_t step) {
    rf_call *call = &with.host->call;
    if (with.total && first != last)
        copy_buffer(with.total, first, with.stride);
    for (; with.total && !with.host->latest_block && first != last; first += step) {
        RF_TRY(with.merge(call, with.total, first + step));
        copy_buffer(first + step, with.total, with.stride);
    }
    for (; first != last; first += step)
        RF_TRY(with.merge(call, first + step, first));
    return RF_OK;
}

static rf_status merge_run_in_order(const merger with, char *first, char *last, char *first_tail) {
    rf_call *call = &with.host->call;
    RF_TRY(with.merge(call, first, first_tail));
    for (char *head = first + with.stride; head <= last; head += with.stride) {
        RF_TRY(with.merge(call, first_tail, first_tail + (head - first)));
        RF_TRY(with.merge(call, head, first_tail));
    }
    return RF_OK;
}

static rf_status merge_runs(const frame_evaluator *self, const merger with) {
    size_t to_tail = self->frame_count * with.stride;
    for (const uint32_t *run = self->runs; run < self->runs + self->run_count; run++) {
        char *first = self->buffers.buffers + run[0] * with.stride;
        char *last = self->buffers.buffers + (run[1] - 1) * with.stride;
        bool has_heads = self->starts[run[0]] < self->starts[run[1] - 1];
        if (has_heads) // the last head is empty
            RF_TRY(accumulate(with, last - with.stride, first, -with.stride));
        if (self->keeps_order) {
            RF_TRY(merge_run_in_order(with, first, last, first + to_tail));
            continue;
        }
        RF_TRY(accumulate(with, first + to_tail, last + to_tail, with.stride));
        for (char *head = first; has_heads && head < last; head += with.stride)
            RF_TRY(with.merge(&with.host->call, head + to_tail, head));
    }
    return RF_OK;
}

static rf_status merge_copy(rf_call *call, void *into, const void *from) {
    buffer_pool *pool = host_of(call)->pool;
    return feeder_merge(call->settings, (buffer_set){into, pool}, (buffer_set){(char *)from, pool});
}

static rf_status merge_buffers(frame_evaluator *self) {
    feeder *source = self->spans.feeder;
    const rf_function *function = source->call->function->function;
    host_call host = {.call.settings = source,
                      .bound = source->call->function,
                      .error = source->run->error,
                      .pool = self->buffers.pool};
    merger with = {merge_copy, &host, (ptrdiff_t)source->stride, NULL};
    if (source->merges_copies)
        return merge_runs(self, with);
    with.merge = function->merge;
    if (!function->serialize && !self->keeps_order && buffer_pool_size(host.pool) == 0)
        with.total = source->copy.buffers;
    host_enter(&host, "merge");
    return host_leave(&host, merge_runs(self, with));
}

static void remember_last(frame_evaluator *self, const rf_vector *results) {
    size_t last = self->frame_count - 1;
    if (self->ends[last] - self->starts[last] <= SHORT_SPAN)
        return;
    rf_value value = vector_get(results, last);
    arena_reset(&self->last_contents);
    self->last_result = value_copy(&self->last_contents, results->type, &value);
    self->last_frame = (row_range){self->starts[last], self->ends[last]};
}

rf_status frames_evaluate(frame_evaluator *self, const uint64_t *starts, const uint64_t *ends,
                          size_t *count, rf_arena *arena, rf_vector *results) {
    const feeder *source = self->spans.feeder;
    const bound_function *bound = source->call->function;
    size_t repeats = 0;
    while (self->last_frame.end && repeats < *count && starts[repeats] == self->last_frame.first &&
           ends[repeats] == self->last_frame.end)
        repeats++;
    if (repeats > 0) {
        *results = vector_repeat(arena, bound->call.result_type, &self->last_result, repeats);
        *count = repeats;
        return RF_OK;
    }
    uint64_t row_total = list_frames(self, starts, ends, count);
    RF_TRY(fill_buffers(self));
    RF_TRY(merge_buffers(self));
    size_t used = arena_used(arena);
    buffer_set whole = buffer_at(source, self->buffers, self->keeps_order ? 0 : self->frame_count);
    RF_TRY(aggregate_evaluate(bound, whole.pool, whole.buffers, source->stride, self->frame_count,
                              arena, results, source->run->error));
    if (bound->function->serialize)
        self->bytes_per_row =
            (double)(buffer_pool_size(self->buffers.pool) + arena_used(arena) - used) /
            (double)(row_total + 1);
    remember_last(self, results);
    if (self->frame_count < *count)
        *results = vector_gather(arena, results, self->frame_of_row, *count);
    return RF_OK;
}
