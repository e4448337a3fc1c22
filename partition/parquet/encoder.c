#include "partition/parquet/encoder.h"

#include "partition/parquet/leaf_writer.h"
#include "partition/parquet/thrift.h"
#include "udaf/base/memory.h"
#include "udaf/base/name_index.h"

#include <strings.h>

// Row groups are what the ranks of a later job share out, so they are kept small.
#define FULL_GROUP_ROWS ((size_t)1 << 18)
#define FULL_GROUP_BYTES (64 * MIB)
enum { MEMORY_SHARE = 8 };

// The names from the root down to a field.
typedef struct field_path {
    const struct field_path *parent;
    const char *name;
    uint32_t depth, definition, repetition;
} field_path;

struct parquet_encoder {
    rf_arena arena;
    const rf_column *columns;
    size_t column_count;
    rf_bytes schema, intervals;
    size_t element_count;
    leaf_writer *leaves;
    const field_path **paths;
    size_t leaf_count, path_count, rows;
    page_packer packer;
};

rf_status parquet_codec_named(const char *name, page_codec *kind, rf_error *error) {
    static const struct {
        const char *name;
        page_codec kind;
    } codecs[] = {{"snappy", CODEC_SNAPPY},    {"zstd", CODEC_ZSTD},   {"gzip", CODEC_GZIP},
                  {"lz4", CODEC_LZ4},          {"lz4_raw", CODEC_LZ4}, {"none", CODEC_NONE},
                  {"uncompressed", CODEC_NONE}};
    for (size_t i = 0; i < COUNT_OF(codecs); i++) {
        *kind = codecs[i].kind;
        if (!name || strcasecmp(name, codecs[i].name) == 0)
            return RF_OK;
    }
    error_set(error, "Parquet cannot be written with the compression '%s'", name);
    return error_hint(error, "use snappy, zstd, gzip, lz4 or none");
}

// ---- The schema ----

static void put_annotation(thrift_writer *element, const rf_type *type) {
    static const struct {
        int converted;
        logical_type logical;
    } annotations[RF_STRUCT + 1] = {
        [RF_NULL] = {-1, LOGICAL_NULL},
        [RF_DECIMAL] = {CONVERTED_DECIMAL, LOGICAL_DECIMAL},
        [RF_STRING] = {CONVERTED_UTF8, LOGICAL_STRING},
        [RF_DATE] = {CONVERTED_DATE, LOGICAL_DATE},
        [RF_TIMESTAMP] = {CONVERTED_TIMESTAMP_MICROS, LOGICAL_TIMESTAMP},
        [RF_ARRAY] = {CONVERTED_LIST, LOGICAL_LIST},
        [RF_MAP] = {CONVERTED_MAP, LOGICAL_MAP}};
    logical_type member = annotations[type->kind].logical;
    if (type->kind == RF_BIGINT && integer_bits(type) < 32)
        thrift_put_number(element, ELEMENT_CONVERTED, THRIFT_I32,
                          CONVERTED_INT_8 + integer_bits(type) / 16);
    if (member == LOGICAL_NONE || type_is_binary(type))
        return;
    if (member != LOGICAL_NULL)
        thrift_put_number(element, ELEMENT_CONVERTED, THRIFT_I32,
                          annotations[type->kind].converted);
    if (member == LOGICAL_DECIMAL) {
        thrift_put_number(element, ELEMENT_SCALE, THRIFT_I32, type->scale);
        thrift_put_number(element, ELEMENT_PRECISION, THRIFT_I32, type->precision);
    }
    thrift_writer logical = thrift_begin(element, ELEMENT_LOGICAL);
    thrift_writer details = thrift_begin(&logical, (int)member);
    if (member == LOGICAL_DECIMAL) {
        thrift_put_number(&details, DECIMAL_SCALE, THRIFT_I32, type->scale);
        thrift_put_number(&details, DECIMAL_PRECISION, THRIFT_I32, type->precision);
    } else if (member == LOGICAL_TIMESTAMP) {
        thrift_put_boolean(&details, TIME_IS_UTC, false);
        thrift_put_choice(&details, TIME_UNIT, UNIT_MICROS);
    }
    thrift_end(&details);
    thrift_end(&logical);
}

