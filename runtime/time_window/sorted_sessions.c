// Sessions over files. Rows are sorted by key and time, each key's on one rank, and cut where the
// gap is too long. Where it matters they are then sorted back into input order.
#include "runtime/operators/relay.h"
#include "runtime/sort/key_order.h"
#include "runtime/sort/ranges.h"
#include "runtime/sort/sorter.h"
#include "runtime/time_window/grouping.h"
#include "runtime/time_window/window_set.h"
#include "udaf/base/memory.h"

typedef struct {
    window_set set;
    execution *run;
    int64_t gap;
    evaluator *keys;
    // Rows carry the input's columns and, if needed, their input order. Then come the keys and the
    // time for the first sort, and the start and the end after it.
    size_t width, carried;
    rf_column *columns;
    plan_sort by_key;
    sorter *by_time, *by_input; // the latter may be NULL
    row_sink *out;
    uint64_t arrivals;

    window_bounds open; // the session that the last row was in
    backlog open_rows;
    rf_batch last_row;
    rf_arena arena, last_row_memory, scratch;
} sorted_sessions;

typedef struct {
    row_sink sink;
    sorted_sessions *owner;
} session_sink;

static rf_status add(window_set *set, const timed_rows *timed, row_list *late) {
    (void)late;
    sorted_sessions *self = (sorted_sessions *)set;
    execution *run = self->run;
    rf_batch rows = timed->rows, keys;
    RF_TRY(evaluator_run(self->keys, &rows, &keys, run->error));
    arena_reset(&self->scratch);
    if (self->by_input)
        rows = batch_with_input_order(&self->scratch, &rows, run->ranks->rank, &self->arrivals);
    rows = batch_beside(&self->scratch, &rows, &keys);
    rows = batch_with_label(&self->scratch, &rows, (int64_t *)timed->times);
    return sorter_sink(self->by_time)->push(sorter_sink(self->by_time), &rows);
}

static rf_status drop_input_order(row_sink *sink, const rf_batch *rows) {
    sorted_sessions *self = ((session_sink *)sink)->owner;
    arena_reset(&self->scratch);
    rf_batch input = {rows->columns, self->width, rows->count, rows->position};
    rf_batch bounds = {.columns = rows->columns + self->carried, .column_count = 2};
    rf_batch labelled = batch_beside(&self->scratch, &input, &bounds);
    return self->out->push(self->out, &labelled);
}

static rf_status pass_on(sorted_sessions *self, rf_batch rows, int64_t *starts, int64_t *ends) {
    rows.column_count = self->carried;
    rows = batch_with_label(&self->scratch, &rows, starts);
    rows = batch_with_label(&self->scratch, &rows, ends);
    row_sink *next = self->by_input ? sorter_sink(self->by_input) : self->out;
    return next->push(next, &rows);
}

// Passes on the rows that earlier batches held of the session that has just ended.
static rf_status pass_open_rows(sorted_sessions *self) {
    int64_t starts[BATCH_ROWS], ends[BATCH_ROWS];
    for (size_t i = 0; i < self->open_rows.count; i++) {
        rf_batch rows;
        RF_TRY(backlog_batch(&self->open_rows, i, self->columns, self->carried, &rows,
                             self->run->error));
        for (size_t row = 0; row < rows.count; row++) {
            starts[row] = self->open.start;
            ends[row] = self->open.end;
        }
        RF_TRY(pass_on(self, rows, starts, ends));
    }
    backlog_release(&self->open_rows);
    return RF_OK;
}

static bool continues_session(const sorted_sessions *self, const rf_batch *rows, size_t row,
                              int64_t time) {
    const rf_batch *before = row > 0 ? rows : &self->last_row;
    return before->count > 0 && time <= self->open.end &&
           rows_compare(&self->by_key, rows, row, before, row > 0 ? row - 1 : 0) == 0;
}

