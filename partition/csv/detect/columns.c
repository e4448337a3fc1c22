// Turns the names in headers and in the schema into the table's columns.
#include "partition/csv/detect/opening.h"

#include "udaf/base/suggest.h"
#include "udaf/text/ascii.h"

#include <utf8proc.h>

size_t add_column(table_opening *opening, rf_text name) {
    input_table *table = opening->source;
    name = arena_text(&table->arena, name);
    ARENA_APPEND(&table->arena, table->columns, table->column_count,
                 (table_column){.name = name.data, .type = type_of(RF_NULL)});
    name_add(&opening->known_names, &opening->arena, name);
    return name_add_exact(&opening->columns, &opening->arena, name);
}

// Returns the name itself if it is valid, and else a copy with ? for each bad byte.
static rf_text valid_name(rf_arena *arena, rf_text name) {
    char *copy = NULL;
    for (size_t at = 0; at < name.length;) {
        utf8proc_int32_t character;
        utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)name.data + at,
                                                 (utf8proc_ssize_t)(name.length - at), &character);
        if (size < 0 || character == 0) {
            copy = copy ? copy : arena_copy(arena, name.data, name.length);
            copy[at] = '?';
        }
        at += (size_t)MAX(size, 1);
    }
    return (rf_text){copy ? copy : name.data, name.length};
}

static rf_status report_bad_name(const table_opening *opening, const table_file *file,
                                 rf_text name) {
    error_set(opening->error, "%s: the column name '%.*s' is not UTF-8", file->name,
              TEXT_ARGS(name));
    error_hint(opening->error,
               "give read_csv the file's encoding, such as encoding => 'windows-1252'");
    if (opening->context->takes_all_columns)
        return RF_FAILED;
    if (!name_is_known(&opening->columns, name))
        notice("%s; %s", opening->error->message, opening->error->hint);
    return RF_OK;
}

// The query may leave out what is hard to see around a name, and the `#` that numpy puts first.
static rf_text name_as_asked(const table_opening *opening, rf_text name) {
    static const char *const paddings[] = {" ", "\t", "#", "%", "\u00a0", "\u200b", "\ufeff"};
    rf_text bare = name;
    for (size_t i = 0; i < COUNT_OF(paddings);) {
        rf_text padding = text_of(paddings[i]);
        size_t length = bare.length, rest = length - MIN(length, padding.length);
        if (text_has_prefix(bare, padding))
            text_advance(&bare, padding.length);
        else if (!strchr("#%", *padding.data) &&
                 text_equal((rf_text){bare.data + rest, length - rest}, padding))
            bare.length = rest;
        i = bare.length < length ? 0 : i + 1;
    }
    bool is_asked_bare = bare.length < name.length &&
                         !name_is_known(&opening->context->mentioned, name) &&
                         name_is_known(&opening->context->mentioned, bare);
    return is_asked_bare ? bare : name;
}

// Unless another field has the bare name already.
static void take_names_as_asked(const table_opening *opening, rf_text *names, size_t count,
                                rf_arena *arena) {
    name_index taken = {0};
    for (size_t i = 0; i < count; i++)
        name_add(&taken, arena, names[i]);
    for (size_t i = 0; i < count; i++) {
        rf_text asked = name_as_asked(opening, names[i]);
        if (!name_is_known(&taken, asked))
            names[i] = asked;
    }
}

static rf_status name_of_field(const table_opening *opening, const table_file *file,
                               const file_preamble *preamble, size_t field, rf_arena *arena,
                               rf_text *name) {
    const table_settings *settings = &opening->settings;
    if (preamble->names && preamble->names[field].text.length > 0) {
        *name = valid_name(arena, preamble->names[field].text);
        if (name->data != preamble->names[field].text.data)
            return report_bad_name(opening, file, *name);
    } else if (!preamble->names && field < settings->schema_count) {
        *name = text_of(settings->schema[field].name);
    } else {
        *name = text_of(arena_printf(arena, "_c%zu", field));
    }
    return RF_OK;
}

// A repeated name takes its position as a suffix, which no other field's name may have.
static void rename_repeats(const table_opening *opening, const table_file *file, rf_text *names,
                           size_t count, rf_arena *arena) {
    name_index taken = {0};
    bool *is_repeat = ARENA_ARRAY(arena, bool, count), is_told = false;
    for (size_t i = 0; i < count; i++) {
        size_t before = taken.count;
        is_repeat[i] = name_add_exact(&taken, arena, names[i]) < before;
    }
    for (size_t i = 0; i < count; i++) {
        if (!is_repeat[i])
            continue;
        rf_text repeated = names[i];
        while (name_is_known(&taken, names[i]))
            names[i] = text_of(arena_printf(arena, "%.*s_%zu", TEXT_ARGS(names[i]), i));
        name_add(&taken, arena, names[i]);
        if (!is_told && !name_is_known(&opening->columns, names[i]))
            notice("%s: the header repeats the name %.*s, so the later column is called %s",
                   file->name, TEXT_ARGS(repeated), names[i].data);
        is_told = true;
    }
}

