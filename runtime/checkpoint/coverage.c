// Splits each file into stored and unread ranges.
#include "runtime/checkpoint/coverage.h"

#include "partition/files/listed_file.h"
#include "runtime/checkpoint/validate.h"
#include "runtime/scan/splits.h"

static bool is_usable(const archive *stored, const archived_piece *piece) {
    const stored_span *spans = piece->label->spans;
    for (size_t i = 1; i < piece->label->span_count; i++) {
        // Where order matters, nothing may have come in between the rows of one buffer.
        if (stored->query.is_order_sensitive &&
            !span_adjoins(stored, piece->files[i - 1], &spans[i - 1], piece->files[i],
                          spans[i].begin))
            return false;
    }
    return true;
}

// A rank stores from a guessed start, which may lie inside a record.
COLLECTIVE static void void_misplaced(archive *stored) {
    rf_arena *arena = &stored->arena;
    rank_group *ranks = stored->run->ranks;
    size_t count;
    const placed_span *list = archive_spans(stored, PIECE_BUFFERS, &count);
    size_t *range_of_span = ARENA_ARRAY(arena, size_t, count);
    range_list all = {0}, mine = {0}; // the files, cut wherever a span begins
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || list[i].file != list[i - 1].file)
            ARENA_APPEND(arena, all.items, all.count, range_of_file(stored->source, list[i].file));
        input_range *last = &all.items[all.count - 1];
        input_range cut = {last->file, list[i].span->begin, last->end, true};
        if (cut.begin > last->begin &&
            file_is_seekable(stored->source, &stored->source->files[cut.file])) {
            last->end = cut.begin;
            ARENA_APPEND(arena, all.items, all.count, cut);
        }
        range_of_span[i] = all.count - 1;
    }
    for (size_t i = ranks->rank; i < all.count; i += ranks->size)
        ARENA_APPEND(arena, mine.items, mine.count, all.items[i]);
    const uint64_t *starts = splits_find_starts(stored->run, stored->source, mine, arena);
    uint64_t *is_misplaced = ARENA_ARRAY(arena, uint64_t, all.count);
    for (size_t i = 0; i < mine.count; i++)
        is_misplaced[ranks->rank + i * ranks->size] = starts[i] != mine.items[i].begin;
    comm_all_combine(ranks, COMBINE_MAX, is_misplaced, all.count);
    for (size_t i = 0; i < count; i++)
        list[i].piece->is_void |= is_misplaced[range_of_span[i]];
}

static void void_unusable(archive *stored) {
    for (size_t i = 0; i < stored->piece_count; i++) {
        archived_piece *piece = &stored->pieces[i];
        if (piece->label->kind == PIECE_BUFFERS && !piece->is_void)
            piece->is_void = !is_usable(stored, piece);
    }
    size_t count;
    const placed_span *list = archive_spans(stored, PIECE_BUFFERS, &count), *last = NULL;
    for (size_t i = 0; i < count; i++) {
        if (last && last->file == list[i].file && list[i].span->begin < last->span->end)
            list[i].piece->is_void = true;
        if (!list[i].piece->is_void)
            last = &list[i];
    }
}

static void add_range(rf_arena *arena, range_list *list, input_range range) {
    if (range.begin < range.end)
        ARENA_APPEND(arena, list->items, list->count, range);
}

// Takes the file's spans off the front of the list.
static const placed_span *cover_file(archive *stored, input_range whole, const placed_span *next,
                                     const placed_span *end, scan_journal *journal) {
    rf_arena *arena = &stored->arena;
    input_range run = {whole.file, whole.begin, whole.begin, false}; // of spans that adjoin
    bool is_ended = false;
    for (; next < end && next->file == whole.file; next++) {
        if (next->span->begin != run.end) {
            add_range(arena, &journal->stored, run);
            add_range(arena, &journal->unread,
                      (input_range){whole.file, run.end, next->span->begin, false});
            run.begin = next->span->begin;
        }
        run.end = next->span->end;
        is_ended |= span_ends_file(stored, whole.file, next->span);
    }
    if (!is_ended)
        add_range(arena, &journal->unread, (input_range){whole.file, run.end, whole.end, false});
    if (!is_ended || run.begin != whole.begin) // or there is no split to verify
        add_range(arena, &journal->stored, run);
    return next;
}

rf_status coverage_plan(archive *stored, scan_journal *journal) {
    RF_TRY(archive_validate(stored, PIECE_BUFFERS));
    if (stored->source->misleads_guesses)
        void_misplaced(stored);
    void_unusable(stored);
    RF_TRY(archive_drop_void(stored));

    size_t kept = 0;
    for (size_t i = 0; i < stored->piece_count; i++) {
        journal->stored_skips += stored->pieces[i].label->skipped_rows;
        if (stored->pieces[i].label->kind == PIECE_BUFFERS)
            stored->pieces[kept++] = stored->pieces[i];
    }
    stored->piece_count = kept;

    size_t count;
    const placed_span *next = archive_spans(stored, PIECE_BUFFERS, &count);
    const placed_span *end = count ? next + count : next;
    for (size_t i = 0; i < stored->files.count; i++)
        next = cover_file(stored, stored->files.items[i], next, end, journal);
    return RF_OK;
}
