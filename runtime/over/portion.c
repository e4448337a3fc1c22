// Partitions need no order among themselves, so each gets a number, and rows are listed by that.
// If they came in the order of ORDER BY, that is all the sorting.
#include "runtime/over/portion.h"

#include "runtime/aggregate/group_table.h"
#include "runtime/shuffle/rows.h"
#include "runtime/sort/key_order.h"

struct portion {
    row_sink sink;
    execution *run;
    const over_layout *layout;
    const rf_column *columns;
    plan_sort order; // by ORDER BY
    row_format key_format;
    group_table partitions;
    numbered_rows held;
    rf_arena arena, scratch;
};

static rf_status take(row_sink *sink, const rf_batch *batch) {
    portion *self = (portion *)sink;
    uint32_t numbers[BATCH_ROWS];
    arena_reset(&self->scratch);
    RF_TRY(group_table_reserve(&self->partitions, batch->count, self->run->error));
    group_table_insert(&self->partitions, partition_keys(&self->scratch, self->layout, batch),
                       batch->count, numbers);
    return numbered_rows_add(&self->held, batch, numbers);
}

portion *portion_new(execution *run, const over_layout *layout, const rf_column *columns,
                     size_t column_count, const size_t *picked, size_t picked_count) {
    portion *self = NEW(portion);
    *self =
        (portion){{.push = take}, run, layout, columns, .order = order_within_partition(layout)};
    size_t count = picked_count + self->order.key_count;
    size_t *needed = ARENA_ARRAY(&self->arena, size_t, count);
    for (size_t i = 0; i < count; i++)
        needed[i] = i < picked_count ? picked[i] : self->order.keys[i - picked_count].column;
    self->held = numbered_rows_new(run, layout, columns, column_count, needed, count);
    self->key_format = partition_key_format(&self->arena, layout);
    self->partitions = group_table_new(&self->key_format, 0);
    return self;
}

void portion_free(portion *self) {
    group_table_release(&self->partitions);
    numbered_rows_release(&self->held);
    arena_release(&self->arena);
    arena_release(&self->scratch);
    memory_free(self);
}

// False unless the rows of each partition are in order.
static bool mark_partitions(const portion *self, const rf_batch *rows, uint8_t *marks) {
    mark_rows(&self->order, 0, rows, 0, rows, 1, rows->count - 1, marks + 1);
    numbered_rows_mark(&self->held, marks);
    return marks_are_in_order(marks, rows->count);
}

rf_status portion_run(portion *self, shuffle *delivered, call_runner *calls) {
    numbered_rows *held = &self->held;
    numbered_rows_clear(held);
    group_table_clear(&self->partitions);
    RF_TRY(shuffle_push_rows(delivered, self->columns, held->column_count, &self->sink));
    size_t count = held->rows.count;
    if (count == 0)
        return RF_OK;
    rf_batch rows = numbered_rows_list(held, self->partitions.rows.count);
    uint8_t *marks = arena_allocate(&held->lists, count + 1);
    if (!mark_partitions(self, &rows, marks)) {
        RF_TRY(budget_make_room(self->run->budget, count * SORT_BYTES_PER_ROW));
        uint32_t *sorted =
            rows_sort_apart(&self->order, &rows, held->starts, held->partition_count);
        if (!sorted)
            return memory_refused(self->run->error);
        for (size_t i = 0; i < count; i++)
            sorted[i] = held->listed[sorted[i]];
        rows = numbered_rows_gather(held, sorted, count);
        memory_free(sorted);
        mark_partitions(self, &rows, marks);
    }
    segment whole = segment_of_rows(&rows, marks);
    call_runner_start(calls, &whole);
    return call_runner_finish(calls, 0);
}
