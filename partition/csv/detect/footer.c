// What stands below a file's data: lines that `skip_footer` drops, and a spreadsheet's totals.
#include "partition/csv/detect/opening.h"

#include "partition/csv/detect/field_walk.h"
#include "partition/files/listed_file.h"
#include "udaf/text/ascii.h"

#include <math.h>

enum { FOOTER_BYTES = 256 * KIB };

// Leaves the text's last FOOTER_BYTES or more in `tail`, and their offset in `*offset`.
static rf_status read_tail(file_reader *reader, uint64_t *offset, rf_bytes *tail, rf_error *error) {
    RF_TRY(reader_skip_to(reader, *offset, error));
    while (!reader_has_ended(reader)) {
        RF_TRY(context_check(error));
        if (tail->size > FOOTER_BYTES) {
            *offset += tail->size - FOOTER_BYTES;
            memmove(tail->data, tail->data + tail->size - FOOTER_BYTES, FOOTER_BYTES);
            tail->size = FOOTER_BYTES;
        }
        RF_TRY(reader_read(reader, tail, 4 * (size_t)FOOTER_BYTES, error));
    }
    return RF_OK;
}

static rf_status find_footer(table_opening *opening, table_file *file) {
    file_reader *reader;
    RF_TRY(listed_file_open(opening->source, file, opening->context->temp_folder, &reader,
                            opening->error));
    uint64_t offset = file->data_offset;
    if (file_is_seekable(opening->source, file) && file->size > offset + FOOTER_BYTES)
        offset = file->size - FOOTER_BYTES;
    rf_bytes tail = {0};
    rf_status status = read_tail(reader, &offset, &tail, opening->error);
    size_t start = footer_start(bytes_text(&tail), opening->settings.skip_footer);
    file->footer_offset = offset + start;
    bytes_release(&tail);
    reader_close(reader);
    if (status == RF_OK && start == 0 && offset > file->data_offset)
        return error_set(opening->error, "%s: the footer is longer than the limit of 256 KiB",
                         file->name);
    return status;
}

rf_status find_footers(table_opening *opening) {
    input_table *source = opening->source;
    if (opening->settings.skip_footer == 0)
        return RF_OK;
    if (opening->context->is_stream)
        return error_set(opening->error, "a stream has no last lines, so it takes no skip_footer");
    size_t kept = 0;
    for (size_t i = 0; i < source->file_count; i++) {
        table_file *file = &source->files[i];
        RF_TRY(find_footer(opening, file));
        if (file->footer_offset > file->data_offset)
            source->files[kept++] = *file;
    }
    source->file_count = kept;
    return RF_OK;
}

// ---- Totals ----

// The numbers in a file's last row, and the sums of their columns, that row included.
typedef struct {
    const csv_spelling *spelling;
    size_t *columns;
    double *claimed, *sums;
    size_t count;
} totals_check;

static bool is_total_label(rf_text text) {
    static const char *const labels[] = {"total",  "totals", "grand total", "sum",   "summe",
                                         "gesamt", "totaal", "totale",      "totalt"};
    if (text.length > 0 && text.data[text.length - 1] == ':')
        text.length--;
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        if (text_is_word(text, labels[i]))
            return true;
    return false;
}

// As in WHERE region <> 'Total'.
static bool is_spelt_in_query(const table_context *context, rf_text label) {
    for (size_t i = 0; i < context->string_count; i++)
        if (text_equal(label, text_of(context->strings[i])))
            return true;
    return false;
}

static bool read_number(const csv_spelling *spelling, csv_field field, double *number) {
    rf_value value;
    if (!csv_decode_field(spelling, &(csv_column){.type = type_of(RF_DOUBLE)}, field, &value) ||
        value.is_null)
        return false;
    *number = value.real;
    return true;
}

static bool add_to_sum(void *context, size_t index, csv_field value) {
    totals_check *check = context;
    double number;
    if (read_number(check->spelling, value, &number))
        check->sums[index] += number;
    return true;
}

// A sheet shows rounded values, so fractions may not add up to the last digit.
static bool is_total(double claimed, double rest) {
    double slack = claimed == round(claimed) && rest == round(rest) ? 0 : 1e-3 * fabs(claimed);
    return claimed != 0 && isfinite(claimed) && fabs(claimed - rest) <= slack;
}

// `*column` gets one whose last value is the sum of the others, or stays NULL.
static rf_status find_totalled(table_opening *opening, size_t file, const text_row *last,
                               const table_column **column) {
    input_table *source = opening->source;
    const size_t *fields = source->files[file].shape->fields;
    totals_check check = {&csv_details_of(source)->spelling,
                          ARENA_ARRAY(&opening->arena, size_t, last->field_count + 1),
                          ARENA_ARRAY(&opening->arena, double, last->field_count + 1),
                          ARENA_ARRAY(&opening->arena, double, last->field_count + 1), 0};
    for (size_t i = 0; i < source->column_count; i++) {
        check.columns[check.count] = i;
        check.count +=
            fields[i] < last->field_count &&
            read_number(check.spelling, last->fields[fields[i]], &check.claimed[check.count]);
    }
    field_walk walk = {
        source,    opening->context->temp_folder, check.columns, check.count, add_to_sum, &check,
        UINT64_MAX};
    RF_TRY(field_walk_file(&walk, file, opening->error));
    for (size_t i = 0; i < check.count && !*column; i++)
        if (is_total(check.claimed[i], check.sums[i] - check.claimed[i]))
            *column = &source->columns[check.columns[i]];
    return RF_OK;
}

rf_status refuse_totals(table_opening *opening, const table_file *file, rf_text tail) {
    if (opening->settings.has_skip_footer || opening->settings.is_hive_text)
        return RF_OK;
    text_advance(&tail, footer_start(tail, 1));
    row_list rows = rows_read(&opening->arena, dialect_of(file->shape), tail, true, 1);
    const text_row *last = rows.items;
    if (rows.count == 0 || last->value_count < 2)
        return RF_OK;
    const csv_field *label = last->fields;
    while (label->text.length == 0)
        label++;
    if (!is_total_label(label->text) || is_spelt_in_query(opening->context, label->text))
        return RF_OK;
    // A query that only shows the rows shows this one too, and no harm is done.
    bool only_shows_rows = opening->context->takes_all_columns && opening->mentioned.count == 0;
    const table_column *totalled = NULL;
    if (!only_shows_rows)
        RF_TRY(find_totalled(opening, (size_t)(file - opening->source->files), last, &totalled));
    if (totalled) {
        error_set(opening->error,
                  "%s: the last row, '%.*s', holds the total of column %s, which would count twice",
                  file->name, TEXT_ARGS(label->text), totalled->name);
        return error_hint(opening->error, "give read_csv skip_footer => 1 to drop it, or "
                                          "skip_footer => 0 to read it as data");
    }
    if (!opening->has_told_total)
        notice(
            "%s: the last row looks like a total, and is read as data; skip_footer => 1 drops it",
            file->name);
    opening->has_told_total = true;
    return RF_OK;
}
