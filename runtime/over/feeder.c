#include "runtime/over/feeder.h"

#include "udaf/base/context.h"

feeder *feeder_new(execution *run, const call_layout *call) {
    const bound_function *function = call->function;
    feeder *self = NEW(feeder);
    self->run = run;
    self->call = call;
    self->stride = round_up(MAX(function->call.buffer_size, 1), 8);
    self->merges_copies = function->is_plugin && function->function->serialize;
    self->copy = buffer_set_new(self, 1);
    return self;
}

void feeder_free(feeder *self) {
    buffer_set_release(&self->copy);
    bytes_release(&self->copied);
    arena_release(&self->scratch);
    memory_free(self);
}

buffer_set buffer_set_new(const feeder *self, size_t count) {
    return (buffer_set){memory_allocate(count * self->stride + READ_PADDING), buffer_pool_new()};
}

void buffer_set_release(buffer_set *set) {
    buffer_pool_free(set->pool);
    memory_free(set->buffers);
    *set = (buffer_set){0};
}

rf_status feeder_initialize(const feeder *self, buffer_set set, size_t count) {
    memset(set.buffers, 0, count * self->stride);
    return aggregate_initialize(self->call->function, set.pool, set.buffers, self->stride, count,
                                self->run->error);
}

// Keeps the listed rows whose flag is as wanted.
static void keep_listed(feeder *self, const uint8_t *flags, bool wanted) {
    size_t kept = 0;
    for (size_t i = 0; flags && i < self->count; i++) {
        self->listed[kept] = self->listed[i];
        self->groups[kept] = self->groups[i];
        kept += (flags[self->listed[i]] & 1) == wanted;
    }
    if (flags && kept < self->count) {
        self->count = kept;
        self->is_contiguous = false;
    }
}

static void drop_unseen_rows(feeder *self) {
    const operand *operands = self->call->operands;
    const rf_vector *columns = self->rows->page.columns;
    const bound_function *function = self->call->function;
    if (operands[OPERAND_FILTER].column != NO_COLUMN) {
        keep_listed(self, columns[operands[OPERAND_FILTER].column].nulls, false);
        keep_listed(self, columns[operands[OPERAND_FILTER].column].values, true);
    }
    if (function->function->flags & RF_SEES_NULLS)
        return;
    for (size_t i = 0; i < function->call.argument_count; i++) {
        const operand *argument = &operands[OPERAND_ARGUMENTS + i];
        if (argument->column != NO_COLUMN)
            keep_listed(self, columns[argument->column].nulls, false);
        else if (argument->constant.nulls)
            self->count = 0;
    }
}

rf_status feeder_flush(feeder *self) {
    if (self->count == 0)
        return RF_OK;
    drop_unseen_rows(self);
    const bound_function *function = self->call->function;
    const rf_batch *page = &self->rows->page;
    arena_reset(&self->scratch);
    rf_vector *arguments = ARENA_ARRAY(&self->scratch, rf_vector, function->call.argument_count);
    for (size_t i = 0; i < function->call.argument_count; i++) {
        const operand *argument = &self->call->operands[OPERAND_ARGUMENTS + i];
        arguments[i] = self->is_contiguous || argument->column == NO_COLUMN
                           ? operand_from(argument, page, self->listed[0])
                           : vector_gather(&self->scratch, &page->columns[argument->column],
                                           self->listed, self->count);
        vector_drop_unused_nulls(&arguments[i], self->count);
    }
    rf_update_batch batch = {arguments, self->count, self->target.buffers, self->stride,
                             self->is_grouped ? self->groups : NULL};
    self->count = 0;
    RF_TRY(context_check(self->run->error));
    return aggregate_update(function, self->target.pool, &batch, self->run->error);
}

// Makes room in the list for a row, and gives the end of those that can follow it.
static rf_status make_room(feeder *self, uint64_t row, uint64_t *end) {
    segment *rows = self->rows;
    if (self->count == BATCH_ROWS || row < rows->paged.first || row >= rows->paged.end)
        RF_TRY(feeder_flush(self));
    if (self->count == 0)
        RF_TRY(segment_open(rows, row));
    self->is_contiguous =
        self->count == 0 ||
        (self->is_contiguous && self->listed[self->count - 1] + 1 == row - rows->paged.first);
    *end = MIN(rows->paged.end, row + BATCH_ROWS - self->count);
    return RF_OK;
}

static rf_status list_rows(feeder *self, size_t first, const uint64_t *cuts, size_t count) {
    size_t leaf = 0;
    for (uint64_t row = cuts[0], end = 0; row < cuts[count]; row = end) {
        RF_TRY(make_room(self, row, &end));
        end = MIN(end, cuts[count]);
        uint32_t *listed = self->listed + self->count, *groups = self->groups + self->count;
        uint32_t size = (uint32_t)(end - row), offset = (uint32_t)(row - self->rows->paged.first);
        for (uint32_t i = 0; i < size; i++)
            listed[i] = offset + i;
        for (uint32_t i = 0; self->is_grouped && i < size; i++) {
            while (cuts[leaf + 1] <= row + i)
                leaf++;
            groups[i] = (uint32_t)(first + leaf);
        }
        self->count += size;
    }
    return RF_OK;
}

rf_status feeder_list(feeder *self, buffer_set set, size_t first, const uint64_t *cuts,
                      size_t count) {
    self->target = set;
    self->is_grouped = true;
    return list_rows(self, first, cuts, count);
}

rf_status feeder_update(feeder *self, buffer_set into, row_range rows) {
    self->target = into;
    self->is_grouped = false;
    RF_TRY(list_rows(self, 0, (uint64_t[]){rows.first, rows.end}, 1));
    return feeder_flush(self);
}

rf_status feeder_merge_written(feeder *self, buffer_set into, rf_cursor *in) {
    const bound_function *function = self->call->function;
    rf_error *error = self->run->error;
    RF_TRY(aggregate_deserialize(function, self->copy.pool, self->copy.buffers, in, error));
    RF_TRY(
        aggregate_merge(function, into.pool, into.buffers, NULL, self->copy.buffers, 0, 1, error));
    buffer_pool_reset(self->copy.pool);
    return RF_OK;
}

rf_status feeder_merge(feeder *self, buffer_set into, buffer_set from) {
    const bound_function *function = self->call->function;
    rf_error *error = self->run->error;
    if (!self->merges_copies)
        return aggregate_merge(function, into.pool, into.buffers, NULL, from.buffers, 0, 1, error);
    self->copied.size = 0;
    RF_TRY(aggregate_serialize(function, from.pool, from.buffers, &self->copied, error));
    rf_cursor in = cursor_over(bytes_text(&self->copied));
    return feeder_merge_written(self, into, &in);
}
