// Columns from folders named key=value, as Hive and Spark write them.
#include "partition/csv/detect/opening.h"

#include "udaf/text/ascii.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

typedef struct {
    rf_text key, value;
    bool was_spelt; // by the user, rather than found below a folder or by a wildcard
} folder_pair;

// `*offset` starts at 0 and moves through the file's name.
static bool next_pair(const table_file *file, size_t *offset, folder_pair *pair) {
    for (const char *slash; (slash = strchr(file->name + *offset, '/'));) {
        const char *start = file->name + *offset;
        const char *equals = memchr(start, '=', (size_t)(slash - start));
        *offset = (size_t)(slash + 1 - file->name);
        if (equals && equals > start) {
            *pair = (folder_pair){{start, (size_t)(equals - start)},
                                  {equals + 1, (size_t)(slash - equals - 1)},
                                  *offset <= file->fixed_length + 1};
            return true;
        }
    }
    return false;
}

static bool has_key(const folder_pair *pair, rf_text name) {
    return pair->key.length == name.length &&
           strncasecmp(pair->key.data, name.data, name.length) == 0;
}

// The innermost folder with the key counts.
static bool find_value(const table_file *file, rf_text name, rf_text *value) {
    bool is_found = false;
    folder_pair pair;
    for (size_t offset = 0; next_pair(file, &offset, &pair);) {
        if (has_key(&pair, name)) {
            *value = pair.value;
            is_found = true;
        }
    }
    return is_found;
}

bool is_folder_key(const table_opening *opening, rf_text name) {
    rf_text value;
    for (size_t i = 0; i < opening->source->file_count; i++)
        if (find_value(&opening->source->files[i], name, &value))
            return true;
    return false;
}

// Empty where the file has no such folder, or Hive's name for NULL.
static csv_field field_of(rf_arena *arena, const table_file *file, const char *key) {
    rf_text value;
    if (!find_value(file, text_of(key), &value) ||
        text_equal(value, text_of("__HIVE_DEFAULT_PARTITION__")))
        return (csv_field){text_of(""), false};
    char *text = arena_allocate(arena, value.length);
    size_t length = 0;
    for (size_t i = 0; i < value.length; i++) {
        const char *c = value.data + i;
        bool is_escape = *c == '%' && isxdigit((uint8_t)c[1]) && isxdigit((uint8_t)c[2]);
        text[length++] = is_escape ? (char)strtol((char[]){c[1], c[2], 0}, NULL, 16) : *c;
        i += is_escape ? 2 : 0;
    }
    return (csv_field){{text, length}, false};
}

static void declare(table_opening *opening, const rf_column *declared) {
    size_t index = column_named(opening, text_of(declared->name), COLUMN_FROM_FOLDER);
    opening->source->columns[index].type = declared->type;
    opening->source->columns[index].declared = true;
}

// A folder that the user spelt out may lie above the table, so it counts only if it is asked for.
// A field hides a folder of the same name.
static void add_columns(table_opening *opening) {
    const table_settings *settings = &opening->settings;
    const input_table *source = opening->source;
    for (size_t i = 0; i < settings->partition_count; i++)
        declare(opening, &settings->partitions[i]);
    for (size_t i = 0; i < source->file_count && !settings->is_hive_text; i++) {
        folder_pair pair;
        for (size_t offset = 0; next_pair(&source->files[i], &offset, &pair);)
            if (!pair.was_spelt || name_is_known(&opening->known_names, pair.key))
                column_named(opening, pair.key, COLUMN_FROM_FOLDER);
    }
    for (size_t i = 0; i < settings->schema_count; i++)
        declare(opening, &settings->schema[i]);
}

// The table's own spelling is for its fields; folders are named by programs.
static const csv_spelling FOLDER_SPELLING = {.decimal_mark = '.'};

rf_status folder_value_of(rf_arena *arena, const table_file *file, const table_column *column,
                          rf_value *value, rf_error *error) {
    csv_field field = field_of(arena, file, column->name);
    csv_column decoding = {0, column->type, column->order, .declared = column->declared};
    if (csv_decode_field(&FOLDER_SPELLING, &decoding, field, value))
        return RF_OK;
    return error_set(error, "%s: the folder's value '%.*s' for column %s is no %s", file->name,
                     TEXT_ARGS(field.text), column->name, type_name(arena, column->type));
}

// Sets `values[i * stride]` for file i.
static rf_status read_values(table_opening *opening, table_column *column, rf_value *values,
                             size_t stride) {
    input_table *source = opening->source;
    column_evidence evidence = evidence_start(column, &FOLDER_SPELLING, &source->arena);
    for (size_t i = 0; i < source->file_count; i++)
        evidence_add(&evidence, field_of(&opening->arena, &source->files[i], column->name),
                     (value_place){source->files[i].name, 0});
    evidence_conclude(&evidence);
    for (size_t i = 0; i < source->file_count; i++)
        RF_TRY(folder_value_of(&source->arena, &source->files[i], column, &values[i * stride],
                               opening->error));
    return RF_OK;
}

rf_status add_folder_columns(table_opening *opening) {
    input_table *source = opening->source;
    size_t first = source->column_count;
    add_columns(opening);
    size_t count = source->column_count - first;
    if (count * source->file_count > MOST_TABLE_ENTRIES)
        return error_set(opening->error, "the table's folders have too many different keys: %zu",
                         count);
    rf_value *values = ARENA_ARRAY(&source->arena, rf_value, count * source->file_count);
    for (size_t i = 0; i < source->file_count; i++)
        source->files[i].folder_values = values + i * count;
    for (size_t i = 0; i < count; i++)
        RF_TRY(read_values(opening, &source->columns[first + i], values + i, count));
    return RF_OK;
}
