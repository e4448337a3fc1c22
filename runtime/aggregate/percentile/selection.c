#include "runtime/aggregate/percentile/selection.h"

#include "udaf/base/memory.h"

// Moves the values below `bound` to the front, without a branch, and counts them.
static size_t move_below(uint64_t *values, size_t count, uint64_t bound) {
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t value = values[i];
        values[i] = values[below];
        values[below] = value;
        below += value < bound;
    }
    return below;
}

static uint64_t choose_pivot(const uint64_t *values, size_t count, uint64_t *random) {
    uint64_t picks[3];
    for (size_t i = 0; i < COUNT_OF(picks); i++) {
        *random = *random * 6364136223846793005U + 1442695040888963407U;
        picks[i] = values[(*random >> 32) * count >> 32];
    }
    return MAX(MIN(picks[0], picks[1]), MIN(MAX(picks[0], picks[1]), picks[2]));
}

static size_t places_below(const uint64_t *places, size_t count, uint64_t end) {
    size_t below = 0;
    while (below < count && places[below] < end)
        below++;
    return below;
}

// Insertion without a branch on the values.
static void sort_few(uint64_t *values, size_t count) {
    for (size_t sorted = 1; sorted < count; sorted++) {
        uint64_t carried = values[sorted];
        for (size_t i = 0; i < sorted; i++) {
            uint64_t held = values[i];
            values[i] = MIN(held, carried);
            carried = MAX(held, carried);
        }
        values[sorted] = carried;
    }
}

// Quickselect over values[first] to values[end].
static void select_between(uint64_t *values, size_t first, size_t end, const uint64_t *places,
                           size_t place_count, uint64_t *found) {
    uint64_t random = values[first] + end;
    while (place_count > 0) {
        enum { FEW = 8 };
        if (end - first <= FEW) {
            sort_few(values + first, end - first);
            for (size_t i = 0; i < place_count; i++)
                found[i] = values[places[i]];
            return;
        }
        uint64_t pivot = choose_pivot(values + first, end - first, &random);
        size_t split = first + move_below(values + first, end - first, pivot), below;
        if (split == first) {
            // The pivot is the least value, so all its copies are in place once in front.
            split += move_below(values + first, end - first, pivot + 1);
            below = places_below(places, place_count, split);
            for (size_t i = 0; i < below; i++)
                found[i] = pivot;
        } else if ((below = places_below(places, place_count, split)) == place_count) {
            end = split;
            continue;
        } else if (below > 0) {
            select_between(values, first, split, places, below, found);
        }
        first = split;
        places += below;
        found += below;
        place_count -= below;
    }
}

void select_in_memory(uint64_t *values, size_t count, const uint64_t *places, size_t place_count,
                      uint64_t *found) {
    select_between(values, 0, count, places, place_count, found);
}

// ---- Across ranks ----

enum { BIN_BITS = 12, BINS = 1 << BIN_BITS, RANGES_PER_PASS = 32 };

// The values of a task from `lowest` to `highest`, among which some of its places fall.
typedef struct {
    selection_task task;
    uint64_t lowest, highest;
    uint64_t below; // how many of the task's values are lower
    bool is_copied; // this rank's values in the range are in `copy`, so the blocks can rest
    rf_bytes copy;
} value_range;

typedef struct {
    execution *run;
    value_store *store;
    rf_bytes pending;      // value_range
    uint64_t *own, *total; // counts for each bin of each range in a pass
} selection;

static unsigned bin_shift(const value_range *range) {
    unsigned bits = 64 - (unsigned)__builtin_clzll(range->highest - range->lowest);
    return bits > BIN_BITS ? bits - BIN_BITS : 0;
}

typedef void (*value_visitor)(const value_range *range, const uint64_t *values, size_t count,
                              void *context);

static rf_status visit_values(selection *self, const value_range *range, value_visitor visit,
                              void *context) {
    if (range->is_copied) {
        visit(range, (const uint64_t *)range->copy.data, range->copy.size / 8, context);
        return RF_OK;
    }
    value_store *store = self->store;
    for (size_t i = 0; i < range->task.block_count; i++) {
        const value_block *block = &range->task.blocks[i];
        if (block->rank != (uint64_t)store->rank || block->lowest > range->highest ||
            block->highest < range->lowest)
            continue;
        rf_text values;
        RF_TRY(spool_read(&store->spool, block->place, &store->scratch, &values, self->run->error));
        visit(range, (const uint64_t *)values.data, values.length / 8, context);
    }
    return RF_OK;
}

