// Output options, and the defaults that a path or a format implies.
#include "runtime/output/settings.h"

#include "udaf/base/files.h"

#include <strings.h>

typedef struct {
    const char *name;
    output_format format;
} format_name;

static const format_name FORMATS[] = {{"csv", FORMAT_CSV},
                                      {"tsv", FORMAT_TSV},
                                      {"jsonl", FORMAT_JSONL},
                                      {"table", FORMAT_TABLE},
                                      {"excel", FORMAT_EXCEL}};

// FORMAT_UNSET marks those that would be a lie about a text file.
static const format_name EXTENSIONS[] = {
    {".tsv", FORMAT_TSV},      {".tab", FORMAT_TSV},    {".jsonl", FORMAT_JSONL},
    {".ndjson", FORMAT_JSONL}, {".json", FORMAT_JSONL}, {".parquet", FORMAT_UNSET},
    {".orc", FORMAT_UNSET},    {".xlsx", FORMAT_UNSET}, {".xls", FORMAT_UNSET},
    {".zip", FORMAT_UNSET},    {".bz2", FORMAT_UNSET},  {".xz", FORMAT_UNSET}};

static rf_status set_format(output_settings *settings, const char *value, rf_error *error) {
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++) {
        if (strcasecmp(value, FORMATS[i].name) == 0) {
            settings->format = FORMATS[i].format;
            return RF_OK;
        }
    }
    error_set(error, "unknown output format '%s'", value);
    return error_hint(error, "use csv, tsv, jsonl, table or excel");
}

static rf_status set_header(output_settings *settings, const char *value, rf_error *error) {
    settings->omits_header = strcasecmp(value, "false") == 0;
    if (settings->omits_header || strcasecmp(value, "true") == 0)
        return RF_OK;
    return error_set(error, "the output's header is true or false, not '%s'", value);
}

static rf_status set_delimiter(output_settings *settings, const char *value, rf_error *error) {
    bool is_tab = strcmp(value, "\\t") == 0 || strcasecmp(value, "tab") == 0;
    settings->delimiter = is_tab ? '\t' : value[0];
    if (is_tab || (strlen(value) == 1 && !(value[0] & 0x80) && !strchr("\"\r\n", value[0])))
        return RF_OK;
    error_set(error, "'%s' cannot be the output's delimiter", value);
    return error_hint(error, "give one ASCII character other than a quote or a line break, or \\t");
}

rf_status output_option_set(output_settings *settings, const char *name, const char *value,
                            rf_error *error) {
    if (strcmp(name, "format") == 0)
        return set_format(settings, value, error);
    if (strcmp(name, "header") == 0)
        return set_header(settings, value, error);
    if (strcmp(name, "delimiter") == 0)
        return set_delimiter(settings, value, error);
    if (strcmp(name, "null_value") == 0) {
        settings->null_text = value;
        return RF_OK;
    }
    error_set(error, "unknown output option '%s'", name);
    return error_hint(error, "the options are format, header, delimiter and null_value");
}

compression_kind output_compression(const output_settings *settings) {
    if (!settings->path || settings->is_folder)
        return COMPRESSION_NONE;
    if (path_has_suffix(settings->path, ".gz"))
        return COMPRESSION_GZIP;
    return path_has_suffix(settings->path, ".zst") ? COMPRESSION_ZSTD : COMPRESSION_NONE;
}

static rf_status choose_format(output_settings *settings, rf_error *error) {
    const char *path = settings->path;
    settings->format = !path && settings->stdout_is_terminal ? FORMAT_TABLE : FORMAT_CSV;
    if (!path || settings->is_folder)
        return RF_OK;
    size_t length =
        output_compression(settings) ? (size_t)(strrchr(path, '.') - path) : strlen(path);
    for (size_t i = 0; i < COUNT_OF(EXTENSIONS); i++) {
        size_t size = strlen(EXTENSIONS[i].name);
        if (length >= size && strncasecmp(path + length - size, EXTENSIONS[i].name, size) == 0)
            settings->format = EXTENSIONS[i].format;
    }
    if (settings->format != FORMAT_UNSET)
        return RF_OK;
    error_set(error, "cannot write the format that the name '%s' asks for", path);
    return error_hint(error, "use .csv, .tsv or .jsonl, with .gz or .zst to compress; for a "
                             "spreadsheet, a .csv file with --format excel");
}

rf_status output_resolve(const output_settings *given, output_settings *resolved, rf_error *error) {
    *resolved = *given;
    if (resolved->format == FORMAT_UNSET)
        RF_TRY(choose_format(resolved, error));
    output_format format = resolved->format;
    if (!resolved->delimiter)
        resolved->delimiter = format == FORMAT_TSV ? '\t' : format == FORMAT_HIVE_TEXT ? '\1' : ',';
    if (!resolved->null_text)
        resolved->null_text = format == FORMAT_HIVE_TEXT ? "\\N"
                              : format == FORMAT_TABLE   ? "NULL"
                                                         : "";
    if (!strpbrk(resolved->null_text, (char[]){resolved->delimiter, '"', '\r', '\n', '\0'}))
        return RF_OK;
    return error_set(error,
                     "the output's NULL text '%s' holds the delimiter, a quote or a line break",
                     resolved->null_text);
}
