// The options of read_csv: their names, defaults and the values they take.
#include "partition/csv/detect/settings.h"

#include "partition/csv/csv.h"
#include "udaf/base/files.h"
#include "udaf/base/suggest.h"
#include "udaf/text/ascii.h"
#include "udaf/text/parse_number.h"

#include <ctype.h>
#include <iconv.h>
#include <strings.h>

typedef enum {
    OPTION_DELIMITER,
    OPTION_QUOTE,
    OPTION_ESCAPE,
    OPTION_HEADER,
    OPTION_HEADER_ROWS,
    OPTION_SKIP,
    OPTION_SKIP_FOOTER,
    OPTION_COMMENT,
    OPTION_TRIM,
    OPTION_ENCODING,
    OPTION_NULL_VALUE,
    OPTION_DECIMAL_MARK,
    OPTION_THOUSANDS_MARK,
    OPTION_DATE_FORMAT,
    OPTION_TIMESTAMP_FORMAT,
    OPTION_SCHEMA,
    OPTION_MISSING_COLUMNS,
    OPTION_ON_ERROR,
    OPTION_REJECTS,
    OPTION_SHORT_ROWS,
    OPTION_BLANK_LINES,
    OPTION_WIDTHS,
    OPTION_RULES,
    OPTION_COUNT,
} option_id;

static const struct {
    const char *name;
    const char *elsewhere; // what users of Spark, pandas and DuckDB try first
} OPTIONS[OPTION_COUNT] = {
    [OPTION_DELIMITER] = {"delimiter", "sep"},
    [OPTION_QUOTE] = {"quote", "quotechar"},
    [OPTION_ESCAPE] = {"escape", "escapechar"},
    [OPTION_HEADER] = {"header", "has_header"},
    [OPTION_SKIP] = {"skip", "skiprows"},
    [OPTION_SKIP_FOOTER] = {"skip_footer", "skipfooter"},
    [OPTION_COMMENT] = {"comment", "comment_prefix"},
    [OPTION_TRIM] = {"trim", "skipinitialspace"},
    [OPTION_ENCODING] = {"encoding", "charset"},
    [OPTION_NULL_VALUE] = {"null_value", "nullstr"},
    [OPTION_DECIMAL_MARK] = {"decimal_mark", "decimal_separator"},
    [OPTION_THOUSANDS_MARK] = {"thousands_mark", "thousands"},
    [OPTION_DATE_FORMAT] = {"date_format", "dayfirst"},
    [OPTION_TIMESTAMP_FORMAT] = {"timestamp_format", "datetime_format"},
    [OPTION_SCHEMA] = {"schema", "columns"},
    [OPTION_MISSING_COLUMNS] = {"missing_columns", "union_by_name"},
    [OPTION_ON_ERROR] = {"on_error", "ignore_errors"},
    [OPTION_REJECTS] = {"rejects", "badRecordsPath"},
    [OPTION_HEADER_ROWS] = {"header_rows", "header_lines"},
    [OPTION_SHORT_ROWS] = {"short_rows", "null_padding"},
    [OPTION_BLANK_LINES] = {"blank_lines", "skip_blank_lines"},
    [OPTION_WIDTHS] = {"widths", "colspecs"},
    [OPTION_RULES] = {"rules", "engine"},
};

static rf_status find_option(const char *name, option_id *id, rf_error *error) {
    suggestion nearest = {.wanted = name};
    const char *translated = NULL;
    for (*id = 0; *id < OPTION_COUNT; ++*id) {
        if (strcasecmp(name, OPTIONS[*id].name) == 0)
            return RF_OK;
        if (strcasecmp(name, OPTIONS[*id].elsewhere) == 0)
            translated = OPTIONS[*id].name;
        suggestion_offer(&nearest, OPTIONS[*id].name);
    }
    error_set(error, "unknown table option '%s'", name);
    if (translated || nearest.best)
        return error_hint(error, "did you mean %s?", translated ? translated : nearest.best);
    rf_bytes names = {0};
    for (size_t i = 0; i < OPTION_COUNT; i++)
        bytes_printf(&names, "%s%s", i ? ", " : "", OPTIONS[i].name);
    error_hint(error, "the options are %s", bytes_string(&names));
    bytes_release(&names);
    return RF_FAILED;
}

// The empty string means that the file has no such character.
static rf_status read_character(const char *value, char *character, rf_error *error) {
    unsigned char first = (unsigned char)value[0];
    if (strlen(value) > 1 || first > 127 || first == '\n' || first == '\r' || isalnum(first))
        return error_set(error, "'%s' is not one ASCII mark", value);
    *character = value[0];
    return RF_OK;
}

