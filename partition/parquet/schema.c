#include "partition/parquet/schema.h"

#include "udaf/function/cast.h"
#include "udaf/text/utf8.h"

#include <strings.h>

enum { UNSIGNED_64_DIGITS = 20 };

// An element of the schema, with the older annotations turned into the newer.
typedef struct {
    const char *name;
    int64_t repetition, physical, length;
    size_t child_count;
    bool is_leaf;
    logical_type logical;
    int64_t precision, scale, bits;
    bool is_unsigned;
    time_unit unit;
} schema_element;

typedef struct {
    rf_arena *arena;
    thrift_list elements;
    const parquet_footer *footer;
    size_t leaf_count;
    rf_error *error;
} schema_reader;

typedef struct {
    unsigned definition, repetition, depth;
} field_levels;

static void take_converted_type(schema_element *element, int64_t converted) {
    static const logical_type logical[] = {[CONVERTED_UTF8] = LOGICAL_STRING,
                                           [CONVERTED_MAP] = LOGICAL_MAP,
                                           [CONVERTED_MAP_KEY_VALUE] = LOGICAL_MAP,
                                           [CONVERTED_LIST] = LOGICAL_LIST,
                                           [CONVERTED_ENUM] = LOGICAL_ENUM,
                                           [CONVERTED_DECIMAL] = LOGICAL_DECIMAL,
                                           [CONVERTED_DATE] = LOGICAL_DATE,
                                           [CONVERTED_TIME_MILLIS] = LOGICAL_TIME,
                                           [CONVERTED_TIME_MICROS] = LOGICAL_TIME,
                                           [CONVERTED_TIMESTAMP_MILLIS] = LOGICAL_TIMESTAMP,
                                           [CONVERTED_TIMESTAMP_MICROS] = LOGICAL_TIMESTAMP,
                                           [CONVERTED_JSON] = LOGICAL_JSON,
                                           [CONVERTED_INTERVAL] = LOGICAL_INTERVAL};
    if (converted >= CONVERTED_UINT_8 && converted <= CONVERTED_INT_64) {
        element->logical = LOGICAL_INTEGER;
        element->is_unsigned = converted <= CONVERTED_UINT_64;
        element->bits = 8 << (converted - CONVERTED_UINT_8) % 4;
    } else if ((uint64_t)converted < COUNT_OF(logical)) {
        element->logical = logical[converted];
        element->unit =
            converted == CONVERTED_TIME_MILLIS || converted == CONVERTED_TIMESTAMP_MILLIS
                ? UNIT_MILLIS
                : UNIT_MICROS;
    }
}

static void take_logical_type(schema_element *element, thrift_value logical) {
    thrift_struct details;
    int member = thrift_member(logical, &details);
    if (member == LOGICAL_NONE)
        return;
    element->logical = member;
    if (member == LOGICAL_DECIMAL) {
        element->scale = details.at[DECIMAL_SCALE].number;
        element->precision = details.at[DECIMAL_PRECISION].number;
    } else if (member == LOGICAL_INTEGER) {
        element->bits = details.at[INTEGER_BITS].number;
        element->is_unsigned = !details.at[INTEGER_IS_SIGNED].number;
    } else if (member == LOGICAL_TIME || member == LOGICAL_TIMESTAMP) {
        element->unit = thrift_member(details.at[TIME_UNIT], &details);
    }
}

