// Finds the lines at a file's end that may be no data: a spreadsheet's totals, a note on sources.
#include "partition/csv/csv.h"

#include "partition/csv/bad_rows.h"
#include "partition/csv/detect/field_walk.h"
#include "partition/csv/detect/inference.h"
#include "partition/files/lines.h"
#include "udaf/text/ascii.h"

#include <inttypes.h>
#include <math.h>

enum { LAST_LINES = 8 };

typedef enum { LABEL_NONE, LABEL_SUM, LABEL_MEAN, LABEL_FOOTER } label_kind;

static bool is_one_of(rf_text word, const char *const *words) {
    while (*words && (**words != ascii_lower(*word.data) || !text_is_word(word, *words)))
        words++;
    return *words;
}

// By the first words of the line. A company may be called Total, but not `Total:`.
static label_kind label_of(rf_text line) {
    static const char *const sums[] = {"total",   "totals",    "subtotal",    "sum",    "summe",
                                       "gesamt",  "insgesamt", "gesamtsumme", "totaal", "totale",
                                       "totalt",  "totaux",    "suma",        "summa",  "all",
                                       "overall", NULL};
    static const char *const means[] = {"average", "avg", "mean", "mittelwert", "moyenne", NULL};
    static const char *const notes[] = {"source", "sources", "note", "notes", "quelle", NULL};
    text_take_while(&line, is_no_value);
    rf_text word = text_take_while(&line, ascii_is_letter);
    if (word.length < 3)
        return LABEL_NONE;
    bool has_colon = text_take_char(&line, ':');
    if (is_one_of(word, sums))
        return has_colon ? LABEL_FOOTER : LABEL_SUM;
    if (is_one_of(word, means))
        return LABEL_MEAN;
    if (has_colon && is_one_of(word, notes))
        return LABEL_FOOTER;
    if (text_take_char(&line, ' ') &&
        text_is_word(text_take_while(&line, ascii_is_letter), "total"))
        return text_is_word(word, "grand") ? LABEL_FOOTER : LABEL_SUM;
    return LABEL_NONE;
}

// A number in the labelled row, and its column's sum, that row included.
typedef struct {
    csv_column reading;
    double claimed, sum, count;
    bool has_negative;
} column_sum;

typedef struct {
    const csv_spelling *spelling;
    label_kind label;
    column_sum *columns;
} sum_check;

// A column that is read as text may hold $1,200.
static bool read_number(const csv_spelling *spelling, csv_column reading, csv_field field,
                        double *number) {
    if (reading.type->kind == RF_STRING && !spelling->thousands_mark &&
        spelling->decimal_mark == '.')
        reading = (csv_column){.decimal_mark = '.', .thousands_mark = ','};
    reading.type = type_of(RF_DOUBLE);
    reading.declared = true;
    text_take_char(&field.text, '$');
    rf_value value;
    bool is_number = csv_decode_field(spelling, &reading, field, &value) && !value.is_null;
    *number = value.real;
    return is_number && isfinite(*number);
}

static bool add_to_sum(void *context, size_t index, csv_field value) {
    const sum_check *check = context;
    column_sum *column = &check->columns[index];
    double number;
    if (read_number(check->spelling, column->reading, value, &number)) {
        column->sum += number;
        column->count++;
        column->has_negative |= number < 0;
    }
    return check->label == LABEL_MEAN || column->has_negative ||
           column->sum <= 4 * fabs(column->claimed);
}

// A sheet shows rounded values and may hide small ones. Subtotals make the rest twice as much.
static bool is_total(const column_sum *column, label_kind label) {
    double rest = column->sum - column->claimed, slack = 0.03 * fabs(column->claimed);
    if (label == LABEL_MEAN)
        return column->count > 2 && fabs(rest / (column->count - 1) - column->claimed) < slack;
    return fabs(rest - column->claimed) < slack ||
           (column->count > 4 && fabs(rest / 2 - column->claimed) < slack / 10);
}

static bool holds_total(input_table *table, size_t file, const char *temp_folder,
                        const text_row *row, label_kind label, rf_arena *arena) {
    const size_t *fields = table->files[file].shape->fields;
    sum_check check = {&csv_details_of(table)->spelling, label,
                       ARENA_ARRAY(arena, column_sum, row->field_count + 1)};
    size_t *columns = ARENA_ARRAY(arena, size_t, row->field_count + 1), count = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        column_sum *column = &check.columns[count];
        column->reading = csv_column_of(&table->columns[columns[count] = i], 0);
        count +=
            fields[i] < row->field_count &&
            read_number(check.spelling, column->reading, row->fields[fields[i]], &column->claimed);
    }
    field_walk walk = {table, temp_folder, columns, count, add_to_sum, &check, UINT64_MAX};
    rf_error ignored; // as when a pipe was too long to keep: then the label must do
    bool is_found = field_walk_file(&walk, file, &ignored) != RF_OK;
    for (size_t i = 0; i < count; i++)
        is_found |= is_total(&check.columns[i], label);
    return is_found;
}

// Whether a line without values stands above the one at `start`.
static bool follows_blank_line(rf_text text, size_t start) {
    size_t end = start - (text.data[start - 1] == '\n');
    while (end > 0 && text.data[end - 1] == '\r' && start - end < 3) // Windows may double it
        end--;
    while (end > 0 && is_no_value(text.data[end - 1]))
        end--;
    return end > 0 && is_line_end(text.data[end - 1]);
}

bool csv_find_footer_row(input_table *table, size_t file, const char *temp_folder,
                         const input_block *tail, input_block *found, rf_error *error) {
    const csv_details *details = csv_details_of(table);
    const table_file *listed = &table->files[file];
    size_t starts[LAST_LINES], count = 0;
    for (rf_text above = tail->text;
         details->checks_footer && count < LAST_LINES && above.length > 0;) {
        starts[count] = above.length = footer_start(above, 1);
        count += above.length > 0 || tail->offset == listed->data_offset;
    }
    rf_arena arena = {0};
    bool is_found = false;
    while (count > 0 && !is_found) {
        size_t start = starts[--count];
        rf_text line = text_from(tail->text, start);
        label_kind label = label_of(line);
        bool is_apart = listed->shape->width > 1 && !table->columns->declared && start > 0 &&
                        follows_blank_line(tail->text, start);
        if ((!label && !is_apart) || tail->offset + start < found->offset + found->text.length)
            continue;
        line.length = first_line_length(line);
        row_list rows = rows_read(&arena, dialect_of(listed->shape), line, true, 1);
        if (rows.count == 0 || repeats_header(dialect_of(listed->shape), line))
            continue;
        if (rows.items->value_count == 1)
            is_found = listed->shape->width > 1 && rows.items->used_count == 1 &&
                       (label == LABEL_FOOTER || is_apart) &&
                       look_of(&details->spelling, *rows.items->fields) == LOOK_TEXT &&
                       memchr(line.data, ' ', line.length);
        else if (label)
            is_found = (label == LABEL_FOOTER) ||
                       holds_total(table, file, temp_folder, rows.items, label, &arena);
        if (!is_found)
            continue;
        *found = (input_block){line, tail->offset + start, line.length, .is_last = true};
        error_set(error, "this line looks like %s, but would count as a row",
                  rows.items->value_count > 1 ? "a total" : "a note");
        show_first_line(line, error);
        error_hint(error,
                   "give skip_footer => %" PRIu64
                   " to drop the lines from here on, or leave it out "
                   "with WHERE; skip_footer => 0 reads it as data",
                   details->footer_lines + count + 1);
    }
    arena_release(&arena);
    return is_found;
}
