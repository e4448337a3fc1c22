// A batch goes through short loops without branches: guess each key's group from its slot, then
// check the guesses. The CPU overlaps their cache misses, and only wrong guesses probe.
#include "runtime/aggregate/group_table.h"

#include "udaf/base/memory.h"

#define TAKEN (UINT32_C(1) << 31)
enum { FIRST_SLOTS = 64, SPARSE_SLOTS = 65536, WIDEST_UNROLLED = 4 };
#define CACHED_BYTES (256 * KIB)

group_table group_table_new(const row_format *format, size_t payload_size) {
    return (group_table){.format = format, .rows.stride = 8 * format->words + payload_size};
}

void group_table_release(group_table *table) {
    memory_free(table->rows.data);
    memory_free(table->slots);
    key_index_release(&table->index);
    key_index_release(&table->number_index);
    arena_release(&table->texts);
    arena_release(&table->scratch);
    *table = (group_table){
        .format = table->format, .rows.stride = table->rows.stride, .is_sparse = table->is_sparse};
}

// One slot past the mask lets a guess look at its slot's neighbour without wrapping.
static size_t slot_bytes(uint32_t mask) { return ((size_t)mask + 2) * sizeof(uint32_t); }

void group_table_clear(group_table *table) {
    if (table->slots)
        memset(table->slots, 0, slot_bytes(table->slot_mask));
    table->rows.count = 0;
    table->rows.has_long_text = false;
    key_index_release(&table->index);
    key_index_release(&table->number_index);
    arena_reset(&table->texts);
}

size_t group_table_size(const group_table *table) {
    return table->row_capacity * table->rows.stride + slot_bytes(table->slot_mask) +
           key_index_size(&table->index) + key_index_size(&table->number_index) + table->texts.size;
}

static uint32_t tag_of(uint32_t hash, uint32_t mask) { return (hash | TAKEN) & ~mask; }

// A table that fits the cache anyway stays sparse, so that nearly every guess is right.
static bool is_crowded(size_t groups, size_t slots) {
    return groups * (slots < SPARSE_SLOTS ? 8 : 2) > slots;
}

// False if `allocate` gives NULL. The table then has no slots until it is next used.
static bool reserve_slots(group_table *table, size_t groups, void *(*allocate)(size_t)) {
    size_t slots = MAX((size_t)table->slot_mask + 1, (size_t)FIRST_SLOTS);
    if (table->slots && !is_crowded(groups, slots))
        return true;
    while (is_crowded(groups, slots))
        slots *= 2;
    uint32_t mask = table->slot_mask = (uint32_t)(slots - 1);
    memory_free(table->slots);
    table->slots = allocate(slot_bytes(mask));
    if (!table->slots)
        return false;
    for (size_t first = 0; first < table->rows.count; first += BATCH_ROWS) {
        packed_rows rows = packed_slice(&table->rows, first, BATCH_ROWS);
        uint64_t hashes[BATCH_ROWS];
        rows_hash(table->format, &rows, table->format->words, hashes);
        for (size_t i = 0; i < rows.count; i++)
            __builtin_prefetch(&table->slots[hashes[i] & mask]);
        for (size_t i = 0; i < rows.count; i++) {
            uint32_t place = hashes[i] & mask;
            while (table->slots[place])
                place = (place + 1) & mask;
            table->slots[place] = tag_of((uint32_t)hashes[i], mask) | (uint32_t)(first + i);
        }
    }
    return true;
}

static bool grow_rows(group_table *table, size_t count, void *(*resize)(void *, size_t)) {
    size_t capacity = MAX(count, table->row_capacity + table->row_capacity / 2);
    char *data = resize(table->rows.data, capacity * table->rows.stride + READ_PADDING);
    if (data) {
        table->rows.data = data;
        table->row_capacity = capacity;
    }
    return data;
}

rf_status group_table_reserve(group_table *table, size_t more, rf_error *error) {
    size_t count = table->rows.count, most = count + more;
    bool has_rows = count * table->rows.stride < CACHED_BYTES || most <= table->row_capacity ||
                    grow_rows(table, most, memory_try_resize);
    if (has_rows && (count < SPARSE_SLOTS || reserve_slots(table, most, memory_try_zeroed)))
        return RF_OK;
    return memory_refused(error);
}

