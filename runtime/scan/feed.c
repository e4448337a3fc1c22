// Blocks of text in, rows out, faults noted.
#include "runtime/scan/feed.h"

#include "partition/csv/read/bad_rows.h"
#include "partition/files/lines.h"
#include "runtime/scan/file_columns.h"

#define NO_FILE SIZE_MAX
#define NO_ROW SIZE_MAX

// How far the feed is in a block.
typedef struct {
    const text_block *block;
    uint64_t position;
    size_t start; // the offset from which the scanner was last fed
    size_t rows;  // that it has given since
} block_progress;

void feed_init(row_feed *feed, execution *run, const plan *node, row_sink *out) {
    const table_source *source = node->scan.source;
    *feed = (row_feed){.run = run, .node = node, .out = out, .widened = *source, .file = NO_FILE};
    feed->skips.rejects.store.temp_folder = run->settings->temp_folder;
    feed->widened.arena = (rf_arena){0};
    feed->widened.columns =
        arena_copy(&feed->arena, source->columns, source->column_count * sizeof(source_column));
    feed->scanner = scanner_new();
    if (node->scan.file_value_count > 0)
        feed->file_values = evaluator_new(node->scan.file_values, node->scan.file_value_count);
}

void feed_release(row_feed *feed) {
    findings_release(&feed->findings);
    skips_release(&feed->skips);
    scanner_free(feed->scanner);
    if (feed->file_values)
        evaluator_free(feed->file_values);
    arena_release(&feed->widened.arena);
    arena_release(&feed->file_arena);
    arena_release(&feed->arena);
}

static void lay_out_file(row_feed *feed, size_t file) {
    const table_source *source = &feed->widened;
    const file_shape *shape = source->files[file].shape;
    size_t width = scan_source_width(feed->node), count = 0;
    arena_reset(&feed->file_arena);
    csv_column *columns = ARENA_ARRAY(&feed->file_arena, csv_column, width);
    feed->file = file;
    feed->decoded = ARENA_ARRAY(&feed->file_arena, size_t, width);
    feed->vectors = NULL;
    feed->missing = NULL;
    for (size_t i = 0; i < width; i++) {
        const source_column *column = &source->columns[feed->node->scan.columns[i]];
        if (column->origin != COLUMN_FROM_FIELD)
            continue;
        size_t field = shape->fields[feed->node->scan.columns[i]];
        if (field != FIELD_ABSENT) {
            feed->decoded[count] = i;
            columns[count++] = (csv_column){field, column->type, column->order, column->declared};
        } else if (!source->missing_columns_are_null) {
            feed->missing = column;
        }
    }
    feed->layout = (csv_layout){.dialect = shape->dialect,
                                .spelling = source->spelling,
                                .width = shape->width,
                                .ragged = source->ragged,
                                .columns = columns,
                                .column_count = count};
}

static void scan_from(csv_scanner *scanner, const csv_layout *layout, const text_block *block,
                      size_t start, size_t stop) {
    rf_text rest = {block->text.data + start, block->text.length - start};
    scanner_feed(scanner, layout, rest, stop - MIN(start, stop), block->is_last);
}

// Batches do not say where their rows lie, so this finds the least `stop` that lets the row be
// read.
static uint64_t offset_of_row(const row_feed *feed, const block_progress *at, size_t row) {
    csv_scanner *scanner = scanner_new();
    size_t too_low = at->start, enough = at->block->stop;
    while (enough - too_low > 1) {
        size_t stop = too_low + (enough - too_low) / 2, count = 0;
        scan_from(scanner, &feed->layout, at->block, at->start, stop);
        rf_batch rows;
        scan_fault fault;
        for (scan_outcome got; (got = scanner_next(scanner, &rows, &fault)) != SCAN_DRAINED;)
            count += got == SCAN_ROWS ? rows.count : 0;
        *(count > row ? &enough : &too_low) = stop;
    }
    scanner_free(scanner);
    return at->block->offset + too_low;
}

