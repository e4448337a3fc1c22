// Counts the distinct low 16 bits of numbers: in a sorted array while they are few, and then in a
// bitmap, as a container of a Roaring bitmap does.
// call: bitmap(id)
#include <rankfold.h>

enum { MOST_LISTED = 4096, WORDS = 1024 };

typedef struct {
    rf_list listed; // of uint16_t
    rf_list words;  // none, or WORDS
} state;

static rf_status make_dense(rf_call *call, state *s) {
    static const uint64_t zeros[WORDS];
    RF_TRY(rf_list_append(call, &s->words, zeros, WORDS, sizeof zeros[0]));
    const uint16_t *listed = s->listed.items;
    for (size_t i = 0; i < s->listed.count; i++)
        ((uint64_t *)s->words.items)[listed[i] / 64] |= UINT64_C(1) << listed[i] % 64;
    s->listed.count = 0;
    return RF_OK;
}

static rf_status insert(rf_call *call, state *s, uint16_t number) {
    if (s->listed.count == MOST_LISTED)
        RF_TRY(make_dense(call, s));
    if (s->words.count > 0) {
        ((uint64_t *)s->words.items)[number / 64] |= UINT64_C(1) << number % 64;
        return RF_OK;
    }
    size_t low = 0, high = s->listed.count;
    uint16_t *listed = s->listed.items;
    while (low < high) {
        if (listed[(low + high) / 2] < number)
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    }
    if (low < s->listed.count && listed[low] == number)
        return RF_OK;
    RF_TRY(rf_list_append(call, &s->listed, &number, 1, sizeof number));
    listed = s->listed.items;
    memmove(listed + low + 1, listed + low, (s->listed.count - 1 - low) * sizeof number);
    listed[low] = number;
    return RF_OK;
}

static rf_status add_row(rf_call *call, void *buffer, rf_row row) {
    return insert(call, buffer, (uint16_t)rf_bigint(row, 0));
}
RF_UPDATE(update, add_row)

static rf_status merge(rf_call *call, void *into, const void *from) {
    state *a = into;
    const state *b = from;
    if (b->words.count > 0 && a->words.count == 0)
        RF_TRY(make_dense(call, a));
    for (size_t i = 0; i < b->words.count; i++) {
        uint64_t word = ((const uint64_t *)b->words.items)[i];
        ((uint64_t *)a->words.items)[i] |= word;
    }
    for (size_t i = 0; i < b->listed.count; i++) {
        uint16_t number = ((const uint16_t *)b->listed.items)[i];
        RF_TRY(insert(call, a, number));
    }
    return RF_OK;
}

static rf_status serialize(rf_call *call, const void *buffer) {
    const state *s = buffer;
    uint16_t count = s->words.count > 0 ? MOST_LISTED + 1 : s->listed.count;
    RF_TRY(rf_write(call, &count, sizeof count));
    if (count > MOST_LISTED)
        return rf_write(call, s->words.items, WORDS * 8);
    return rf_write(call, s->listed.items, count * 2);
}

static rf_status deserialize(rf_call *call, void *buffer) {
    state *s = buffer;
    uint16_t count = 0;
    RF_TRY(rf_read(call, &count, sizeof count));
    if (count > MOST_LISTED) {
        RF_TRY(make_dense(call, s));
        return rf_read(call, s->words.items, WORDS * 8);
    }
    RF_TRY(call->host->list_reserve(call, &s->listed, count, 2));
    s->listed.count = count;
    return rf_read(call, s->listed.items, count * 2);
}

static rf_status evaluate(rf_call *call, void *buffer, rf_value *result) {
    const state *s = buffer;
    result->bigint = (int64_t)s->listed.count;
    for (size_t i = 0; i < s->words.count; i++)
        result->bigint += __builtin_popcountll(((const uint64_t *)s->words.items)[i]);
    return RF_OK;
}

static const rf_function bitmap = {.name = "bitmap",
                                   .arguments = "n BIGINT",
                                   .returns = "BIGINT",
                                   .buffer_size = sizeof(state),
                                   .update = update,
                                   .merge = merge,
                                   .evaluate = evaluate,
                                   .serialize = serialize,
                                   .deserialize = deserialize};
RF_PLUGIN(&bitmap)
