// Turns the clauses of CREATE TABLE, in Hive's or Spark's words, into read_csv options.
#include "jobs/catalog/state.h"

#include "udaf/text/parse_number.h"

#include <strings.h>

typedef struct {
    rf_arena *arena;
    table_option *options;
    size_t count;
    const char *location;
} translation;

typedef struct {
    const char *theirs, *ours; // `ours` is NULL where the option makes no difference here
} synonym;

static const synonym HIVE_PROPERTIES[] = {
    {"skip.header.line.count", "skip"},
    {"skip.footer.line.count", "skip_footer"},
    {"serialization.format", "delimiter"},
    {"field.delim", "delimiter"},
    {"separatorChar", "delimiter"},
    {"quoteChar", "quote"},
    {"escapeChar", "escape"},
    {"serialization.null.format", "null_value"},
    {"serialization.encoding", "encoding"},
    {0},
};

static const synonym SPARK_OPTIONS[] = {
    {"sep", "delimiter"},          {"nullValue", "null_value"},
    {"dateFormat", "date_format"}, {"timestampFormat", "timestamp_format"},
    {"charset", "encoding"},       {"inferSchema", NULL},
    {"multiLine", NULL},           {"enforceSchema", NULL},
    {"compression", NULL},         {0},
};

static const synonym *synonym_of(const synonym *list, const char *name) {
    while (list->theirs && strcasecmp(list->theirs, name) != 0)
        list++;
    return list->theirs ? list : NULL;
}

static void add_option(translation *table, const char *name, const char *value) {
    if (name && value)
        ARENA_APPEND(table->arena, table->options, table->count, (table_option){name, value});
}

// NULL without columns.
static const char *schema_text(rf_arena *arena, const ast_columns *columns) {
    rf_bytes text = {0};
    for (size_t i = 0; i < columns->count; i++) {
        bytes_append_string(&text, i ? ", `" : "`");
        for (const char *c = columns->items[i].name; *c; c++)
            bytes_append(&text, *c == '`' ? "``" : c, *c == '`' ? 2 : 1);
        bytes_printf(&text, "` %s", type_declaration(arena, columns->items[i].type));
    }
    const char *schema = columns->count ? arena_string(arena, bytes_string(&text)) : NULL;
    bytes_release(&text);
    return schema;
}

// Hive takes a number for the byte with that code.
static const char *hive_delimiter(rf_arena *arena, const char *value) {
    int64_t code;
    bool is_code = value && parse_bigint(text_of(value), &code) && code > 0 && code < 128;
    return is_code ? arena_printf(arena, "%c", (char)code) : value;
}

// Those that would change the rows, but for their usual value.
static bool is_unsupported(const table_option *property) {
    static const struct {
        const char *name, *usual;
    } refused[] = {{"escape.delim", NULL},
                   {"line.delim", "\n"},
                   {"input.regex", NULL},
                   {"timestamp.formats", NULL},
                   {"textinputformat.record.delimiter", "\n"},
                   {"serialization.escape.crlf", "false"},
                   {"serialization.last.column.takes.rest", "false"}};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        if (strcasecmp(property->name, refused[i].name) == 0)
            return !refused[i].usual || strcasecmp(property->value, refused[i].usual) != 0;
    return false;
}

static bool has_option(const translation *table, const char *name) {
    for (size_t i = 0; i < table->count; i++)
        if (strcmp(table->options[i].name, name) == 0)
            return true;
    return false;
}

// Other properties are notes for other tools.
static rf_status add_hive_properties(translation *table, const ast_properties *properties,
                                     rf_error *error) {
    for (size_t i = 0; i < properties->count; i++) {
        const table_option *property = &properties->items[i];
        if (is_unsupported(property))
            return error_set(error, "the property %s is not supported", property->name);
        const synonym *known = synonym_of(HIVE_PROPERTIES, property->name);
        if (!known || (strcasecmp(known->theirs, "serialization.format") == 0 &&
                       has_option(table, "delimiter")))
            continue;
        bool is_delimiter = strcmp(known->ours, "delimiter") == 0;
        add_option(table, known->ours,
                   is_delimiter ? hive_delimiter(table->arena, property->value) : property->value);
    }
    return RF_OK;
}