ALWAYS_INLINE bool words_differ(const row_format *format, const uint64_t *a, const uint64_t *b,
                                size_t words, bool has_long_text) {
    uint64_t difference = 0;
    for (size_t word = 0; word < words; word++)
        difference |= word_identity(format, a, word, has_long_text) ^
                      word_identity(format, b, word, has_long_text);
    return difference;
}

// Their words are equal, and so are their lengths, which are at least 16. Most texts take one
// turn of the loop, whose steps stop at the last bytes, so their lengths cause no branch.
ALWAYS_INLINE bool long_texts_differ(const uint64_t *key, uintptr_t key_base,
                                     const uint64_t *stored) {
    typedef uint64_t step __attribute__((vector_size(32), aligned(1), may_alias));
    const char *a = long_text(key, key_base).data, *b = long_text(stored, 0).data;
    size_t length = long_text(key, 0).length, last = length - sizeof(word_pair);
    word_pair difference = *(const word_pair *)(a + last) ^ *(const word_pair *)(b + last);
    if (length < sizeof(step)) {
        difference |= *(const word_pair *)a ^ *(const word_pair *)b;
        return difference[0] | difference[1];
    }
    step wide = {0};
    for (size_t start = 0; start < last; start += 2 * sizeof(step)) {
        size_t first = MIN(start, length - sizeof(step));
        size_t second = MIN(start + sizeof(step), length - sizeof(step));
        wide |= (*(const step *)(a + first) ^ *(const step *)(b + first)) |
                (*(const step *)(a + second) ^ *(const step *)(b + second));
    }
    difference |= (word_pair){wide[0], wide[1]} | (word_pair){wide[2], wide[3]};
    return difference[0] | difference[1];
}

ALWAYS_INLINE bool keys_differ(const row_format *format, const uint64_t *key, uintptr_t key_base,
                               const uint64_t *stored, size_t words, bool has_long_text) {
    if (words_differ(format, key, stored, words, has_long_text))
        return true;
    for (size_t i = 0; has_long_text && i < format->text_count; i++) {
        size_t word = format->text_words[i];
        if (is_long_text(key + word) && long_texts_differ(key + word, key_base, stored + word))
            return true;
    }
    return false;
}

ALWAYS_INLINE void adopt_long_texts(group_table *table, uint64_t *row, uintptr_t base) {
    for (size_t i = 0; i < table->format->text_count; i++) {
        uint64_t *words = row + table->format->text_words[i];
        if (!is_long_text(words))
            continue;
        rf_text text = long_text(words, base);
        char *copy = arena_allocate(&table->texts, text.length);
        for (size_t done = 0; done < text.length; done += sizeof(word_pair))
            *(word_pair *)(copy + done) = *(const word_pair *)(text.data + done);
        words[1] = LONG_TEXT | (uintptr_t)copy;
        table->rows.has_long_text = true;
    }
}

ALWAYS_INLINE uint32_t add_row(group_table *table, const uint64_t *key, uintptr_t key_base,
                               size_t words, bool has_long_text) {
    packed_rows *rows = &table->rows;
    if (UNLIKELY(rows->count == table->row_capacity))
        grow_rows(table, rows->count + 1, memory_resize);
    uint64_t *row = packed_row(rows, rows->count);
    // In whole steps, which run on into the next row or the padding.
    enum { STEP = 32 };
    static const char zeros[STEP];
    for (size_t done = 0; done < 8 * words; done += STEP)
        memcpy((char *)row + done, (const char *)key + done, STEP);
    for (size_t done = 8 * words; done < rows->stride; done += STEP)
        memcpy((char *)row + done, zeros, STEP);
    __builtin_prefetch((char *)row + 8 * CACHE_LINE, 1);
    if (has_long_text)
        adopt_long_texts(table, row, key_base);
    return (uint32_t)rows->count++;
}

