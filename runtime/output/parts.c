// Rows without keys make one file, which the ranks write together. The others are sorted by their
// keys, so that a rank has one file open at a time however many partitions there are, and only a
// partition that spans ranks gets several files.
#include "runtime/output/parts.h"

#include "partition/partition_names.h"
#include "runtime/output/settings.h"
#include "runtime/output/target.h"
#include "runtime/ranks/rank_group.h"
#include "udaf/base/files.h"

#include <strings.h>
#include <unistd.h>

typedef struct {
    row_sink sink;
    const part_files *files;
    int rank;
    execution alone; // this rank as a job of its own
    plan fields;     // the columns that go into the files
    row_sink *file;  // NULL before the first row
    size_t file_count;
    rf_bytes partition, next_partition;
    rf_arena file_arena, scratch;
} part_writer;

// Names a file, without its folder. Text says by its name how it is compressed.
static rf_status name_file(rf_arena *arena, const part_files *files, int rank, size_t number,
                           output_settings *settings, rf_error *error) {
    output_settings given = files->settings;
    output_format format = given.format;
    const char *codec = "none", *packed = "";
    if (format != FORMAT_PARQUET && given.compression) {
        codec = given.compression;
        given.compression = NULL;
    }
    if (strcasecmp(codec, "gzip") == 0 || strcasecmp(codec, "zstd") == 0)
        packed = strcasecmp(codec, "gzip") == 0 ? ".gz" : ".zst";
    else if (strcasecmp(codec, "none") != 0 && strcasecmp(codec, "uncompressed") != 0)
        return error_set(error, "text is compressed with gzip, zstd or none, not %s", codec);
    given.path = NULL;
    RF_TRY(output_resolve(&given, settings, error));
    const char *extension = format == FORMAT_PARQUET     ? ".parquet"
                            : format == FORMAT_JSONL     ? ".json"
                            : format == FORMAT_HIVE_TEXT ? ""
                                                         : ".csv";
    settings->path = part_name(arena, files->stamp, rank, number, output_part_layout(settings),
                               arena_printf(arena, "%s%s", extension, packed));
    return RF_OK;
}

rf_status parts_check(const output_settings *settings, rf_error *error) {
    rf_arena arena = {0};
    rf_status status =
        name_file(&arena, &(part_files){.settings = *settings}, 0, 0, &(output_settings){0}, error);
    arena_release(&arena);
    return status;
}

static rf_status prepare_file(part_writer *self, const char *partition, output_settings *settings) {
    const part_files *files = self->files;
    rf_error *error = self->alone.error;
    arena_reset(&self->file_arena);
    if (access(files->folder, F_OK) != 0) {
        error_from_errno(error, "rank %d cannot write in '%s'", self->rank, files->folder);
        return error_hint(error, "all ranks write, so they need a file system that they share");
    }
    const char *folder = path_join(&self->file_arena, files->folder, partition);
    RF_TRY(folder_make(folder, 0777, error));
    RF_TRY(name_file(&self->file_arena, files, self->rank, self->file_count++, settings, error));
    settings->path = path_join(&self->file_arena, folder, settings->path);
    return RF_OK;
}

static rf_status end_file(part_writer *self, rf_status status) {
    row_sink *file = self->file;
    self->file = NULL;
    return file ? writer_close(file, status) : status;
}

static rf_status enter_partition(part_writer *self, const rf_batch *batch, size_t row) {
    rf_bytes *next = &self->next_partition;
    next->size = 0;
    for (size_t i = self->fields.column_count; i < batch->column_count; i++) {
        rf_value value = vector_get(&batch->columns[i], row);
        partition_name_append(next, &self->fields.columns[i], &value);
    }
    if (text_equal(bytes_text(next), bytes_text(&self->partition)))
        return RF_OK;
    RF_TRY(end_file(self, RF_OK));
    self->partition.size = 0;
    bytes_append(&self->partition, next->data, next->size);
    output_settings settings;
    RF_TRY(prepare_file(self, bytes_string(next), &settings));
    return writer_open(&self->alone, &self->fields, &settings, &self->file);
}

