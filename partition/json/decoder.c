// Decodes a block a window at a time: simdjson finds the tokens, members.c the values of the wanted
// keys, and then each column is converted by itself.
//
// Trouble of any kind in a window of several records only makes the next window one record long,
// from the first that was not taken. Windows then double again. So a fault is raised for a record
// by itself, and many faults take linear time.
#include "partition/csv/bad_rows.h"
#include "partition/json/column_values.h"
#include "partition/json/json.h"
#include "partition/json/members.h"
#include "udaf/base/budget.h"
#include "udaf/base/memory.h"
#include "udaf/text/utf8.h"

enum { SMALLEST_WINDOW = 256, LARGEST_WINDOW = 32 * KIB, MOST_BATCH_CELLS = 1 << 19 };
#define NO_COLUMN SIZE_MAX

typedef struct {
    table_decoder decoder;
    json_tokenizer tokenizer;
    rf_arena arena, batch_arena;
    name_index new_keys; // that the engine has been told of

    const input_table *table;
    const json_layout *layout;
    member_finder members;
    const size_t *table_columns;
    json_column *columns;
    rf_vector *vectors;
    size_t column_count;

    const input_block *block;
    size_t position;    // in the block, of the first record that has not been taken
    size_t window_size; // of the next one; 0 for one record
    json_window window;
    size_t window_start, window_end; // in the block
    record_walk walk;
    json_record record; // if the window has only this one

    size_t row_count;
    uint32_t row_offsets[BATCH_ROWS]; // in the block
    decode_outcome fault;             // of `record`; or DECODED_ROWS
    decode_stop stop;
    size_t faulty_column;
    name_index record_keys; // those of `record` that are new, if that was the fault
} json_decoder;

// ---- Files ----

// The table's opening compiled the same text.
static const date_pattern *pattern_of(rf_arena *arena, const char *format) {
    const date_pattern *pattern = NULL;
    rf_error unused;
    return format && !date_pattern_compile(arena, text_of(format), &pattern, &unused) ? pattern
                                                                                      : NULL;
}

static void list_names(json_decoder *self) {
    member_finder *members = &self->members;
    const input_table *table = self->table;
    // A file is begun anew after a misfit that the engine has taken.
    for (size_t i = 0; i < self->record_keys.count; i++)
        name_add_exact(&self->new_keys, &self->arena,
                       arena_text(&self->arena, self->record_keys.names[i]));
    members_begin(members);
    members->wanted_count = self->column_count;
    members->ignores_case = !table->may_lack_fields;
    members->awaited = &table->awaited;
    members->refuses_others =
        table->shows_all_fields && self->new_keys.count <= MAX_INFERRED_FIELDS;
    for (size_t i = 0; i < self->column_count + table->column_count; i++) {
        size_t column = i < self->column_count ? self->table_columns[i] : i - self->column_count;
        if (table->columns[column].origin != COLUMN_FILE_NAME)
            name_add_exact(&members->names, &members->arena, text_of(table->columns[column].name));
    }
    for (size_t i = 0; i < self->new_keys.count; i++)
        name_add_exact(&members->names, &members->arena, self->new_keys.names[i]);
    members_prepare(members, MIN(MOST_BATCH_CELLS / (self->column_count + 1) + 1, BATCH_ROWS));
}

static void begin_file(table_decoder *decoder, const input_table *table, const table_file *file,
                       const size_t *columns, size_t count) {
    json_decoder *self = (json_decoder *)decoder;
    self->table = table;
    self->layout = layout_of(file->shape);
    self->table_columns = columns;
    self->column_count = count;
    list_names(self);
    rf_arena *arena = &self->members.arena;
    json_reader reader = {table->may_lack_fields ? JSON_INFERRED : JSON_DECLARED,
                          pattern_of(arena, json_details_of(table)->date_format),
                          pattern_of(arena, json_details_of(table)->timestamp_format),
                          .arena = &self->batch_arena};
    self->columns = ARENA_ARRAY(arena, json_column, count);
    self->vectors = ARENA_ARRAY(arena, rf_vector, count);
    size_t room = self->members.row_capacity + KERNEL_SLACK;
    for (size_t i = 0; i < count; i++) {
        self->columns[i] = (json_column){table->columns[columns[i]].type, .reader = reader};
        self->vectors[i] = vector_new_nullable(arena, self->columns[i].type, room);
    }
}