ALWAYS_INLINE uint32_t probe(group_table *table, const uint64_t *key, uintptr_t key_base,
                             uint32_t hash, bool inserts, size_t words, bool has_long_text) {
    const uint32_t mask = table->slot_mask, tag = tag_of(hash, mask);
    uint32_t place = hash & mask;
    for (uint32_t slot; (slot = table->slots[place]); place = (place + 1) & mask)
        if ((slot & ~mask) == tag &&
            !keys_differ(table->format, key, key_base, packed_row(&table->rows, slot & mask), words,
                         has_long_text))
            return slot & mask;
    if (!inserts)
        return NO_GROUP;
    uint32_t group = add_row(table, key, key_base, words, has_long_text);
    table->slots[place] = tag | group;
    if (UNLIKELY(is_crowded(table->rows.count, (size_t)mask + 1)))
        reserve_slots(table, table->rows.count, memory_zeroed);
    return group;
}

// Where no slot matches the guess is the last group, which the check then refuses.
ALWAYS_INLINE uint32_t guess_group(const uint32_t *slots, uint32_t mask, uint32_t last_group,
                                   uint32_t hash) {
    const uint32_t *slot = &slots[hash & mask], tag = tag_of(hash, mask);
    return MIN(MIN(slot[0] ^ tag, last_group), slot[1] ^ tag);
}

ALWAYS_INLINE void prefetch_row(const packed_rows *rows, uint32_t group) {
    const char *row = (const char *)packed_row(rows, group);
    __builtin_prefetch(row);
    for (size_t done = CACHE_LINE; done < MIN(rows->stride, 4 * CACHE_LINE); done += CACHE_LINE)
        __builtin_prefetch(row + done, 0, 2);
    __builtin_prefetch(row + rows->stride - 1);
}

static bool fits_cache(const group_table *table) {
    return table->rows.count * table->rows.stride <= CACHED_BYTES;
}

ALWAYS_INLINE void guess_groups(const group_table *table, const row_format *format,
                                const packed_rows keys, uint64_t *restrict hashes,
                                uint32_t *restrict groups, size_t words, bool has_long_text) {
    const uint32_t *slots = table->slots, mask = table->slot_mask;
    const packed_rows rows = table->rows;
    const uint32_t last_group = (uint32_t)MAX(rows.count, 1) - 1;
    const bool is_cached = fits_cache(table), is_narrow = __builtin_constant_p(words);
    if (!is_narrow)
        rows_hash(table->format, &keys, words, hashes);
    for (size_t i = 0; i < keys.count; i++) {
        if (is_narrow)
            hashes[i] = row_hash(format, packed_row(&keys, i), words, has_long_text);
        if (is_cached)
            groups[i] = guess_group(slots, mask, last_group, (uint32_t)hashes[i]);
        else
            __builtin_prefetch(&slots[hashes[i] & mask]);
    }
    for (size_t i = 0; !is_cached && i < keys.count; i++) {
        groups[i] = guess_group(slots, mask, last_group, (uint32_t)hashes[i]);
        prefetch_row(&rows, groups[i]);
    }
}

VECTORISED static void check_long_texts(const group_table *table, const packed_rows *all_keys,
                                        const uint32_t *groups, bool *restrict is_wrong) {
    const packed_rows keys = *all_keys, rows = table->rows;
    for (size_t text = 0; text < table->format->text_count; text++) {
        size_t word = table->format->text_words[text], count = 0;
        uint16_t long_rows[BATCH_ROWS];
        for (size_t i = 0; i < keys.count; i++) {
            long_rows[count] = (uint16_t)i;
            count += is_long_text(packed_row(&keys, i) + word) & !is_wrong[i];
        }
        for (size_t i = 0; table->texts.size > CACHED_BYTES && i < count; i++) {
            rf_text stored = long_text(packed_row(&rows, groups[long_rows[i]]) + word, 0);
            __builtin_prefetch(stored.data);
            __builtin_prefetch(stored.data + stored.length - 1);
        }
        for (size_t i = 0; i < count; i++) {
            size_t row = long_rows[i];
            is_wrong[row] = long_texts_differ(packed_row(&keys, row) + word, keys.text_base,
                                              packed_row(&rows, groups[row]) + word);
        }
    }
}