static rf_status read_choice(const char *value, const char *yes, const char *no, bool *chosen,
                             rf_error *error) {
    *chosen = strcasecmp(value, yes) == 0;
    if (!*chosen && strcasecmp(value, no) != 0)
        return error_set(error, "'%s' is neither %s nor %s", value, yes, no);
    return RF_OK;
}

static rf_status read_delimiter(const char *value, table_settings *settings, rf_error *error) {
    char *delimiter = &settings->dialect.delimiter;
    settings->has_delimiter = true;
    if (strcasecmp(value, "whitespace") == 0)
        *delimiter = 0;
    else if (strcasecmp(value, "tab") == 0 || strcmp(value, "\\t") == 0)
        *delimiter = '\t';
    else if (read_character(value, delimiter, error) != RF_OK || !*delimiter) {
        error_set(error, "'%s' is not one ASCII mark", value);
        return error_hint(error, "give one such as ';' or '\\t', or 'whitespace'");
    }
    return RF_OK;
}

static rf_status read_comment_marks(const char *value, table_settings *settings, rf_error *error) {
    settings->has_comment = true;
    memset(settings->dialect.comments, 0, sizeof settings->dialect.comments);
    if (strlen(value) > MOST_COMMENT_MARKS)
        return error_set(error, "'%s' is more than %d marks", value, MOST_COMMENT_MARKS);
    for (size_t i = 0; value[i]; i++)
        RF_TRY(read_character((char[]){value[i], 0}, &settings->dialect.comments[i], error));
    return RF_OK;
}

static bool is_list_mark(char c) { return c && strchr("[], ", c); }

static rf_status read_widths(const char *value, table_settings *settings, rf_error *error) {
    rf_text rest = text_of(value);
    int64_t width;
    size_t count = 0;
    for (text_take_while(&rest, is_list_mark); rest.length > 0 || count == 0;
         text_take_while(&rest, is_list_mark)) {
        if (count + 1 == MOST_WIDTHS || !parse_bigint(text_take_digits(&rest), &width) ||
            width < 1 || width > UINT16_MAX)
            return error_set(error,
                             "'%s' is not a list of 1 to %d widths, such as array(6, 10, 10)",
                             value, MOST_WIDTHS - 1);
        settings->dialect.widths[count++] = (uint16_t)width;
    }
    return RF_OK;
}

static rf_status read_line_count(const char *value, uint64_t *count, rf_error *error) {
    int64_t lines;
    if (!parse_bigint(text_of(value), &lines) || lines < 0)
        return error_set(error, "'%s' is not a number of lines", value);
    *count = (uint64_t)lines;
    return RF_OK;
}

static rf_status read_encoding(const char *value, table_settings *settings, rf_error *error) {
    settings->encoding = NULL;
    if (strcasecmp(value, "UTF-8") == 0 || strcasecmp(value, "UTF8") == 0 ||
        strcasecmp(value, "UTF-8-SIG") == 0)
        return RF_OK;
    // Python's spelling is the one that most people know, and iconv lacks it.
    settings->encoding = strcasecmp(value, "latin-1") == 0 ? "latin1" : value;
    iconv_t converter = iconv_open("UTF-8", settings->encoding);
    if (*value && (intptr_t)converter != -1)
        return iconv_close(converter) == 0 ? RF_OK : error_from_errno(error, "iconv failed");
    error_set(error, "'%s' is not a known encoding", value);
    return error_hint(error, "try 'windows-1252' or 'UTF-16'; `iconv -l` lists them all");
}

static rf_status read_schema(rf_arena *arena, const char *value, rf_column **columns, size_t *count,
                             rf_error *error) {
    RF_TRY(type_parse_columns(arena, value, columns, count, error));
    for (size_t i = 0; i < *count; i++) {
        const rf_column *column = &(*columns)[i];
        if (column->type->kind > RF_TIMESTAMP) {
            error_set(error, "column %s cannot be read from text as %s", column->name,
                      type_name(arena, column->type));
            return error_hint(error, "declare it as STRING");
        }
    }
    return RF_OK;
}

