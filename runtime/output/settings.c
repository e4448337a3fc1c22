// Output options, and the defaults that a path or a format implies.
#include "runtime/output/settings.h"

#include "partition/parquet/encoder.h"
#include "udaf/base/files.h"
#include "udaf/text/ascii.h"

#include <stdio.h>
#include <strings.h>

typedef struct {
    const char *name;
    output_format format;
} format_name;

static const format_name FORMATS[] = {{"csv", FORMAT_CSV},     {"tsv", FORMAT_TSV},
                                      {"jsonl", FORMAT_JSONL}, {"parquet", FORMAT_PARQUET},
                                      {"table", FORMAT_TABLE}, {"excel", FORMAT_EXCEL}};

static const format_name EXTENSIONS[] = {
    {"tsv", FORMAT_TSV},      {"tab", FORMAT_TSV},    {"jsonl", FORMAT_JSONL},
    {"ndjson", FORMAT_JSONL}, {"json", FORMAT_JSONL}, {"parquet", FORMAT_PARQUET},
    {"parq", FORMAT_PARQUET}, {"pq", FORMAT_PARQUET}, {"pqt", FORMAT_PARQUET}};

// Names that would be a lie about what we write. Those of results are open-ended (.out, .dat, .17),
// so it is these that are listed.
static const char PACKED_EXTENSIONS[] = " 7z br bz bz2 bzip2 deflate lz lz4 lzma lzo rar snappy sz "
                                        "tar tbz tbz2 tgz txz tzst xz z zip zlib ";
static const char BINARY_EXTENSIONS[] =
    " accdb arrow arrows asdf avro bam bcf bp bson cbor cdf db dbf ddb doc docx dta duckdb"
    " feather fit fits fst fts gif gpkg grb grb2 grib grib2 h4 h5 h5ad hdf hdf4 hdf5 he5 ipc jld"
    " jld2 joblib jpeg jpg lance loom mat mdb msgpack nc nc4 netcdf nii npy npz numbers ods odt"
    " onnx orc pb pdf pickle pkl png por ppt pptx pt pth qs rc rda rdata rds root safetensors"
    " sas7bdat sav shp sqlite sqlite3 tfrecord tfrecords tif tiff vortex xls xlsb xlsm xlsx xpt"
    " zarr ";
// The user may say outright that such a file is to hold one of our formats.
static const char OTHER_TEXT_EXTENSIONS[] =
    " arff ecsv geojson htm html ipynb kml markdown md mtx rtf sql svg tex toml vot vtk vtu xml"
    " yaml yml ";

static rf_status set_format(output_settings *settings, const char *value, rf_error *error) {
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++) {
        if (strcasecmp(value, FORMATS[i].name) == 0) {
            settings->format = FORMATS[i].format;
            return RF_OK;
        }
    }
    error_set(error, "unknown output format '%s'", value);
    return error_hint(error, "use csv, tsv, jsonl, parquet, table or excel");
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
    if (strcmp(name, "compression") == 0) {
        settings->compression = value;
        return parquet_codec_named(value, &(page_codec){0}, error);
    }
    error_set(error, "unknown output option '%s'", name);
    return error_hint(error,
                      "the options are format, header, delimiter, null_value and compression");
}

// Takes the last extension off the name. It is empty if there is none.
static rf_text take_extension(rf_text *name) {
    const char *dot = name->length ? memrchr(name->data, '.', name->length) : NULL;
    if (!dot)
        return text_of("");
    rf_text extension = {dot + 1, name->length - (size_t)(dot + 1 - name->data)};
    name->length -= extension.length + 1;
    return extension;
}

// The list has a space on both sides of each word.
static bool is_listed(rf_text extension, const char *list) {
    char word[16];
    return snprintf(word, sizeof word, " %.*s ", TEXT_ARGS(extension)) < (int)sizeof word &&
           strcasestr(list, word);
}

