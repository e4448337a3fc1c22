#include "partition/partition_names.h"

#include "partition/folder_columns.h"
#include "udaf/text/print.h"

static bool needs_escape(char c) { return (uint8_t)c < ' ' || strchr("\"#%'*/:=?\\\x7F{[]^", c); }

rf_status partition_check_key(const rf_column *key, rf_error *error) {
    bool has_plain_name = !strchr("_.", key->name[0]);
    for (const char *c = key->name; *c; c++)
        has_plain_name = has_plain_name && !needs_escape(*c);
    if (!has_plain_name) {
        error_set(error, "the column %s cannot give its name to partition folders", key->name);
        return error_hint(error, "give it a plain name that starts with a letter");
    }
    if (key->type->kind <= RF_TIMESTAMP && !type_is_binary(key->type))
        return RF_OK;
    error_set(error, "the type of %s is not one that partitions can have", key->name);
    return error_hint(error, "use text, a number, a BOOLEAN, a DATE or a TIMESTAMP");
}

static rf_text value_text(const rf_type *type, const rf_value *value, char room[PRINT_ROOM]) {
    if (value->is_null || (type->kind == RF_STRING && value->text.length == 0))
        return text_of(NULL_PARTITION);
    if (type->kind == RF_STRING)
        return value->text;
    const char *end = type->kind == RF_DOUBLE ? print_double_as_java(room, value->real)
                                              : print_fixed_width(room, type, value);
    return (rf_text){room, (size_t)(end - room)};
}

void partition_name_append(rf_bytes *name, const rf_column *key, const rf_value *value) {
    bytes_printf(name, "%s%s=", name->size ? "/" : "", key->name);
    char room[PRINT_ROOM];
    rf_text text = value_text(key->type, value, room);
    for (const char *c = text.data; c < text.data + text.length; c++) {
        if (needs_escape(*c))
            bytes_printf(name, "%%%02X", *c);
        else
            bytes_append_char(name, *c);
    }
}

bool partition_is_chosen(const partition_choice *choice, const char *name) {
    if (choice->listed && name_find_exact(choice->listed, text_of(name)) == NAME_UNKNOWN)
        return false;
    for (size_t i = 0; choice->fixed && i < choice->key_count; i++) {
        rf_text folder = {name, strcspn(name, "/")};
        if (choice->fixed[i] && !text_equal(folder, text_of(choice->fixed[i])))
            return false;
        name += folder.length + 1;
    }
    return true;
}

// The values are read as a scan reads them. One that does not fit its type is in no partition.
bool partition_has_chosen_file(const partition_choice *choice, const char *path) {
    rf_arena arena = {0};
    input_table table = {.columns = ARENA_ARRAY(&arena, table_column, choice->key_count + 1),
                         .column_count = choice->key_count + 1};
    for (size_t i = 0; i < choice->key_count; i++)
        table.columns[i] = (table_column){choice->keys[i].name, choice->keys[i].type,
                                          COLUMN_FROM_FOLDER, .declared = true};
    table_file file = {.name = path};
    bool is_read = find_folder_values(&table, &arena, &file, &(rf_error){0}) == RF_OK;
    rf_bytes name = {0};
    for (size_t i = 0; is_read && i < choice->key_count; i++)
        partition_name_append(&name, &choice->keys[i], &file.folder_values[i]);
    bool is_chosen = is_read && partition_is_chosen(choice, bytes_string(&name));
    bytes_release(&name);
    arena_release(&arena);
    return is_chosen;
}
