#include "runtime/scan/share.h"

#include "runtime/scan/progress.h"
#include "runtime/scan/range_reader.h"
#include "runtime/scan/splits.h"
#include "runtime/scan/step_buffers.h"
#include "udaf/base/clock.h"

// Where blocks are dealt, each unit has this many positions for them.
#define POSITIONS_PER_DEALT_UNIT (UINT64_C(1) << 32)

_Static_assert((int)MOST_UNITS <= (int)POSITIONS_PER_RANK, "each unit needs a position");

// What it takes for stolen rows to leave the result as it is.
typedef enum {
    STEAL_NOTHING,
    STEAL_UNSEEN,   // nothing shows their order, or a checkpoint restores it
    STEAL_IN_ORDER, // their positions tell where they belong
    STEAL_IN_STEPS, // see step_buffers.h
} stealing_way;

typedef struct {
    execution *run;
    input_table *source;
    row_feed *feed;
    range_list all;
    rf_arena arena, scratch;
    range_reader reader;
    uint64_t positions_per_unit;

    stealing_way way;
    stealing theft;
    step_buffers steps;

    progress_meter progress;
    uint64_t share_bytes; // stored bytes
} share_reader;

static stealing_way choose_way(const row_feed *feed, const scan_journal *journal, bool deals) {
    const run_stats *stats = feed->run->stats;
    const row_sink *out = feed->out;
    // A LIMIT counts rows rank by rank, and a failed join seeks its first error in the same way.
    if (feed->run->ranks->size == 1 || out->quota || stats->failed_joins > 0 ||
        stats->forbids_stealing || feed->node->scan.source->misleads_guesses)
        return STEAL_NOTHING;
    if (journal)
        return STEAL_UNSEEN;
    if (feed->node->feeds_plugin)
        return out->aggregator && !deals ? STEAL_IN_STEPS : STEAL_NOTHING;
    if (feed->node->order_is_free && !deals)
        return STEAL_UNSEEN;
    // The reduction tree needs ranks whose order is the input's.
    bool must_reduce = out->aggregator && feed->run->settings->merge == MERGE_REDUCE;
    return out->takes_any_order && !must_reduce ? STEAL_IN_ORDER : STEAL_NOTHING;
}

static uint64_t position_of(const share_reader *pass, int owner, size_t unit) {
    return ((uint64_t)owner * POSITIONS_PER_RANK + unit) * pass->positions_per_unit;
}

static unit_list units_of_share(share_reader *pass, rf_arena *arena, range_list share) {
    return units_of(arena, pass->source, share, pass->way == STEAL_NOTHING ? 1 : MOST_UNITS);
}

// Other ranks are taken to have read as much as the root.
static void after_block(void *context) {
    share_reader *pass = context;
    if (comm_is_root(pass->run->ranks)) {
        double done = (double)range_reader_progress(&pass->reader);
        if (pass->progress.total > 0)
            done *= (double)pass->progress.total / (double)MAX(pass->share_bytes, 1);
        progress_update(&pass->progress, (uint64_t)done, clock_seconds());
    }
    stealing_poll(&pass->theft);
    bool reads_own_share = pass->theft.current < pass->theft.next;
    if (pass->theft.last_needed_rank < (reads_own_share ? pass->run->ranks->rank : 0))
        pass->feed->findings.has_stopped = true;
}

// `starts` is NULL, or has one for each range.
static void read_units(share_reader *pass, const unit_list *units, size_t first, size_t end,
                       const uint64_t *starts) {
    range_list ranges = units_ranges(&pass->scratch, units, first, end);
    for (size_t i = 0; i < ranges.count && !pass->feed->findings.has_stopped; i++) {
        const input_range *range = &ranges.items[i];
        uint64_t start = range->is_cut ? UNKNOWN_OFFSET : range->begin;
        range_reader_read(&pass->reader, range, starts ? starts[i] : start);
    }
    arena_reset(&pass->scratch);
}

// A plugin may round by batch too. A step of text therefore starts afresh, as a thief's would.
static void read_step(share_reader *pass, const unit_list *units, size_t first, size_t end) {
    if (pass->feed->decoder) {
        range_reader_close(&pass->reader);
        feed_renew_decoder(pass->feed);
    }
    for (size_t unit = first; unit < end; unit++)
        read_units(pass, units, unit, unit + 1, NULL);
}

// Returns whether the aggregator is left empty, and so can take another rank's steps.
static bool read_own_steps(share_reader *pass, const unit_list *units) {
    stealing *theft = &pass->theft;
    bool is_empty = true;
    uint64_t rows_before = pass->run->stats->rows_scanned;
    while (!pass->feed->findings.has_stopped && stealing_claim(theft)) {
        if (theft->step > 0) {
            read_step(pass, units, theft->current, theft->next);
            step_buffers_save(&pass->steps, pass->run->ranks->rank, theft->current);
            continue;
        }
        read_units(pass, units, theft->current, theft->next, NULL);
        if (is_empty && pass->run->stats->rows_scanned > rows_before) {
            theft->step = step_buffers_choose_step(&pass->steps, units);
            is_empty = theft->step > 0;
        }
    }
    return is_empty;
}

static reader_state state_of(const share_reader *pass, bool may_steal) {
    const scan_findings *findings = &pass->feed->findings;
    return (reader_state){may_steal && feed_takes_rows(pass->feed), findings->has_stopped,
                          findings->is_fatal};
}

