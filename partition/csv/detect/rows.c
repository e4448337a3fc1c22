// Collects records into rows.
#include "partition/csv/detect/rows.h"

enum { MOST_COMMENTS = 4096 };

static record_outcome read_row(rf_arena *arena, const csv_dialect *dialect, rf_text text,
                               size_t start, bool is_last, text_row *row) {
    csv_record record;
    record_outcome outcome =
        csv_read_record(dialect, text_from(text, start), is_last, arena, &record);
    *row =
        (text_row){record.fields, outcome == RECORD_WHOLE ? record.field_count : 0, .start = start,
                   .end = start + record.size, .has_open_quote = outcome == RECORD_OPEN_QUOTE};
    for (size_t i = 0; i < row->field_count; i++) {
        if (row->fields[i].text.length > 0) {
            row->value_count++;
            row->used_count = i + 1;
        }
    }
    return row->has_open_quote ? RECORD_WHOLE : outcome;
}

row_list rows_read(rf_arena *arena, const csv_dialect *dialect, rf_text text, bool is_last,
                   size_t most) {
    row_list rows = {.stopper = RECORD_WHOLE};
    rf_arena scratch = {0}; // since millions of rows may be empty
    for (bool follows_blank = false; rows.count < most && rows.end < text.length;) {
        text_row row;
        arena_reset(&scratch);
        rows.stopper = read_row(&scratch, dialect, text, rows.end, is_last, &row);
        if (rows.stopper != RECORD_WHOLE)
            break;
        rows.end = row.end;
        if (row.value_count > 0 || row.has_open_quote) {
            csv_field *fields = arena_allocate(arena, row.field_count * sizeof *fields);
            for (size_t i = 0; i < row.field_count; i++) {
                fields[i] = row.fields[i];
                if (fields[i].quoted)
                    fields[i].text = arena_text(arena, fields[i].text);
            }
            row.fields = fields;
            row.follows_blank = follows_blank;
            ARENA_APPEND(arena, rows.items, rows.count, row);
        } else if (row.field_count == 0 && rows.comment_count == MOST_COMMENTS) {
            rows.comments[MOST_COMMENTS - 1] = row;
        } else if (row.field_count == 0) {
            ARENA_APPEND(arena, rows.comments, rows.comment_count, row);
        }
        follows_blank = row.value_count == 0 && row.field_count > 0;
    }
    arena_release(&scratch);
    return rows;
}

size_t footer_start(rf_text text, uint64_t line_count) {
    size_t start = text.length;
    while (line_count > 0 && start > 0) {
        while (start > 0 && is_line_end(text.data[start - 1]))
            start--;
        const char *end = text.data + start, *feed = memrchr(text.data, '\n', start);
        const char *first = feed ? feed + 1 : text.data,
                   *cr = memrchr(first, '\r', (size_t)(end - first));
        first = cr ? cr + 1 : first;
        start = (size_t)(first - text.data);
        while (first < end && is_no_value(*first))
            first++;
        line_count -= first < end;
    }
    return start;
}
