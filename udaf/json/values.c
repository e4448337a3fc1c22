#include "udaf/json/values.h"

#include "udaf/base/name_index.h"
#include "udaf/text/parse_number.h"
#include "udaf/text/parse_time.h"
#include "udaf/text/print.h"
#include "udaf/text/utf8.h"
#include "udaf/value/calendar.h"

#include <math.h>
#include <strings.h>

#define NO_FIELD SIZE_MAX

// ---- Single tokens ----

static bool is_number(rf_text word) {
    char first = word.data[0];
    return ascii_is_digit(first) || first == '-' || first == 'N' || first == 'I';
}

// RF_DATE, RF_TIMESTAMP or else RF_STRING.
static rf_kind infer_time(rf_text text, int64_t *timestamp) {
    bool has_time;
    if (!json_may_be_time(text) || !parse_time(text, DATE_ORDER_NONE, timestamp, &has_time) ||
        has_nanoseconds(text))
        return RF_STRING;
    return has_time ? RF_TIMESTAMP : RF_DATE;
}

static bool read_time(const json_reader *reader, rf_text text, rf_kind kind, int64_t *value) {
    const date_pattern *format = kind == RF_DATE ? reader->date_format : reader->timestamp_format;
    bool has_time, is_spark = reader->rules == JSON_AS_SPARK;
    if (format ? !date_pattern_parse(format, text, value)
        : reader->rules == JSON_INFERRED
            ? infer_time(text, value) != RF_DATE &&
                  (kind == RF_DATE || infer_time(text, value) != RF_TIMESTAMP)
            : !parse_time(text, DATE_ORDER_NONE, value, &has_time) ||
                  (!is_spark && has_nanoseconds(text)))
        return false;
    if (kind == RF_TIMESTAMP)
        return true;
    bool has_time_of_day = *value % MICROS_PER_DAY != 0;
    *value = floor_divide(*value, MICROS_PER_DAY);
    return is_spark || !has_time_of_day;
}

static bool fits_small_integer(const rf_type *type, int64_t number) {
    return type->precision == INT_DIGITS        ? number == (int32_t)number
           : type->precision == SMALLINT_DIGITS ? number == (int16_t)number
                                                : !type->precision || number == (int8_t)number;
}

static bool read_number(json_rules rules, rf_text text, const rf_type *type, rf_value *value) {
    bool was_rounded;
    if (type->kind == RF_DECIMAL)
        return parse_decimal(text, type, &value->decimal, &was_rounded) &&
               (rules == JSON_AS_SPARK || !was_rounded);
    if (type->kind == RF_DOUBLE)
        return parse_double(text, &value->real) &&
               (rules != JSON_INFERRED || !double_lost_digits(text, value->real));
    return parse_bigint(text, &value->bigint) &&
           (rules != JSON_AS_SPARK || fits_small_integer(type, value->bigint));
}

static bool read_string(const json_reader *reader, rf_text text, const rf_type *type,
                        rf_value *value) {
    value->text = text;
    if (type->kind == RF_STRING)
        return !type->orders_as_number;
    if (type_is_time(type))
        return read_time(reader, text, type->kind, &value->bigint);
    if (reader->rules == JSON_INFERRED || !type_is_number(type) ||
        !read_number(reader->rules, text, type, value))
        return false;
    return reader->rules == JSON_DECLARED || type->kind == RF_DECIMAL ||
           (type->kind == RF_DOUBLE && !isfinite(value->real));
}

static rf_text respell(rf_text word, char room[PRINT_ROOM]) {
    rf_text rest = word;
    double number;
    bool is_negative = text_take_char(&rest, '-');
    rf_text whole = text_take_digits(&rest);
    if (whole.length > 0 && rest.length == 0)
        return is_negative && whole.data[0] == '0' ? whole : word;
    if (whole.length == 0 || !parse_double(word, &number) || double_lost_digits(word, number))
        return word;
    return (rf_text){room, (size_t)(print_double_as_java(room, number) - room)};
}

void json_append(json_cursor *at, json_rules rules, rf_bytes *out) {
    json_cursor each = *at;
    rf_arena scratch = {0};
    for (json_skip(at); each.next < at->next; each.next++) {
        char room[PRINT_ROOM];
        rf_text token = json_token(&each), text;
        if (rules == JSON_AS_SPARK && token.data[0] == '"' &&
            json_unquote(token, &scratch, &text)) {
            print_json_string(out, text);
        } else {
            token = rules == JSON_AS_SPARK ? respell(token, room) : token;
            bytes_append(out, token.data, token.length);
        }
    }
    arena_release(&scratch);
}

