#include "runtime/over/numbered_rows.h"

#include "runtime/over/marks.h"
#include "runtime/shuffle/shuffle.h"
#include "udaf/base/memory.h"

numbered_rows numbered_rows_new(execution *run, const over_layout *layout, const rf_column *columns,
                                size_t column_count, const size_t *more, size_t more_count) {
    numbered_rows self = {run, column_count, .kept = NEW_ARRAY(size_t, column_count)};
    bool *is_read = ARENA_ARRAY(&self.lists, bool, column_count);
    for (size_t i = 0; i < more_count; i++)
        is_read[more[i]] = true;
    for (const call_layout *call = layout->calls; call < layout->calls + layout->call_count; call++)
        for (size_t i = 0; i < call->call->operand_count; i++)
            if (call->operands[i].column != NO_COLUMN)
                is_read[call->operands[i].column] = true;
    rf_column *kept_columns = ARENA_ARRAY(&self.lists, rf_column, column_count);
    size_t kept_count = 0;
    for (size_t i = 0; i < column_count; kept_count += is_read[i++]) {
        self.kept[kept_count] = i;
        kept_columns[kept_count] = columns[i];
    }
    self.rows = row_table_new(kept_columns, kept_count);
    return self;
}

void numbered_rows_release(numbered_rows *self) {
    memory_free(self->kept);
    row_table_release(&self->rows);
    bytes_release(&self->numbers);
    arena_release(&self->lists);
    arena_release(&self->gathered);
}

void numbered_rows_clear(numbered_rows *self) {
    row_table_clear(&self->rows);
    self->numbers.size = 0;
}

rf_status numbered_rows_add(numbered_rows *self, const rf_batch *batch, const uint32_t *numbers) {
    rf_error *error = self->run->error;
    if (!bytes_try_reserve(&self->numbers, batch->count * sizeof *numbers))
        return memory_refused(error);
    RF_TRY(row_table_reserve(&self->rows, batch->count, error));
    bytes_append(&self->numbers, numbers, batch->count * sizeof *numbers);
    rf_vector columns[self->rows.column_count + 1];
    for (size_t i = 0; i < self->rows.column_count; i++)
        columns[i] = batch->columns[self->kept[i]];
    row_table_append(&self->rows, &(rf_batch){columns, self->rows.column_count, batch->count, 0});
    // Listing and gathering them takes about as much again.
    size_t more = row_table_size(&self->rows) + self->numbers.size;
    return budget_require(self->run->budget,
                          more - MIN(more, self->gathered.size + self->lists.size),
                          "a part of OVER's rows", error);
}

rf_batch numbered_rows_gather(numbered_rows *self, const uint32_t *listed, size_t count) {
    arena_reset(&self->gathered);
    rf_vector *columns = ARENA_ARRAY(&self->gathered, rf_vector, self->column_count);
    for (size_t i = 0; i < self->rows.column_count; i++)
        columns[self->kept[i]] =
            vector_gather(&self->gathered, &self->rows.columns[i], listed, count);
    return (rf_batch){columns, self->column_count, count, 0};
}

rf_batch numbered_rows_list(numbered_rows *self, size_t partition_count) {
    size_t count = self->rows.count;
    arena_reset(&self->lists);
    self->partition_count = partition_count;
    self->starts = ARENA_ARRAY(&self->lists, uint32_t, partition_count + 2);
    self->listed = arena_allocate(&self->lists, count * sizeof *self->listed);
    list_by_partition((const uint32_t *)self->numbers.data, count, partition_count, self->starts,
                      self->listed);
    return numbered_rows_gather(self, self->listed, count);
}

void numbered_rows_mark(const numbered_rows *self, uint8_t *marks) {
    for (size_t i = 0; i < self->partition_count; i++)
        marks[self->starts[i]] = MARK_PARTITION;
}

void numbered_rows_keep_last(numbered_rows *self, uint64_t count) {
    uint32_t *numbers = (uint32_t *)self->numbers.data, kept = 0;
    for (uint32_t number = 0; number < self->partition_count; number++) {
        uint32_t end = self->starts[number + 1];
        for (uint32_t i = end - (uint32_t)MIN(count, end - self->starts[number]); i < end; i++) {
            self->listed[kept] = self->listed[i];
            numbers[kept++] = number;
        }
    }
    self->numbers.size = kept * sizeof *numbers;
    arena_reset(&self->gathered);
    rf_batch rows = row_table_rows(&self->rows);
    rows = batch_gather(&self->gathered, &rows, self->listed, kept);
    rows = batch_copy(&self->gathered, &rows);
    row_table_clear(&self->rows);
    row_table_append(&self->rows, &rows);
}
