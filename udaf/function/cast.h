// Conversions between types, by the rules of Spark's ANSI mode.
#pragma once

#include "udaf/function/bind.h"

// The type that both widen to, as in CASE or UNION; NULL if there is none.
const rf_type *type_common(rf_arena *arena, const rf_type *a, const rf_type *b);

// A DECIMAL as it is, the one that holds a BIGINT or a bare NULL, and otherwise NULL.
const rf_type *type_as_decimal(const rf_type *type);

// 0 for no cast, more for a less natural one, and negative where no implicit cast exists.
int cast_implicit_cost(const rf_type *from, const rf_type *to);

// CAST_BY_NAME fails too, but matches the fields of structs by name, not by position.
typedef enum { CAST_OR_FAIL, CAST_BY_NAME, CAST_OR_NULL } cast_mode;

// The child of `from` that gives the item of `to` at this index; SIZE_MAX if there is none.
size_t cast_source_item(const rf_type *from, const rf_type *to, cast_mode mode, size_t index);

// A scalar function of one argument.
MUST_CHECK rf_status cast_bind(rf_arena *arena, const rf_type *from, const rf_type *to,
                               cast_mode mode, const bound_function **bound, rf_error *error);
MUST_CHECK rf_status cast_value(rf_arena *arena, const rf_type *from, const rf_value *value,
                                const rf_type *to, rf_value *result, rf_error *error);
