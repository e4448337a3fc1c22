// A Parquet file's schema as a tree of SQL types.
#pragma once

#include "partition/parquet/footer.h"
#include "udaf/value/type.h"

// What a leaf's stored values mean.
typedef enum {
    FORM_PLAIN, // booleans, signed integers, floating-point numbers, text and bytes
    FORM_UNSIGNED,
    FORM_DECIMAL,
    FORM_DATE,
    FORM_TIME,
    FORM_TIMESTAMP,
    FORM_FLOAT16,
    FORM_UUID,
    FORM_INTERVAL,
} value_form;

// A leaf, a STRUCT, an ARRAY or a MAP, without the groups that only wrap items.
typedef struct parquet_field {
    const char *name;
    const rf_type *type;
    struct parquet_field *children; // as the type's
    size_t first_leaf, leaf_count;
    // An entry of a leaf below reaches this field's value if its definition level is at least
    // `definition`, and an item of it if the level is higher.
    unsigned definition;
    unsigned repetition; // of the items of an ARRAY or MAP; for a leaf, the highest level

    bool is_repeated; // an ARRAY that the file does not mark as a list

    // Of a leaf:
    physical_type physical;
    size_t width; // in bytes; 0 for booleans and for bytes of any length
    value_form form;
    time_unit unit;
    bool is_julian;       // a date or timestamp; see parquet_footer
    const char *obstacle; // why it cannot be read; NULL if it can
} parquet_field;

// The root is a STRUCT of the columns.
MUST_CHECK rf_status schema_read(const parquet_footer *footer, rf_arena *arena, parquet_field *root,
                                 rf_error *error);

// The type that holds the values of both, or NULL. The fields of structs are matched by name.
const rf_type *widest_type(rf_arena *arena, const rf_type *a, const rf_type *b);
// The field's index, or SIZE_MAX. Letter case counts only where it tells two fields apart.
size_t struct_field_named(const rf_type *type, const char *name, size_t likely);