// Returns whether this rank may go on to steal.
static bool read_own_share(share_reader *pass, const unit_list *units, const uint64_t *starts) {
    stealing *theft = &pass->theft;
    if (pass->way == STEAL_IN_STEPS)
        return read_own_steps(pass, units);
    while (!pass->feed->findings.has_stopped && stealing_claim(theft))
        read_units(pass, units, theft->current, theft->next, units->count == 1 ? starts : NULL);
    return pass->way != STEAL_NOTHING;
}

static void read_grant(share_reader *pass, const unit_grant *grant) {
    rf_arena arena = {0};
    range_list share =
        ranges_share(&arena, pass->source, pass->all, grant->owner, pass->run->ranks->size).ranges;
    unit_list units = units_of_share(pass, &arena, share);
    pass->reader.position = position_of(pass, grant->owner, grant->first);
    pass->run->stats->stolen_ranges++;
    if (!feed_takes_rows(pass->feed)) {
        // It was granted before this rank met its fault, which may lie later in the input.
        range_list unread = units_ranges(&arena, &units, grant->first, grant->end);
        if (unread.count > 0)
            findings_add_gap(&pass->feed->findings, FINDING_UNREAD, unread.items->file,
                             unread.items->begin);
    } else if (pass->way == STEAL_IN_STEPS) {
        for (size_t first = grant->first, end; first < grant->end; first = end) {
            end = MIN(round_up(first + 1, grant->step), grant->end);
            read_step(pass, &units, first, end);
            step_buffers_save(&pass->steps, grant->owner, first);
        }
    } else {
        read_units(pass, &units, grant->first, grant->end, NULL);
    }
    range_reader_close(&pass->reader);
    arena_release(&arena);
}

static void steal(share_reader *pass, bool may_steal) {
    stealing_finish_share(&pass->theft, state_of(pass, may_steal));
    for (unit_grant grant; stealing_take(&pass->theft, &grant);) {
        if (pass->way == STEAL_IN_STEPS)
            step_buffers_note_grant(&pass->steps, &grant);
        read_grant(pass, &grant);
        stats_enter(pass->run->stats, PHASE_SEND);
        stealing_finish_grant(&pass->theft, &grant, state_of(pass, may_steal));
    }
    if (pass->way == STEAL_IN_STEPS)
        step_buffers_finish(&pass->steps, &pass->theft);
}

static void help_dealer(share_reader *pass, int dealer) {
    rf_bytes buffer = {0};
    dealt_block dealt;
    while (!pass->feed->findings.has_stopped) {
        stats_enter(pass->run->stats, PHASE_SEND);
        if (!helper_take(pass->run->ranks, dealer, &buffer, &dealt))
            break;
        feed_block(pass->feed, dealt.file, &dealt.block, dealt.position);
    }
    if (pass->feed->findings.has_stopped)
        helper_refuse(pass->run->ranks, dealer);
    bytes_release(&buffer);
}

// 0 if a pipe makes it unknown.
static uint64_t stored_size(const input_table *source, range_list ranges) {
    uint64_t total = 0;
    for (size_t i = 0; i < ranges.count; i++) {
        if (source->files[ranges.items[i].file].is_pipe)
            return 0;
        total += range_stored_size(source, &ranges.items[i]);
    }
    return total;
}

static void read_share(share_reader *pass, const scan_journal *journal) {
    rank_group *ranks = pass->run->ranks;
    row_feed *feed = pass->feed;
    rank_share share =
        ranges_share(&pass->arena, pass->source, pass->all, ranks->rank, ranks->size);
    const uint64_t *starts =
        splits_find_starts(pass->run, pass->source, share.ranges, &pass->arena);
    // A LIMIT and a checkpoint both need each rank's rows to be one stretch of the input.
    bool deals = share.any_rank_deals && !feed->out->quota && !journal;
    pass->way = choose_way(feed, journal, deals);
    feed->hides_positions = !deals && pass->way != STEAL_IN_ORDER;
    pass->positions_per_unit = deals ? POSITIONS_PER_DEALT_UNIT : 1;
    pass->reader.position = position_of(pass, ranks->rank, 0);
    if (deals)
        pass->reader.dealer =
            (block_dealer){ranks, share.helper_count, .keeps_turns = feed->node->feeds_plugin};
    if (deals && share.dealer != ranks->rank)
        help_dealer(pass, share.dealer);

    unit_list units = units_of_share(pass, &pass->arena, share.ranges);
    size_t step = pass->way == STEAL_UNSEEN || pass->way == STEAL_IN_ORDER;
    pass->theft = stealing_begin(ranks, &units, step, &pass->arena);
    pass->theft.next_poll = pass->theft.start + (journal ? journal->least_interval : 0);
    pass->share_bytes = stored_size(pass->source, share.ranges);
    pass->progress = progress_begin(pass->run->settings->stderr_is_terminal,
                                    stored_size(pass->source, pass->all), clock_seconds());
    bool may_steal = read_own_share(pass, &units, starts);
    range_reader_close(&pass->reader);
    stats_enter(pass->run->stats, PHASE_SEND);
    dealer_finish(&pass->reader.dealer);
    pass->reader.dealer.helper_count = 0;
    steal(pass, may_steal);
    progress_end(&pass->progress);
}

void share_read(row_feed *feed, range_list all, scan_journal *journal) {
    share_reader pass = {feed->run, feed->node->scan.source, feed, .all = all};
    pass.reader = (range_reader){feed, journal, after_block, .context = &pass};
    pass.steps = (step_buffers){feed, .saved.store.run = feed->run};
    range_reader_init(&pass.reader);
    read_share(&pass, journal);
    range_reader_release(&pass.reader);
    arena_release(&pass.scratch);
    arena_release(&pass.arena);
}
