// The stored catalog: one SQLite file that the root alone opens, for one transaction at a time.
#pragma once

#include "jobs/catalog/host.h"

typedef struct {
    const rf_text *cells; // row by row, each followed by a NUL; empty for NULL
    size_t count, width;
} store_rows;

static inline const char *store_cell(const store_rows *rows, size_t row, size_t column) {
    return rows->cells[row * rows->width + column].data;
}

// The values for ?1, ?2, ...
#define STORE_ARGUMENTS(...) ((const char *const[]){__VA_ARGS__})

// Every rank gets the rows. A catalog that has not been made yet has none.
COLLECTIVE MUST_CHECK rf_status store_read(catalog_host *host, rf_arena *arena, const char *sql,
                                           const char *const *arguments, store_rows *rows,
                                           rf_error *error);

typedef struct {
    struct sqlite3 *database;
    const char *path;
    rf_arena arena;
    rf_error *error;
} store;

// The root calls `change` while no other job can write. All of it counts, or none.
typedef rf_status (*store_changer)(store *store, const void *context);
COLLECTIVE MUST_CHECK rf_status store_change(catalog_host *host, store_changer change,
                                             const void *context, rf_error *error);

// For a store_changer. `rows` may be NULL.
MUST_CHECK rf_status store_run(store *store, const char *sql, const char *const *arguments,
                               store_rows *rows);
// Keeps a library's bytes under their hash.
MUST_CHECK rf_status store_library(store *store, const char *hash, rf_text library);

// Code comes only from places that no other user can write to. A path that is absent passes.
MUST_CHECK rf_status path_check_private(const char *path, rf_error *error);
