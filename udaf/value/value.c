#include "udaf/value/value.h"

#include "udaf/base/memory.h"
#include "udaf/value/ordered_text.h"

#include <stdlib.h>

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

int text_compare(rf_text a, rf_text b) {
    size_t shared = MIN(a.length, b.length);
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : ORDER(a.length, b.length);
}

static int items_compare(const rf_type *type, rf_items a, rf_items b) {
    for (size_t i = 0; i < MIN(a.count, b.count); i++) {
        int order = value_compare(type_of_item(type, i), &a.values[i], &b.values[i]);
        if (order)
            return order;
    }
    return ORDER(a.count, b.count);
}

static int compare_entries(const void *a, const void *b, void *map_type) {
    return items_compare(map_type, (rf_items){a, 2}, (rf_items){b, 2});
}

// A map's entries in the order of their keys. If that takes a copy, `*copy` is left to be freed.
static rf_items entries_by_key(const rf_type *type, rf_items items, rf_value **copy) {
    *copy = NULL;
    for (size_t i = 2; i < items.count; i += 2) {
        if (compare_entries(&items.values[i - 2], &items.values[i], (void *)type) > 0) {
            size_t size = items.count * sizeof(rf_value);
            *copy = memcpy(memory_allocate(size), items.values, size);
            qsort_r(*copy, items.count / 2, 2 * sizeof(rf_value), compare_entries, (void *)type);
            return (rf_items){*copy, items.count};
        }
    }
    return items;
}

static int maps_compare(const rf_type *type, rf_items a, rf_items b) {
    rf_value *a_copy, *b_copy;
    int order =
        items_compare(type, entries_by_key(type, a, &a_copy), entries_by_key(type, b, &b_copy));
    memory_free(a_copy);
    memory_free(b_copy);
    return order;
}

int value_compare(const rf_type *type, const rf_value *a, const rf_value *b) {
    if (a->is_null || b->is_null)
        return b->is_null - a->is_null;
    switch (type->kind) {
    case RF_BOOLEAN:
        return a->boolean - b->boolean;
    case RF_DOUBLE:
        return double_compare(a->real, b->real);
    case RF_DECIMAL:
        return ORDER(a->decimal, b->decimal);
    case RF_STRING:
        return (type->orders_as_number ? ordered_text_compare : text_compare)(a->text, b->text);
    case RF_MAP:
        return maps_compare(type, a->items, b->items);
    default:
        return type_is_nested(type) ? items_compare(type, a->items, b->items)
                                    : ORDER(a->bigint, b->bigint);
    }
}

rf_value value_copy(rf_arena *arena, const rf_type *type, const rf_value *value) {
    if (value->is_null)
        return NULL_VALUE;
    rf_value copy = *value;
    if (type->kind == RF_STRING) {
        copy.text.data = arena_copy(arena, value->text.data, value->text.length);
    } else if (type_is_nested(type)) {
        rf_value *items = ARENA_ARRAY(arena, rf_value, value->items.count);
        for (size_t i = 0; i < value->items.count; i++)
            items[i] = value_copy(arena, type_of_item(type, i), &value->items.values[i]);
        copy.items.values = items;
    }
    return copy;
}

static void write_value(rf_bytes *out, const rf_type *type, const rf_value *value, bool as_key) {
    bytes_append_char(out, value->is_null);
    if (value->is_null)
        return;
    if (type->kind == RF_STRING) {
        bytes_write_text(out, value->text);
    } else if (type_is_nested(type)) {
        rf_value *copy = NULL;
        rf_items items = as_key && type->kind == RF_MAP ? entries_by_key(type, value->items, &copy)
                                                        : value->items;
        bytes_write_u64(out, items.count);
        for (size_t i = 0; i < items.count; i++)
            write_value(out, type_of_item(type, i), &items.values[i], as_key);
        if (copy)
            memory_free(copy);
    } else if (type->kind == RF_DOUBLE && as_key) {
        double canonical = double_canonical(value->real);
        bytes_append(out, &canonical, sizeof canonical);
    } else {
        bytes_append(out, value, type_width(type));
    }
}

void value_write(rf_bytes *out, const rf_type *type, const rf_value *value) {
    write_value(out, type, value, false);
}

void value_write_key(rf_bytes *out, const rf_type *type, const rf_value *value) {
    write_value(out, type, value, true);
}

rf_value value_read(rf_cursor *in, rf_arena *arena, const rf_type *type) {
    const char *is_null = cursor_take(in, 1);
    if (!is_null || *is_null)
        return NULL_VALUE;
    rf_value value = {.is_null = false};
    if (type->kind == RF_STRING) {
        value.text = cursor_text(in);
    } else if (type_is_nested(type)) {
        size_t count = cursor_u64(in);
        count = MIN(count, in->left); // each item takes a byte, so damage cannot ask for more
        rf_value *items = ARENA_ARRAY(arena, rf_value, count);
        for (size_t i = 0; i < count; i++)
            items[i] = value_read(in, arena, type_of_item(type, i));
        value.items = (rf_items){items, count};
    } else {
        cursor_read(in, &value, type_width(type));
    }
    return value;
}
