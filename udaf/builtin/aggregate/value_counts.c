// Aggregates that count each distinct value: collect_set and mode.
#include "udaf/builtin/aggregate/aggregate.h"
#include "udaf/builtin/aggregate/packed.h"
#include "udaf/function/host.h"
#include "udaf/text/utf8.h"

typedef struct {
    uint64_t count;
    uint32_t hash, length;
    char packed[]; // padded to a whole word
} counted_value;

typedef struct {
    rf_list words;   // the entries, in the order first seen
    uint32_t *slots; // a hash table of each entry's place in `words`, plus 1; made when needed
    uint32_t slot_count, distinct;
} value_counts;

enum { WORD = sizeof(uint64_t), FEWEST_SLOTS = 8 };

static size_t entry_words(size_t length) {
    return (sizeof(counted_value) + length + WORD - 1) / WORD;
}

static counted_value *entry_at(const value_counts *seen, size_t place) {
    return (counted_value *)((uint64_t *)seen->words.items + place);
}

static size_t place_after(const value_counts *seen, size_t place) {
    return place + entry_words(entry_at(seen, place)->length);
}

static rf_text packed_of(const counted_value *entry) {
    return (rf_text){entry->packed, entry->length};
}

// The slot that holds the value, or the empty one that should.
ALWAYS_INLINE uint32_t *find_slot(const value_counts *seen, rf_text packed, uint32_t hash) {
    for (uint32_t i = hash;; i++) {
        uint32_t *slot = &seen->slots[i & (seen->slot_count - 1)];
        if (*slot == 0)
            return slot;
        const counted_value *entry = entry_at(seen, *slot - 1);
        if (entry->hash == hash && padded_text_equal(packed_of(entry), packed))
            return slot;
    }
}

static rf_status grow_slots(rf_call *call, value_counts *seen) {
    seen->slot_count = MAX(seen->slot_count, FEWEST_SLOTS);
    while (seen->slot_count / 2 <= seen->distinct)
        seen->slot_count *= 2;
    RF_TRY(rf_resize(call, (void **)&seen->slots, seen->slot_count * sizeof(uint32_t)));
    memset(seen->slots, 0, seen->slot_count * sizeof(uint32_t));
    for (size_t place = 0; place < seen->words.count; place = place_after(seen, place)) {
        const counted_value *entry = entry_at(seen, place);
        *find_slot(seen, packed_of(entry), entry->hash) = (uint32_t)place + 1;
    }
    return RF_OK;
}

static rf_status add(rf_call *call, value_counts *seen, rf_text packed, uint32_t hash,
                     uint64_t count) {
    if (seen->slot_count / 2 <= seen->distinct)
        RF_TRY(grow_slots(call, seen));
    uint32_t *slot = find_slot(seen, packed, hash);
    if (*slot == 0) {
        size_t place = seen->words.count, words = entry_words(packed.length);
        if (place + words > UINT32_MAX / WORD)
            return rf_fail(call, "a group's distinct values take more than 4 GiB");
        RF_TRY(call->host->list_reserve(call, &seen->words, words, WORD));
        counted_value *entry = memset(entry_at(seen, place), 0, words * WORD);
        entry->hash = hash;
        entry->length = (uint32_t)packed.length;
        if (packed.length > 0)
            memcpy(entry->packed, packed.data, packed.length);
        seen->words.count += words;
        seen->distinct++;
        *slot = (uint32_t)place + 1;
    }
    entry_at(seen, *slot - 1)->count += count;
    return RF_OK;
}

static rf_status update(rf_call *call, const rf_update_batch *batch) {
    rf_bytes scratch = {0};
    rf_status status = RF_OK;
    for (size_t row = 0; row < batch->count && status == RF_OK; row++) {
        rf_text packed = packed_from_row(batch->arguments, row, true, &scratch);
        uint32_t hash = (uint32_t)packed_hash(packed);
        status = add(call, buffer_for(batch, row), packed, hash, 1);
    }
    bytes_release(&scratch);
    return status;
}

