// Holds the side that is thought the smaller, and chooses by its real size how the sides meet.
#include "runtime/join/broadcast.h"
#include "runtime/join/partitions.h"
#include "runtime/join/push_keys.h"
#include "runtime/operators/operators.h"
#include "runtime/scan/journal.h"
#include "runtime/sort/sorter.h"
#include "runtime/stream/stream.h"

#include <inttypes.h>

enum {
    // A table of so few rows costs less than any other plan's extra steps.
    SMALL_TABLE_ROWS = 1 << 16,
    // Shuffling a row costs about so many times as much as putting one in a table.
    SHUFFLE_COST = 3,
    // A built side so many times the other's estimate was a bad guess.
    SURPRISE_RATIO = 4,
};
static const double pairs_worth_a_notice = 1e9;

typedef struct {
    row_sink sink; // of the sorter's rows
    execution *run;
    const plan *node;
    row_sink *out;
    rf_arena arena;
    join_layout layout;
    held_rows held[2];
    bool holds_both;
    prober probe;
    sorter *sorter;         // NULL while the rows come in the order that is needed
    uint64_t last_position; // of the probed rows
} joiner;

// A held row has lost its line, and may fail before an earlier one does. The query then runs again:
// with the probed rows as they come if the table fits, and else with the result in order.
static bool seeks_first_error(const joiner *self) { return self->run->stats->failed_joins > 0; }

// ---- Running a child ----

typedef struct {
    row_sink sink;
    joiner *owner;
    join_side side;
    evaluator *values;
    value_receiver receive; // its context is this
} side_sink;

static rf_status push_side(row_sink *sink, const rf_batch *batch) {
    side_sink *self = (side_sink *)sink;
    execution *run = self->owner->run;
    run_phase before = stats_enter(run->stats, PHASE_COMPUTE);
    rf_status status = evaluator_feed(self->values, batch, self->receive, self, run->error);
    stats_enter(run->stats, before);
    return status;
}

COLLECTIVE static rf_status run_side(joiner *self, join_side side, side_sink *sink) {
    const side_layout *layout = &self->layout.sides[side];
    sink->sink.push = push_side;
    sink->owner = self;
    sink->side = side;
    sink->values = evaluator_new(layout->values, layout->width);
    rf_status status = plan_run(self->run, self->node->children[side], &sink->sink);
    evaluator_free(sink->values);
    return status;
}

static rf_status hold_values(void *context, const rf_batch *rows, const rf_batch *values) {
    const side_sink *self = context;
    (void)rows;
    return held_rows_add(&self->owner->held[self->side], values);
}

COLLECTIVE static rf_status hold_side(joiner *self, join_side side) {
    RF_TRY(
        run_side(self, side, &(side_sink){.sink.takes_any_order = true, .receive = hold_values}));
    held_rows_count_all(&self->held[side]);
    return RF_OK;
}

static rf_status probe_values(void *context, const rf_batch *rows, const rf_batch *values) {
    joiner *self = ((side_sink *)context)->owner;
    self->last_position = MAX(self->last_position, rows->position);
    return probe_rows(&self->probe, values, 0);
}

static rf_status settle(row_sink *sink, int64_t watermark) {
    return sink_settle(((side_sink *)sink)->owner->probe.out, watermark);
}

static void expect_unordered(row_sink *sink) {
    joiner *self = ((side_sink *)sink)->owner;
    self->last_position = ANY_POSITION;
    if (self->layout.gives_pairs || !self->probe.built_marks)
        sink_expect_unordered(self->probe.out);
}

COLLECTIVE static rf_status probe_as_rows_come(joiner *self, join_side side) {
    bool gives_rows = self->layout.gives_pairs || side == LEFT;
    side_sink sink = {{.settle = settle,
                       .expect_unordered = expect_unordered,
                       .quota = gives_rows ? self->probe.out->quota : NULL,
                       .takes_wide_batches = true,
                       .takes_any_order = self->probe.out->takes_any_order,
                       .aggregator = self->probe.out->aggregator},
                      .receive = probe_values};
    return run_side(self, side, &sink);
}

COLLECTIVE static rf_status probe_held_rows(joiner *self, join_side side) {
    held_rows *held = &self->held[side];
    rf_status status = RF_OK;
    for (size_t i = 0; i < held_batch_count(held) && status == RF_OK; i++) {
        rf_batch rows;
        backlog_forget_before(&held->batches, i);
        if ((status = held_rows_read(held, i, &rows)) != RF_OK)
            break;
        self->last_position = rows.position;
        status = probe_rows(&self->probe, &rows, 0);
    }
    held_rows_release(held);
    return sink_agree(self->run, self->probe.out, status);
}

