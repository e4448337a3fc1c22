// TUMBLE and HOP. A window starts at each period of the slide. Where windows overlap, a row is
// aggregated once, in a slice of its period, and each window merges its slices when it closes. If
// the size is no multiple of the slide, a period has two slices: its early part is in one more.
#include "runtime/time_window/grouping.h"
#include "runtime/time_window/window_set.h"
#include "udaf/base/clock.h"
#include "udaf/base/memory.h"
#include "udaf/value/calendar.h"

enum { EARLY_SLICES, LATER_SLICES, WHOLE_WINDOWS, PILE_COUNT };

// Groups, labelled by the start of the last window that they belong to.
typedef struct {
    aggregator *groups; // NULL until it has rows
    int64_t reach;      // from the start of their first window to that of their last
    uint32_t rows[BATCH_ROWS];
    int64_t labels[BATCH_ROWS];
    size_t count; // of those, waiting to be pushed
} pile;

typedef struct {
    window_set set;
    window_grouping grouping;
    time_window window;
    bool uses_slices;
    int64_t early_length; // of a period's early part
    int64_t open_from;    // windows that start before this have been pushed
    pile piles[PILE_COUNT];
    backlog saved;
    rf_arena scratch;
} periodic_windows;

static int64_t period_of(const time_window *window, int64_t time) {
    return floor_divide(time - window->offset, window->slide) * window->slide + window->offset;
}

// The start of the first window that is still open at the watermark.
static int64_t first_open(const time_window *window, int64_t watermark) {
    return period_of(window, watermark - window->size) + window->slide;
}

static aggregator *groups_of(periodic_windows *self, pile *into) {
    if (!into->groups)
        into->groups = aggregator_new(self->grouping.run, &self->grouping.plain);
    return into->groups;
}

// ---- Adding rows ----

static rf_status push_labelled(periodic_windows *self, pile *into, const rf_batch *rows) {
    rf_batch labelled = batch_with_label(&self->scratch, rows, into->labels);
    rf_status status = aggregator_push(groups_of(self, into), &labelled);
    arena_reset(&self->scratch);
    into->count = 0;
    return status;
}

static rf_status push_waiting(periodic_windows *self, pile *into, const rf_batch *rows) {
    if (into->count == 0)
        return RF_OK;
    rf_batch chosen = batch_gather(&self->scratch, rows, into->rows, into->count);
    rf_error *error = self->grouping.run->error;
    if (error_map_row(error, push_labelled(self, into, &chosen), into->rows) == RF_OK)
        return RF_OK;
    // An earlier row that waits in another pile may fail too.
    rf_error failure = *error;
    for (pile *other = self->piles; failure.has_row && other < self->piles + PILE_COUNT; other++) {
        while (other->count > 0 && other->rows[other->count - 1] >= failure.row)
            other->count--;
        RF_TRY(push_waiting(self, other, rows));
    }
    *error = failure;
    return RF_FAILED;
}

ALWAYS_INLINE rf_status pile_up(periodic_windows *self, pile *into, const rf_batch *rows,
                                uint32_t row, int64_t label) {
    into->rows[into->count] = row;
    into->labels[into->count++] = label;
    return UNLIKELY(into->count == BATCH_ROWS) ? push_waiting(self, into, rows) : RF_OK;
}

// Labels each row with its period, and says whether all are in time for its window.
static bool find_periods(const time_window *window, const timed_rows *timed, int64_t *periods,
                         int64_t *earliest) {
    const int64_t *times = timed->times, slide = window->slide, size = window->size;
    int64_t period = *earliest = period_of(window, times[0]);
    size_t count = timed->rows.count;
    for (size_t row = 0; row < count; row++) {
        // Neighbouring rows mostly share a period, which saves the division.
        if ((uint64_t)(times[row] - period) >= (uint64_t)slide) {
            period = period_of(window, times[row]);
            *earliest = MIN(*earliest, period);
        }
        periods[row] = period;
    }
    bool in_time = true;
    for (size_t row = 0; timed->watermarks && row < count; row++)
        in_time &= periods[row] + size > timed->watermarks[row];
    return in_time;
}

static rf_status add_each(periodic_windows *self, const timed_rows *timed, const int64_t *periods,
                          row_list *late) {
    const time_window window = self->window;
    const rf_batch *rows = &timed->rows;
    for (uint32_t row = 0; row < rows->count; row++) {
        int64_t last = periods[row],
                watermark = timed->watermarks ? timed->watermarks[row] : INT64_MIN;
        pile *slices = &self->piles[timed->times[row] - last < self->early_length ? EARLY_SLICES
                                                                                  : LATER_SLICES];
        int64_t first = last - slices->reach;
        if (first > last) // between two windows that are shorter than the slide
            continue;
        if (last + window.size <= watermark) {
            late->rows[late->count++] = row;
            continue;
        }
        bool is_partly_late = first + window.size <= watermark;
        self->set.partly_late += is_partly_late;
        first = is_partly_late ? first_open(&window, watermark) : first;
        self->set.earliest_end = MIN(self->set.earliest_end, first + window.size);
        if (self->uses_slices && !is_partly_late)
            RF_TRY(pile_up(self, slices, rows, row, last));
        else
            for (int64_t start = first; start <= last; start += window.slide)
                RF_TRY(pile_up(self, &self->piles[WHOLE_WINDOWS], rows, row, start));
    }
    for (size_t i = 0; i < PILE_COUNT; i++)
        RF_TRY(push_waiting(self, &self->piles[i], rows));
    return RF_OK;
}