// A name means the column with its spelling, or else one in another letter case that is left over.
static size_t *find_or_add_columns(table_opening *opening, const rf_text *names, size_t count,
                                   rf_arena *arena) {
    size_t *columns = ARENA_ARRAY(arena, size_t, count);
    bool *is_taken = ARENA_ARRAY(arena, bool, opening->columns.count + count);
    for (size_t i = 0; i < count; i++)
        if ((columns[i] = name_find_exact(&opening->columns, names[i])) != NAME_UNKNOWN)
            is_taken[columns[i]] = true;
    for (size_t i = 0; i < count; i++) {
        if (columns[i] != NAME_UNKNOWN)
            continue;
        columns[i] = name_find(&opening->columns, names[i]);
        if (columns[i] == NAME_UNKNOWN || is_taken[columns[i]])
            columns[i] = add_column(opening, names[i]);
        is_taken[columns[i]] = true;
    }
    return columns;
}

rf_status match_columns(table_opening *opening, const table_file *file,
                        const file_preamble *preamble, rf_arena *arena, const size_t **columns) {
    rf_text *names = ARENA_ARRAY(arena, rf_text, preamble->width);
    for (size_t i = 0; i < preamble->width; i++)
        RF_TRY(name_of_field(opening, file, preamble, i, arena, &names[i]));
    take_names_as_asked(opening, names, preamble->width, arena);
    rename_repeats(opening, file, names, preamble->width, arena);
    *columns = find_or_add_columns(opening, names, preamble->width, arena);
    for (size_t i = preamble->width; preamble->names && i-- > 1 && !preamble->names[i].text.length;)
        name_add(&opening->spare, &opening->arena, opening->columns.names[(*columns)[i]]);
    if (opening->source->column_count > MAX_COLUMNS)
        return error_set(opening->error,
                         "with %s the table has more than the limit of 65,536 columns", file->name);
    return RF_OK;
}

static rf_status refuse_unknown(const table_opening *opening, const char *name) {
    const input_table *table = opening->source;
    suggestion nearest = {.wanted = name};
    for (size_t i = 0; i < table->column_count; i++)
        suggestion_offer(&nearest, table->columns[i].name);
    error_set(opening->error, "the schema names a column %s, which the header of %s lacks", name,
              table->files[0].name);
    if (nearest.best)
        return error_hint(opening->error, "did you mean %s?", nearest.best);
    return error_hint(opening->error, "to name the columns by position give header => false, and "
                                      "skip => 1 if there is a header to pass over");
}

rf_status complete_columns(table_opening *opening) {
    const table_settings *settings = &opening->settings;
    input_table *table = opening->source;
    rf_column *keys = NULL;
    size_t key_count = 0;
    for (size_t i = 0; i < settings->partition_count; i++)
        ARENA_APPEND(&opening->arena, keys, key_count, settings->partitions[i]);
    for (const rf_column *declared = settings->schema;
         declared != settings->schema + settings->schema_count; declared++) {
        rf_text name = text_of(declared->name);
        size_t index = name_find_exact(&opening->columns, name);
        index = index == NAME_UNKNOWN ? name_find(&opening->columns, name) : index;
        if (index == NAME_UNKNOWN && is_folder_key(table, name)) {
            ARENA_APPEND(&opening->arena, keys, key_count, *declared);
            continue;
        }
        if (index == NAME_UNKNOWN && table->file_count > 0 && !settings->missing_columns_are_null)
            return refuse_unknown(opening, declared->name);
        index = index == NAME_UNKNOWN ? add_column(opening, name) : index;
        if (table->columns[index].declared)
            return error_set(opening->error, "the column %s is declared twice", declared->name);
        table->columns[index].type = declared->type;
        table->columns[index].declared = true;
    }
    folder_request request = {keys, key_count, settings->rules == RULES_HIVE,
                              &opening->context->mentioned};
    return add_folder_columns(table, &request, opening->error);
}

void drop_blank_spare_columns(table_opening *opening) {
    input_table *table = opening->source;
    size_t kept = 0;
    for (size_t i = 0; i < table->column_count && opening->spare.count > 0; i++) {
        rf_text name = text_of(table->columns[i].name);
        for (size_t s = 0; s < table->shape_count; s++)
            ((size_t *)table->shapes[s]->fields)[kept] = table->shapes[s]->fields[i];
        table->columns[kept] = table->columns[i];
        kept += !name_is_known(&opening->spare, name) || !is_blank(&table->columns[i]) ||
                name_is_known(&opening->context->mentioned, name);
    }
    table->column_count = kept ? kept : table->column_count;
    // A `*` must not hide a note that lies beyond the search, so that is a field too many.
    for (size_t s = 0; s < table->shape_count && kept && opening->context->takes_all_columns; s++) {
        file_shape *shape = (file_shape *)table->shapes[s];
        size_t width = 0;
        for (size_t i = 0; i < kept; i++)
            width = MAX(width, shape->fields[i] + 1); // FIELD_ABSENT gives 0
        ((csv_dialect *)dialect_of(shape))->optional_fields -=
            MIN(dialect_of(shape)->optional_fields, shape->width - width);
        shape->width = width;
    }
}
