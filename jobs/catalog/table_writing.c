// The settings that tables and directories are written with.
#include "jobs/catalog/state.h"

#include "jobs/sql/names.h"
#include "runtime/output/parts.h"
#include "runtime/output/settings.h"
#include "udaf/base/files.h"

static void take_default_codec(const catalog_host *host, output_settings *output) {
    static const char *const names[] = {"parquet.compression",
                                        "spark.sql.parquet.compression.codec"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (output->format == FORMAT_PARQUET && !output->compression)
            output->compression = host->setting(host->parameters.context, names[i]);
}

// Whether what the writer does anyway reads back under this option.
static bool is_harmless(const table_option *option, output_format format) {
    static const char *const any_value[] = {"schema",      "rules",      "on_error",
                                            "rejects",     "short_rows", "missing_columns",
                                            "blank_lines", NULL};
    static const table_option usual[] = {{"encoding", "UTF-8"}, {"header_rows", "guess"},
                                         {"skip", "0"},         {"skip_footer", "0"},
                                         {"decimal_mark", "."}, {"trim", "false"},
                                         {"header", "false"},   {"date_format", "yyyy-MM-dd"}};
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        if (same_name(option->name, usual[i].name) && same_name(option->value, usual[i].value))
            return true;
    bool is_quote = same_name(option->name, "quote") || same_name(option->name, "escape");
    return format == FORMAT_PARQUET || name_is_one_of(option->name, any_value) ||
           (format == FORMAT_CSV && is_quote && strcmp(option->value, "\"") == 0);
}

rf_status table_output(const catalog *catalog, const catalog_table *table, output_settings *output,
                       rf_error *error) {
    const table_spec *spec = &table->spec;
    *output = (output_settings){.format = spec->is_hive_text                   ? FORMAT_HIVE_TEXT
                                          : same_name(spec->format, "parquet") ? FORMAT_PARQUET
                                          : same_name(spec->format, "json")    ? FORMAT_JSONL
                                                                               : FORMAT_CSV,
                                .omits_header = true,
                                .compression = table->compression};
    for (size_t i = 0; i < spec->option_count; i++) {
        const table_option *option = &spec->options[i];
        const char *name = same_name(option->name, "delimiter")                       ? "delimiter"
                           : same_name(option->name, "null_value")                    ? "null_value"
                           : same_name(option->name, "header") && !spec->is_hive_text ? "header"
                                                                                      : NULL;
        if (name) {
            RF_TRY(output_option_set(output, name, option->value, error));
        } else if (!is_harmless(option, output->format)) {
            error_set(error, "rows cannot be written to a table with the option %s = '%s'",
                      option->name, option->value);
            return error_hint(error, "they would not read back; write to a table without it");
        }
    }
    take_default_codec(catalog->host, output);
    return parts_check(output, error);
}

static rf_status choose_folder_format(const ast_table_definition *table, output_settings *output,
                                      rf_error *error) {
    const ast_row_format *format = &table->row_format;
    const char *provider = table->provider ? table->provider : table->stored_as;
    if (same_name(provider, "parquet")) {
        output->format = FORMAT_PARQUET;
    } else if (same_name(provider, "json") || same_name(provider, "csv")) {
        output->format = same_name(provider, "csv") ? FORMAT_CSV : FORMAT_JSONL;
        output->omits_header = true;
    } else if ((provider && !same_name(provider, "textfile")) || format->serde || format->escape ||
               (format->line_delimiter && strcmp(format->line_delimiter, "\n") != 0)) {
        error_set(error, "a directory cannot be written in this format");
        return error_hint(
            error,
            "use ROW FORMAT DELIMITED FIELDS TERMINATED BY ',', or USING csv, json or parquet");
    }
    if (format->field_delimiter)
        RF_TRY(output_option_set(output, "delimiter", format->field_delimiter, error));
    if (format->null_text)
        RF_TRY(output_option_set(output, "null_value", format->null_text, error));
    for (size_t i = 0; i < table->options.count; i++) {
        const table_option *option = &table->options.items[i];
        const char *name = same_name(option->name, "sep")         ? "delimiter"
                           : same_name(option->name, "nullValue") ? "null_value"
                                                                  : option->name;
        RF_TRY(output_option_set(output, name, option->value, error));
    }
    return RF_OK;
}

rf_status catalog_directory_output(const catalog *catalog, rf_arena *arena,
                                   const ast_statement *statement, output_settings *output,
                                   rf_error *error) {
    if (!*statement->path)
        return span_error(statement->span, error, "the directory's path is empty");
    *output = (output_settings){.format = FORMAT_HIVE_TEXT};
    if (choose_folder_format(&statement->table, output, error) || parts_check(output, error))
        return span_locate(statement->span, error);
    take_default_codec(catalog->host, output);
    output->path = path_as_typed(arena, catalog->host->base_folder, statement->path);
    output->is_folder = true;
    return output_check_local(output->path, error) ? span_locate(statement->span, error) : RF_OK;
}
