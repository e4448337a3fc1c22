#include "runtime/scan/share.h"

#include "partition/files/listed_file.h"
#include "runtime/scan/dealer.h"
#include "runtime/scan/footer_rows.h"
#include "runtime/scan/progress.h"
#include "runtime/scan/split_feed.h"
#include "runtime/scan/splits.h"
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
    input_table *source;
    scan_journal *journal; // may be NULL
    row_feed *feed;
    block_reader blocks;
    rf_bytes recent_text; // for footer_rows.h
    split_reader *splits; // where the format has its own
    split_feed *split_feed;
    block_dealer dealer;
    uint64_t position;

    progress_meter progress;
    uint64_t share_bytes, done_bytes; // stored bytes: this rank's, and those of its finished ranges
    double next_check;
} share_reader;

// Other ranks are taken to be as far through their shares as the root is through its own.
static void show_progress(share_reader *pass, uint64_t in_range, double now) {
    double done = (double)(pass->done_bytes + in_range);
    if (pass->progress.total > 0)
        done *= (double)pass->progress.total / (double)MAX(pass->share_bytes, 1);
    progress_update(&pass->progress, (uint64_t)done, now);
}

static void poll_progress_and_halts(share_reader *pass, uint64_t in_range) {
    double now = clock_seconds();
    if (now < pass->next_check)
        return;
    pass->next_check = now + seconds_between_checks;
    rank_group *ranks = pass->run->ranks;
    if (comm_is_root(ranks))
        show_progress(pass, in_range, now);
    if (now - pass->progress.start > seconds_before_listening &&
        comm_has_message(ranks, COMM_ANY_RANK, TAG_HALT))
        pass->feed->findings.has_stopped = true;
}

static size_t take_block(share_reader *pass, size_t file, const input_block *block, bool may_deal) {
    if (pass->journal)
        return journal_feed_block(pass->journal, pass->feed, file, block);
    if (may_deal && pass->dealer.helper_count > 0) {
        stats_enter(pass->run->stats, PHASE_SEND);
        dealt_block dealt = {file, ++pass->position, *block};
        size_t size = dealer_offer(&pass->dealer, pass->source, &dealt);
        pass->run->stats->bytes[PHASE_SEND] += size;
        pass->feed->findings.has_stopped |= pass->dealer.is_refused;
        pass->position++;
        if (size > 0)
            return size;
    }
    return feed_block(pass->feed, file, block, pass->position);
}

static rf_status find_first_record(share_reader *pass, const input_range *range, uint64_t start,
                                   file_reader *reader, rf_error *error) {
    const table_file *file = &pass->source->files[range->file];
    size_t size = file_is_seekable(pass->source, file) ? BLOCK_BYTES : UNPACKED_BLOCK_BYTES;
    if (start != UNKNOWN_OFFSET)
        return blocks_begin(&pass->blocks, reader, start, range->end, size, error);
    // From the byte before, which is a line end if a record starts right at the cut.
    RF_TRY(blocks_begin(&pass->blocks, reader, range->begin - 1, range->end, size, error));
    return blocks_find_record(&pass->blocks, pass->source->format, file->shape, &start, error);
}

static rf_status read_records(share_reader *pass, const input_range *range, rf_error *error) {
    const table_file *file = &pass->source->files[range->file];
    scan_findings *findings = &pass->feed->findings;
    block_reader *blocks = &pass->blocks;
    bool is_seekable = file_is_seekable(pass->source, file);
    bool may_deal = !is_seekable && range->end == END_OF_TEXT;
    pass->recent_text.size = 0;
    while (!blocks_have_ended(blocks) && !findings->has_stopped) {
        stats_enter(pass->run->stats, PHASE_READ);
        input_block block;
        RF_TRY(blocks_next(blocks, &block, error));
        uint64_t footer = UNKNOWN_OFFSET;
        rf_error footer_error;
        if (footer_rows_check(pass->feed, range->file, &block, &pass->recent_text, &footer,
                              &footer_error) != RF_OK) {
            *error = footer_error;
            return RF_FAILED;
        }
        block.stop = MIN(block.stop, footer - MIN(footer, block.offset));
        size_t consumed = take_block(pass, range->file, &block, may_deal);
        if (footer != UNKNOWN_OFFSET && !findings->has_stopped)
            findings_add_error(findings, FINDING_BAD_ROW, range->file, footer, &footer_error);
        footer_rows_note(pass->feed, range->file, (rf_text){block.text.data, consumed},
                         &pass->recent_text);
        blocks_consume(blocks, consumed);
        pass->run->stats->bytes[PHASE_READ] += consumed;
        if (blocks_are_stuck(blocks)) {
            pass->source->format->explain_long_record(file->shape, block.text, error);
            findings_add_error(findings, FINDING_BAD_ROW, range->file, block.offset, error);
        }
        poll_progress_and_halts(pass, is_seekable ? blocks->offset - range->begin
                                                  : reader_stored_offset(blocks->reader));
    }
    return RF_OK;
}