static bool is_same_value(const rf_vector *column, size_t a, size_t b) {
    if (vector_is_null(column, a) || vector_is_null(column, b))
        return vector_is_null(column, a) == vector_is_null(column, b);
    if (column->type->kind == RF_STRING)
        return text_equal(((const rf_text *)column->values)[a],
                          ((const rf_text *)column->values)[b]);
    size_t width = type_width(column->type);
    const char *values = column->values;
    return memcmp(values + a * width, values + b * width, width) == 0;
}

static size_t end_of_partition(const part_writer *self, const rf_batch *batch, size_t first) {
    size_t end = batch->count;
    for (size_t i = self->fields.column_count; i < batch->column_count; i++)
        for (size_t row = first + 1; row < end; row++)
            if (!is_same_value(&batch->columns[i], first, row))
                end = row;
    return end;
}

static rf_status push(row_sink *sink, const rf_batch *batch) {
    part_writer *self = (part_writer *)sink;
    for (size_t first = 0, end; first < batch->count; first = end) {
        end = end_of_partition(self, batch, first);
        RF_TRY(enter_partition(self, batch, first));
        arena_reset(&self->scratch);
        rf_batch rows = batch_slice(&self->scratch, batch, first, end - first);
        rows.column_count = self->fields.column_count;
        if (self->file->push(self->file, &rows) != RF_OK)
            return error_at_row(self->alone.error, first);
    }
    return RF_OK;
}

COLLECTIVE static rf_status write_partitions(execution *run, const plan *query, part_writer *self) {
    size_t key_count = self->files->key_count;
    rf_arena arena = {0};
    sort_key *keys = ARENA_ARRAY(&arena, sort_key, key_count);
    for (size_t i = 0; i < key_count; i++)
        keys[i] = (sort_key){self->fields.column_count + i, .nulls_first = true};
    plan sorted = {PLAN_SORT,
                   query->columns,
                   query->column_count,
                   &query,
                   1,
                   .sort = {keys, key_count, NO_LIMIT}};
    rf_status status = end_file(self, plan_run(run, &sorted, &self->sink));
    arena_release(&arena);
    return comm_agree(run->ranks, status, run->error);
}

// Only the root needs to see the file.
COLLECTIVE static rf_status write_one_file(execution *run, const plan *query, part_writer *self) {
    const char *partition = self->files->partition ? self->files->partition : ".";
    output_settings settings = self->files->settings;
    rf_status status = comm_is_root(run->ranks)
                           ? prepare_file(self, partition, &settings)
                           : name_file(&self->file_arena, self->files, 0, 0, &settings, run->error);
    RF_TRY(comm_agree(run->ranks, status, run->error));
    return write_result(run, query, &settings);
}

static bool has_binary(const rf_type *type) {
    bool has = type_is_binary(type);
    for (size_t i = 0; i < type->child_count; i++)
        has = has || has_binary(type->children[i]);
    return has;
}

rf_status parts_write(execution *run, const plan *query, const part_files *files) {
    for (size_t i = 0; i < query->column_count && files->settings.format != FORMAT_PARQUET; i++) {
        if (has_binary(query->columns[i].type)) {
            error_set(run->error, "the BINARY in column %s would not read back from text",
                      query->columns[i].name);
            return error_hint(run->error, "write Parquet, or use hex()");
        }
    }
    rank_group alone = rank_group_alone();
    part_writer self = {{.push = push}, files, run->ranks->rank, .alone = *run};
    self.alone.ranks = &alone;
    self.fields = (plan){PLAN_PROJECT, query->columns,
                         .column_count = query->column_count - files->key_count};
    rf_status status =
        files->key_count ? write_partitions(run, query, &self) : write_one_file(run, query, &self);
    bytes_release(&self.partition);
    bytes_release(&self.next_partition);
    arena_release(&self.file_arena);
    arena_release(&self.scratch);
    return status;
}
