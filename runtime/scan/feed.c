// Blocks in, rows out, faults noted.
#include "runtime/scan/feed.h"

#include "partition/files/lines.h"
#include "runtime/scan/file_columns.h"

#define NO_FILE SIZE_MAX
#define NO_ROW SIZE_MAX

void feed_init(row_feed *feed, execution *run, const plan *node, row_sink *out) {
    const input_table *source = node->scan.source;
    *feed = (row_feed){.run = run, .node = node, .out = out, .widened = *source, .file = NO_FILE};
    feed->skips.rejects.store.run = run;
    feed->widened.arena = (rf_arena){0};
    feed->widened.columns =
        arena_copy(&feed->arena, source->columns, source->column_count * sizeof(table_column));
    feed->decoder = source->format->new_decoder ? source->format->new_decoder() : NULL;
    if (node->scan.file_value_count > 0)
        feed->file_values = evaluator_new(node->scan.file_values, node->scan.file_value_count);
}

void feed_release(row_feed *feed) {
    findings_release(&feed->findings);
    skips_release(&feed->skips);
    if (feed->decoder)
        feed->decoder->free(feed->decoder);
    evaluator_free(feed->file_values);
    arena_release(&feed->widened.arena);
    arena_release(&feed->file_arena);
    arena_release(&feed->arena);
}

void feed_renew_decoder(row_feed *feed) {
    feed->decoder->free(feed->decoder);
    feed->decoder = feed->widened.format->new_decoder();
    feed->file = NO_FILE;
}

const size_t *feed_lay_out_file(row_feed *feed, size_t file) {
    const input_table *source = &feed->widened;
    const file_shape *shape = source->files[file].shape;
    size_t width = scan_source_width(feed->node), count = 0;
    arena_reset(&feed->file_arena);
    size_t *columns = ARENA_ARRAY(&feed->file_arena, size_t, width);
    feed->file = file;
    feed->decoded = ARENA_ARRAY(&feed->file_arena, size_t, width);
    feed->vectors = NULL;
    feed->missing = NULL;
    for (size_t i = 0; i < width; i++) {
        const table_column *column = &source->columns[feed->node->scan.columns[i]];
        if (column->origin != COLUMN_FROM_FIELD)
            continue;
        if (shape->fields[feed->node->scan.columns[i]] != FIELD_ABSENT) {
            feed->decoded[count] = i;
            columns[count++] = feed->node->scan.columns[i];
        } else if (!source->missing_columns_are_null) {
            feed->missing = column;
        }
    }
    feed->decoded_count = count;
    return columns;
}

static void lay_out_file(row_feed *feed, size_t file) {
    const size_t *columns = feed_lay_out_file(feed, file);
    feed->decoder->begin_file(feed->decoder, &feed->widened, &feed->widened.files[file], columns,
                              feed->decoded_count);
}

rf_status feed_make_vectors(row_feed *feed) {
    feed->vectors = ARENA_ARRAY(&feed->file_arena, rf_vector, feed->node->column_count);
    return file_columns_fill(feed->node, &feed->widened.files[feed->file], feed->file_values,
                             &feed->file_arena, feed->vectors, feed->run->error);
}

static rf_status push_rows(row_feed *feed, const rf_batch *decoded, uint64_t position,
                           size_t *failed_row) {
    const plan *node = feed->node;
    RF_TRY(context_check(feed->run->error));
    if (!feed->vectors)
        RF_TRY(feed_make_vectors(feed));
    for (size_t i = 0; i < feed->decoded_count; i++)
        feed->vectors[feed->decoded[i]] = decoded->columns[i];
    feed->run->stats->rows_scanned += decoded->count;
    rf_batch rows = {feed->vectors, node->column_count, decoded->count,
                     feed->hides_positions ? 0 : position};
    rf_status status = feed->out->push(feed->out, &rows);
    if (status == RF_FAILED && feed->run->error->has_row)
        *failed_row = feed->run->error->row;
    return status;
}

static bool may_widen(const table_column *column) {
    return !column->declared && (column->type->kind != RF_STRING || column->type->orders_as_number);
}

static bool widen_locally(input_table *source, size_t column, raw_value misfit) {
    table_column before = source->columns[column];
    if (may_widen(&before))
        source->format->widen(source, column, misfit, 0, "");
    return column_was_widened(&before, &source->columns[column]);
}

