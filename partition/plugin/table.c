// Opens a table of a plugin's files. Its columns are those of all its files, matched by name.
#include "partition/files/probe.h"
#include "partition/folder_columns.h"
#include "partition/plugin/plugin_file.h"

#include <errno.h>
#include <strings.h>

typedef struct {
    input_table *table;
    rf_arena arena;
    name_index names, dialects;
    size_t **columns_of_fields; // for each of the table's shapes
    size_t mapped_count;
    rf_error *error;
} table_opening;

static rf_status check_option_name(const plugin_format *format, const char *name, rf_error *error) {
    for (const char *const *known = format->option_names; *known; known++)
        if (strcasecmp(*known, name) == 0)
            return RF_OK;
    error_set(error, "%s has no option '%s'", format->function_name, name);
    return *format->option_names ? error_hint(error, "its options: %s", format->reader->options)
                                 : RF_FAILED;
}

static rf_status keep_options(input_table *table, const table_spec *spec, rf_error *error) {
    rf_arena *arena = &table->arena;
    plugin_details *details = table->details = ARENA_NEW(arena, plugin_details);
    for (const table_option *given = spec->options; given < spec->options + spec->option_count;
         given++) {
        RF_TRY(check_option_name(plugin_format_of(table), given->name, error));
        table_option kept = {arena_string(arena, given->name), arena_string(arena, given->value)};
        ARENA_APPEND(arena, details->options, details->option_count, kept);
    }
    return RF_OK;
}

static rf_status match_column(table_opening *self, const table_file *file, rf_column field,
                              size_t *index) {
    input_table *table = self->table;
    rf_arena *arena = &table->arena;
    const char *spelt = type_declaration(&self->arena, field.type);
    *index = name_find_exact(&self->names, text_of(field.name));
    if (*index == NAME_UNKNOWN) {
        table_column added = {arena_string(arena, field.name), .declared = true};
        RF_TRY(type_parse(arena, spelt, &added.type, self->error));
        ARENA_APPEND(arena, table->columns, table->column_count, added);
        *index = name_add_exact(&self->names, &self->arena, text_of(added.name));
    }
    const rf_type *earlier = table->columns[*index].type;
    if (type_equal(earlier, field.type))
        return RF_OK;
    error_set(self->error, "%s: the column %s is %s, but in an earlier file it is %s", file->name,
              field.name, spelt, type_name(&self->arena, earlier));
    return error_hint(self->error, "read the two apart, and combine them with UNION ALL");
}

static rf_status find_shape(table_opening *self, const plugin_file *opened, table_file *file) {
    input_table *table = self->table;
    uint64_t hash = plugin_file_hash_columns(opened);
    size_t index = name_find_exact(&self->dialects, (rf_text){(char *)&hash, sizeof hash});
    if (index == NAME_UNKNOWN) {
        size_t *columns = ARENA_ARRAY(&self->arena, size_t, opened->column_count);
        for (size_t i = 0; i < opened->column_count; i++)
            RF_TRY(match_column(self, file, opened->columns[i], &columns[i]));
        rf_text dialect = {arena_copy(&table->arena, &hash, sizeof hash), sizeof hash};
        index = name_add_exact(&self->dialects, &self->arena, dialect);
        file_shape shape = {index, dialect, .width = opened->column_count};
        ARENA_APPEND(&table->arena, table->shapes, table->shape_count,
                     arena_copy(&table->arena, &shape, sizeof shape));
        ARENA_APPEND(&self->arena, self->columns_of_fields, self->mapped_count, columns);
    }
    file->shape = table->shapes[index];
    file->row_count = opened->file.split_count * SPLIT_SPAN;
    if (table->column_count * table->shape_count > MOST_TABLE_ENTRIES)
        return error_set(self->error, "%s: with it the table has too many columns", file->name);
    return RF_OK;
}

static rf_status look_at_file(table_opening *self, table_file *file, const file_probe *probe) {
    errno = probe->error_number;
    if (errno)
        return error_from_errno(self->error, "cannot read %s", file->name);
    if (file->is_pipe) {
        error_set(self->error, "%s: a plugin's reader cannot read a pipe", file->name);
        return error_hint(self->error, "save it as a file first");
    }
    if (file->size == 0)
        return RF_OK;
    plugin_file opened;
    rf_status status = plugin_file_open(&opened, self->table, file, self->error);
    if (status == RF_OK)
        status = find_shape(self, &opened, file);
    plugin_file_close(&opened);
    return status;
}

static rf_status look_at_files(table_opening *self, const table_context *context) {
    input_table *table = self->table;
    size_t listed = table->file_count;
    file_probe *probes = ARENA_ARRAY(&self->arena, file_probe, listed);
    probe_files(table->files, probes, listed, NULL);
    table->file_count = 0;
    for (size_t i = 0; i < listed; i++) {
        table_file file = table->files[i];
        RF_TRY(context_check(self->error));
        RF_TRY(look_at_file(self, &file, &probes[i]));
        table->estimated_size += file.size * (probes[i].is_plain ? 1 : USUAL_COMPRESSION_RATIO);
        if (file.row_count > 0)
            table->files[table->file_count++] = file;
    }
    return add_folder_columns(table, &(folder_request){.asked_for = &context->mentioned},
                              self->error);
}

rf_status plugin_table_open(input_table *table, const table_spec *spec,
                            const table_context *context, rf_error *error) {
    if (context->is_stream)
        return error_set(error, "a plugin's reader cannot read a stream");
    RF_TRY(keep_options(table, spec, error));
    // So that a checkpoint does not outlast a change to the reader.
    table->options_hash ^= plugin_format_of(table)->code_hash;
    table->missing_columns_are_null = true;
    table_opening self = {table, .error = error};
    rf_status status = look_at_files(&self, context);
    for (size_t i = 0; status == RF_OK && i < table->shape_count; i++)
        shape_place_fields(table, (file_shape *)table->shapes[i], self.columns_of_fields[i]);
    arena_release(&self.arena);
    return status;
}
