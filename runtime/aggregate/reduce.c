// Every rank passes a frame of one size, and the MPI_Op can neither grow it nor return an error.
// So a frame carries its status, and one that proves too small makes all ranks try a larger one.
#include "runtime/aggregate/reduce.h"

#include "runtime/aggregate/reduce_buffer.h"
#include "udaf/base/clock.h"
#include "udaf/base/memory.h"

// Past this, spreading the groups over owners beats moving all of them up a tree.
#define LARGEST_AUTOMATIC_FRAME MIB
// Up to this, a frame simply has room for what all ranks hold together.
#define SMALL_FRAME (64 * KIB)

typedef enum { FRAME_WHOLE, FRAME_TOO_SMALL, FRAME_FAILED } frame_state;

// A chunk follows, or an rf_error in a frame that failed.
typedef struct {
    uint64_t state;
    uint64_t needed; // if too small: at least this capacity
    uint64_t depth;
    double cpu_seconds; // along the longest chain of merges behind it
} frame_header;

typedef struct {
    group_set merged;
    rf_bytes bytes;
    size_t capacity;
} frame_merger;

static char *frame_body(const void *frame) { return (char *)frame + sizeof(frame_header); }

static rf_status write_all(rf_bytes *out, const live_groups *groups, rf_error *error) {
    size_t count = groups->rows.count;
    return chunk_write_groups(out, groups, NULL, &count, SIZE_MAX / 2, 0, error);
}

// The same groups in the same order, as with no GROUP BY: the buffers can merge where they lie.
static bool line_up(const group_layout *layout, const chunk *a, const chunk *b) {
    bool same = !layout->is_order_sensitive && a->header.kind == CHUNK_FLAT &&
                b->header.kind == CHUNK_FLAT && a->rows.count == b->rows.count &&
                !a->rows.has_long_text && !b->rows.has_long_text;
    for (size_t i = 0; same && i < a->rows.count; i++)
        same = !memcmp(packed_row(&a->rows, i), packed_row(&b->rows, i), layout_key_size(layout));
    return same;
}

// Leaves the merged chunk in the merger's bytes, or in `later` with the bytes empty.
static rf_status merge_chunks(frame_merger *merger, chunk earlier, chunk later) {
    group_set *merged = &merger->merged;
    size_t key_size = layout_key_size(merged->layout);
    live_groups result;
    group_set_clear(merged);
    merger->bytes.size = 0;
    if (line_up(merged->layout, &earlier, &later)) {
        RF_TRY(group_set_merge_payloads(merged, later.rows.data + key_size, NULL,
                                        earlier.rows.data + key_size, later.rows.count));
        if (buffer_pool_size(merged->pool) == 0)
            return RF_OK;
        result = (live_groups){merged->layout, later.rows, merged->pool};
    } else {
        RF_TRY(group_set_absorb(merged, earlier));
        RF_TRY(group_set_absorb(merged, later));
        result = group_set_live(merged);
    }
    return write_all(&merger->bytes, &result, merged->run->error);
}

static void combine_frames(void *context, const void *earlier_frame, void *later_frame) {
    frame_merger *merger = context;
    execution *run = merger->merged.run;
    const frame_header *earlier = earlier_frame;
    frame_header *later = later_frame;
    run_phase phase = stats_enter(run->stats, PHASE_MERGE);
    double start = clock_cpu_seconds();
    run->stats->op_calls++;
    if (earlier->state == FRAME_FAILED) {
        memcpy(later, earlier, sizeof *earlier + sizeof(rf_error));
    } else if (earlier->state != FRAME_WHOLE || later->state != FRAME_WHOLE) {
        later->state = MAX(earlier->state, later->state);
        later->needed = MAX(earlier->needed, later->needed);
    } else if (merge_chunks(merger, chunk_at(frame_body(earlier)), chunk_at(frame_body(later)))) {
        later->state = FRAME_FAILED;
        memcpy(frame_body(later), run->error, sizeof(rf_error));
    } else if (merger->bytes.size > merger->capacity) {
        later->state = FRAME_TOO_SMALL;
        later->needed = merger->bytes.size;
    } else if (merger->bytes.size) {
        memcpy(frame_body(later), merger->bytes.data, merger->bytes.size);
    }
    later->depth = MAX(earlier->depth, later->depth) + 1;
    later->cpu_seconds =
        MAX(earlier->cpu_seconds, later->cpu_seconds) + clock_cpu_seconds() - start;
    stats_enter(run->stats, phase);
}

static rf_status fill_frame(const group_set *local, rf_bytes *frame) {
    execution *run = local->run;
    stats_enter(run->stats, PHASE_SERIALIZE);
    frame->size = 0;
    bytes_append(frame, &(frame_header){.state = FRAME_WHOLE}, sizeof(frame_header));
    live_groups groups = group_set_live(local);
    rf_status status = write_all(frame, &groups, run->error);
    run->stats->bytes[PHASE_SERIALIZE] += frame->size;
    stats_enter(run->stats, PHASE_SEND);
    return comm_agree(run->ranks, status, run->error);
}

