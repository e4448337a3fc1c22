// Samples the start and the end of a few evenly spaced files. The middle of a file is left alone:
// any place there might lie inside a quoted field, whose lines only look like rows.
#include "partition/csv/detect/opening.h"

#include "partition/csv/detect/open_questions.h"
#include "partition/files/lines.h"
#include "partition/files/listed_file.h"
#include "udaf/text/ascii.h"

#include <inttypes.h>

enum {
    SAMPLED_FILES = 8,
    HEAD_BYTES = 32 * KIB, // shared among the sampled files, like the next
    TAIL_BYTES = 4 * KIB,
    LEAST_ROWS = 8,
    MOST_ROWS = 512, // unless the head is the whole file
    MOST_HEAD_BYTES = 4 * MIB,
    SHORT_TEXT_BYTES = 4 * MIB,
    BLANK_COLUMN_BYTES = 16 * MIB,
};

typedef struct {
    table_opening *opening;
    column_evidence *evidence;
    size_t file_count; // of those sampled
    file_head head;
    size_t repeated_headers;
} sampling;

static bool fits_width(const sampling *sample, const text_row *row) {
    size_t width = sample->head.file->shape->width;
    return csv_details_of(sample->opening->source)->ragged ||
           (row->field_count >= width && row->used_count <= width);
}

// Files with semicolons come from places where 1.200 is a whole number.
static bool may_have_thousands(const sampling *sample, const row_list *rows, size_t column) {
    const table_settings *settings = &sample->opening->settings;
    const file_shape *shape = sample->head.file->shape;
    return dialect_of(shape)->delimiter == ';' && !settings->has_decimal_mark &&
           !settings->spelling.thousands_mark &&
           !sample->opening->source->columns[column].declared &&
           has_dotted_thousands(rows, shape->fields[column]);
}

static bool is_header_again(const sampling *sample, const text_row *row) {
    const input_table *source = sample->opening->source;
    const size_t *fields = sample->head.file->shape->fields;
    for (size_t i = 0; i < source->column_count; i++)
        if (fields[i] < row->field_count &&
            !text_equal(row->fields[fields[i]].text, text_of(source->columns[i].name)))
            return false;
    return row->value_count > 1;
}

// `text` starts at that line.
static void add_first_rows(sampling *sample, const row_list *rows, rf_text text, uint64_t line) {
    const input_table *source = sample->opening->source;
    const table_file *file = sample->head.file;
    const size_t *fields = file->shape->fields;
    bool *is_doubtful = ARENA_ARRAY(&sample->head.arena, bool, source->column_count);
    for (size_t i = 0; i < source->column_count; i++)
        is_doubtful[i] = may_have_thousands(sample, rows, i);
    size_t counted = 0;
    for (const text_row *row = rows->items; row != rows->items + rows->count; row++) {
        line += count_line_ends((rf_text){text.data + counted, row->start - counted}, false);
        counted = row->start;
        if (!fits_width(sample, row))
            continue;
        if (is_header_again(sample, row) && sample->repeated_headers++ == 0)
            notice("%s:%" PRIu64 ": the header is repeated, and read as data; if files were joined "
                   "into this one, read their folder instead",
                   file->name, line);
        for (size_t i = 0; i < source->column_count; i++) {
            if (fields[i] >= row->field_count)
                continue;
            csv_field field = row->fields[fields[i]];
            bool raises_doubt = is_doubtful[i] && memchr(field.text.data, '.', field.text.length);
            (raises_doubt ? evidence_add_doubt : evidence_add)(&sample->evidence[i], field,
                                                               (value_place){file->name, line});
        }
    }
}

static void add_last_rows(sampling *sample, const row_list *rows) {
    const size_t *fields = sample->head.file->shape->fields;
    for (const text_row *row = rows->items; row != rows->items + rows->count; row++)
        for (size_t i = 0; i < sample->opening->source->column_count; i++)
            if (fields[i] < row->field_count && fits_width(sample, row))
                evidence_add_unless_text(&sample->evidence[i], row->fields[fields[i]]);
}

static rf_status sample_head(sampling *sample) {
    file_head *head = &sample->head;
    const table_file *file = head->file;
    for (size_t size = HEAD_BYTES / sample->file_count;; size *= 8) {
        RF_TRY(head_extend(sample->opening, head, file->data_offset + size));
        bool is_whole = head_is_whole(sample->opening, head);
        rf_text text = bytes_text(&head->text);
        if (file->footer_offset)
            text.length = MIN(text.length, file->footer_offset);
        rf_text above = text_advance(&text, MIN(file->data_offset, text.length));
        arena_reset(&head->arena);
        row_list rows = rows_read(&head->arena, dialect_of(file->shape), text, is_whole,
                                  is_whole && text.length <= size ? SIZE_MAX : MOST_ROWS);
        if (rows.count >= LEAST_ROWS || text.length < size || size >= MOST_HEAD_BYTES) {
            add_first_rows(sample, &rows, text, 1 + count_line_ends(above, false));
            return RF_OK;
        }
    }
}

