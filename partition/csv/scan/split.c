// Finds record boundaries in text that was cut without regard to them.
#include "partition/csv/scan/rows.h"
#include "udaf/text/ascii.h"

enum { RECORDS_TO_JUDGE = 32 };

// Without quotes every line end is the end of a record.
static size_t whole_lines(rf_text block) {
    size_t length = block.length - (block.length > 0 && block.data[block.length - 1] == '\r');
    while (length > 0 && !is_line_end(block.data[length - 1]))
        length--;
    return length;
}

static bool measure_record(const csv_dialect *dialect, rf_text text, csv_record *record) {
    rf_arena fields = {0};
    record_outcome outcome = csv_read_record(dialect, text, false, &fields, record);
    arena_release(&fields);
    return outcome != RECORD_CUT;
}

size_t csv_whole_records(const csv_dialect *dialect, rf_text block) {
    if (!dialect->quote || !memchr(block.data, dialect->quote, block.length))
        return whole_lines(block);
    rf_arena arena = {0};
    csv_piece piece = piece_new(&arena);
    rf_text rest = block;
    for (;;) {
        piece_open(&piece, dialect, rest, LONGEST_PIECE);
        csv_record record = {.size = piece.length};
        if (piece.length == 0 && !measure_record(dialect, rest, &record))
            break;
        text_advance(&rest, record.size);
    }
    arena_release(&arena);
    return block.length - rest.length;
}

// What speaks against a record starting at some place.
typedef struct {
    size_t wrong_widths, stray_quotes;
} objections;

static objections judge_start(const csv_dialect *dialect, rf_text block, size_t start, size_t width,
                              rf_arena *arena) {
    objections found = {0};
    for (int i = 0; i < RECORDS_TO_JUDGE; i++) {
        csv_record record;
        rf_text rest = {block.data + start, block.length - start};
        record_outcome outcome = csv_read_record(dialect, rest, false, arena, &record);
        found.wrong_widths += outcome == RECORD_OPEN_QUOTE;
        if (outcome != RECORD_WHOLE)
            break;
        for (size_t f = 0; f < record.field_count; f++) {
            csv_field field = record.fields[f];
            if (!field.quoted && memchr(field.text.data, dialect->quote, field.text.length))
                found.stray_quotes++;
        }
        size_t filled = filled_width(dialect, &record);
        if (filled > width || (filled > 0 && record.field_count + dialect->optional_fields < width))
            found.wrong_widths++;
        start += record.size;
        arena_reset(arena);
    }
    return found;
}

// Where the next record starts if `start` is inside quotes; 0 if it cannot be.
static size_t start_after_quoted(const csv_dialect *dialect, rf_text block, size_t start,
                                 rf_arena *arena) {
    const char *end = block.data + block.length;
    const char *closing = find_closing_quote(dialect, block.data + start, end);
    if (!closing)
        return 0;
    csv_record tail;
    rf_text rest = {closing + 1, (size_t)(end - closing - 1)};
    if (csv_read_record(dialect, rest, false, arena, &tail) != RECORD_WHOLE)
        return 0;
    if (dialect->delimiter && (tail.field_count == 0 || !field_is_empty(tail.fields[0])))
        return 0;
    return (size_t)(rest.data - block.data) + tail.size;
}

// The first line end is outside quotes or inside them: the reading with fewer objections wins.
size_t csv_guess_record_starts(const csv_dialect *dialect, rf_text block, size_t width,
                               size_t starts[2]) {
    size_t start = 0;
    while (start < block.length && !is_line_end(block.data[start]))
        start++;
    if (start + 1 >= block.length)
        return 0;
    start += block.data[start] == '\r' && block.data[start + 1] == '\n' ? 2 : 1;
    starts[0] = start;
    if (!dialect->quote)
        return 1;

    rf_arena arena = {0};
    size_t other_start = start_after_quoted(dialect, block, start, &arena);
    if (other_start) {
        objections outside = judge_start(dialect, block, start, width, &arena);
        objections inside = judge_start(dialect, block, other_start, width, &arena);
        // Stray quotes say nothing in a file that has them either way.
        bool is_inside = inside.wrong_widths != outside.wrong_widths
                             ? inside.wrong_widths < outside.wrong_widths
                             : outside.stray_quotes > 0 && inside.stray_quotes == 0;
        starts[is_inside] = start;
        starts[!is_inside] = other_start;
    }
    arena_release(&arena);
    return other_start ? 2 : 1;
}
