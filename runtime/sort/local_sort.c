// Rows gather in a table. When few are wanted it is cut back now and then, and its last row bars
// the way for later ones; when it outgrows memory it goes to the backlog as a sorted run.
#include "runtime/sort/local_sort.h"

#include "runtime/sort/key_order.h"
#include "runtime/store/backlog.h"
#include "runtime/store/row_table.h"
#include "udaf/base/memory.h"

#define MIN_RUN_BYTES MIB
#define MAX_RUN_ROWS (UINT32_C(1) << 31)
#define STORED_BATCH_BYTES (256 * KIB)
enum { MAX_MERGED_RUNS = 128 };

// Records `next` up to `end` of the backlog.
typedef struct {
    size_t next, end;
} sorted_run;

struct local_sort {
    row_sink to_backlog;
    execution *run;
    const rf_column *columns;
    size_t column_count;
    size_t pushed_width; // all columns, until the last pass
    const plan_sort *order;
    row_table table;
    bool has_bound; // row `order->keep - 1` of the table is the last one wanted so far
    size_t batch_rows;
    backlog spilled;
    rf_bytes runs; // sorted_run, in input order
    rf_arena scratch;
};

typedef struct {
    row_sink sink;
    row_table *table;
} table_sink;

static rf_status push_to_table(row_sink *sink, const rf_batch *batch) {
    row_table_append(((table_sink *)sink)->table, batch);
    return RF_OK;
}

static rf_status push_to_backlog(row_sink *sink, const rf_batch *batch) {
    local_sort *self = (local_sort *)sink;
    run_phase before = stats_enter(self->run->stats, PHASE_SPILL);
    rf_status status = backlog_add_batch(&self->spilled, batch, self->run->error);
    self->run->stats->bytes[PHASE_SPILL] += self->spilled.buffer.size;
    stats_enter(self->run->stats, before);
    return status;
}

// Sorted texts lie all over the table: asking for all of a batch at once overlaps the waits.
static void prefetch_texts(const rf_batch *batch) {
    for (const rf_vector *column = batch->columns; column < batch->columns + batch->column_count;
         column++)
        for (size_t i = 0; column->type->kind == RF_STRING && i < batch->count; i++)
            __builtin_prefetch(((const rf_text *)column->values)[i].data, 0, 2);
}

// Pushes the table's first rows in order, takes their number off `*wanted`, and clears the table.
static rf_status drain_table(local_sort *self, uint64_t *wanted, row_sink *out) {
    rf_batch rows = row_table_rows(&self->table);
    uint32_t *sorted = rows_sort(self->order, &rows);
    rows.column_count = self->pushed_width;
    size_t count = MIN(*wanted, rows.count);
    rf_status status = RF_OK;
    for (size_t first = 0; first < count && status == RF_OK; first += self->batch_rows) {
        arena_reset(&self->scratch);
        rf_batch batch = batch_gather(&self->scratch, &rows, sorted + first,
                                      MIN(count - first, self->batch_rows));
        prefetch_texts(&batch);
        status = out->push(out, &batch);
    }
    memory_free(sorted);
    row_table_clear(&self->table);
    *wanted -= count;
    return status;
}

static void replace_table(local_sort *self, row_table fresh) {
    row_table_release(&self->table);
    self->table = fresh;
}

static rf_status cut_back(local_sort *self) {
    row_table kept = row_table_new(self->columns, self->column_count);
    table_sink sink = {{.push = push_to_table}, &kept};
    rf_status status = drain_table(self, &(uint64_t){self->order->keep}, &sink.sink);
    replace_table(self, kept);
    self->has_bound = true;
    return status;
}

static rf_status spill_table(local_sort *self) {
    // A merge holds a batch of each run, so wide rows go in short batches.
    size_t row_size = row_table_size(&self->table) / self->table.count + 1;
    self->batch_rows = MIN(self->batch_rows, STORED_BATCH_BYTES / row_size + 1);
    sorted_run run = {.next = self->spilled.count};
    RF_TRY(drain_table(self, &(uint64_t){self->order->keep}, &self->to_backlog));
    run.end = self->spilled.count;
    bytes_append(&self->runs, &run, sizeof run);
    replace_table(self, row_table_new(self->columns, self->column_count));
    self->has_bound = false;
    return RF_OK;
}

rf_status local_sort_add(local_sort *sort, const rf_batch *batch) {
    row_table *table = &sort->table;
    uint64_t keep = sort->order->keep;
    if (keep == 0)
        return RF_OK;
    rf_batch wanted = *batch;
    if (sort->has_bound) {
        uint32_t listed[BATCH_ROWS];
        rf_batch held = row_table_rows(table);
        size_t count = rows_before(sort->order, batch, &held, keep - 1, listed);
        arena_reset(&sort->scratch);
        wanted = batch_gather(&sort->scratch, batch, listed, count);
    }
    row_table_append(table, &wanted);
    if (table->count >= BATCH_ROWS && table->count / 2 >= keep)
        return cut_back(sort);
    // There must be room for the table to double, and then to be sorted.
    size_t size = row_table_size(table) + table->count * SORT_BYTES_PER_ROW;
    bool is_full =
        (size >= MIN_RUN_BYTES && size > memory_available()) || table->count >= MAX_RUN_ROWS;
    return is_full && table->count > 0 ? spill_table(sort) : RF_OK;
}

