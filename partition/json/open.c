// Opens a table: each file's layout, and the columns that a sample shows.
#include "partition/files/lines.h"
#include "partition/files/listed_file.h"
#include "partition/files/probe.h"
#include "partition/folder_columns.h"
#include "partition/json/json.h"
#include "udaf/text/utf8.h"

#include <errno.h>
#include <inttypes.h>

// The sample is larger where a key that it misses costs more: under a `*`, and in a stream.
enum { FIRST_BYTES = 4 * KIB, SAMPLE_BYTES = 64 * KIB, LARGE_SAMPLE_BYTES = MIB };
enum { SAMPLED_FILES = 16, SLICES = 8, WAIT_SECONDS = 1 };

typedef struct {
    input_table *table;
    const table_context *context;
    json_settings settings;
    rf_error *error;
    rf_arena arena, scratch;

    file_reader *reader;
    rf_bytes text;
    json_layout layout;

    json_tokenizer tokenizer;
    name_index names; // numbered as the columns
    rf_error first_fault;
} json_opening;

static void release(json_opening *opening) {
    reader_close(opening->reader);
    bytes_release(&opening->text);
    json_tokenizer_release(&opening->tokenizer);
    arena_release(&opening->arena);
    arena_release(&opening->scratch);
}

// ---- The start of a file ----

static bool find_layout(const json_settings *settings, rf_text start, json_layout *layout) {
    bool is_sure = layout_detect(start, layout);
    if (settings->has_multiline && !settings->is_multiline)
        *layout = (json_layout){0};
    layout->is_multiline |= settings->is_multiline;
    return is_sure || (settings->has_multiline && !layout->is_multiline);
}

static bool is_wide_text(rf_text start) { return memchr(start.data, 0, MIN(start.length, 4)); }

static bool starts_as_lines(const void *settings, rf_text start) {
    json_layout layout;
    return find_layout(settings, start, &layout) && !layout.is_multiline && !is_wide_text(start);
}

// A followed file's end is only a pause.
static bool has_ended(const json_opening *opening, const table_file *file) {
    return reader_has_ended(opening->reader) && (file->is_pipe || !opening->context->follows);
}

static bool has_record(const json_opening *opening, const table_file *file) {
    rf_text rest = bytes_text(&opening->text);
    json_record record;
    do
        record = layout_next_record(&opening->layout, rest, has_ended(opening, file));
    while (record_is_blank(&record) && text_advance(&rest, record.size).length > 0);
    return !record_is_blank(&record);
}

// Reads `size` bytes, or what a stream has, and then on to the end of the first record.
static rf_status read_start(json_opening *opening, const table_file *file, size_t size) {
    rf_bytes *text = &opening->text;
    reader_close(opening->reader);
    opening->reader = NULL;
    text->size = 0;
    RF_TRY(listed_file_open(opening->table, file, opening->context->temp_folder, &opening->reader,
                            opening->error));
    for (bool is_enough = false; !is_enough;) {
        size_t wanted = MIN(MAX(size, 3 * text->size), MAX_RECORD_BYTES + FIRST_BYTES - text->size);
        RF_TRY(context_check(opening->error));
        RF_TRY(
            opening->context->is_stream && file->is_pipe
                ? reader_read_arrived(opening->reader, text, wanted, WAIT_SECONDS, opening->error)
                : reader_read(opening->reader, text, wanted, opening->error));
        bool is_sure = find_layout(&opening->settings, bytes_text(text), &opening->layout);
        is_enough = reader_has_ended(opening->reader) || text->size > MAX_RECORD_BYTES ||
                    is_wide_text(bytes_text(text)) || (is_sure && has_record(opening, file));
    }
    if (!is_wide_text(bytes_text(text)))
        return RF_OK;
    error_set(opening->error, "%s is not UTF-8 text: it is binary, or UTF-16", file->name);
    return error_hint(opening->error, "give read_json its encoding, as in encoding => 'UTF-16'");
}

// ---- The sample ----

static bool sample_members(json_opening *opening, json_cursor at) {
    input_table *table = opening->table;
    bool has_changed = false;
    arena_reset(&opening->scratch);
    while (json_next_item(&at)) {
        rf_text key = json_take_key(&at, &opening->scratch);
        size_t column = name_find_exact(&opening->names, key);
        if (column == NAME_UNKNOWN && json_add_field(table, table->column_count, key))
            column = name_add_exact(&opening->names, &opening->arena,
                                    text_of(table->columns[table->column_count - 1].name));
        if (column == NAME_UNKNOWN)
            json_skip(&at);
        else
            has_changed |= json_widen_column(table, column, &at);
    }
    return has_changed;
}

