// A hash table tells the repeats while it fits. After that, rows are numbered and sorted by value,
// which leaves the first of each in front, and those are sorted back by number.
#include "runtime/aggregate/repeats.h"

#include "runtime/operators/relay.h"
#include "runtime/sort/key_order.h"
#include "runtime/sort/local_sort.h"
#include "udaf/base/memory.h"

// The number of a row that was pushed before the table was given up.
enum { ALREADY_PUSHED = -1 };

struct repeat_filter {
    row_sink sorted_rows;
    execution *run;
    rf_column *columns; // then the row's number
    size_t width;       // without the number
    row_format format;
    group_table seen;
    plan_sort value_order, number_order;
    local_sort *by_value, *by_number; // NULL while the table fits
    int64_t next_number;
    rf_batch last_row; // of those sorted by value
    rf_arena arena, scratch, last_row_memory;
};

static rf_status keep_first_rows(row_sink *sink, const rf_batch *rows) {
    repeat_filter *self = (repeat_filter *)sink;
    const int64_t *numbers = rows->columns[self->width].values;
    uint32_t kept[BATCH_ROWS];
    size_t count = 0;
    for (uint32_t row = 0; row < rows->count; row++) {
        const rf_batch *before = row > 0 ? rows : &self->last_row;
        kept[count] = row;
        count += numbers[row] != ALREADY_PUSHED &&
                 (before->count == 0 ||
                  rows_compare(&self->value_order, rows, row, before, row > 0 ? row - 1 : 0) != 0);
    }
    arena_reset(&self->scratch);
    arena_reset(&self->last_row_memory);
    rf_batch last = batch_slice(&self->scratch, rows, rows->count - 1, 1);
    self->last_row = batch_copy(&self->last_row_memory, &last);
    rf_batch first_rows = batch_gather(&self->scratch, rows, kept, count);
    return local_sort_add(self->by_number, &first_rows);
}

repeat_filter *repeat_filter_new(execution *run, const rf_call *call) {
    repeat_filter *self = NEW(repeat_filter);
    size_t width = call->argument_count + 1;
    *self = (repeat_filter){.sorted_rows.push = keep_first_rows, .run = run, .width = width};
    self->columns = ARENA_ARRAY(&self->arena, rf_column, width + 1);
    const rf_type **types = ARENA_ARRAY(&self->arena, const rf_type *, width + 1);
    sort_key *keys = ARENA_ARRAY(&self->arena, sort_key, width + 1);
    for (size_t i = 0; i <= width; i++) {
        types[i] = i == 0 || i == width ? type_of(RF_BIGINT) : call->argument_types[i - 1];
        self->columns[i] = (rf_column){"", types[i]};
        keys[i].column = i;
    }
    self->format = row_format_new(&self->arena, types, width, true);
    self->seen = group_table_new(&self->format, 0);
    self->value_order = (plan_sort){keys, width, NO_LIMIT};
    self->number_order = (plan_sort){keys + width, 1, NO_LIMIT};
    return self;
}

void repeat_filter_free(repeat_filter *self) {
    if (!self)
        return;
    group_table_release(&self->seen);
    local_sort_free(self->by_value);
    local_sort_free(self->by_number);
    arena_release(&self->last_row_memory);
    arena_release(&self->scratch);
    arena_release(&self->arena);
    memory_free(self);
}

static rf_status hold_back(repeat_filter *self, const rf_batch *rows, bool is_pushed) {
    rf_vector numbers = vector_new(&self->scratch, type_of(RF_BIGINT), rows->count);
    for (size_t row = 0; row < rows->count; row++)
        ((int64_t *)numbers.values)[row] = is_pushed ? ALREADY_PUSHED : self->next_number++;
    rf_batch numbered =
        batch_beside(&self->scratch, rows, &(rf_batch){.columns = &numbers, .column_count = 1});
    return local_sort_add(self->by_value, &numbered);
}

static rf_status give_up_table(repeat_filter *self) {
    self->by_value = local_sort_new(self->run, self->columns, self->width + 1, &self->value_order);
    self->by_number =
        local_sort_new(self->run, self->columns, self->width + 1, &self->number_order);
    for (size_t first = 0; first < self->seen.rows.count;) {
        arena_reset(&self->scratch);
        packed_rows packed = packed_slice(&self->seen.rows, first, BATCH_ROWS);
        rf_vector *columns = ARENA_ARRAY(&self->scratch, rf_vector, self->width);
        unpack_rows(&self->format, &packed, &self->scratch, columns);
        rf_batch rows = {.columns = columns, .column_count = self->width, .count = packed.count};
        first += rows.count = batch_rows_within(&rows, 0, budget_batch_bytes());
        RF_TRY(hold_back(self, &rows, true));
    }
    group_table_release(&self->seen);
    return RF_OK;
}

rf_status repeat_filter_push(repeat_filter *self, const rf_batch *rows, row_sink *out) {
    // The table must be able to double, and leave as much again for the sort that may replace it.
    size_t size = group_table_size(&self->seen);
    if (size > budget_batch_bytes() && budget_room(self->run->budget) < 2 * size)
        RF_TRY(give_up_table(self));
    arena_reset(&self->scratch);
    if (self->by_value)
        return hold_back(self, rows, false);
    uint32_t numbers[BATCH_ROWS], kept[BATCH_ROWS];
    size_t known = self->seen.rows.count, count = 0;
    RF_TRY(group_table_reserve(&self->seen, rows->count, self->run->error));
    group_table_insert(&self->seen, rows->columns, rows->count, numbers);
    for (uint32_t row = 0; row < rows->count; row++)
        if (numbers[row] == known + count)
            kept[count++] = row;
    rf_batch fresh = batch_gather(&self->scratch, rows, kept, count);
    return out->push(out, &fresh);
}

rf_status repeat_filter_finish(repeat_filter *self, row_sink *out) {
    if (!self->by_value)
        return RF_OK;
    RF_TRY(local_sort_drain(self->by_value, NO_LIMIT, self->width + 1, &self->sorted_rows));
    local_sort_free(self->by_value);
    self->by_value = NULL;
    return local_sort_drain(self->by_number, NO_LIMIT, self->width, out);
}
