// When blocks are dealt out, a rank cannot know which rows are late until it has heard the greatest
// time of each earlier block, so it holds its rows until the stream settles. Sessions and
// order-sensitive aggregates need all rows in order: for them the root keeps the stream to itself.
#include "runtime/time_window/live_windows.h"

#include "runtime/operators/operators.h"
#include "runtime/output/writer.h"
#include "runtime/ranks/rank_group.h"
#include "runtime/stream/link.h"
#include "runtime/stream/reported_count.h"
#include "runtime/time_window/grouping.h"
#include "runtime/time_window/intake.h"
#include "udaf/base/clock.h"
#include "udaf/value/number_rank.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    uint64_t position;
    int64_t greatest_time;
    uint64_t rank, held_end; // who holds its batches, and where they end
} block_summary;

typedef struct {
    row_sink sink;
    execution *run;
    row_sink *out;
    const plan *input;
    stream_link *link;
    bool is_dealt, has_settled;
    bool has_failed; // so the windows may lack rows, and none may be pushed
    bool is_done;    // nothing after it wants more rows
    window_intake intake;
    // Where blocks are dealt:
    rf_bytes held, summaries; // this rank's batches of the round, and the blocks behind them
    rf_bytes all_summaries;   // those of all ranks, in order
    rf_status replay_status;
    rf_arena scratch;
    reported_count late, partly_late;
    uint64_t late_written;
} live_windows;

static rf_status hold(live_windows *self, const rf_batch *rows) {
    size_t count = self->summaries.size / sizeof(block_summary);
    block_summary *last = count ? (block_summary *)self->summaries.data + count - 1 : NULL;
    if (!last || last->position != rows->position) {
        last = bytes_extend(&self->summaries, sizeof *last);
        *last = (block_summary){rows->position, -MAX_WINDOW_TIME, self->run->ranks->rank,
                                self->held.size};
    }
    RF_TRY(intake_peek(&self->intake, rows, &last->greatest_time));
    batch_write(&self->held, rows);
    last->held_end = self->held.size;
    return RF_OK;
}

static rf_status push(row_sink *sink, const rf_batch *rows) {
    live_windows *self = (live_windows *)sink;
    run_phase before = stats_enter(self->run->stats, PHASE_COMPUTE);
    rf_status status = self->is_dealt ? hold(self, rows) : intake_add(&self->intake, rows);
    self->has_failed |= status != RF_OK;
    stats_enter(self->run->stats, before);
    return status;
}

static int compare_positions(const void *a, const void *b) {
    uint64_t left = ((const block_summary *)a)->position,
             right = ((const block_summary *)b)->position;
    return COMPARE(left, right);
}

COLLECTIVE static void share_summaries(live_windows *self) {
    rf_bytes *all = &self->all_summaries;
    all->size = 0;
    comm_all_gather(self->run->ranks, bytes_text(&self->summaries), all);
    qsort(all->data, all->size / sizeof(block_summary), sizeof(block_summary), compare_positions);
    self->summaries.size = 0;
}

static rf_status add_held_block(live_windows *self, const block_summary *block, rf_cursor *in) {
    while (in->next < self->held.data + block->held_end) {
        arena_reset(&self->scratch);
        rf_batch rows =
            batch_read(in, &self->scratch, self->input->columns, self->input->column_count);
        rows.position = 0;
        RF_TRY(intake_add(&self->intake, &rows));
    }
    return RF_OK;
}

// Goes through the blocks of all ranks in order, adding the rows of those that this one holds.
static void replay(live_windows *self) {
    run_phase before = stats_enter(self->run->stats, PHASE_COMPUTE);
    const block_summary *blocks = (const block_summary *)self->all_summaries.data;
    size_t count = self->all_summaries.size / sizeof *blocks;
    rf_cursor in = cursor_over(bytes_text(&self->held));
    for (size_t i = 0; i < count && blocks[i].position <= self->link->last_position; i++) {
        if (blocks[i].rank == (uint64_t)self->run->ranks->rank && self->replay_status == RF_OK)
            self->replay_status = add_held_block(self, &blocks[i], &in);
        self->intake.greatest_time = MAX(self->intake.greatest_time, blocks[i].greatest_time);
    }
    self->held.size = 0;
    stats_enter(self->run->stats, before);
}

