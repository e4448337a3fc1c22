// On several ranks, sampled rows cut the order into a range for each rank; rows travel to theirs in
// bounded rounds and are sorted there. Two more keys, a row's position and its arrival, keep ties
// in input order wherever they end up.
#include "runtime/sort/sorter.h"

#include "runtime/operators/operators.h"
#include "runtime/operators/relay.h"
#include "runtime/sort/key_order.h"
#include "runtime/sort/local_sort.h"
#include "runtime/store/backlog.h"
#include "runtime/store/row_table.h"
#include "udaf/base/memory.h"

#define ROUND_BYTES (4 * MIB)
enum {
    ARRIVAL_BITS = 40, // below the rank, in a row's arrival
    ROOT_SORTS_UP_TO = 65536,
    SAMPLES_PER_RANK = 256,
    MAX_SAMPLES = 65536,
};

struct sorter {
    row_sink sink;
    execution *run;
    rf_arena arena, scratch;
    rf_column *columns; // with the tie keys, on several ranks
    size_t column_count, visible_count;
    plan_sort order, routing; // the latter has the keys that decide a row's rank
    local_sort *local;        // NULL while rows go straight to `unsent`
    backlog unsent;
    uint64_t arrivals;
    row_table splitters; // rank r + 1 gets the rows from splitter r on
};

// A sink that the local sort drains into.
typedef struct {
    row_sink sink;
    sorter *owner;
} drain;

rf_batch batch_with_input_order(rf_arena *arena, const rf_batch *batch, int rank,
                                uint64_t *arrivals) {
    rf_value position = {.bigint = (int64_t)(batch->position ^ (UINT64_C(1) << 63))};
    rf_vector ties[INPUT_ORDER_KEYS] = {
        vector_repeat(arena, type_of(RF_BIGINT), &position, batch->count),
        vector_new(arena, type_of(RF_BIGINT), batch->count)};
    uint64_t first = ((uint64_t)rank << ARRIVAL_BITS) + *arrivals;
    for (size_t i = 0; i < batch->count; i++)
        ((uint64_t *)ties[1].values)[i] = first + i;
    *arrivals += batch->count;
    return batch_beside(arena, batch, &(rf_batch){.columns = ties, .column_count = COUNT_OF(ties)});
}

static rf_status take(row_sink *sink, const rf_batch *batch) {
    sorter *self = (sorter *)sink;
    run_phase before = stats_enter(self->run->stats, PHASE_SORT);
    arena_reset(&self->scratch);
    rf_batch rows = *batch;
    if (self->run->ranks->size > 1)
        rows =
            batch_with_input_order(&self->scratch, batch, self->run->ranks->rank, &self->arrivals);
    rf_status status = self->local ? local_sort_add(self->local, &rows)
                                   : backlog_add_batch(&self->unsent, &rows, self->run->error);
    stats_enter(self->run->stats, before);
    return status;
}

static rf_status drain_to_unsent(row_sink *sink, const rf_batch *batch) {
    sorter *self = ((drain *)sink)->owner;
    return backlog_add_batch(&self->unsent, batch, self->run->error);
}

static rf_status read_unsent(sorter *self, size_t index, rf_batch *batch) {
    arena_reset(&self->scratch);
    return backlog_batch(&self->unsent, index, self->columns, self->column_count, batch,
                         self->run->error);
}

static rf_batch read_sent(sorter *self, rf_cursor *in) {
    arena_reset(&self->scratch);
    return batch_read(in, &self->scratch, self->columns, self->column_count);
}

// ---- Choosing splitters ----

static rf_status write_samples(sorter *self, uint64_t step, rf_bytes *samples) {
    uint64_t next = step / 2, start = 0;
    for (size_t i = 0; i < self->unsent.count; start += self->unsent.records[i++].amount) {
        uint32_t rows[BATCH_ROWS];
        size_t count = 0;
        for (; next < start + self->unsent.records[i].amount; next += step)
            rows[count++] = (uint32_t)(next - start);
        if (count == 0)
            continue;
        rf_batch batch;
        RF_TRY(read_unsent(self, i, &batch));
        batch = batch_gather(&self->scratch, &batch, rows, count);
        batch_write(samples, &batch);
    }
    return RF_OK;
}

static void load_batches(sorter *self, const rf_bytes *batches, row_table *table) {
    for (rf_cursor in = cursor_over(bytes_text(batches)); in.left > 0;) {
        rf_batch batch = read_sent(self, &in);
        row_table_append(table, &batch);
    }
}