// Bad rows are left for the scan. Records before one that widens a column are looked at again.
static void sample_text(json_opening *opening, const table_file *file, rf_text text, bool is_last) {
    for (size_t end = text.length, widened = 0; end > 0; end = widened, widened = 0) {
        for (size_t at = 0, size = 1; at < end && size > 0; at += size) {
            json_record record = layout_next_record(&opening->layout, text_from(text, at), is_last);
            json_cursor members;
            rf_error fault;
            size = record.size;
            if (record_is_blank(&record))
                continue;
            if (!json_check_record(&opening->tokenizer, &opening->layout, &record, &members,
                                   &fault)) {
                widened = sample_members(opening, members) ? at : widened;
            } else if (!*opening->first_fault.message) {
                rf_text before = {text.data, (size_t)(record.value.data - text.data)};
                opening->first_fault = fault;
                error_prefix(&opening->first_fault, "%s:%" PRIu64 ": ", file->name,
                             1 + count_line_ends(before, false));
            }
        }
    }
}

// The last slice is the end of the file.
static rf_status sample_slices(json_opening *opening, const table_file *file, size_t size) {
    uint64_t start = opening->text.size, done = start;
    for (size_t i = 1; i <= SLICES && done < file->size; i++) {
        uint64_t end = start + (file->size - start) * i / SLICES;
        uint64_t begin = MAX(done, end - MIN(end, size / SLICES));
        opening->text.size = 0;
        RF_TRY(reader_skip_to(opening->reader, begin, opening->error));
        RF_TRY(reader_read(opening->reader, &opening->text, end - begin, opening->error));
        done = end;
        size_t first;
        if (layout_guess_start(&opening->layout, bytes_text(&opening->text), &first))
            sample_text(opening, file, text_from(bytes_text(&opening->text), first), false);
    }
    return RF_OK;
}

static rf_status sample_file(json_opening *opening, const table_file *file, size_t size) {
    if (opening->text.size > MAX_RECORD_BYTES && !has_record(opening, file)) {
        json_format.explain_long_record(NULL, (rf_text){0}, opening->error);
        return error_prefix(opening->error, "%s:1: ", file->name);
    }
    sample_text(opening, file, bytes_text(&opening->text), has_ended(opening, file));
    if (opening->table->column_count == 0 && *opening->first_fault.message &&
        !opening->table->skips_bad_rows) {
        *opening->error = opening->first_fault;
        return RF_FAILED;
    }
    // In the middle of other layouts, an inner object could be taken for a record.
    bool has_more_lines = file_is_seekable(opening->table, file) && !opening->layout.is_multiline &&
                          !reader_has_ended(opening->reader);
    return has_more_lines ? sample_slices(opening, file, size) : RF_OK;
}

// ---- The table ----

// Every column can be in every file, so `fields` will be all zeros.
static file_shape *new_shape(rf_arena *arena, const json_layout *layout, size_t index) {
    file_shape *shape = ARENA_NEW(arena, file_shape);
    shape->index = index;
    shape->dialect = (rf_text){arena_copy(arena, layout, sizeof *layout), sizeof *layout};
    return shape;
}

static void keep_file(json_opening *opening, table_file file) {
    input_table *table = opening->table;
    const file_shape *latest = table->shape_count ? table->shapes[table->shape_count - 1] : NULL;
    if (!latest || memcmp(layout_of(latest), &opening->layout, sizeof opening->layout) != 0)
        ARENA_APPEND(&table->arena, table->shapes, table->shape_count,
                     new_shape(&table->arena, &opening->layout, table->shape_count));
    file.shape = table->shapes[table->shape_count - 1];
    table->files[table->file_count++] = file;
    uint64_t size =
        file.size * (file.compression == COMPRESSION_NONE ? 1 : USUAL_COMPRESSION_RATIO);
    if (file.is_pipe)
        size = reader_has_ended(opening->reader) ? opening->text.size : UINT64_MAX;
    table->estimated_size += MIN(size, UINT64_MAX - table->estimated_size);
}

