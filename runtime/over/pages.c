#include "runtime/over/pages.h"

#include "runtime/operators/operators.h"
#include "runtime/over/marks.h"

#define NO_PAGE SIZE_MAX

static rf_status add_marks(page_store *store, const rf_batch *page) {
    const over_layout *layout = store->layout;
    uint8_t marks[BATCH_ROWS];
    store->is_sorted =
        mark_next_rows(&layout->order, layout->partition_key_count, &store->last_row, page, marks);
    if (!store->is_sorted) {
        backlog_release(&store->marks);
        return RF_OK;
    }
    return backlog_add_text(&store->marks, (rf_text){(const char *)marks, page->count},
                            page->position, store->run->error);
}

static rf_status add_page(page_store *store, const rf_batch *page) {
    store->written.size = 0;
    batch_write_narrow(&store->written, page);
    RF_TRY(page_store_add_written(store, bytes_text(&store->written)));
    return store->is_sorted ? add_marks(store, page) : RF_OK;
}

rf_status page_store_finish(page_store *store) {
    rf_batch page = row_table_rows(&store->pending);
    page.position = store->pending_position;
    rf_status status = page.count > 0 ? add_page(store, &page) : RF_OK;
    row_table_clear(&store->pending);
    return status;
}

static rf_status push(row_sink *sink, const rf_batch *batch) {
    page_store *store = (page_store *)sink;
    row_table *pending = &store->pending;
    bool is_large = batch->count >= BATCH_ROWS / 4;
    if (is_large || batch->position != store->pending_position ||
        pending->count + batch->count > BATCH_ROWS ||
        arena_used(&pending->contents) > budget_batch_bytes() / 2)
        RF_TRY(page_store_finish(store));
    if (is_large)
        return add_page(store, batch);
    store->pending_position = batch->position;
    row_table_append(pending, batch);
    return RF_OK;
}

rf_status page_store_add_written(page_store *store, rf_text page) {
    store->open_index = NO_PAGE;
    return backlog_add_written(&store->pages, page, store->run->error);
}

rf_status page_store_read(page_store *store, size_t index, rf_batch *page) {
    if (index != store->open_index) {
        store->open_index = NO_PAGE;
        RF_TRY(backlog_batch(&store->pages, index, store->columns, store->column_count,
                             &store->open_page, store->run->error));
        store->open_index = index;
    }
    *page = store->open_page;
    return RF_OK;
}

rf_status page_store_push_beside(page_store *store, size_t index, size_t first,
                                 const rf_batch *results, row_sink *out) {
    const over_layout *layout = store->layout;
    size_t width = layout->passed_count + layout->call_count;
    rf_batch page;
    RF_TRY(page_store_read(store, index, &page));
    backlog_forget_before(&store->pages, index);
    arena_reset(&store->scratch);
    rf_vector *columns = ARENA_ARRAY(&store->scratch, rf_vector, width);
    for (size_t i = 0; i < width; i++) {
        columns[i] = i < layout->passed_count ? vector_from(&page.columns[layout->passed[i]], first)
                                              : results->columns[i - layout->passed_count];
        vector_drop_unused_nulls(&columns[i], results->count);
    }
    return sink_push(store->run, out, &(rf_batch){columns, width, results->count, page.position},
                     NULL);
}

page_store page_store_new(execution *run, const over_layout *layout, const rf_column *columns,
                          size_t column_count) {
    return (page_store){.sink.push = push,
                        .run = run,
                        .layout = layout,
                        .columns = columns,
                        .column_count = column_count,
                        .pages.store.run = run,
                        .marks.store.run = run,
                        .is_sorted = true,
                        .pending = row_table_new(columns, column_count),
                        .last_row = row_table_new(columns, layout->window_column_count),
                        .open_index = NO_PAGE};
}

void page_store_release(page_store *store) {
    backlog_release(&store->pages);
    backlog_release(&store->marks);
    row_table_release(&store->pending);
    row_table_release(&store->last_row);
    bytes_release(&store->written);
    arena_release(&store->scratch);
}
