// Opens a table: its options, files, columns and types, in that order.
#include "partition/csv/detect/opening.h"
#include "partition/files/listing.h"
#include "udaf/base/memory.h"

#include <poll.h>
#include <signal.h>
#include <xxhash.h>

enum { FOLLOW_PAUSE_MS = 20 };

static volatile sig_atomic_t is_interrupted;

void source_set_interrupted(bool is_set) { is_interrupted = is_set; }

rf_status refuse_if_interrupted(rf_error *error) {
    return is_interrupted ? error_set(error, "interrupted") : RF_OK;
}

static void take_settings(table_source *source, const table_settings *settings) {
    source->spelling = settings->spelling;
    source->date_format = settings->date_format;
    source->timestamp_format = settings->timestamp_format;
    source->encoding = settings->encoding;
    source->ragged = settings->is_hive_text;
    source->missing_columns_are_null = settings->missing_columns_are_null;
    source->skips_bad_rows = settings->skips_bad_rows;
    source->rejects_path = settings->rejects_path;
}

static uint64_t hash_options(const table_spec *spec) {
    uint64_t hash = spec->is_hive_text;
    for (size_t i = 0; i < spec->option_count; i++) {
        const table_option *option = &spec->options[i];
        hash = XXH3_64bits_withSeed(option->name, strlen(option->name), hash);
        hash = XXH3_64bits_withSeed(option->value, strlen(option->value), hash);
    }
    return hash;
}

static void index_names(table_opening *opening) {
    for (size_t i = 0; i < opening->context->mentioned_count; i++) {
        rf_text name = text_of(opening->context->mentioned[i]);
        name_add(&opening->mentioned, &opening->arena, name);
        name_add(&opening->known_names, &opening->arena, name);
    }
    for (size_t i = 0; i < opening->settings.schema_count; i++)
        name_add(&opening->known_names, &opening->arena, text_of(opening->settings.schema[i].name));
}

static rf_status open_table(table_opening *opening, const table_spec *spec) {
    table_source *source = opening->source;
    RF_TRY(table_settings_read(&source->arena, spec, &opening->settings, opening->error));
    take_settings(source, &opening->settings);
    source->options_hash = hash_options(spec);
    index_names(opening);
    file_list listed;
    RF_TRY(list_files(&source->arena, spec, &listed, opening->error));
    source->files = listed.files;
    source->file_count = listed.count;
    RF_TRY(find_columns(opening));
    if (source->column_count == 1 && listed.count > 0 && !opening->context->follows)
        notice("%s is empty, so it has no columns; a schema would give it some", spec->paths[0]);
    RF_TRY(find_footers(opening));
    return sample_files(opening);
}

static rf_status open_once(const table_spec *spec, const source_context *context,
                           table_source **source, rf_error *error) {
    table_opening opening = {.source = NEW(table_source), .context = context, .error = error};
    rf_status status = open_table(&opening, spec);
    arena_release(&opening.arena);
    if (status != RF_OK)
        source_free(opening.source);
    *source = status == RF_OK ? opening.source : NULL;
    return status;
}

rf_status source_open(const table_spec *spec, const source_context *context, table_source **source,
                      rf_error *error) {
    table_spec wanted = *spec;
    wanted.may_be_empty |= context->follows;
    for (;;) {
        RF_TRY(open_once(&wanted, context, source, error));
        if (!context->follows || (*source)->file_count > 0 ||
            (*source)->estimated_size == UINT64_MAX)
            return RF_OK;
        source_free(*source);
        *source = NULL;
        RF_TRY(refuse_if_interrupted(error));
        poll(NULL, 0, FOLLOW_PAUSE_MS);
    }
}

void source_free(table_source *source) {
    if (source)
        arena_release(&source->arena);
    memory_free(source);
}

uint64_t source_estimated_size(const table_source *source) { return source->estimated_size; }
