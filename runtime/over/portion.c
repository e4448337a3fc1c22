// Partitions need no order among themselves, so each gets a number, and rows are sorted by that.
#include "runtime/over/portion.h"

#include "runtime/aggregate/group_table.h"
#include "runtime/shuffle/rows.h"
#include "runtime/sort/key_order.h"
#include "udaf/base/memory.h"

struct portion {
    row_sink sink;
    execution *run;
    const over_layout *layout;
    rf_column *columns; // those delivered, then the partition's number
    size_t delivered_count;
    bool *is_read;   // of each column, once the rows are sorted
    plan_sort order; // by the number, then by ORDER BY
    row_format key_format;
    group_table numbers;
    row_table rows;
    rf_arena arena, scratch;
};

static rf_status take(row_sink *sink, const rf_batch *batch) {
    portion *self = (portion *)sink;
    rf_error *error = self->run->error;
    uint32_t groups[BATCH_ROWS];
    arena_reset(&self->scratch);
    if (self->layout->partition_key_count > 0) {
        RF_TRY(group_table_reserve(&self->numbers, batch->count, error));
        group_table_insert(&self->numbers, partition_keys(&self->scratch, self->layout, batch),
                           batch->count, groups);
    } else {
        memset(groups, 0, batch->count * sizeof *groups);
    }
    rf_vector *columns = ARENA_ARRAY(&self->scratch, rf_vector, self->delivered_count + 1);
    memcpy(columns, batch->columns, self->delivered_count * sizeof *columns);
    int64_t numbers[BATCH_ROWS];
    for (size_t i = 0; i < batch->count; i++)
        numbers[i] = groups[i];
    columns[self->delivered_count] = (rf_vector){type_of(RF_BIGINT), numbers, NULL};
    RF_TRY(row_table_reserve(&self->rows, batch->count, error));
    row_table_append(&self->rows, &(rf_batch){columns, self->delivered_count + 1, batch->count, 0});
    return budget_require(self->run->budget, 0, "a part of OVER's rows", error);
}

portion *portion_new(execution *run, const over_layout *layout, const rf_column *columns,
                     size_t column_count, const size_t *picked, size_t picked_count) {
    portion *self = NEW(portion);
    *self = (portion){{.push = take}, run, layout, .delivered_count = column_count};
    rf_arena *arena = &self->arena;
    self->columns = ARENA_ARRAY(arena, rf_column, column_count + 1);
    memcpy(self->columns, columns, column_count * sizeof *columns);
    self->columns[column_count] = (rf_column){"", type_of(RF_BIGINT)};
    size_t key_count = 1 + layout->order.key_count - layout->partition_key_count;
    sort_key *keys = ARENA_ARRAY(arena, sort_key, key_count);
    self->order = (plan_sort){keys, key_count, NO_LIMIT};
    self->is_read = ARENA_ARRAY(arena, bool, column_count + 1);
    for (size_t i = 0; i < key_count; i++) {
        keys[i] = i ? layout->order.keys[layout->partition_key_count + i - 1]
                    : (sort_key){.column = column_count};
        self->is_read[keys[i].column] |= i == 0 || layout->needs_peers;
    }
    for (size_t i = 0; i < picked_count; i++)
        self->is_read[picked[i]] = true;
    for (const call_layout *call = layout->calls; call < layout->calls + layout->call_count; call++)
        for (size_t i = 0; i < call->call->operand_count; i++)
            if (call->operands[i].column != NO_COLUMN)
                self->is_read[call->operands[i].column] = true;
    self->key_format = partition_key_format(arena, layout);
    self->numbers = group_table_new(&self->key_format, 0);
    self->rows = row_table_new(self->columns, column_count + 1);
    return self;
}

void portion_free(portion *self) {
    group_table_release(&self->numbers);
    row_table_release(&self->rows);
    arena_release(&self->arena);
    arena_release(&self->scratch);
    memory_free(self);
}

rf_status portion_run(portion *self, shuffle *delivered, call_runner *calls) {
    rf_error *error = self->run->error;
    row_table_clear(&self->rows);
    group_table_clear(&self->numbers);
    RF_TRY(shuffle_push_rows(delivered, self->columns, self->delivered_count, &self->sink));
    rf_batch rows = row_table_rows(&self->rows);
    if (rows.count == 0)
        return RF_OK;
    RF_TRY(budget_make_room(self->run->budget, rows.count * SORT_BYTES_PER_ROW));
    uint32_t *sorted = rows_sort(&self->order, &rows);
    if (!sorted)
        return memory_refused(error);
    arena_reset(&self->scratch);
    rf_vector *columns = ARENA_ARRAY(&self->scratch, rf_vector, rows.column_count);
    for (size_t i = 0; i < rows.column_count; i++)
        if (self->is_read[i])
            columns[i] = vector_gather(&self->scratch, &rows.columns[i], sorted, rows.count);
    memory_free(sorted);
    rows.columns = columns;
    plan_sort marked = {self->order.keys, self->layout->needs_peers ? self->order.key_count : 1, 0};
    uint8_t *marks = arena_allocate(&self->scratch, rows.count);
    mark_rows(&marked, 1, &rows, 0, &rows, 1, rows.count - 1, marks + 1);
    segment whole = segment_of_rows(&rows, marks);
    call_runner_start(calls, &whole);
    return call_runner_finish(calls, 0);
}
