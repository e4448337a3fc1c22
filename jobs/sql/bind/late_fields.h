// Fields that a table's sample did not show.
#pragma once

#include "jobs/sql/bind/context.h"

// Fails if a table that shows all its fields has too many.
MUST_CHECK rf_status check_field_count(const input_table *table, rf_error *error);

static inline bool can_gain_fields(const rf_type *type) {
    return type_is_nested(type) || type->kind == RF_NULL;
}

// For rows whose meaning depends on every column that they have.
void show_all_fields(const relation *rows);

// For a binding that has succeeded. A field with such a name would change what the query means, so
// the scans look out for one.
void await_doubtful_names(binder *binder);

// For a binding that has failed. If it lacked a name that a table may yet have, this scans that
// table, and gives STATUS_RETRY if it found anything new. Otherwise the binding's error stands.
COLLECTIVE MUST_CHECK rf_status seek_late_fields(binder *binder, sql_span span);

// Holds the table's one PLAN_SCAN, once bind_files has made it.
static inline void **scan_memo(binder *binder, const input_table *table) {
    return binder_memo(binder, arena_printf(binder->arena, "scan %p", (const void *)table));
}
