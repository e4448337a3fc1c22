// Making arrays, maps and structs, and getting at their parts.
#include "udaf/builtin/scalar/nested.h"

#include "udaf/base/suggest.h"
#include "udaf/builtin/scalar/value_set.h"
#include "udaf/function/cast.h"

#include <strings.h>

// ---- Constructors ----

static rf_status gather_arguments(rf_call *call, rf_row row, size_t first, size_t step,
                                  rf_items *out) {
    RF_TRY(reserve_items(call, call->argument_count / step, out));
    for (size_t n = first; n < call->argument_count; n += step)
        add_item(out, rf_get(row, n));
    return RF_OK;
}

PER_ROW(all_arguments, rf_items) { return gather_arguments(call, row, 0, 1, out); }
PER_ROW(named_struct, rf_items) { return gather_arguments(call, row, 1, 2, out); }

rf_status check_keys(rf_call *call, rf_items entries) {
    const rf_type *type = call->result_type->children[0];
    value_set seen = value_set_new(call_arena(call), type, entries.count / 2);
    for (size_t i = 0; i < entries.count; i += 2) {
        if (entries.values[i].is_null)
            return rf_fail(call, "a map's key cannot be NULL");
        if (!value_set_add(&seen, &entries.values[i]))
            return rf_fail(call, "the key %s stands twice",
                           shown_value(call, type, &entries.values[i]));
    }
    return RF_OK;
}

PER_ROW(map, rf_items) {
    RF_TRY(gather_arguments(call, row, 0, 1, out));
    return check_keys(call, *out);
}

BIND(bind_map) {
    const rf_type *key, *value;
    if (call->argument_count % 2)
        return rf_fail(call, "each key needs a value");
    RF_TRY(unify_arguments(call, 0, 2, &key));
    RF_TRY(unify_arguments(call, 1, 2, &value));
    call->result_type = type_map(call_arena(call), key, value);
    return RF_OK;
}

BIND(bind_struct) {
    rf_arena *arena = call_arena(call);
    rf_column *fields = ARENA_ARRAY(arena, rf_column, call->argument_count);
    for (size_t n = 0; n < call->argument_count; n++)
        fields[n] = (rf_column){arena_printf(arena, "col%zu", n + 1), call->argument_types[n]};
    call->result_type = type_struct(arena, fields, call->argument_count);
    return RF_OK;
}

BIND(bind_named_struct) {
    rf_arena *arena = call_arena(call);
    rf_column *fields = ARENA_ARRAY(arena, rf_column, call->argument_count);
    for (size_t n = 0; n < call->argument_count; n += 2) {
        if (n + 1 == call->argument_count || call->argument_types[n]->kind != RF_STRING ||
            !constants[n] || constants[n]->is_null)
            return rf_fail(call, "give a constant name before each value");
        fields[n / 2] =
            (rf_column){arena_text(arena, constants[n]->text).data, call->argument_types[n + 1]};
    }
    call->result_type = type_struct(arena, fields, call->argument_count / 2);
    return RF_OK;
}

BIND(bind_map_from_arrays) {
    call->result_type = type_map(call_arena(call), element_type(call, 0), element_type(call, 1));
    return RF_OK;
}

PER_ROW(map_from_arrays, rf_items) {
    rf_items keys = rf_nested(row, 0), values = rf_nested(row, 1);
    if (keys.count != values.count)
        return rf_fail(call, "there are %zu keys and %zu values", keys.count, values.count);
    RF_TRY(reserve_items(call, 2 * keys.count, out));
    for (size_t i = 0; i < keys.count; i++) {
        add_item(out, keys.values[i]);
        add_item(out, values.values[i]);
    }
    return check_keys(call, *out);
}

BIND(bind_map_from_entries) {
    const rf_type *entry = element_type(call, 0);
    if (entry->kind != RF_STRUCT || entry->child_count != 2)
        return rf_fail(call, "each entry must be a STRUCT of a key and a value");
    call->result_type = type_map(call_arena(call), entry->children[0], entry->children[1]);
    return RF_OK;
}

