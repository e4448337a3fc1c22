// Samples the start and the end of a few evenly spaced files. The middle of a file is left alone:
// any place there might lie inside a quoted field, whose lines only look like rows.
#include "partition/csv/detect/opening.h"

#include "partition/csv/detect/field_walk.h"
#include "partition/files/lines.h"
#include "partition/files/listed_file.h"
#include "udaf/text/ascii.h"

enum {
    SAMPLED_FILES = 8,
    HEAD_BYTES = 32 * KIB, // shared among the sampled files, like the next
    TAIL_BYTES = 4 * KIB,
    LEAST_ROWS = 8,
    MOST_ROWS = 512, // unless the head is the whole file
    MOST_HEAD_BYTES = 4 * MIB,
    SHORT_PIPE_BYTES = 4 * MIB,
    BLANK_COLUMN_BYTES = 16 * MIB,
};

typedef struct {
    table_opening *opening;
    column_evidence *evidence;
    size_t file_count; // of those sampled
    file_head head;
    size_t field_count;
} sampling;

// `text` starts at that line, or at an unknown one if it is 0.
static void add_rows(sampling *sample, const row_list *rows, rf_text text, uint64_t line) {
    const table_file *file = sample->head.file;
    const csv_dialect *dialect = dialect_of(file->shape);
    size_t counted = 0, width = file->shape->width;
    for (const text_row *row = rows->items; row != rows->items + rows->count; row++) {
        line +=
            line ? count_line_ends((rf_text){text.data + counted, row->start - counted}, false) : 0;
        counted = row->start;
        if (row->field_count + dialect->optional_fields < width ||
            (row->used_count > width && !dialect->drops_surplus_fields) ||
            repeats_header(dialect, text_from(text, row->start)))
            continue;
        for (size_t i = 0; i < sample->field_count; i++)
            if (file->shape->fields[i] < row->field_count)
                evidence_add(&sample->evidence[i], row->fields[file->shape->fields[i]],
                             (value_place){file->name, line, .may_wait = !line});
    }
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
            add_rows(sample, &rows, text, 1 + count_line_ends(above, false));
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
    rf_text text = text_from(bytes_text(&head->text), first);
    const char *quote = dialect->quote ? memrchr(text.data, dialect->quote, text.length) : NULL;
    text_advance(&text, quote ? (size_t)(quote - text.data) : 0);
    text_take_while(&text, is_line_content);
    row_list rows = rows_read(&head->arena, dialect, text, true, SIZE_MAX);
    add_rows(sample, &rows, text, 0);
    return RF_OK;
}

static rf_status sample_file(sampling *sample, table_file *file) {
    table_opening *opening = sample->opening;
    file_head *head = &sample->head;
    head_close(head);
    RF_TRY(head_open(opening, file, head));
    RF_TRY(sample_head(sample));
    if (opening->context->is_stream)
        return RF_OK;
    // A short pipe is not worth starting ranks for.
    if (file->is_pipe && opening->source->file_count == 1) {
        RF_TRY(head_extend(opening, head, SHORT_PIPE_BYTES));
        if (reader_has_ended(head->reader))
            opening->source->estimated_size = head->text.size;
    }
    bool has_tail = file_is_seekable(opening->source, file) || reader_has_ended(head->reader);
    return has_tail && !file->footer_offset ? sample_tail(sample) : RF_OK;
}

// ---- What widening cannot mend: whether 04/05/2023 is in April, or a column of NA is text ----

typedef struct {
    column_evidence **undecided;
    const char *file;
} inquiry;

static bool add_value(void *context, size_t index, csv_field value) {
    const inquiry *asked = context;
    evidence_add(asked->undecided[index], value, (value_place){.file = asked->file});
    return is_undecided(asked->undecided[index]->column);
}

// Reads through the table until no column is undecided, or for `most_bytes`.
static rf_status read_until_decided(input_table *table, const char *temp_folder,
                                    column_evidence *const *evidence, size_t count,
                                    uint64_t most_bytes, rf_error *error) {
    rf_arena arena = {0};
    inquiry asked = {ARENA_ARRAY(&arena, column_evidence *, count), NULL};
    size_t *columns = ARENA_ARRAY(&arena, size_t, count);
    field_walk walk = {table, temp_folder, columns, 0, add_value, &asked, most_bytes};
    rf_status status = RF_OK;
    for (size_t file = 0; status == RF_OK && file < table->file_count; file++) {
        walk.column_count = 0;
        for (size_t i = 0; i < count; i++) {
            asked.undecided[walk.column_count] = evidence[i];
            columns[walk.column_count] = (size_t)(evidence[i]->column - table->columns);
            walk.column_count += is_undecided(evidence[i]->column);
        }
        if (walk.column_count == 0 || walk.most_bytes == 0)
            break;
        asked.file = table->files[file].name;
        status = field_walk_file(&walk, file, error);
    }
    arena_release(&arena);
    return status;
}

