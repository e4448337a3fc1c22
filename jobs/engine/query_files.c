#include "jobs/engine/query_files.h"

#include "runtime/output/target.h"
#include "runtime/plan/walk.h"
#include "runtime/stream/stream.h"
#include "udaf/base/files.h"

#include <xxhash.h>

typedef struct {
    const query_files *files;
    const char *output_path; // of the file; NULL for stdout
    rf_status status;
    rf_error *error;
} stream_search;

// Statements that read one table may each write its rejects.
static uint64_t writer_of(const input_table *table) {
    uint64_t hash = table->options_hash;
    for (size_t i = 0; i < table->file_count; i++)
        hash = XXH3_64bits_withSeed(table->files[i].path, strlen(table->files[i].path), hash);
    return hash;
}

static rf_status guard_stream(const stream_search *search, plan_stream *stream) {
    const char *written[] = {search->output_path, stream->source->rejects_path,
                             stream->late_rows_path};
    for (size_t i = 0; i < COUNT_OF(written); i++) {
        if (written[i] && stream_follows_path(stream, written[i])) {
            error_set(search->error, "the output '%s' would become an input of this query's stream",
                      written[i]);
            return error_hint(search->error, "write it outside what the stream follows");
        }
    }
    return stream->late_rows_path
               ? guard_write(search->files->guard, &stream->late_rows_path, WRITE_LATE_ROWS,
                             writer_of(stream->source), search->error)
               : RF_OK;
}

static plan *visit(void *context, plan *node) {
    stream_search *search = context;
    if (search->status == RF_OK && node->kind == PLAN_STREAM && node->stream->source)
        search->status = guard_stream(search, (plan_stream *)node->stream);
    return node;
}

static rf_status guard_writes(const query_files *files, const char *output_path, rf_error *error) {
    stream_search search = {files, output_path, RF_OK, error};
    plan_walk(files->query, visit, NULL, &search);
    RF_TRY(search.status);
    for (size_t i = files->first_new_table; i < files->table_count; i++) {
        input_table *table = files->tables[i];
        if (table->rejects_path)
            RF_TRY(guard_write(files->guard, &table->rejects_path, WRITE_REJECTS, writer_of(table),
                               error));
    }
    if (files->output->path)
        RF_TRY(output_check(files->output, error));
    return guard_write(files->guard, &output_path,
                       files->output->is_folder ? WRITE_FOLDER : WRITE_OUTPUT, 0, error);
}

rf_status query_files_guard(void *context, rf_bytes *unused, rf_error *error) {
    (void)unused;
    const query_files *files = context;
    for (size_t i = files->first_new_table; i < files->table_count; i++)
        RF_TRY(guard_read_table(files->guard, files->tables[i], error));
    rf_arena arena = {0};
    const char *path = files->output->path;
    const char *part = files->output->format == FORMAT_PARQUET ? PARQUET_PART_FILE : PART_FILE;
    rf_status status =
        guard_writes(files, files->output->is_folder ? path_join(&arena, path, part) : path, error);
    arena_release(&arena);
    return status;
}