static rf_status add_hive_format(translation *table, const ast_table_definition *definition,
                                 rf_error *error) {
    const ast_row_format *format = &definition->row_format;
    if (definition->columns.count == 0) {
        error_set(error, "a Hive table needs a list of columns");
        return error_hint(error, "give one, or have them detected with USING csv");
    }
    if (format->line_delimiter && strcmp(format->line_delimiter, "\n") != 0)
        return error_set(error, "LINES TERMINATED BY takes only '\\n'");
    if (format->escape) {
        error_set(error, "ESCAPED BY is not supported");
        return error_hint(error, "write the file with quotes, and read it with USING csv");
    }
    if (format->serde && strstr(format->serde, "OpenCSVSerde")) {
        add_option(table, "delimiter", ",");
        add_option(table, "quote", "\"");
        add_option(table, "escape", "\\");
    } else if (format->serde && !strstr(format->serde, "LazySimpleSerDe")) {
        error_set(error, "the SerDe %s is not supported", format->serde);
        return error_hint(error, "use ROW FORMAT DELIMITED, LazySimpleSerDe or OpenCSVSerde");
    }
    add_option(table, "delimiter", hive_delimiter(table->arena, format->field_delimiter));
    add_option(table, "null_value", format->null_text);
    RF_TRY(add_hive_properties(table, &format->serde_properties, error));
    return add_hive_properties(table, &definition->properties, error);
}

// A value that does not fit is never nulled, even if PERMISSIVE.
static rf_status add_spark_mode(translation *table, const char *mode, rf_error *error) {
    bool drops = strcasecmp(mode, "DROPMALFORMED") == 0;
    if (strcasecmp(mode, "PERMISSIVE") == 0)
        return RF_OK;
    if (!drops && strcasecmp(mode, "FAILFAST") != 0)
        return error_set(error, "the mode is PERMISSIVE, DROPMALFORMED or FAILFAST, not '%s'",
                         mode);
    add_option(table, "on_error", drops ? "skip" : "error");
    add_option(table, "short_rows", "error");
    return RF_OK;
}

static rf_status add_spark_options(translation *table, const ast_properties *options,
                                   rf_error *error) {
    for (size_t i = 0; i < options->count; i++) {
        const table_option *option = &options->items[i];
        const synonym *known = synonym_of(SPARK_OPTIONS, option->name);
        if (strcasecmp(option->name, "path") == 0)
            table->location = option->value;
        else if (strcasecmp(option->name, "mode") == 0)
            RF_TRY(add_spark_mode(table, option->value, error));
        else
            add_option(table, known ? known->ours : option->name, option->value);
    }
    return RF_OK;
}

rf_status table_spec_from(rf_arena *arena, const ast_table_definition *definition, table_spec *spec,
                          rf_error *error) {
    const char *format = definition->provider ? definition->provider : definition->stored_as;
    bool is_csv = definition->provider && strcasecmp(format, "csv") == 0;
    if (format && !is_csv && strcasecmp(format, "textfile") != 0 &&
        strcasecmp(format, "hive") != 0) {
        error_set(error, "tables are text files, so %s is not supported", format);
        return error_hint(error, "use STORED AS TEXTFILE or USING csv");
    }
    translation table = {arena, .location = definition->location};
    add_option(&table, "schema", schema_text(arena, &definition->columns));
    if (!is_csv)
        RF_TRY(add_hive_format(&table, definition, error));
    if (is_csv && definition->columns.count > 0)
        add_option(&table, "rules", "spark");
    if (is_csv && definition->columns.count == 1) // a blank line is how its NULL is written
        add_option(&table, "blank_lines", "keep");
    RF_TRY(add_spark_options(&table, &definition->options, error));
    *spec = (table_spec){.paths = arena_copy(arena, &table.location, sizeof table.location),
                         .path_count = table.location != NULL,
                         .options = table.options,
                         .option_count = table.count,
                         .is_hive_text = !is_csv,
                         .partition_schema = schema_text(arena, &definition->partition_columns)};
    return table_spec_check(spec, error);
}
