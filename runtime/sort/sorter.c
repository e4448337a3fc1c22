// On several ranks, rows are shuffled by range and sorted by their owners. They arrive in input
// order, which ties then keep.
#include "runtime/sort/sorter.h"

#include "runtime/operators/operators.h"
#include "runtime/shuffle/rows.h"
#include "runtime/sort/local_sort.h"
#include "runtime/sort/ranges.h"
#include "udaf/base/memory.h"

struct sorter {
    row_sink sink;
    execution *run;
    rf_arena arena, scratch;
    // Where each rank first picks its best rows, they lose their order. More columns then hold it.
    rf_column *columns;
    size_t column_count, visible_count;
    plan_sort order;
    size_t together_keys; // SIZE_MAX if any rows may be parted
    local_sort *local;    // NULL while rows go straight to `unsent`
    backlog unsent;
    uint64_t arrivals; // the rows taken so far; after the shuffle, those delivered
};

typedef struct {
    row_sink sink;
    sorter *owner;
} inner_sink;

static rf_status take(row_sink *sink, const rf_batch *batch) {
    sorter *self = (sorter *)sink;
    run_phase before = stats_enter(self->run->stats, PHASE_SORT);
    arena_reset(&self->scratch);
    rf_batch rows = *batch;
    if (self->column_count > self->visible_count)
        rows =
            batch_with_input_order(&self->scratch, batch, self->run->ranks->rank, &self->arrivals);
    rf_status status = self->local ? local_sort_add(self->local, &rows)
                                   : backlog_add_batch(&self->unsent, &rows, self->run->error);
    stats_enter(self->run->stats, before);
    return status;
}

static rf_status take_best(row_sink *sink, const rf_batch *batch) {
    sorter *self = ((inner_sink *)sink)->owner;
    return backlog_add_batch(&self->unsent, batch, self->run->error);
}

static rf_status take_delivered(row_sink *sink, const rf_batch *batch) {
    sorter *self = ((inner_sink *)sink)->owner;
    self->arrivals += batch->count;
    return local_sort_add(self->local, batch);
}

// Frees the shuffle after its last turn, since the sort may need the memory.
static rf_status take_turn(sorter *self, shuffle **rows) {
    local_sort_free(self->local);
    self->local = local_sort_new(self->run, self->columns, self->column_count, &self->order);
    inner_sink delivered = {{.push = take_delivered}, self};
    RF_TRY(shuffle_push_rows(*rows, self->columns, self->column_count, &delivered.sink));
    if (!shuffle_next_turn(*rows)) {
        shuffle_free(*rows);
        *rows = NULL;
    }
    return RF_OK;
}

COLLECTIVE static rf_status sort_delivered(sorter *self, shuffle **rows, row_sink *out) {
    self->arrivals = 0;
    rf_status status = take_turn(self, rows);
    uint64_t keep = self->order.keep;
    if (keep != NO_LIMIT) {
        uint64_t earlier = comm_sum_before(self->run->ranks, self->arrivals);
        keep -= MIN(keep, earlier);
    }
    while (status == RF_OK &&
           (status = local_sort_drain(self->local, keep, self->visible_count, out)) == RF_OK &&
           *rows)
        status = take_turn(self, rows);
    return sink_agree(self->run, out, status);
}

COLLECTIVE static rf_status sort_at_owners(sorter *self, row_sink *out) {
    execution *run = self->run;
    if (self->local) {
        inner_sink best = {{.push = take_best}, self};
        RF_TRY(comm_agree(
            run->ranks,
            local_sort_drain(self->local, self->order.keep, self->column_count, &best.sink),
            run->error));
        local_sort_free(self->local);
        self->local = NULL;
    }
    backlog_sort(&self->unsent);
    plan_sort ranges = self->order;
    ranges.key_count = MIN(ranges.key_count, self->together_keys);
    shuffle *rows;
    rf_status status = shuffle_by_range(run, &self->unsent, self->columns, self->column_count,
                                        &ranges, self->together_keys == SIZE_MAX, &rows);
    if (shuffle_deliver(&rows, 1, &status))
        status = sort_delivered(self, &rows, out);
    shuffle_free(rows);
    return status;
}

// A few rows that are all on the root, as a small GROUP BY leaves them, are sorted where they are.
COLLECTIVE static bool needs_shuffle(const sorter *self) {
    rank_group *ranks = self->run->ranks;
    uint64_t rows = self->local ? self->arrivals : self->unsent.amount;
    uint64_t must_move = rows > (comm_is_root(ranks) ? ROOT_SORTS_UP_TO : 0);
    comm_all_combine(ranks, COMBINE_MAX, &must_move, 1);
    return ranks->size > 1 && must_move;
}

static rf_status sort_here(sorter *self, row_sink *out) {
    if (!self->local)
        self->local = local_sort_new(self->run, self->columns, self->column_count, &self->order);
    for (size_t i = 0; i < self->unsent.count; i++) {
        rf_batch rows;
        backlog_forget_before(&self->unsent, i);
        RF_TRY(backlog_batch(&self->unsent, i, self->columns, self->column_count, &rows,
                             self->run->error));
        RF_TRY(local_sort_add(self->local, &rows));
    }
    return local_sort_drain(self->local, self->order.keep, self->visible_count, out);
}

rf_status sorter_finish(sorter *sorter, row_sink *out) {
    execution *run = sorter->run;
    run_phase before = stats_enter(run->stats, PHASE_SORT);
    rf_status status = needs_shuffle(sorter) ? sort_at_owners(sorter, out)
                                             : sink_agree(run, out, sort_here(sorter, out));
    stats_enter(run->stats, before);
    return status;
}

rf_status sorter_give_up(sorter *sorter, row_sink *out) {
    sorter->order.key_count = 0;
    return sort_here(sorter, out);
}

sorter *sorter_new(execution *run, const rf_column *columns, size_t column_count,
                   const plan_sort *order) {
    sorter *self = NEW(sorter);
    size_t tie_keys = run->ranks->size > 1 && order->keep != NO_LIMIT ? INPUT_ORDER_KEYS : 0;
    self->sink = (row_sink){.push = take, .takes_any_order = true};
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
    self->together_keys = SIZE_MAX;
    self->unsent.store.run = run;
    if (run->ranks->size == 1 || order->keep != NO_LIMIT)
        self->local = local_sort_new(run, self->columns, self->column_count, &self->order);
    return self;
}

void sorter_free(sorter *sorter) {
    if (!sorter)
        return;
    local_sort_free(sorter->local);
    backlog_release(&sorter->unsent);
    arena_release(&sorter->arena);
    arena_release(&sorter->scratch);
    memory_free(sorter);
}

void sorter_keep_together(sorter *sorter, size_t key_count) { sorter->together_keys = key_count; }

row_sink *sorter_sink(sorter *sorter) { return &sorter->sink; }

rf_status sort_run(execution *run, const plan *node, row_sink *out) {
    sorter *sort = sorter_new(run, node->columns, node->column_count, &node->sort);
    rf_status status = plan_run(run, node->children[0], sorter_sink(sort));
    if (status == RF_OK)
        status = sorter_finish(sort, out);
    sorter_free(sort);
    return status;
}