static rf_status next_element(schema_reader *reader, schema_element *element) {
    thrift_struct fields;
    thrift_open(thrift_next(&reader->elements), &fields);
    rf_text name = fields.at[ELEMENT_NAME].bytes;
    size_t child_count = (size_t)fields.at[ELEMENT_CHILDREN].number;
    if (fields.at[ELEMENT_NAME].type != THRIFT_BINARY || child_count > reader->elements.left ||
        (uint64_t)fields.at[ELEMENT_REPETITION].number > REPEATED)
        return parquet_damaged(reader->error, "its schema cannot be read");
    if (!utf8_is_valid(name) || memchr(name.data, 0, name.length))
        return parquet_damaged(reader->error, "a column's name is not UTF-8");
    *element = (schema_element){.name = arena_text(reader->arena, name).data,
                                .repetition = fields.at[ELEMENT_REPETITION].number,
                                .physical = fields.at[ELEMENT_TYPE].number,
                                .length = fields.at[ELEMENT_LENGTH].number,
                                .child_count = child_count,
                                .is_leaf = child_count == 0 && fields.at[ELEMENT_TYPE].type,
                                .precision = fields.at[ELEMENT_PRECISION].number,
                                .scale = fields.at[ELEMENT_SCALE].number};
    if (fields.at[ELEMENT_CONVERTED].type)
        take_converted_type(element, fields.at[ELEMENT_CONVERTED].number);
    take_logical_type(element, fields.at[ELEMENT_LOGICAL]);
    return RF_OK;
}

// ---- Leaves ----

static void set_form(parquet_field *leaf, value_form form, const rf_type *type) {
    leaf->form = form;
    leaf->type = type;
}

// A wider DECIMAL is read as long as its values fit.
static void describe_decimal(parquet_field *leaf, const schema_element *element) {
    if (element->scale < 0 || element->scale > MIN(element->precision, DECIMAL_MAX_PRECISION) ||
        element->precision < 1)
        leaf->obstacle = "no DECIMAL has its precision and scale";
    else
        set_form(leaf, FORM_DECIMAL,
                 type_decimal(MIN(element->precision, DECIMAL_MAX_PRECISION), element->scale));
}

static void describe_integer(parquet_field *leaf, const schema_element *element, char interval) {
    bool is_wide = leaf->physical == PHYSICAL_INT64;
    logical_type logical = element->logical;
    leaf->type = type_small_integer(is_wide ? 0 : INT_DIGITS);
    if (logical == LOGICAL_DECIMAL)
        describe_decimal(leaf, element);
    else if (logical == LOGICAL_DATE && !is_wide)
        set_form(leaf, FORM_DATE, type_of(RF_DATE));
    else if (logical == LOGICAL_TIME)
        set_form(leaf, FORM_TIME, type_of(RF_STRING));
    else if (logical == LOGICAL_TIMESTAMP && is_wide)
        set_form(leaf, FORM_TIMESTAMP, type_of(RF_TIMESTAMP));
    else if (logical == LOGICAL_INTEGER && element->is_unsigned)
        set_form(leaf, FORM_UNSIGNED,
                 is_wide ? type_decimal(UNSIGNED_64_DIGITS, 0) : type_of(RF_BIGINT));
    else if (logical == LOGICAL_INTEGER && (element->bits == 8 || element->bits == 16))
        leaf->type = type_small_integer(element->bits == 8 ? TINYINT_DIGITS : SMALLINT_DIGITS);
    else if (interval == 'u' || interval == 'm')
        leaf->type = type_of(interval == 'u' ? RF_DURATION : RF_MONTHS);
    if ((logical == LOGICAL_TIME || logical == LOGICAL_TIMESTAMP) &&
        (element->unit < UNIT_MILLIS || element->unit > UNIT_NANOS))
        leaf->obstacle = "its unit of time is unknown";
}

static void describe_bytes(parquet_field *leaf, const schema_element *element) {
    logical_type logical = element->logical;
    leaf->type = type_binary();
    if (logical == LOGICAL_STRING || logical == LOGICAL_ENUM || logical == LOGICAL_JSON)
        leaf->type = type_of(RF_STRING);
    else if (logical == LOGICAL_DECIMAL)
        describe_decimal(leaf, element);
    else if (logical == LOGICAL_UUID && leaf->width == 16)
        set_form(leaf, FORM_UUID, type_of(RF_STRING));
    else if (logical == LOGICAL_FLOAT16 && leaf->width == 2)
        set_form(leaf, FORM_FLOAT16, type_of(RF_DOUBLE));
    else if (logical == LOGICAL_INTERVAL && leaf->width == 12)
        set_form(leaf, FORM_INTERVAL, type_of(RF_DURATION));
}