PER_ROW(map_from_entries, rf_items) {
    rf_items entries = rf_nested(row, 0);
    RF_TRY(reserve_items(call, 2 * entries.count, out));
    for (size_t i = 0; i < entries.count; i++) {
        if (entries.values[i].is_null)
            return GIVES_NULL;
        add_items(out, entries.values[i].items);
    }
    return check_keys(call, *out);
}

BIND(bind_map_concat) { return unify_arguments(call, 0, 1, &call->result_type); }

PER_ROW(map_concat, rf_items) {
    RF_TRY(concatenate_arguments(call, row, out));
    return check_keys(call, *out);
}

// ---- Access ----

BIND(bind_element) {
    call->result_type = element_type(call, 0);
    return RF_OK;
}

BIND(bind_key) {
    rf_arena *arena = call_arena(call);
    const rf_type *map = call->argument_types[0];
    const rf_type *key = type_common(arena, map->children[0], call->argument_types[1]);
    if (!key)
        return rf_fail(call, "%s is not a key of %s", type_name(arena, call->argument_types[1]),
                       type_name(arena, map));
    cast_argument(call, 0, type_map(arena, key, map->children[1]));
    cast_argument(call, 1, key);
    return RF_OK;
}

BIND(bind_lookup) {
    call->result_type = call->argument_types[0]->children[1];
    return bind_key(call, constants);
}

static bool take_element(rf_row row, int64_t index, rf_value *out) {
    rf_items items = rf_nested(row, 0);
    if ((uint64_t)index < items.count)
        *out = items.values[index];
    return (uint64_t)index < items.count;
}

static rf_status no_such_element(rf_call *call, rf_row row, const char *lenient) {
    return with_hint(call,
                     rf_fail(call, "the index %s is out of bounds for an array of %zu",
                             shown_argument(call, row, 1), rf_nested(row, 0).count),
                     "%s gives NULL instead", lenient);
}

PER_ROW_ANY(subscript) {
    return take_element(row, rf_bigint(row, 1), out)
               ? RF_OK
               : no_such_element(call, row, "get(array, index)");
}

PER_ROW_ANY(get) {
    take_element(row, rf_bigint(row, 1), out);
    return RF_OK;
}

static rf_status element_from_one(rf_call *call, rf_row row, bool must_exist, rf_value *out) {
    int64_t position = rf_bigint(row, 1);
    if (position == 0)
        return rf_fail(
            call, "elements are counted from 1, or from -1 at the end, so there is no element 0");
    bool exists = take_element(
        row, position > 0 ? position - 1 : position + (int64_t)rf_nested(row, 0).count, out);
    return exists || !must_exist ? RF_OK : no_such_element(call, row, "try_element_at");
}

PER_ROW_ANY(element_at) { return element_from_one(call, row, true, out); }
PER_ROW_ANY(try_element_at) { return element_from_one(call, row, false, out); }

static size_t find_key(const rf_call *call, rf_row row) {
    return find_item(element_type(call, 0), rf_nested(row, 0), 2, rf_get(row, 1));
}

PER_ROW_ANY(lookup) {
    take_element(row, (int64_t)find_key(call, row) + 1, out);
    return RF_OK;
}

PER_ROW_VALUE(map_contains_key, bool, find_key(call, row) < rf_nested(row, 0).count)

