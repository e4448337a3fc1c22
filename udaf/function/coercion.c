// Which casts happen without being asked for, and what type mixed values share.
#include "udaf/function/cast.h"

enum { BIGINT_DIGITS = 20 }; // as Spark counts them

const rf_type *type_as_decimal(const rf_type *type) {
    if (type->kind == RF_BIGINT)
        return type_decimal(type->precision ? type->precision : BIGINT_DIGITS, 0);
    if (type->kind == RF_NULL)
        return type_decimal(1, 0);
    return type->kind == RF_DECIMAL ? type : NULL;
}

// Past 38 digits it gives up fractional ones, as Spark does.
static const rf_type *common_decimal(const rf_type *a, const rf_type *b) {
    int whole = MAX(a->precision - a->scale, b->precision - b->scale);
    int scale = MAX(a->scale, b->scale);
    scale = MIN(scale, DECIMAL_MAX_PRECISION - whole);
    return type_decimal(whole + scale, scale);
}

static const rf_type *common_nested(rf_arena *arena, const rf_type *a, const rf_type *b) {
    if (a->kind != b->kind || a->child_count != b->child_count)
        return NULL;
    const rf_type **children = ARENA_ARRAY(arena, const rf_type *, a->child_count);
    for (size_t i = 0; i < a->child_count; i++) {
        children[i] = type_common(arena, a->children[i], b->children[i]);
        if (!children[i])
            return NULL;
    }
    rf_type *common = arena_copy(arena, a, sizeof *a);
    common->children = children;
    return common;
}

const rf_type *type_common(rf_arena *arena, const rf_type *a, const rf_type *b) {
    if (a->kind == RF_NULL || b->kind == RF_NULL)
        return a->kind == RF_NULL ? b : a;
    if (type_is_nested(a) || type_is_nested(b))
        return common_nested(arena, a, b);
    if (a->kind == RF_BIGINT && b->kind == RF_BIGINT)
        return type_as_decimal(a)->precision >= type_as_decimal(b)->precision ? a : b;
    if (type_equal(a, b))
        return b->orders_as_number ? a : b;
    if (type_is_binary(a) || type_is_binary(b))
        return a->kind == b->kind ? type_binary() : NULL;
    if (a->kind == RF_STRING || b->kind == RF_STRING) {
        const rf_type *text = a->kind == RF_STRING ? a : b, *other = text == a ? b : a;
        if (text->orders_as_number && other->kind == RF_BIGINT) // a postcode keeps its zero
            return text;
        if (other->kind == RF_MONTHS || other->kind == RF_DURATION)
            return NULL;
        return type_of(other->kind == RF_DECIMAL ? RF_DOUBLE : other->kind);
    }
    if (type_is_number(a) && type_is_number(b)) {
        if (a->kind == RF_DOUBLE || b->kind == RF_DOUBLE)
            return type_of(RF_DOUBLE);
        return common_decimal(type_as_decimal(a), type_as_decimal(b));
    }
    bool date_and_timestamp =
        MIN(a->kind, b->kind) == RF_DATE && MAX(a->kind, b->kind) == RF_TIMESTAMP;
    return date_and_timestamp ? type_of(RF_TIMESTAMP) : NULL;
}

// An overload's costs are added up. Numbers cost less as DOUBLE than as DECIMAL, so that 7 / 2 is a
// DOUBLE, and text costs less as DOUBLE than as BIGINT by more than it costs to widen the other
// operand. Nothing here cuts the fraction off a number.
static const uint8_t implicit_costs[RF_ARRAY][RF_ARRAY] = {
    [RF_BOOLEAN] = {[RF_STRING] = 30},
    [RF_BIGINT] = {[RF_DOUBLE] = 2, [RF_DECIMAL] = 3, [RF_STRING] = 30},
    [RF_DOUBLE] = {[RF_STRING] = 30},
    [RF_DECIMAL] = {[RF_DECIMAL] = 1, [RF_DOUBLE] = 4, [RF_BIGINT] = 8, [RF_STRING] = 30},
    [RF_STRING] = {[RF_DOUBLE] = 10,
                   [RF_TIMESTAMP] = 15,
                   [RF_DATE] = 16,
                   [RF_BIGINT] = 17,
                   [RF_BOOLEAN] = 18,
                   [RF_DECIMAL] = 19},
    [RF_DATE] = {[RF_TIMESTAMP] = 2, [RF_STRING] = 30},
    [RF_TIMESTAMP] = {[RF_DATE] = 8, [RF_STRING] = 30},
    [RF_MONTHS] = {[RF_STRING] = 30},
    [RF_DURATION] = {[RF_STRING] = 30},
};

int cast_implicit_cost(const rf_type *from, const rf_type *to) {
    if (from == type_timestamp_string() && to != from) {
        int cost = cast_implicit_cost(type_of(RF_TIMESTAMP), to);
        return cost < 0 ? cost : cost + 1;
    }
    if (type_equal(from, to))
        return 0;
    if (from->kind == RF_NULL)
        return 1;
    if (type_is_binary(from) || type_is_binary(to)) // beside text, bytes are taken for text
        return from->kind != to->kind ? -1 : type_is_binary(from) ? 30 : 70;
    if (!type_is_nested(from) && !type_is_nested(to)) {
        int cost = implicit_costs[from->kind][to->kind];
        return cost == 0 || (to->kind == RF_BIGINT && from->scale > 0) ? -1 : cost;
    }
    if (from->kind != to->kind || from->child_count != to->child_count)
        return -1;
    int total = 0;
    for (size_t i = 0; i < from->child_count; i++) {
        int cost = cast_implicit_cost(from->children[i], to->children[i]);
        if (cost < 0)
            return -1;
        total += cost;
    }
    return total;
}