// Replaces the samples with those that cut them into equal parts.
static void pick_splitters(sorter *self, rf_bytes *samples) {
    row_table table = row_table_new(self->columns, self->column_count);
    load_batches(self, samples, &table);
    rf_batch rows = row_table_rows(&table);
    uint32_t *sorted = rows_sort(&self->order, &rows);
    size_t parts = (size_t)self->run->ranks->size;
    samples->size = 0;
    for (size_t part = 1; part < parts && rows.count > 0; part++) {
        rf_batch splitter =
            batch_slice(&self->scratch, &rows, sorted[part * rows.count / parts], 1);
        batch_write(samples, &splitter);
    }
    memory_free(sorted);
    row_table_release(&table);
}

COLLECTIVE static rf_status choose_splitters(sorter *self, uint64_t total_rows) {
    rank_group *ranks = self->run->ranks;
    uint64_t wanted = MIN((uint64_t)ranks->size * SAMPLES_PER_RANK, MAX_SAMPLES);
    rf_bytes mine = {0}, all = {0};
    rf_status status = write_samples(self, total_rows / wanted, &mine);
    comm_gather(ranks, bytes_text(&mine), &all, NULL);
    if (comm_is_root(ranks))
        pick_splitters(self, &all);
    comm_broadcast(ranks, 0, &all);
    load_batches(self, &all, &self->splitters);
    bytes_release(&mine);
    bytes_release(&all);
    return status;
}

// ---- Sending rows to their ranks ----

// Splits the rows at the middle one of the ranks from `first` to `last`, and so on down.
static void route(sorter *self, const rf_batch *batch, size_t first, size_t last,
                  rf_bytes *outgoing) {
    if (batch->count == 0)
        return;
    if (first == last) {
        batch_write(&outgoing[first], batch);
        return;
    }
    size_t middle = first + (last - first) / 2;
    rf_batch splitters = row_table_rows(&self->splitters);
    uint32_t *rows = arena_allocate(&self->scratch, batch->count * sizeof *rows);
    size_t before = rows_before(&self->routing, batch, &splitters, middle, rows);
    rf_batch part = batch_gather(&self->scratch, batch, rows, before);
    route(self, &part, first, middle, outgoing);

    rf_vector is_after = vector_repeat(&self->scratch, type_of(RF_BOOLEAN),
                                       &(rf_value){.boolean = true}, batch->count);
    for (size_t i = 0; i < before; i++)
        ((bool *)is_after.values)[rows[i]] = false;
    part =
        batch_gather(&self->scratch, batch, rows, vector_true_rows(&is_after, batch->count, rows));
    route(self, &part, middle + 1, last, outgoing);
}

typedef struct {
    rf_bytes *outgoing, incoming;
    rf_text *parts;
    uint64_t *sizes;
    size_t next_record;
    uint64_t received_rows;
} shuffle;

COLLECTIVE static rf_status exchange_round(sorter *self, shuffle *state, rf_status status) {
    rank_group *ranks = self->run->ranks;
    // All ranks may have their rows for the same one, as when each reads a sorted file.
    size_t budget = MIN(ROUND_BYTES, memory_limit() / 4 / (size_t)MAX(ranks->size, 8));
    for (size_t size = 0;
         status == RF_OK && size < budget && state->next_record < self->unsent.count;
         size += self->unsent.records[state->next_record++].place.size) {
        rf_batch batch;
        backlog_forget_before(&self->unsent, state->next_record);
        status = read_unsent(self, state->next_record, &batch);
        if (status == RF_OK)
            route(self, &batch, 0, self->splitters.count, state->outgoing);
    }
    for (int rank = 0; rank < ranks->size; rank++) {
        state->parts[rank] = bytes_text(&state->outgoing[rank]);
        state->outgoing[rank].size = 0;
    }
    state->incoming.size = 0;
    stats_enter(self->run->stats, PHASE_SEND);
    comm_exchange(ranks, state->parts, &state->incoming, state->sizes);
    self->run->stats->bytes[PHASE_SEND] += state->incoming.size;
    stats_enter(self->run->stats, PHASE_SORT);
    for (rf_cursor in = cursor_over(bytes_text(&state->incoming));
         status == RF_OK && in.left > 0;) {
        rf_batch batch = read_sent(self, &in);
        state->received_rows += batch.count;
        status = local_sort_add(self->local, &batch);
    }
    return status;
}

