// SQL types. They are immutable, and live in an arena or for ever.
#pragma once

#include "udaf/base/arena.h"
#include "udaf/base/bytes.h"
#include "udaf/base/error.h"

enum { DECIMAL_MAX_PRECISION = 38 };

// A named column of a table or result.
typedef struct {
    const char *name;
    const rf_type *type;
} rf_column;

// For the kinds without parameters.
const rf_type *type_of(rf_kind kind);
// BINARY is of kind RF_STRING, so that all which holds, orders or sends text does so for it too.
enum { BINARY_MARK = 8 }; // its precision
const rf_type *type_binary(void);
const rf_type *type_digit_string(void); // STRING that orders as numbers do
// The same for timestamps with nanoseconds. Its `precision` is 9, and functions take it as a
// TIMESTAMP.
const rf_type *type_timestamp_string(void);
// A BIGINT that was declared INT, SMALLINT or TINYINT has Spark's digits for that type as its
// precision. They count only where it meets a DECIMAL.
enum { TINYINT_DIGITS = 3, SMALLINT_DIGITS = 5, INT_DIGITS = 10 };
const rf_type *type_small_integer(unsigned digits);
const rf_type *type_decimal(unsigned precision, unsigned scale);
const rf_type *type_array(rf_arena *arena, const rf_type *element);
const rf_type *type_map(rf_arena *arena, const rf_type *key, const rf_type *value);
const rf_type *type_struct(rf_arena *arena, const rf_column *fields, size_t count);

// Field names, `orders_as_number` and the digits of an integer do not count.
bool type_equal(const rf_type *a, const rf_type *b);

static inline size_t type_width(const rf_type *type) { return rf_width(type->kind); }
static inline bool type_is_nested(const rf_type *type) { return type->kind >= RF_ARRAY; }

// Whether its values point to bytes or items that lie elsewhere.
static inline bool type_has_contents(const rf_type *type) {
    return type->kind == RF_STRING || type_is_nested(type);
}

static inline bool type_is_binary(const rf_type *type) {
    return type->kind == RF_STRING && type->precision == BINARY_MARK;
}

static inline bool type_is_number(const rf_type *type) {
    return type->kind == RF_BIGINT || type->kind == RF_DOUBLE || type->kind == RF_DECIMAL;
}

static inline bool type_is_time(const rf_type *type) {
    return type->kind == RF_DATE || type->kind == RF_TIMESTAMP;
}

// The type of item `index` in a nested value's rf_items.
static inline const rf_type *type_of_item(const rf_type *type, size_t index) {
    return type->children[index % type->child_count];
}

// Takes a type to another rank, whole.
void type_write(rf_bytes *out, const rf_type *type);
const rf_type *type_read(rf_cursor *in, rf_arena *arena);

// As SQL spells it: BIGINT, DECIMAL(9,2), ARRAY<STRING>, STRUCT<x: DOUBLE>.
const char *type_name(rf_arena *arena, const rf_type *type);
// The same, but INT stays INT: for text that is read as a type again.
const char *type_declaration(rf_arena *arena, const rf_type *type);

// Reads what type_name writes, and the aliases: INT, FLOAT, VARCHAR(10), ...
MUST_CHECK rf_status type_parse(rf_arena *arena, const char *sql, const rf_type **type,
                                rf_error *error);
// Reads "k STRING, `unit price` DECIMAL(9,2)".
MUST_CHECK rf_status type_parse_columns(rf_arena *arena, const char *sql, rf_column **columns,
                                        size_t *count, rf_error *error);