ALWAYS_INLINE void look_up_with(group_table *table, const packed_rows keys, uint32_t *groups,
                                bool inserts, size_t words, bool has_long_text) {
    uint64_t hashes[BATCH_ROWS];
    bool is_wrong[BATCH_ROWS];
    // A copy that no store can change stays in registers.
    uint64_t ceilings[WIDEST_UNROLLED];
    row_format format = *table->format;
    if (__builtin_constant_p(words))
        format.ceilings = memcpy(ceilings, format.ceilings, words * sizeof *ceilings);
    guess_groups(table, &format, keys, hashes, groups, words, has_long_text);
    const packed_rows rows = table->rows;
    if (rows.count == 0) {
        memset(is_wrong, true, keys.count);
    } else {
        for (size_t i = 0; i < keys.count; i++)
            is_wrong[i] = words_differ(&format, packed_row(&keys, i), packed_row(&rows, groups[i]),
                                       words, has_long_text);
        if (has_long_text)
            check_long_texts(table, &keys, groups, is_wrong);
    }
    const bool *end = is_wrong + keys.count;
    for (const bool *wrong = is_wrong; wrong < end; wrong++) {
        if (!*wrong && !(wrong = memchr(wrong, true, (size_t)(end - wrong))))
            break;
        size_t i = (size_t)(wrong - is_wrong);
        groups[i] = probe(table, packed_row(&keys, i), keys.text_base, (uint32_t)hashes[i], inserts,
                          words, has_long_text);
    }
}

// The common key widths get loops of their own, unrolled by the compiler.
ALWAYS_INLINE void look_up_by_width(group_table *table, const packed_rows *keys, uint32_t *groups,
                                    bool inserts, bool has_long_text) {
    size_t words = table->format->words;
    if (words == 2)
        look_up_with(table, *keys, groups, inserts, 2, has_long_text);
    else if (words == 3 && !has_long_text)
        look_up_with(table, *keys, groups, inserts, 3, has_long_text);
    else if (words == WIDEST_UNROLLED)
        look_up_with(table, *keys, groups, inserts, WIDEST_UNROLLED, has_long_text);
    else
        look_up_with(table, *keys, groups, inserts, words, has_long_text);
}

// Where nearly all keys are new, a guess would only be wrong.
FUSED static void insert_new_keys(group_table *table, const packed_rows keys, uint32_t *groups) {
    enum { AHEAD = 8 };
    uint64_t hashes[BATCH_ROWS + AHEAD];
    size_t words = table->format->words;
    rows_hash(table->format, &keys, words, hashes);
    memset(hashes + keys.count, 0, AHEAD * sizeof *hashes);
    for (size_t i = 0; i < keys.count; i++) {
        __builtin_prefetch(&table->slots[hashes[i + AHEAD] & table->slot_mask]);
        groups[i] = probe(table, packed_row(&keys, i), keys.text_base, (uint32_t)hashes[i], true,
                          words, keys.has_long_text);
    }
}

FUSED static void look_up(group_table *table, const packed_rows *keys, uint32_t *groups,
                          bool inserts) {
    reserve_slots(table, table->rows.count, memory_zeroed);
    size_t known = table->rows.count;
    if (inserts && table->expects_new_keys)
        insert_new_keys(table, *keys, groups);
    else if (keys->has_long_text)
        look_up_by_width(table, keys, groups, inserts, true);
    else
        look_up_by_width(table, keys, groups, inserts, false);
    table->expects_new_keys = table->rows.count - known > keys->count / 4 * 3;
}

// A slice at a time, so that its packed keys stay in the first-level cache.
static void pack_and_look_up(group_table *table, const rf_vector *keys, size_t count,
                             uint32_t *groups, bool inserts) {
    enum { SLICE_ROWS = 256 };
    const row_format *format = table->format;
    rf_vector *columns = arena_allocate(&table->scratch, format->column_count * sizeof *columns);
    char *room = arena_allocate(&table->scratch, MIN(count, SLICE_ROWS) * 8 * format->words);
    for (size_t first = 0; first < count; first += SLICE_ROWS) {
        packed_rows packed = {
            .data = room, .stride = 8 * format->words, .count = MIN(count - first, SLICE_ROWS)};
        for (size_t i = 0; i < format->column_count; i++)
            columns[i] = vector_from(&keys[i], first);
        pack_rows(format, columns, &table->scratch, &packed);
        look_up(table, &packed, groups + first, inserts);
    }
}

