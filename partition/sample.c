#include "partition/sample.h"

#include "partition/files/blocks.h"
#include "partition/files/listed_file.h"

enum { MAX_SPOTS = 128, MIN_SPOT_BYTES = 512, SPOT_BYTES_PER_FIELD = 48 };
// A format with splits of its own unpacks a page of each column for a spot, so it gets few, unless
// the whole table is about a page.
enum { FEW_SPOTS = 3, PAGE_ROWS = 1 << 17, SAMPLED_ROWS = FEW_SPOTS * BATCH_ROWS };

typedef struct {
    input_table *table;
    const size_t *columns;
    size_t column_count;
    rf_bytes *out;
    rf_arena arena;
    rf_error ignored;
    const table_file *file;
    size_t *decoded, decoded_count;           // the columns that the file has
    uint64_t rows, bytes;                     // so far; bytes are counted for text
    uint64_t next_spot, spot_step, spot_rows; // in rows, where a format has splits
} sampler;

static bool is_decoded(const sampler *self, size_t column) {
    return self->table->columns[column].origin == COLUMN_FROM_FIELD &&
           self->file->shape->fields[column] != FIELD_ABSENT;
}

static void turn_to_file(sampler *self, const table_file *file) {
    self->file = file;
    self->decoded_count = 0;
    for (size_t i = 0; i < self->column_count; i++)
        if (is_decoded(self, self->columns[i]))
            self->decoded[self->decoded_count++] = self->columns[i];
}

static void write_rows(sampler *self, const rf_vector *decoded, size_t count) {
    rf_vector *vectors = ARENA_ARRAY(&self->arena, rf_vector, self->column_count);
    for (size_t i = 0; i < self->column_count; i++)
        vectors[i] = is_decoded(self, self->columns[i])
                         ? *decoded++
                         : vector_repeat(&self->arena, self->table->columns[self->columns[i]].type,
                                         &NULL_VALUE, count);
    batch_write(self->out, &(rf_batch){vectors, self->column_count, .count = count});
    self->rows += count;
}

// ---- Text ----

static size_t spot_bytes(const input_table *table) {
    return MAX(table->column_count * SPOT_BYTES_PER_FIELD, MIN_SPOT_BYTES);
}

static rf_status decode_spot(sampler *self, table_decoder *decoder, block_reader *blocks,
                             file_reader *reader, uint64_t offset) {
    const table_file *file = self->file;
    rf_error *error = &self->ignored;
    bool is_first = offset <= file->data_offset || !file_is_seekable(self->table, file);
    uint64_t start = is_first ? file->data_offset : offset - 1, other;
    size_t size = spot_bytes(self->table);
    RF_TRY(blocks_begin(blocks, reader, start, start + size, size, error));
    if (!is_first)
        RF_TRY(blocks_find_record(blocks, self->table->format, file->shape, &other, error));
    if (blocks_have_ended(blocks))
        return RF_OK;
    input_block block;
    RF_TRY(blocks_next(blocks, &block, error));
    decoder->begin_block(decoder, &block, block.offset);
    rf_batch rows;
    decode_stop stop;
    for (decode_outcome got; (got = decoder->next(decoder, &rows, &stop)) != DECODED_ALL;)
        if (got == DECODED_ROWS)
            write_rows(self, rows.columns, rows.count);
    self->bytes += stop.offset - block.offset;
    return RF_OK;
}

// Each spot has a reader of its own, since a reader only goes forward and may have read past it.
static rf_status read_spot(sampler *self, table_decoder *decoder, block_reader *blocks,
                           uint64_t offset) {
    file_reader *reader = NULL;
    rf_status status = listed_file_open(self->table, self->file, NULL, &reader, &self->ignored);
    if (status == RF_OK)
        status = decode_spot(self, decoder, blocks, reader, offset);
    reader_close(reader);
    return status;
}

// Spots lie evenly over the stored bytes, but a packed file is only read at its start.
static double sample_text(sampler *self) {
    const input_table *table = self->table;
    const table_file *end = table->files + table->file_count;
    uint64_t stored = 0, text = 0, next = 0, before = 0;
    bool is_plain = true;
    for (const table_file *file = table->files; file < end; file++) {
        if (file->is_pipe)
            return 0;
        stored += file->size;
        text += file->size - MIN(file->data_offset, file->size);
        is_plain = is_plain && file->compression == COMPRESSION_NONE;
    }
    uint64_t step = MAX(stored / MAX_SPOTS, spot_bytes(table));
    table_decoder *decoder = table->format->new_decoder();
    block_reader blocks = {0};
    for (const table_file *file = table->files; file < end; before += file++->size) {
        if (next >= before + file->size)
            continue;
        turn_to_file(self, file);
        decoder->begin_file(decoder, table, file, self->decoded, self->decoded_count);
        for (bool goes_on = true; next < before + file->size; next += step)
            goes_on = goes_on && read_spot(self, decoder, &blocks, next - before) == RF_OK &&
                      file_is_seekable(table, file);
    }
    blocks_release(&blocks);
    decoder->free(decoder);
    double size = (double)(is_plain ? text : table->estimated_size);
    return self->bytes ? size * (double)self->rows / (double)self->bytes : 0;
}