static rf_status add(window_set *set, const timed_rows *timed, row_list *late) {
    periodic_windows *self = (periodic_windows *)set;
    pile *whole = &self->piles[WHOLE_WINDOWS];
    bool is_tumbling = self->window.size == self->window.slide;
    int64_t periods[BATCH_ROWS], earliest, *found = is_tumbling ? whole->labels : periods;
    if (find_periods(&self->window, timed, found, &earliest) && is_tumbling) {
        set->earliest_end = MIN(set->earliest_end, earliest + self->window.size);
        return push_labelled(self, whole, &timed->rows);
    }
    return add_each(self, timed, found, late);
}

// ---- Closing windows ----

// Sorts the groups of one pile, for the windows that start from `open_from` up to `open_after`.
typedef struct {
    periodic_windows *owner;
    int64_t reach, open_after;
    int64_t skipped; // each pass gives a group to one more of its windows
    bool needs_another_pass;
} closing_pass;

static bool move_to_closing_window(void *context, int64_t *label) {
    closing_pass *pass = context;
    int64_t start = MAX(*label - pass->reach, pass->owner->open_from) + pass->skipped;
    int64_t last = MIN(*label, pass->open_after - 1);
    pass->needs_another_pass |= start + pass->owner->window.slide <= last;
    *label = start;
    return start <= last;
}

static bool is_still_needed(void *context, int64_t *label) {
    closing_pass *pass = context;
    if (*label < pass->open_after)
        return false;
    window_set *set = &pass->owner->set;
    int64_t end = MAX(*label - pass->reach, pass->open_after) + pass->owner->window.size;
    set->earliest_end = MIN(set->earliest_end, end);
    return true;
}

static rf_status take_from_pile(periodic_windows *self, pile *from, int64_t open_after,
                                aggregator *closing) {
    if (!from->groups)
        return RF_OK;
    closing_pass pass = {self, from->reach, open_after, .needs_another_pass = true};
    double start = clock_seconds();
    RF_TRY(groups_save(&self->grouping, from->groups, &self->saved));
    if (open_after != END_OF_TIME)
        RF_TRY(groups_load(&self->grouping, from->groups, &self->saved, is_still_needed, &pass));
    self->set.regroup_seconds += clock_seconds() - start;
    for (; pass.needs_another_pass; pass.skipped += self->window.slide) {
        pass.needs_another_pass = false;
        RF_TRY(groups_load(&self->grouping, closing, &self->saved, move_to_closing_window, &pass));
    }
    backlog_release(&self->saved);
    return RF_OK;
}

COLLECTIVE static rf_status close_windows(window_set *set, int64_t watermark, row_sink *out) {
    periodic_windows *self = (periodic_windows *)set;
    execution *run = self->grouping.run;
    int64_t open_after =
        watermark == END_OF_TIME ? END_OF_TIME : first_open(&self->window, watermark);
    aggregator *closing;
    if (watermark == END_OF_TIME) {
        closing = groups_of(self, &self->piles[WHOLE_WINDOWS]);
        self->piles[WHOLE_WINDOWS].groups = NULL;
    } else {
        closing = aggregator_new(run, &self->grouping.plain);
    }
    set->earliest_end = END_OF_TIME;
    set->regroup_seconds = 0;
    rf_status status = RF_OK;
    for (size_t i = 0; i < PILE_COUNT && status == RF_OK; i++)
        status = take_from_pile(self, &self->piles[i], open_after, closing);
    self->open_from = open_after;
    status = comm_agree(run->ranks, status, run->error);
    if (status == RF_OK)
        status = groups_finish(&self->grouping, closing, NULL, out);
    aggregator_free(closing);
    return status;
}

static void free_windows(window_set *set) {
    periodic_windows *self = (periodic_windows *)set;
    for (size_t i = 0; i < PILE_COUNT; i++)
        if (self->piles[i].groups)
            aggregator_free(self->piles[i].groups);
    backlog_release(&self->saved);
    arena_release(&self->grouping.arena);
    arena_release(&self->scratch);
    memory_free(self);
}

window_set *periodic_windows_new(execution *run, const plan *node, size_t place) {
    periodic_windows *self = NEW(periodic_windows);
    time_window window = node->aggregate.window;
    self->set = (window_set){add, close_windows, free_windows, .earliest_end = END_OF_TIME};
    self->grouping = window_grouping_new(run, node, place, node->children[0]->column_count, 1);
    self->window = window;
    // Slices would show a window its rows in the order of their times.
    self->uses_slices = window.size > window.slide && !grouping_needs_input_order(&node->aggregate);
    self->early_length = window.size % window.slide;
    self->open_from = INT64_MIN;
    self->piles[EARLY_SLICES].reach = window.size - self->early_length;
    self->piles[LATER_SLICES].reach = window.size - self->early_length - window.slide;
    return &self->set;
}

aggregator *periodic_windows_unslice(window_set *set) {
    periodic_windows *self = (periodic_windows *)set;
    self->uses_slices = false;
    return groups_of(self, &self->piles[WHOLE_WINDOWS]);
}