// A field of an array of structs is the array of that field.
BIND(bind_field) {
    rf_arena *arena = call_arena(call);
    bool is_array = call->argument_types[0]->kind == RF_ARRAY;
    const rf_type *type = is_array ? element_type(call, 0) : call->argument_types[0];
    suggestion nearest = {
        .wanted = constants[1]->is_null ? "NULL" : arena_text(arena, constants[1]->text).data};
    for (size_t i = 0; type->kind == RF_STRUCT && i < type->child_count; i++) {
        suggestion_offer(&nearest, type->field_names[i]);
        bool is_exact = strcmp(type->field_names[i], nearest.wanted) == 0;
        if (!is_exact && (call->settings || strcasecmp(type->field_names[i], nearest.wanted) != 0))
            continue;
        *NEW_SETTINGS(call, size_t) = i;
        call->result_type = is_array ? type_array(arena, type->children[i]) : type->children[i];
        if (is_exact)
            break;
    }
    if (call->settings)
        return RF_OK;
    rf_fail(call, "%s has no field %s", type_name(arena, type), nearest.wanted);
    return nearest.best ? error_hint(call_error(call), "did you mean %s?", nearest.best)
                        : RF_FAILED;
}

PER_ROW_ANY(field) {
    *out = rf_nested(row, 0).values[*(const size_t *)call->settings];
    return RF_OK;
}

PER_ROW(field_of_each, rf_items) {
    rf_items structs = rf_nested(row, 0);
    RF_TRY(reserve_items(call, structs.count, out));
    for (const rf_value *one = structs.values; out->count < structs.count; one++)
        add_item(out,
                 one->is_null ? NULL_VALUE : one->items.values[*(const size_t *)call->settings]);
    return RF_OK;
}

EVERY_ROW(array_size, int64_t, rf_items, a.count)
EVERY_ROW(map_size, int64_t, rf_items, a.count / 2)

static rf_status every_other(rf_call *call, rf_items entries, size_t first, rf_items *out) {
    RF_TRY(reserve_items(call, entries.count / 2, out));
    for (size_t i = first; i < entries.count; i += 2)
        add_item(out, entries.values[i]);
    return RF_OK;
}

PER_ROW(map_keys, rf_items) { return every_other(call, rf_nested(row, 0), 0, out); }
PER_ROW(map_values, rf_items) { return every_other(call, rf_nested(row, 0), 1, out); }

PER_ROW(map_entries, rf_items) {
    rf_items entries = rf_nested(row, 0);
    RF_TRY(reserve_items(call, entries.count / 2, out));
    for (size_t i = 0; i < entries.count; i += 2)
        add_item(out, (rf_value){.items = {entries.values + i, 2}});
    return RF_OK;
}

static rf_status returns_array_of(rf_call *call, const rf_type *element) {
    call->result_type = type_array(call_arena(call), element);
    return RF_OK;
}

BIND(bind_map_keys) { return returns_array_of(call, call->argument_types[0]->children[0]); }
BIND(bind_map_values) { return returns_array_of(call, call->argument_types[0]->children[1]); }

BIND(bind_map_entries) {
    const rf_type *const *parts = call->argument_types[0]->children;
    return returns_array_of(
        call,
        type_struct(call_arena(call), (rf_column[]){{"key", parts[0]}, {"value", parts[1]}}, 2));
}

#define BY_KEY(name) OVERLOAD(name, "entries MAP, key ANY", "ANY", lookup, .bind = bind_lookup)
#define BY_INDEX(name, compute, ...)                                                               \
    FUNCTION(name, "items ARRAY, index BIGINT", "ANY", compute, __VA_ARGS__, .bind = bind_element)

