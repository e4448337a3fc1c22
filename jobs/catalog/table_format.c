// Turns the clauses of CREATE TABLE, in Hive's or Spark's words, into a format and its options.
#include "jobs/catalog/state.h"

#include "jobs/sql/names.h"
#include "udaf/text/parse_number.h"

#include <strings.h>

typedef struct {
    rf_arena *arena;
    table_option *options;
    size_t count;
    const char *location, *compression, *overwrite_mode;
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
    {"mergeSchema", NULL},         {"samplingRatio", NULL},
    {"recursiveFileLookup", NULL}, {0},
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

const char *schema_text(rf_arena *arena, const rf_column *columns, size_t count) {
    rf_bytes text = {0};
    for (size_t i = 0; i < count; i++) {
        bytes_append_string(&text, i ? ", `" : "`");
        for (const char *c = columns[i].name; *c; c++)
            bytes_append(&text, *c == '`' ? "``" : c, *c == '`' ? 2 : 1);
        bytes_printf(&text, "` %s", type_declaration(arena, columns[i].type));
    }
    const char *schema = count ? arena_string(arena, bytes_string(&text)) : NULL;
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

// Other properties are notes for other tools.
static rf_status add_hive_properties(translation *table, const ast_properties *properties,
                                     rf_error *error) {
    for (size_t i = 0; i < properties->count; i++) {
        const table_option *property = &properties->items[i];
        if (is_unsupported(property))
            return error_set(error, "the property %s is not supported", property->name);
        const synonym *known = synonym_of(HIVE_PROPERTIES, property->name);
        if (!known || (strcasecmp(known->theirs, "serialization.format") == 0 &&
                       table_option_value(
                           &(table_spec){.options = table->options, .option_count = table->count},
                           "delimiter")))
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
static rf_status add_spark_mode(translation *table, const char *mode, bool is_text,
                                rf_error *error) {
    bool drops = strcasecmp(mode, "DROPMALFORMED") == 0;
    if (strcasecmp(mode, "PERMISSIVE") == 0)
        return RF_OK;
    if (!drops && strcasecmp(mode, "FAILFAST") != 0)
        return error_set(error, "the mode is PERMISSIVE, DROPMALFORMED or FAILFAST, not '%s'",
                         mode);
    add_option(table, "on_error", drops ? "skip" : "error");
    add_option(table, "short_rows", is_text ? "error" : NULL);
    return RF_OK;
}

static bool take_write_option(translation *table, const table_option *option) {
    if (same_name(option->name, "compression") || same_name(option->name, "parquet.compression"))
        table->compression = option->value;
    else if (same_name(option->name, "partitionOverwriteMode"))
        table->overwrite_mode = option->value;
    else
        return false;
    return true;
}

static rf_status add_spark_options(translation *table, const ast_properties *options, bool is_text,
                                   rf_error *error) {
    for (size_t i = 0; i < options->count; i++) {
        const table_option *option = &options->items[i];
        const synonym *known = synonym_of(SPARK_OPTIONS, option->name);
        if (strcasecmp(option->name, "path") == 0)
            table->location = option->value;
        else if (strcasecmp(option->name, "mode") == 0)
            RF_TRY(add_spark_mode(table, option->value, is_text, error));
        else if (!take_write_option(table, option))
            add_option(table, known ? known->ours : option->name, option->value);
    }
    return RF_OK;
}

// PARTITIONED BY declares a column, as in Hive, or names one of the others, as in Spark.
static rf_status split_columns(rf_arena *arena, const ast_table_definition *definition,
                               ast_columns *fields, ast_columns *keys, rf_error *error) {
    *fields = definition->columns;
    *keys = definition->partition_columns;
    fields->items = arena_copy(arena, fields->items, fields->count * sizeof(rf_column));
    keys->items = arena_copy(arena, keys->items, keys->count * sizeof(rf_column));
    for (rf_column *key = keys->items; key < keys->items + keys->count; key++) {
        size_t at = 0;
        while (!key->type && at < fields->count && !same_name(fields->items[at].name, key->name))
            at++;
        if (key->type)
            continue;
        if (at == fields->count)
            return error_set(error, "PARTITIONED BY names %s, which is not one of the columns",
                             key->name);
        *key = fields->items[at];
        memmove(&fields->items[at], &fields->items[at + 1], (--fields->count - at) * sizeof *key);
        if (fields->count == 0)
            return error_set(error, "a table needs a column besides those of its partitions");
    }
    name_index names = {0};
    for (size_t i = 0; i < fields->count + keys->count; i++) {
        const char *name =
            i < fields->count ? fields->items[i].name : keys->items[i - fields->count].name;
        if (name_add(&names, arena, text_of(name)) < i)
            return error_set(error, "the column %s is declared twice", name);
    }
    return RF_OK;
}

static rf_status choose_format(const ast_table_definition *definition, table_spec *spec,
                               rf_error *error) {
    static const char *const formats[] = {"csv", "json", "parquet", NULL};
    const char *name = definition->provider && !same_name(definition->provider, "hive")
                           ? definition->provider
                           : definition->stored_as;
    spec->is_hive_text = !name || same_name(name, "textfile");
    name = spec->is_hive_text ? "csv" : same_name(name, "jsonfile") ? "json" : name;
    for (const char *const *known = formats; *known; known++)
        spec->format = same_name(name, *known) ? *known : spec->format;
    if (spec->format)
        return RF_OK;
    error_set(error, "the format %s is not supported", name);
    return error_hint(error, "use USING parquet, json or csv, or STORED AS TEXTFILE");
}

static rf_status check_table(const catalog_table *table, rf_error *error) {
    const table_spec *spec = &table->spec;
    const char *mode = table->overwrite_mode;
    if (mode && !same_name(mode, "static") && !same_name(mode, "dynamic"))
        return error_set(error, "partitionOverwriteMode is static or dynamic, not '%s'", mode);
    if (strcmp(spec->format, "csv") == 0)
        return table_spec_check(spec, error);
    for (size_t i = 0; i < spec->option_count; i++)
        RF_TRY(table_check_option(spec->format, &spec->options[i], error));
    return RF_OK;
}

rf_status table_from(rf_arena *arena, const ast_table_definition *definition, catalog_table *made,
                     rf_error *error) {
    table_spec spec = {0};
    ast_columns fields, keys;
    RF_TRY(choose_format(definition, &spec, error));
    RF_TRY(split_columns(arena, definition, &fields, &keys, error));
    bool is_text = strcmp(spec.format, "csv") == 0, is_csv = is_text && !spec.is_hive_text;
    translation table = {arena, .location = definition->location};
    if (definition->stored_as && !spec.is_hive_text) // Hive replaces only the partitions it writes
        table.overwrite_mode = "dynamic";
    add_option(&table, "schema", schema_text(arena, fields.items, fields.count));
    if (spec.is_hive_text)
        RF_TRY(add_hive_format(&table, definition, error));
    if (is_csv && fields.count > 0)
        add_option(&table, "rules", "spark");
    if (is_csv && fields.count == 1) // a blank line is how its NULL is written
        add_option(&table, "blank_lines", "keep");
    for (size_t i = 0; i < definition->properties.count; i++)
        take_write_option(&table, &definition->properties.items[i]);
    RF_TRY(add_spark_options(&table, &definition->options, is_text, error));
    spec.paths = arena_copy(arena, &table.location, sizeof table.location);
    spec.path_count = table.location != NULL;
    spec.options = table.options;
    spec.option_count = table.count;
    spec.partition_schema = schema_text(arena, keys.items, keys.count);
    *made =
        (catalog_table){TABLE_FILES, spec, .location = table.location,
                        .compression = table.compression, .overwrite_mode = table.overwrite_mode};
    made->spec.may_be_empty = table_may_be_empty(made);
    return check_table(made, error);
}

const char *table_format_name(const catalog_table *table) {
    if (table->kind == TABLE_VIEW)
        return "view";
    return table->spec.is_hive_text ? "hive" : table->spec.format ? table->spec.format : "csv";
}

const char *table_option_value(const table_spec *spec, const char *name) {
    const char *value = NULL;
    for (size_t i = 0; i < spec->option_count; i++)
        value = same_name(spec->options[i].name, name) ? spec->options[i].value : value;
    return value;
}

bool table_may_be_empty(const catalog_table *table) {
    return table_option_value(&table->spec, "schema") &&
           !(table->location && strpbrk(table->location, "*?[{"));
}
