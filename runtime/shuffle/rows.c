#include "runtime/shuffle/rows.h"

rf_status shuffle_add_rows(shuffle *self, const rf_batch *rows, const uint32_t *partitions) {
    uint32_t count = 0, order[BATCH_ROWS];
    for (size_t row = 0; row < rows->count; row++)
        count = MAX(count, partitions[row] + 1);
    rf_arena arena = {0};
    uint32_t *starts = ARENA_ARRAY(&arena, uint32_t, count + 2);
    list_by_partition(partitions, rows->count, count, starts, order);
    rf_bytes record = {0};
    rf_status status = RF_OK;
    for (size_t index = 0; status == RF_OK && index < count; index++) {
        size_t size = starts[index + 1] - starts[index];
        if (size == 0)
            continue;
        rf_batch part =
            size < rows->count ? batch_gather(&arena, rows, order + starts[index], size) : *rows;
        record.size = 0;
        batch_write(&record, &part);
        status = shuffle_add(self, index, rows->position, bytes_text(&record));
    }
    bytes_release(&record);
    arena_release(&arena);
    return status;
}

rf_status shuffle_add_by_key(shuffle *self, const rf_batch *rows, const row_format *format,
                             const rf_vector *keys) {
    rf_arena arena = {0};
    packed_rows packed = {.stride = 8 * format->words, .count = rows->count};
    packed.data = arena_allocate(&arena, packed.count * packed.stride);
    pack_rows(format, keys, &arena, &packed);
    uint32_t partitions[BATCH_ROWS];
    size_t count = shuffle_partition_count(self);
    for (size_t row = 0; row < rows->count; row++)
        partitions[row] = partition_of_hash(shuffle_hash(format, &packed, row, 0), count);
    arena_release(&arena);
    return shuffle_add_rows(self, rows, partitions);
}

rf_status shuffle_push_rows(shuffle *self, const rf_column *columns, size_t column_count,
                            row_sink *out) {
    rf_arena arena = {0};
    rf_text record;
    rf_status status;
    while ((status = shuffle_read(self, &record)) == RF_OK && record.data) {
        arena_reset(&arena);
        rf_cursor in = cursor_over(record);
        rf_batch rows = batch_read(&in, &arena, columns, column_count);
        if ((status = out->push(out, &rows)) != RF_OK)
            break;
    }
    arena_release(&arena);
    return status;
}
