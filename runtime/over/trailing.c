// Rows are taken a chunk at a time. In front of each stand the last rows of each partition so far,
// whose own results are dropped.
#include "runtime/over/trailing.h"

#include "runtime/aggregate/group_table.h"
#include "runtime/over/portion.h"
#include "udaf/base/memory.h"

#include <stdlib.h>

enum { MOST_PARTITIONS = UINT16_MAX + 1, LEAST_CHUNK_ROWS = 32768, CHUNK_ROWS_PER_EDGE_ROW = 6 };

// Some of the last rows of a stretch, from one of its pages.
typedef struct {
    uint64_t stretch, page;
    rf_text rows;
} edge_part;

struct trailing {
    row_sink to_results;
    execution *run;
    page_store *store;
    const over_layout *layout;
    plan_sort order; // by ORDER BY
    uint64_t reach;
    bool applies;
    row_format key_format;
    group_table partitions;
    backlog numbers; // a uint16_t for each row of each page
    row_table last_row;

    input_order stretches;
    uint64_t most_bytes; // for a chunk, or for all edges
    rf_bytes edges;
    call_runner *calls;
    numbered_rows chunk;
    row_table results;
    rf_arena arena, scratch;
};

static rf_status take_results(row_sink *sink, const rf_batch *batch) {
    trailing *self = (trailing *)sink;
    RF_TRY(row_table_reserve(&self->results, batch->count, self->run->error));
    row_table_append(&self->results, batch);
    return RF_OK;
}

// A chunk's results are held, so they must be no larger than its rows.
static bool looks_few_rows_back(const over_call *call, const rf_type *result, uint64_t *reach) {
    const frame_edge *edges = call->edges;
    int64_t first = call->kind == OVER_SHIFT ? call->amount : edges[FRAME_START].offset;
    *reach = MAX(*reach, (uint64_t)llabs(first));
    if (call->kind == OVER_SHIFT)
        return first <= 0;
    return edges[FRAME_START].kind == EDGE_ROWS && edges[FRAME_END].kind == EDGE_ROWS &&
           edges[FRAME_END].offset <= 0 && !type_has_contents(result);
}

trailing *trailing_new(page_store *store) {
    const over_layout *layout = store->layout;
    trailing *self = NEW(trailing);
    *self = (trailing){{.push = take_results}, store->run, store, layout, .applies = true};
    self->order = order_within_partition(layout);
    for (size_t i = 0; i < layout->call_count; i++)
        self->applies &=
            looks_few_rows_back(layout->calls[i].call, layout->results[i].type, &self->reach);
    self->key_format = partition_key_format(&self->arena, layout);
    self->partitions = group_table_new(&self->key_format, 0);
    self->numbers.store.run = store->run;
    self->last_row = row_table_new(layout->columns, layout->window_column_count);
    self->chunk =
        numbered_rows_new(store->run, layout, layout->columns, layout->column_count, NULL, 0);
    self->results = row_table_new(layout->results, layout->call_count);
    return self;
}

static void give_up(trailing *self) {
    self->applies = false;
    group_table_release(&self->partitions);
    backlog_release(&self->numbers);
    bytes_release(&self->edges);
}

void trailing_free(trailing *self) {
    give_up(self);
    row_table_release(&self->last_row);
    numbered_rows_release(&self->chunk);
    row_table_release(&self->results);
    arena_release(&self->arena);
    arena_release(&self->scratch);
    memory_free(self);
}

static void number_rows(trailing *self, const rf_batch *rows, uint32_t *numbers) {
    group_table_insert(&self->partitions, partition_keys(&self->scratch, self->layout, rows),
                       rows->count, numbers);
}

static rf_status note_page(trailing *self, size_t index) {
    rf_batch page;
    uint8_t marks[BATCH_ROWS];
    uint32_t numbers[BATCH_ROWS];
    uint16_t narrow[BATCH_ROWS];
    RF_TRY(page_store_read(self->store, index, &page));
    arena_reset(&self->scratch);
    number_rows(self, &page, numbers);
    if (!mark_next_rows(&self->order, 0, &self->last_row, &page, marks) ||
        self->partitions.rows.count > MOST_PARTITIONS ||
        group_table_size(&self->partitions) > budget_buffer_bytes()) {
        give_up(self);
        return RF_OK;
    }
    for (size_t i = 0; i < page.count; i++)
        narrow[i] = (uint16_t)numbers[i];
    return backlog_add_text(&self->numbers,
                            (rf_text){(const char *)narrow, page.count * sizeof *narrow}, 0,
                            self->run->error);
}

rf_status trailing_note(trailing *self, bool *applies) {
    while (self->applies && self->numbers.count < self->store->pages.count)
        RF_TRY(note_page(self, self->numbers.count));
    *applies = self->applies;
    return RF_OK;
}

// ---- Edges ----

static bool is_own(const trailing *self, size_t index) {
    return self->stretches.stretches[index].rank == (uint64_t)self->run->ranks->rank;
}

