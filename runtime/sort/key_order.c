// Each key is read as a sequence of words that order as its values do. Rows are sorted by their
// first word, and only those that tie go on to the next, so most of a long key is never read.
#include "runtime/sort/key_order.h"

#include "runtime/sort/radix.h"
#include "udaf/base/memory.h"
#include "udaf/text/chunk.h"
#include "udaf/value/number_rank.h"

#include <endian.h>
#include <stdlib.h>

// A word of text is 7 bytes, then their count, or TEXT_GOES_ON.
enum { TEXT_WORD_BYTES = 7, TEXT_GOES_ON = 8, MAX_WORD_DIGITS = 19, CACHED_ROWS = 16384 };

// ---- Values as words ----

static uint64_t text_word(rf_text text, size_t offset) {
    size_t left = text.length - offset, used = MIN(left, TEXT_WORD_BYTES);
    uint64_t bytes;
    memcpy(&bytes, text.data + offset, sizeof bytes);
    return (be64toh(bytes) & ~(UINT64_MAX >> 8 * used)) | MIN(left, TEXT_GOES_ON);
}

// False unless the text is all digits, and few enough.
static bool digits_word(rf_text text, uint64_t *word) {
    *word = 0;
    for (size_t i = 0; i < text.length; i++) {
        unsigned digit = (unsigned char)text.data[i] - (unsigned)'0';
        if (digit > 9 || i == MAX_WORD_DIGITS)
            return false;
        *word = *word * 10 + digit;
    }
    return true;
}

// A word of a value that is not NULL. False if the value has no form in words. The first is at
// `depth` 0, and the depth of a text's word counts its bytes.
ALWAYS_INLINE bool value_word(rf_type type, const void *values, size_t row, size_t depth,
                              uint64_t *word) {
    if (type.kind == RF_STRING) {
        rf_text text = ((const rf_text *)values)[row];
        if (type.orders_as_number && depth == 0)
            return digits_word(text, word);
        *word = text_word(text, depth - type.orders_as_number);
    } else if (type.kind == RF_DOUBLE) {
        *word = rank_of_double(double_canonical(((const double *)values)[row]));
    } else if (type.kind == RF_DECIMAL) {
        rf_int128 value = ((const rf_int128 *)values)[row];
        *word = depth == 0 ? (uint64_t)(value >> 64) ^ SIGN_BIT : (uint64_t)value;
    } else if (type.kind == RF_BOOLEAN) {
        *word = ((const uint8_t *)values)[row];
    } else if (type.kind < RF_ARRAY) {
        *word = ((const uint64_t *)values)[row] ^ SIGN_BIT;
    }
    return type.kind < RF_ARRAY;
}

// 0 after the last word.
static uint32_t next_depth(const rf_type *type, uint32_t depth, uint64_t word) {
    if (type->kind != RF_STRING || (type->orders_as_number && depth == 0))
        return depth == 0 && (type->kind == RF_DECIMAL || type->kind == RF_STRING);
    return (word & 0xff) == TEXT_GOES_ON ? depth + TEXT_WORD_BYTES : 0;
}

static uint64_t direction_of(const sort_key *key) { return key->descending ? UINT64_MAX : 0; }

// For values that are not NULL. Most are told apart by their first words.
static int cells_compare(const rf_vector *a, size_t a_row, const rf_vector *b, size_t b_row) {
    uint64_t left_word = 0, right_word = 0;
    if (value_word(*a->type, a->values, a_row, 0, &left_word) &&
        value_word(*a->type, b->values, b_row, 0, &right_word) &&
        (left_word != right_word || next_depth(a->type, 0, left_word) == 0))
        return COMPARE(left_word, right_word);
    rf_value left = vector_get(a, a_row), right = vector_get(b, b_row);
    return value_compare(a->type, &left, &right);
}

int rows_compare(const plan_sort *order, const rf_batch *a, size_t a_row, const rf_batch *b,
                 size_t b_row) {
    for (const sort_key *key = order->keys; key < order->keys + order->key_count; key++) {
        const rf_vector *left = &a->columns[key->column], *right = &b->columns[key->column];
        bool is_null = vector_is_null(left, a_row);
        if (is_null != vector_is_null(right, b_row))
            return is_null == key->nulls_first ? -1 : 1;
        int result = is_null ? 0 : cells_compare(left, a_row, right, b_row);
        if (result != 0)
            return (result < 0) != key->descending ? -1 : 1;
    }
    return 0;
}

size_t rows_before(const plan_sort *order, const rf_batch *rows, const rf_batch *bound,
                   size_t bound_row, uint32_t *listed) {
    const rf_vector column = rows->columns[order->keys[0].column];
    const rf_vector *limit = &bound->columns[order->keys[0].column];
    const rf_type type = *column.type;
    uint64_t direction = direction_of(order->keys), limit_word = 0, word = 0;
    bool has_word = !vector_is_null(limit, bound_row) &&
                    value_word(type, limit->values, bound_row, 0, &limit_word);
    size_t count = 0;
    for (size_t row = 0; row < rows->count; row++) {
        listed[count] = (uint32_t)row;
        if (has_word && !vector_is_null(&column, row) &&
            value_word(type, column.values, row, 0, &word) && word != limit_word)
            count += (word ^ direction) < (limit_word ^ direction);
        else
            count += rows_compare(order, rows, row, bound, bound_row) < 0;
    }
    return count;
}

