// Decides which findings count.
#include "runtime/scan/verify.h"

#include "runtime/scan/line_numbers.h"

#include <stdlib.h>
#include <xxhash.h>

bool widen_for_misfit(execution *run, input_table *source, const misfit_value *misfit) {
    if (misfit->column == NEW_FIELD)
        return source->format->add_field(source, misfit->value.text);
    table_column *column = &source->columns[misfit->column], before = *column;
    uint64_t ruled_out = 0;
    if (comm_is_root(run->ranks) && source->format->look_ahead)
        ruled_out = source->format->look_ahead(source, run->settings->temp_folder, misfit->column,
                                               misfit->value);
    comm_all_combine(run->ranks, COMBINE_MAX, &ruled_out, 1);
    // Only a text_fallback shows the place, so try first whether the lines need counting.
    source->format->widen(source, misfit->column, misfit->value, (unsigned)ruled_out, "");
    if (column->fallback != before.fallback) {
        *column = before;
        source->format->widen(
            source, misfit->column, misfit->value, (unsigned)ruled_out,
            record_place(run, source, misfit->file, misfit->offset, &source->arena));
    }
    return column_was_widened(&before, column);
}

// ---- The usual case ----

static void add_place(uint64_t sums[2], size_t file, uint64_t offset, uint64_t sign) {
    XXH128_hash_t hash = XXH3_128bits((uint64_t[]){file, offset}, 2 * sizeof(uint64_t));
    sums[0] += sign * hash.low64;
    sums[1] += sign * hash.high64;
}

// Each range leads forwards, from its first record to the one after its last. If, apart from the
// files' ends, every such place is as often a first as a next, the ranges form one chain through
// each file. A sum of hashes shows that in one small message, however many ranks there are.
COLLECTIVE static bool all_is_well(execution *run, const input_table *source,
                                   const scan_findings *findings) {
    enum { OTHER_FINDINGS = 2 };
    uint64_t sums[3] = {0};
    for (size_t i = 0; i < findings->count; i++) {
        const finding *found = &findings->list[i];
        if (found->kind != FINDING_RANGE || found->range.next_record == UNKNOWN_OFFSET) {
            sums[OTHER_FINDINGS]++;
            continue;
        }
        input_range whole = range_of_file(source, found->file);
        if (found->offset != whole.begin && found->range.first_record < whole.end)
            add_place(sums, found->file, found->range.first_record, UINT64_MAX);
        if (found->range.next_record < whole.end)
            add_place(sums, found->file, found->range.next_record, 1);
    }
    comm_all_combine(run->ranks, COMBINE_SUM, sums, COUNT_OF(sums));
    return (sums[0] | sums[1] | sums[OTHER_FINDINGS]) == 0;
}

// ---- Walking the findings ----

typedef struct {
    execution *run;
    input_table *source;
    scan_journal *journal;
    rf_bytes gathered;
    finding *list;
    size_t count;
    // The walk:
    uint64_t next_record;  // after the last range; may be unknown
    bool has_wrong_split;  // so nothing from there on is verified
    bool has_unread_range; // the same
    bool has_widened;
    const finding *error; // the earliest
} verification;

static int compare_findings(const void *left, const void *right) {
    const finding *a = left, *b = right;
    if (a->file != b->file)
        return a->file < b->file ? -1 : 1;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    if (a->kind == FINDING_MISFIT && a->misfit.value.text.data != b->misfit.value.text.data)
        return a->misfit.value.text.data < b->misfit.value.text.data ? -1 : 1; // as they came
    return a->rank - b->rank;
}

static void gather_findings(verification *all, const scan_findings *mine, rf_arena *arena) {
    rank_group *ranks = all->run->ranks;
    rf_bytes message = {0};
    for (size_t i = 0; i < mine->count; i++) {
        finding found = mine->list[i];
        found.rank = ranks->rank;
        bytes_append(&message, &found, sizeof found);
        if (found.kind == FINDING_MISFIT)
            bytes_write_text(&message, found.misfit.value.text);
    }
    comm_all_gather(ranks, bytes_text(&message), &all->gathered);
    bytes_release(&message);

    for (rf_cursor in = cursor_over(bytes_text(&all->gathered)); in.left > 0;) {
        finding found;
        cursor_read(&in, &found, sizeof found);
        if (found.kind == FINDING_MISFIT)
            found.misfit.value.text = cursor_text(&in);
        ARENA_APPEND(arena, all->list, all->count, found);
    }
    if (all->count > 0)
        qsort(all->list, all->count, sizeof *all->list, compare_findings);
}