// ---- Restoring the order ----

static rf_status push_sorted(row_sink *sink, const rf_batch *batch) {
    joiner *self = (joiner *)sink;
    rf_batch rows = *batch;
    rows.column_count = self->node->column_count;
    return self->out->push(self->out, &rows);
}

// Sends the rows to a sort by the numbers of their rows on the sides up to `last`. Ties keep
// their order, and rows without a left row come last.
static void sort_by_numbers(joiner *self, join_side last) {
    size_t width = self->node->column_count, key_count = (size_t)last + 1;
    rf_column *columns = ARENA_ARRAY(&self->arena, rf_column, width + key_count);
    sort_key *keys = ARENA_ARRAY(&self->arena, sort_key, key_count);
    source_list *output = &self->layout.output;
    for (size_t i = 0; i < width; i++)
        columns[i] = self->node->columns[i];
    for (join_side side = LEFT; side <= last; side++) {
        self->held[side].adds_numbers = true;
        ARENA_APPEND(&self->arena, output->items, output->count,
                     (column_source){side, self->held[side].width});
        columns[width + side] = (rf_column){"", type_of(RF_BIGINT)};
        keys[side].column = width + side;
    }
    self->sink = (row_sink){.push = push_sorted, .quota = self->out->quota};
    self->sorter =
        sorter_new(self->run, columns, width + key_count, &(plan_sort){keys, key_count, NO_LIMIT});
    self->probe.out = sorter_sink(self->sorter);
}

// ---- The strategies ----

COLLECTIVE static rf_status join_by_broadcast(joiner *self, join_side built) {
    if (broadcast_needs_sort(self->node, built))
        sort_by_numbers(self, LEFT);
    self->run->stats->broadcast_joins++;
    self->run->stats->reversed_joins += built != planned_built_side(self->node);
    self->probe.built = built;
    RF_TRY(broadcast_build(&self->probe, &self->held[built]));
    RF_TRY((self->holds_both ? probe_held_rows : probe_as_rows_come)(self, other_side(built)));
    uint64_t shift = 0;
    if (self->probe.built_marks && self->layout.gives_pairs) {
        comm_all_combine(self->run->ranks, COMBINE_MAX, &self->last_position, 1);
        shift = self->last_position + (self->last_position != ANY_POSITION);
    }
    return broadcast_finish(&self->probe, &self->held[built], shift);
}

COLLECTIVE static rf_status join_by_shuffle(joiner *self) {
    // A LIMIT would stop some ranks before they had set their marks.
    if (!self->node->order_is_free || self->out->quota || seeks_first_error(self))
        sort_by_numbers(self, self->layout.gives_pairs ? RIGHT : LEFT);
    self->run->stats->shuffled_joins++;
    return join_by_partitions(&self->probe, self->held);
}

// ---- Choosing ----

// Unless there is no other way, a table leaves as much memory as it takes to the rest of the query.
COLLECTIVE static rf_status check_fit(joiner *self, join_side side, bool is_only_way, bool *fits) {
    execution *run = self->run;
    uint64_t need = join_table_need(&self->layout, &self->held[side]) * (is_only_way ? 1 : 2);
    rf_status status = need < memory_limit() ? budget_make_room(run->budget, need) : RF_OK;
    bool has_room = need <= MAX(budget_room(run->budget), budget_buffer_bytes());
    uint64_t lacks[] = {status != RF_OK, !has_room || self->held[side].rows > INT32_MAX};
    comm_all_combine(run->ranks, COMBINE_MAX, lacks, COUNT_OF(lacks));
    *fits = !lacks[1];
    return lacks[0] ? comm_agree(run->ranks, status, run->error) : RF_OK;
}

// Every rank builds all of a broadcast side, but only its share of a shuffled one.
static bool broadcast_pays(const joiner *self, join_side built, double probed_rows) {
    double rows = (double)self->held[built].rows;
    return rows <= SMALL_TABLE_ROWS || self->layout.key_count == 0 ||
           rows * self->run->ranks->size <= SHUFFLE_COST * (rows + probed_rows);
}

static bool should_probe_at_once(const joiner *self, join_side built) {
    join_strategy forced = self->run->settings->join;
    if (forced != JOIN_AUTO)
        return forced == JOIN_BROADCAST;
    double rows = (double)self->held[built].rows;
    double expected = self->node->children[other_side(built)]->rows;
    bool may_reverse = rows > SMALL_TABLE_ROWS && rows > SURPRISE_RATIO * expected &&
                       !broadcast_needs_sort(self->node, other_side(built));
    return !may_reverse && broadcast_pays(self, built, expected);
}