COLLECTIVE static rf_status report_late_rows(live_windows *self, bool is_final) {
    window_intake *intake = &self->intake;
    uint64_t counts[] = {intake->late_count, intake->windows->partly_late};
    comm_all_combine(intake->run->ranks, COMBINE_SUM, counts, COUNT_OF(counts));
    int64_t now = clock_timestamp();
    if (count_is_due(&self->late, counts[0], now, is_final))
        notice("%" PRIu64 " late row%s left out so far: %s", counts[0], counts[0] == 1 ? "" : "s",
               intake->late_rows ? "see the late_rows file"
                                 : "`lateness` waits for such rows, and `late_rows` keeps them");
    if (count_is_due(&self->partly_late, counts[1], now, is_final))
        notice("%" PRIu64
               " row%s so far came after some of the overlapping windows had closed, and "
               "count only in the others",
               counts[1], counts[1] == 1 ? "" : "s");
    if (!intake->late_rows || (self->has_settled && self->late_written == counts[0]))
        return RF_OK;
    self->late_written = counts[0];
    return sink_settle(intake->late_rows, 0);
}

// The least over all ranks.
COLLECTIVE static int64_t agree_on_time(rank_group *ranks, int64_t time) {
    uint64_t ordered = (uint64_t)time ^ SIGN_BIT;
    comm_all_combine(ranks, COMBINE_MIN, &ordered, 1);
    return (int64_t)(ordered ^ SIGN_BIT);
}

COLLECTIVE static rf_status close_up_to(live_windows *self, int64_t watermark) {
    window_set *windows = self->intake.windows;
    rank_group *ranks = self->run->ranks;
    int64_t earliest_end =
        agree_on_time(ranks, self->has_failed ? INT64_MIN : windows->earliest_end);
    if (earliest_end == INT64_MIN)
        return RF_OK; // the stream is about to report why
    // Where the root works alone, it alone knows the watermark.
    watermark = agree_on_time(ranks, comm_is_root(ranks) ? watermark : END_OF_TIME);
    bool closes = earliest_end <= watermark && earliest_end != END_OF_TIME;
    rf_status status = report_late_rows(self, watermark == END_OF_TIME);
    RF_TRY(comm_agree(ranks, status, self->run->error));
    if (closes) {
        if (self->is_dealt || comm_is_root(ranks))
            status = windows->close(windows, watermark, self->out);
        RF_TRY(comm_agree(ranks, status, self->run->error));
        earliest_end = agree_on_time(ranks, windows->earliest_end);
        self->link->regroup_seconds = windows->regroup_seconds;
    }
    int64_t wake_at = self->intake.has_watermark ? END_OF_TIME : earliest_end;
    wake_at = count_wake_by(&self->late, count_wake_by(&self->partly_late, wake_at));
    self->link->wake_at = MIN(self->link->wake_at, wake_at);
    if (!closes && self->has_settled)
        return RF_OK;
    self->has_settled = true;
    return sink_settle(self->out, watermark);
}

COLLECTIVE static rf_status settle(row_sink *sink, int64_t clock) {
    live_windows *self = (live_windows *)sink;
    const window_intake *intake = &self->intake;
    // While the stream is busy, a round's rows are added after the ranks have parted, so that the
    // root reads on meanwhile. Their windows then close a round later.
    bool is_behind = self->is_dealt && self->link->is_busy && intake->has_watermark;
    if (self->is_dealt) {
        share_summaries(self);
        if (!is_behind)
            replay(self);
        RF_TRY(comm_agree(self->run->ranks, self->replay_status, self->run->error));
    }
    rf_status status =
        close_up_to(self, intake->has_watermark ? intake->greatest_time - intake->lateness : clock);
    if (is_behind && status == RF_OK) {
        replay(self);
        self->link->wake_at = 0;
    }
    self->is_done = status == STATUS_ENOUGH;
    return status;
}