// `type` is NULL for the root, and for a group that only wraps items.
static const field_path *add_element(parquet_encoder *self, const field_path *parent,
                                     const char *name, int repetition, const rf_type *type,
                                     size_t child_count) {
    field_path *path = ARENA_NEW(&self->arena, field_path);
    if (parent)
        *path = (field_path){parent, name, parent->depth + 1,
                             parent->definition + (repetition != REQUIRED),
                             parent->repetition + (repetition == REPEATED)};
    thrift_writer element = {.out = &self->schema};
    if (type && !type_is_nested(type)) {
        leaf_writer leaf = leaf_writer_of(type, path->definition, path->repetition);
        ARENA_APPEND(&self->arena, self->leaves, self->leaf_count, leaf);
        ARENA_APPEND(&self->arena, self->paths, self->path_count, path);
        bytes_append_char(&self->intervals, type->kind == RF_MONTHS     ? 'm'
                                            : type->kind == RF_DURATION ? 'u'
                                                                        : '-');
        thrift_put_number(&element, ELEMENT_TYPE, THRIFT_I32, leaf.physical);
        if (leaf.physical == PHYSICAL_FIXED_BYTES)
            thrift_put_number(&element, ELEMENT_LENGTH, THRIFT_I32, (int64_t)leaf.width);
    }
    if (parent)
        thrift_put_number(&element, ELEMENT_REPETITION, THRIFT_I32, repetition);
    thrift_put_text(&element, ELEMENT_NAME, text_of(name));
    if (child_count > 0)
        thrift_put_number(&element, ELEMENT_CHILDREN, THRIFT_I32, (int64_t)child_count);
    if (type)
        put_annotation(&element, type);
    thrift_end(&element);
    self->element_count++;
    return path;
}

static rf_status add_field(parquet_encoder *self, const field_path *parent, const char *name,
                           int repetition, const rf_type *type, rf_error *error);

// Other readers find fields by their names.
static rf_status add_struct_fields(parquet_encoder *self, const field_path *path,
                                   const rf_type *type, rf_error *error) {
    name_index names = {0};
    if (type->child_count == 0)
        return error_set(error, "Parquet cannot hold a struct without fields");
    for (size_t i = 0; i < type->child_count; i++) {
        const char *name = type->field_names[i];
        if (name_add_exact(&names, &self->arena, text_of(name)) < i) {
            error_set(error, "Parquet cannot hold two columns with the name %s", name);
            return error_hint(error, "rename one with AS");
        }
        RF_TRY(add_field(self, path, name, OPTIONAL, type->children[i], error));
    }
    return RF_OK;
}

static rf_status add_field(parquet_encoder *self, const field_path *parent, const char *name,
                           int repetition, const rf_type *type, rf_error *error) {
    if (parent->depth >= MAX_NESTING || self->element_count + 2 > MAX_SCHEMA_FIELDS)
        return error_set(error,
                         "the result's types are past Parquet's limit of %d levels or "
                         "131,072 fields",
                         MAX_NESTING);
    bool is_map = type->kind == RF_MAP;
    if (repetition == REQUIRED && type->kind == RF_NULL) // the key of a map that is always empty
        type = type_of(RF_STRING);
    if (!is_map && type->kind != RF_ARRAY) {
        const field_path *path =
            add_element(self, parent, name, repetition, type, type->child_count);
        return type->kind == RF_STRUCT ? add_struct_fields(self, path, type, error) : RF_OK;
    }
    const field_path *items =
        add_element(self, add_element(self, parent, name, repetition, type, 1),
                    is_map ? "key_value" : "list", REPEATED, NULL, type->child_count);
    if (is_map)
        RF_TRY(add_field(self, items, "key", REQUIRED, type->children[0], error));
    return add_field(self, items, is_map ? "value" : "element", OPTIONAL, type->children[is_map],
                     error);
}

rf_status parquet_encoder_new(const rf_column *columns, size_t count, page_codec kind,
                              parquet_encoder **encoder, rf_error *error) {
    parquet_encoder *self = NEW(parquet_encoder);
    *self = (parquet_encoder){.columns = columns, .column_count = count, .packer.codec = kind};
    rf_status status =
        add_struct_fields(self, add_element(self, NULL, "schema", REQUIRED, NULL, count),
                          type_struct(&self->arena, columns, count), error);
    *encoder = status == RF_OK ? self : NULL;
    if (status != RF_OK)
        parquet_encoder_free(self);
    return status;
}

void parquet_encoder_free(parquet_encoder *self) {
    if (!self)
        return;
    for (size_t i = 0; i < self->leaf_count; i++)
        leaf_writer_release(&self->leaves[i]);
    codecs_release(&self->packer.codecs);
    bytes_release(&self->packer.page);
    bytes_release(&self->packer.stored);
    bytes_release(&self->packer.codes);
    bytes_release(&self->schema);
    bytes_release(&self->intervals);
    arena_release(&self->arena);
    memory_free(self);
}

// ---- Rows ----

// What a value's first entries get, and how many collections are around it.
typedef struct {
    uint32_t repetition, definition, depth;
} entry_levels;

// These return the leaf after the type's last.
static leaf_writer *add_absent(leaf_writer *leaf, const rf_type *type, entry_levels levels) {
    if (!type_is_nested(type))
        leaf_add_entry(leaf++, levels.repetition, levels.definition, &NULL_VALUE);
    for (size_t i = 0; i < type->child_count; i++)
        leaf = add_absent(leaf, type->children[i], levels);
    return leaf;
}

