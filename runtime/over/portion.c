// Partitions need no order among themselves, so each gets a number, and rows are listed by that.
// If they came in the order of ORDER BY, as readings over time do, that is all the sorting.
#include "runtime/over/portion.h"

#include "runtime/aggregate/group_table.h"
#include "runtime/shuffle/rows.h"
#include "runtime/sort/key_order.h"
#include "udaf/base/memory.h"

struct portion {
    row_sink sink;
    execution *run;
    const over_layout *layout;
    const rf_column *columns;
    size_t column_count;
    size_t *kept;    // the column behind each of the table's; a key of PARTITION BY may need none
    plan_sort order; // by ORDER BY
    row_format key_format;
    group_table numbers;
    row_table rows;
    rf_bytes row_numbers; // a uint32_t for each row
    rf_arena arena, scratch, gathered;
};

static rf_status take(row_sink *sink, const rf_batch *batch) {
    portion *self = (portion *)sink;
    rf_error *error = self->run->error;
    arena_reset(&self->scratch);
    if (!bytes_try_reserve(&self->row_numbers, batch->count * sizeof(uint32_t)))
        return memory_refused(error);
    uint32_t *numbers = bytes_extend(&self->row_numbers, batch->count * sizeof *numbers);
    RF_TRY(group_table_reserve(&self->numbers, batch->count, error));
    group_table_insert(&self->numbers, partition_keys(&self->scratch, self->layout, batch),
                       batch->count, numbers);
    rf_vector *columns = ARENA_ARRAY(&self->scratch, rf_vector, self->rows.column_count);
    for (size_t i = 0; i < self->rows.column_count; i++)
        columns[i] = batch->columns[self->kept[i]];
    RF_TRY(row_table_reserve(&self->rows, batch->count, error));
    row_table_append(&self->rows, &(rf_batch){columns, self->rows.column_count, batch->count, 0});
    return budget_require(self->run->budget, 0, "a part of OVER's rows", error);
}

portion *portion_new(execution *run, const over_layout *layout, const rf_column *columns,
                     size_t column_count, const size_t *picked, size_t picked_count) {
    portion *self = NEW(portion);
    *self = (portion){{.push = take}, run, layout, columns, .column_count = column_count};
    rf_arena *arena = &self->arena;
    self->order = order_within_partition(layout);
    bool *is_read = ARENA_ARRAY(arena, bool, column_count);
    for (size_t i = 0; i < self->order.key_count; i++)
        is_read[self->order.keys[i].column] = true;
    for (size_t i = 0; i < picked_count; i++)
        is_read[picked[i]] = true;
    for (const call_layout *call = layout->calls; call < layout->calls + layout->call_count; call++)
        for (size_t i = 0; i < call->call->operand_count; i++)
            if (call->operands[i].column != NO_COLUMN)
                is_read[call->operands[i].column] = true;
    self->kept = ARENA_ARRAY(arena, size_t, column_count);
    rf_column *kept_columns = ARENA_ARRAY(arena, rf_column, column_count);
    size_t kept_count = 0;
    for (size_t i = 0; i < column_count; kept_count += is_read[i++]) {
        self->kept[kept_count] = i;
        kept_columns[kept_count] = columns[i];
    }
    self->rows = row_table_new(kept_columns, kept_count);
    self->key_format = partition_key_format(arena, layout);
    self->numbers = group_table_new(&self->key_format, 0);
    return self;
}

void portion_free(portion *self) {
    group_table_release(&self->numbers);
    row_table_release(&self->rows);
    bytes_release(&self->row_numbers);
    arena_release(&self->arena);
    arena_release(&self->scratch);
    arena_release(&self->gathered);
    memory_free(self);
}

// The listed rows of the table, with each column at its place among those delivered.
static rf_batch gather(portion *self, const uint32_t *listed) {
    size_t count = self->rows.count;
    arena_reset(&self->gathered);
    rf_vector *columns = ARENA_ARRAY(&self->gathered, rf_vector, self->column_count);
    for (size_t i = 0; i < self->rows.column_count; i++)
        columns[self->kept[i]] =
            vector_gather(&self->gathered, &self->rows.columns[i], listed, count);
    return (rf_batch){columns, self->column_count, count, 0};
}

// False unless the rows of each partition are in order.
static bool mark_partitions(const portion *self, const rf_batch *rows, const uint32_t *starts,
                            uint8_t *marks) {
    mark_rows(&self->order, 0, rows, 0, rows, 1, rows->count - 1, marks + 1);
    for (size_t i = 0; i < self->numbers.rows.count; i++)
        marks[starts[i]] = MARK_PARTITION;
    return marks_are_in_order(marks, rows->count);
}

rf_status portion_run(portion *self, shuffle *delivered, call_runner *calls) {
    row_table_clear(&self->rows);
    group_table_clear(&self->numbers);
    self->row_numbers.size = 0;
    RF_TRY(shuffle_push_rows(delivered, self->columns, self->column_count, &self->sink));
    size_t count = self->rows.count, partition_count = self->numbers.rows.count;
    if (count == 0)
        return RF_OK;
    RF_TRY(budget_make_room(self->run->budget, count * SORT_BYTES_PER_ROW));
    arena_reset(&self->scratch);
    uint32_t *starts = ARENA_ARRAY(&self->scratch, uint32_t, partition_count + 2);
    uint32_t *listed = arena_allocate(&self->scratch, count * sizeof *listed);
    uint8_t *marks = arena_allocate(&self->scratch, count);
    list_by_partition((const uint32_t *)self->row_numbers.data, count, partition_count, starts,
                      listed);
    rf_batch rows = gather(self, listed);
    if (!mark_partitions(self, &rows, starts, marks)) {
        uint32_t *sorted = rows_sort_apart(&self->order, &rows, starts, partition_count);
        if (!sorted)
            return memory_refused(self->run->error);
        for (size_t i = 0; i < count; i++)
            sorted[i] = listed[sorted[i]];
        rows = gather(self, sorted);
        memory_free(sorted);
        mark_partitions(self, &rows, starts, marks);
    }
    segment whole = segment_of_rows(&rows, marks);
    call_runner_start(calls, &whole);
    return call_runner_finish(calls, 0);
}
