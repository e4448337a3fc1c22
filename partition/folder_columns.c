// A folder's value is read as a CSV field is, whatever the files' format.
#include "partition/folder_columns.h"

#include "partition/csv/detect/inference.h"
#include "udaf/text/ascii.h"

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

static bool is_same_name(rf_text a, rf_text b) {
    return a.length == b.length && strncasecmp(a.data, b.data, a.length) == 0;
}

// The innermost folder with the key counts. A declared key may be in another letter case.
static bool find_value(const table_file *file, rf_text name, bool is_declared, rf_text *value) {
    bool is_found = false, is_exact = false;
    folder_pair pair;
    for (size_t offset = 0; next_pair(file, &offset, &pair);) {
        if (text_equal(pair.key, name) ||
            (is_declared && !is_exact && is_same_name(pair.key, name))) {
            *value = pair.value;
            is_found = true;
            is_exact = text_equal(pair.key, name);
        }
    }
    return is_found;
}

static bool has_key(const table_file *file, rf_text name, bool may_be_spelt) {
    folder_pair pair;
    for (size_t offset = 0; next_pair(file, &offset, &pair);)
        if ((may_be_spelt || !pair.was_spelt) && is_same_name(pair.key, name))
            return true;
    return false;
}

static bool has_file(const input_table *table, rf_text name, bool may_be_spelt, bool with_key) {
    for (size_t i = 0; i < table->file_count; i++)
        if (has_key(&table->files[i], name, may_be_spelt) == with_key)
            return true;
    return false;
}

bool is_folder_key(const input_table *table, rf_text name) {
    return has_file(table, name, true, true);
}

bool is_inner_folder_key(const input_table *table, rf_text name) {
    return has_file(table, name, false, true);
}

bool is_key_of_all_files(const input_table *table, rf_text name) {
    return table->file_count > 0 && !has_file(table, name, false, false);
}

// Empty where the file has no such folder, or Hive's name for NULL.
static csv_field field_of(rf_arena *arena, const table_file *file, const table_column *column) {
    rf_text value;
    if (!find_value(file, text_of(column->name), column->declared, &value) ||
        text_equal(value, text_of("__HIVE_DEFAULT_PARTITION__")))
        return (csv_field){text_of(""), false};
    char *text = arena_allocate(arena, value.length);
    size_t length = 0;
    for (size_t i = 0; i < value.length; i++) {
        const char *c = value.data + i;
        int64_t escaped = *c == '%' && i + 2 < value.length ? hex_number((rf_text){c + 1, 2}) : -1;
        text[length++] = escaped >= 0 ? (char)escaped : *c;
        i += escaped >= 0 ? 2 : 0;
    }
    return (csv_field){{text, length}, false};
}

// A field hides a folder of the same name.
static void add_key(input_table *table, name_index *names, rf_arena *arena, rf_text key,
                    const rf_type *type) {
    if (name_find_exact(names, key) != NAME_UNKNOWN)
        return;
    key = arena_text(&table->arena, key);
    name_add_exact(names, arena, key);
    ARENA_APPEND(&table->arena, table->columns, table->column_count,
                 (table_column){key.data, type ? type : type_of(RF_NULL), COLUMN_FROM_FOLDER,
                                .declared = type != NULL});
}

static void add_keys(input_table *table, const folder_request *request, rf_arena *arena) {
    name_index names = {0}, declared = {0};
    for (size_t i = 0; i < table->column_count; i++)
        name_add_exact(&names, arena, text_of(table->columns[i].name));
    for (size_t i = 0; i < request->declared_count; i++) {
        name_add(&declared, arena, text_of(request->declared[i].name));
        add_key(table, &names, arena, text_of(request->declared[i].name),
                request->declared[i].type);
    }
    for (size_t i = 0; i < table->file_count && !request->takes_only_declared; i++) {
        folder_pair pair;
        for (size_t offset = 0; next_pair(&table->files[i], &offset, &pair);)
            if ((!pair.was_spelt || name_is_known(request->asked_for, pair.key)) &&
                !name_is_known(&declared, pair.key))
                add_key(table, &names, arena, pair.key, NULL);
    }
}