static uint64_t word_after(rf_text text, rf_text start) {
    int order = memcmp(text.data, start.data, MIN(text.length, start.length));
    if (order == 0 && text.length >= start.length)
        return text_word(text, start.length);
    return order > 0 ? UINT64_MAX : 0;
}

// Those of NULLs mean nothing.
static void first_words_of(const rf_vector column, size_t count, rf_text shared,
                           uint64_t *restrict words) {
    const rf_type type = *column.type;
    if (type.orders_as_number || type_is_nested(&type)) {
        memset(words, 0, count * sizeof *words);
    } else if (type.kind == RF_STRING) {
        const rf_text *texts = column.values;
        for (size_t row = 0; row < count; row++)
            words[row] = vector_is_null(&column, row) ? 0
                         : shared.length > 0          ? word_after(texts[row], shared)
                                                      : text_word(texts[row], 0);
    } else if (type.kind == RF_DECIMAL) { // whose upper word would seldom differ
        const rf_int128 *values = column.values;
        for (size_t row = 0; row < count; row++)
            words[row] = (uint64_t)MIN(MAX(values[row], INT64_MIN), INT64_MAX) ^ SIGN_BIT;
    } else {
        for (size_t row = 0; row < count; row++)
            value_word(type, column.values, row, 0, &words[row]);
    }
}

void rows_first_words(const plan_sort *order, const rf_batch *rows, size_t first, size_t count,
                      rf_text shared, uint64_t *words) {
    if (order->key_count == 0) {
        memset(words, 0, count * sizeof *words);
        return;
    }
    const rf_vector column = vector_from(&rows->columns[order->keys[0].column], first);
    const uint64_t direction = direction_of(order->keys);
    const uint64_t null_word = order->keys[0].nulls_first ? 0 : UINT64_MAX;
    first_words_of(column, count, shared, words);
    for (size_t row = 0; direction && row < count; row++)
        words[row] ^= direction;
    for (size_t row = 0; column.nulls && row < count; row++)
        words[row] ^= (words[row] ^ null_word) & -(uint64_t)column.nulls[row];
}

// ---- Sorting ----

// Entries that tie on all before word `depth` of key `key`.
typedef struct {
    uint32_t start, count, key, depth;
} tie;

typedef struct {
    const plan_sort *order;
    const rf_batch *rows;
    sort_entry *entries, *spare;
    rf_bytes ties; // a stack: recursion would go as deep as a text is long
} sorting;

static void add_tie(sorting *self, tie found) {
    if (found.count > 1 && found.key < self->order->key_count)
        bytes_append(&self->ties, &found, sizeof found);
}

// Moves the NULLs to their end, as a tie of their own, and returns the rest.
static tie set_nulls_aside(sorting *self, tie range, const uint8_t *nulls, bool nulls_first) {
    sort_entry *entries = self->entries + range.start;
    uint32_t front = 0, back = 0;
    for (size_t i = 0; i < range.count; i++) {
        bool is_in_front = nulls[entries[i].row] == nulls_first;
        entries[front] = self->spare[back] = entries[i];
        front += is_in_front;
        back += !is_in_front;
    }
    memcpy(entries + front, self->spare, back * sizeof *entries);
    tie first = {range.start, front, range.key + nulls_first, 0};
    tie second = {range.start + front, back, range.key + !nulls_first, 0};
    add_tie(self, nulls_first ? first : second);
    return nulls_first ? second : first;
}

ALWAYS_INLINE void prefetch_text(rf_text text, size_t offset) {
    __builtin_prefetch(text.data + offset);
    __builtin_prefetch(text.data + text.length);
}

static bool load_words(sort_entry *entries, tie range, const rf_vector *column,
                       uint64_t direction) {
    const rf_type type = *column->type;
    const void *values = column->values;
    for (size_t i = 0; i < range.count; i++) {
        uint64_t word = 0;
        if (!value_word(type, values, entries[i].row, range.depth, &word))
            return false;
        entries[i].word = word ^ direction;
    }
    return true;
}

// Moves the tie's depth past the bytes that all its texts share. True if they are all equal.
static bool skip_shared_bytes(const sort_entry *entries, tie *range, const rf_vector *column) {
    enum { AHEAD = 12 };
    const rf_text *texts = column->values, first = texts[entries[0].row];
    size_t offset = range->depth - column->type->orders_as_number, shared = first.length;
    bool are_as_long = true;
    for (size_t i = 1; i < range->count && (shared > offset || are_as_long); i++) {
        if (i + 2 * AHEAD < range->count) {
            __builtin_prefetch(&texts[entries[i + 2 * AHEAD].row]);
            prefetch_text(texts[entries[i + AHEAD].row], offset);
        }
        rf_text text = texts[entries[i].row];
        size_t same = offset, end = MIN(shared, text.length);
        for (uint32_t differing = 0; same < end && !differing;) {
            chunk_pair a = load_pair(first.data + same), b = load_pair(text.data + same);
            differing =
                ~(chunk_signs(a.first == b.first) | chunk_signs(a.second == b.second) << 16);
            same += differing ? (size_t)__builtin_ctz(differing) : CHUNK_PAIR;
        }
        shared = MIN(same, end);
        are_as_long &= text.length == first.length && shared == first.length;
    }
    range->depth += (uint32_t)(shared - offset);
    return are_as_long;
}

