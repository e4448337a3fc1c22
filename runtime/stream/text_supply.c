// read_stream: the root reads blocks, and scans those that no idle rank takes. A dealt block's
// position is the number of lines before it, so any rank can say where a bad row stands.
#include "partition/files/lines.h"
#include "runtime/output/destination.h"
#include "runtime/scan/dealer.h"
#include "runtime/scan/feed.h"
#include "runtime/stream/arrivals.h"
#include "runtime/stream/reported_count.h"
#include "runtime/stream/supply.h"
#include "udaf/base/clock.h"
#include "udaf/base/memory.h"

#include <inttypes.h>

#define BLOCK_BYTES (256 * KIB)

typedef struct {
    row_supply supply;
    execution *run;
    bool deals;
    row_feed feed;
    arrivals input;
    uint64_t files_seen;
    block_dealer dealer;
    rf_bytes dealt_text;
    reported_count skipped;
    destination rejects;
} text_supply;

// ---- Faults ----

static void describe_misfit(text_supply *self) {
    rf_error *error = &self->supply.error;
    *error = self->feed.first_misfit;
    table_show_schema(&self->feed.widened, error);
    error_hint(error, "a stream's types come from its first rows; give it the schema above");
}

static void locate(const text_supply *self, const input_block *block, uint64_t lines,
                   uint64_t offset, rf_error *error) {
    lines += count_line_ends((rf_text){block->text.data, offset - block->offset}, false);
    error_prefix(error, "%s:%" PRIu64 ": ", self->feed.widened.files[0].name, lines + 1);
}

static void note_stop(text_supply *self, const input_block *block, uint64_t lines) {
    const scan_findings *findings = &self->feed.findings;
    self->supply.stop_position = self->deals ? lines : 0;
    if (findings->count == 0)
        return;
    const finding *first = &findings->list[0];
    self->supply.status = RF_FAILED;
    self->supply.error = findings->fault;
    if (first->kind == FINDING_MISFIT)
        describe_misfit(self);
    if (first->kind == FINDING_MISFIT || first->kind == FINDING_BAD_ROW)
        locate(self, block, lines, first->offset, &self->supply.error);
}

// ---- Rounds ----

static size_t scan_block(text_supply *self, const input_block *block, uint64_t lines) {
    row_feed *feed = &self->feed;
    bool had_skips = feed->skips.count > 0;
    size_t consumed = feed_block(feed, 0, block, self->deals ? lines : 0);
    if (feed->findings.has_stopped || feed->findings.count > 0)
        note_stop(self, block, lines);
    else if (!had_skips && feed->skips.count > 0)
        locate(self, block, lines, feed->skips.first_offset, &feed->skips.first_error);
    return consumed;
}

static bool step(row_supply *supply, double seconds) {
    text_supply *self = (text_supply *)supply;
    arrivals *input = &self->input;
    input_block block;
    stats_enter(self->run->stats, PHASE_READ);
    supply->status = arrivals_next(input, seconds, &block, &supply->error);
    supply->has_ended = input->has_ended;
    if (supply->status != RF_OK)
        supply->stop_position = NO_STOP - 1;
    if (supply->status != RF_OK || block.text.length == 0)
        return block.is_last;
    table_file *file = &input->current->file;
    if (self->files_seen != input->files_opened) {
        self->files_seen = input->files_opened;
        self->feed.widened.files = file;
        self->feed.file = SIZE_MAX; // so that it lays the file out anew
    }
    uint64_t lines = input->current->lines;
    stats_enter(self->run->stats, PHASE_SEND);
    size_t size = dealer_offer(&self->dealer, &self->feed.widened, &(dealt_block){0, lines, block});
    if (size == 0)
        size = scan_block(self, &block, lines);
    arrivals_consume(input, &block, size);
    self->run->stats->bytes[PHASE_READ] += size;
    supply->has_ended |= self->dealer.is_refused;
    return true;
}

