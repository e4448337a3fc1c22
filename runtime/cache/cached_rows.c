// The file is a run of records. Each has a head, the ends of its columns, and the columns. The last
// record of each rank describes the columns.
#include "runtime/cache/cached_rows.h"

#include "runtime/operators/operators.h"
#include "udaf/base/files.h"
#include "udaf/base/memory.h"
#include "udaf/value/columns.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    uint64_t position, rank, offset; // the order of the records
    uint64_t size;
    uint64_t count; // of rows; 0 in a description
} record_head;

struct cached_rows {
    int fd;
    _Atomic uint64_t *end; // shared with forked ranks
    bool has_all_rows;
    record_head *records;
    size_t record_count;
    size_t column_count;
    rf_arena arena;
};

rf_status cached_rows_new(const rank_group *ranks, const char *temp_folder, cached_rows **made,
                          rf_error *error) {
    cached_rows *rows = *made = NEW(cached_rows);
    *rows = (cached_rows){.fd = -1, .has_all_rows = ranks->size == 1};
    void *end =
        mmap(NULL, sizeof *rows->end, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (end == MAP_FAILED)
        return error_from_errno(error, "cannot cache the table");
    rows->end = end;
    return file_open_temporary(temp_folder, &rows->fd, error);
}

void cached_rows_free(cached_rows *rows) {
    if (!rows)
        return;
    if (rows->fd >= 0)
        close(rows->fd);
    if (rows->end)
        munmap((void *)rows->end, sizeof *rows->end);
    arena_release(&rows->arena);
    memory_free(rows);
}

// ---- Filling ----

typedef struct {
    row_sink sink;
    cached_rows *rows;
    execution *run;
    rf_bytes record;
} filler;

static rf_status append(filler *self, uint64_t position, size_t count) {
    rf_bytes *record = &self->record;
    record_head head = {position, (uint64_t)self->run->ranks->rank,
                        atomic_fetch_add(self->rows->end, record->size), record->size, count};
    memcpy(record->data, &head, sizeof head);
    if (fd_write_at(self->rows->fd, record->data, record->size, head.offset))
        return RF_OK;
    error_from_errno(self->run->error, "cannot cache the table in %s",
                     self->run->settings->temp_folder);
    return error_hint(self->run->error, "make room there, or choose another --temp-dir");
}

static rf_status push(row_sink *sink, const rf_batch *batch) {
    filler *self = (filler *)sink;
    rf_bytes *record = &self->record;
    record->size = 0;
    bytes_extend(record, sizeof(record_head) + batch->column_count * sizeof(uint64_t));
    for (size_t i = 0; i < batch->column_count; i++) {
        batch_write(record, &(rf_batch){&batch->columns[i], 1, batch->count, 0});
        ((uint64_t *)(record->data + sizeof(record_head)))[i] = record->size;
    }
    return batch->count ? append(self, batch->position, batch->count) : RF_OK;
}

static rf_status describe(filler *self, const plan *query, const text_fallback *const *fallbacks) {
    rf_bytes *record = &self->record;
    record->size = 0;
    bytes_extend(record, sizeof(record_head));
    columns_write(record, query->columns, query->column_count);
    for (size_t i = 0; i < query->column_count; i++)
        bytes_write_text(record, (rf_text){(const char *)fallbacks[i],
                                           fallbacks[i] ? sizeof(text_fallback) : 0});
    return append(self, 0, 0);
}

rf_status cached_rows_fill(cached_rows *rows, execution *run, const plan *query,
                           const text_fallback *const *fallbacks) {
    filler self = {{.push = push}, rows, .run = run};
    rf_status status = plan_run(run, query, &self.sink);
    if (status == RF_OK)
        status = describe(&self, query, fallbacks);
    else
        *rows->end = 0; // no rank writes again before all have agreed
    bytes_release(&self.record);
    return comm_agree(run->ranks, status, run->error);
}

// ---- Finding the records ----

static rf_status read_at(const cached_rows *rows, void *into, size_t size, uint64_t offset,
                         rf_error *error) {
    return fd_read_at(rows->fd, into, size, offset)
               ? RF_OK
               : error_from_errno(error, "cannot read a cached table");
}

static rf_status read_description(cached_rows *rows, const record_head *head, plan *node,
                                  rf_error *error) {
    rf_arena *arena = &rows->arena;
    char *record = arena_allocate(arena, head->size);
    RF_TRY(read_at(rows, record, head->size, head->offset, error));
    rf_cursor in = cursor_over((rf_text){record + sizeof *head, head->size - sizeof *head});
    node->columns = columns_read(&in, arena, &node->column_count);
    size_t count = rows->column_count = node->column_count;
    size_t *all = ARENA_ARRAY(arena, size_t, count);
    const text_fallback **fallbacks = ARENA_ARRAY(arena, const text_fallback *, count);
    for (size_t i = 0; i < count; i++) {
        all[i] = i;
        rf_text fallback = cursor_text(&in);
        fallbacks[i] = fallback.length ? arena_copy(arena, fallback.data, fallback.length) : NULL;
    }
    node->values.cached = (plan_cached){rows, all, .fallbacks = fallbacks};
    return RF_OK;
}

static int compare_records(const void *left, const void *right) {
    const record_head *a = left, *b = right;
    return a->position != b->position ? COMPARE(a->position, b->position)
           : a->rank != b->rank       ? COMPARE(a->rank, b->rank)
                                      : COMPARE(a->offset, b->offset);
}

static rf_status find_records(cached_rows *rows, plan *node, uint64_t *row_count, rf_error *error) {
    record_head head;
    for (uint64_t offset = 0; offset < *rows->end; offset += head.size) {
        RF_TRY(read_at(rows, &head, sizeof head, offset, error));
        *row_count += head.count;
        if (head.count > 0)
            ARENA_APPEND(&rows->arena, rows->records, rows->record_count, head);
        else if (!node->columns)
            RF_TRY(read_description(rows, &head, node, error));
    }
    if (rows->record_count > 0)
        qsort(rows->records, rows->record_count, sizeof head, compare_records);
    return RF_OK;
}

rf_status cached_rows_finish(cached_rows *rows, rank_group *ranks, const plan **made,
                             rf_error *error) {
    plan *node = node_copy(&rows->arena, &(plan){.kind = PLAN_VALUES});
    uint64_t totals[] = {0, *rows->end};
    RF_TRY(comm_agree(ranks, find_records(rows, node, totals, error), error));
    comm_all_combine(ranks, COMBINE_SUM, totals, COUNT_OF(totals));
    node->values.cached.row_count = totals[0];
    node->values.cached.size = totals[1];
    *made = node;
    return RF_OK;
}

// ---- Reading ----

static rf_status push_record(execution *run, const plan *node, const record_head *head,
                             rf_arena *arena, row_sink *out) {
    const cached_rows *rows = node->values.cached.rows;
    size_t size = rows->column_count * sizeof(uint64_t);
    uint64_t *bounds = arena_allocate(arena, size + sizeof *bounds);
    bounds[0] = sizeof *head + size;
    if (node->column_count > 0)
        RF_TRY(read_at(rows, bounds + 1, size, head->offset + sizeof *head, run->error));
    rf_vector *columns = ARENA_ARRAY(arena, rf_vector, node->column_count);
    for (size_t i = 0; i < node->column_count; i++) {
        const uint64_t *start = &bounds[node->values.cached.columns[i]];
        size_t length = start[1] - start[0];
        char *bytes = arena_allocate(arena, length + READ_PADDING);
        RF_TRY(read_at(rows, bytes, length, head->offset + *start, run->error));
        rf_cursor in = cursor_over((rf_text){bytes, length});
        columns[i] = *batch_read(&in, arena, &node->columns[i], 1).columns;
    }
    RF_TRY(context_check(run->error));
    uint64_t position = rows->has_all_rows ? 0 : head->position;
    return out->push(out, &(rf_batch){columns, node->column_count, head->count, position});
}

rf_status cached_rows_run(execution *run, const plan *node, row_sink *out) {
    const cached_rows *rows = node->values.cached.rows;
    size_t sharers = rows->has_all_rows ? (size_t)run->ranks->size : 1;
    size_t share = rows->has_all_rows ? (size_t)run->ranks->rank : 0;
    size_t end = rows->record_count * (share + 1) / sharers;
    rf_arena arena = {0};
    rf_status status = RF_OK;
    for (size_t i = rows->record_count * share / sharers; i < end && status == RF_OK; i++) {
        arena_reset(&arena);
        status = push_record(run, node, &rows->records[i], &arena, out);
    }
    arena_release(&arena);
    return sink_agree(run, out, status);
}