// Going back from the stretch's end, takes rows until each partition has enough. A stretch's first
// and last row are always among them, to show whether the stretches are in order. It stops with
// `*row_count` past `most_rows` if they are too many.
static rf_status write_edge(trailing *self, size_t index, uint64_t most_rows, uint64_t *row_count) {
    const stretch *part = &self->stretches.stretches[index];
    size_t partition_count = self->partitions.rows.count;
    uint64_t reach = index + 1 < self->stretches.count ? MAX(self->reach, 1) : 0;
    uint64_t *taken = NEW_ARRAY(uint64_t, partition_count), filled = reach ? 0 : partition_count;
    rf_status status = RF_OK;
    for (size_t page = part->record_count;
         status == RF_OK && page-- > 0 && *row_count <= most_rows;) {
        page = filled == partition_count ? 0 : page;
        rf_text text;
        rf_batch rows;
        if ((status =
                 backlog_text(&self->numbers, part->first_record + page, &text, self->run->error)))
            break;
        const uint16_t *numbers = (const uint16_t *)text.data;
        uint32_t listed[BATCH_ROWS], first = BATCH_ROWS;
        for (size_t row = text.length / sizeof *numbers; row-- > 0;) {
            if (taken[numbers[row]] < reach || (row == 0 && page == 0)) {
                filled += ++taken[numbers[row]] == reach;
                listed[--first] = (uint32_t)row;
            }
        }
        if (first == BATCH_ROWS ||
            (status = page_store_read(self->store, part->first_record + page, &rows)))
            continue;
        arena_reset(&self->scratch);
        rows.column_count = self->layout->window_column_count;
        rows = batch_gather(&self->scratch, &rows, listed + first, BATCH_ROWS - first);
        size_t start = self->edges.size;
        bytes_append(&self->edges, &(edge_part){index, page, {0}}, sizeof(edge_part));
        batch_write(&self->edges, &rows);
        ((edge_part *)(self->edges.data + start))->rows.length =
            self->edges.size - start - sizeof(edge_part);
        *row_count += self->edges.size > self->most_bytes / 2 / (size_t)self->run->ranks->size
                          ? most_rows + 1
                          : rows.count;
    }
    memory_free(taken);
    return status;
}

static int in_input_order(const void *left, const void *right) {
    const edge_part *a = left, *b = right;
    return a->stretch != b->stretch ? COMPARE(a->stretch, b->stretch) : COMPARE(a->page, b->page);
}

static rf_batch rows_of(trailing *self, const edge_part *part) {
    rf_cursor in = cursor_over(part->rows);
    arena_reset(&self->scratch);
    return batch_read(&in, &self->scratch, self->layout->columns,
                      self->layout->window_column_count);
}

// `*parts` stays NULL if the edges are too large or out of order.
COLLECTIVE static rf_status share_edges(trailing *self, edge_part **parts, size_t *count) {
    rank_group *ranks = self->run->ranks;
    uint64_t most_rows = MIN(self->stretches.amount / CHUNK_ROWS_PER_EDGE_ROW,
                             self->most_bytes / 2 / portion_row_bytes(self->layout, 0));
    uint64_t row_count = 0;
    rf_status status = RF_OK;
    for (size_t i = 0; status == RF_OK && i < self->stretches.count; i++)
        status = is_own(self, i) ? write_edge(self, i, most_rows, &row_count) : RF_OK;
    RF_TRY(comm_agree(ranks, status, self->run->error));
    comm_all_combine(ranks, COMBINE_SUM, &row_count, 1);
    if (row_count > most_rows)
        return RF_OK;
    rf_bytes mine = self->edges;
    self->edges = (rf_bytes){0};
    comm_all_gather(ranks, bytes_text(&mine), &self->edges);
    bytes_release(&mine);
    for (rf_cursor in = cursor_over(bytes_text(&self->edges)); in.left > 0;) {
        edge_part part;
        cursor_read(&in, &part, sizeof part);
        part.rows.data = cursor_take(&in, part.rows.length);
        ARENA_APPEND(&self->arena, *parts, *count, part);
    }
    qsort(*parts, *count, sizeof **parts, in_input_order);
    row_table_clear(&self->last_row);
    for (size_t i = 0; *parts && i < *count; i++) {
        rf_batch rows = rows_of(self, &(*parts)[i]);
        if (!mark_next_rows(&self->order, 0, &self->last_row, &rows, (uint8_t[BATCH_ROWS]){0}))
            *parts = NULL;
    }
    return RF_OK;
}

// ---- Chunks ----

// Pushes these pages, whose rows stand in the chunk from row `first` on.
static rf_status push_pages(trailing *self, row_range pages, size_t first, row_sink *out) {
    numbered_rows *chunk = &self->chunk;
    const uint32_t *numbers = (const uint32_t *)chunk->numbers.data;
    uint32_t *next =
        arena_copy(&chunk->lists, chunk->starts, chunk->partition_count * sizeof *next);
    rf_batch results = row_table_rows(&self->results);
    for (size_t row = 0; row < first; row++)
        next[numbers[row]]++;
    for (size_t page = pages.first; page < pages.end; page++) {
        uint32_t places[BATCH_ROWS];
        size_t count = self->store->pages.records[page].amount;
        for (size_t i = 0; i < count; i++)
            places[i] = next[numbers[first + i]]++;
        first += count;
        arena_reset(&self->scratch);
        rf_batch gathered = batch_gather(&self->scratch, &results, places, count);
        RF_TRY(page_store_push_beside(self->store, page, 0, &gathered, out));
    }
    return RF_OK;
}