static void check_split(verification *all, const finding *found) {
    uint64_t expected = all->next_record, end = found->range.end;
    if (found->offset == all->source->files[found->file].data_offset || expected == UNKNOWN_OFFSET)
        expected = found->range.first_record;
    bool is_right = MIN(expected, end) == MIN(found->range.first_record, end);
    all->has_wrong_split |= !is_right;
    all->next_record = expected >= end ? expected : found->range.next_record;
}

static void apply_misfit(verification *all, const misfit_value *misfit) {
    if (!widen_for_misfit(all->run, all->source, misfit))
        return;
    all->has_widened = true;
    if (all->journal && !misfit->is_unfinished)
        all->journal->note_widening(all->journal, misfit);
}

static void walk_findings(verification *all, bool only_first_counts) {
    const finding *list = all->list;
    size_t count = all->count;
    for (size_t i = 0; i < count; i++) {
        if (list[i].kind == FINDING_FATAL) {
            all->error = &list[i];
            return;
        }
    }
    for (size_t i = 0; i < count && !all->has_wrong_split && !all->has_unread_range; i++) {
        const finding *found = &list[i];
        if (found->kind == FINDING_RANGE) {
            check_split(all, found);
        } else if (found->kind == FINDING_LONG_MEMBER) {
            all->has_wrong_split = true;
        } else if (found->kind == FINDING_UNREAD) {
            all->has_unread_range = true;
        } else {
            if (found->kind == FINDING_MISFIT)
                apply_misfit(all, &found->misfit);
            else if (!all->error)
                all->error = found;
            if (only_first_counts || found->kind >= FINDING_BAD_ROW)
                return;
        }
    }
}

static rf_status raise_error(const verification *all, const scan_findings *mine, rf_arena *arena) {
    execution *run = all->run;
    const finding *found = all->error;
    bool is_mine = found->rank == run->ranks->rank;
    if (is_mine)
        *run->error = found->kind < FINDING_MISFIT ? mine->sink_error : mine->fault;
    rf_status status = comm_agree(run->ranks, is_mine ? RF_FAILED : RF_OK, run->error);
    if (found->kind == FINDING_BAD_ROW || found->kind == FINDING_FAILED_ROW)
        error_prefix(run->error,
                     "%s: ", record_place(run, all->source, found->file, found->offset, arena));
    return status;
}

// From now on the starts in plain files are searched for, and compressed files are read whole.
static void stop_guessing(input_table *source) {
    source->misleads_guesses = true;
    for (size_t i = 0; i < source->file_count; i++) {
        if (source->files[i].member_bits) // its skipped rows will have other places
            source->reported_skips = source->has_reported_skips = false;
        source->files[i].member_bits = 0;
    }
}

rf_status findings_verify(execution *run, input_table *source, scan_findings *findings,
                          bool only_first_counts, scan_journal *journal) {
    if (all_is_well(run, source, findings))
        return RF_OK;
    rf_arena arena = {0};
    verification all = {
        .run = run, .source = source, .journal = journal, .next_record = UNKNOWN_OFFSET};
    gather_findings(&all, findings, &arena);
    walk_findings(&all, only_first_counts);
    rf_status status = RF_OK;
    if (all.has_wrong_split && source->misleads_guesses)
        status = error_set(run->error, "a file changed while the job read it");
    else if (all.has_wrong_split || all.has_unread_range || all.has_widened)
        status = STATUS_RETRY;
    else if (all.error)
        status = raise_error(&all, findings, &arena);
    if (all.has_wrong_split)
        stop_guessing(source);
    run->stats->forbids_stealing |= all.has_unread_range && !all.has_widened;
    bytes_release(&all.gathered);
    arena_release(&arena);
    return status;
}
