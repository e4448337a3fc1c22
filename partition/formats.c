// The formats that there are, and which of them a table is in.
#include "partition/formats.h"

#include "partition/csv/csv.h"
#include "partition/files/reader.h"
#include "partition/json/json.h"
#include "partition/parquet/parquet.h"

#include <strings.h>
#include <sys/stat.h>

enum { START_BYTES = 512 };

// The first is that of a file which no other claims.
static const table_format *const FORMATS[] = {&csv_format, &parquet_format, &json_format};

const table_format *table_format_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
        if (strcasecmp(name, FORMATS[i]->name) == 0)
            return FORMATS[i];
    return NULL;
}

rf_status format_find(const char *name, const table_format **format, rf_error *error) {
    *format = table_format_named(name);
    if (*format)
        return RF_OK;
    rf_bytes names = {0};
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
        bytes_printf(&names, "%s%s", i ? ", " : "", FORMATS[i]->name);
    error_set(error, "'%s' is no format that can be read", name);
    error_hint(error, "the formats are %s", bytes_string(&names));
    bytes_release(&names);
    return RF_FAILED;
}

// The last extension that is known counts, as in a.csv.gz and a.snappy.parquet.
static const table_format *format_by_name(const char *path) {
    const char *name = basename(path);
    for (const char *end = name + strlen(name), *dot;
         (dot = memrchr(name, '.', (size_t)(end - name))); end = dot)
        for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
            for (const char *const *known = FORMATS[i]->extensions; *known; known++)
                if (strlen(*known) == (size_t)(end - dot - 1) &&
                    strncasecmp(dot + 1, *known, strlen(*known)) == 0)
                    return FORMATS[i];
    return NULL;
}

// What cannot be read here is left for the format to report.
static const table_format *format_by_start(const table_file *file) {
    const table_format *format = FORMATS[0];
    file_reader *reader = NULL;
    rf_bytes start = {0};
    rf_error ignored;
    if (reader_open(&(reader_options){file->name, .path = file->path}, &reader, &ignored) ==
            RF_OK &&
        reader_read(reader, &start, START_BYTES, &ignored) == RF_OK)
        for (size_t i = 1; i < COUNT_OF(FORMATS); i++)
            format = FORMATS[i]->recognizes(bytes_text(&start)) ? FORMATS[i] : format;
    reader_close(reader);
    bytes_release(&start);
    return format;
}

const table_format *format_of_files(const table_spec *spec, const table_file *files, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const table_format *named = format_by_name(files[i].name);
        struct stat status;
        if (named)
            return named;
        if (strcmp(files[i].path, "-") == 0 || stat(files[i].path, &status) != 0 ||
            !S_ISREG(status.st_mode))
            break;
        if (status.st_size > 0)
            return format_by_start(&files[i]);
    }
    const table_format *named = spec->path_count ? format_by_name(spec->paths[0]) : NULL;
    return named ? named : FORMATS[0];
}

rf_status table_check_option(const char *format_name, const table_option *option, rf_error *error) {
    const table_format *format = FORMATS[0];
    if (format_name)
        RF_TRY(format_find(format_name, &format, error));
    for (size_t i = 1; !format_name && i < COUNT_OF(FORMATS); i++)
        if (FORMATS[i]->check_option(option, error) == RF_OK)
            return RF_OK;
    return format->check_option(option, error);
}
