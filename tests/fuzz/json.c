// Fuzzes the JSON reader. The input is a file, which is read as the engine reads it, widening until
// all fits. The decoder must then give what json_read gives for one record at a time, however the
// blocks are cut.
#include "partition/json/json.h"
#include "udaf/base/files.h"
#include "udaf/json/path.h"
#include "udaf/text/print.h"
#include "udaf/text/utf8.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static size_t field_count(const input_table *table) { return table->column_count - 1; }

static void widen(input_table *table, const decode_stop *stop) {
    const rf_type *before = stop->column == NEW_FIELD ? NULL : table->columns[stop->column].type;
    if (before)
        json_format.widen(table, stop->column, stop->value, 0, "");
    if (before ? before == table->columns[stop->column].type
               : !json_format.add_field(table, stop->value.text))
        abort();
}

// Prints the rows, and a line for each bad one. False if it has widened the table instead.
static bool decode(input_table *table, rf_text text, size_t step, rf_arena *arena, rf_bytes *out) {
    size_t count = field_count(table), *columns = ARENA_ARRAY(arena, size_t, count);
    for (size_t i = 0; i < count; i++)
        columns[i] = i;
    table_decoder *decoder = json_format.new_decoder();
    decoder->begin_file(decoder, table, &table->files[0], columns, count);
    decode_outcome outcome = DECODED_ALL;
    decode_stop stop = {0};
    out->size = 0;
    for (size_t end = 0; end < text.length && outcome == DECODED_ALL;) {
        end = MIN(end + step, text.length);
        rf_text held = arena_text(arena, (rf_text){text.data + stop.offset, end - stop.offset});
        input_block block = {held, stop.offset, held.length, .is_last = end == text.length};
        decoder->begin_block(decoder, &block, block.offset);
        rf_batch rows;
        while ((outcome = decoder->next(decoder, &rows, &stop)) != DECODED_ALL) {
            for (size_t i = 0; outcome == DECODED_ROWS && i < rows.count * count; i++) {
                rf_value value = vector_get(&rows.columns[i % count], i / count);
                print_json(out, rows.columns[i % count].type, &value);
            }
            if (outcome != DECODED_ROWS)
                decoder->explain(decoder, &(rf_error){0});
            if (outcome == DECODED_MISFIT) {
                widen(table, &stop);
                break;
            }
            bytes_append_string(out, outcome == DECODED_ROWS ? "" : "\n");
        }
    }
    decoder->free(decoder);
    return outcome == DECODED_ALL;
}

static bool print_record(const input_table *table, json_cursor record, rf_arena *arena,
                         rf_bytes *out) {
    json_reader reader = {JSON_INFERRED, .arena = arena};
    for (size_t i = 0; i < field_count(table); i++) {
        const table_column *column = &table->columns[i];
        json_cursor found = {0};
        for (json_cursor at = record; json_next_item(&at); json_skip(&at))
            if (text_equal(json_take_key(&at, arena), text_of(column->name)))
                found = at;
        rf_value value = NULL_VALUE;
        if (found.text && json_read(&reader, &found, column->type, &value) != JSON_FITS)
            return false;
        print_json(out, column->type, &value);
    }
    return true;
}

static void decode_singly(const input_table *table, rf_text rest, rf_arena *arena, rf_bytes *out) {
    const json_layout *layout = layout_of(table->files[0].shape);
    const json_step *path = json_path_compile(arena, text_of("$.a[*].b[0][*][*]"));
    json_tokenizer tokenizer = {0};
    size_t start = 0;
    if (layout_guess_start(layout, rest, &start) && start > rest.length)
        abort();
    for (json_record record; (record = layout_next_record(layout, rest, true)).size > 0;
         text_advance(&rest, record.size)) {
        json_cursor at;
        size_t before = out->size;
        if (record_is_blank(&record))
            continue;
        bool is_json = json_check_record(&tokenizer, layout, &record, &at, &(rf_error){0}) == RF_OK;
        if (is_json)
            json_path_append(path, at, arena, out);
        out->size = before;
        if (!is_json || !print_record(table, at, arena, out)) {
            out->size = before;
            bytes_append_char(out, '\n');
        }
    }
    json_tokenizer_release(&tokenizer);
}

static void compare_readings(input_table *table, rf_text text, rf_arena *arena) {
    rf_bytes whole = {0}, cut = {0}, singly = {0};
    table->shows_all_fields = true;
    while (!decode(table, text, text.length, arena, &whole)) {
    }
    decode_singly(table, text, arena, &singly);
    if (!decode(table, text, 1 + text.length / 7, arena, &cut) ||
        !text_equal(bytes_text(&whole), bytes_text(&cut)) ||
        !text_equal(bytes_text(&whole), bytes_text(&singly)))
        abort();
    bytes_release(&whole);
    bytes_release(&cut);
    bytes_release(&singly);
}

// The table is opened on the input's first part, so that the rest has late fields.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    rf_arena arena = {0};
    rf_text text = arena_text(&arena, (rf_text){(const char *)data, size});
    int fd = memfd_create("fuzzed.json", 0);
    if (!fd_write(fd, text.data, size % 2 ? size : size / 3))
        abort();
    const char *path = arena_printf(&arena, "/proc/self/fd/%d", fd);
    const table_option skip = {"on_error", "skip"};
    table_spec spec = {&path, 1, .options = &skip, .option_count = 1, .format = "json"};
    input_table *table;
    json_format.recognizes(text);
    if (table_open(&spec, &(table_context){0}, &table, &(rf_error){0}) == RF_OK &&
        table->file_count == 1 && table->files[0].compression == COMPRESSION_NONE)
        compare_readings(table, text, &arena);
    table_free(table);
    close(fd);
    arena_release(&arena);
    return 0;
}