static rf_status open_late_rows(live_windows *self, const char *path) {
    output_settings settings = {.path = path};
    plan fields = *self->input;
    // Without the file's name and `proctime`, the rows can be read again as they were.
    if (fields.kind == PLAN_STREAM)
        fields.column_count = MIN(fields.column_count, fields.stream->source->column_count - 1);
    RF_TRY(output_check(&settings, self->run->error));
    return writer_open(self->intake.run, &fields, &settings, &self->intake.late_rows);
}

COLLECTIVE static rf_status run_to_the_end(live_windows *self, const char *late_rows_path) {
    window_intake *intake = &self->intake;
    bool opens = late_rows_path && comm_is_root(self->run->ranks);
    rf_status status = opens ? open_late_rows(self, late_rows_path) : RF_OK;
    RF_TRY(comm_agree(self->run->ranks, status, self->run->error));
    status = plan_run(self->run, self->input, &self->sink);
    if (status == RF_OK && !self->is_done)
        status = close_up_to(self, END_OF_TIME);
    else if (report_late_rows(self, true) == RF_FAILED && status == RF_OK)
        status = RF_FAILED;
    status = status == STATUS_ENOUGH ? RF_OK : status;
    if (intake->late_rows)
        status = writer_close(intake->late_rows, status);
    return comm_agree(self->run->ranks, status, self->run->error);
}

rf_status live_windows_run(execution *run, const plan *node, row_sink *out) {
    const plan_stream *stream = stream_below(node);
    const time_window *window = &node->aggregate.window;
    bool is_column = window->time->kind == EXPRESSION_COLUMN;
    bool follows_clock =
        is_column && stream_column_is_proctime(node->children[0], window->time->column);
    bool takes_filter = is_column && !follows_clock && node->children[0]->kind == PLAN_FILTER;
    // Windows over other windows share the link of the outermost, which deals nothing.
    stream_link link = {.may_deal = !stream->link && run->ranks->size > 1 &&
                                    stream_can_be_dealt(stream) &&
                                    stream_flows_freely(node->children[0]) &&
                                    !stream->late_rows_path && window->kind != WINDOW_SESSION &&
                                    !grouping_needs_input_order(&node->aggregate)};
    rf_arena arena = {0};
    live_windows self = {.sink = {.push = push, .settle = settle},
                         .run = run,
                         .out = out,
                         .link = stream->link ? stream->link : &link,
                         .is_dealt = link.may_deal};
    self.input = stream_with_link(takes_filter ? node->children[0]->children[0] : node->children[0],
                                  self.link, &arena);

    rank_group alone = rank_group_alone();
    execution own = *run;
    own.ranks = self.is_dealt ? run->ranks : &alone;
    plan ordered = *node;
    ordered.aggregate.needs_key_order = true;
    self.intake = intake_new(&own, window->time,
                             window->kind == WINDOW_SESSION
                                 ? live_sessions_new(&own, &ordered, stream->lateness)
                                 : periodic_windows_new(&own, &ordered, 0));
    self.intake.has_watermark = !follows_clock;
    self.intake.lateness = MIN(stream->lateness, 2 * MAX_WINDOW_TIME);
    self.intake.condition = takes_filter ? evaluator_new(&node->children[0]->filter, 1) : NULL;

    bool is_innermost = stream_flows_freely(node->children[0]);
    rf_status status = run_to_the_end(&self, is_innermost ? stream->late_rows_path : NULL);
    intake_release(&self.intake);
    bytes_release(&self.held);
    bytes_release(&self.all_summaries);
    arena_release(&self.scratch);
    bytes_release(&self.summaries);
    arena_release(&arena);
    return status;
}