// The table's own spelling is for its fields; folders are named by programs.
static const csv_spelling FOLDER_SPELLING = {.decimal_mark = '.'};

static bool decode(const table_column *column, csv_field field, rf_value *value) {
    csv_column reading = csv_column_of(column, 0);
    return csv_decode_field(&FOLDER_SPELLING, &reading, field, value);
}

// Whether folders such as py=3.1 and py=3.10 would get one value.
static bool merges_names(const table_column *column, const name_index *spellings, rf_arena *arena) {
    name_index values = {0};
    rf_bytes key = {0};
    for (size_t i = 0; i < spellings->count; i++) {
        rf_value value;
        key.size = 0;
        if (decode(column, (csv_field){spellings->names[i], false}, &value))
            value_write_key(&key, column->type, &value);
        name_add_exact(&values, arena, arena_text(arena, bytes_text(&key)));
    }
    bytes_release(&key);
    return values.count < spellings->count;
}

static void find_type(input_table *table, table_column *column, rf_arena *arena) {
    name_index spellings = {0};
    column->ruled_out = marks_ruled_out(&(table_settings){.spelling.thousands_mark = ' '}, 0);
    column_evidence evidence = evidence_start(column, &FOLDER_SPELLING, &table->arena);
    for (size_t i = 0; i < table->file_count; i++) {
        csv_field field = field_of(arena, &table->files[i], column);
        size_t count = spellings.count;
        if (name_add_exact(&spellings, arena, field.text) == count)
            evidence_add(&evidence, field, (value_place){.file = table->files[i].name});
    }
    evidence_conclude(&evidence);
    while (!column->declared && merges_names(column, &spellings, arena)) {
        column->ruled_out |= 1U << column->notation;
        evidence_conclude(&(column_evidence){.column = column});
    }
}

const table_column *folder_columns(const input_table *table, size_t *count) {
    const table_column *end = &table->columns[table->column_count - 1], *first = end;
    while (first > table->columns && first[-1].origin == COLUMN_FROM_FOLDER)
        first--;
    *count = (size_t)(end - first);
    return first;
}

rf_status find_folder_values(const input_table *table, rf_arena *arena, table_file *file,
                             rf_error *error) {
    size_t count;
    const table_column *column = folder_columns(table, &count), *end = column + count;
    rf_value *value = ARENA_ARRAY(arena, rf_value, count);
    for (file->folder_values = value; column < end; column++) {
        csv_field field = field_of(arena, file, column);
        if (!decode(column, field, value++))
            return error_set(error, "%s: the folder's value '%.*s' for column %s is no %s",
                             file->name, TEXT_ARGS(field.text), column->name,
                             type_name(arena, column->type));
    }
    return RF_OK;
}

rf_status add_folder_columns(input_table *table, const folder_request *request, rf_error *error) {
    rf_arena arena = {0};
    size_t first = table->column_count;
    add_keys(table, request, &arena);
    size_t count = table->column_count - first;
    bool has_room = count * table->file_count <= MOST_TABLE_ENTRIES;
    for (size_t i = 0; i < count && has_room; i++) {
        arena_reset(&arena);
        find_type(table, &table->columns[first + i], &arena);
    }
    arena_release(&arena);
    if (!has_room)
        return error_set(error, "the table's folders have too many different keys: %zu", count);
    ARENA_APPEND(&table->arena, table->columns, table->column_count,
                 (table_column){"input_file_name()", type_of(RF_STRING), COLUMN_FILE_NAME,
                                .declared = true});
    for (size_t i = 0; i < table->file_count; i++)
        RF_TRY(find_folder_values(table, &table->arena, &table->files[i], error));
    return RF_OK;
}
