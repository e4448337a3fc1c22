// Kept rows stand in a table in input order. Each partition has a skew heap of its best ones, with
// the worst of them on top. A row that falls out is dead, and the table is rid of those now and
// then.
#include "runtime/over/first_rows.h"

#include "runtime/aggregate/group_table.h"
#include "runtime/operators/operators.h"
#include "runtime/sort/key_order.h"
#include "runtime/store/row_table.h"
#include "udaf/base/memory.h"

// Rows are numbered from 1 here, and 0 is none.
enum { DEAD = UINT32_MAX, MOST_ROWS = 1 << 30, LEAST_DEAD_ROWS = 16 * BATCH_ROWS };

typedef struct {
    uint32_t top, size;
    uint64_t top_word; // see rows_first_words: it settles most comparisons without the table
} heap;

typedef struct {
    uint32_t left, right; // `left` is DEAD for a dead row
} heap_node;

typedef struct {
    size_t end; // of the rows at this position
    uint64_t position;
} position_run;

struct first_rows {
    row_sink sink;
    execution *run;
    const over_layout *layout;
    row_sink *out;
    uint64_t keep;
    bool keeps_peers;
    plan_sort order; // within a partition
    row_format key_format;
    group_table heaps;
    row_table rows;
    rf_bytes nodes, positions;
    size_t dead_count;
    rf_arena arena, scratch;
};

static heap *heap_at(const first_rows *self, size_t group) {
    return (heap *)(group_payloads(&self->heaps) + group * self->heaps.rows.stride);
}

static heap_node *node_of(const first_rows *self, uint32_t row) {
    return (heap_node *)self->nodes.data + row - 1;
}

// Rows that are taken from the batch, and not yet in the table.
typedef struct {
    rf_batch table;
    const rf_batch *batch;
    uint32_t taken[BATCH_ROWS];
    size_t count;
} intake;

static const rf_batch *locate(const intake *work, uint32_t row, size_t *index) {
    bool is_new = row > work->table.count;
    *index = is_new ? work->taken[row - work->table.count - 1] : row - 1;
    return is_new ? work->batch : &work->table;
}

static int compare_rows(const first_rows *self, const intake *work, uint32_t a, uint32_t b) {
    size_t left, right;
    const rf_batch *left_rows = locate(work, a, &left), *right_rows = locate(work, b, &right);
    return rows_compare(&self->order, left_rows, left, right_rows, right);
}

static uint32_t meld(const first_rows *self, const intake *work, uint32_t a, uint32_t b) {
    uint32_t top = 0, *link = &top;
    while (a && b) {
        int order = compare_rows(self, work, a, b);
        bool a_is_worse = order ? order > 0 : a > b;
        uint32_t worse = a_is_worse ? a : b;
        heap_node *node = node_of(self, worse);
        *link = worse;
        a = a_is_worse ? b : a;
        b = node->right;
        node->right = node->left;
        link = &node->left;
    }
    *link = a | b;
    return top;
}

// Offers the batch's row `taken[count]`, which the word did not turn away. True if it is kept.
static bool offer(first_rows *self, const intake *work, heap *best, uint64_t word) {
    uint32_t row = (uint32_t)(work->table.count + work->count + 1), out = 0;
    *node_of(self, row) = (heap_node){0};
    if (best->size == self->keep) {
        int order = word < best->top_word ? -1 : compare_rows(self, work, row, best->top);
        if (order >= 0)
            return order == 0 && self->keeps_peers;
        out = best->top;
        const heap_node *node = node_of(self, out);
        best->top = --best->size ? meld(self, work, node->left, node->right) : 0;
    }
    best->size++;
    best->top = meld(self, work, best->top, row);
    best->top_word = word;
    if (best->top != row) {
        size_t index;
        const rf_batch *rows = locate(work, best->top, &index);
        rows_first_words(&self->order, rows, index, 1, (rf_text){0}, &best->top_word);
    }
    if (out && !(self->keeps_peers && compare_rows(self, work, out, best->top) == 0)) {
        node_of(self, out)->left = DEAD;
        self->dead_count++;
    }
    return true;
}

// Pushes the rows that are not dead, and gives each its number among them if `numbers` is not NULL.
static rf_status push_live_rows(first_rows *self, row_sink *out, uint32_t *numbers) {
    rf_batch rows = row_table_rows(&self->rows);
    position_run *runs = (position_run *)self->positions.data;
    uint32_t listed[BATCH_ROWS], live = 0, row = 0;
    for (size_t i = 0; i < self->positions.size / sizeof *runs; runs[i++].end = live) {
        while (row < runs[i].end) {
            size_t count = 0;
            for (; row < runs[i].end && count < BATCH_ROWS; row++) {
                listed[count] = row;
                count += node_of(self, row + 1)->left != DEAD;
                if (numbers)
                    numbers[row + 1] = live + (uint32_t)count;
            }
            arena_reset(&self->scratch);
            rows.position = runs[i].position;
            rf_batch batch = batch_gather(&self->scratch, &rows, listed, count);
            RF_TRY(sink_push(self->run, out, &batch, NULL));
            live += (uint32_t)count;
        }
    }
    return RF_OK;
}