static rf_status read_value_option(rf_arena *arena, option_id id, const char *value,
                                   table_settings *settings, rf_error *error) {
    csv_spelling *spelling = &settings->spelling;
    switch (id) {
    case OPTION_ENCODING:
        return read_encoding(value, settings, error);
    case OPTION_NULL_VALUE:
        spelling->null_value = value;
        spelling->has_null_number = parse_double(text_of(value), &spelling->null_number);
        return RF_OK;
    case OPTION_DECIMAL_MARK:
        if (strcmp(value, ".") != 0 && strcmp(value, ",") != 0)
            return error_set(error, "'%s' is neither '.' nor ','", value);
        settings->has_decimal_mark = true;
        spelling->decimal_mark = *value;
        return RF_OK;
    case OPTION_THOUSANDS_MARK:
        return read_character(value, &spelling->thousands_mark, error);
    case OPTION_DATE_FORMAT:
        settings->date_format = value;
        return date_pattern_compile(arena, text_of(value), &spelling->date_format, error);
    case OPTION_TIMESTAMP_FORMAT:
        settings->timestamp_format = value;
        return date_pattern_compile(arena, text_of(value), &spelling->timestamp_format, error);
    case OPTION_SCHEMA:
        return read_schema(arena, value, &settings->schema, &settings->schema_count, error);
    case OPTION_MISSING_COLUMNS:
        return read_choice(value, "null", "error", &settings->missing_columns_are_null, error);
    case OPTION_ON_ERROR:
        return read_choice(value, "skip", "error", &settings->skips_bad_rows, error);
    default:
        settings->rejects_path = value;
        return *value ? RF_OK : error_set(error, "the path is empty");
    }
}

static rf_status read_layout_option(rf_arena *arena, option_id id, const char *value,
                                    table_settings *settings, rf_error *error) {
    bool is_chosen = false;
    switch (id) {
    case OPTION_DELIMITER:
        return read_delimiter(value, settings, error);
    case OPTION_QUOTE:
        settings->has_quote = true;
        return read_character(value, &settings->dialect.quote, error);
    case OPTION_ESCAPE:
        settings->has_escape = true;
        return read_character(value, &settings->dialect.escape, error);
    case OPTION_HEADER:
        RF_TRY(read_choice(value, "true", "false", &is_chosen, error));
        settings->header = is_chosen ? HEADER_PRESENT : HEADER_ABSENT;
        return RF_OK;
    case OPTION_HEADER_ROWS:
        settings->guesses_header = strcasecmp(value, "guess") == 0;
        if (!settings->guesses_header)
            RF_TRY(read_line_count(value, &settings->header_rows, error));
        if (!settings->guesses_header && settings->header_rows == 0)
            settings->header = HEADER_ABSENT;
        return settings->header_rows <= 100 ? RF_OK : error_set(error, "the limit is 100");
    case OPTION_SKIP:
        settings->has_skip = true;
        return read_line_count(value, &settings->skip, error);
    case OPTION_SKIP_FOOTER:
        settings->has_skip_footer = true;
        return read_line_count(value, &settings->skip_footer, error);
    case OPTION_COMMENT:
        return read_comment_marks(value, settings, error);
    case OPTION_TRIM:
        return read_choice(value, "true", "false", &settings->dialect.trim, error);
    case OPTION_SHORT_ROWS:
        RF_TRY(read_choice(value, "null", "error", &is_chosen, error));
        settings->dialect.optional_fields = is_chosen ? MAX_COLUMNS : 0;
        return RF_OK;
    case OPTION_BLANK_LINES:
        RF_TRY(read_choice(value, "keep", "skip", &is_chosen, error));
        settings->dialect.empty_rows = is_chosen         ? SKIP_NO_ROWS
                                       : settings->rules ? SKIP_BLANK_LINES
                                                         : SKIP_EMPTY_ROWS;
        return RF_OK;
    case OPTION_WIDTHS:
        return read_widths(value, settings, error);
    case OPTION_RULES:
        return read_choice(value, "spark", "rankfold", &is_chosen, error);
    default:
        return read_value_option(arena, id, value, settings, error);
    }
}

static rf_status read_option(rf_arena *arena, const table_option *option, table_settings *settings,
                             rf_error *error) {
    option_id id;
    RF_TRY(find_option(option->name, &id, error));
    if (read_layout_option(arena, id, arena_string(arena, option->value), settings, error) != RF_OK)
        return error_prefix(error, "option %s: ", OPTIONS[id].name);
    return RF_OK;
}

rf_status csv_check_option(const table_option *option, rf_error *error) {
    rf_arena arena = {0};
    rf_status status = read_option(&arena, option, &(table_settings){0}, error);
    arena_release(&arena);
    return status;
}