static rf_status add_page(trailing *self, size_t index) {
    rf_batch page;
    rf_text text;
    uint32_t numbers[BATCH_ROWS];
    RF_TRY(page_store_read(self->store, index, &page));
    RF_TRY(backlog_text(&self->numbers, index, &text, self->run->error));
    for (size_t i = 0; i < page.count; i++)
        numbers[i] = ((const uint16_t *)text.data)[i];
    return numbered_rows_add(&self->chunk, &page, numbers);
}

static rf_status run_stretch(trailing *self, const stretch *part, row_sink *out) {
    numbered_rows *chunk = &self->chunk;
    const backlog_record *records = self->store->pages.records;
    size_t end = part->first_record + part->record_count;
    for (row_range pages = {0, part->first_record}; pages.end < end;) {
        size_t edge_rows = chunk->rows.count;
        size_t goal = MAX(edge_rows * (1 + CHUNK_ROWS_PER_EDGE_ROW), LEAST_CHUNK_ROWS);
        pages.first = pages.end;
        for (uint64_t size = 0;
             pages.end < end && chunk->rows.count < goal && size < self->most_bytes;) {
            const backlog_record *record = &records[pages.end];
            size += record->place.size + record->amount * portion_row_bytes(self->layout, 0);
            RF_TRY(add_page(self, pages.end++));
        }
        rf_batch rows = numbered_rows_list(chunk, self->partitions.rows.count);
        uint8_t *marks = arena_zeroed(&chunk->lists, rows.count + 1);
        numbered_rows_mark(chunk, marks);
        segment whole = segment_of_rows(&rows, marks);
        row_table_clear(&self->results);
        call_runner_start(self->calls, &whole);
        RF_TRY(call_runner_finish(self->calls, 0));
        RF_TRY(push_pages(self, pages, edge_rows, out));
        numbered_rows_keep_last(chunk, self->reach);
    }
    return RF_OK;
}

static rf_status run_stretches(trailing *self, const edge_part *part, const edge_part *end,
                               row_sink *out) {
    size_t count = self->stretches.count;
    while (count > 0 && !is_own(self, count - 1))
        count--;
    for (size_t i = 0; i < count; i++) {
        for (; part < end && part->stretch == i; part++) {
            if (is_own(self, i))
                continue;
            uint32_t numbers[BATCH_ROWS];
            rf_batch rows = rows_of(self, part);
            number_rows(self, &rows, numbers);
            RF_TRY(numbered_rows_add(&self->chunk, &rows, numbers));
        }
        if (is_own(self, i))
            RF_TRY(run_stretch(self, &self->stretches.stretches[i], out));
    }
    return RF_OK;
}

// Whether it applies everywhere, and what may have to stand in front of a chunk fits in memory.
COLLECTIVE static bool is_affordable(trailing *self) {
    const backlog *pages = &self->store->pages;
    enum { PARTITIONS, ROW_BYTES };
    uint64_t most[] = {MAX(self->partitions.rows.count, 1), 0};
    for (const backlog_record *page = pages->records; page < pages->records + pages->count; page++)
        most[ROW_BYTES] = MAX(most[ROW_BYTES], page->place.size / page->amount);
    self->most_bytes = self->applies ? most_portion_bytes() : 0;
    comm_all_combine(self->run->ranks, COMBINE_MAX, most, COUNT_OF(most));
    comm_all_combine(self->run->ranks, COMBINE_MIN, &self->most_bytes, 1);
    uint64_t chunk_rows = self->most_bytes / portion_row_bytes(self->layout, most[ROW_BYTES]);
    return self->reach < chunk_rows / CHUNK_ROWS_PER_EDGE_ROW / most[PARTITIONS];
}

rf_status trailing_run(trailing *self, row_sink *out, bool *has_run) {
    execution *run = self->run;
    *has_run = false;
    RF_TRY(comm_agree(run->ranks, trailing_note(self, &(bool){false}), run->error));
    edge_part *parts = NULL;
    size_t part_count = 0;
    if (is_affordable(self)) {
        self->stretches = backlog_order(&self->store->pages, run->ranks, &self->arena);
        RF_TRY(share_edges(self, &parts, &part_count));
    }
    *has_run = parts != NULL;
    if (!*has_run) {
        give_up(self);
        return RF_OK;
    }
    self->calls = call_runner_new(run, self->layout, NULL, 0, &self->to_results);
    rf_status status = run_stretches(self, parts, parts + part_count, out);
    call_runner_free(self->calls);
    return status;
}