// The lines after a file's last quote cannot be inside a field.
static rf_status sample_tail(sampling *sample) {
    file_head *head = &sample->head;
    const table_file *file = head->file;
    const csv_dialect *dialect = dialect_of(file->shape);
    uint64_t end = file_is_seekable(sample->opening->source, file) ? file->size : head->text.size;
    size_t size = TAIL_BYTES / sample->file_count;
    uint64_t start = MAX(end - MIN(size, end), MIN(file->data_offset, end));
    size_t held = start < head->text.size ? head->text.size - start : 0;
    RF_TRY(reader_skip_to(head->reader, start, sample->opening->error));
    size_t first = head->text.size - held;
    RF_TRY(reader_read(head->reader, &head->text, size, sample->opening->error));
    rf_text tail = {head->text.data + first, head->text.size - first}, text = tail;
    const char *quote = dialect->quote ? memrchr(text.data, dialect->quote, text.length) : NULL;
    text_advance(&text, quote ? (size_t)(quote - text.data) : 0);
    text_take_while(&text, is_line_content);
    row_list rows = rows_read(&head->arena, dialect, text, true, SIZE_MAX);
    add_last_rows(sample, &rows);
    return refuse_totals(sample->opening, file, tail);
}

static rf_status sample_file(sampling *sample, table_file *file) {
    table_opening *opening = sample->opening;
    file_head *head = &sample->head;
    head_close(head);
    RF_TRY(head_open(opening, file, head));
    RF_TRY(sample_head(sample));
    if (opening->context->is_stream)
        return RF_OK;
    // Where there is no seeking, a short text is read to its end.
    bool is_seekable = file_is_seekable(opening->source, file);
    size_t most = SHORT_TEXT_BYTES / sample->file_count;
    if (!is_seekable && file->size <= most / (file->compression ? USUAL_COMPRESSION_RATIO : 1))
        RF_TRY(head_extend(opening, head, most));
    bool has_ended = reader_has_ended(head->reader);
    // A short pipe is not worth starting ranks for.
    if (file->is_pipe && has_ended && opening->source->file_count == 1)
        opening->source->estimated_size = head->text.size;
    return (is_seekable || has_ended) && !file->footer_offset ? sample_tail(sample) : RF_OK;
}

static bool is_mentioned(const table_opening *opening, const column_evidence *evidence) {
    return name_is_known(&opening->mentioned, text_of(evidence->column->name));
}

// A query may compute with the columns that it names, so their types must be right at once. One
// that only a `*` shows can widen later if it is blank, and a short search just saves a scan.
static rf_status read_on(table_opening *opening, column_evidence *evidence, size_t count) {
    column_evidence **used = ARENA_ARRAY(&opening->arena, column_evidence *, count);
    size_t used_count = 0, kept = 0;
    for (size_t i = 0; i < count; i++)
        if (opening->context->takes_all_columns || is_mentioned(opening, &evidence[i]))
            used[used_count++] = &evidence[i];
    const char *temp_folder = opening->context->temp_folder;
    if (opening->context->takes_all_columns)
        RF_TRY(answer_open_questions(opening->source, temp_folder, used, used_count,
                                     BLANK_COLUMN_BYTES, opening->error));
    for (size_t i = 0; i < used_count; i++)
        if (!evidence_is_blank(used[i]) || is_mentioned(opening, used[i]))
            used[kept++] = used[i];
    return answer_open_questions(opening->source, temp_folder, used, kept, UINT64_MAX,
                                 opening->error);
}

// A stream cannot widen. Text holds anything, but would put 9 above 10.
static void take_as_text(const table_opening *opening, table_column *column) {
    column_doubt *doubt = ARENA_NEW(&opening->source->arena, column_doubt);
    error_set(&doubt->error,
              "column %s has no value in the stream's first rows, so its type is not known",
              column->name);
    error_hint(&doubt->error, "give it in read_stream, such as schema => '%s DOUBLE'",
               column->name);
    doubt->allows_casts = true;
    column->type = type_of(RF_STRING);
    column->doubt = doubt;
}

rf_status sample_files(table_opening *opening) {
    input_table *source = opening->source;
    size_t field_count = 0;
    while (source->columns[field_count].origin == COLUMN_FROM_FIELD)
        field_count++;
    sampling sample = {opening, ARENA_ARRAY(&opening->arena, column_evidence, field_count),
                       .file_count = MIN(source->file_count, SAMPLED_FILES)};
    for (size_t i = 0; i < field_count; i++)
        sample.evidence[i] =
            evidence_start(&source->columns[i], &csv_details_of(source)->spelling, &source->arena);

    rf_status status = RF_OK;
    for (size_t i = 0; status == RF_OK && i < sample.file_count; i++) {
        size_t index = i ? i * (source->file_count - 1) / (sample.file_count - 1) : 0;
        status = sample_file(&sample, &source->files[index]);
    }
    head_close(&sample.head);
    RF_TRY(status);
    if (!opening->context->is_stream)
        RF_TRY(read_on(opening, sample.evidence, field_count));
    for (size_t i = 0; i < field_count; i++) {
        evidence_conclude(&sample.evidence[i]);
        if (opening->context->is_stream && source->columns[i].type->kind == RF_NULL)
            take_as_text(opening, &source->columns[i]);
    }
    return RF_OK;
}