static rf_status check_names(rf_arena *arena, const table_settings *settings, rf_error *error) {
    name_index names = {0};
    for (size_t i = 0; i < settings->schema_count + settings->partition_count; i++) {
        const char *name = i < settings->schema_count
                               ? settings->schema[i].name
                               : settings->partitions[i - settings->schema_count].name;
        if ((settings->rules ? name_add : name_add_exact)(&names, arena, text_of(name)) < i)
            return error_set(error, "the column %s is declared twice", name);
    }
    return RF_OK;
}

static rf_status check_together(const table_settings *settings, rf_error *error) {
    const csv_dialect *dialect = &settings->dialect;
    char delimiter = settings->has_delimiter ? dialect->delimiter : 0;
    if (delimiter && (delimiter == dialect->quote || delimiter == dialect->escape ||
                      strchr(dialect->comments, delimiter)))
        return error_set(error, "the delimiter '%c' cannot also be the quote, escape or comment",
                         delimiter);
    if (dialect->quote && strchr(dialect->comments, dialect->quote))
        return error_set(error, "the quote and the comment cannot both be '%c'", dialect->quote);
    if (settings->spelling.decimal_mark == settings->spelling.thousands_mark) {
        error_set(error, "decimal_mark and thousands_mark cannot both be '%c'",
                  settings->spelling.decimal_mark);
        return error_hint(error, "for 1.200,50 give decimal_mark => ',', thousands_mark => '.'");
    }
    if (settings->header_rows && settings->header == HEADER_ABSENT)
        return error_set(error, "header_rows and header => false contradict each other");
    if (dialect->widths[0] && settings->has_delimiter)
        return error_set(error, "fields have either widths or a delimiter");
    if (settings->rules == RULES_SPARK && settings->schema_count == 0)
        return error_set(error, "rules => 'spark' needs a schema");
    if (settings->rejects_path && !settings->skips_bad_rows) {
        error_set(error, "rejects names a file for skipped rows, but none would be skipped");
        return error_hint(error, "add on_error => 'skip'");
    }
    return RF_OK;
}

static table_settings defaults_for(const table_spec *spec) {
    table_settings settings = {.dialect = {',', '"', .trim = true},
                               .spelling = {.decimal_mark = '.'}};
    for (const table_option *option = spec->options; option != spec->options + spec->option_count;
         option++)
        if (strcasecmp(option->name, "rules") == 0)
            settings.rules = strcasecmp(option->value, "spark") == 0 ? RULES_SPARK : RULES_OWN;
    if (settings.rules == RULES_SPARK)
        settings.dialect =
            (csv_dialect){',', '"', .empty_rows = SKIP_BLANK_LINES, .optional_fields = MAX_COLUMNS};
    if (spec->is_hive_text)
        settings =
            (table_settings){RULES_HIVE,
                             {'\001', .empty_rows = SKIP_NO_ROWS, .optional_fields = MAX_COLUMNS},
                             .has_delimiter = true,
                             .has_escape = true,
                             .spelling = {"\\N", .empty_is_text = true, .decimal_mark = '.'}};
    settings.has_quote = settings.has_comment = settings.rules != RULES_OWN;
    return settings;
}

rf_status table_settings_read(rf_arena *arena, const table_spec *spec, table_settings *settings,
                              rf_error *error) {
    *settings = defaults_for(spec);
    for (size_t i = 0; i < spec->option_count; i++)
        RF_TRY(read_option(arena, &spec->options[i], settings, error));
    if (spec->partition_schema)
        RF_TRY(read_schema(arena, spec->partition_schema, &settings->partitions,
                           &settings->partition_count, error));
    if (settings->dialect.escape == settings->dialect.quote)
        settings->dialect.escape = 0;
    if (settings->rejects_path)
        settings->rejects_path = path_join(arena, spec->base_folder, settings->rejects_path);
    RF_TRY(check_names(arena, settings, error));
    RF_TRY(check_together(settings, error));
    if (settings->header_rows)
        settings->header = HEADER_PRESENT;
    else if (settings->header == HEADER_PRESENT)
        settings->header_rows = 1;
    else if (settings->rules && settings->skip)
        settings->header = HEADER_ABSENT;
    csv_dialect *dialect = &settings->dialect;
    dialect->drops_surplus_fields = settings->rules && dialect->optional_fields;
    if (dialect->widths[0]) {
        dialect->delimiter = dialect->quote = 0;
        settings->has_delimiter = true;
    }
    return RF_OK;
}

rf_status table_spec_check(const table_spec *spec, rf_error *error) {
    rf_arena arena = {0};
    table_settings settings;
    rf_status status = table_settings_read(&arena, spec, &settings, error);
    arena_release(&arena);
    return status;
}