static rf_status cut_into_sessions(row_sink *sink, const rf_batch *rows) {
    sorted_sessions *self = ((session_sink *)sink)->owner;
    const int64_t *times = rows->columns[rows->column_count - 1].values;
    int64_t starts[BATCH_ROWS], ends[BATCH_ROWS];
    size_t ended = 0; // rows whose session has
    arena_reset(&self->scratch);
    for (size_t row = 0; row < rows->count; row++) {
        if (!continues_session(self, rows, row, times[row])) {
            if (self->open_rows.count > 0)
                RF_TRY(pass_open_rows(self));
            for (; ended < row; ended++) {
                starts[ended] = self->open.start;
                ends[ended] = self->open.end;
            }
            self->open.start = times[row];
        }
        self->open.end = times[row] + self->gap;
    }
    if (ended > 0)
        RF_TRY(pass_on(self, batch_slice(&self->scratch, rows, 0, ended), starts, ends));
    arena_reset(&self->last_row_memory);
    rf_batch last = batch_slice(&self->scratch, rows, rows->count - 1, 1);
    self->last_row = batch_copy(&self->last_row_memory, &last);
    rf_batch open = batch_slice(&self->scratch, rows, ended, rows->count - ended);
    open.column_count = self->carried;
    return backlog_add_batch(&self->open_rows, &open, self->run->error);
}

COLLECTIVE static rf_status close_sessions(window_set *set, int64_t watermark, row_sink *out) {
    (void)watermark;
    sorted_sessions *self = (sorted_sessions *)set;
    execution *run = self->run;
    session_sink cutter = {{.push = cut_into_sessions}, self},
                 restored = {{.push = drop_input_order, .quota = out->quota}, self};
    self->out = out;
    RF_TRY(sorter_finish(self->by_time, &cutter.sink));
    sorter_free(self->by_time);
    self->by_time = NULL;
    RF_TRY(comm_agree(run->ranks, pass_open_rows(self), run->error));
    return self->by_input ? sorter_finish(self->by_input, &restored.sink) : RF_OK;
}

static void free_sessions(window_set *set) {
    sorted_sessions *self = (sorted_sessions *)set;
    sorter_free(self->by_time);
    sorter_free(self->by_input);
    evaluator_free(self->keys);
    backlog_release(&self->open_rows);
    arena_release(&self->last_row_memory);
    arena_release(&self->scratch);
    arena_release(&self->arena);
    memory_free(self);
}

static plan_sort order_by_columns(rf_arena *arena, size_t first, size_t count) {
    sort_key *keys = ARENA_ARRAY(arena, sort_key, count);
    for (size_t i = 0; i < count; i++)
        keys[i].column = first + i;
    return (plan_sort){keys, count, NO_LIMIT};
}

window_set *sorted_sessions_new(execution *run, const plan *input, int64_t gap,
                                const expression *const *keys, size_t key_count, bool keeps_order) {
    sorted_sessions *self = NEW(sorted_sessions);
    size_t width = input->column_count, carried = width + (keeps_order ? INPUT_ORDER_KEYS : 0);
    self->set = (window_set){add, close_sessions, free_sessions, .earliest_end = END_OF_TIME};
    self->run = run;
    self->gap = gap;
    self->keys = evaluator_new(keys, key_count);
    self->width = width;
    self->carried = carried;
    self->open_rows.store.run = run;

    rf_arena *arena = &self->arena;
    rf_column *columns = self->columns = ARENA_ARRAY(arena, rf_column, carried + key_count + 2);
    for (size_t i = 0; i < carried + key_count + 2; i++)
        columns[i] = i < width ? input->columns[i]
                               : (rf_column){"", type_of(i < carried ? RF_BIGINT : RF_TIMESTAMP)};
    plan_sort order = order_by_columns(arena, width, INPUT_ORDER_KEYS);
    if (keeps_order)
        self->by_input = sorter_new(run, columns, carried + 2, &order);
    for (size_t i = 0; i < key_count; i++)
        columns[carried + i].type = keys[i]->type;
    order = order_by_columns(arena, carried, key_count + 1);
    self->by_time = sorter_new(run, columns, carried + key_count + 1, &order);
    sorter_keep_together(self->by_time, key_count);
    self->by_key = (plan_sort){order.keys, key_count, NO_LIMIT};
    return &self->set;
}