// Moves all rows into the local sort of their rank, and gives the number of rows on earlier ranks.
COLLECTIVE static rf_status distribute(sorter *self, uint64_t *rows_earlier) {
    rank_group *ranks = self->run->ranks;
    rf_status status = RF_OK;
    if (self->local) {
        drain first_rows = {{.push = drain_to_unsent}, self};
        status =
            local_sort_drain(self->local, self->order.keep, self->column_count, &first_rows.sink);
        local_sort_free(self->local);
    }
    self->local = local_sort_new(self->run, self->columns, self->column_count, &self->order);
    uint64_t total_rows = self->unsent.amount;
    comm_all_combine(ranks, COMBINE_SUM, &total_rows, 1);
    if (total_rows > ROOT_SORTS_UP_TO && self->routing.key_count > 0) {
        status = comm_agree(ranks, status, self->run->error);
        status = status == RF_OK ? choose_splitters(self, total_rows) : status;
    }
    size_t size = (size_t)ranks->size;
    shuffle state = {.outgoing = ARENA_ARRAY(&self->arena, rf_bytes, size),
                     .parts = ARENA_ARRAY(&self->arena, rf_text, size),
                     .sizes = ARENA_ARRAY(&self->arena, uint64_t, size)};
    for (uint64_t has_more = total_rows; has_more;) {
        status = exchange_round(self, &state, status);
        has_more = status == RF_OK && state.next_record < self->unsent.count;
        comm_all_combine(ranks, COMBINE_MAX, &has_more, 1);
    }
    for (size_t rank = 0; rank < size; rank++)
        bytes_release(&state.outgoing[rank]);
    bytes_release(&state.incoming);
    backlog_release(&self->unsent);
    *rows_earlier = comm_sum_before(ranks, state.received_rows);
    return comm_agree(ranks, status, self->run->error);
}

rf_status sorter_finish(sorter *sorter, row_sink *out) {
    execution *run = sorter->run;
    run_phase before = stats_enter(run->stats, PHASE_SORT);
    uint64_t keep = sorter->order.keep, earlier = 0;
    rf_status status = run->ranks->size > 1 ? distribute(sorter, &earlier) : RF_OK;
    if (status == RF_OK) {
        status =
            local_sort_drain(sorter->local, keep - MIN(keep, earlier), sorter->visible_count, out);
        status = sink_agree(run, out, status);
    }
    stats_enter(run->stats, before);
    return status;
}

sorter *sorter_new(execution *run, const rf_column *columns, size_t column_count,
                   const plan_sort *order) {
    sorter *self = NEW(sorter);
    size_t tie_keys = run->ranks->size > 1 ? INPUT_ORDER_KEYS : 0;
    self->sink.push = take;
    self->run = run;
    self->visible_count = column_count;
    self->column_count = column_count + tie_keys;
    self->columns = ARENA_ARRAY(&self->arena, rf_column, self->column_count);
    for (size_t i = 0; i < self->column_count; i++)
        self->columns[i] = i < column_count ? columns[i] : (rf_column){"", type_of(RF_BIGINT)};
    sort_key *keys = ARENA_ARRAY(&self->arena, sort_key, order->key_count + INPUT_ORDER_KEYS);
    self->order = (plan_sort){keys, order->key_count + tie_keys, order->keep};
    for (size_t i = 0; i < self->order.key_count; i++)
        keys[i] = i < order->key_count ? order->keys[i]
                                       : (sort_key){.column = column_count + i - order->key_count};
    self->routing = self->order;
    self->unsent.store.temp_folder = run->settings->temp_folder;
    self->splitters = row_table_new(self->columns, self->column_count);
    if (tie_keys == 0 || order->keep != NO_LIMIT)
        self->local = local_sort_new(run, self->columns, self->column_count, &self->order);
    return self;
}

void sorter_free(sorter *sorter) {
    if (!sorter)
        return;
    local_sort_free(sorter->local);
    backlog_release(&sorter->unsent);
    row_table_release(&sorter->splitters);
    arena_release(&sorter->arena);
    arena_release(&sorter->scratch);
    memory_free(sorter);
}

void sorter_keep_together(sorter *sorter, size_t key_count) {
    sorter->routing.key_count = key_count;
}

row_sink *sorter_sink(sorter *sorter) { return &sorter->sink; }

rf_status sort_run(execution *run, const plan *node, row_sink *out) {
    sorter *sort = sorter_new(run, node->columns, node->column_count, &node->sort);
    rf_status status = plan_run(run, node->children[0], sorter_sink(sort));
    if (status == RF_OK)
        status = sorter_finish(sort, out);
    sorter_free(sort);
    return status;
}
