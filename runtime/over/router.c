#include "runtime/over/router.h"

#include "runtime/over/chain.h"
#include "runtime/over/portion.h"
#include "runtime/over/result_return.h"
#include "runtime/shuffle/staging.h"
#include "runtime/sort/sorter.h"
#include "udaf/base/context.h"

#include <stdlib.h>

enum { BUCKET_COUNT = 16384, TO_SORTER = UINT32_MAX };
// Sizes count what a row takes while its portion is sorted.
#define PORTION_BYTES (16 * MIB)
#define LEAST_PORTION_BYTES (256 * KIB)

struct router {
    execution *run;
    page_store *store;
    const over_layout *layout;
    row_format key_format;
    backlog of_rows; // a uint16_t for each row of each page
    uint64_t sizes[BUCKET_COUNT];
    uint32_t portion_of[BUCKET_COUNT];
    size_t portion_count;
    bool uses_sorter;

    // What travels of a row: all columns, or else those of the window and the row's id.
    rf_column *columns;
    size_t column_count;
    bool has_ids;
    rf_arena arena, scratch;
};

router *router_new(page_store *store) {
    router *self = NEW(router);
    self->run = self->of_rows.store.run = store->run;
    self->store = store;
    self->layout = store->layout;
    self->key_format = partition_key_format(&self->arena, self->layout);
    return self;
}

void router_free(router *self) {
    backlog_release(&self->of_rows);
    arena_release(&self->arena);
    arena_release(&self->scratch);
    memory_free(self);
}

static void hash_rows(router *self, const rf_batch *page, uint16_t *found) {
    const row_format *format = &self->key_format;
    arena_reset(&self->scratch);
    packed_rows keys = {.stride = 8 * format->words, .count = page->count};
    keys.data = arena_allocate(&self->scratch, keys.count * keys.stride);
    pack_rows(format, partition_keys(&self->scratch, self->layout, page), &self->scratch, &keys);
    for (size_t row = 0; row < keys.count; row++)
        found[row] = (uint16_t)partition_of_hash(shuffle_hash(format, &keys, row, 0), BUCKET_COUNT);
}

rf_status router_count(router *self) {
    const backlog *pages = &self->store->pages;
    while (self->of_rows.count < pages->count) {
        const backlog_record *record = &pages->records[self->of_rows.count];
        uint16_t found[BATCH_ROWS] = {0};
        if (self->layout->partition_key_count > 0) {
            rf_batch page;
            RF_TRY(page_store_read(self->store, self->of_rows.count, &page));
            hash_rows(self, &page, found);
        }
        uint64_t row_size = portion_row_bytes(self->layout, record->place.size / record->amount);
        for (size_t row = 0; row < record->amount; row++)
            self->sizes[found[row]] += row_size;
        RF_TRY(backlog_add_text(&self->of_rows,
                                (rf_text){(const char *)found, record->amount * sizeof *found}, 0,
                                self->run->error));
    }
    return RF_OK;
}

static int largest_first(const void *a, const void *b, void *context) {
    const uint64_t *sizes = context;
    uint16_t left = *(const uint16_t *)a, right = *(const uint16_t *)b;
    return sizes[left] != sizes[right] ? COMPARE(sizes[right], sizes[left]) : COMPARE(left, right);
}

// Ranks take their portions in step, so neighbouring ones should be of a size.
COLLECTIVE static void fill_portions(router *self) {
    rank_group *ranks = self->run->ranks;
    uint64_t most = most_portion_bytes(), total = 0;
    uint64_t rank_count = (uint64_t)ranks->size;
    comm_all_combine(ranks, COMBINE_MIN, &most, 1);
    comm_all_combine(ranks, COMBINE_SUM, self->sizes, BUCKET_COUNT);
    uint16_t *order = ARENA_ARRAY(&self->arena, uint16_t, BUCKET_COUNT);
    size_t count = 0;
    for (size_t i = 0; i < BUCKET_COUNT; i++) {
        total += self->sizes[i];
        order[count] = (uint16_t)i;
        count += self->sizes[i] > 0;
    }
    qsort_r(order, count, sizeof *order, largest_first, self->sizes);
    if (rank_count > 1)
        most = MIN(most, MAX(total / rank_count / 2, PORTION_BYTES));
    uint64_t goal = MIN(MIN(most, PORTION_BYTES), MAX(total / rank_count, LEAST_PORTION_BYTES));
    for (uint64_t i = 0, filled = goal; i < count; i++) {
        uint64_t size = self->sizes[order[i]];
        self->portion_of[order[i]] = TO_SORTER;
        self->uses_sorter |= size > most;
        if (size > most)
            continue;
        if (filled >= goal || filled + size > most) {
            self->portion_count++;
            filled = 0;
        }
        filled += size;
        self->portion_of[order[i]] = (uint32_t)self->portion_count - 1;
    }
    self->portion_count = (self->portion_count + rank_count - 1) / rank_count * rank_count;
}