static leaf_writer *add_nested(leaf_writer *first, const rf_type *type, const rf_value *value,
                               bool is_optional, entry_levels levels) {
    if (value->is_null || type->kind == RF_NULL)
        return add_absent(first, type, levels);
    levels.definition += is_optional;
    if (!type_is_nested(type)) {
        leaf_add_entry(first, levels.repetition, levels.definition, value);
        return first + 1;
    }
    if (value->items.count == 0)
        return add_absent(first, type, levels);
    levels.definition += type->kind != RF_STRUCT;
    levels.depth += type->kind != RF_STRUCT;
    leaf_writer *leaf = first;
    for (size_t i = 0; i < value->items.count; i += type->child_count) {
        leaf = first;
        for (size_t j = 0; j < type->child_count; j++)
            leaf = add_nested(leaf, type->children[j], &value->items.values[i + j],
                              type->kind != RF_MAP || j > 0, levels);
        levels.repetition = levels.depth;
    }
    return leaf;
}

rf_status parquet_add_rows(parquet_encoder *self, const rf_batch *rows, rf_error *error) {
    leaf_writer *first = self->leaves;
    for (size_t i = 0; i < self->column_count && rows->count > 0; i++) {
        const rf_type *type = self->columns[i].type;
        leaf_writer *end = first + 1;
        if (!type_is_nested(type))
            leaf_add_vector(first, &rows->columns[i], rows->count);
        for (size_t row = 0; type_is_nested(type) && row < rows->count; row++) {
            rf_value value = vector_get(&rows->columns[i], row);
            end = add_nested(first, type, &value, true, (entry_levels){0});
        }
        for (; first < end; first++)
            RF_TRY(leaf_offer_page_end(first, &self->packer, error));
    }
    self->rows += rows->count;
    return RF_OK;
}

bool parquet_group_is_full(const parquet_encoder *self) {
    size_t size = 0;
    for (size_t i = 0; i < self->leaf_count; i++)
        size += leaf_held_bytes(&self->leaves[i]);
    return self->rows >= FULL_GROUP_ROWS ||
           size >= MIN(FULL_GROUP_BYTES, memory_limit() / MEMORY_SHARE);
}

rf_status parquet_end_group(parquet_encoder *self, rf_bytes *out, rf_bytes *summaries,
                            rf_error *error) {
    if (self->rows == 0)
        return RF_OK;
    bytes_write_u64(summaries, self->rows);
    self->rows = 0;
    for (size_t i = 0; i < self->leaf_count; i++)
        RF_TRY(leaf_end_chunk(&self->leaves[i], &self->packer, out, summaries, error));
    return RF_OK;
}

// ---- The footer ----

static void put_path(thrift_writer *column, const field_path *path) {
    if (path->depth > 1)
        put_path(column, path->parent);
    thrift_put_text(column, 0, text_of(path->name));
}

static void put_statistics(thrift_writer *column, const leaf_writer *leaf,
                           const chunk_summary *summary, rf_cursor *bounds) {
    rf_text least = cursor_text(bounds), greatest = cursor_text(bounds);
    thrift_writer statistics = thrift_begin(column, COLUMN_STATISTICS);
    thrift_put_number(&statistics, STATISTICS_NULLS, THRIFT_I64, (int64_t)summary->nulls);
    if (summary->has_bounds) {
        thrift_put_text(&statistics, STATISTICS_MAX, greatest);
        thrift_put_text(&statistics, STATISTICS_MIN, least);
    }
    if (leaf->physical == PHYSICAL_DOUBLE)
        thrift_put_number(&statistics, STATISTICS_NANS, THRIFT_I64, (int64_t)summary->nans);
    thrift_end(&statistics);
}

