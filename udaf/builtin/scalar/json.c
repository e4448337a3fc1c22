// Functions on JSON text, which is read as leniently as Spark reads it.
#include "udaf/builtin/scalar/nested.h"
#include "udaf/json/path.h"
#include "udaf/json/values.h"

typedef struct {
    json_tokenizer tokenizer;
    rf_bytes text;

    rf_bytes path_source;
    rf_arena path_arena;
    const json_step *path; // NULL if the source is no path

    json_reader reader;
    bool fails_fast;
} json_state;

static void release_state(void *data) {
    json_state *state = data;
    json_tokenizer_release(&state->tokenizer);
    bytes_release(&state->text);
    bytes_release(&state->path_source);
    arena_release(&state->path_arena);
}

BIND(bind_json) {
    arena_defer(call_arena(call), release_state, NEW_SETTINGS(call, json_state));
    return RF_OK;
}

// Strings in single quotes get double ones, and control characters in strings get escapes.
static void make_strict(rf_text text, rf_bytes *out) {
    char quote = 0;
    for (size_t i = 0; i < text.length; i++) {
        char c = text.data[i];
        if (quote ? c == quote : c == '"' || c == '\'') {
            quote = quote ? 0 : c;
            bytes_append_char(out, '"');
        } else if (quote && c == '\\' && i + 1 < text.length) {
            bool is_apostrophe = text.data[++i] == '\'';
            bytes_append(out, &text.data[i - !is_apostrophe], 1 + !is_apostrophe);
        } else if (quote && (c == '"' || (unsigned char)c < ' ')) {
            bytes_printf(out, "\\u%04x", c);
        } else {
            bytes_append_char(out, c);
        }
    }
}

// Finds the text's first value; what follows that is ignored.
static json_fault find_value(json_state *state, rf_text text, json_cursor *at) {
    json_fault fault = json_tokenize(&state->tokenizer, text, at);
    const uint32_t *start = at->next;
    fault = fault ? fault : json_check_value(at, 0);
    at->next = fault ? at->next : start;
    return fault;
}

// GIVES_NULL if the first argument is not JSON.
static rf_status parse(rf_call *call, rf_row row, json_cursor *at) {
    json_state *state = call->settings;
    rf_text text = rf_string(row, 0);
    json_fault fault = find_value(state, text, at);
    if (fault == JSON_CONTROL_CHARACTER || (fault && memchr(text.data, '\'', text.length))) {
        state->text.size = 0;
        make_strict(text, &state->text);
        fault = find_value(state, arena_text(call_arena(call), bytes_text(&state->text)), at);
    }
    if (fault >= JSON_TOO_DEEP || (fault && state->fails_fast))
        return json_fault_error(fault, at, call_error(call));
    return fault ? GIVES_NULL : RF_OK;
}

PER_ROW_TEXT(get_json_object) {
    json_state *state = call->settings;
    if (source_changed(&state->path_source, rf_string(row, 1))) {
        arena_reset(&state->path_arena);
        state->path = json_path_compile(&state->path_arena, bytes_text(&state->path_source));
    }
    json_cursor at;
    RF_TRY(state->path ? parse(call, row, &at) : GIVES_NULL);
    return json_path_append(state->path, at, call_arena(call), out) ? RF_OK : GIVES_NULL;
}

PER_ROW(json_array_length, int64_t) {
    json_cursor at;
    RF_TRY(parse(call, row, &at));
    *out = json_peek(&at) == '[' ? (int64_t)json_count_items(at) : -1;
    return *out < 0 ? GIVES_NULL : RF_OK;
}

PER_ROW(json_object_keys, rf_items) {
    json_cursor at;
    RF_TRY(parse(call, row, &at));
    if (json_peek(&at) != '{')
        return GIVES_NULL;
    RF_TRY(reserve_items(call, json_count_items(at), out));
    for (; json_next_item(&at); json_skip(&at))
        add_item(out, (rf_value){.text = json_take_key(&at, call_arena(call))});
    return RF_OK;
}

BIND(bind_json_tuple) {
    rf_arena *arena = call_arena(call);
    size_t count = call->argument_count - 1;
    rf_column *columns = ARENA_ARRAY(arena, rf_column, count);
    for (size_t i = 0; i < count; i++)
        columns[i] = (rf_column){arena_printf(arena, "c%zu", i), type_of(RF_STRING)};
    call->result_type = type_struct(arena, columns, count);
    return bind_json(call, constants);
}

static rf_status json_tuple(rf_call *call, rf_row row) {
    size_t count = call->argument_count - 1;
    rf_value *columns = rf_allocate(call, count * sizeof *columns);
    for (size_t i = 0; i < count; i++)
        columns[i] = NULL_VALUE;
    json_cursor at;
    rf_status status = rf_is_null(row, 0) ? GIVES_NULL : parse(call, row, &at);
    if (status == RF_FAILED)
        return status;
    json_reader reader = {JSON_AS_SPARK, .arena = call_arena(call)};
    for (bool is_object = !status && json_peek(&at) == '{'; is_object && json_next_item(&at);
         json_skip(&at)) {
        rf_text key = json_take_key(&at, reader.arena);
        for (size_t i = 0; i < count && json_peek(&at) != 'n'; i++)
            if (!rf_is_null(row, i + 1) && text_equal(key, rf_string(row, i + 1)))
                json_read(&reader, &(json_cursor){at.text, at.next, at.end}, type_of(RF_STRING),
                          &columns[i]);
    }
    return rf_emit(call, columns);
}

// ---- from_json ----