COLLECTIVE static void end_round(row_supply *supply) {
    text_supply *self = (text_supply *)supply;
    rank_group *ranks = self->run->ranks;
    stats_enter(self->run->stats, PHASE_SEND);
    if (comm_is_root(ranks)) {
        dealer_finish(&self->dealer);
        return;
    }
    for (dealt_block dealt; self->deals && helper_take(ranks, 0, &self->dealt_text, &dealt);) {
        scan_block(self, &dealt.block, dealt.position);
        stats_enter(self->run->stats, PHASE_SEND);
        if (supply->stop_position != NO_STOP) {
            helper_refuse(ranks, 0);
            break;
        }
    }
}

// ---- Skipped rows ----

static rf_status append_rejects(text_supply *self) {
    skipped_rows *skips = &self->feed.skips;
    destination *file = &self->rejects;
    rf_error *error = self->run->error;
    if (file->fd < 0) {
        RF_TRY(destination_open(file, &(output_settings){.path = file->name}, error));
        RF_TRY(destination_prepare(file, error));
        RF_TRY(destination_publish(file, error));
    }
    for (size_t i = 0; i < skips->rejects.count; i++) {
        rf_text text;
        RF_TRY(backlog_text(&skips->rejects, i, &text, error));
        RF_TRY(destination_write(file, text, error));
    }
    backlog_release(&skips->rejects);
    rf_text rest = bytes_text(&skips->text);
    skips->text.size = 0;
    return destination_write(file, rest, error);
}

COLLECTIVE static rf_status report(row_supply *supply, bool is_last) {
    text_supply *self = (text_supply *)supply;
    rank_group *ranks = self->run->ranks;
    skipped_rows *skips = &self->feed.skips;
    if (is_last && supply->stop_position == NO_STOP && !self->dealer.is_refused)
        arrivals_tell_unfinished(&self->input);
    if (!self->feed.widened.skips_bad_rows)
        return RF_OK;
    uint64_t count = skips->count, first = count ? skips->first_offset : UINT64_MAX;
    comm_all_combine(ranks, COMBINE_SUM, &count, 1);
    comm_all_combine(ranks, COMBINE_MIN, &first, 1);
    rf_error example = skips->first_error;
    bool has_first = skips->count > 0 && skips->first_offset == first;
    if (comm_agree(ranks, has_first ? RF_FAILED : RF_OK, &example) != RF_OK &&
        count_is_due(&self->skipped, count, clock_timestamp(), is_last))
        notice("skipped %" PRIu64 " bad row%s so far, such as %s", count, count == 1 ? "" : "s",
               example.message);
    supply->wake_at = count_wake_by(&self->skipped, INT64_MAX);
    bool ends_well = is_last && supply->stop_position == NO_STOP;
    bool writes = self->rejects.name && comm_is_root(ranks) && (count > 0 || ends_well);
    return comm_agree(ranks, writes ? append_rejects(self) : RF_OK, self->run->error);
}

static void free_supply(row_supply *supply) {
    text_supply *self = (text_supply *)supply;
    destination_close(&self->rejects);
    arrivals_release(&self->input);
    feed_release(&self->feed);
    bytes_release(&self->dealt_text);
    memory_free(self);
}

row_supply *text_supply_new(execution *run, const plan_stream *stream, const plan *scan, bool deals,
                            row_sink *out) {
    text_supply *self = NEW(text_supply);
    *self = (text_supply){
        .supply = {step, end_round, report, free_supply, .wake_at = INT64_MAX,
                   .stop_position = NO_STOP},
        .run = run,
        .deals = deals,
        .input = {stream, run->settings->temp_folder, .block_size = BLOCK_BYTES},
        .dealer = {.ranks = run->ranks, .helper_count = deals ? run->ranks->size - 1 : 0},
        .rejects = {.fd = -1, .name = stream->source->rejects_path},
    };
    feed_init(&self->feed, run, scan, out);
    // Otherwise the feed's widening shows which schema to advise.
    self->feed.never_widens = stream->source->skips_bad_rows;
    return &self->supply;
}
