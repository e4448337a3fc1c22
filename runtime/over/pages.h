// A rank's rows as they came, in pages that can spill. While they prove to be in the window's
// order, they are marked.
#pragma once

#include "runtime/over/layout.h"
#include "runtime/store/backlog.h"
#include "runtime/store/row_table.h"

typedef struct {
    row_sink sink;
    execution *run;
    const over_layout *layout;
    const rf_column *columns;
    size_t column_count;
    backlog pages;
    backlog marks; // a text for each page
    bool is_sorted;
    row_table pending, last_row; // small batches wait to make up a page
    uint64_t pending_position;
    size_t open_index;
    rf_batch open_page;
    rf_bytes written;
    rf_arena scratch;
} page_store;

// The columns start with those of the layout's window.
page_store page_store_new(execution *run, const over_layout *layout, const rf_column *columns,
                          size_t column_count);
void page_store_release(page_store *store);
// After the last push to its sink.
MUST_CHECK rf_status page_store_finish(page_store *store);
// Adds a page that batch_write wrote, without marks.
MUST_CHECK rf_status page_store_add_written(page_store *store, rf_text page);
// It lasts until another page is read or added.
MUST_CHECK rf_status page_store_read(page_store *store, size_t index, rf_batch *page);
// Pushes the passed columns of a page's rows from `first` on, beside their results. Earlier pages
// are not read again.
MUST_CHECK rf_status page_store_push_beside(page_store *store, size_t index, size_t first,
                                            const rf_batch *results, row_sink *out);
