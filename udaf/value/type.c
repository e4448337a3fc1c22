#include "udaf/value/type.h"

const rf_type *type_of(rf_kind kind) {
    static rf_type plain[RF_ARRAY];
    plain[kind].kind = kind;
    return &plain[kind];
}

const rf_type *type_binary(void) {
    static const rf_type binary = {.kind = RF_STRING, .precision = BINARY_MARK};
    return &binary;
}

const rf_type *type_timestamp_string(void) {
    static const rf_type times = {.kind = RF_STRING, .precision = 9, .orders_as_number = true};
    return &times;
}

const rf_type *type_digit_string(void) {
    static const rf_type digits = {.kind = RF_STRING, .orders_as_number = true};
    return &digits;
}

const rf_type *type_small_integer(unsigned digits) {
    static const rf_type integers[] = {
        [0] = {.kind = RF_BIGINT},
        [TINYINT_DIGITS] = {.kind = RF_BIGINT, .precision = TINYINT_DIGITS},
        [SMALLINT_DIGITS] = {.kind = RF_BIGINT, .precision = SMALLINT_DIGITS},
        [INT_DIGITS] = {.kind = RF_BIGINT, .precision = INT_DIGITS},
    };
    return &integers[digits];
}

const rf_type *type_decimal(unsigned precision, unsigned scale) {
    static rf_type decimals[DECIMAL_MAX_PRECISION + 1][DECIMAL_MAX_PRECISION + 1];
    rf_type *type = &decimals[precision][scale];
    *type = (rf_type){.kind = RF_DECIMAL, .precision = precision, .scale = scale};
    return type;
}

static rf_type *nested(rf_arena *arena, rf_kind kind, const rf_type **children, size_t count) {
    rf_type type = {.kind = kind,
                    .child_count = count,
                    .children = arena_copy(arena, children, count * sizeof *children)};
    return arena_copy(arena, &type, sizeof type);
}

const rf_type *type_array(rf_arena *arena, const rf_type *element) {
    return nested(arena, RF_ARRAY, &element, 1);
}

const rf_type *type_map(rf_arena *arena, const rf_type *key, const rf_type *value) {
    return nested(arena, RF_MAP, (const rf_type *[]){key, value}, 2);
}

const rf_type *type_struct(rf_arena *arena, const rf_column *fields, size_t count) {
    const rf_type **children = ARENA_ARRAY(arena, const rf_type *, count);
    const char **names = ARENA_ARRAY(arena, const char *, count);
    for (size_t i = 0; i < count; i++) {
        children[i] = fields[i].type;
        names[i] = arena_string(arena, fields[i].name);
    }
    rf_type *type = nested(arena, RF_STRUCT, children, count);
    type->field_names = names;
    return type;
}

bool type_equal(const rf_type *a, const rf_type *b) {
    if (a->kind != b->kind || (a->kind == RF_DECIMAL && a->precision != b->precision) ||
        a->scale != b->scale || type_is_binary(a) != type_is_binary(b) ||
        a->child_count != b->child_count)
        return false;
    for (size_t i = 0; i < a->child_count; i++)
        if (!type_equal(a->children[i], b->children[i]))
            return false;
    return true;
}

static void quote_name(rf_bytes *out, const char *name) {
    bytes_append_char(out, '`');
    for (const char *c = name; *c; c++)
        bytes_append(out, *c == '`' ? "``" : c, *c == '`' ? 2 : 1);
    bytes_append_char(out, '`');
}

static void append_name(rf_bytes *out, const rf_type *type, bool declares) {
    static const char *const small[] = {
        [TINYINT_DIGITS] = "TINYINT", [SMALLINT_DIGITS] = "SMALLINT", [INT_DIGITS] = "INT"};
    static const char *const names[] = {
        [RF_NULL] = "VOID",
        [RF_BOOLEAN] = "BOOLEAN",
        [RF_BIGINT] = "BIGINT",
        [RF_DOUBLE] = "DOUBLE",
        [RF_DECIMAL] = "DECIMAL",
        [RF_STRING] = "STRING",
        [RF_DATE] = "DATE",
        [RF_TIMESTAMP] = "TIMESTAMP",
        [RF_MONTHS] = "INTERVAL YEAR TO MONTH",
        [RF_DURATION] = "INTERVAL DAY TO SECOND",
        [RF_ARRAY] = "ARRAY",
        [RF_MAP] = "MAP",
        [RF_STRUCT] = "STRUCT",
    };
    bytes_append_string(out, declares && type->kind == RF_BIGINT && type->precision
                                 ? small[type->precision]
                             : type_is_binary(type) ? "BINARY"
                                                    : names[type->kind]);
    if (type->kind == RF_DECIMAL)
        bytes_printf(out, "(%d,%d)", type->precision, type->scale);
    if (!type_is_nested(type))
        return;
    bytes_append_char(out, '<');
    for (size_t i = 0; i < type->child_count; i++) {
        bytes_append_string(out, i ? ", " : "");
        if (type->kind == RF_STRUCT) {
            (declares ? quote_name : bytes_append_string)(out, type->field_names[i]);
            bytes_append_string(out, ": ");
        }
        append_name(out, type->children[i], declares);
    }
    bytes_append_char(out, '>');
}

static const char *spell(rf_arena *arena, const rf_type *type, bool declares) {
    rf_bytes name = {0};
    append_name(&name, type, declares);
    return bytes_keep(&name, arena);
}

const char *type_name(rf_arena *arena, const rf_type *type) { return spell(arena, type, false); }

const char *type_declaration(rf_arena *arena, const rf_type *type) {
    return spell(arena, type, true);
}

void type_write(rf_bytes *out, const rf_type *type) {
    bytes_append(out, type, sizeof *type);
    for (size_t i = 0; i < type->child_count; i++) {
        bytes_write_string(out, type->field_names ? type->field_names[i] : NULL);
        type_write(out, type->children[i]);
    }
}

const rf_type *type_read(rf_cursor *in, rf_arena *arena) {
    rf_type type;
    cursor_read(in, &type, sizeof type);
    rf_column *items = ARENA_ARRAY(arena, rf_column, type.child_count);
    for (size_t i = 0; i < type.child_count; i++) {
        items[i].name = cursor_string(in, arena);
        items[i].type = type_read(in, arena);
    }
    switch (type.kind) {
    case RF_ARRAY:
        return type_array(arena, items[0].type);
    case RF_MAP:
        return type_map(arena, items[0].type, items[1].type);
    case RF_STRUCT:
        return type_struct(arena, items, type.child_count);
    case RF_DECIMAL:
        return type_decimal(type.precision, type.scale);
    case RF_BIGINT:
        return type_small_integer(type.precision);
    default:
        if (type_is_binary(&type))
            return type_binary();
        return !type.orders_as_number ? type_of(type.kind)
               : type.precision       ? type_timestamp_string()
                                      : type_digit_string();
    }
}
