#include "partition/parquet/nested.h"

#include "udaf/base/budget.h"
#include "udaf/base/memory.h"

// A leaf decodes ahead until it has a whole row, and one of these.
#define AHEAD_ENTRIES (4 * (size_t)BATCH_ROWS)
#define AHEAD_BYTES MIB

typedef struct {
    rf_int128 bits; // of the value
    uint32_t repetition, definition;
} leaf_entry;

// ---- Matching the file's fields to the table's ----

static void release_leaf(void *data) {
    leaf_reader *leaf = data;
    chunk_release(&leaf->chunk);
    bytes_release(&leaf->entries);
    arena_release(&leaf->texts);
}

static rf_status add_leaf(field_reader *reader, const parquet_field *field, const rf_type *type,
                          const chunk_reader *model, rf_arena *arena, rf_error *error) {
    if (field->obstacle)
        return error_set(error, "%s", field->obstacle);
    leaf_reader *leaf = &reader->leaves[reader->leaf_count++];
    leaf->chunk = *model;
    leaf->chunk.reading.leaf = field;
    leaf->chunk.reading.type = type;
    arena_defer(arena, release_leaf, leaf);
    return RF_OK;
}

static bool can_read_as(rf_arena *arena, const rf_type *stored, const rf_type *wanted) {
    if (type_is_nested(stored) || wanted->kind == RF_NULL)
        return stored->kind == wanted->kind;
    return widest_type(arena, stored, wanted);
}

// `reader` has its field, type and first leaf. `end` is that of the field's leaves.
static rf_status match(field_reader *reader, const leaf_reader *end, const chunk_reader *model,
                       rf_arena *arena, rf_error *error) {
    const parquet_field *field = reader->field;
    const rf_type *type = reader->type;
    if (reader->leaves == end)
        return error_set(error, "two fields of a struct have the name %s", field->name);
    if (!can_read_as(arena, field->type, type)) {
        error_set(error, "it is %s in this file, and %s in the table",
                  type_name(arena, field->type), type_name(arena, type));
        return error_hint(error, "read the files that differ apart, and join them with CAST and "
                                 "UNION ALL");
    }
    if (!type_is_nested(field->type))
        return add_leaf(reader, field, type, model, arena, error);
    reader->children = ARENA_ARRAY(arena, field_reader, type->child_count);
    for (size_t i = 0; i < type->child_count; i++) {
        size_t index =
            type->kind == RF_STRUCT ? struct_field_named(field->type, type->field_names[i], i) : i;
        if (index == SIZE_MAX)
            continue;
        field_reader *child = &reader->children[i];
        *child = (field_reader){&field->children[index], type->children[i],
                                .leaves = reader->leaves + reader->leaf_count};
        RF_TRY(match(child, end, model, arena, error));
        reader->leaf_count += child->leaf_count;
    }
    reader->has_stand_in = reader->leaf_count == 0;
    while (type_is_nested(field->type))
        field = field->children;
    return reader->has_stand_in ? add_leaf(reader, field, field->type, model, arena, error) : RF_OK;
}

rf_status field_reader_init(field_reader *reader, const parquet_field *field, const rf_type *type,
                            const chunk_reader *model, rf_arena *arena, rf_error *error) {
    *reader =
        (field_reader){field, type, .leaves = ARENA_ARRAY(arena, leaf_reader, field->leaf_count)};
    return match(reader, reader->leaves + field->leaf_count, model, arena, error);
}

// ---- Decoding ahead ----

static leaf_entry *entries_of(const leaf_reader *leaf) { return (leaf_entry *)leaf->entries.data; }
static size_t entry_count(const leaf_reader *leaf) {
    return leaf->entries.size / sizeof(leaf_entry);
}

static void keep_text(leaf_reader *leaf, leaf_entry *entry) {
    const value_reading *reading = &leaf->chunk.reading;
    if (reading->type->kind == RF_STRING && entry->definition == reading->leaf->definition) {
        rf_value value = {.decimal = entry->bits};
        value.text.data = arena_copy(&leaf->texts, value.text.data, value.text.length);
        entry->bits = value.decimal;
    }
}

static rf_status refuse_memory(rf_error *error) {
    error_set(error, "out of memory: a row's nested value is too large");
    return error_hint(error, "raise --memory, now %zu MiB", memory_limit() / MIB);
}

static size_t text_bytes(const column_values *values, size_t count) {
    size_t size = 0;
    for (size_t i = 0; !values->codes && values->vector.type->kind == RF_STRING && i < count; i++)
        size += ((const rf_text *)values->vector.values)[i].length;
    return size;
}

static rf_status decode_entries(leaf_reader *leaf, rf_arena *scratch, rf_error *error) {
    size_t count = MIN(leaf->chunk.left, BATCH_ROWS), before = entry_count(leaf);
    uint32_t repetitions[BATCH_ROWS + RUN_GROUP], definitions[BATCH_ROWS + RUN_GROUP];
    column_values values;
    arena_reset(scratch);
    RF_TRY(chunk_read(&leaf->chunk, count, scratch, (uint32_t *[]){repetitions, definitions},
                      &values, error));
    if (budget_is_overrun(leaf->entries.size + text_bytes(&values, count)))
        return refuse_memory(error);
    if (!bytes_try_reserve(&leaf->entries, count * sizeof(leaf_entry)))
        return memory_refused(error);
    leaf_entry *entries = bytes_extend(&leaf->entries, count * sizeof *entries);
    for (size_t i = 0; i < count; i++) {
        rf_value value = vector_get(&values.vector, values.codes ? values.codes[i] : i);
        entries[i] = (leaf_entry){value.decimal, repetitions[i], definitions[i]};
        if (!values.codes) // a dictionary lasts for the whole row group
            keep_text(leaf, &entries[i]);
        leaf->whole_rows += repetitions[i] == 0 && before + i > 0;
    }
    if (leaf->whole_rows == 0 && before + count > MAX_ROW_VALUES)
        return error_set(error, "a row has more than the limit of 4,194,304 values in it");
    return RF_OK;
}

