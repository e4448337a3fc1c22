// The job's query starts with a comment that says how the trial cut its rows.
#include "jobs/check/reproducer.h"

#include "udaf/base/files.h"
#include "udaf/plugin/loader.h"
#include "udaf/text/print.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#define HEADING "/* trial, version 1: parts end at %zu and %zu, copies %zu, values %u */"

bool reproducer_read(const char *query, trial *attempt) {
    size_t copies = 0;
    unsigned values = 0;
    int found =
        sscanf(query, HEADING, &attempt->part_ends[0], &attempt->part_ends[1], &copies, &values);
    attempt->copies = copies;
    attempt->values = values;
    return found == 4 && attempt->part_ends[0] <= attempt->part_ends[1] && copies > 0 &&
           copies <= INT64_MAX && values <= VALUES_HARSH;
}

static void write_string_literal(rf_bytes *sql, rf_text text) {
    bytes_append_char(sql, '\'');
    for (size_t i = 0; i < text.length; i++) {
        unsigned char c = (unsigned char)text.data[i];
        if (c < ' ' || c == '\'' || c == '\\' || c == '$')
            bytes_printf(sql, "\\u%04x", c);
        else
            bytes_append_char(sql, (char)c);
    }
    bytes_append_char(sql, '\'');
}

static void write_literal(rf_arena *arena, rf_bytes *sql, const rf_type *type,
                          const rf_value *value) {
    bool is_interval = type->kind == RF_MONTHS || type->kind == RF_DURATION;
    if (!value->is_null && is_interval) {
        bytes_printf(sql, "INTERVAL %" PRId64 " %s", value->bigint,
                     type->kind == RF_MONTHS ? "MONTH" : "MICROSECOND");
        return;
    }
    if (type->kind == RF_NULL) {
        bytes_append_string(sql, "NULL");
        return;
    }
    bytes_append_string(sql, "CAST(");
    if (value->is_null) {
        bytes_append_string(sql, "NULL");
    } else if (type_is_nested(type)) {
        bytes_append_string(sql, type->kind == RF_ARRAY ? "array("
                                 : type->kind == RF_MAP ? "map("
                                                        : "struct(");
        for (size_t i = 0; i < value->items.count; i++) {
            bytes_append_string(sql, i ? ", " : "");
            write_literal(arena, sql, type_of_item(type, i), &value->items.values[i]);
        }
        bytes_append_char(sql, ')');
    } else {
        rf_bytes text = {0};
        print_value(&text, type, value);
        write_string_literal(sql, bytes_text(&text));
        bytes_release(&text);
    }
    bytes_printf(sql, " AS %s)", type_name(arena, type));
}

static void write_cell(rf_bytes *csv, const rf_type *type, const rf_value *value) {
    if (value->is_null)
        return;
    if (type->kind != RF_STRING) {
        print_value(csv, type, value);
        return;
    }
    bytes_append_char(csv, '"');
    for (size_t i = 0; i < value->text.length; i++)
        bytes_append(csv, (char[]){value->text.data[i], '"'}, value->text.data[i] == '"' ? 2 : 1);
    bytes_append_char(csv, '"');
}

// A CSV file has no nested values or intervals, so rows with those stand in the query.
static bool fits_csv(const sample_call *call, const rf_batch *table) {
    for (size_t i = 0; i < table->column_count; i++)
        if (!call->constants[i] &&
            (table->columns[i].type->kind >= RF_MONTHS || table->columns[i].type->kind == RF_NULL))
            return false;
    return true;
}

static void write_rows(rf_arena *arena, const sample_call *call, const trial *attempt, bool as_csv,
                       rf_bytes *out) {
    for (size_t row = 0; row < attempt->count; row++) {
        int part = 1 + (row >= attempt->part_ends[0]) + (row >= attempt->part_ends[1]);
        bytes_printf(out, "%s%d", as_csv ? "" : row ? ",\n(" : "(", part);
        for (size_t i = 0; i < attempt->table.column_count; i++) {
            if (call->constants[i])
                continue;
            const rf_vector *column = &attempt->table.columns[i];
            rf_value value = vector_get(column, attempt->rows[row]);
            bytes_append_char(out, ',');
            if (as_csv)
                write_cell(out, column->type, &value);
            else
                write_literal(arena, out, column->type, &value);
        }
        bytes_append_char(out, as_csv ? '\n' : ')');
    }
}

static void write_query(rf_arena *arena, const sample_call *call, const trial *attempt,
                        rf_bytes *sql, rf_bytes *csv) {
    const char *names = "part", *schema = "part BIGINT";
    bytes_printf(sql, HEADING " SELECT `%s`(", attempt->part_ends[0], attempt->part_ends[1],
                 (size_t)attempt->copies, attempt->values, call->function->function->name);
    for (size_t i = 0; i < attempt->table.column_count; i++) {
        const rf_type *type = attempt->table.columns[i].type;
        bytes_append_string(sql, i ? ", " : "");
        if (call->constants[i]) {
            write_literal(arena, sql, type, call->constants[i]);
        } else {
            bytes_printf(sql, "a%zu", i + 1);
            names = arena_printf(arena, "%s,a%zu", names, i + 1);
            schema = arena_printf(arena, "%s, a%zu %s", schema, i + 1, type_name(arena, type));
        }
    }
    bytes_append_string(sql, ") AS result FROM ");
    if (fits_csv(call, &attempt->table)) {
        bytes_printf(sql,
                     "read_csv('rows.csv', header => true, delimiter => ',', skip => 0, "
                     "skip_footer => 0, schema => '%s')",
                     schema);
        bytes_printf(csv, "%s\n", names);
        write_rows(arena, call, attempt, true, csv);
    } else {
        bytes_append_string(sql, "VALUES ");
        write_rows(arena, call, attempt, false, sql);
        bytes_printf(sql, " AS saved(%s)", names);
    }
}

rf_status reproducer_write(rf_arena *arena, const char *temp_folder, const sample_call *call,
                           const trial *attempt, const char **path, rf_error *error) {
    char *folder = arena_printf(arena, "%s/rankfold-check-XXXXXX", temp_folder);
    if (!mkdtemp(folder))
        return error_from_errno(error, "cannot make a folder in '%s'", temp_folder);
    rf_bytes sql = {0}, csv = {0}, job = {0};
    write_query(arena, call, attempt, &sql, &csv);
    const loaded_plugin *plugin = plugin_of(call->function);
    char *plugin_path = plugin ? realpath(plugin->path, NULL) : NULL;
    bytes_append_string(&job, "{\"plugins\": [");
    if (plugin_path)
        print_json_string(&job, text_of(plugin_path));
    bytes_append_string(&job, "],\n \"query\": ");
    print_json_string(&job, bytes_text(&sql));
    bytes_append_string(&job, "}\n");
    *path = path_join(arena, folder, "trial.json");
    rf_status status = file_replace(*path, bytes_text(&job), S_IRUSR | S_IWUSR, error);
    if (status == RF_OK && csv.size > 0)
        status = file_replace(path_join(arena, folder, "rows.csv"), bytes_text(&csv),
                              S_IRUSR | S_IWUSR, error);
    free(plugin_path);
    bytes_release(&sql);
    bytes_release(&csv);
    bytes_release(&job);
    return status;
}
