// The scanner as a table_decoder.
#include "partition/csv/bad_rows.h"
#include "partition/csv/csv.h"
#include "partition/csv/detect/inference.h"
#include "udaf/base/memory.h"

typedef struct {
    table_decoder decoder;
    csv_scanner *scanner;

    const input_table *table;
    const file_shape *shape;
    rf_arena file_arena;
    const size_t *columns; // the table's column behind each of the layout's
    csv_layout layout;

    const input_block *block;
    size_t start;                   // the offset from which the scanner was last fed
    size_t rows_before, rows_given; // since then: before the last batch, and with it

    scan_outcome outcome;
    scan_fault fault;
    decode_stop stop;
} csv_decoder;

static void begin_file(table_decoder *decoder, const input_table *table, const table_file *file,
                       const size_t *columns, size_t count) {
    csv_decoder *self = (csv_decoder *)decoder;
    const file_shape *shape = file->shape;
    arena_reset(&self->file_arena);
    csv_column *fields = ARENA_ARRAY(&self->file_arena, csv_column, count);
    for (size_t i = 0; i < count; i++)
        fields[i] = csv_column_of(&table->columns[columns[i]], shape->fields[columns[i]]);
    self->table = table;
    self->shape = shape;
    self->columns = columns;
    self->layout = (csv_layout){.dialect = *dialect_of(shape),
                                .spelling = csv_details_of(table)->spelling,
                                .width = shape->width,
                                .columns = fields,
                                .column_count = count};
}

static void feed_up_to(const csv_decoder *self, csv_scanner *scanner, size_t stop) {
    const input_block *block = self->block;
    rf_text rest = {block->text.data + self->start, block->text.length - self->start};
    scanner_feed(scanner, &self->layout, rest, stop - MIN(self->start, stop), block->is_last);
}

static void begin_block(table_decoder *decoder, const input_block *block, uint64_t offset) {
    csv_decoder *self = (csv_decoder *)decoder;
    self->block = block;
    self->start = offset - block->offset;
    self->rows_given = 0;
    feed_up_to(self, self->scanner, block->stop);
}

static decode_outcome next(table_decoder *decoder, rf_batch *rows, decode_stop *stop) {
    csv_decoder *self = (csv_decoder *)decoder;
    const input_block *block = self->block;
    const scan_fault *fault = &self->fault;
    self->outcome = scanner_next(self->scanner, rows, &self->fault);
    if (self->outcome == SCAN_ROWS) {
        self->rows_before = self->rows_given;
        self->rows_given += rows->count;
        return DECODED_ROWS;
    }
    if (self->outcome == SCAN_DRAINED) {
        stop->offset = block->offset + self->start + scanner_consumed(self->scanner);
        return DECODED_ALL;
    }
    size_t start = self->start + fault->offset;
    *stop = (decode_stop){
        block->offset + start, {block->text.data + start, fault->size}, .value = fault->field};
    if (self->outcome == SCAN_MISFIT || self->outcome == SCAN_BAD_UTF8)
        stop->column = self->columns[fault->column];
    self->stop = *stop;
    return self->outcome == SCAN_MISFIT ? DECODED_MISFIT : DECODED_BAD_ROW;
}

// Batches do not say where their rows lie, so this finds the least `stop` that lets the row be
// read.
static uint64_t offset_of_row(table_decoder *decoder, size_t row) {
    const csv_decoder *self = (csv_decoder *)decoder;
    csv_scanner *scanner = scanner_new();
    size_t too_low = self->start, enough = self->block->stop;
    while (enough - too_low > 1) {
        size_t stop = too_low + (enough - too_low) / 2, count = 0;
        feed_up_to(self, scanner, stop);
        rf_batch rows;
        scan_fault fault;
        for (scan_outcome got; (got = scanner_next(scanner, &rows, &fault)) != SCAN_DRAINED;)
            count += got == SCAN_ROWS ? rows.count : 0;
        *(count > self->rows_before + row ? &enough : &too_low) = stop;
    }
    scanner_free(scanner);
    return self->block->offset + too_low;
}

static void explain(table_decoder *decoder, rf_error *error) {
    const csv_decoder *self = (csv_decoder *)decoder;
    bad_row_error(self->shape, &self->table->columns[self->stop.column], self->outcome,
                  &self->fault, self->stop.text, error);
}

static void free_decoder(table_decoder *decoder) {
    csv_decoder *self = (csv_decoder *)decoder;
    scanner_free(self->scanner);
    arena_release(&self->file_arena);
    memory_free(self);
}

table_decoder *csv_new_decoder(void) {
    csv_decoder *self = NEW(csv_decoder);
    self->decoder =
        (table_decoder){begin_file, begin_block, next, offset_of_row, explain, free_decoder};
    self->scanner = scanner_new();
    return &self->decoder;
}
