// Each partition of the shuffle is a range of one rank's rows, so they arrive a range at a time.
#include "runtime/over/result_return.h"

#include "runtime/shuffle/rows.h"
#include "runtime/shuffle/staging.h"
#include "runtime/sort/local_sort.h"
#include "udaf/base/memory.h"

enum { LEAST_RANGE_BITS = 16, MOST_PARTITIONS = 512 };

struct placed_column {
    rf_bytes values, nulls;
};

struct result_return {
    row_sink sink;
    execution *run;
    page_store *store;
    row_sink *out;
    rf_column *columns;
    size_t column_count;
    unsigned range_bits;
    shuffle *results;
    staging staged;
    // Results of a fixed size go straight to their places in these, and others are sorted.
    struct placed_column *placed;
    size_t placed_count;
    local_sort *arrived;
    uint64_t next_id;
    size_t page, row; // the next to be pushed
    rf_arena scratch;
};

typedef struct {
    row_sink sink;
    result_return *owner;
} inner_sink;

static rf_status take(row_sink *sink, const rf_batch *batch) {
    result_return *self = (result_return *)sink;
    const uint64_t *ids = batch->columns[0].values, per_rank = (uint64_t)row_id(1, 0);
    uint32_t partitions[BATCH_ROWS], rank_count = (uint32_t)self->run->ranks->size;
    for (size_t i = 0; i < batch->count; i++)
        partitions[i] = (uint32_t)(ids[i] % per_rank >> self->range_bits) * rank_count +
                        (uint32_t)(ids[i] / per_rank);
    rf_batch rows = *batch;
    rows.position = 0;
    return staging_add(&self->staged, &rows, partitions);
}

result_return *result_return_new(page_store *store, row_sink *out) {
    const over_layout *layout = store->layout;
    execution *run = store->run;
    result_return *self = NEW(result_return);
    *self =
        (result_return){{.push = take}, run, store, out, .column_count = 1 + layout->call_count};
    self->columns = NEW_ARRAY(rf_column, self->column_count);
    self->columns[0] = (rf_column){"", type_of(RF_BIGINT)};
    memcpy(self->columns + 1, layout->results, layout->call_count * sizeof *self->columns);
    uint64_t most_rows = store->pages.amount, rank_count = (uint64_t)run->ranks->size;
    comm_all_combine(run->ranks, COMBINE_MAX, &most_rows, 1);
    for (self->range_bits = LEAST_RANGE_BITS;
         (most_rows >> self->range_bits) * rank_count > MOST_PARTITIONS;)
        self->range_bits++;
    self->results = shuffle_new(run, ((most_rows >> self->range_bits) + 1) * rank_count);
    self->staged = staging_new(self->results, self->columns, self->column_count);
    self->next_id = (uint64_t)row_id(run->ranks->rank, 0);
    size_t row_size = 0;
    bool has_contents = false;
    for (const rf_column *result = layout->results; result < layout->results + layout->call_count;
         result++) {
        row_size += type_width(result->type) + 1;
        has_contents |= type_has_contents(result->type);
    }
    if (!has_contents && row_size << self->range_bits <= budget_buffer_bytes())
        self->placed = NEW_ARRAY(struct placed_column, self->column_count);
    return self;
}

void result_return_free(result_return *self) {
    if (!self)
        return;
    staging_release(&self->staged);
    shuffle_free(self->results);
    arena_release(&self->scratch);
    for (size_t i = 0; self->placed && i < self->column_count; i++) {
        bytes_release(&self->placed[i].values);
        bytes_release(&self->placed[i].nulls);
    }
    memory_free(self->placed);
    memory_free(self->columns);
    memory_free(self);
}

row_sink *result_return_sink(result_return *self) { return &self->sink; }

static rf_status push_beside_rows(row_sink *sink, const rf_batch *results) {
    result_return *self = ((inner_sink *)sink)->owner;
    rf_batch without_ids = {results->columns + 1, results->column_count - 1, results->count, 0};
    for (size_t done = 0, count; done < results->count; done += count) {
        size_t page_rows = self->store->pages.records[self->page].amount;
        count = MIN(page_rows - self->row, results->count - done);
        arena_reset(&self->scratch);
        rf_batch part = batch_slice(&self->scratch, &without_ids, done, count);
        RF_TRY(page_store_push_beside(self->store, self->page, self->row, &part, self->out));
        self->row = (self->row + count) % page_rows;
        self->page += self->row == 0;
    }
    return RF_OK;
}

static rf_status take_arrived(row_sink *sink, const rf_batch *batch) {
    return local_sort_add(((inner_sink *)sink)->owner->arrived, batch);
}

static rf_vector placed_vector(result_return *self, size_t column) {
    struct placed_column *placed = &self->placed[column];
    const rf_type *type = self->columns[column].type;
    return (rf_vector){type, bytes_reserve(&placed->values, self->placed_count * type_width(type)),
                       (uint8_t *)bytes_reserve(&placed->nulls, self->placed_count)};
}

static rf_status place(row_sink *sink, const rf_batch *batch) {
    result_return *self = ((inner_sink *)sink)->owner;
    const uint64_t *ids = batch->columns[0].values, first = self->next_id;
    uint32_t places[BATCH_ROWS], last = 0;
    for (size_t i = 0; i < batch->count; i++) {
        places[i] = (uint32_t)(ids[i] - first);
        last = MAX(last, places[i]);
    }
    self->placed_count = MAX(self->placed_count, (size_t)last + 1);
    for (size_t i = 1; i < self->column_count; i++) {
        rf_vector all = placed_vector(self, i);
        vector_scatter(&all, &batch->columns[i], places, batch->count);
    }
    return RF_OK;
}

static rf_status push_placed(result_return *self) {
    inner_sink arriving = {{.push = place}, self};
    self->placed_count = 0;
    RF_TRY(shuffle_push_rows(self->results, self->columns, self->column_count, &arriving.sink));
    rf_vector *columns = NEW_ARRAY(rf_vector, self->column_count);
    for (size_t i = 1; i < self->column_count; i++)
        columns[i] = placed_vector(self, i);
    rf_status status = push_beside_rows(
        &arriving.sink, &(rf_batch){columns, self->column_count, self->placed_count, 0});
    memory_free(columns);
    self->next_id += self->placed_count;
    return status;
}

static rf_status push_sorted(result_return *self) {
    static const sort_key id_key = {0};
    static const plan_sort by_id = {&id_key, 1, NO_LIMIT};
    inner_sink arriving = {{.push = take_arrived}, self},
               sorted = {{.push = push_beside_rows}, self};
    self->arrived = local_sort_new(self->run, self->columns, self->column_count, &by_id);
    rf_status status =
        shuffle_push_rows(self->results, self->columns, self->column_count, &arriving.sink);
    if (status == RF_OK)
        status = local_sort_drain(self->arrived, NO_LIMIT, self->column_count, &sorted.sink);
    local_sort_free(self->arrived);
    return status;
}

// A failure of what takes the rows waits for the end, since a LIMIT may not need them.
rf_status result_return_finish(result_return *self, rf_status status) {
    rf_status pushed = RF_OK;
    rf_error failure;
    if (status == RF_OK)
        status = staging_flush(&self->staged);
    while (shuffle_deliver(&self->results, 1, &status))
        if (pushed == RF_OK &&
            (pushed = self->placed ? push_placed(self) : push_sorted(self)) == RF_FAILED)
            failure = *self->run->error;
    if (status == RF_OK && pushed == RF_FAILED)
        *self->run->error = failure;
    return status == RF_OK ? pushed : status;
}