// Pushes a batch that failed again, row by row, to learn which row fails.
static rf_status push_singly(row_sink *out, const rf_batch *batch, size_t *failed_row) {
    rf_arena arena = {0};
    rf_status status = RF_OK;
    for (size_t row = 0; row < batch->count && status == RF_OK; row++) {
        arena_reset(&arena);
        rf_batch one = batch_slice(&arena, batch, row, 1);
        status = out->push(out, &one);
        *failed_row = status == RF_FAILED ? row : NO_ROW;
    }
    arena_release(&arena);
    return status;
}

static rf_status push_batch(row_feed *feed, const rf_batch *batch, size_t *failed_row) {
    rf_error *error = feed->run->error;
    const row_quota *quota = feed->out->quota;
    uint64_t taken = quota ? quota->taken : 0;
    rf_status status = feed->out->push(feed->out, batch);
    if (status != RF_FAILED || error->is_from_system || (quota && quota->taken != taken))
        return status;
    rf_error first = *error;
    status = push_singly(feed->out, batch, failed_row);
    // A LIMIT may be met before the row that fails. Any other sink has now had rows twice, so a
    // different outcome says nothing about the row.
    if (quota && status != RF_OK)
        return status;
    if (strcmp(error->message, first.message) != 0)
        *failed_row = NO_ROW;
    *error = first;
    return RF_FAILED;
}

static rf_status push_rows(row_feed *feed, const rf_batch *decoded, uint64_t position,
                           size_t *failed_row) {
    const plan *node = feed->node;
    if (!feed->vectors) {
        feed->vectors = ARENA_ARRAY(&feed->file_arena, rf_vector, node->column_count);
        RF_TRY(file_columns_fill(node, &feed->widened.files[feed->file], feed->file_values,
                                 &feed->file_arena, feed->vectors, feed->run->error));
    }
    for (size_t i = 0; i < feed->layout.column_count; i++)
        feed->vectors[feed->decoded[i]] = decoded->columns[i];
    feed->run->stats->rows_scanned += decoded->count;
    return push_batch(
        feed, &(rf_batch){feed->vectors, node->column_count, decoded->count, position}, failed_row);
}

static bool may_widen(const source_column *column) {
    return !column->declared && (column->type->kind != RF_STRING || column->type->orders_as_number);
}

static bool widen_locally(table_source *source, size_t column, csv_field misfit) {
    source_column before = source->columns[column];
    if (may_widen(&before))
        source_widen(source, column, misfit, "");
    return column_was_widened(&before, &source->columns[column]);
}

static bool any_may_widen(const row_feed *feed) {
    for (size_t i = 0; !feed->never_widens && i < scan_source_width(feed->node); i++) {
        const source_column *column = &feed->widened.columns[feed->node->scan.columns[i]];
        if (column->origin == COLUMN_FROM_FIELD && may_widen(column))
            return true;
    }
    return false;
}

// Under a LIMIT, later misfits may lie past the rows that the query uses.
static void give_up_rows(row_feed *feed) {
    feed->only_seeks_misfits = true;
    feed->findings.has_stopped |= feed->out->quota != NULL;
}

static void note_missing_column(row_feed *feed, uint64_t offset) {
    rf_error *error = feed->run->error;
    error_set(error, "%s has no column %s", feed->widened.files[feed->file].name,
              feed->missing->name);
    error_hint(error, "give missing_columns => 'null' to read it as NULL there");
    findings_add_error(&feed->findings, FINDING_BAD_FILE, feed->file, offset, error);
}