// What is left is the start of a row.
static rf_status refill(leaf_reader *leaf, rf_error *error) {
    rf_arena scratch = leaf->texts;
    leaf->texts = (rf_arena){0};
    bytes_drop_front(&leaf->entries, leaf->next * sizeof(leaf_entry));
    leaf->next = 0;
    for (size_t i = 0; i < entry_count(leaf); i++)
        keep_text(leaf, &entries_of(leaf)[i]);
    rf_status status = RF_OK;
    while (status == RF_OK && (leaf->whole_rows == 0 || (entry_count(leaf) < AHEAD_ENTRIES &&
                                                         arena_used(&leaf->texts) < AHEAD_BYTES))) {
        status = chunk_advance(&leaf->chunk, error);
        if (leaf->chunk.left == 0) {
            leaf->whole_rows += entry_count(leaf) > 0;
            break;
        }
        if (status == RF_OK)
            status = decode_entries(leaf, &scratch, error);
    }
    arena_release(&scratch);
    return status;
}

rf_status nested_advance(field_reader *reader, size_t *count, rf_error *error) {
    for (leaf_reader *leaf = reader->leaves; leaf < reader->leaves + reader->leaf_count; leaf++) {
        if (leaf->whole_rows == 0)
            RF_TRY(refill(leaf, error));
        *count = MIN(*count, leaf->whole_rows);
    }
    return RF_OK;
}

// ---- Assembly ----

// Takes one entry of each leaf.
static bool pass_entry(const field_reader *reader, uint32_t repetition) {
    for (leaf_reader *leaf = reader->leaves; leaf < reader->leaves + reader->leaf_count; leaf++)
        if (leaf->next == entry_count(leaf) ||
            entries_of(leaf)[leaf->next++].repetition != repetition)
            return false;
    return true;
}

// Passes over a struct whose only leaf may repeat.
static void pass_stand_in(const field_reader *reader) {
    leaf_reader *leaf = reader->leaves;
    while (leaf->next < entry_count(leaf) &&
           entries_of(leaf)[leaf->next].repetition > reader->field->repetition)
        leaf->next++;
}

static size_t count_items(const leaf_reader *leaf, uint32_t repetition) {
    const leaf_entry *entries = entries_of(leaf);
    size_t count = 1;
    for (size_t i = leaf->next + 1; i < entry_count(leaf) && entries[i].repetition >= repetition;
         i++)
        count += entries[i].repetition == repetition;
    return count;
}

// `repetition` is the level that the value's first entries must have. False if the leaves disagree,
// or memory runs out.
static bool assemble(const field_reader *reader, uint32_t repetition, rf_arena *arena,
                     rf_value *value) {
    const parquet_field *field = reader->field;
    *value = NULL_VALUE;
    if (!field)
        return true;
    if (reader->leaves->next == entry_count(reader->leaves))
        return false;
    const leaf_entry *first = &entries_of(reader->leaves)[reader->leaves->next];
    rf_kind kind = field->type->kind;
    value->is_null = first->definition < field->definition;
    if (!type_is_nested(field->type))
        value->decimal = first->bits;
    if (value->is_null || !type_is_nested(field->type) ||
        (kind != RF_STRUCT && first->definition == field->definition))
        return pass_entry(reader, repetition);
    size_t width = reader->type->child_count;
    size_t count = width * (kind == RF_STRUCT ? 1 : count_items(reader->leaves, field->repetition));
    rf_value *items = arena_allocate(arena, count * sizeof *items);
    value->items = (rf_items){items, count};
    for (size_t i = 0; i < count; i += width)
        for (size_t j = 0; j < width; j++)
            if (!assemble(&reader->children[j], i ? field->repetition : repetition, arena,
                          &items[i + j]) ||
                (kind == RF_MAP && items[i].is_null) ||
                (i / width % BATCH_ROWS == BATCH_ROWS - 1 && budget_is_overrun(0)))
                return false;
    if (reader->has_stand_in && !pass_entry(reader, repetition))
        return false;
    if (reader->has_stand_in)
        pass_stand_in(reader);
    return true;
}

rf_status nested_read(field_reader *reader, size_t count, rf_arena *arena, rf_vector *vector,
                      rf_error *error) {
    *vector = vector_new_nullable(arena, reader->type, count);
    for (size_t row = 0; row < count; row++) {
        rf_value value;
        if (!assemble(reader, 0, arena, &value))
            return budget_is_overrun(0)
                       ? refuse_memory(error)
                       : parquet_damaged(error, "the levels of a nested value do not fit together");
        rf_put(vector, row, &value);
    }
    vector_drop_unused_nulls(vector, count);
    for (size_t i = 0; i < reader->leaf_count; i++)
        reader->leaves[i].whole_rows -= count;
    return RF_OK;
}