static rf_status read_leaf(schema_reader *reader, const schema_element *element,
                           parquet_field *leaf) {
    static const size_t widths[] = {0, 4, 8, 12, 4, 8, 0};
    bool is_fixed = element->physical == PHYSICAL_FIXED_BYTES;
    if (is_fixed ? element->length < 1 || element->length > (int64_t)MAX_PAGE_BYTES
                 : (uint64_t)element->physical >= COUNT_OF(widths))
        return parquet_damaged(reader->error, "a column's type is unknown");
    leaf->physical = element->physical;
    leaf->width = is_fixed ? (size_t)element->length : widths[element->physical];
    leaf->unit = element->unit;
    size_t index = reader->leaf_count++;
    const parquet_footer *footer = reader->footer;
    if (leaf->physical == PHYSICAL_INT32 || leaf->physical == PHYSICAL_INT64)
        describe_integer(leaf, element,
                         index < footer->intervals.length ? footer->intervals.data[index] : '-');
    else if (leaf->physical >= PHYSICAL_BYTES)
        describe_bytes(leaf, element);
    else if (leaf->physical == PHYSICAL_INT96)
        set_form(leaf, FORM_TIMESTAMP, type_of(RF_TIMESTAMP));
    else
        leaf->type = type_of(leaf->physical == PHYSICAL_BOOLEAN ? RF_BOOLEAN : RF_DOUBLE);
    if (element->logical == LOGICAL_NULL)
        set_form(leaf, FORM_PLAIN, type_of(RF_NULL));
    if (leaf->form == FORM_DATE || leaf->form == FORM_TIMESTAMP)
        leaf->is_julian =
            leaf->physical == PHYSICAL_INT96 ? footer->has_julian_int96 : footer->has_julian_dates;
    return RF_OK;
}

// ---- Groups ----

static rf_status read_field(schema_reader *reader, const schema_element *element,
                            field_levels levels, parquet_field *field);

static void make_struct(rf_arena *arena, parquet_field *field, size_t count) {
    rf_column *columns = ARENA_ARRAY(arena, rf_column, count);
    for (size_t i = 0; i < count; i++)
        columns[i] = (rf_column){field->children[i].name, field->children[i].type};
    field->type = type_struct(arena, columns, count);
}

// A group that is marked as a LIST or MAP has one repeated field, which was read as an ARRAY. That
// field's own group is dropped, unless it is the item, as in the lists of older writers.
static void unwrap(rf_arena *arena, parquet_field *field, logical_type logical) {
    const parquet_field *array = field->children, *group = array->children;
    size_t width = group->type->kind == RF_STRUCT ? group->type->child_count : 0;
    size_t length = strlen(field->name);
    bool is_item = logical == LOGICAL_LIST && ((width == 1 && group->children->is_repeated) ||
                                               strcmp(group->name, "array") == 0 ||
                                               (strncmp(group->name, field->name, length) == 0 &&
                                                strcmp(group->name + length, "_tuple") == 0));
    bool is_map = logical == LOGICAL_MAP && width == 2;
    field->repetition = array->repetition;
    field->children = is_map || (width == 1 && !is_item) ? group->children : array->children;
    field->type = is_map ? type_map(arena, field->children[0].type, field->children[1].type)
                         : type_array(arena, field->children[0].type);
}

static rf_status read_group(schema_reader *reader, const schema_element *element,
                            field_levels levels, parquet_field *field) {
    if (++levels.depth > MAX_NESTING)
        return error_set(reader->error, "its schema nests deeper than the limit of %d",
                         MAX_NESTING);
    if (element->child_count == 0 && levels.depth > 1)
        return parquet_damaged(reader->error, "its schema has a group without fields");
    bool is_collection = element->logical == LOGICAL_LIST || element->logical == LOGICAL_MAP;
    size_t count = 0;
    schema_element child = {0};
    while (count < element->child_count) {
        RF_TRY(next_element(reader, &child));
        if (is_collection && child.logical == LOGICAL_MAP && child.child_count == 2)
            child.logical = LOGICAL_NONE;
        ARENA_APPEND(reader->arena, field->children, count, (parquet_field){0});
        RF_TRY(read_field(reader, &child, levels, &field->children[count - 1]));
    }
    if (is_collection && count == 1 && child.repetition == REPEATED)
        unwrap(reader->arena, field, element->logical);
    else
        make_struct(reader->arena, field, count);
    return RF_OK;
}