static const rf_function functions[] = {
    FUNCTION("array", "elements OPTIONAL T...", "ARRAY<T>", all_arguments,
             "An array of the arguments.", "array(1, NULL, 3) -> [1,null,3]",
             .flags = RF_SEES_NULLS),
    FUNCTION("map", "keys_and_values OPTIONAL ANY...", "MAP", map,
             "A map from each key to the value after it. Keys must differ, and cannot be NULL.",
             "map('a', 1, 'b', 2) -> {\"a\":1,\"b\":2}", .bind = bind_map, .flags = RF_SEES_NULLS),
    FUNCTION(
        "struct", "fields ANY...", "STRUCT", all_arguments,
        "A struct of the arguments. A field is named after its column, or else col1, col2, ...",
        "struct(1, 'a') -> {\"col1\":1,\"col2\":\"a\"}", .bind = bind_struct,
        .flags = RF_SEES_NULLS),
    FUNCTION("named_struct", "names_and_values ANY...", "STRUCT", named_struct,
             "A struct with a field for each name and the value after it.",
             "named_struct('x', 1, 'y', 'z') -> {\"x\":1,\"y\":\"z\"}", .bind = bind_named_struct,
             .flags = RF_SEES_NULLS),
    FUNCTION("map_from_arrays", "keys ARRAY, values ARRAY", "MAP", map_from_arrays,
             "A map from each key to the value at its place.",
             "map_from_arrays(array('a'), array(1)) -> {\"a\":1}", .bind = bind_map_from_arrays),
    FUNCTION("map_from_entries", "entries ARRAY", "MAP", map_from_entries,
             "A map from an array of structs of a key and a value.",
             "map_from_entries(array(struct('a', 1))) -> {\"a\":1}", .bind = bind_map_from_entries),
    FUNCTION("map_concat", "maps MAP...", "MAP", map_concat,
             "The entries of all the maps, whose keys must differ.",
             "map_concat(map('a', 1), map('b', 2)) -> {\"a\":1,\"b\":2}", .bind = bind_map_concat),
    BY_INDEX("subscript", subscript,
             "Written a[i] or m[k]: an element counted from 0, which must exist, or a key's value, "
             "which may be NULL.",
             "array(7, 8)[1] -> 8"),
    BY_KEY("subscript"),
    OVERLOAD("subscript", "fields STRUCT, name CONSTANT STRING", "ANY", field, .bind = bind_field),
    BY_INDEX("get", get, "An element counted from 0, or NULL if there is none.",
             "get(array(7, 8), 2) -> NULL"),
    BY_INDEX(
        "element_at", element_at,
        "An element counted from 1, or from -1 at the end, which must exist; or a key's value.",
        "element_at(array(7, 8), -1) -> 8"),
    BY_KEY("element_at"),
    BY_INDEX("try_element_at", try_element_at, "Like element_at, but NULL past the end.",
             "try_element_at(array(7, 8), 3) -> NULL"),
    BY_KEY("try_element_at"),
    FUNCTION("field", "fields STRUCT, name CONSTANT STRING", "ANY", field,
             "Written s.name: a field of a struct, or of each struct in an array.",
             "named_struct('x', 1).x -> 1", .bind = bind_field),
    OVERLOAD("field", "items ARRAY, name CONSTANT STRING", "ARRAY", field_of_each,
             .bind = bind_field),
    BY_KEY("field"),
    FUNCTION("size", "items ARRAY", "BIGINT", array_size, "The number of elements or entries.",
             "size(array(7, 8, 9)) -> 3", .aliases = "cardinality, array_size"),
    OVERLOAD("size", "entries MAP", "BIGINT", map_size),
    FUNCTION("map_contains_key", "entries MAP, key ANY", "BOOLEAN", map_contains_key,
             "Whether the map has the key.", "map_contains_key(map('a', 1), 'b') -> false",
             .bind = bind_key),
    FUNCTION("map_keys", "entries MAP", "ARRAY", map_keys, "The keys.",
             "map_keys(map('a', 1, 'b', 2)) -> [\"a\",\"b\"]", .bind = bind_map_keys),
    FUNCTION("map_values", "entries MAP", "ARRAY", map_values, "The values.",
             "map_values(map('a', 1, 'b', 2)) -> [1,2]", .bind = bind_map_values),
    FUNCTION("map_entries", "entries MAP", "ARRAY", map_entries,
             "The entries, as structs of a key and a value.",
             "map_entries(map('a', 1)) -> [{\"key\":\"a\",\"value\":1}]", .bind = bind_map_entries),
};
FUNCTION_SET(nested_functions, "Arrays, maps and structs", functions);