// ---- Merging runs ----

typedef struct {
    sorted_run run;
    rf_batch batch;
    size_t taken; // of the batch's rows
    rf_bytes buffer;
    rf_arena arena;
} run_reader;

static rf_status refill(local_sort *self, run_reader *reader) {
    if (reader->taken < reader->batch.count || reader->run.next == reader->run.end)
        return RF_OK;
    rf_text record;
    RF_TRY(spool_read(&self->spilled.store, self->spilled.records[reader->run.next++].place,
                      &reader->buffer, &record, self->run->error));
    rf_cursor in = cursor_over(record);
    arena_reset(&reader->arena);
    reader->batch = batch_read(&in, &reader->arena, self->columns, self->column_count);
    reader->taken = 0;
    return RF_OK;
}

// The reader whose batch ends first, or NULL when all are spent. No unread row is before that end.
static const run_reader *earliest_end(const local_sort *self, const run_reader *readers,
                                      size_t count) {
    const run_reader *earliest = NULL;
    for (const run_reader *reader = readers; reader < readers + count; reader++)
        if (reader->taken < reader->batch.count &&
            (!earliest || rows_compare(self->order, &reader->batch, reader->batch.count - 1,
                                       &earliest->batch, earliest->batch.count - 1) < 0))
            earliest = reader;
    return earliest;
}

// Moves rows up to the bound's last into the table. Of those that tie with it, a later run's wait.
static void take_up_to(local_sort *self, run_reader *reader, const run_reader *bound) {
    size_t low = reader->taken, high = reader->batch.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        int order = rows_compare(self->order, &reader->batch, middle, &bound->batch,
                                 bound->batch.count - 1);
        if (order < 0 || (order == 0 && reader <= bound))
            low = middle + 1;
        else
            high = middle;
    }
    rf_batch slice =
        batch_slice(&self->scratch, &reader->batch, reader->taken, low - reader->taken);
    row_table_append(&self->table, &slice);
    reader->taken = low;
}

static rf_status merge_readers(local_sort *self, run_reader *readers, size_t count, uint64_t wanted,
                               row_sink *out) {
    while (wanted > 0) {
        for (size_t i = 0; i < count; i++)
            RF_TRY(refill(self, &readers[i]));
        const run_reader *bound = earliest_end(self, readers, count);
        if (!bound)
            break;
        for (size_t i = 0; i < count; i++)
            take_up_to(self, &readers[i], bound);
        RF_TRY(drain_table(self, &wanted, out));
    }
    return RF_OK;
}

static rf_status merge(local_sort *self, const sorted_run *runs, size_t count, uint64_t wanted,
                       row_sink *out) {
    run_reader *readers = NEW_ARRAY(run_reader, count);
    for (size_t i = 0; i < count; i++)
        readers[i].run = runs[i];
    rf_status status = merge_readers(self, readers, count, wanted, out);
    for (size_t i = 0; i < count; i++) {
        bytes_release(&readers[i].buffer);
        arena_release(&readers[i].arena);
    }
    memory_free(readers);
    return status;
}

// Merges runs until so few are left that memory allows merging them all at once.
static rf_status thin_out_runs(local_sort *self, uint64_t wanted) {
    sorted_run *runs = (sorted_run *)self->runs.data;
    size_t count = self->runs.size / sizeof *runs;
    // A run's batch is held as stored, as read and in the table.
    size_t width = MIN(MAX(memory_available() / (6 * STORED_BATCH_BYTES), 4), MAX_MERGED_RUNS);
    while (count > width) {
        size_t merged = 0;
        for (size_t first = 0; first < count; first += width) {
            size_t start = self->spilled.count;
            RF_TRY(merge(self, runs + first, MIN(width, count - first), wanted, &self->to_backlog));
            runs[merged++] = (sorted_run){start, self->spilled.count};
        }
        count = merged;
    }
    self->runs.size = count * sizeof *runs;
    return RF_OK;
}

rf_status local_sort_drain(local_sort *sort, uint64_t count, size_t width, row_sink *out) {
    if (sort->runs.size > 0 && sort->table.count > 0)
        RF_TRY(spill_table(sort));
    RF_TRY(thin_out_runs(sort, count));
    sort->pushed_width = width;
    if (sort->runs.size == 0)
        return drain_table(sort, &count, out);
    return merge(sort, (const sorted_run *)sort->runs.data, sort->runs.size / sizeof(sorted_run),
                 count, out);
}

local_sort *local_sort_new(execution *run, const rf_column *columns, size_t column_count,
                           const plan_sort *order) {
    local_sort *self = NEW(local_sort);
    *self = (local_sort){
        .to_backlog.push = push_to_backlog,
        .run = run,
        .columns = columns,
        .column_count = column_count,
        .pushed_width = column_count,
        .order = order,
        .table = row_table_new(columns, column_count),
        .batch_rows = BATCH_ROWS,
        .spilled.store.temp_folder = run->settings->temp_folder,
    };
    return self;
}

void local_sort_free(local_sort *sort) {
    if (!sort)
        return;
    row_table_release(&sort->table);
    backlog_release(&sort->spilled);
    bytes_release(&sort->runs);
    arena_release(&sort->scratch);
    memory_free(sort);
}