// ---- Formats with splits of their own ----

// The spots that start in the reader's batch, whose rows are `first` up to `end`.
static rf_status take_spots(sampler *self, split_reader *reader, uint64_t first, uint64_t end) {
    size_t count = end - first;
    rf_vector *vectors = ARENA_ARRAY(&self->arena, rf_vector, self->decoded_count);
    for (size_t i = 0; i < self->decoded_count; i++) {
        column_values values = {0};
        RF_TRY(reader->read(reader, i, &values, &self->ignored));
        vectors[i] = values.codes ? vector_gather(&self->arena, &values.vector, values.codes, count)
                                  : values.vector;
    }
    rf_batch batch = {vectors, self->decoded_count, .count = count};
    for (; self->next_spot < end; self->next_spot += self->spot_step) {
        size_t rows = MIN(self->spot_rows, count);
        size_t start = MIN(self->next_spot - MIN(first, self->next_spot), count - rows);
        write_rows(self, batch_slice(&self->arena, &batch, start, rows).columns, rows);
    }
    return RF_OK;
}

// `before` is the number of rows in earlier files.
static rf_status sample_file(sampler *self, split_reader *reader, uint64_t before) {
    rf_error *error = &self->ignored;
    RF_TRY(reader->open_file(reader, self->table, self->file, self->decoded, self->decoded_count,
                             error));
    for (size_t split = 0; split < reader->split_count; split++) {
        uint64_t first = before + reader->starts[split], end = before + reader->starts[split + 1];
        if (self->next_spot < end)
            RF_TRY(reader->begin_split(reader, split, error));
        for (size_t count = 1; count && self->next_spot < end; first += count) {
            RF_TRY(reader->advance(reader, &count, error));
            if (count && self->next_spot < first + count)
                RF_TRY(take_spots(self, reader, first, first + count));
        }
    }
    return RF_OK;
}

static double sample_splits(sampler *self) {
    const input_table *table = self->table;
    uint64_t rows = 0, before = 0;
    for (size_t i = 0; i < table->file_count; i++)
        rows += table->files[i].row_count;
    size_t spots = rows <= PAGE_ROWS && table->file_count <= FEW_SPOTS ? MAX_SPOTS : FEW_SPOTS;
    self->spot_rows = SAMPLED_ROWS / spots;
    self->spot_step = MAX(rows / spots + 1, self->spot_rows);
    self->next_spot = (self->spot_step - self->spot_rows) / 2;
    split_reader *reader = table->format->new_split_reader();
    for (size_t i = 0; i < table->file_count; before += table->files[i++].row_count) {
        if (self->next_spot >= before + table->files[i].row_count)
            continue;
        turn_to_file(self, &table->files[i]);
        if (sample_file(self, reader, before) != RF_OK)
            break;
    }
    reader->free(reader);
    return (double)rows;
}

void table_sample(input_table *table, const size_t *columns, size_t column_count, rf_bytes *out) {
    sampler self = {table, columns, column_count, .out = out};
    self.decoded = ARENA_ARRAY(&self.arena, size_t, column_count);
    double rows = table->format->count_rows         ? 0
                  : table->format->new_split_reader ? sample_splits(&self)
                                                    : sample_text(&self);
    bytes_append(out, &rows, sizeof rows);
    arena_release(&self.arena);
}

double table_sample_read(rf_text sample, rf_arena *arena, const rf_column *columns,
                         size_t column_count, rf_batch **spots, size_t *spot_count) {
    double rows;
    memcpy(&rows, sample.data + sample.length - sizeof rows, sizeof rows);
    const char *aligned = arena_copy(arena, sample.data, sample.length);
    for (rf_cursor in = cursor_over((rf_text){aligned, sample.length - sizeof rows}); in.left;)
        ARENA_APPEND(arena, *spots, *spot_count, batch_read(&in, arena, columns, column_count));
    return rows;
}