// Both sizes are now known.
COLLECTIVE static rf_status join_held_sides(joiner *self) {
    join_strategy forced = self->run->settings->join;
    join_side smaller = self->held[LEFT].rows < self->held[RIGHT].rows ? LEFT : RIGHT;
    join_side first = broadcast_needs_sort(self->node, smaller) ? other_side(smaller) : smaller;
    if (forced == JOIN_REVERSE)
        first = other_side(planned_built_side(self->node));
    join_side choices[] = {first, other_side(first)};
    for (size_t i = 0; i < COUNT_OF(choices) && forced != JOIN_SHUFFLE; i++) {
        bool fits = false;
        double probed_rows = (double)self->held[other_side(choices[i])].rows;
        if (forced != JOIN_AUTO || broadcast_pays(self, choices[i], probed_rows))
            RF_TRY(check_fit(self, choices[i], false, &fits));
        if (fits)
            return join_by_broadcast(self, choices[i]);
    }
    return join_by_shuffle(self);
}

static bool feeds_checkpoint(const joiner *self) {
    const scan_journal *journal = self->run->journal;
    const plan *node = self->node;
    while (journal && node->child_count > 0)
        node = passing_child(node);
    return journal && node == journal->scan;
}

static rf_status refuse_large_table(const joiner *self, join_side built) {
    uint64_t need = join_table_need(&self->layout, &self->held[built]);
    error_set(self->run->error,
              "the table that a stream joins with does not fit in a rank's memory: it needs about "
              "%" PRIu64 " MiB",
              (uint64_t)(round_up(need, MIB) / MIB));
    return error_hint(self->run->error, "filter or aggregate it first, or give more --memory");
}

static void warn_without_key(const joiner *self, join_side built) {
    double rows = (double)self->held[built].rows;
    double expected = self->node->children[other_side(built)]->rows;
    bool tries_all = self->layout.gives_pairs ? self->layout.residual || !self->out->quota
                                              : self->layout.residual != NULL;
    if (self->layout.key_count == 0 && tries_all && rows > 1 &&
        rows * expected >= pairs_worth_a_notice && comm_is_root(self->run->ranks))
        notice("a join has no key (no equality between its two sides), so it tries every pair of "
               "%.0f and about %.0f rows, which may take long",
               rows, expected);
}

COLLECTIVE static rf_status choose_and_join(joiner *self) {
    join_side built = planned_built_side(self->node);
    RF_TRY(hold_side(self, built));
    // Streams and checkpoints need each probed row's result before the next row is read.
    bool has_stream = stream_below(self->node->children[other_side(built)]) != NULL;
    bool cannot_hold = has_stream || feeds_checkpoint(self), probes_at_once = false;
    if (cannot_hold || seeks_first_error(self) || should_probe_at_once(self, built))
        RF_TRY(check_fit(self, built, cannot_hold, &probes_at_once));
    if (cannot_hold && !probes_at_once)
        return has_stream ? refuse_large_table(self, built) : STATUS_NO_CHECKPOINT;
    warn_without_key(self, built);
    if (!has_stream)
        RF_TRY(push_keys(self->run, self->node, built, &self->held[built], probes_at_once,
                         &self->arena));
    if (probes_at_once)
        return join_by_broadcast(self, built);
    RF_TRY(hold_side(self, other_side(built)));
    self->holds_both = true;
    return seeks_first_error(self) ? join_by_shuffle(self) : join_held_sides(self);
}

rf_status join_run(execution *run, const plan *node, row_sink *out) {
    joiner self = {.run = run, .node = node, .out = out};
    self.layout = join_layout_new(&self.arena, node);
    for (join_side side = LEFT; side <= RIGHT; side++)
        self.held[side] = held_rows_new(run, self.layout.sides[side].columns,
                                        self.layout.sides[side].width, node->join.key_count);
    self.probe = prober_new(run, &self.layout, out);
    struct key_filter *outer_filters = run->key_filters;
    run_phase before = stats_enter(run->stats, PHASE_COMPUTE);

    rf_status status = choose_and_join(&self);

    run->key_filters = outer_filters;
    held_rows_release(&self.held[LEFT]);
    held_rows_release(&self.held[RIGHT]);
    prober_release(&self.probe);
    if (status == RF_OK && self.sorter)
        status = sorter_finish(self.sorter, &self.sink);
    sorter_free(self.sorter);
    if (status == RF_FAILED && self.holds_both && run->error->has_row &&
        !seeks_first_error(&self)) {
        run->stats->failed_joins++;
        status = STATUS_RETRY;
    }
    arena_release(&self.arena);
    stats_enter(run->stats, before);
    return status;
}
