// Counts skipped rows, and writes them out in input order as they stood in the file.
#include "runtime/scan/skips.h"

#include "partition/files/lines.h"
#include "runtime/output/destination.h"
#include "runtime/scan/line_numbers.h"
#include "runtime/store/gather.h"

#include <inttypes.h>

#define BACKLOG_RECORD_BYTES MIB

typedef struct {
    uint64_t taken, count, size, places;
} skip_mark;

static const skip_mark *last_mark(const skipped_rows *skips) {
    const rf_bytes *marks = &skips->marks;
    return marks->size ? (const skip_mark *)(marks->data + marks->size) - 1 : NULL;
}

static rf_status flush_text(skipped_rows *skips, rf_error *error) {
    rf_text text = bytes_text(&skips->text);
    skips->text.size = 0;
    return text.length ? backlog_add_text(&skips->rejects, text, skips->position, error) : RF_OK;
}

rf_status skips_add(skipped_rows *skips, uint64_t position, uint64_t taken, rf_text record,
                    rf_error *error) {
    if (!last_mark(skips) || last_mark(skips)->taken != taken)
        bytes_append(&skips->marks, &(skip_mark){taken, skips->count, skips->size, skips->places},
                     sizeof(skip_mark));
    if (position != skips->position || skips->text.size >= BACKLOG_RECORD_BYTES)
        RF_TRY(flush_text(skips, error));
    bytes_append(&skips->text, record.data, record.length);
    if (record.length > 0 && !ends_with_line_end(record))
        bytes_append_char(&skips->text, '\n');
    skips->position = position;
    skips->count++;
    skips->size = skips->rejects.amount + skips->text.size;
    return RF_OK;
}

void skips_forget_from(skipped_rows *skips, uint64_t taken) {
    for (const skip_mark *mark; (mark = last_mark(skips)) && mark->taken >= taken;) {
        skips->count = mark->count;
        skips->size = mark->size;
        skips->places = mark->places;
        skips->marks.size -= sizeof *mark;
    }
}

void skips_release(skipped_rows *skips) {
    bytes_release(&skips->marks);
    bytes_release(&skips->text);
    backlog_release(&skips->rejects);
}

// Rows past a LIMIT were forgotten after they had been stored.
static void cut_forgotten_rows(skipped_rows *skips) {
    uint64_t left = skips->size;
    for (size_t i = 0; i < skips->rejects.count; i++) {
        spooled *place = &skips->rejects.records[i].place;
        place->size = MIN(place->size, left);
        left -= place->size;
    }
}

typedef struct {
    destination *file;
    rf_error *error;
} rejects_output;

static rf_status write_record(void *context, rf_text record) {
    const rejects_output *out = context;
    return destination_write(out->file, record, out->error);
}

COLLECTIVE static rf_status write_rejects(execution *run, const plan *scan, skipped_rows *skips) {
    rank_group *ranks = run->ranks;
    output_settings settings = {.path = scan->scan.source->rejects_path};
    destination file = {.fd = -1, .name = settings.path};
    rf_status status = flush_text(skips, run->error);
    if (status == RF_OK && comm_is_root(ranks))
        status = destination_open(&file, &settings, run->error);
    if (status == RF_OK && comm_is_root(ranks))
        status = destination_prepare(&file, run->error);

    backlog_sort(&skips->rejects);
    input_order order = backlog_order(&skips->rejects, ranks, &file.arena);
    cut_forgotten_rows(skips);
    status = backlog_gather(&skips->rejects, &order, ranks, status, write_record,
                            &(rejects_output){&file, run->error}, run->error);
    if (status == RF_OK)
        status = destination_flush(&file, run->error);
    status = comm_agree(ranks, status == STATUS_ENOUGH ? RF_OK : status, run->error);
    if (status == RF_OK)
        status = comm_agree(ranks, destination_publish(&file, run->error), run->error);
    destination_close(&file);
    return status;
}

COLLECTIVE static void give_notice(execution *run, input_table *source, skipped_rows *skips,
                                   uint64_t earlier) {
    rank_group *ranks = run->ranks;
    uint64_t count = skips->count, file = count ? skips->first_file : UINT64_MAX;
    comm_all_combine(ranks, COMBINE_MIN, &file, 1);
    uint64_t offset = count && skips->first_file == file ? skips->first_offset : UINT64_MAX;
    comm_all_combine(ranks, COMBINE_MIN, &offset, 1);
    bool has_first = count && skips->first_file == file && skips->first_offset == offset;
    comm_all_combine(ranks, COMBINE_SUM, &count, 1);

    rf_arena arena = {0};
    const char *example = "";
    if (comm_agree(ranks, has_first ? RF_FAILED : RF_OK, &skips->first_error) != RF_OK)
        example = arena_printf(&arena, ", such as %s: %s",
                               record_place(run, source, file, offset, &arena),
                               skips->first_error.message);
    count += earlier;
    if (count > 0)
        notice("skipped %" PRIu64 " bad row%s%s", count, count == 1 ? "" : "s", example);
    arena_release(&arena);
}

rf_status skips_report(execution *run, const plan *scan, skipped_rows *skips, uint64_t earlier) {
    input_table *source = scan->scan.source;
    uint64_t places = skips->places + earlier;
    comm_all_combine(run->ranks, COMBINE_SUM, &places, 1);
    // Which rows are bad depends on the columns that are read, so two scans of a table may differ.
    if (source->has_reported_skips && (places == source->reported_skips || places == 0))
        return RF_OK;
    if (source->reported_skips != 0 && source->rejects_path) {
        error_set(run->error,
                  "the query reads a table twice and drops other rows each time, so '%s' cannot "
                  "hold them",
                  source->rejects_path);
        return error_hint(run->error, "give each read_csv a `rejects` file of its own");
    }
    source->has_reported_skips = true;
    source->reported_skips = places;
    give_notice(run, source, skips, earlier);
    return source->rejects_path ? write_rejects(run, scan, skips) : RF_OK;
}
