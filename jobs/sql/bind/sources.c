// Tables of files and streams. A query has one for each distinct path and options, which the root
// opens once for all attempts.
#include "jobs/sql/bind/expression.h"
#include "jobs/sql/bind/late_fields.h"
#include "jobs/sql/interval.h"
#include "runtime/stream/stream.h"
#include "udaf/base/files.h"
#include "udaf/value/calendar.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <xxhash.h>

// Equal for tables with the same paths and options.
static rf_text key_of(rf_arena *arena, const table_spec *spec, bool is_stream) {
    rf_bytes text = {0};
    bytes_printf(&text, "%d %d %zu", is_stream, spec->is_hive_text, spec->path_count);
    bytes_write_string(&text, spec->format);
    bytes_write_string(&text, spec->base_folder);
    bytes_write_string(&text, spec->partition_schema);
    for (size_t i = 0; i < spec->path_count; i++)
        bytes_write_string(&text, spec->paths[i]);
    for (size_t i = 0; i < spec->option_count; i++) {
        bytes_write_string(&text, spec->options[i].name);
        bytes_write_string(&text, spec->options[i].value);
    }
    XXH128_hash_t hash = XXH3_128bits(text.data, text.size);
    bytes_release(&text);
    return text_of(arena_printf(arena, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64));
}

typedef struct {
    const binder *binder;
    const table_spec *spec;
    const plan_stream *stream; // NULL for files
    input_table *source;       // on the root
} source_request;

static rf_status check_read_once(binder *binder, input_table *table) {
    rf_error *error = binder->error;
    void **met = binder_memo(binder, arena_printf(binder->arena, "stream %p", (void *)table));
    for (size_t i = 0; *met && i < table->file_count; i++) {
        if (table->files[i].is_pipe) {
            error_set(error, "the query reads '%s' twice, but a pipe can only be read once",
                      table->files[i].name);
            return error_hint(error, "save it to a file first");
        }
    }
    *met = table;
    return RF_OK;
}

static bool names_a_pipe(rf_arena *arena, const table_spec *spec) {
    for (size_t i = 0; i < spec->path_count; i++) {
        struct stat file;
        if (strcmp(spec->paths[i], "-") == 0 ||
            (stat(path_as_typed(arena, spec->base_folder, spec->paths[i]), &file) == 0 &&
             !S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode)))
            return true;
    }
    return false;
}

static rf_status open_on_root(void *context, rf_bytes *fact, rf_error *error) {
    source_request *request = context;
    const binder *binder = request->binder;
    if (binder->facts->spares_pipes &&
        (request->stream || names_a_pipe(binder->arena, request->spec)))
        return STATUS_ENOUGH;
    table_context wanted = {.mentioned = binder->mentioned,
                            .takes_all_columns = binder->takes_all_columns,
                            .is_stream = request->stream != NULL,
                            .temp_folder = binder->host->temp_folder};
    RF_TRY(request->stream ? stream_open_source(request->stream, &wanted, &request->source, error)
                           : table_open(request->spec, &wanted, &request->source, error));
    if (binder->host->ranks->size > 1)
        table_write(fact, request->source);
    return RF_OK;
}

static void close_source(void *source) { table_free(source); }

static rf_status open_source(binder *binder, const table_spec *spec, const plan_stream *stream,
                             input_table **source) {
    query_facts *facts = binder->facts;
    rf_text key = key_of(&facts->arena, spec, stream);
    if (!name_is_known(&facts->source_keys, key)) {
        source_request request = {binder, spec, .stream = stream};
        rf_bytes fact = {0};
        rf_status status =
            comm_share(binder->host->ranks, open_on_root, &request, &fact, binder->error);
        rf_cursor shared = cursor_over(bytes_text(&fact));
        if (status == RF_OK && !request.source)
            request.source = table_read(&shared);
        bytes_release(&fact);
        RF_TRY(status);
        arena_defer(&facts->arena, close_source, request.source);
        ARENA_APPEND(&facts->arena, facts->sources, facts->source_count, request.source);
        name_add(&facts->source_keys, &facts->arena, key);
    }
    for (size_t i = 0; facts->kept && i < spec->path_count; i++) {
        const char *path = path_as_typed(binder->arena, spec->base_folder, spec->paths[i]);
        rf_arena *arena = &facts->kept->arena;
        name_add_exact(&facts->kept->paths, arena, arena_text(arena, text_of(path)));
    }
    *source = facts->sources[name_find(&facts->source_keys, key)];
    (*source)->shows_all_fields |= (*source)->may_lack_fields && binder->takes_all_columns;
    return check_field_count(*source, binder->error);
}

