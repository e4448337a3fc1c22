// Collects records into rows.
#include "partition/csv/detect/rows.h"

#include "udaf/text/ascii.h"

static record_outcome read_row(rf_arena *arena, const csv_dialect *dialect, rf_text text,
                               size_t start, bool is_last, text_row *row) {
    text_advance(&text, start);
    csv_record record;
    record_outcome outcome = csv_read_record(dialect, text, is_last, arena, &record);
    *row =
        (text_row){record.fields, record.field_count, .start = start, .end = start + record.size};
    for (size_t i = 0; outcome == RECORD_WHOLE && i < row->field_count; i++) {
        if (row->fields[i].text.length > 0) {
            row->value_count++;
            row->used_count = i + 1;
        }
    }
    return outcome;
}

row_list rows_read(rf_arena *arena, const csv_dialect *dialect, rf_text text, bool is_last,
                   size_t most) {
    row_list rows = {.stopper = RECORD_WHOLE};
    // Millions of empty rows may follow one, so the next is read on trial, in memory that is
    // reused.
    rf_arena trial = {0};
    for (bool is_trial = false; rows.count < most && rows.end < text.length;) {
        if (!is_line_content(text.data[rows.end])) {
            rows.end++;
            continue;
        }
        text_row row;
        rows.stopper = read_row(is_trial ? &trial : arena, dialect, text, rows.end, is_last, &row);
        if (rows.stopper != RECORD_WHOLE)
            break;
        arena_reset(&trial);
        if (row.value_count > 0 && !is_trial)
            ARENA_APPEND(arena, rows.items, rows.count, row);
        else if (row.field_count == 0 && rows.count == 0)
            rows.last_comment = (rf_text){text.data + row.start, row.end - row.start};
        rows.end = row.value_count > 0 && is_trial ? row.start : row.end;
        is_trial = row.value_count == 0;
    }
    arena_release(&trial);
    return rows;
}

size_t rows_usual_width(const row_list *rows) {
    size_t usual = 1, most = 0;
    for (size_t i = 0; i < rows->count; i++) {
        size_t width = rows->items[i].field_count, count = 0;
        if (width == 1 || width == usual)
            continue;
        for (size_t j = 0; j < rows->count; j++)
            count += rows->items[j].field_count == width;
        if (count > most || (count == most && width > usual)) {
            usual = width;
            most = count;
        }
    }
    return usual;
}

size_t footer_start(rf_text text, uint64_t line_count) {
    size_t start = text.length;
    while (line_count > 0 && start > 0) {
        bool has_value = false;
        while (start > 0 && !is_line_content(text.data[start - 1]))
            start--;
        for (; start > 0 && is_line_content(text.data[start - 1]); start--)
            has_value |= !text.data[start - 1] || !strchr(",;|\t \"", text.data[start - 1]);
        line_count -= has_value;
    }
    return start;
}
