// One rank's pass over its share of a table. Unless it deals blocks, it waits for no other rank
// before the end, so MPI can start meanwhile.
#include "runtime/scan/scan.h"

#include "partition/csv/read/bad_rows.h"
#include "partition/files/listed_file.h"
#include "runtime/scan/dealer.h"
#include "runtime/scan/feed.h"
#include "runtime/scan/file_columns.h"
#include "runtime/scan/progress.h"
#include "runtime/scan/settle.h"
#include "runtime/scan/tags.h"
#include "udaf/base/clock.h"

// A block stays in the core's own cache from the read to the last operator.
#define BLOCK_BYTES (128 * KIB)
// Larger, so that dealing costs few messages.
#define UNPACKED_BLOCK_BYTES (512 * KIB)
// A dealer numbers its blocks from its rank shifted by this much.
enum { BLOCK_NUMBER_BITS = 40 };
static const double seconds_between_checks = 0.1;
// Listening for other ranks needs MPI, which has started by then.
static const double seconds_before_listening = 0.5;

typedef struct {
    execution *run;
    table_source *source;
    scan_journal *journal; // may be NULL
    row_feed feed;
    block_reader blocks;
    block_dealer dealer;
    uint64_t position;

    progress_meter progress;
    uint64_t share_bytes, done_bytes; // stored bytes: this rank's, and those of its finished ranges
    double next_check;
} scan_pass;

// Other ranks are taken to be as far through their shares as the root is through its own.
static void show_progress(scan_pass *pass, uint64_t in_range, double now) {
    double done = (double)(pass->done_bytes + in_range);
    if (pass->progress.total > 0)
        done *= (double)pass->progress.total / (double)MAX(pass->share_bytes, 1);
    progress_update(&pass->progress, (uint64_t)done, now);
}

static void look_up_from_work(scan_pass *pass, uint64_t in_range) {
    double now = clock_seconds();
    if (now < pass->next_check)
        return;
    pass->next_check = now + seconds_between_checks;
    rank_group *ranks = pass->run->ranks;
    if (comm_is_root(ranks))
        show_progress(pass, in_range, now);
    if (now - pass->progress.start > seconds_before_listening &&
        comm_has_message(ranks, COMM_ANY_RANK, TAG_HALT))
        pass->feed.findings.has_stopped = true;
}

// A last line without its end may still grow, so the journal never hears of it.
static size_t feed_journalled(scan_pass *pass, size_t file, const text_block *block) {
    row_feed *feed = &pass->feed;
    text_block whole = *block;
    whole.is_last = false;
    uint64_t skipped = feed->skips.count;
    size_t consumed = whole.text.length = feed_block(feed, file, &whole, 0);
    if (feed->findings.has_stopped)
        return 0;
    whole.is_last = block->is_last && consumed == block->text.length;
    if (!feed->only_seeks_misfits &&
        pass->journal->note_text(pass->journal, file, &whole, feed->skips.count - skipped) != RF_OK)
        findings_add_error(&feed->findings, FINDING_FATAL, file, block->offset, pass->run->error);
    if (!block->is_last || consumed >= block->stop)
        return consumed;
    text_block last = {{block->text.data + consumed, block->text.length - consumed},
                       block->offset + consumed,
                       block->stop - consumed,
                       .is_last = true};
    pass->journal->last_line = &(input_range){file, last.offset, END_OF_TEXT, false};
    consumed += feed_block(feed, file, &last, 0);
    pass->journal->last_line = NULL;
    return consumed;
}

static size_t take_block(scan_pass *pass, size_t file, const text_block *block, bool may_deal) {
    if (pass->journal)
        return feed_journalled(pass, file, block);
    if (may_deal && pass->dealer.helper_count > 0) {
        stats_enter(pass->run->stats, PHASE_SEND);
        dealt_block dealt = {file, ++pass->position, *block};
        size_t size =
            dealer_offer(&pass->dealer, &pass->source->files[file].shape->dialect, &dealt);
        pass->run->stats->bytes[PHASE_SEND] += size;
        pass->feed.findings.has_stopped |= pass->dealer.is_refused;
        pass->position++;
        if (size > 0)
            return size;
    }
    return feed_block(&pass->feed, file, block, pass->position);
}