static bool read_word(const json_reader *reader, rf_text word, const rf_type *type,
                      rf_value *value) {
    if (type->kind == RF_STRING) {
        char room[PRINT_ROOM];
        value->text =
            reader->rules == JSON_AS_SPARK ? arena_text(reader->arena, respell(word, room)) : word;
        return !type->orders_as_number || is_number(word);
    }
    if (!is_number(word)) {
        value->boolean = word.data[0] == 't';
        return type->kind == RF_BOOLEAN;
    }
    if (type->kind == RF_TIMESTAMP && reader->rules != JSON_INFERRED) // seconds since 1970
        return parse_bigint(word, &value->bigint) &&
               !__builtin_mul_overflow(value->bigint, MICROS_PER_SECOND, &value->bigint);
    return type_is_number(type) && read_number(reader->rules, word, type, value);
}

// ---- Nested values ----

static json_outcome read_value(json_reader *reader, json_cursor *at, const rf_type *type,
                               rf_value *value);

static json_outcome misfit(json_reader *reader, rf_text text, const rf_type *type) {
    reader->misfit = text;
    reader->misfit_type = type;
    return JSON_MISFIT;
}

// NULL if the value grows too large.
static rf_value *new_items(json_reader *reader, size_t count, rf_value *value) {
    reader->item_bytes += count * sizeof(rf_value);
    if (reader->item_bytes > JSON_MAX_ITEM_BYTES)
        return NULL;
    rf_value *items = arena_allocate(reader->arena, count * sizeof(rf_value));
    value->items = (rf_items){items, count};
    return items;
}

// Keys mostly come in the fields' order, so the search starts at `likeliest`.
static size_t find_field(const rf_type *type, rf_text key, size_t likeliest,
                         int (*compare)(const char *, const char *, size_t)) {
    for (size_t tried = 0, i = likeliest; tried < type->child_count; tried++, i++) {
        i = i < type->child_count ? i : 0;
        if (compare(type->field_names[i], key.data, key.length) == 0 &&
            type->field_names[i][key.length] == '\0')
            return i;
    }
    return NO_FIELD;
}

static json_outcome read_struct(json_reader *reader, json_cursor *at, const rf_type *type,
                                rf_value *value) {
    rf_value *fields = new_items(reader, type->child_count, value);
    if (!fields)
        return JSON_TOO_LARGE;
    for (size_t i = 0; i < type->child_count; i++)
        fields[i] = NULL_VALUE;
    for (size_t field = NO_FIELD; json_next_item(at);) {
        rf_text key = json_take_key(at, reader->arena);
        field = find_field(type, key, field + 1, strncmp);
        if (field == NO_FIELD && reader->rules == JSON_INFERRED)
            return misfit(reader, key, NULL);
        if (field == NO_FIELD && reader->rules == JSON_DECLARED) {
            field = find_field(type, key, 0, strncasecmp);
            field = field != NO_FIELD && fields[field].is_null ? field : NO_FIELD;
        }
        if (field == NO_FIELD) {
            json_skip(at);
            continue;
        }
        json_outcome outcome = read_value(reader, at, type->children[field], &fields[field]);
        if (outcome != JSON_FITS && (reader->rules != JSON_AS_SPARK || outcome == JSON_TOO_LARGE))
            return outcome;
    }
    return JSON_FITS;
}

static json_outcome read_array(json_reader *reader, json_cursor *at, const rf_type *type,
                               rf_value *value) {
    rf_value *item = new_items(reader, json_count_items(*at), value);
    json_outcome outcome = item ? JSON_FITS : JSON_TOO_LARGE;
    while (outcome == JSON_FITS && json_next_item(at))
        outcome = read_value(reader, at, type->children[0], item++);
    return outcome;
}

// Of a repeated key the last value counts, as in a STRUCT.
static json_outcome read_map(json_reader *reader, json_cursor *at, const rf_type *type,
                             rf_value *value) {
    rf_value *entries = new_items(reader, 2 * json_count_items(*at), value);
    json_outcome outcome = entries ? JSON_FITS : JSON_TOO_LARGE;
    name_index keys = {0};
    while (outcome == JSON_FITS && json_next_item(at)) {
        rf_text key = json_take_key(at, reader->arena);
        rf_value *entry = &entries[2 * name_add_exact(&keys, reader->arena, key)];
        entry[0] = (rf_value){.text = key};
        outcome = read_value(reader, at, type->children[1], &entry[1]);
    }
    value->items.count = 2 * keys.count;
    return outcome;
}

