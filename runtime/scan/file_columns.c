// Columns that have one value for a whole file.
#include "runtime/scan/file_columns.h"

static rf_value file_value(const input_table *source, const table_file *file, size_t column,
                           rf_arena *arena) {
    if (source->columns[column].origin == COLUMN_FROM_FIELD)
        return NULL_VALUE;
    if (source->columns[column].origin == COLUMN_FILE_NAME)
        return (rf_value){.text = arena_text(arena, text_of(file->name))};
    size_t key = 0;
    while (key < column && source->columns[column - key - 1].origin == COLUMN_FROM_FOLDER)
        key++;
    return value_copy(arena, source->columns[column].type, &file->folder_values[key]);
}

// A row for each file, in which fields are NULL.
static rf_batch batch_of_files(const plan *scan, const table_file *files, size_t count,
                               rf_arena *arena) {
    rf_vector *vectors = ARENA_ARRAY(arena, rf_vector, scan->column_count);
    for (size_t i = 0; i < scan->column_count; i++) {
        vectors[i] = vector_new_nullable(arena, scan->columns[i].type, count);
        for (size_t row = 0; row < count; row++) {
            rf_value value = NULL_VALUE;
            if (i < scan_source_width(scan))
                value = file_value(scan->scan.source, &files[row], scan->scan.columns[i], arena);
            rf_put(&vectors[i], row, &value);
        }
        vector_drop_unused_nulls(&vectors[i], count);
    }
    return (rf_batch){.columns = vectors, .column_count = scan->column_count, .count = count};
}

static bool filters_files(const plan *scan, const key_filter *keys) {
    return keys->node == scan && keys->column < scan_source_width(scan) &&
           scan->scan.source->columns[scan->scan.columns[keys->column]].origin != COLUMN_FROM_FIELD;
}

// `passed` lists all `*count` files from `first` on, and then those that pass.
static rf_status filter_files(const plan *scan, evaluator *filter, const key_filter *keys,
                              size_t first, size_t *count, uint32_t *passed, rf_error *error) {
    while (keys && !filters_files(scan, keys))
        keys = keys->next;
    if (!filter && !keys)
        return RF_OK;
    rf_arena arena = {0};
    rf_batch files = batch_of_files(scan, &scan->scan.source->files[first], *count, &arena), wanted;
    rf_status status = filter ? evaluator_run(filter, &files, &wanted, error) : RF_OK;
    if (filter)
        *count = status == RF_OK ? vector_true_rows(&wanted.columns[0], *count, passed) : 0;
    for (; keys; keys = keys->next)
        if (filters_files(scan, keys))
            *count =
                key_set_select(keys->keys, &files.columns[keys->column], passed, *count, &arena);
    arena_release(&arena);
    return status;
}

rf_status scan_select_files(const plan *scan, const key_filter *keys, rf_arena *arena,
                            range_list *ranges, rf_error *error) {
    const input_table *source = scan->scan.source;
    evaluator *filter = scan->scan.file_filter ? evaluator_new(&scan->scan.file_filter, 1) : NULL;
    *ranges = (range_list){.items = ARENA_ARRAY(arena, input_range, source->file_count)};
    rf_status status = RF_OK;
    for (size_t first = 0; first < source->file_count && status == RF_OK; first += BATCH_ROWS) {
        size_t count = MIN(source->file_count - first, BATCH_ROWS);
        uint32_t passed[BATCH_ROWS];
        for (size_t i = 0; i < count; i++)
            passed[i] = (uint32_t)i;
        status = filter_files(scan, filter, keys, first, &count, passed, error);
        for (size_t i = 0; i < count; i++) {
            input_range range = range_of_file(source, first + passed[i]);
            if (range.begin < range.end)
                ranges->items[ranges->count++] = range;
        }
    }
    evaluator_free(filter);
    return status;
}

rf_status file_columns_fill(const plan *scan, const table_file *file, evaluator *file_values,
                            rf_arena *arena, rf_vector *vectors, rf_error *error) {
    const input_table *source = scan->scan.source;
    rf_batch own = batch_of_files(scan, file, 1, arena), computed = {0};
    if (file_values)
        RF_TRY(evaluator_run(file_values, &own, &computed, error));
    size_t width = scan_source_width(scan);
    for (size_t i = 0; i < scan->column_count; i++) {
        if (i < width && source->columns[scan->scan.columns[i]].origin == COLUMN_FROM_FIELD &&
            file->shape->fields[scan->scan.columns[i]] != FIELD_ABSENT)
            continue;
        rf_value value = vector_get(i < width ? &own.columns[i] : &computed.columns[i - width], 0);
        vectors[i] = vector_repeat(arena, scan->columns[i].type, &value, BATCH_ROWS);
    }
    return RF_OK;
}