static size_t first_capacity(const group_set *local, const rf_bytes *frame) {
    uint64_t largest = frame->size - sizeof(frame_header), total = largest;
    comm_all_combine(local->run->ranks, COMBINE_MAX, &largest, 1);
    comm_all_combine(local->run->ranks, COMBINE_SUM, &total, 1);
    size_t capacity = MIN(total, MAX(2 * largest, SMALL_FRAME));
    if (local->layout->has_serializer)
        capacity = total;
    else if (layout_key_count(local->layout) == 0)
        capacity = largest;
    // The margin holds an error, or an exact sum that outgrows two doubles in the merge.
    return round_up(capacity + sizeof(rf_error), 8);
}

// For large frames, where it is worth a message to learn that the system refused one.
COLLECTIVE static rf_status reserve_frames(execution *run, rf_bytes *frame, size_t margin,
                                           rf_bytes *reduced) {
    bool has_room = bytes_try_reserve(frame, margin) &&
                    (!comm_is_root(run->ranks) || bytes_try_reserve(reduced, frame->size + margin));
    rf_status status =
        comm_agree(run->ranks, has_room ? RF_OK : memory_refused(run->error), run->error);
    if (status != RF_OK)
        bytes_release(reduced);
    return status;
}

// Gives the capacity for another try, or 0 if this one was enough.
static rf_status try_reduce(const group_set *local, rf_bytes *frame, size_t capacity,
                            uint64_t *next_capacity) {
    execution *run = local->run;
    size_t margin = sizeof(frame_header) + capacity - frame->size;
    rf_bytes reduced = {0};
    if (capacity > LARGEST_AUTOMATIC_FRAME)
        RF_TRY(reserve_frames(run, frame, margin, &reduced));
    frame_merger merger = {.merged = group_set_new(run, local->layout), .capacity = capacity};
    memset(bytes_extend(frame, margin), 0, margin);
    bytes_extend(&reduced, comm_is_root(run->ranks) ? frame->size : 0);
    comm_reduce(run->ranks, frame->data, reduced.data, frame->size, combine_frames, &merger);
    run->stats->bytes[PHASE_SEND] += frame->size - reduced.size;
    bytes_release(frame);
    *frame = reduced;
    group_set_release(&merger.merged);
    bytes_release(&merger.bytes);

    const frame_header *result = (const frame_header *)frame->data;
    rf_status status = RF_OK;
    *next_capacity = 0;
    frame_state state = comm_is_root(run->ranks) ? result->state : FRAME_WHOLE;
    if (state == FRAME_FAILED) {
        memcpy(run->error, frame_body(result), sizeof(rf_error));
        status = RF_FAILED;
    } else if (state == FRAME_TOO_SMALL) {
        *next_capacity = round_up(2 * result->needed, 8);
    }
    RF_TRY(comm_agree(run->ranks, status, run->error));
    comm_all_combine(run->ranks, COMBINE_MAX, next_capacity, 1);
    return RF_OK;
}

static rf_status evaluate_at_root(group_set *local, const rf_bytes *frame, group_results *results) {
    run_stats *stats = local->run->stats;
    const frame_header *header = (const frame_header *)frame->data;
    stats->tree_depth = header->depth;
    stats->critical_path_seconds = header->cpu_seconds;
    stats_enter(stats, PHASE_MERGE);
    chunk merged = chunk_at(frame_body(header));
    live_groups groups = {local->layout, merged.rows, local->pool};
    if (merged.header.kind != CHUNK_FLAT) {
        group_set_clear(local);
        RF_TRY(group_set_absorb(local, merged));
        groups = group_set_live(local);
    }
    return results_add(results, &groups);
}

static rf_status reduce_into(group_set *local, rf_bytes *frame, size_t largest_frame,
                             bool *is_done) {
    RF_TRY(fill_frame(local, frame));
    uint64_t capacity = first_capacity(local, frame);
    while (capacity <= largest_frame) {
        RF_TRY(try_reduce(local, frame, capacity, &capacity));
        *is_done = capacity == 0;
        if (*is_done)
            break;
        RF_TRY(fill_frame(local, frame));
    }
    return RF_OK;
}

rf_status reduce_groups(group_set *local, group_results *results, bool is_forced, bool *is_done) {
    execution *run = local->run;
    // One fixed buffer cannot be spread, and the tree shares the work of merging it.
    bool is_one_buffer = layout_key_count(local->layout) == 0 && !local->layout->has_serializer;
    // The frame, MPI's two copies, and the groups and bytes of a merge.
    uint64_t largest_frame = budget_room(run->budget) / 5;
    if (!is_forced && !is_one_buffer)
        largest_frame = MIN(largest_frame, LARGEST_AUTOMATIC_FRAME);
    size_t least_size = group_set_count(local) * layout_key_size(local->layout);
    if (!is_forced && MAX(least_size, group_set_size(local) / 8) > largest_frame)
        largest_frame = 0;
    char *result = NULL;
    uint64_t least[] = {largest_frame, reduce_buffer_prepare(local, largest_frame, &result)};
    comm_all_combine(run->ranks, COMBINE_MIN, least, COUNT_OF(least));
    largest_frame = least[0];
    *is_done = false;
    rf_status status = least[1] ? reduce_buffer(local, result, results, is_done) : RF_OK;
    memory_free(result);
    if (*is_done || largest_frame == 0)
        return status;

    rf_bytes frame = {0};
    status = reduce_into(local, &frame, largest_frame, is_done);
    run->stats->reduces += *is_done;
    if (*is_done && comm_is_root(run->ranks))
        status = evaluate_at_root(local, &frame, results);
    else if (status != RF_OK)
        *is_done = true;
    bytes_release(&frame);
    return status;
}
