// Tables of a caller's arrays.
#include "jobs/library/tables.h"

#include "jobs/catalog/linked.h"
#include "jobs/library/library.h"
#include "partition/arrays/plain.h"
#include "udaf/value/columns.h"

typedef struct added_table {
    struct added_table *next;
    const char *name;
    array_table *rows; // its arena holds all this
    const plan *scan;
    rf_column *columns;
    size_t column_count;
} added_table;

rf_status columns_parse(rf_arena *arena, const char *text, rf_column **columns, size_t *count,
                        rf_error *error) {
    if (type_parse_columns(arena, text ? text : "", columns, count, error) == RF_OK)
        return RF_OK;
    error_prefix(error, "the columns: ");
    return error->hint[0] ? RF_FAILED : error_hint(error, "write them as \"k BIGINT, v DOUBLE\"");
}

rf_status arrays_check(const rf_array *arrays, size_t row_count, const rf_column *columns,
                       size_t column_count, rf_error *error) {
    if (row_count > PTRDIFF_MAX / sizeof(rf_value))
        return error_set(error, "no array has %zd rows", (ptrdiff_t)row_count);
    for (size_t i = 0; row_count > 0 && i < column_count; i++)
        RF_TRY(plain_check(arrays ? &arrays[i] : NULL, &columns[i], error));
    return RF_OK;
}

const plan *array_table_scan(array_table *rows, const char *name, const rf_column *columns,
                             size_t column_count, uint64_t row_count) {
    array_table_describe(rows, name, columns, column_count, row_count);
    plan scan = {PLAN_SCAN, columns, column_count,
                 .scan = {&rows->table, .columns = rows->table.shapes[0]->fields}};
    return node_copy(&rows->table.arena, &scan);
}

void library_free_tables(rf_engine *engine, bool all) {
    for (added_table **link = &engine->tables, *table; (table = *link);) {
        if (!all && catalog_temporary_rows(engine->core->catalog, table->name) == table->scan) {
            link = &table->next;
        } else {
            *link = table->next;
            array_table_free(table->rows);
        }
    }
}

static added_table *new_table(void) {
    array_table *rows = array_table_new();
    return arena_copy(&rows->table.arena, &(added_table){.rows = rows}, sizeof(added_table));
}

static uint64_t own_row_count(const added_table *table) {
    uint64_t count = 0;
    for (size_t i = 0; i < table->rows->piece_count; i++)
        count += table->rows->pieces[i].row_count;
    return count;
}

// It frees the table if `status` is a failure.
COLLECTIVE static rf_status declare(rf_engine *engine, const char *name, added_table *table,
                                    rf_status status) {
    rank_group *ranks = engine->core->ranks;
    array_table *rows = table->rows;
    if (status != RF_OK) {
        array_table_free(rows);
        return status;
    }
    uint64_t count = own_row_count(table);
    rows->first_row = comm_sum_before(ranks, count);
    rows->is_whole = ranks->size == 1;
    comm_all_combine(ranks, COMBINE_SUM, &count, 1);
    table->name = arena_string(&rows->table.arena, name);
    table->scan = array_table_scan(rows, name, table->columns, table->column_count, count);
    table->next = engine->tables;
    engine->tables = table;
    catalog_name_rows(engine->core->catalog, name, table->scan);
    library_free_tables(engine, false);
    return RF_OK;
}

static rf_status check_name(const char *name, rf_error *error) {
    return name && *name ? RF_OK : error_set(error, "a table needs a name");
}

rf_status rf_engine_drop(rf_engine *engine, const char *name, rf_failure *failure) {
    library_call call = library_enter(engine, INTERRUPT_CANCELS);
    rf_status status =
        library_agree(engine, check_name(name, &engine->error), "rf_engine_drop", name, NULL, NULL);
    if (status == RF_OK && catalog_temporary_rows(engine->core->catalog, name))
        catalog_name_rows(engine->core->catalog, name, NULL);
    library_free_tables(engine, false);
    return library_leave(&call, status, failure);
}

// ---- Plain arrays ----

static rf_status take_arrays(added_table *table, const char *columns, size_t row_count,
                             const rf_array *arrays, rf_error *error) {
    array_table *rows = table->rows;
    rf_arena *arena = &rows->table.arena;
    RF_TRY(columns_parse(arena, columns, &table->columns, &table->column_count, error));
    RF_TRY(arrays_check(arrays, row_count, table->columns, table->column_count, error));
    if (row_count > 0)
        ARENA_APPEND(
            arena, rows->pieces, rows->piece_count,
            (array_piece){row_count, .arrays = arena_copy(arena, arrays,
                                                          table->column_count * sizeof *arrays)});
    return RF_OK;
}