static void count_bins(const value_range *range, const uint64_t *values, size_t count,
                       void *context) {
    uint64_t *bins = context;
    const uint64_t lowest = range->lowest, width = range->highest - lowest;
    const unsigned shift = bin_shift(range);
    for (size_t i = 0; i < count; i++) {
        uint64_t offset = values[i] - lowest;
        bins[offset >> shift & (BINS - 1)] += offset <= width;
    }
}

// The context has, for each wanted bin, where its next value goes.
static void copy_bins(const value_range *range, const uint64_t *values, size_t count,
                      void *context) {
    uint64_t **next = context;
    const uint64_t lowest = range->lowest, width = range->highest - lowest;
    const unsigned shift = bin_shift(range);
    for (size_t i = 0; i < count; i++) {
        uint64_t offset = values[i] - lowest;
        size_t bin = offset <= width ? offset >> shift : BINS;
        if (UNLIKELY(next[bin]))
            *next[bin]++ = values[i];
    }
}

static void add_range(selection *self, const value_range *range) {
    if (range->lowest < range->highest) {
        bytes_append(&self->pending, range, sizeof *range);
        return;
    }
    for (size_t i = 0; i < range->task.place_count; i++)
        range->task.found[i] = range->lowest;
}

// Adds a narrower range for each bin that holds a place.
static rf_status narrow(selection *self, const value_range *range, const uint64_t *own,
                        const uint64_t *total) {
    uint64_t **next = NEW_ARRAY(uint64_t *, BINS + 1);
    const unsigned shift = bin_shift(range);
    selection_task rest = range->task;
    uint64_t below = range->below;
    bool copies = false;
    for (size_t bin = 0; rest.place_count > 0; below += total[bin++]) {
        value_range part = {.task = rest, .lowest = range->lowest + (bin << shift), .below = below};
        part.task.place_count = places_below(rest.places, rest.place_count, below + total[bin]);
        if (part.task.place_count == 0)
            continue;
        part.highest = part.lowest + MIN((UINT64_C(1) << shift) - 1, range->highest - part.lowest);
        part.is_copied =
            part.lowest < part.highest &&
            own[bin] * 8 <= MAX(budget_room(self->run->budget) / 4, budget_batch_bytes());
        if (part.is_copied) {
            next[bin] = bytes_extend(&part.copy, own[bin] * 8);
            copies = true;
        }
        add_range(self, &part);
        rest.places += part.task.place_count;
        rest.found += part.task.place_count;
        rest.place_count -= part.task.place_count;
    }
    rf_status status = copies ? visit_values(self, range, copy_bins, next) : RF_OK;
    memory_free(next);
    return status;
}

static rf_status run_pass(selection *self, value_range *ranges, size_t count) {
    execution *run = self->run;
    rf_status status = RF_OK;
    memset(self->own, 0, count * BINS * sizeof *self->own);
    for (size_t i = 0; status == RF_OK && i < count; i++)
        status = visit_values(self, &ranges[i], count_bins, self->own + i * BINS);
    RF_TRY(comm_agree(run->ranks, status, run->error));
    memcpy(self->total, self->own, count * BINS * sizeof *self->own);
    comm_all_combine(run->ranks, COMBINE_SUM, self->total, count * BINS);
    for (size_t i = 0; status == RF_OK && i < count; i++)
        status = narrow(self, &ranges[i], self->own + i * BINS, self->total + i * BINS);
    return comm_agree(run->ranks, status, run->error);
}

rf_status select_across_ranks(execution *run, value_store *store, const selection_task *tasks,
                              size_t count) {
    selection self = {.run = run,
                      .store = store,
                      .own = NEW_ARRAY(uint64_t, RANGES_PER_PASS * BINS),
                      .total = NEW_ARRAY(uint64_t, RANGES_PER_PASS * BINS)};
    for (size_t i = 0; i < count; i++) {
        value_range whole = {.task = tasks[i], .lowest = UINT64_MAX};
        for (size_t j = 0; j < tasks[i].block_count; j++) {
            whole.lowest = MIN(whole.lowest, tasks[i].blocks[j].lowest);
            whole.highest = MAX(whole.highest, tasks[i].blocks[j].highest);
        }
        add_range(&self, &whole);
    }
    // The newest ranges go first, so that their copies are freed soon.
    rf_status status = RF_OK;
    while (self.pending.size > 0) {
        value_range ranges[RANGES_PER_PASS];
        size_t size = MIN(self.pending.size, sizeof ranges);
        self.pending.size -= size;
        memcpy(ranges, self.pending.data + self.pending.size, size);
        if (status == RF_OK)
            status = run_pass(&self, ranges, size / sizeof *ranges);
        for (size_t i = 0; i < size / sizeof *ranges; i++)
            bytes_release(&ranges[i].copy);
    }
    bytes_release(&self.pending);
    memory_free(self.own);
    memory_free(self.total);
    return status;
}