static rf_status read_schema(rf_call *call, const char *schema) {
    rf_arena *arena = call_arena(call);
    rf_column *columns;
    size_t count;
    if (type_parse(arena, schema, &call->result_type, call_error(call)) == RF_OK)
        return type_is_nested(call->result_type)
                   ? RF_OK
                   : rf_fail(call, "the schema is a STRUCT, an ARRAY, a MAP or a list of columns");
    RF_TRY(type_parse_columns(arena, schema, &columns, &count, call_error(call)));
    call->result_type = type_struct(arena, columns, count);
    return RF_OK;
}

static rf_status read_option(rf_call *call, rf_text name, rf_text value) {
    json_state *state = call->settings;
    bool is_date = text_is_word(name, "dateformat");
    if (is_date || text_is_word(name, "timestampformat"))
        return date_pattern_compile(call_arena(call), value,
                                    is_date ? &state->reader.date_format
                                            : &state->reader.timestamp_format,
                                    call_error(call));
    state->fails_fast = text_is_word(value, "failfast");
    if (text_is_word(name, "mode") && (state->fails_fast || text_is_word(value, "permissive")))
        return RF_OK;
    return with_hint(
        call, rf_fail(call, "%.*s = %.*s is not supported", TEXT_ARGS(name), TEXT_ARGS(value)),
        "the options are mode (PERMISSIVE or FAILFAST), dateFormat and timestampFormat");
}

BIND(bind_from_json) {
    RF_TRY(bind_json(call, constants));
    rf_items options = call->argument_count > 2 ? constants[2]->items : (rf_items){0};
    for (size_t i = 0; i < options.count; i += 2)
        if (!options.values[i + 1].is_null)
            RF_TRY(read_option(call, options.values[i].text, options.values[i + 1].text));
    if (constants[1]->is_null)
        return rf_fail(call, "the schema cannot be NULL");
    RF_TRY(read_schema(call, arena_text(call_arena(call), constants[1]->text).data));
    return json_check_type(call_arena(call), call->result_type, call_error(call));
}

static rf_status read_document(rf_call *call, json_cursor *at, rf_value *out) {
    const json_state *state = call->settings;
    const rf_type *type = call->result_type;
    json_reader reader = {JSON_AS_SPARK, state->reader.date_format, state->reader.timestamp_format,
                          .arena = call_arena(call)};
    bool is_lone_element =
        type->kind == RF_ARRAY && type->children[0]->kind == RF_STRUCT && json_peek(at) == '{';
    json_outcome outcome = json_read(&reader, at, is_lone_element ? type->children[0] : type, out);
    if (outcome == JSON_FITS && reader.misfit_type)
        outcome = JSON_MISFIT;
    if (outcome == JSON_TOO_LARGE || (outcome != JSON_FITS && state->fails_fast))
        return json_outcome_error(&reader, outcome, call_error(call));
    if (is_lone_element)
        out->items = (rf_items){arena_copy(reader.arena, out, sizeof *out), 1};
    return RF_OK;
}

PER_ROW(from_json, rf_items) {
    rf_text rest = rf_string(row, 0);
    if (text_take_while(&rest, json_is_space), rest.length == 0)
        return GIVES_NULL;
    json_cursor at;
    rf_value value = NULL_VALUE;
    rf_status status = parse(call, row, &at);
    if (status != GIVES_NULL)
        RF_TRY(status == RF_OK ? read_document(call, &at, &value) : status);
    *out = value.items;
    if (!value.is_null || call->result_type->kind != RF_STRUCT)
        return value.is_null ? GIVES_NULL : RF_OK;
    RF_TRY(reserve_items(call, call->result_type->child_count, out));
    while (out->count < call->result_type->child_count)
        add_item(out, NULL_VALUE);
    return RF_OK;
}

static const rf_function functions[] = {
    FUNCTION("get_json_object", "json STRING, path STRING", "STRING", get_json_object,
             "The part of the JSON at a path, as text; NULL if it has none or is not JSON.",
             "get_json_object('{\"a\":[7,8]}', '$.a[1]') -> 8", .bind = bind_json,
             .details = "A path is $ and then any of .key, ['key'], [index] from 0, and [*] for "
                        "every element."),
    FUNCTION("from_json",
             "json STRING, schema CONSTANT STRING, options OPTIONAL CONSTANT "
             "MAP<STRING, STRING>",
             "ANY", from_json,
             "The JSON as a STRUCT, ARRAY or MAP of the schema's type. What does not fit is NULL.",
             "from_json('{\"a\":1,\"b\":2}', 'a BIGINT') -> {\"a\":1}", .bind = bind_from_json,
             .details = "The options are dateFormat, timestampFormat and mode, where FAILFAST "
                        "gives an error in place of such a NULL."),
    FUNCTION("json_tuple", "json STRING, keys STRING...", "STRUCT", NULL,
             "One row with the object's value for each key, as text, in c0, c1, ...",
             "c1 FROM json_tuple('{\"a\":1,\"b\":2}', 'a', 'b') -> 2", .generate = json_tuple,
             .bind = bind_json_tuple, .flags = RF_SEES_NULLS),
    FUNCTION("json_array_length", "json STRING", "BIGINT", json_array_length,
             "The number of elements of a JSON array; otherwise NULL.",
             "json_array_length('[1, [2, 3]]') -> 2", .bind = bind_json),
    FUNCTION("json_object_keys", "json STRING", "ARRAY<STRING>", json_object_keys,
             "The keys of a JSON object; otherwise NULL.",
             "json_object_keys('{\"a\":1}') -> [\"a\"]", .bind = bind_json),
};
FUNCTION_SET(json_functions, "JSON and URLs", functions);
