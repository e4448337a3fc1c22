// Fuzzes the Parquet reader. The input is a file, whose every split is read. What reads without an
// error is written again, and must then read back the same.
#include "partition/format.h"
#include "partition/parquet/encoder.h"
#include "udaf/base/cpu.h"
#include "udaf/base/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

// A few bytes may rightly stand for millions of rows.
enum { MOST_BATCHES = 16, MOST_SEEN_BYTES = 1 << 20 };

typedef struct {
    rf_arena arena;
    rf_column *columns;
    size_t width, batches;
    bool skips_columns;
    parquet_encoder *encoder; // may be NULL
    rf_bytes seen;            // the values, row by row
    rf_error error;
} file_pass;

static rf_status take_batch(file_pass *pass, split_reader *reader, size_t count) {
    rf_vector *vectors = ARENA_ARRAY(&pass->arena, rf_vector, pass->width);
    for (size_t i = 0; i < pass->width; i++) {
        column_values values;
        if (pass->skips_columns && (i + pass->batches) % 2)
            continue;
        RF_TRY(reader->read(reader, i, &values, &pass->error));
        vectors[i] = values.codes ? vector_gather(&pass->arena, &values.vector, values.codes, count)
                                  : values.vector;
    }
    for (size_t row = 0; row < count && !pass->skips_columns; row++) {
        for (size_t i = 0; i < pass->width; i++)
            value_write(&pass->seen, vectors[i].type, (rf_value[]){vector_get(&vectors[i], row)});
        if (pass->seen.size > MOST_SEEN_BYTES)
            return RF_FAILED;
    }
    rf_batch batch = {vectors, pass->width, .count = count};
    return pass->encoder ? parquet_add_rows(pass->encoder, &batch, &pass->error) : RF_OK;
}

static rf_status read_splits(file_pass *pass, const input_table *table, split_reader *reader) {
    size_t *columns = ARENA_ARRAY(&pass->arena, size_t, pass->width);
    for (size_t i = 0; i < pass->width; i++)
        columns[i] = i;
    RF_TRY(reader->open_file(reader, table, table->files, columns, pass->width, &pass->error));
    for (size_t split = 0, count; split < reader->split_count; split++) {
        RF_TRY(reader->begin_split(reader, split, &pass->error));
        for (size_t i = 0; i < pass->width; i++)
            reader->bounds(reader, i);
        do {
            RF_TRY(reader->advance(reader, &count, &pass->error));
            if (count > 0)
                RF_TRY(take_batch(pass, reader, count));
        } while (count > 0 && ++pass->batches < MOST_BATCHES);
        if (count > 0)
            return RF_FAILED;
    }
    return RF_OK;
}

static rf_status read_table(file_pass *pass, const input_table *table, page_codec kind,
                            rf_bytes *copy) {
    pass->width = table->column_count - 1;
    pass->columns = ARENA_ARRAY(&pass->arena, rf_column, pass->width);
    for (size_t i = 0; i < pass->width; i++)
        pass->columns[i] = (rf_column){table->columns[i].name, table->columns[i].type};
    if (table->file_count == 0)
        return RF_FAILED;
    if (copy)
        RF_TRY(parquet_encoder_new(pass->columns, pass->width, kind, &pass->encoder, &pass->error));
    split_reader *reader = table->format->new_split_reader();
    rf_status status = read_splits(pass, table, reader);
    reader->free(reader);
    rf_bytes summaries = {0};
    if (status == RF_OK && copy) {
        bytes_append_string(copy, PARQUET_MAGIC);
        if (parquet_end_group(pass->encoder, copy, &summaries, &pass->error) != RF_OK ||
            parquet_write_footer(pass->encoder, bytes_text(&summaries), copy, &pass->error) !=
                RF_OK)
            abort();
    }
    bytes_release(&summaries);
    parquet_encoder_free(pass->encoder);
    return status;
}

// `copy` may be NULL.
static rf_status read_file(file_pass *pass, rf_text file, rf_bytes *copy) {
    static const page_codec codecs[] = {CODEC_NONE, CODEC_SNAPPY, CODEC_LZ4};
    int fd = memfd_create("fuzzed", 0);
    if (!fd_write(fd, file.data, file.length))
        abort();
    const char *path = arena_printf(&pass->arena, "/proc/self/fd/%d", fd);
    input_table *table;
    rf_status status = table_open(&(table_spec){&path, 1, .format = "parquet"}, &(table_context){0},
                                  &table, &pass->error);
    if (status == RF_OK)
        status = read_table(pass, table, codecs[file.length % COUNT_OF(codecs)], copy);
    table_free(table);
    close(fd);
    arena_release(&pass->arena);
    return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    rf_text file = {(const char *)data, size};
    file_pass first = {0}, again = {0}, skipping = {.skips_columns = true};
    rf_bytes copy = {0};
    if (simd_force(simd_name(size % SIMD_LEVEL_COUNT), &first.error) != RF_OK)
        (void)!simd_force(simd_name(SIMD_PLAIN), &first.error);
    if (read_file(&first, file, &copy) == RF_OK &&
        (read_file(&again, bytes_text(&copy), NULL) != RF_OK
             ? again.error.message[0] != 0
             : !text_equal(bytes_text(&first.seen), bytes_text(&again.seen)))) {
        fprintf(stderr, "the copy differs: %s\n", again.error.message);
        abort();
    }
    if (first.batches > 1)
        read_file(&skipping, file, NULL);
    bytes_release(&first.seen);
    bytes_release(&again.seen);
    bytes_release(&copy);
    return 0;
}