static void begin_block(table_decoder *decoder, const input_block *block, uint64_t offset) {
    json_decoder *self = (json_decoder *)decoder;
    self->block = block;
    self->position = self->window_end = offset - block->offset;
    self->fault = DECODED_ROWS;
}

// ---- Windows ----

static void back_off(json_decoder *self, size_t position) {
    self->position = self->window_end = position;
    self->window_size = 0;
}

// For the record that is the window. Decoding may start again at a misfit, and a bad row is shown.
static void note_fault(json_decoder *self, decode_outcome fault, size_t column) {
    const input_block *block = self->block;
    rf_text text = {block->text.data + self->window_end - self->record.size, self->record.size};
    text = self->layout->is_multiline && fault != DECODED_MISFIT ? self->record.value : text;
    self->fault = fault;
    self->faulty_column = column;
    self->stop =
        (decode_stop){block->offset + (size_t)(text.data - block->text.data), .text = text};
    back_off(self, self->window_end);
}

// After a broken object of several lines, nothing shows where the next one starts.
static void note_broken_record(json_decoder *self) {
    note_fault(self, self->layout->is_multiline ? DECODED_BAD_FILE : DECODED_BAD_ROW, NO_COLUMN);
}

static bool tokenize(json_decoder *self, rf_text text) {
    json_window *window = &self->window;
    self->window_start = (size_t)(text.data - self->block->text.data);
    if (json_tokenize(&self->tokenizer, text, &window->tokens) != JSON_FINE)
        return false;
    window->has_escapes = memchr(text.data, '\\', text.length) != NULL;
    self->walk = (record_walk){window->tokens, window->tokens.next, .layout = self->layout};
    return true;
}

// Passes over blank records. False if no whole record is left, or at a fault.
static bool open_window(json_decoder *self) {
    const input_block *block = self->block;
    for (; self->position < block->stop; self->position = self->window_end) {
        rf_text rest = text_from(block->text, self->position);
        rf_text several = {rest.data, MIN(rest.length, self->window_size)};
        several.length = layout_whole_records(self->layout, several, block->stop - self->position);
        bool is_open = several.length > 0 && tokenize(self, several);
        size_t next_size = several.length > 0 && !is_open ? 0 : 2 * self->window_size;
        self->window_size = MIN(MAX(next_size, SMALLEST_WINDOW), LARGEST_WINDOW);
        self->record =
            is_open ? (json_record){0} : layout_next_record(self->layout, rest, block->is_last);
        self->record.is_cut_off &= !block->is_excerpt;
        self->window_end = self->position + (is_open ? several.length : self->record.size);
        if (self->record.size == 0)
            return is_open;
        if (record_is_blank(&self->record))
            continue;
        is_open = !self->record.is_cut_off && tokenize(self, self->record.value);
        if (!is_open)
            note_broken_record(self);
        return is_open;
    }
    return false;
}

// ---- Rows ----

static void note_misfit(json_decoder *self, size_t column, uint32_t token) {
    json_cursor at = self->window.tokens;
    at.next += token;
    const char *start = at.text + *at.next;
    json_skip(&at);
    note_fault(self,
               self->columns[column].outcome == JSON_MISFIT ? DECODED_MISFIT : DECODED_BAD_ROW,
               column);
    self->stop.column = self->table_columns[column];
    self->stop.value.text = (rf_text){start, (size_t)(at.text + *at.next - start)};
}

// A record with a new key is a misfit only if it is JSON. The value runs on to its last new key's,
// so that the record is not parsed again for each.
static void note_refusal(json_decoder *self) {
    rf_text member = self->members.refused;
    json_cursor at;
    if (!member.data || json_parse(&self->tokenizer, self->record.value, &at) != JSON_FINE) {
        note_broken_record(self);
        return;
    }
    while (at.text + *at.next < member.data)
        at.next++;
    do {
        rf_text key = json_take_key(&at, &self->batch_arena);
        json_skip(&at);
        if (name_find_exact(&self->members.names, key) == NAME_UNKNOWN) {
            name_add_exact(&self->record_keys, &self->batch_arena, key);
            member.length = (size_t)(at.text + *at.next - member.data);
        }
    } while (self->record_keys.count <= MAX_INFERRED_FIELDS && json_next_item(&at));
    note_fault(self, DECODED_MISFIT, NO_COLUMN);
    self->stop.column = NEW_FIELD;
    self->stop.value.text = member;
}