static relation scan_of(binder *binder, input_table *source) {
    rf_arena *arena = binder->arena;
    size_t count = source->column_count;
    rf_column *columns = ARENA_ARRAY(arena, rf_column, count);
    size_t *all = ARENA_ARRAY(arena, size_t, count);
    scope_column *names = ARENA_ARRAY(arena, scope_column, count);
    for (size_t i = 0; i < count; i++) {
        const table_column *column = &source->columns[i];
        bool is_file_name = column->origin == COLUMN_FILE_NAME;
        columns[i] = (rf_column){is_file_name ? "input_file_name()" : column->name, column->type};
        names[i] = (scope_column){NULL, columns[i].name, is_file_name ? HIDDEN_FILE_NAME : SHOWN,
                                  .fallback = column->fallback};
        all[i] = i;
    }
    plan scan = {PLAN_SCAN, columns, count, .scan = {source, .columns = all}};
    return (relation){node_copy(arena, &scan), .columns = names};
}

rf_status bind_files(binder *binder, const table_spec *spec, relation *out) {
    input_table *source;
    RF_TRY(open_source(binder, spec, NULL, &source));
    *out = scan_of(binder, source);
    // All uses get one node, so that the optimizer knows to hold the rows of a pipe.
    void **scan = scan_memo(binder, source);
    out->plan = *scan = *scan ? *scan : (void *)out->plan;
    return RF_OK;
}

static rf_status read_duration(binder *binder, const table_option *option, int64_t least,
                               int64_t *microseconds) {
    const rf_type *type;
    rf_value value;
    if (interval_parse(option->value, &type, &value, binder->error))
        return error_prefix(binder->error, "%s: ", option->name);
    if (type->kind != RF_DURATION || value.bigint < least) {
        error_set(binder->error, "%s needs a positive interval of days or shorter units",
                  option->name);
        return error_hint(binder->error, "write %s => INTERVAL '5' SECOND", option->name);
    }
    *microseconds = value.bigint;
    return RF_OK;
}

static rf_status read_durations(binder *binder, const table_spec *spec, plan_stream *stream) {
    bool is_random = spec->path_count == 0;
    for (size_t i = 0; i < spec->option_count; i++) {
        const table_option *option = &spec->options[i];
        if (is_random && !same_name(option->name, "every"))
            return error_set(binder->error, "random_stream's only option is every, not %s",
                             option->name);
        if (is_random)
            RF_TRY(read_duration(binder, option, 1, &stream->period));
        else if (same_name(option->name, "lateness"))
            RF_TRY(read_duration(binder, option, 0, &stream->lateness));
    }
    return RF_OK;
}

// Unless its rows have a column of that name.
static relation with_proctime(binder *binder, const relation *fields, plan_stream *stream) {
    size_t count = fields->plan->column_count, added = 1;
    size_t *columns = ARENA_ARRAY(binder->arena, size_t, count + 1);
    for (size_t i = 0; i < count; i++) {
        columns[i] = i;
        added = added && !same_name(fields->columns[i].name, "proctime");
    }
    columns[count] = STREAM_PROCTIME;
    stream->columns = columns;
    plan *node = node_over(binder->arena, PLAN_STREAM, fields->plan,
                           &(rf_column){"proctime", type_of(RF_TIMESTAMP)}, added);
    node->child_count = 0;
    node->stream = stream;
    return relation_extended(binder, fields, node, NULL);
}

rf_status bind_stream(binder *binder, const table_spec *spec, relation *out) {
    plan_stream *stream = ARENA_NEW(binder->arena, plan_stream);
    binder->stream_count++;
    const plan numbers = {.columns = &(rf_column){"num", type_of(RF_DOUBLE)}, .column_count = 1};
    relation fields = relation_of(binder, &numbers);
    if (spec->path_count == 0) {
        stream->period = MICROS_PER_SECOND;
        RF_TRY(read_durations(binder, spec, stream));
    } else {
        RF_TRY(stream_configure(stream, spec, binder->arena, binder->error));
        RF_TRY(read_durations(binder, spec, stream));
        RF_TRY(open_source(binder, spec, stream, &stream->source));
        RF_TRY(check_read_once(binder, stream->source));
        fields = scan_of(binder, stream->source);
    }
    *out = with_proctime(binder, &fields, stream);
    return RF_OK;
}

bool reads_stream(const binder *binder, const plan *rows) {
    return binder->stream_count && stream_below(rows);
}