static rf_status merge(rf_call *call, void *into, const void *from) {
    const value_counts *other = from;
    for (size_t place = 0; place < other->words.count; place = place_after(other, place)) {
        const counted_value *entry = entry_at(other, place);
        RF_TRY(add(call, into, packed_of(entry), entry->hash, entry->count));
    }
    return RF_OK;
}

static rf_status serialize(rf_call *call, const void *buffer) {
    const value_counts *seen = buffer;
    RF_TRY(rf_write(call, &seen->distinct, sizeof seen->distinct));
    return rf_write_list(call, &seen->words, WORD);
}

static rf_status deserialize(rf_call *call, void *buffer) {
    value_counts *seen = buffer;
    RF_TRY(rf_read(call, &seen->distinct, sizeof seen->distinct));
    return rf_read_list(call, &seen->words, WORD);
}

static rf_status evaluate_set(rf_call *call, void *buffer, rf_value *result) {
    const value_counts *seen = buffer;
    RF_TRY(call_check_room(call, seen->distinct * sizeof(rf_value) + seen->words.count * WORD));
    rf_value *item = rf_allocate(call, seen->distinct * sizeof(rf_value));
    result->items = (rf_items){item, seen->distinct};
    for (size_t place = 0; place < seen->words.count; place = place_after(seen, place))
        *item++ = packed_result(call, call->argument_types[0], packed_of(entry_at(seen, place)));
    return RF_OK;
}

// The settings say how a value compares with one that it beats in a tie: -1, 1, or 0 for never.
static rf_status bind_mode(rf_call *call, const rf_value *const *constants) {
    for (size_t i = 1; i < call->argument_count; i++)
        if (constants[i]->is_null)
            return rf_fail(call, "its options must be true or false, not NULL");
    int *winning_order = NEW_SETTINGS(call, int);
    if (call->argument_count > 1 && constants[1]->boolean)
        *winning_order = call->argument_count > 2 && constants[2]->boolean ? 1 : -1;
    return RF_OK;
}

static rf_status evaluate_mode(rf_call *call, void *buffer, rf_value *result) {
    const value_counts *seen = buffer;
    if (seen->distinct == 0)
        return give_null(result);
    const int *winning_order = call->settings;
    const counted_value *best = entry_at(seen, 0);
    for (size_t place = 0; place < seen->words.count; place = place_after(seen, place)) {
        const counted_value *entry = entry_at(seen, place);
        if (entry->count > best->count ||
            (*winning_order && entry->count == best->count &&
             (packed_compare(call->result_type, packed_of(entry), packed_of(best)) < 0) ==
                 (*winning_order < 0)))
            best = entry;
    }
    *result = packed_result(call, call->result_type, packed_of(best));
    return RF_OK;
}

#define VALUE_COUNTS(finish)                                                                       \
    .flags = RF_ORDER_SENSITIVE, .buffer_size = sizeof(value_counts), .update = update,            \
    .merge = merge, .evaluate = (finish), .serialize = serialize, .deserialize = deserialize

static const rf_function functions[] = {
    {.name = "collect_set",
     .arguments = "value T",
     .returns = "ARRAY<T>",
     .description = "The distinct values that are not NULL, in the order they first appear.",
     .example = "SELECT collect_set(x) FROM VALUES (2), (1), (NULL), (2) AS t(x) -> [2,1]",
     VALUE_COUNTS(evaluate_set)},
    {.name = "mode",
     .arguments =
         "value T, least_wins OPTIONAL CONSTANT BOOLEAN, reversed OPTIONAL CONSTANT BOOLEAN",
     .returns = "T",
     .description = "The most frequent value.",
     .details = "A tie goes to the value that appears first, or with least_wins to the least, or "
                "with reversed too to the greatest.",
     .example = "SELECT mode(x) FROM VALUES (0), (10), (10) AS t(x) -> 10",
     .bind = bind_mode,
     VALUE_COUNTS(evaluate_mode)},
};

FUNCTION_SET(value_count_functions, "Aggregates", functions);