rf_status rf_engine_add_arrays(rf_engine *engine, const char *name, const char *columns,
                               size_t row_count, const rf_array *arrays, rf_failure *failure) {
    library_call call = library_enter(engine, INTERRUPT_CANCELS);
    added_table *table = new_table();
    rf_status status = check_name(name, &engine->error);
    if (status == RF_OK)
        status = take_arrays(table, columns, row_count, arrays, &engine->error);
    status = library_agree(engine, status, "rf_engine_add_arrays", name, columns, NULL);
    return library_leave(&call, declare(engine, name, table, status), failure);
}

// ---- Arrow ----

static void release_batch(void *batch) { ((struct ArrowArray *)batch)->release(batch); }

static rf_status take_stream(added_table *table, struct ArrowArrayStream *stream, rf_error *error) {
    array_table *rows = table->rows;
    rf_arena *arena = &rows->table.arena;
    arrow_field row;
    RF_TRY(arrow_stream_fields(stream, arena, &row, error));
    rows->fields = ARENA_ARRAY(arena, const arrow_field *, row.child_count);
    for (size_t i = 0; i < row.child_count; i++) {
        rows->fields[i] = &row.children[i];
        ARENA_APPEND(arena, table->columns, table->column_count,
                     (rf_column){row.children[i].name, row.children[i].type});
    }
    for (;;) {
        struct ArrowArray *batch = ARENA_NEW(arena, struct ArrowArray);
        RF_TRY(context_check(error));
        RF_TRY(arrow_stream_next(stream, &row, batch, error));
        if (!batch->release)
            return RF_OK;
        arena_defer(arena, release_batch, batch);
        ARENA_APPEND(arena, rows->pieces, rows->piece_count,
                     (array_piece){(size_t)batch->length, .batch = batch});
    }
}

// Where a rank has only NULLs, or no rows, its data frame may not have known the type.
static rf_status unite_columns(rf_column *into, size_t count, const rf_column *other,
                               size_t other_count, int rank, rf_arena *arena, rf_error *error) {
    for (size_t i = 0; i < MAX(count, other_count); i++) {
        if (i >= count || i >= other_count || strcmp(into[i].name, other[i].name) != 0)
            return error_set(error, "rank %d has other columns than the ranks before it", rank);
        const rf_type *own = into[i].type, *theirs = other[i].type;
        if (own->kind != RF_NULL && theirs->kind != RF_NULL && !type_equal(own, theirs))
            return error_set(error, "the column %s is a %s on rank %d, and a %s before it",
                             into[i].name, type_name(arena, theirs), rank, type_name(arena, own));
        if (own->kind == RF_NULL)
            into[i].type = theirs;
        else if (theirs->kind == RF_BIGINT && theirs->precision != own->precision)
            into[i].type = type_of(RF_BIGINT);
    }
    return RF_OK;
}

COLLECTIVE static rf_status share_columns(added_table *table, rank_group *ranks, rf_error *error) {
    rf_arena *arena = &table->rows->table.arena;
    rf_bytes mine = {0}, all = {0};
    bytes_write_u64(&mine, own_row_count(table));
    columns_write(&mine, table->columns, table->column_count);
    comm_all_gather(ranks, bytes_text(&mine), &all);
    rf_cursor in = cursor_over(bytes_text(&all));
    rf_status status = RF_OK;
    bool any_rows = false;
    for (int rank = 0; rank < ranks->size && status == RF_OK; rank++) {
        bool has_rows = cursor_u64(&in) > 0;
        size_t count;
        rf_column *columns = columns_read(&in, arena, &count);
        if (!any_rows && (has_rows || rank == 0)) {
            table->columns = columns;
            table->column_count = count;
        } else if (has_rows) {
            status = unite_columns(table->columns, table->column_count, columns, count, rank, arena,
                                   error);
        }
        any_rows |= has_rows;
    }
    bytes_release(&mine);
    bytes_release(&all);
    return status;
}

rf_status rf_engine_add_arrow(rf_engine *engine, const char *name, struct ArrowArrayStream *rows,
                              rf_failure *failure) {
    library_call call = library_enter(engine, INTERRUPT_CANCELS);
    added_table *table = new_table();
    rf_status status = check_name(name, &engine->error);
    if (status == RF_OK)
        status = take_stream(table, rows, &engine->error);
    arrow_stream_release(rows);
    status = library_agree(engine, status, "rf_engine_add_arrow", name, NULL, NULL);
    if (status == RF_OK)
        status = share_columns(table, engine->core->ranks, &engine->error);
    return library_leave(&call, declare(engine, name, table, status), failure);
}