static int compare_entries(const void *a, const void *b, void *context) {
    const sorting *self = context;
    uint32_t left = ((const sort_entry *)a)->row, right = ((const sort_entry *)b)->row;
    int result = rows_compare(self->order, self->rows, left, self->rows, right);
    return result ? result : COMPARE(left, right);
}

static void break_tie(sorting *self, tie range) {
    const sort_key *key = &self->order->keys[range.key];
    const rf_vector *column = &self->rows->columns[key->column];
    if (range.depth == 0 && column->nulls)
        range = set_nulls_aside(self, range, column->nulls, key->nulls_first);
    sort_entry *entries = self->entries + range.start;
    if (range.count < 2)
        return;
    if (column->type->kind == RF_STRING && range.depth >= column->type->orders_as_number &&
        skip_shared_bytes(entries, &range, column)) {
        add_tie(self, (tie){range.start, range.count, range.key + 1, 0});
        return;
    }
    if (!load_words(entries, range, column, direction_of(key))) {
        qsort_r(entries, range.count, sizeof *entries, compare_entries, self);
        return;
    }
    radix_sort(entries, self->spare, range.count);
    for (uint32_t start = 0, end; start < range.count; start = end) {
        uint64_t word = entries[start].word;
        for (end = start + 1; end < range.count && entries[end].word == word;)
            end++;
        if (end - start == 1)
            continue;
        uint32_t depth = next_depth(column->type, range.depth, word ^ direction_of(key));
        add_tie(self, (tie){range.start + start, end - start, range.key + (depth == 0), depth});
    }
}

// The rows of a small tie lie anywhere, and are too few for their waits to overlap. So this fetches
// the keys of a tie that is some way down the stack, and the texts of a nearer one.
static void prefetch_ties(const sorting *self, size_t top) {
    enum { AHEAD = 4, MOST_ROWS = 24 };
    const tie *ties = (const tie *)self->ties.data;
    const tie *far = &ties[top - MIN(top, 2 * AHEAD)], *near = &ties[top - MIN(top, AHEAD)];
    for (size_t key = far->key; key < MIN(far->key + 2, self->order->key_count); key++) {
        const rf_vector *column = &self->rows->columns[self->order->keys[key].column];
        size_t width = type_width(column->type);
        for (size_t i = far->start; i < far->start + MIN(far->count, MOST_ROWS); i++)
            __builtin_prefetch((const char *)column->values + self->entries[i].row * width);
    }
    const rf_vector *column = &self->rows->columns[self->order->keys[near->key].column];
    for (size_t i = 0; column->type->kind == RF_STRING && i < MIN(near->count, MOST_ROWS); i++)
        prefetch_text(((const rf_text *)column->values)[self->entries[near->start + i].row],
                      near->depth);
}

uint32_t *rows_sort(const plan_sort *order, const rf_batch *rows) {
    return rows_sort_apart(order, rows, (uint32_t[]){0, (uint32_t)rows->count}, 1);
}

uint32_t *rows_sort_apart(const plan_sort *order, const rf_batch *rows, const uint32_t *starts,
                          size_t part_count) {
    size_t size = rows->count * sizeof(sort_entry);
    sorting self = {order, rows, memory_try_allocate(size), memory_try_allocate(size), {0}};
    if (!self.entries || !self.spare) {
        memory_free(self.entries);
        memory_free(self.spare);
        return NULL;
    }
    for (size_t i = 0; i < rows->count; i++)
        self.entries[i].row = (uint32_t)i;
    for (size_t i = 0; i < part_count; i++)
        add_tie(&self, (tie){starts[i], .count = starts[i + 1] - starts[i]});
    for (size_t lowest = SIZE_MAX; self.ties.size > 0;) {
        self.ties.size -= sizeof(tie);
        size_t top = self.ties.size / sizeof(tie);
        // What a tie breaks into is in the cache already, unless the tie was large.
        if (top < lowest && rows->count > CACHED_ROWS)
            prefetch_ties(&self, top);
        bool is_large = ((const tie *)self.ties.data)[top].count > CACHED_ROWS / 16;
        lowest = is_large ? SIZE_MAX : MIN(lowest, top);
        break_tie(&self, *(const tie *)(self.ties.data + self.ties.size));
    }
    uint32_t *sorted = (uint32_t *)self.spare;
    for (size_t i = 0; i < rows->count; i++)
        sorted[i] = self.entries[i].row;
    memory_free(self.entries);
    bytes_release(&self.ties);
    return sorted;
}