static rf_status find_first_record(scan_pass *pass, const input_range *range, file_reader *reader,
                                   rf_error *error) {
    const source_file *file = &pass->source->files[range->file];
    size_t size = file_is_seekable(pass->source, file) ? BLOCK_BYTES : UNPACKED_BLOCK_BYTES;
    uint64_t start = range->begin;
    if (!range->is_cut || split_recall(pass->source, range->file, range->begin, &start))
        return blocks_begin(&pass->blocks, reader, start, range->end, size, error);
    // From the byte before, which is a line end if a record starts right at the cut.
    RF_TRY(blocks_begin(&pass->blocks, reader, start - 1, range->end, size, error));
    return blocks_find_record(&pass->blocks, file->shape, error);
}

static rf_status read_records(scan_pass *pass, const input_range *range, rf_error *error) {
    const source_file *file = &pass->source->files[range->file];
    scan_findings *findings = &pass->feed.findings;
    block_reader *blocks = &pass->blocks;
    bool is_seekable = file_is_seekable(pass->source, file);
    bool may_deal = !is_seekable && range->end == END_OF_TEXT;
    while (!blocks_have_ended(blocks) && !findings->has_stopped) {
        stats_enter(pass->run->stats, PHASE_READ);
        text_block block;
        RF_TRY(blocks_next(blocks, &block, error));
        size_t consumed = take_block(pass, range->file, &block, may_deal);
        blocks_consume(blocks, consumed);
        pass->run->stats->bytes[PHASE_READ] += consumed;
        if (blocks_are_stuck(blocks)) {
            long_record_error(file->shape, block.text, error);
            findings_add_error(findings, FINDING_BAD_ROW, range->file, block.offset, error);
        }
        look_up_from_work(pass, is_seekable ? blocks->offset - range->begin
                                            : reader_stored_offset(blocks->reader));
    }
    return RF_OK;
}

static void scan_range(scan_pass *pass, const input_range *range) {
    table_source *source = pass->source;
    const source_file *file = &source->files[range->file];
    scan_findings *findings = &pass->feed.findings;
    rf_error *error = pass->run->error;
    file_reader *reader;
    stats_enter(pass->run->stats, PHASE_READ);
    if (listed_file_open(source, file, pass->run->settings->temp_folder, &reader, error) != RF_OK) {
        findings_add_error(findings, FINDING_FATAL, range->file, range->begin, error);
        return;
    }
    rf_status status = find_first_record(pass, range, reader, error);
    uint64_t first_record = pass->blocks.offset;
    if (status == RF_OK && pass->journal && !pass->feed.only_seeks_misfits)
        status = pass->journal->note_range(pass->journal, range->file, first_record);
    if (status == RF_OK)
        status = read_records(pass, range, error);
    if (reader_lacks_copy(reader))
        show_schema(source, error);
    if (status != RF_OK)
        findings_add_error(findings, FINDING_BAD_FILE, range->file, pass->blocks.offset, error);
    if (listed_file_verify(file, error) != RF_OK)
        findings_add_error(findings, FINDING_FATAL, range->file, range->begin, error);
    reader_close(reader);

    input_range whole = range_of_file(source, range->file);
    if (range->begin != whole.begin || range->end != whole.end)
        findings_add_range(findings, range, first_record,
                           findings->has_stopped ? UNKNOWN_OFFSET : pass->blocks.offset);
    pass->done_bytes += range_stored_size(source, range);
}

static void help_dealer(scan_pass *pass, int dealer) {
    rf_bytes buffer = {0};
    dealt_block dealt;
    while (!pass->feed.findings.has_stopped) {
        stats_enter(pass->run->stats, PHASE_SEND);
        if (!helper_take(pass->run->ranks, dealer, &buffer, &dealt))
            break;
        feed_block(&pass->feed, dealt.file, &dealt.block, dealt.position);
    }
    if (pass->feed.findings.has_stopped)
        helper_refuse(pass->run->ranks, dealer);
    bytes_release(&buffer);
}

// 0 if a pipe makes it unknown.
static uint64_t stored_size(const table_source *source, range_list ranges) {
    uint64_t total = 0;
    for (size_t i = 0; i < ranges.count; i++) {
        if (source->files[ranges.items[i].file].is_pipe)
            return 0;
        total += range_stored_size(source, &ranges.items[i]);
    }
    return total;
}

