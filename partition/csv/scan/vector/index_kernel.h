// Finds the separators of a piece, 64 bytes at a time.
#pragma once

#include "partition/csv/scan/vector/lanes.h"

enum { MOST_CHUNKS = LONGEST_PIECE / 64 + 1, WARY_PIECES = 16 };

// Memory is slower than finding the separators or than listing them, so for each chunk both fetch
// half a chunk of the next piece.
ALWAYS_INLINE void fetch_ahead(rf_text piece, size_t halves) {
    __builtin_prefetch(piece.data + piece.length + 32 * halves, 0, 2);
}

typedef struct {
    uint64_t *next_mask; // of each chunk's separators
    size_t line_end_count;
    // Each is the mask of the chunk before, whose top bit bears on this one.
    uint64_t inside, separators, closing, gaps, escapes;
    // Each is not 0 once the piece has shown one.
    uint64_t any_quote, any_odd_quote, any_text_after_quote, any_quoted_end, any_irregular;
} index_state;

// ---- The exact rules ----

static bool starts_field(const csv_dialect *dialect, const char *text, size_t at) {
    while (at > 0 && !ends_field(dialect, text[at - 1]) && is_padding(dialect, text[at - 1]))
        at--;
    return at == 0 || ends_field(dialect, text[at - 1]);
}

// Marks the bytes inside quotes. Parity finds them once the quotes that are only text have been
// taken out, which costs a step for each of those.
ALWAYS_INLINE uint64_t quoted_bytes(const csv_dialect *dialect, const char *text, size_t offset,
                                    uint64_t quotes, uint64_t separators, uint64_t after_escape,
                                    index_state *state) {
    uint64_t was_inside = (uint64_t)((int64_t)state->inside >> 63);
    uint64_t after_separator = following(separators, &state->separators);
    for (uint64_t settled = 0;;) {
        uint64_t inside = prefix_parity(quotes) ^ was_inside, closing = quotes & ~inside;
        uint64_t after_closing = closing << 1 | state->closing >> 63;
        uint64_t may_open = after_separator | after_closing;
        uint64_t doubtful = ((quotes & inside & ~may_open) | (closing & after_escape)) & ~settled;
        if (UNLIKELY(doubtful) && is_padding(dialect, ' ')) {
            // The addition carries the start of a field across its padding.
            uint64_t spaces = chunk_equal(chunk_load(text + offset), ' ');
            doubtful &= ~(inside & ((separators << 1) + spaces));
        }
        if (LIKELY(!doubtful)) {
            uint64_t odd = after_closing & ~separators;
            state->any_odd_quote |= odd;
            state->any_text_after_quote |= odd & ~quotes;
            state->closing = closing;
            return state->inside = inside;
        }
        uint64_t first = doubtful & -doubtful;
        size_t at = offset + __builtin_ctzll(first);
        if (first & closing ? is_escaped(dialect, text, text + at)
                            : !starts_field(dialect, text, at))
            quotes ^= first;
        settled |= first;
    }
}

// Indexes the bytes marked `valid`, and returns false if a comment ends the piece here.
ALWAYS_INLINE bool index_chunk(const csv_dialect *dialect, const char *text, size_t offset,
                               uint64_t valid, index_state *state) {
    chunk bytes = chunk_load(text + offset);
    uint64_t ends = chunk_line_ends(bytes), separators, after_gap = 0;
    if (dialect->delimiter) {
        separators = chunk_equal(bytes, dialect->delimiter) | ends;
        after_gap = following(ends, &state->gaps);
    } else {
        // The first blank after a word separates it; the others pad the next.
        uint64_t blanks = chunk_equal(bytes, ' ') | chunk_equal(bytes, '\t');
        after_gap = following(blanks | ends, &state->gaps);
        separators = (blanks & ~after_gap) | ends;
    }
    if (!state->any_irregular)
        state->any_irregular = chunk_below(bytes, ' ' + 1) & ~separators;

    uint64_t quotes = dialect->quote ? chunk_equal(bytes, dialect->quote) & valid : 0;
    uint64_t outside = valid, comments = 0;
    // Asking about the piece so far, not the chunk, keeps the branch predictable.
    state->any_quote |= quotes;
    if (state->any_quote) {
        uint64_t escapes = has_escape(dialect) ? chunk_equal(bytes, dialect->escape) : 0;
        outside &= ~quoted_bytes(dialect, text, offset, quotes, separators,
                                 following(escapes, &state->escapes), state);
        state->any_quoted_end |= ends & state->inside;
    }
    if (dialect->comments[0]) {
        comments = chunk_equal(bytes, dialect->comments[0]);
        if (UNLIKELY(dialect->comments[1]))
            for (const char *mark = dialect->comments + 1; *mark; mark++)
                comments |= chunk_equal(bytes, *mark);
        comments &= after_gap & outside;
        outside &= (comments & -comments) - 1;
    }
    *state->next_mask++ = separators & outside;
    state->line_end_count += __builtin_popcountll(ends & outside);
    return !comments;
}

