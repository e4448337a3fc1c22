// Open addressing, in a table that is at most a quarter full so that most misses take one probe.
#include "udaf/builtin/scalar/value_set.h"

#include "udaf/text/utf8.h"
#include "udaf/value/vector.h"

static uint64_t hash_items(const rf_type *type, rf_items items);

ALWAYS_INLINE uint64_t hash_value(rf_kind kind, const rf_type *type, const rf_value *value) {
    if (value->is_null)
        return 0;
    switch (kind) {
    case RF_BOOLEAN:
        return hash_mix(1, value->boolean);
    case RF_DOUBLE: // both zeros are equal, and so are all NaNs
        return value->real < 0 || value->real > 0 ? hash_mix(0, value->bigint) : 0;
    case RF_DECIMAL:
        return hash_mix(hash_mix(0, (uint64_t)(value->decimal >> 64)), (uint64_t)value->decimal);
    case RF_STRING:
        return text_hash(value->text);
    default:
        return kind >= RF_ARRAY ? hash_items(type, value->items) : hash_mix(0, value->bigint);
    }
}

static uint64_t hash_items(const rf_type *type, rf_items items) {
    uint64_t hash = items.count, key = 0;
    for (size_t i = 0; i < items.count; i++) {
        const rf_type *item = type_of_item(type, i);
        uint64_t next = hash_value(item->kind, item, &items.values[i]);
        if (type->kind != RF_MAP)
            hash = hash_mix(hash, next);
        else if (i % 2 == 0)
            key = hash_mix(1, next);
        else // a sum, which the order of the entries does not change
            hash += hash_mix(key, next);
    }
    return hash;
}

ALWAYS_INLINE bool is_equal(rf_kind kind, const rf_type *type, const rf_value *a,
                            const rf_value *b) {
    if (a->is_null || b->is_null)
        return a->is_null == b->is_null;
    if (kind == RF_STRING)
        return padded_text_equal(a->text, b->text);
    return kind == RF_BIGINT ? a->bigint == b->bigint : value_compare(type, a, b) == 0;
}

// The slot that holds the value, or else the empty one where it belongs.
ALWAYS_INLINE const rf_value **find(const value_set *set, rf_kind kind, const rf_value *value) {
    size_t slot = hash_value(kind, set->type, value) >> set->shift;
    while (set->slots[slot] && !is_equal(kind, set->type, set->slots[slot], value))
        slot = (slot + 1) & set->mask;
    return &set->slots[slot];
}

value_set value_set_new(rf_arena *arena, const rf_type *type, size_t capacity) {
    unsigned shift = __builtin_clzll(4 * capacity + 1);
    size_t mask = SIZE_MAX >> shift;
    return (value_set){type, ARENA_ARRAY(arena, const rf_value *, mask + 1), shift, mask};
}

bool value_set_add(value_set *set, const rf_value *value) {
    const rf_value **slot = find(set, set->type->kind, value);
    bool is_new = !*slot;
    *slot = value;
    return is_new;
}

bool value_set_has(const value_set *set, const rf_value *value) {
    return *find(set, set->type->kind, value) != NULL;
}

void value_set_has_each(const value_set *set, const rf_vector *values, const uint8_t *skip,
                        size_t count, bool *found) {
    rf_kind kind = set->type->kind;
    for (size_t i = 0; i < count; i++) {
        rf_row row = {values, i};
        if (skip[i])
            continue;
        if (kind == RF_BIGINT)
            found[i] = *find(set, RF_BIGINT, &(rf_value){.bigint = rf_bigint(row, 0)});
        else if (kind == RF_STRING)
            found[i] = *find(set, RF_STRING, &(rf_value){.text = rf_string(row, 0)});
        else
            found[i] = value_set_has(set, (rf_value[]){rf_get(row, 0)});
    }
}