static void scan_share(scan_pass *pass, range_list all, rf_arena *arena) {
    rank_group *ranks = pass->run->ranks;
    rank_share share = ranges_share(arena, pass->source, all, ranks->rank, ranks->size);
    // A LIMIT and a checkpoint both need each rank's rows to be one stretch of the input.
    if (share.any_rank_deals && !pass->feed.out->quota && !pass->journal) {
        pass->position = (uint64_t)ranks->rank << BLOCK_NUMBER_BITS;
        pass->dealer = (block_dealer){.ranks = ranks, .helper_count = share.helper_count};
        if (share.dealer != ranks->rank)
            help_dealer(pass, share.dealer);
    }
    double now = clock_seconds();
    pass->next_check = now + seconds_between_checks;
    pass->share_bytes = stored_size(pass->source, share.ranges);
    pass->progress = progress_begin(pass->run->settings->stderr_is_terminal,
                                    stored_size(pass->source, all), now);
    for (size_t i = 0; i < share.ranges.count && !pass->feed.findings.has_stopped; i++)
        scan_range(pass, &share.ranges.items[i]);
    progress_end(&pass->progress);
    stats_enter(pass->run->stats, PHASE_SEND);
    dealer_finish(&pass->dealer);
}

// Once the root has stopped, or any rank's fault is fatal, what the others still read cannot count.
COLLECTIVE static void halt_others_if_futile(rank_group *ranks, const scan_findings *findings) {
    uint64_t halts = findings->is_fatal || (comm_is_root(ranks) && findings->has_stopped);
    uint64_t all_halts = halts;
    for (int rank = 0; halts && rank < ranks->size; rank++)
        if (rank != ranks->rank)
            comm_send(ranks, rank, TAG_HALT, text_of(""));
    comm_all_combine(ranks, COMBINE_SUM, &all_halts, 1);
    rf_bytes message = {0};
    for (; halts < all_halts; halts++)
        comm_receive(ranks, COMM_ANY_RANK, TAG_HALT, &message);
    bytes_release(&message);
}

// Drops what this rank came across after the rows that a LIMIT needs.
COLLECTIVE static void forget_past_quota(scan_pass *pass, uint64_t taken_at_start) {
    const row_quota *quota = pass->feed.out->quota;
    uint64_t before = taken_at_start, mine = quota->taken - taken_at_start;
    comm_all_combine(pass->run->ranks, COMBINE_SUM, &before, 1);
    before += comm_sum_before(pass->run->ranks, mine);
    uint64_t room = quota->needed - MIN(before, quota->needed);
    if (mine >= room) {
        findings_forget_faults(&pass->feed.findings, room > 0);
        skips_forget_from(&pass->feed.skips, room > 0 ? taken_at_start + room : 0);
    }
}

rf_status scan_run(execution *run, const plan *node, row_sink *out) {
    scan_pass pass = {.run = run, .source = node->scan.source};
    rf_arena arena = {0};
    run_phase outer_phase = stats_enter(run->stats, PHASE_READ);
    uint64_t taken_at_start = out->quota ? out->quota->taken : 0;
    feed_init(&pass.feed, run, node, out);
    scan_findings *findings = &pass.feed.findings;

    range_list all;
    if (run->journal && run->journal->scan == node) {
        pass.journal = run->journal;
        all = pass.journal->unread;
        for (size_t i = 0; comm_is_root(run->ranks) && i < pass.journal->stored.count; i++) {
            const input_range *range = &pass.journal->stored.items[i];
            findings_add_range(findings, range, range->begin, range->end);
        }
    } else if (scan_select_files(node, &arena, &all, run->error) != RF_OK) {
        findings_add_error(findings, FINDING_FATAL, 0, 0, run->error);
    }
    scan_share(&pass, all, &arena);

    halt_others_if_futile(run->ranks, findings);
    if (out->quota)
        forget_past_quota(&pass, taken_at_start);
    rf_status status = findings_settle(run, pass.source, findings, out->quota, pass.journal);
    if (status == RF_OK && pass.source->skips_bad_rows)
        status = skips_report(run, node, &pass.feed.skips,
                              pass.journal ? pass.journal->stored_skips : 0);
    feed_release(&pass.feed);
    blocks_release(&pass.blocks);
    arena_release(&arena);
    stats_enter(run->stats, outer_phase);
    return status;
}