static void take_rows(row_feed *feed, const rf_batch *rows, block_progress *at) {
    uint64_t offset = at->block->offset + at->start;
    size_t failed_row = NO_ROW;
    rf_status status = RF_OK;
    if (feed->missing)
        note_missing_column(feed, offset);
    else if (!feed->only_seeks_misfits)
        status = push_rows(feed, rows, at->position, &failed_row);
    if (status == STATUS_ENOUGH) {
        feed->findings.has_stopped = true;
    } else if (status != RF_OK) {
        bool is_held = any_may_widen(feed);
        finding_kind kind = is_held ? FINDING_SINK_ERROR : FINDING_BAD_FILE;
        if (failed_row != NO_ROW) {
            kind = is_held ? FINDING_FAILED_ROW : FINDING_BAD_ROW;
            offset = offset_of_row(feed, at, at->rows + failed_row);
        }
        findings_add_error(&feed->findings, kind, feed->file, offset, feed->run->error);
        give_up_rows(feed);
    }
    at->rows += rows->count;
}

static void resume_at(row_feed *feed, block_progress *at, size_t start) {
    at->start = start;
    at->rows = 0;
    scan_from(feed->scanner, &feed->layout, at->block, start, at->block->stop);
}

static void skip_row(row_feed *feed, rf_text record, uint64_t offset, uint64_t position) {
    skipped_rows *skips = &feed->skips;
    if (skips->count == 0) {
        skips->first_file = feed->file;
        skips->first_offset = offset;
    }
    uint64_t taken = feed->out->quota ? feed->out->quota->taken : 0;
    if (!feed->widened.rejects_path || feed->only_seeks_misfits)
        record.length = 0;
    if (skips_add(skips, position, taken, record, feed->run->error) != RF_OK)
        findings_add_error(&feed->findings, FINDING_FATAL, feed->file, offset, feed->run->error);
}

static void take_fault(row_feed *feed, scan_outcome outcome, const scan_fault *fault,
                       block_progress *at) {
    table_source *source = &feed->widened;
    size_t start = at->start + fault->offset, column = 0;
    rf_text record = {at->block->text.data + start, fault->size};
    uint64_t offset = at->block->offset + start;
    if (outcome == SCAN_MISFIT || outcome == SCAN_BAD_UTF8)
        column = feed->node->scan.columns[feed->decoded[fault->column]];
    if (outcome == SCAN_MISFIT && !feed->never_widens &&
        widen_locally(source, column, fault->field)) {
        findings_add_misfit(&feed->findings, (misfit_value){feed->file, offset, record.length,
                                                            column, fault->field});
        give_up_rows(feed);
        lay_out_file(feed, feed->file);
        resume_at(feed, at, start);
        return;
    }
    if (feed->skips.count == 0)
        bad_row_error(source->files[feed->file].shape, &source->columns[column], outcome, fault,
                      record, &feed->skips.first_error);
    if (!source->skips_bad_rows) {
        findings_add_error(&feed->findings, FINDING_BAD_ROW, feed->file, offset,
                           &feed->skips.first_error);
        return;
    }
    // An open quote runs to the end of the file, but only its own line is bad.
    if (outcome == SCAN_OPEN_QUOTE) {
        record.length = first_line_length(record);
        resume_at(feed, at, start + record.length);
    }
    skip_row(feed, record, offset, at->position);
}

size_t feed_block(row_feed *feed, size_t file, const text_block *block, uint64_t position) {
    if (file != feed->file)
        lay_out_file(feed, file);
    run_stats *stats = feed->run->stats;
    block_progress at = {.block = block, .position = position};
    resume_at(feed, &at, 0);
    while (!feed->findings.has_stopped) {
        stats_enter(stats, PHASE_SCAN);
        rf_batch rows;
        scan_fault fault;
        scan_outcome outcome = scanner_next(feed->scanner, &rows, &fault);
        if (outcome == SCAN_DRAINED) {
            size_t consumed = at.start + scanner_consumed(feed->scanner);
            stats->bytes[PHASE_SCAN] += consumed;
            return consumed;
        }
        if (outcome == SCAN_ROWS)
            take_rows(feed, &rows, &at);
        else
            take_fault(feed, outcome, &fault, &at);
    }
    return 0;
}