unsigned csv_look_ahead(input_table *table, const char *temp_folder, size_t index,
                        csv_field misfit) {
    table_column *column = &table->columns[index], before = *column;
    column_evidence evidence =
        evidence_start(column, &csv_details_of(table)->spelling, &table->arena);
    evidence_add(&evidence, misfit, (value_place){.file = ""});
    rf_error ignored; // the repeated scan reports a file that cannot be read
    (void)!read_until_decided(table, temp_folder, &(column_evidence *){&evidence}, 1, UINT64_MAX,
                              &ignored);
    evidence_conclude(&evidence);
    unsigned ruled_out = column->ruled_out;
    *column = before;
    return ruled_out;
}

static bool is_mentioned(const table_opening *opening, const column_evidence *evidence) {
    return name_is_known(&opening->context->mentioned, text_of(evidence->column->name));
}

// A query may compute with the columns that it names, so their types must be right at once. One
// that only a `*` shows can widen later if it is blank, and a short search just saves a scan.
static rf_status decide_used_columns(table_opening *opening, column_evidence *evidence,
                                     size_t count) {
    column_evidence **used = ARENA_ARRAY(&opening->arena, column_evidence *, count);
    size_t used_count = 0, kept = 0;
    for (size_t i = 0; i < count; i++)
        if (opening->context->takes_all_columns || is_mentioned(opening, &evidence[i]))
            used[used_count++] = &evidence[i];
    const char *temp_folder = opening->context->temp_folder;
    if (opening->context->takes_all_columns)
        RF_TRY(read_until_decided(opening->source, temp_folder, used, used_count,
                                  BLANK_COLUMN_BYTES, opening->error));
    for (size_t i = 0; i < used_count; i++)
        if (!is_blank(used[i]->column) || is_mentioned(opening, used[i]))
            used[kept++] = used[i];
    return read_until_decided(opening->source, temp_folder, used, kept, UINT64_MAX, opening->error);
}

// A stream cannot widen. Text holds anything, but would put 9 above 10.
static void take_as_text(const table_opening *opening, table_column *column) {
    text_fallback *fallback = ARENA_NEW(&opening->source->arena, text_fallback);
    error_set(&fallback->error,
              "column %s has no value in the stream's first rows, so its type is not known",
              column->name);
    error_hint(&fallback->error, "give it in read_stream, such as schema => '%s DOUBLE'",
               column->name);
    fallback->allows_casts = true;
    column->type = type_of(RF_STRING);
    column->fallback = fallback;
}

rf_status sample_files(table_opening *opening) {
    input_table *table = opening->source;
    size_t count = 0;
    while (table->columns[count].origin == COLUMN_FROM_FIELD)
        count++;
    sampling sample = {opening, ARENA_ARRAY(&opening->arena, column_evidence, count),
                       MIN(table->file_count, SAMPLED_FILES), .field_count = count};
    char delimiter = table->shape_count ? dialect_of(table->shapes[0])->delimiter : 0;
    for (size_t i = 0; i < count; i++) {
        table->columns[i].ruled_out = marks_ruled_out(&opening->settings, delimiter);
        sample.evidence[i] =
            evidence_start(&table->columns[i], &csv_details_of(table)->spelling, &table->arena);
    }

    rf_status status = RF_OK;
    for (size_t i = 0; status == RF_OK && i < sample.file_count; i++) {
        size_t index = i ? i * (table->file_count - 1) / (sample.file_count - 1) : 0;
        status = sample_file(&sample, &table->files[index]);
    }
    head_close(&sample.head);
    RF_TRY(status);
    share_decimal_marks(table->columns, count, delimiter);
    if (!opening->context->is_stream)
        RF_TRY(decide_used_columns(opening, sample.evidence, count));
    for (size_t i = 0; i < count; i++)
        evidence_conclude(&sample.evidence[i]);
    drop_blank_spare_columns(opening);
    for (table_column *column = table->columns; column->origin == COLUMN_FROM_FIELD; column++)
        if (opening->context->is_stream && column->type->kind == RF_NULL)
            take_as_text(opening, column);
    return RF_OK;
}