static json_outcome read_nested(json_reader *reader, json_cursor *at, const rf_type *type,
                                rf_value *value) {
    rf_text opening = {at->text + *at->next, 1};
    bool is_object = json_peek(at) == '{';
    if (json_is_plain_text(type)) {
        rf_bytes text = {0};
        json_append(at, reader->rules, &text);
        value->text = arena_text(reader->arena, bytes_text(&text));
        bytes_release(&text);
        return JSON_FITS;
    }
    if (type->kind == RF_STRUCT && is_object)
        return read_struct(reader, at, type, value);
    if (type->kind == RF_MAP && is_object)
        return read_map(reader, at, type, value);
    if (type->kind == RF_ARRAY && !is_object)
        return read_array(reader, at, type, value);
    return misfit(reader, opening, type);
}

static json_outcome read_value(json_reader *reader, json_cursor *at, const rf_type *type,
                               rf_value *value) {
    const uint32_t *start = at->next;
    rf_text token = json_token(at), text;
    char first = token.data[0];
    json_outcome outcome = JSON_FITS;
    *value = (rf_value){.is_null = first == 'n'};
    if (first == '{' || first == '[') {
        outcome = read_nested(reader, at, type, value);
    } else {
        at->next++;
        if (first == '"' && !json_unquote(token, reader->arena, &text))
            outcome = JSON_HALF_CHARACTER;
        else if (first == '"' ? !read_string(reader, text, type, value)
                              : first != 'n' && !read_word(reader, token, type, value))
            outcome = misfit(reader, token, type);
    }
    if (outcome != JSON_FITS) {
        *value = NULL_VALUE;
        at->next = start;
        json_skip(at);
    }
    return outcome;
}

rf_status json_check_type(rf_arena *arena, const rf_type *type, rf_error *error) {
    for (size_t i = 0; i < type->child_count; i++)
        RF_TRY(json_check_type(arena, type->children[i], error));
    if (type->kind != RF_MONTHS && type->kind != RF_DURATION && !type_is_binary(type) &&
        (type->kind != RF_MAP || type->children[0]->kind == RF_STRING))
        return RF_OK;
    error_set(error, "%s cannot be read from JSON", type_name(arena, type));
    return error_hint(error, "declare %s STRING, and convert that",
                      type->kind == RF_MAP ? "its keys as" : "it as");
}

json_outcome json_read(json_reader *reader, json_cursor *at, const rf_type *type, rf_value *value) {
    reader->item_bytes = 0;
    return read_value(reader, at, type, value);
}

rf_status json_outcome_error(const json_reader *reader, json_outcome outcome, rf_error *error) {
    if (outcome == JSON_TOO_LARGE)
        return error_set(error, "the items of one value take more than %zu MiB",
                         JSON_MAX_ITEM_BYTES / MIB);
    if (outcome == JSON_HALF_CHARACTER)
        return error_set(error, "a string has a \\u escape for only half of a surrogate pair");
    rf_text shown = utf8_prefix(reader->misfit, 60);
    if (!reader->misfit_type)
        return error_set(error, "the key \"%.*s\" is new", TEXT_ARGS(shown));
    if (shown.data[0] == '{' || shown.data[0] == '[')
        shown = text_of(shown.data[0] == '{' ? "an object" : "an array");
    return error_set(error, "cannot read %.*s as %s", TEXT_ARGS(shown),
                     type_declaration(reader->arena, reader->misfit_type));
}

// ---- Inference ----

typedef struct {
    rf_arena *arena;
    rf_arena scratch;
} widening;

static const rf_type *widen(widening *work, const rf_type *type, json_cursor *at, size_t depth);