static rf_batch travelling_rows(router *self, const rf_batch *page, uint64_t first) {
    if (!self->has_ids)
        return *page;
    rf_vector *columns = ARENA_ARRAY(&self->scratch, rf_vector, self->column_count);
    for (size_t i = 0; i + 1 < self->column_count; i++)
        columns[i] = page->columns[i];
    rf_vector ids = vector_new(&self->scratch, type_of(RF_BIGINT), page->count);
    int64_t first_id = row_id(self->run->ranks->rank, first);
    for (size_t i = 0; i < page->count; i++)
        ((int64_t *)ids.values)[i] = first_id + (int64_t)i;
    columns[self->column_count - 1] = ids;
    return (rf_batch){columns, self->column_count, page->count, page->position};
}

static rf_status send_page(router *self, const rf_batch *rows, const uint16_t *found,
                           staging *small, sorter *large) {
    uint32_t portions[BATCH_ROWS], listed[2][BATCH_ROWS];
    size_t counts[2] = {0};
    for (size_t row = 0; row < rows->count; row++)
        portions[row] = self->portion_of[found[row]];
    if (!large)
        return staging_add(small, rows, portions);
    for (size_t row = 0; row < rows->count; row++) {
        bool is_large = portions[row] == TO_SORTER;
        portions[counts[false]] = portions[row];
        listed[is_large][counts[is_large]++] = (uint32_t)row;
    }
    for (size_t is_large = 0; is_large < 2; is_large++) {
        size_t count = counts[is_large];
        rf_batch part = count < rows->count
                            ? batch_gather(&self->scratch, rows, listed[is_large], count)
                            : *rows;
        if (count > 0)
            RF_TRY(is_large ? sorter_sink(large)->push(sorter_sink(large), &part)
                            : staging_add(small, &part, portions));
    }
    return RF_OK;
}

static rf_status send_pages(router *self, staging *small, sorter *large) {
    backlog *pages = &self->store->pages;
    uint64_t first = 0;
    for (size_t i = 0; i < pages->count; first += pages->records[i++].amount) {
        rf_batch page;
        rf_text found;
        RF_TRY(context_check(self->run->error));
        if (!self->has_ids)
            backlog_forget_before(pages, i);
        RF_TRY(page_store_read(self->store, i, &page));
        RF_TRY(backlog_text(&self->of_rows, i, &found, self->run->error));
        arena_reset(&self->scratch);
        page = travelling_rows(self, &page, first);
        RF_TRY(send_page(self, &page, (const uint16_t *)found.data, small, large));
    }
    backlog_release(&self->of_rows);
    if (!self->has_ids)
        backlog_release(pages);
    return staging_flush(small);
}

COLLECTIVE static rf_status run_large(router *self, sorter *large, call_runner *calls) {
    page_store sorted = page_store_new(self->run, self->layout, self->columns, self->column_count);
    rf_status status = sorter_finish(large, &sorted.sink);
    sorter_free(large);
    if (status == RF_OK)
        status = comm_agree(self->run->ranks, page_store_finish(&sorted), self->run->error);
    if (status == RF_OK)
        status = chain_run(&sorted, calls, &(bool){false});
    page_store_release(&sorted);
    return status;
}

COLLECTIVE static rf_status compute(router *self, const size_t *picked, size_t picked_count,
                                    row_sink *out) {
    execution *run = self->run;
    shuffle *small = shuffle_new(run, self->portion_count);
    sorter *large = self->uses_sorter
                        ? sorter_new(run, self->columns, self->column_count, &self->layout->order)
                        : NULL;
    staging staged = staging_new(small, self->columns, self->column_count);
    rf_status status = send_pages(self, &staged, large);
    staging_release(&staged);
    call_runner *calls = call_runner_new(run, self->layout, picked, picked_count, out);
    portion *delivered =
        portion_new(run, self->layout, self->columns, self->column_count, picked, picked_count);
    while (shuffle_deliver(&small, 1, &status))
        status = portion_run(delivered, small, calls);
    portion_free(delivered);
    shuffle_free(small);
    if (large && status == RF_OK)
        status = run_large(self, large, calls);
    else
        sorter_free(large);
    call_runner_free(calls);
    return status;
}

typedef struct {
    row_sink sink;
    row_sink *out;
} unordered_sink;

static rf_status push_unordered(row_sink *sink, const rf_batch *batch) {
    row_sink *out = ((unordered_sink *)sink)->out;
    return out->push(out,
                     &(rf_batch){batch->columns, batch->column_count, batch->count, ANY_POSITION});
}

rf_status router_run(router *self, bool order_is_free, row_sink *out) {
    const over_layout *layout = self->layout;
    RF_TRY(comm_agree(self->run->ranks, router_count(self), self->run->error));
    fill_portions(self);
    self->has_ids = !order_is_free;
    size_t width = order_is_free ? layout->column_count : layout->window_column_count;
    for (size_t i = 0; i < width + self->has_ids; i++)
        ARENA_APPEND(&self->arena, self->columns, self->column_count,
                     i < width ? layout->columns[i] : (rf_column){"", type_of(RF_BIGINT)});
    if (order_is_free) {
        unordered_sink any = {{push_unordered, .takes_wide_batches = out->takes_wide_batches}, out};
        return compute(self, layout->passed, layout->passed_count, &any.sink);
    }
    result_return *results = result_return_new(self->store, out);
    rf_status status =
        result_return_finish(results, compute(self, &width, 1, result_return_sink(results)));
    result_return_free(results);
    return status;
}