static bool any_may_widen(const row_feed *feed) {
    for (size_t i = 0; !feed->never_widens && i < scan_source_width(feed->node); i++) {
        const table_column *column = &feed->widened.columns[feed->node->scan.columns[i]];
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

void feed_note_missing_column(row_feed *feed, uint64_t offset) {
    rf_error *error = feed->run->error;
    error_set(error, "%s has no column %s", feed->widened.files[feed->file].name,
              feed->missing->name);
    error_hint(error, "give missing_columns => 'null' to read it as NULL there");
    findings_add_error(&feed->findings, FINDING_BAD_FILE, feed->file, offset, error);
}

static void take_rows(row_feed *feed, const rf_batch *rows, uint64_t offset, uint64_t position) {
    size_t failed_row = NO_ROW;
    rf_status status = RF_OK;
    if (feed->missing)
        feed_note_missing_column(feed, feed_place(feed, offset));
    else if (!feed->only_seeks_misfits)
        status = push_rows(feed, rows, position, &failed_row);
    if (status == STATUS_ENOUGH) {
        feed->findings.has_stopped = true;
    } else if (status != RF_OK) {
        bool is_held = any_may_widen(feed);
        finding_kind kind = is_held ? FINDING_SINK_ERROR : FINDING_BAD_FILE;
        if (failed_row != NO_ROW) {
            kind = is_held ? FINDING_FAILED_ROW : FINDING_BAD_ROW;
            offset = feed->decoder->offset_of_row(feed->decoder, failed_row);
        }
        findings_add_error(&feed->findings, kind, feed->file, feed_place(feed, offset),
                           feed->run->error);
        give_up_rows(feed);
    }
}

static void skip_row(row_feed *feed, rf_text record, uint64_t offset, uint64_t position) {
    skipped_rows *skips = &feed->skips;
    if (skips->count == 0 || feed->file < skips->first_file ||
        (feed->file == skips->first_file && offset < skips->first_offset)) {
        skips->first_file = feed->file;
        skips->first_offset = offset;
        feed->decoder->explain(feed->decoder, &skips->first_error);
    }
    uint64_t taken = feed->out->quota ? feed->out->quota->taken : 0;
    if (!feed->widened.rejects_path || feed->only_seeks_misfits)
        record.length = 0;
    if (skips_add(skips, position, taken, record, feed->run->error) != RF_OK)
        findings_add_error(&feed->findings, FINDING_FATAL, feed->file, offset, feed->run->error);
    skips->places += (offset + ((uint64_t)feed->file << 44)) * 2 + 1;
}

// Returns false if the value is a bad row instead.
static bool take_misfit(row_feed *feed, const input_block *block, const decode_stop *stop) {
    if (feed->never_widens)
        return false;
    if (feed->findings.count == 0)
        feed->decoder->explain(feed->decoder, &feed->first_misfit);
    if (stop->column != NEW_FIELD && !widen_locally(&feed->widened, stop->column, stop->value))
        return false;
    findings_add_misfit(&feed->findings,
                        (misfit_value){feed->file, feed_place(feed, stop->offset),
                                       feed_place(feed, stop->offset + stop->text.length),
                                       stop->column, stop->value, !ends_with_line_end(stop->text)});
    give_up_rows(feed);
    lay_out_file(feed, feed->file);
    feed->decoder->begin_block(feed->decoder, block, stop->offset);
    return true;
}

static void take_bad_row(row_feed *feed, const decode_stop *stop, bool may_skip,
                         uint64_t position) {
    uint64_t place = feed_place(feed, stop->offset);
    if (feed->widened.skips_bad_rows && may_skip) {
        skip_row(feed, stop->text, place, position);
        return;
    }
    rf_error error;
    feed->decoder->explain(feed->decoder, &error);
    findings_add_error(&feed->findings, FINDING_BAD_ROW, feed->file, place, &error);
}

size_t feed_block(row_feed *feed, size_t file, const input_block *block, uint64_t position) {
    if (file != feed->file)
        lay_out_file(feed, file);
    run_stats *stats = feed->run->stats;
    decode_stop stop = {.offset = block->offset};
    feed->decoder->begin_block(feed->decoder, block, block->offset);
    while (!feed->findings.has_stopped) {
        stats_enter(stats, PHASE_SCAN);
        rf_batch rows;
        decode_outcome outcome = feed->decoder->next(feed->decoder, &rows, &stop);
        if (outcome == DECODED_ALL) {
            stats->bytes[PHASE_SCAN] += stop.offset - block->offset;
            return stop.offset - block->offset;
        }
        if (outcome == DECODED_ROWS)
            take_rows(feed, &rows, stop.offset, position);
        else if (outcome != DECODED_MISFIT || !take_misfit(feed, block, &stop))
            take_bad_row(feed, &stop, outcome != DECODED_BAD_FILE, position);
    }
    return 0;
}