// `start` is that of its first record, or UNKNOWN_OFFSET.
static void read_range(share_reader *pass, const input_range *range, uint64_t start) {
    input_table *source = pass->source;
    const table_file *file = &source->files[range->file];
    scan_findings *findings = &pass->feed->findings;
    rf_error *error = pass->run->error;
    file_reader *reader;
    stats_enter(pass->run->stats, PHASE_READ);
    if (listed_file_open(source, file, pass->run->settings->temp_folder, &reader, error) != RF_OK) {
        findings_add_error(findings, FINDING_FATAL, range->file, range->begin, error);
        return;
    }
    rf_status status = find_first_record(pass, range, start, reader, error);
    uint64_t first_record = pass->blocks.offset;
    if (status == RF_OK && pass->journal && !pass->feed->only_seeks_misfits)
        status = pass->journal->note_range(pass->journal, range->file, first_record);
    if (status == RF_OK)
        status = read_records(pass, range, error);
    if (reader_lacks_copy(reader))
        table_show_schema(source, error);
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

// A split belongs to the range that holds its middle row, which shares a few of them out evenly.
static rf_status read_splits(share_reader *pass, const input_range *range) {
    scan_findings *findings = &pass->feed->findings;
    scan_journal *journal = pass->journal;
    RF_TRY(split_feed_open(pass->split_feed, range->file));
    for (size_t i = 0; i < pass->splits->split_count && !findings->has_stopped; i++) {
        uint64_t first = pass->splits->starts[i], count = pass->splits->starts[i + 1] - first;
        if (first + count / 2 < range->begin || first + count / 2 >= range->end)
            continue;
        if (journal)
            RF_TRY(journal->note_range(journal, range->file, first));
        split_feed_run(pass->split_feed, i);
        input_block rows = {{NULL, count}, first, .is_last = i + 1 == pass->splits->split_count};
        if (journal && !findings->has_stopped)
            RF_TRY(journal->note_text(journal, range->file, &rows, 0));
        input_range done = {range->file, range->begin, .end = MIN(first + count, range->end)};
        poll_progress_and_halts(pass, range_stored_size(pass->source, &done));
    }
    return RF_OK;
}

static void read_range_of_splits(share_reader *pass, const input_range *range) {
    scan_findings *findings = &pass->feed->findings;
    rf_error *error = pass->run->error;
    stats_enter(pass->run->stats, PHASE_READ);
    uint64_t read_before = pass->splits->bytes_read;
    if (read_splits(pass, range) != RF_OK)
        findings_add_error(findings, FINDING_BAD_FILE, range->file, range->begin, error);
    if (listed_file_verify(&pass->source->files[range->file], error) != RF_OK)
        findings_add_error(findings, FINDING_FATAL, range->file, range->begin, error);
    // No start is guessed, but a checkpoint's ranges are checked against their neighbours.
    if (pass->journal)
        findings_add_range(findings, range, range->begin, range->end);
    pass->run->stats->bytes[PHASE_READ] += pass->splits->bytes_read - read_before;
    pass->run->stats->bytes[PHASE_SCAN] += pass->splits->bytes_read - read_before;
    pass->done_bytes += range_stored_size(pass->source, range);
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

static void read_share(share_reader *pass, range_list all, rf_arena *arena) {
    rank_group *ranks = pass->run->ranks;
    rank_share share = ranges_share(arena, pass->source, all, ranks->rank, ranks->size);
    const uint64_t *starts = splits_find_starts(pass->run, pass->source, share.ranges, arena);
    // A LIMIT and a checkpoint both need each rank's rows to be one stretch of the input.
    if (share.any_rank_deals && !pass->feed->out->quota && !pass->journal) {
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
    for (size_t i = 0; i < share.ranges.count && !pass->feed->findings.has_stopped; i++) {
        if (pass->splits)
            read_range_of_splits(pass, &share.ranges.items[i]);
        else
            read_range(pass, &share.ranges.items[i], starts[i]);
    }
    progress_end(&pass->progress);
    stats_enter(pass->run->stats, PHASE_SEND);
    dealer_finish(&pass->dealer);
}

void share_read(row_feed *feed, range_list all, scan_journal *journal) {
    share_reader pass = {feed->run, feed->node->scan.source, journal, .feed = feed};
    rf_arena arena = {0};
    if (pass.source->format->new_split_reader) {
        pass.splits = pass.source->format->new_split_reader();
        pass.split_feed = split_feed_new(feed, pass.splits);
    }
    read_share(&pass, all, &arena);
    if (pass.splits) {
        split_feed_free(pass.split_feed);
        pass.splits->free(pass.splits);
    }
    blocks_release(&pass.blocks);
    bytes_release(&pass.recent_text);
    arena_release(&arena);
}