static compression_kind compression_of(rf_text extension) {
    if (is_listed(extension, " gz gzip "))
        return COMPRESSION_GZIP;
    return is_listed(extension, " zst zstd ") ? COMPRESSION_ZSTD : COMPRESSION_NONE;
}

compression_kind output_compression(const output_settings *settings) {
    if (!settings->path || settings->is_folder)
        return COMPRESSION_NONE;
    rf_text name = text_of(settings->path);
    return compression_of(take_extension(&name));
}

rf_status output_check_local(const char *path, rf_error *error) {
    if (!path_is_url(path))
        return RF_OK;
    error_set(error, "cannot write %s: it is a URL", path);
    return error_hint(error, "write to a local or mounted path, and copy the result from there");
}

// Refuses a name that promises what the file or folder would not hold.
static rf_status check_name(const output_settings *settings, rf_text *extension, rf_error *error) {
    RF_TRY(output_check_local(settings->path, error));
    rf_text name = text_of(settings->path);
    while (name.length > 0 && name.data[name.length - 1] == '/')
        name.length--;
    if (output_compression(settings))
        take_extension(&name);
    *extension = take_extension(&name);
    // Hive keeps a database in a folder NAME.db.
    bool is_binary = is_listed(*extension, BINARY_EXTENSIONS) &&
                     !(settings->is_folder && is_listed(*extension, " db "));
    if (!is_binary && !is_listed(*extension, PACKED_EXTENSIONS) && !compression_of(*extension) &&
        (settings->format != FORMAT_UNSET || !is_listed(*extension, OTHER_TEXT_EXTENSIONS)))
        return RF_OK;
    error_set(error, "cannot write the format that the name '%s' asks for", settings->path);
    if (settings->is_folder)
        return error_hint(error, "the folder would not hold that; give it another name");
    return error_hint(error,
                      "use .parquet, or .csv, .tsv or .jsonl with .gz or .zst to compress; for a "
                      "spreadsheet, a .csv file with --format excel");
}

static output_format format_of(rf_text extension) {
    for (size_t i = 0; i < COUNT_OF(EXTENSIONS); i++)
        if (text_is_word(extension, EXTENSIONS[i].name))
            return EXTENSIONS[i].format;
    return FORMAT_CSV;
}

static rf_status check_parquet(const output_settings *settings, rf_text extension,
                               rf_error *error) {
    bool is_parquet = settings->format == FORMAT_PARQUET;
    if (is_parquet ? output_compression(settings) != COMPRESSION_NONE
                   : format_of(extension) == FORMAT_PARQUET) {
        error_set(error, "cannot write the format that the name '%s' asks for", settings->path);
        return error_hint(error, is_parquet
                                     ? "Parquet compresses its pages; see --compression"
                                     : "that is the name of Parquet, and this would be text");
    }
    if (!is_parquet && settings->compression) {
        error_set(error, "the output's compression can be chosen only for Parquet");
        return error_hint(error, "to compress text, end the file's name with .gz or .zst");
    }
    if (!is_parquet || settings->path || !settings->stdout_is_terminal)
        return RF_OK;
    error_set(error, "Parquet cannot be shown on a terminal");
    return error_hint(error, "give --output a file for it");
}

rf_status output_check_name(const char *path, rf_error *error) {
    output_settings text = {path, .format = FORMAT_CSV};
    rf_text extension;
    RF_TRY(check_name(&text, &extension, error));
    return check_parquet(&text, extension, error);
}

rf_status output_resolve(const output_settings *given, output_settings *resolved, rf_error *error) {
    *resolved = *given;
    rf_text extension = text_of("");
    if (given->path)
        RF_TRY(check_name(given, &extension, error));
    if (given->format == FORMAT_UNSET)
        resolved->format =
            !given->path && given->stdout_is_terminal ? FORMAT_TABLE : format_of(extension);
    RF_TRY(check_parquet(resolved, extension, error));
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