static index_state index_exactly(const csv_dialect *restrict dialect, rf_text piece,
                                 uint64_t *masks) {
    index_state state = {.next_mask = masks, .gaps = UINT64_MAX};
    size_t offset = 0;
    bool goes_on = true;
    for (; goes_on && offset + 64 <= piece.length; offset += 64) {
        fetch_ahead(piece, offset / 64);
        goes_on = index_chunk(dialect, piece.data, offset, UINT64_MAX, &state);
    }
    if (goes_on && offset < piece.length)
        index_chunk(dialect, piece.data, offset, (UINT64_C(1) << (piece.length - offset)) - 1,
                    &state);
    return state;
}

// ---- The usual file: a delimiter, and quotes only around whole fields ----

// A mask for each chunk. Those of `borders`, which are separators or quotes, have one in front.
typedef struct {
    uint64_t borders[1 + MOST_CHUNKS + MOST_LANES + 1];
    uint64_t quotes[MOST_CHUNKS + MOST_LANES + 1], ends[MOST_CHUNKS + MOST_LANES];
} chunk_masks;

ALWAYS_INLINE lanes load_masks(const uint64_t *masks) {
    lanes some;
    memcpy(&some, masks, sizeof some);
    return some;
}

// Marks each byte that a marked one follows.
ALWAYS_INLINE lanes preceding(const uint64_t *masks) {
    return load_masks(masks) >> 1 | load_masks(masks + 1) << 63;
}

// Takes the quoted bytes out of the separators, several chunks at a time. False if some quote
// neither opens nor closes a field.
ALWAYS_INLINE bool apply_quotes(chunk_masks *found, size_t count, uint64_t *masks,
                                index_state *state) {
    const uint64_t *borders = found->borders + 1;
    lanes lane_bits, strays = {0}, doubled = {0}, quoted_ends = {0};
    for (size_t lane = 0; lane < LANE_COUNT; lane++)
        lane_bits[lane] = UINT64_C(1) << lane;
    uint64_t was_inside = 0;
    for (size_t i = 0; i < count; i += LANE_COUNT) {
        lanes quotes = load_masks(found->quotes + i), inside = quotes;
        for (int shift = 1; shift < 64; shift *= 2)
            inside ^= inside << shift;
        uint64_t turns = lanes_bits(is_less(inside, 0)) << 1;
        for (int shift = 1; shift < LANE_COUNT; shift *= 2)
            turns ^= turns << shift;
        turns ^= was_inside;
        was_inside = -(turns >> LANE_COUNT & 1);
        inside ^= only_if(lanes_equal(lane_bits & turns, lane_bits), lanes_of(UINT64_MAX));

        lanes own = load_masks(borders + i),
              after_border = own << 1 | load_masks(borders + i - 1) >> 63;
        lanes closing = quotes & ~inside, ends = load_masks(found->ends + i);
        strays |= (quotes & inside & ~after_border) | (closing & ~preceding(borders + i));
        doubled |= closing & preceding(found->quotes + i);
        quoted_ends |= ends & inside;
        own &= ~(inside | quotes);
        memcpy(masks + i, &own, sizeof own);
    }
    state->any_odd_quote = lanes_bits(~is_equal(doubled, 0));
    state->any_quoted_end = lanes_bits(~is_equal(quoted_ends, 0));
    for (size_t i = 0; state->any_quoted_end && i < count; i++)
        state->line_end_count -= __builtin_popcountll(found->ends[i] & ~masks[i]);
    return !lanes_bits(~is_equal(strays, 0));
}