static size_t decode_columns(json_decoder *self, size_t found) {
    member_finder *members = &self->members;
    size_t count = found, size_goal = budget_batch_bytes();
    for (size_t i = 0; i < self->column_count; i++) {
        uint32_t *values = members->values + i * members->row_capacity;
        if (count > 0) {
            count = json_column_decode(&self->columns[i], &self->window, values, count, size_goal,
                                       vector_from(&self->vectors[i], self->row_count));
            if (count == 0 && self->record.size > 0)
                note_misfit(self, i, values[0]);
        }
        memset(values, 0, MIN(found + 1, members->row_capacity) * sizeof *values);
    }
    return count;
}

static void take_records(json_decoder *self) {
    uint32_t starts[BATCH_ROWS], *braces = self->row_offsets + self->row_count;
    record_walk *walk = &self->walk;
    bool is_single = self->record.size > 0;
    size_t most = is_single ? 1 : self->members.row_capacity - self->row_count;
    size_t found = members_find(&self->members, walk, most, starts, braces);
    size_t count = decode_columns(self, found);
    for (size_t i = 0; i < count; i++)
        braces[i] += (uint32_t)self->window_start;
    self->row_count += count;
    if (self->fault != DECODED_ROWS)
        return;
    size_t next = self->window_start + (count < found ? starts[count] : walk->offset);
    if (is_single && walk->has_failed)
        note_refusal(self);
    else if (walk->has_failed || count < found)
        back_off(self, next);
    else
        self->position = walk->at.next == walk->at.end ? self->window_end : next;
}

static decode_outcome next(table_decoder *decoder, rf_batch *rows, decode_stop *stop) {
    json_decoder *self = (json_decoder *)decoder;
    if (self->fault == DECODED_ROWS) {
        arena_reset(&self->batch_arena);
        self->record_keys = (name_index){0};
    }
    self->row_count = 0;
    while (self->fault == DECODED_ROWS && self->row_count < self->members.row_capacity &&
           (self->row_count == 0 || arena_used(&self->batch_arena) <= budget_batch_bytes()) &&
           (self->position < self->window_end || open_window(self)))
        take_records(self);
    if (self->row_count > 0) {
        rf_vector *columns =
            arena_copy(&self->batch_arena, self->vectors, self->column_count * sizeof *columns);
        for (size_t i = 0; i < self->column_count; i++)
            vector_drop_unused_nulls(&columns[i], self->row_count);
        *rows = (rf_batch){columns, self->column_count, .count = self->row_count};
        return DECODED_ROWS;
    }
    decode_outcome outcome = self->fault == DECODED_ROWS ? DECODED_ALL : self->fault;
    *stop = outcome == DECODED_ALL ? (decode_stop){.offset = self->block->offset + self->position}
                                   : self->stop;
    self->fault = DECODED_ROWS;
    return outcome;
}

static uint64_t offset_of_row(table_decoder *decoder, size_t row) {
    const json_decoder *self = (json_decoder *)decoder;
    return self->block->offset + self->row_offsets[row];
}

static void explain(table_decoder *decoder, rf_error *error) {
    json_decoder *self = (json_decoder *)decoder;
    json_cursor at;
    if (self->record_keys.count > 0) {
        error_set(error, "the key \"%.*s\" is new",
                  TEXT_ARGS(utf8_prefix(self->record_keys.names[0], 60)));
    } else if (self->faulty_column != NO_COLUMN) {
        const json_column *column = &self->columns[self->faulty_column];
        json_outcome_error(&column->reader, column->outcome, error);
        error_prefix(error, "column %s: ", self->table->columns[self->stop.column].name);
    } else if (json_check_record(&self->tokenizer, self->layout, &self->record, &at, error)) {
        return;
    } else { // it is JSON, so only memory can have been lacking
        memory_refused(error);
    }
    show_first_line(self->record.value, error);
}

static void free_decoder(table_decoder *decoder) {
    json_decoder *self = (json_decoder *)decoder;
    json_tokenizer_release(&self->tokenizer);
    arena_release(&self->members.arena);
    arena_release(&self->batch_arena);
    arena_release(&self->arena);
    memory_free(self);
}

table_decoder *json_new_decoder(void) {
    json_decoder *self = NEW(json_decoder);
    self->decoder =
        (table_decoder){begin_file, begin_block, next, offset_of_row, explain, free_decoder};
    return &self->decoder;
}
