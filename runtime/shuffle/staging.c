#include "runtime/shuffle/staging.h"

// A core's cache holds as much.
size_t staging_bytes(void) { return MIN(512 * KIB, budget_batch_bytes()); }

staging staging_new(shuffle *out, const rf_column *columns, size_t column_count) {
    return (staging){out, .rows = row_table_new(columns, column_count)};
}

void staging_release(staging *self) {
    row_table_release(&self->rows);
    bytes_release(&self->partitions);
    bytes_release(&self->record);
    arena_release(&self->lists);
    arena_release(&self->scratch);
}

rf_status staging_flush(staging *self) {
    rf_batch rows = row_table_rows(&self->rows);
    size_t count = shuffle_partition_count(self->out);
    arena_reset(&self->lists);
    uint32_t *starts = ARENA_ARRAY(&self->lists, uint32_t, count + 2);
    uint32_t *order = arena_allocate(&self->lists, rows.count * sizeof *order);
    list_by_partition((const uint32_t *)self->partitions.data, rows.count, count, starts, order);
    rows.position = self->position;
    for (size_t index = 0; index < count; index++) {
        for (size_t first = starts[index]; first < starts[index + 1]; first += BATCH_ROWS) {
            arena_reset(&self->scratch);
            rf_batch part = batch_gather(&self->scratch, &rows, order + first,
                                         MIN(starts[index + 1] - first, BATCH_ROWS));
            self->record.size = 0;
            batch_write_narrow(&self->record, &part);
            RF_TRY(shuffle_add(self->out, index, self->position, bytes_text(&self->record)));
        }
    }
    row_table_clear(&self->rows);
    self->partitions.size = 0;
    return RF_OK;
}

rf_status staging_add(staging *self, const rf_batch *rows, const uint32_t *partitions) {
    size_t size = arena_used(&self->rows.contents);
    for (size_t i = 0; i < self->rows.column_count; i++)
        size += self->rows.count * type_width(self->rows.columns[i].type);
    if (rows->position != self->position || size >= staging_bytes())
        RF_TRY(staging_flush(self));
    self->position = rows->position;
    row_table_append(&self->rows, rows);
    bytes_append(&self->partitions, partitions, rows->count * sizeof *partitions);
    return RF_OK;
}
