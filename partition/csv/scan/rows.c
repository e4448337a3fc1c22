// Finds the rows of a piece.
#include "partition/csv/scan/rows.h"

csv_piece piece_new(rf_arena *arena) {
    size_t size = (LONGEST_PIECE + 2 + KERNEL_SLACK) * sizeof(uint16_t);
    return (csv_piece){.kernels = scan_kernels_current(),
                       .index.starts = arena_allocate(arena, size),
                       .line_ends = arena_allocate(arena, size),
                       .run_starts = arena_allocate(arena, size + BATCH_ROWS * sizeof(uint16_t))};
}

// Ends the piece before a record with an open quote, past which its separators mean nothing.
static void stop_at_open_quote(const csv_dialect *dialect, const char *text, piece_index *index) {
    size_t record_start = 0, line_end_count = 0;
    for (size_t i = 0; i < index->separator_count; i++) {
        const char *end = text + index->starts[i + 1] - 1;
        if (has_open_quote(dialect, text + index->starts[i], end)) {
            index->separator_count = record_start;
            index->line_end_count = line_end_count;
        } else if (is_line_end(*end)) {
            record_start = i + 1;
            line_end_count++;
        }
    }
}

void piece_open(csv_piece *piece, const csv_dialect *dialect, rf_text text, size_t wanted) {
    // A CRLF must not be cut in two, so no piece ends in a CR before an LF or the unknown.
    size_t length = dialect->widths[0] ? 0 : MIN(wanted, text.length);
    if (length > 0 && text.data[length - 1] == '\r' &&
        (length == text.length || text.data[length] == '\n'))
        length--;
    piece_index *index = &piece->index;
    piece->kernels->index_piece(dialect, (rf_text){text.data, length}, index);
    if (index->may_have_open_quotes)
        stop_at_open_quote(dialect, text.data, index);
    if (index->line_end_count == 0)
        index->separator_count = 0;
    while (index->separator_count > 0 &&
           !is_line_end(text.data[index->starts[index->separator_count] - 1]))
        index->separator_count--;
    piece->text = text.data;
    piece->length = index->starts[index->separator_count];
    piece->passed = piece->passed_lines = 0;
}

// Whether each row's fields from `width` on are empty, and no earlier one is only trailing blanks.
static bool rows_end_at_width(const csv_piece *piece, const csv_dialect *dialect, size_t width) {
    const uint16_t *starts = piece->index.starts + width;
    size_t surplus = piece->stride - width;
    for (size_t i = 0; i < piece->index.separator_count; i += piece->stride)
        if (starts[i + surplus] != starts[i] + surplus ||
            (!dialect->delimiter && is_padding(dialect, piece->text[starts[i] - 2])))
            return false;
    return true;
}

static bool find_stride(csv_piece *piece, const csv_layout *layout) {
    const csv_dialect *dialect = &layout->dialect;
    const piece_index *index = &piece->index;
    bool is_crlf = piece->length >= 2 && memcmp(piece->text + piece->length - 2, "\r\n", 2) == 0;
    piece->stride = index->separator_count / (index->line_end_count >> is_crlf);
    size_t field_count = piece->stride - is_crlf;
    if (field_count < (dialect->delimiter ? piece->least_fields : layout->width) ||
        !piece->kernels->has_stride(dialect, piece->text, index, piece->stride, is_crlf))
        return false;
    return (dialect->delimiter &&
            (field_count <= layout->width || dialect->drops_surplus_fields)) ||
           rows_end_at_width(piece, dialect, layout->width);
}

static size_t least_fields(const csv_layout *layout) {
    size_t least = layout->width - MIN(layout->dialect.optional_fields, layout->width - 1);
    for (size_t c = 0; c < layout->column_count && least < layout->width; c++)
        least = MAX(least, layout->columns[c].field + 1);
    return least;
}

// The index counts a CRLF as two line ends, with an empty record between them.
static bool is_inside_crlf(const char *text, size_t start) {
    return start > 0 && text[start - 1] == '\r' && text[start] == '\n';
}

void piece_find_rows(csv_piece *piece, const csv_layout *layout) {
    piece->least_fields = least_fields(layout);
    if (find_stride(piece, layout))
        return;
    const piece_index *index = &piece->index;
    piece->stride = 0;
    const char *text = piece->text;
    uint16_t *next = piece->line_ends;
    for (size_t i = 1; i <= index->separator_count; i++) {
        *next = (uint16_t)i;
        next += is_line_end(text[index->starts[i] - 1]);
    }
}

static row_run take_uneven_rows(csv_piece *piece, const csv_layout *layout, size_t most,
                                size_t *odd_offset) {
    const csv_dialect *dialect = &layout->dialect;
    size_t width = layout->width;
    row_run run = {.starts = piece->run_starts, .stride = width + 1};
    while (run.count < most && piece_has_rows(piece)) {
        const uint16_t *starts = piece->index.starts + piece->passed;
        size_t count = piece->line_ends[piece->passed_lines++] - piece->passed;
        piece->passed += count;
        if (lacks_values(dialect, piece->text, starts, count)
                ? may_be_skipped(dialect, count) || is_inside_crlf(piece->text, *starts)
                : starts_with_header(dialect, piece->text + *starts, piece->length - *starts))
            continue;
        // Blanks at the end of a line start no field.
        if (!dialect->delimiter && lacks_values(dialect, piece->text, starts + count - 1, 1))
            count--;
        if (count < piece->least_fields ||
            (count > width && !dialect->drops_surplus_fields &&
             !lacks_values(dialect, piece->text, starts + width, count - width))) {
            *odd_offset = starts[0];
            run.ends_at_odd_record = true;
            break;
        }
        copy_padded((char *)(piece->run_starts + run.count++ * run.stride),
                    (rf_text){(const char *)starts, run.stride * sizeof *starts});
    }
    return run;
}

row_run piece_take_rows(csv_piece *piece, const csv_layout *layout, size_t most,
                        size_t *odd_offset) {
    if (!piece->stride)
        return take_uneven_rows(piece, layout, most, odd_offset);
    size_t left = (piece->index.separator_count - piece->passed) / piece->stride;
    row_run run = {piece->index.starts + piece->passed, piece->stride, .count = MIN(left, most)};
    piece->passed += run.count * run.stride;
    return run;
}