static chunk_summary put_chunk(const parquet_encoder *self, size_t index, uint64_t offset,
                               rf_cursor *summaries, rf_bytes *out) {
    const leaf_writer *leaf = &self->leaves[index];
    chunk_summary summary;
    cursor_read(summaries, &summary, sizeof summary);
    bool has_dictionary = summary.dictionary_stored_size > 0;
    thrift_writer chunk = {.out = out};
    thrift_put_number(&chunk, CHUNK_OFFSET, THRIFT_I64, 0);
    thrift_writer column = thrift_begin(&chunk, CHUNK_COLUMN);
    thrift_put_number(&column, COLUMN_TYPE, THRIFT_I32, leaf->physical);
    thrift_put_list(&column, COLUMN_ENCODINGS, THRIFT_I32, 2 + has_dictionary);
    thrift_put_number(&column, 0, THRIFT_I32, ENCODING_PLAIN);
    thrift_put_number(&column, 0, THRIFT_I32, ENCODING_RLE);
    if (has_dictionary)
        thrift_put_number(&column, 0, THRIFT_I32, ENCODING_RLE_DICTIONARY);
    thrift_put_list(&column, COLUMN_PATH, THRIFT_BINARY, self->paths[index]->depth);
    put_path(&column, self->paths[index]);
    thrift_put_number(&column, COLUMN_CODEC, THRIFT_I32, self->packer.codec);
    thrift_put_number(&column, COLUMN_VALUES, THRIFT_I64, (int64_t)summary.entries);
    thrift_put_number(&column, COLUMN_BYTES, THRIFT_I64, (int64_t)summary.size);
    thrift_put_number(&column, COLUMN_STORED_BYTES, THRIFT_I64, (int64_t)summary.stored_size);
    thrift_put_number(&column, COLUMN_DATA_OFFSET, THRIFT_I64,
                      (int64_t)(offset + summary.dictionary_stored_size));
    if (has_dictionary)
        thrift_put_number(&column, COLUMN_DICTIONARY_OFFSET, THRIFT_I64, (int64_t)offset);
    put_statistics(&column, leaf, &summary, summaries);
    thrift_end(&column);
    thrift_end(&chunk);
    return summary;
}

// Returns its rows, and moves `offset` past it.
static uint64_t put_group(const parquet_encoder *self, uint64_t *offset, rf_cursor *summaries,
                          rf_bytes *out) {
    uint64_t rows = cursor_u64(summaries), start = *offset, size = 0;
    thrift_writer group = {.out = out};
    thrift_put_list(&group, GROUP_CHUNKS, THRIFT_STRUCT, self->leaf_count);
    for (size_t i = 0; i < self->leaf_count; i++) {
        chunk_summary summary = put_chunk(self, i, *offset, summaries, out);
        *offset += summary.stored_size;
        size += summary.size;
    }
    thrift_put_number(&group, GROUP_BYTES, THRIFT_I64, (int64_t)size);
    thrift_put_number(&group, GROUP_ROWS, THRIFT_I64, (int64_t)rows);
    thrift_put_number(&group, GROUP_OFFSET, THRIFT_I64, (int64_t)start);
    thrift_put_number(&group, GROUP_STORED_BYTES, THRIFT_I64, (int64_t)(*offset - start));
    thrift_end(&group);
    return rows;
}

static void put_intervals(const parquet_encoder *self, thrift_writer *file) {
    rf_text marks = bytes_text(&self->intervals);
    if (!memchr(marks.data, 'm', marks.length) && !memchr(marks.data, 'u', marks.length))
        return;
    thrift_put_list(file, FILE_PROPERTIES, THRIFT_STRUCT, 1);
    thrift_writer pair = thrift_begin(file, 0);
    thrift_put_text(&pair, PROPERTY_KEY, text_of(INTERVALS_KEY));
    thrift_put_text(&pair, PROPERTY_VALUE, marks);
    thrift_end(&pair);
}

rf_status parquet_write_footer(const parquet_encoder *self, rf_text summaries, rf_bytes *out,
                               rf_error *error) {
    rf_bytes groups = {0};
    uint64_t offset = MAGIC_BYTES, rows = 0;
    size_t group_count = 0, start = out->size;
    for (rf_cursor in = cursor_over(summaries); in.left > 0; group_count++)
        rows += put_group(self, &offset, &in, &groups);
    thrift_writer file = {.out = out};
    thrift_put_number(&file, FILE_VERSION, THRIFT_I32, 1);
    thrift_put_list(&file, FILE_SCHEMA, THRIFT_STRUCT, self->element_count);
    bytes_append(out, self->schema.data, self->schema.size);
    thrift_put_number(&file, FILE_ROWS, THRIFT_I64, (int64_t)rows);
    thrift_put_list(&file, FILE_GROUPS, THRIFT_STRUCT, group_count);
    bytes_append(out, groups.data, groups.size);
    bytes_release(&groups);
    put_intervals(self, &file);
    thrift_put_text(&file, FILE_WRITER, text_of("rankfold version " RANKFOLD_VERSION));
    thrift_put_list(&file, FILE_COLUMN_ORDERS, THRIFT_STRUCT, self->leaf_count);
    for (size_t i = 0; i < self->leaf_count; i++)
        thrift_put_choice(&file, 0, ORDER_BY_TYPE);
    thrift_end(&file);
    if (out->size - start > MAX_FOOTER_BYTES) {
        error_set(error, "the Parquet footer would be larger than the limit of 128 MiB");
        return error_hint(error, "give the job more memory, which makes its row groups fewer");
    }
    bytes_append(out, &(uint32_t){out->size - start}, LENGTH_BYTES);
    bytes_append_string(out, PARQUET_MAGIC);
    return RF_OK;
}