ALWAYS_INLINE void mark_chunk(char delimiter, char quote, const char *text, size_t i,
                              uint64_t valid, chunk_masks *found, index_state *state) {
    chunk bytes = chunk_load(text + 64 * i);
    uint64_t ends = found->ends[i] = chunk_line_ends(bytes) & valid;
    uint64_t quotes = found->quotes[i] = chunk_equal(bytes, quote) & valid;
    uint64_t borders = found->borders[1 + i] =
        (chunk_equal(bytes, delimiter) & valid) | ends | quotes;
    if (!state->any_irregular)
        state->any_irregular = chunk_below(bytes, ' ' + 1) & ~borders;
    state->any_quote |= quotes;
    state->line_end_count += __builtin_popcountll(ends);
}

// Returns the separators' masks, or NULL if the piece needs the exact rules.
static uint64_t *index_quickly(char delimiter, char quote, rf_text piece,
                               chunk_masks *restrict found, uint64_t *masks, index_state *result) {
    index_state state = {0};
    size_t count = piece.length / 64;
    for (size_t i = 0; i < count; i++) {
        fetch_ahead(piece, i);
        __builtin_prefetch(piece.data + 64 * i + KIB); // on into the nearest cache
        mark_chunk(delimiter, quote, piece.data, i, UINT64_MAX, found, &state);
    }
    uint64_t past_end = UINT64_C(1) << piece.length % 64;
    mark_chunk(delimiter, quote, piece.data, count, past_end - 1, found, &state);
    count++;
    if (state.any_quote) {
        // Whatever follows the piece may end a field.
        found->borders[0] = UINT64_MAX;
        found->borders[count] |= past_end;
        memset(found->borders + 1 + count, 0, LANE_COUNT * sizeof *masks);
        memset(found->quotes + count, 0, LANE_COUNT * sizeof *masks);
        memset(found->ends + count, 0, (LANE_COUNT - 1) * sizeof *masks);
        if (!apply_quotes(found, count, masks, &state))
            return NULL;
        masks[count - 1] &= ~past_end;
    } else {
        masks = found->borders + 1;
    }
    state.next_mask = masks + count;
    *result = state;
    return masks;
}

// ---- Either ----

static void index_piece(const csv_dialect *dialect, rf_text piece, piece_index *index) {
    chunk_masks found;
    uint64_t room[MOST_CHUNKS + MOST_LANES + 1], *masks = NULL;
    index_state state;
    unsigned wary_pieces = index->wary_pieces - (index->wary_pieces > 0);
    if (!index->wary_pieces && dialect->delimiter && dialect->quote && !has_escape(dialect) &&
        !dialect->comments[0]) {
        masks = index_quickly(dialect->delimiter, dialect->quote, piece, &found, room, &state);
        wary_pieces = masks ? 0 : WARY_PIECES;
    }
    if (!masks)
        state = index_exactly(dialect, piece, masks = room);

    // A pass of its own shortens the chain of steps, so that more chunks overlap.
    index->starts[0] = 0;
    uint16_t *next_start = index->starts + 1;
    size_t count = (size_t)(state.next_mask - masks);
    memset(state.next_mask, 0, (MASKS_AT_ONCE - 1) * sizeof *masks);
    for (size_t i = 0; i < count; i += MASKS_AT_ONCE) {
        fetch_ahead(piece, count + i);
        fetch_ahead(piece, count + i + 2);
        next_start = append_set_bits(next_start, masks, i);
    }
    *index = (piece_index){.starts = index->starts,
                           .separator_count = (size_t)(next_start - index->starts - 1),
                           .line_end_count = state.line_end_count,
                           .has_quotes = state.any_quote,
                           .has_odd_quotes = state.any_odd_quote || has_escape(dialect),
                           .may_have_open_quotes =
                               state.any_text_after_quote ||
                               (state.any_quoted_end && dialect->refuses_quoted_rows),
                           .has_irregular_bytes = state.any_irregular,
                           .wary_pieces = wary_pieces};
}