static rf_status open_files(json_opening *opening) {
    input_table *table = opening->table;
    const table_context *context = opening->context;
    size_t count = table->file_count, step = count / SAMPLED_FILES + 1;
    size_t size =
        context->takes_all_columns || context->is_stream ? LARGE_SAMPLE_BYTES : SAMPLE_BYTES;
    size /= MAX(MIN(count, SAMPLED_FILES), 1);
    file_probe *probes = ARENA_ARRAY(&opening->arena, file_probe, count);
    start_test test = {starts_as_lines, &opening->settings, FIRST_BYTES};
    probe_files(table->files, probes, count, table->encoding ? NULL : &test);
    table->file_count = 0;
    for (size_t i = 0; i < count; i++) {
        table_file file = table->files[i];
        errno = probes[i].error_number;
        if (errno)
            return error_from_errno(opening->error, "cannot read %s", file.name);
        if (!file.is_pipe && file.size == 0)
            continue;
        bool is_sampled = opening->settings.schema_count == 0 &&
                          (i % step == 0 || i + 1 == count || table->column_count == 0);
        opening->layout = (json_layout){0};
        if (is_sampled || !probes[i].has_known_start) {
            RF_TRY(read_start(opening, &file, is_sampled ? size : FIRST_BYTES));
            if (reader_has_ended(opening->reader) && !file.is_pipe && !has_record(opening, &file))
                continue;
        }
        RF_TRY(is_sampled ? sample_file(opening, &file, size) : RF_OK);
        keep_file(opening, file);
    }
    return RF_OK;
}

// A column with the name of a key=value folder gets the folder's value.
static rf_status list_columns(json_opening *opening) {
    input_table *table = opening->table;
    const json_settings *settings = &opening->settings;
    const table_column *inferred = table->columns;
    size_t inferred_count = table->column_count;
    table->columns = NULL; // for ARENA_APPEND
    table->column_count = json_details_of(table)->column_room = 0;
    for (size_t i = 0; i < inferred_count; i++)
        if (!is_key_of_all_files(table, text_of(inferred[i].name)))
            ARENA_APPEND(&table->arena, table->columns, table->column_count, inferred[i]);
    rf_column *keys = NULL;
    size_t key_count = 0;
    for (size_t i = 0; i < settings->schema_count + settings->partition_count; i++) {
        bool is_key = i >= settings->schema_count;
        rf_column column =
            is_key ? settings->partitions[i - settings->schema_count] : settings->schema[i];
        if (is_key || (!settings->partitions && is_folder_key(table, text_of(column.name))))
            ARENA_APPEND(&opening->arena, keys, key_count, column);
        else
            ARENA_APPEND(&table->arena, table->columns, table->column_count,
                         (table_column){column.name, column.type, .declared = true});
    }
    folder_request request = {keys, key_count, settings->partitions != NULL,
                              &opening->context->mentioned};
    RF_TRY(add_folder_columns(table, &request, opening->error));
    const size_t *fields = ARENA_ARRAY(&table->arena, size_t, table->column_count);
    for (size_t i = 0; i < table->shape_count; i++)
        ((file_shape *)table->shapes[i])->fields = fields;
    table->may_lack_fields = settings->schema_count == 0;
    return RF_OK;
}

rf_status json_open(input_table *table, const table_spec *spec, const table_context *context,
                    rf_error *error) {
    json_opening opening = {table, context, .error = error};
    rf_status status = json_read_options(table, spec, &opening.settings, error);
    status = status ? status : open_files(&opening);
    status = status ? status : list_columns(&opening);
    release(&opening);
    return status;
}

rf_status json_admit_file(const input_table *table, const table_spec *spec, rf_arena *arena,
                          table_file *file, rf_error *error) {
    input_table scratch = {0};
    json_opening opening = {&scratch, &(table_context){.is_stream = true, .follows = true},
                            .error = error};
    probe_files(file, &(file_probe){0}, 1, NULL);
    rf_status status = json_read_options(&scratch, spec, &opening.settings, error);
    status = status ? status : read_start(&opening, file, FIRST_BYTES);
    if (status == RF_OK && has_record(&opening, file)) {
        file_shape *shape = new_shape(arena, &opening.layout, 0);
        shape->fields = ARENA_ARRAY(arena, size_t, table->column_count);
        file->shape = shape;
        status = find_folder_values(table, arena, file, error);
    }
    release(&opening);
    arena_release(&scratch.arena);
    return status;
}