typedef struct {
    row_sink sink;
    row_table rows;
    rf_error *error;
} table_sink;

static rf_status push_to_table(row_sink *sink, const rf_batch *batch) {
    table_sink *self = (table_sink *)sink;
    RF_TRY(row_table_reserve(&self->rows, batch->count, self->error));
    row_table_append(&self->rows, batch);
    return RF_OK;
}

static rf_status drop_dead_rows(first_rows *self) {
    uint32_t *numbers = memory_try_zeroed((self->rows.count + 1) * sizeof *numbers);
    if (!numbers)
        return memory_refused(self->run->error);
    table_sink live = {{.push = push_to_table},
                       row_table_new(self->layout->columns, self->layout->column_count),
                       self->run->error};
    rf_status status = push_live_rows(self, &live.sink, numbers);
    for (uint32_t row = 1; status == RF_OK && row <= self->rows.count; row++) {
        heap_node node = *node_of(self, row);
        if (node.left != DEAD)
            *node_of(self, numbers[row]) = (heap_node){numbers[node.left], numbers[node.right]};
    }
    for (size_t group = 0; group < self->heaps.rows.count; group++)
        heap_at(self, group)->top = numbers[heap_at(self, group)->top];
    memory_free(numbers);
    row_table_release(&self->rows);
    self->rows = live.rows;
    self->nodes.size = self->rows.count * sizeof(heap_node);
    self->dead_count = 0;
    return status;
}

static void release_rows(first_rows *self) {
    group_table_release(&self->heaps);
    row_table_release(&self->rows);
    bytes_release(&self->nodes);
    bytes_release(&self->positions);
}

static void start_empty(first_rows *self) {
    self->heaps = group_table_new(&self->key_format, sizeof(heap));
    self->rows = row_table_new(self->layout->columns, self->layout->column_count);
    self->dead_count = 0;
}

rf_status first_rows_flush(first_rows *self) {
    rf_status status = push_live_rows(self, self->out, NULL);
    release_rows(self);
    start_empty(self);
    return status;
}

static void note_position(first_rows *self, uint64_t position) {
    position_run *last = self->positions.size
                             ? (position_run *)(self->positions.data + self->positions.size) - 1
                             : NULL;
    if (!last || last->position != position)
        last = bytes_extend(&self->positions, sizeof *last);
    *last = (position_run){self->rows.count, position};
}

static rf_status take(row_sink *sink, const rf_batch *batch) {
    first_rows *self = (first_rows *)sink;
    rf_error *error = self->run->error;
    uint32_t groups[BATCH_ROWS];
    uint64_t words[BATCH_ROWS];
    arena_reset(&self->scratch);
    RF_TRY(group_table_reserve(&self->heaps, batch->count, error));
    RF_TRY(row_table_reserve(&self->rows, batch->count, error));
    if (!bytes_try_reserve(&self->nodes, batch->count * sizeof(heap_node)))
        return memory_refused(error);
    group_table_insert(&self->heaps, partition_keys(&self->scratch, self->layout, batch),
                       batch->count, groups);
    rows_first_words(&self->order, batch, 0, batch->count, (rf_text){0}, words);
    for (size_t i = 0; i < batch->count; i++)
        __builtin_prefetch(heap_at(self, groups[i]), 1, 2);
    intake work;
    work.table = row_table_rows(&self->rows);
    work.batch = batch;
    work.count = 0;
    for (size_t i = 0; i < batch->count; i++) {
        heap *best = heap_at(self, groups[i]);
        work.taken[work.count] = (uint32_t)i;
        if (best->size < self->keep || words[i] <= best->top_word)
            work.count += offer(self, &work, best, words[i]);
    }
    rf_batch kept = batch_gather(&self->scratch, batch, work.taken, work.count);
    row_table_append(&self->rows, &kept);
    self->nodes.size += work.count * sizeof(heap_node);
    note_position(self, batch->position);

    // There must be room for all to double.
    size_t size =
        row_table_size(&self->rows) + group_table_size(&self->heaps) + self->nodes.capacity;
    if (self->rows.count > MOST_ROWS ||
        size > MAX(budget_room(self->run->budget) / 2, budget_buffer_bytes()))
        return first_rows_flush(self);
    bool is_mostly_dead = self->dead_count > MAX(self->rows.count / 4 * 3, LEAST_DEAD_ROWS);
    return is_mostly_dead ? drop_dead_rows(self) : RF_OK;
}

first_rows *first_rows_new(execution *run, const over_layout *layout, const plan_over *over,
                           row_sink *out) {
    first_rows *self = NEW(first_rows);
    *self = (first_rows){
        {.push = take}, run, layout, out, over->keep, .keeps_peers = over->keeps_peers};
    self->order = order_within_partition(layout);
    self->key_format = partition_key_format(&self->arena, layout);
    start_empty(self);
    return self;
}

void first_rows_free(first_rows *self) {
    if (!self)
        return;
    release_rows(self);
    arena_release(&self->arena);
    arena_release(&self->scratch);
    memory_free(self);
}

row_sink *first_rows_sink(first_rows *self) { return &self->sink; }
