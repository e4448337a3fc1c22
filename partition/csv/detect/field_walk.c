// Feeds a file's blocks to the scanner, and the values to a visitor.
#include "partition/csv/detect/field_walk.h"

#include "partition/csv/detect/opening.h"
#include "partition/files/listed_file.h"
#include "partition/files/ranges.h"

enum { BLOCK_BYTES = 256 * KIB };

typedef struct {
    field_walk *walk;
    csv_layout layout;
    csv_column *wanted; // the layout's columns
    size_t *indexes;    // for each of them, in the walk's; SIZE_MAX once it has had enough
    csv_scanner *scanner;
    block_reader blocks;
} file_walk;

static void visit_batch(file_walk *self, const rf_batch *batch) {
    const field_walk *walk = self->walk;
    for (size_t i = 0; i < self->layout.column_count; i++) {
        const rf_text *values = batch->columns[i].values;
        for (size_t row = 0; row < batch->count && self->indexes[i] != SIZE_MAX; row++) {
            if (vector_is_null(&batch->columns[i], row))
                continue;
            csv_field value = {values[row], .quoted = values[row].length == 0};
            if (!walk->visit(walk->context, self->indexes[i], value))
                self->indexes[i] = SIZE_MAX;
        }
    }
}

static void drop_satisfied(file_walk *self) {
    size_t kept = 0;
    for (size_t i = 0; i < self->layout.column_count; i++) {
        self->wanted[kept] = self->wanted[i];
        self->indexes[kept] = self->indexes[i];
        kept += self->indexes[i] != SIZE_MAX;
    }
    self->layout.column_count = kept;
}

static rf_status walk_blocks(file_walk *self, rf_error *error) {
    block_reader *blocks = &self->blocks;
    while (self->layout.column_count > 0 && self->walk->most_bytes > 0 &&
           !blocks_have_ended(blocks) && !blocks_are_stuck(blocks)) {
        RF_TRY(context_check(error));
        input_block block;
        RF_TRY(blocks_next(blocks, &block, error));
        scanner_feed(self->scanner, &self->layout, block.text, block.stop, block.is_last);
        rf_batch batch;
        scan_fault fault;
        for (scan_outcome got; (got = scanner_next(self->scanner, &batch, &fault)) != SCAN_DRAINED;)
            if (got == SCAN_ROWS)
                visit_batch(self, &batch);
        size_t consumed = scanner_consumed(self->scanner);
        blocks_consume(blocks, consumed);
        self->walk->most_bytes -= MIN(consumed, self->walk->most_bytes);
        drop_satisfied(self);
    }
    return RF_OK;
}

rf_status field_walk_file(field_walk *walk, size_t file, rf_error *error) {
    input_table *source = walk->source;
    const file_shape *shape = source->files[file].shape;
    file_reader *reader;
    RF_TRY(listed_file_open(source, &source->files[file], walk->temp_folder, &reader, error));
    rf_arena arena = {0};
    file_walk self = {walk, .wanted = ARENA_ARRAY(&arena, csv_column, walk->column_count),
                      .indexes = ARENA_ARRAY(&arena, size_t, walk->column_count),
                      .scanner = scanner_new()};
    size_t count = 0;
    for (size_t i = 0; i < walk->column_count; i++) {
        size_t field = shape->fields[walk->columns[i]];
        self.indexes[count] = i;
        self.wanted[count] = (csv_column){field, type_of(RF_STRING), .declared = true};
        count += field != FIELD_ABSENT;
    }
    self.layout = (csv_layout){*dialect_of(shape), csv_details_of(source)->spelling, shape->width,
                               self.wanted, count};
    input_range range = range_of_file(source, file);
    rf_status status =
        blocks_begin(&self.blocks, reader, range.begin, range.end, BLOCK_BYTES, error);
    if (status == RF_OK)
        status = walk_blocks(&self, error);
    blocks_release(&self.blocks);
    scanner_free(self.scanner);
    reader_close(reader);
    arena_release(&arena);
    return status;
}
