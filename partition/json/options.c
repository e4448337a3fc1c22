// The options of read_json. Those that read_csv has too are read by its code.
#include "partition/csv/csv.h"
#include "partition/csv/detect/settings.h"
#include "partition/json/json.h"

#include <strings.h>

static bool is_shared(const table_option *option) {
    static const char *const shared[] = {"encoding", "date_format", "timestamp_format", "on_error",
                                         "rejects"};
    for (size_t i = 0; i < COUNT_OF(shared); i++)
        if (strcasecmp(option->name, shared[i]) == 0)
            return true;
    return false;
}

static rf_status read_schema(rf_arena *arena, const char *text, json_settings *settings,
                             rf_error *error) {
    RF_TRY(type_parse_columns(arena, text, &settings->schema, &settings->schema_count, error));
    name_index names = {0};
    for (size_t i = 0; i < settings->schema_count; i++) {
        const rf_column *column = &settings->schema[i];
        if (name_add_exact(&names, arena, text_of(column->name)) < i)
            return error_set(error, "the column %s is declared twice", column->name);
        RF_TRY(json_check_type(arena, column->type, error));
    }
    return RF_OK;
}

static rf_status read_own_option(rf_arena *arena, const table_option *option,
                                 json_settings *settings, rf_error *error) {
    if (strcasecmp(option->name, "schema") == 0)
        return read_schema(arena, option->value, settings, error) == RF_OK
                   ? RF_OK
                   : error_prefix(error, "option schema: ");
    if (strcasecmp(option->name, "multiline") == 0) {
        settings->has_multiline = true;
        settings->is_multiline = strcasecmp(option->value, "true") == 0;
        return settings->is_multiline || strcasecmp(option->value, "false") == 0
                   ? RF_OK
                   : error_set(error, "option multiline: '%s' is neither true nor false",
                               option->value);
    }
    error_set(error, "JSON has no option '%s'", option->name);
    return error_hint(error, "its options are schema, multiline, encoding, date_format, "
                             "timestamp_format, on_error and rejects");
}

rf_status json_check_option(const table_option *option, rf_error *error) {
    if (is_shared(option))
        return csv_check_option(option, error);
    rf_arena arena = {0};
    rf_status status = read_own_option(&arena, option, &(json_settings){0}, error);
    arena_release(&arena);
    return status;
}

rf_status json_read_options(input_table *table, const table_spec *spec, json_settings *settings,
                            rf_error *error) {
    rf_arena *arena = &table->arena;
    table_option *options = ARENA_ARRAY(arena, table_option, spec->option_count);
    table_spec rest = {.base_folder = spec->base_folder,
                       .options = options,
                       .partition_schema = spec->partition_schema};
    for (size_t i = 0; i < spec->option_count; i++) {
        if (is_shared(&spec->options[i]))
            options[rest.option_count++] = spec->options[i];
        else
            RF_TRY(read_own_option(arena, &spec->options[i], settings, error));
    }
    table_settings shared;
    RF_TRY(table_settings_read(arena, &rest, &shared, error));
    if ((shared.date_format || shared.timestamp_format) && settings->schema_count == 0)
        return error_set(error, "a date_format or timestamp_format needs a schema, which says "
                                "what it is for");
    settings->partitions = shared.partitions;
    settings->partition_count = shared.partition_count;
    table->encoding = shared.encoding;
    table->skips_bad_rows = shared.skips_bad_rows;
    table->rejects_path = shared.rejects_path;
    json_details details = {shared.date_format, .timestamp_format = shared.timestamp_format};
    table->details = arena_copy(arena, &details, sizeof details);
    return RF_OK;
}