// Keys that the index does not know yet go through the hash table.
VECTORISED static void look_up_indexed(group_table *table, uint32_t *entries, const rf_vector *keys,
                                       size_t count, const uint32_t *places, uint32_t *groups,
                                       bool inserts) {
    enum { STEP = 8 };
    const packed_rows rows = table->rows;
    uint32_t any_unknown = 0;
    size_t row = 0;
    for (; row + STEP <= count; row += STEP) {
        // Where the keys go on, if they lie in an array that is longer than a batch.
        __builtin_prefetch((const int64_t *)keys->values + row + BATCH_ROWS, 0, 2);
        for (size_t i = row; i < row + STEP; i++)
            groups[i] = entries[places[i]];
    }
    for (; row < count; row++)
        groups[row] = entries[places[row]];
    for (size_t i = 0; i < count; i++)
        any_unknown |= --groups[i];
    for (size_t i = 0; rows.count * rows.stride > 4 * CACHED_BYTES && i < count; i++)
        prefetch_row(&rows, groups[i] & ~(uint32_t)((int32_t)groups[i] >> 31));
    if (any_unknown != NO_GROUP)
        return;
    // Only the first row of each new key is looked up. Its entry is marked meanwhile.
    uint32_t unknown[BATCH_ROWS], firsts[BATCH_ROWS], found[BATCH_ROWS];
    size_t unknown_count = 0, first_count = 0;
    firsts[0] = 0;
    for (size_t i = 0; i < count; i++) {
        unknown[unknown_count] = (uint32_t)i;
        unknown_count += groups[i] == NO_GROUP;
    }
    for (size_t i = 0; i < unknown_count; i++) {
        firsts[first_count] = unknown[i];
        first_count += entries[places[unknown[i]]] == 0;
        entries[places[unknown[i]]] = 1;
    }
    rf_batch all = {.columns = keys, .column_count = table->format->column_count};
    rf_batch rest = batch_gather(&table->scratch, &all, firsts, first_count);
    pack_and_look_up(table, rest.columns, first_count, found, inserts);
    for (size_t i = 0; i < first_count; i++)
        entries[places[firsts[i]]] = found[i] + 1;
    for (size_t i = 0; i < unknown_count; i++)
        groups[unknown[i]] = entries[places[unknown[i]]] - 1;
}

static void look_up_vectors(group_table *table, const rf_vector *keys, const rf_vector *numbers,
                            size_t count, uint32_t *groups, bool inserts) {
    enum { WORTH_INDEXING = 64 };
    uint32_t places[BATCH_ROWS];
    arena_reset(&table->scratch);
    key_index *index = numbers ? &table->number_index : &table->index;
    if (count >= WORTH_INDEXING && !table->is_sparse &&
        key_index_places(index, numbers ? numbers : keys, table->format->column_count, count,
                         places))
        look_up_indexed(table, index->entries, keys, count, places, groups, inserts);
    else
        pack_and_look_up(table, keys, count, groups, inserts);
}

void group_table_insert(group_table *table, const rf_vector *keys, size_t count, uint32_t *groups) {
    look_up_vectors(table, keys, NULL, count, groups, true);
}

void group_table_insert_numbered(group_table *table, const rf_vector *keys,
                                 const rf_vector *numbers, size_t count, uint32_t *groups) {
    look_up_vectors(table, keys, numbers, count, groups, true);
}

void group_table_insert_packed(group_table *table, const packed_rows *keys, uint32_t *groups) {
    look_up(table, keys, groups, true);
}

void group_table_find(group_table *table, const rf_vector *keys, size_t count, uint32_t *groups) {
    look_up_vectors(table, keys, NULL, count, groups, false);
}