// The types that a token may move a type to, narrowest first.
static const rf_type *widen_for_token(widening *work, const rf_type *type, json_cursor at) {
    const rf_type *const numbers[] = {type_of(RF_BIGINT), type_of(RF_DOUBLE), type_digit_string()};
    const rf_type *const times[] = {type_of(RF_DATE), type_of(RF_TIMESTAMP)};
    const rf_type *const booleans[] = {type_of(RF_BOOLEAN)};
    bool is_string = json_peek(&at) == '"', is_numeric = is_number(json_token(&at));
    const rf_type *const *ladder = is_string ? times : is_numeric ? numbers : booleans;
    size_t count = is_string ? COUNT_OF(times) : is_numeric ? COUNT_OF(numbers) : 1;
    json_reader reader = {JSON_INFERRED, .arena = &work->scratch};
    bool has_reached = type->kind == RF_NULL;
    for (size_t i = 0; i < count; i++) {
        json_cursor again = at;
        has_reached |= ladder[i]->kind == type->kind;
        if (has_reached && json_read(&reader, &again, ladder[i], &(rf_value){0}) == JSON_FITS)
            return ladder[i]->kind == type->kind ? type : ladder[i];
    }
    return type_of(RF_STRING);
}

static const rf_type *widen_items(widening *work, const rf_type *type, json_cursor *at,
                                  size_t depth) {
    bool is_map = json_peek(at) == '{', is_new = type->kind == RF_NULL;
    const rf_type *before = is_new ? type : type->children[is_map], *item = before;
    for (size_t count = 0; json_next_item(at); count++) {
        at->next += is_map ? 2 : 0;
        if (count > JSON_MAX_ITEM_BYTES / sizeof(rf_value)) // no item type will make it readable
            json_skip(at);
        else
            item = widen(work, item, at, depth + 1);
    }
    if (item == before && !is_new)
        return type;
    return is_map ? type_map(work->arena, type_of(RF_STRING), item) : type_array(work->arena, item);
}

static const rf_type *widen_struct(widening *work, const rf_type *type, json_cursor *at,
                                   size_t depth) {
    const json_cursor start = *at;
    rf_type *copy = NULL; // made at the first change, with room for every key
    if (type->kind == RF_NULL)
        type = type_struct(work->arena, NULL, 0);
    for (size_t field = NO_FIELD; json_next_item(at);) {
        rf_text key = json_take_key(at, &work->scratch);
        field = find_field(type, key, field + 1, strncmp);
        if (field == NO_FIELD && type->child_count == JSON_MAX_STRUCT_FIELDS) {
            *at = start;
            return widen_items(work, type_of(RF_NULL), at, depth);
        }
        const rf_type *before = field == NO_FIELD ? type_of(RF_NULL) : type->children[field];
        const rf_type *after = widen(work, before, at, depth + 1);
        if (field != NO_FIELD && after == before)
            continue;
        if (!copy) {
            size_t room = MIN(type->child_count + json_count_items(start), JSON_MAX_STRUCT_FIELDS);
            copy = arena_copy(work->arena, type, sizeof *type);
            const rf_type **children = ARENA_ARRAY(work->arena, const rf_type *, room);
            const char **names = ARENA_ARRAY(work->arena, const char *, room);
            for (size_t i = 0; i < type->child_count; i++) {
                children[i] = type->children[i];
                names[i] = type->field_names[i];
            }
            copy->children = children;
            copy->field_names = names;
            type = copy;
        }
        if (field == NO_FIELD) {
            field = copy->child_count++;
            ((const char **)copy->field_names)[field] = arena_text(work->arena, key).data;
        }
        ((const rf_type **)copy->children)[field] = after;
    }
    return type;
}

static const rf_type *widen(widening *work, const rf_type *type, json_cursor *at, size_t depth) {
    char first = json_peek(at);
    bool is_open = type->kind == RF_NULL && depth < JSON_MAX_TYPE_DEPTH;
    if (first == '{' && (is_open || type->kind == RF_STRUCT))
        return widen_struct(work, type, at, depth);
    if (first == '{' ? type->kind == RF_MAP : first == '[' && (is_open || type->kind == RF_ARRAY))
        return widen_items(work, type, at, depth);
    json_cursor start = *at;
    json_skip(at);
    if (first == 'n' || json_is_plain_text(type) ||
        (type_is_number(type) &&
         read_number(JSON_INFERRED, json_token(&start), type, &(rf_value){0})))
        return type;
    return first == '{' || first == '[' ? type_of(RF_STRING) : widen_for_token(work, type, start);
}

const rf_type *json_widen(rf_arena *arena, const rf_type *type, json_cursor *at) {
    widening work = {.arena = arena};
    type = widen(&work, type, at, 0);
    arena_release(&work.scratch);
    return type;
}
