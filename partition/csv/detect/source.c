// Opens a table: its options, files, columns and types, in that order.
#include "partition/csv/detect/opening.h"
#include "partition/plain_part.h"
#include "udaf/text/ascii.h"

#include <strings.h>

static void take_settings(input_table *source, const table_settings *settings) {
    csv_details_of(source)->spelling = settings->spelling;
    csv_details_of(source)->date_format = settings->date_format;
    csv_details_of(source)->timestamp_format = settings->timestamp_format;
    source->encoding = settings->encoding;
    csv_details_of(source)->footer_lines = settings->skip_footer;
    csv_details_of(source)->checks_footer =
        !settings->rules && (settings->skip_footer || !settings->has_skip_footer);
    source->missing_columns_are_null = settings->missing_columns_are_null;
    source->skips_bad_rows = settings->skips_bad_rows;
    source->rejects_path = settings->rejects_path;
}

static void index_names(table_opening *opening) {
    for (size_t i = 0; i < opening->context->mentioned.count; i++) {
        rf_text name = opening->context->mentioned.names[i];
        opening->settings.query_has_positions |=
            text_has_prefix(name, text_of("_c")) && ascii_is_digit(name.data[2]);
        name_add(&opening->known_names, &opening->arena, name);
    }
    for (size_t i = 0; i < opening->settings.schema_count; i++)
        name_add(&opening->known_names, &opening->arena, text_of(opening->settings.schema[i].name));
}

// Spark takes a declared column from the folders that have its name, and not from the fields.
static void move_keys_to_partitions(table_opening *opening) {
    table_settings *settings = &opening->settings;
    size_t kept = 0;
    for (size_t i = 0; i < settings->schema_count; i++) {
        rf_column column = settings->schema[i];
        if (i > 0 && is_inner_folder_key(opening->source, text_of(column.name)))
            ARENA_APPEND(&opening->source->arena, settings->partitions, settings->partition_count,
                         column);
        else
            settings->schema[kept++] = column;
    }
    settings->schema_count = kept;
}

static bool is_given(const table_spec *spec, const char *option) {
    for (size_t i = 0; i < spec->option_count; i++)
        if (strcasecmp(spec->options[i].name, option) == 0)
            return true;
    return false;
}

// Nothing is guessed about files that Rankfold wrote: every line is a row, even a blank one.
static void follow_part_layouts(const input_table *source, const table_spec *spec,
                                table_settings *settings) {
    part_layout first = {0};
    for (size_t i = 0; i < source->file_count; i++) {
        part_layout layout;
        if (!part_layout_find(&source->files[i], &layout))
            return;
        first = i ? first : layout;
        if (memcmp(&layout, &first, sizeof first) != 0)
            return;
    }
    if (!first.delimiter || settings->rules)
        return;
    csv_dialect *dialect = &settings->dialect;
    if (!settings->has_delimiter && !dialect->widths[0])
        dialect->delimiter = first.delimiter;
    if (settings->header == HEADER_DETECTED && !first.has_header)
        settings->header = HEADER_ABSENT;
    if (first.is_hive_text && !settings->has_quote) {
        dialect->quote = 0;
        settings->spelling.empty_is_text = true;
    }
    if (first.is_hive_text && !settings->spelling.null_value)
        settings->spelling.null_value = "\\N";
    dialect->trim = dialect->trim && is_given(spec, "trim");
    if (!is_given(spec, "blank_lines"))
        dialect->empty_rows = SKIP_NO_ROWS;
    settings->has_delimiter = settings->has_quote = settings->has_escape = settings->has_comment =
        true;
    settings->has_skip = settings->has_skip_footer = true;
}

static rf_status open_table(table_opening *opening, const table_spec *spec) {
    input_table *source = opening->source;
    RF_TRY(table_settings_read(&source->arena, spec, &opening->settings, opening->error));
    follow_part_layouts(source, spec, &opening->settings);
    take_settings(source, &opening->settings);
    if (opening->settings.rules == RULES_SPARK)
        move_keys_to_partitions(opening);
    index_names(opening);
    size_t listed_count = source->file_count;
    RF_TRY(find_columns(opening));
    if (source->column_count == 1 && listed_count > 0 && !opening->context->follows) {
        error_set(opening->error, "%s is empty, so it has no columns", spec->paths[0]);
        if (opening->context->mentioned.count > 0)
            return error_hint(opening->error, "a schema would give it some");
        notice("%s", opening->error->message);
    }
    RF_TRY(find_footers(opening));
    return sample_files(opening);
}

rf_status csv_open(input_table *table, const table_spec *spec, const table_context *context,
                   rf_error *error) {
    table->details = ARENA_NEW(&table->arena, csv_details);
    table_opening opening = {.source = table, .context = context, .error = error};
    rf_status status = open_table(&opening, spec);
    arena_release(&opening.arena);
    return status;
}