static rf_status read_field(schema_reader *reader, const schema_element *element,
                            field_levels levels, parquet_field *field) {
    levels.definition += element->repetition != REQUIRED;
    levels.repetition += element->repetition == REPEATED;
    *field = (parquet_field){.name = element->name,
                             .first_leaf = reader->leaf_count,
                             .definition = levels.definition,
                             .repetition = levels.repetition};
    RF_TRY(element->is_leaf ? read_leaf(reader, element, field)
                            : read_group(reader, element, levels, field));
    field->leaf_count = reader->leaf_count - field->first_leaf;
    if (element->repetition == REPEATED) {
        field->children = arena_copy(reader->arena, field, sizeof *field);
        field->type = type_array(reader->arena, field->type);
        field->definition--;
        field->is_repeated = true;
        field->repetition = levels.repetition;
    }
    return RF_OK;
}

rf_status schema_read(const parquet_footer *footer, rf_arena *arena, parquet_field *root,
                      rf_error *error) {
    schema_reader reader = {arena, thrift_items(footer->schema), footer, .error = error};
    if (reader.elements.left > MAX_SCHEMA_FIELDS)
        return error_set(error, "its schema has more than the limit of 131,072 fields");
    schema_element element;
    RF_TRY(next_element(&reader, &element));
    RF_TRY(read_field(&reader, &(schema_element){"", .child_count = element.child_count},
                      (field_levels){0}, root));
    return reader.elements.left ? parquet_damaged(error, "its schema cannot be read") : RF_OK;
}

// ---- Files that differ ----

size_t struct_field_named(const rf_type *type, const char *name, size_t likely) {
    if (likely < type->child_count && strcmp(type->field_names[likely], name) == 0)
        return likely;
    size_t found = SIZE_MAX;
    for (size_t i = 0; i < type->child_count; i++) {
        if (strcmp(type->field_names[i], name) == 0)
            return i;
        if (strcasecmp(type->field_names[i], name) == 0)
            found = i;
    }
    return found;
}

static const rf_type *widest_struct(rf_arena *arena, const rf_type *a, const rf_type *b) {
    rf_column *fields = ARENA_ARRAY(arena, rf_column, a->child_count + b->child_count);
    size_t count = 0;
    for (; count < a->child_count; count++)
        fields[count] = (rf_column){a->field_names[count], a->children[count]};
    for (size_t i = 0; i < b->child_count; i++) {
        size_t index = struct_field_named(a, b->field_names[i], i);
        if (index == SIZE_MAX)
            fields[count++] = (rf_column){b->field_names[i], b->children[i]};
        else if (!(fields[index].type = widest_type(arena, fields[index].type, b->children[i])))
            return NULL;
    }
    return type_struct(arena, fields, count);
}

const rf_type *widest_type(rf_arena *arena, const rf_type *a, const rf_type *b) {
    if (a->kind == RF_NULL || b->kind == RF_NULL)
        return a->kind == RF_NULL ? b : a;
    if (a->kind != b->kind)
        return a->kind == RF_STRING || b->kind == RF_STRING ? NULL : type_common(arena, a, b);
    if (a->kind == RF_STRING)
        return type_is_binary(a) ? a : b;
    if (a->kind == RF_STRUCT)
        return widest_struct(arena, a, b);
    if (!type_is_nested(a))
        return type_common(arena, a, b);
    const rf_type *first = widest_type(arena, a->children[0], b->children[0]);
    if (!first || a->kind == RF_ARRAY)
        return first ? type_array(arena, first) : NULL;
    const rf_type *second = widest_type(arena, a->children[1], b->children[1]);
    return second ? type_map(arena, first, second) : NULL;
}
