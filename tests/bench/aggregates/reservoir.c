// A sample of k distinct numbers: those with the least hashes, so any split gives the same one.
// call: reservoir(n, 300)
#include <rankfold.h>

typedef struct {
    uint64_t hash;
    int64_t number;
} entry;

static rf_status bind(rf_call *call, const rf_value *const *constants) {
    if (constants[1]->bigint < 1 || constants[1]->bigint > 5000)
        return rf_fail(call, "k must be from 1 to 5000");
    call->settings = rf_allocate(call, sizeof(size_t));
    *(size_t *)call->settings = (size_t)constants[1]->bigint;
    return RF_OK;
}

static entry entry_of(int64_t number) {
    uint64_t hash = (uint64_t)number * 0x9e3779b97f4a7c15U;
    return (entry){(hash ^ hash >> 31) * 0xbf58476d1ce4e5b9U, number};
}

static rf_status insert(rf_call *call, rf_list *list, entry added) {
    size_t at = list->count, k = *(const size_t *)call->settings;
    while (at > 0 && ((entry *)list->items)[at - 1].hash >= added.hash)
        at--;
    if (at == k || (at < list->count && ((entry *)list->items)[at].hash == added.hash))
        return RF_OK;
    if (list->count < k)
        RF_TRY(rf_list_append(call, list, &added, 1, sizeof added));
    entry *entries = list->items;
    memmove(entries + at + 1, entries + at, (list->count - 1 - at) * sizeof added);
    entries[at] = added;
    return RF_OK;
}

static rf_status add_row(rf_call *call, void *buffer, rf_row row) {
    return insert(call, buffer, entry_of(rf_bigint(row, 0)));
}
RF_UPDATE(update, add_row)

static rf_status merge(rf_call *call, void *into, const void *from) {
    rf_list *a = into;
    const rf_list *b = from;
    const entry *theirs = b->items;
    size_t k = *(const size_t *)call->settings;
    for (size_t i = 0; i < b->count; i++) {
        uint64_t hash = theirs[i].hash;
        if (a->count == k && hash > ((entry *)a->items)[k - 1].hash)
            break;
        RF_TRY(insert(call, a, (entry){hash, theirs[i].number}));
    }
    return RF_OK;
}

static rf_status serialize(rf_call *call, const void *buffer) {
    const rf_list *list = buffer;
    uint16_t count = list->count;
    RF_TRY(rf_write(call, &count, sizeof count));
    for (size_t i = 0; i < count; i++) {
        int64_t number = ((const entry *)list->items)[i].number;
        RF_TRY(rf_write(call, &number, sizeof number));
    }
    return RF_OK;
}

static rf_status deserialize(rf_call *call, void *buffer) {
    uint16_t count = 0;
    RF_TRY(rf_read(call, &count, sizeof count));
    for (size_t i = 0; i < count; i++) {
        int64_t number = 0;
        RF_TRY(rf_read(call, &number, sizeof number));
        entry read = entry_of(number);
        RF_TRY(rf_list_append(call, buffer, &read, 1, sizeof read));
    }
    return RF_OK;
}

static rf_status evaluate(rf_call *call, void *buffer, rf_value *result) {
    const rf_list *list = buffer;
    rf_value *items = rf_allocate(call, list->count * sizeof *items);
    for (size_t i = 0; i < list->count; i++)
        items[i] = (rf_value){.bigint = ((const entry *)list->items)[i].number};
    result->items = (rf_items){items, list->count};
    return RF_OK;
}

static const rf_function reservoir = {.name = "reservoir",
                                      .arguments = "n BIGINT, k CONSTANT BIGINT",
                                      .returns = "ARRAY<BIGINT>",
                                      .buffer_size = sizeof(rf_list),
                                      .bind = bind,
                                      .update = update,
                                      .merge = merge,
                                      .evaluate = evaluate,
                                      .serialize = serialize,
                                      .deserialize = deserialize};
RF_PLUGIN(&reservoir)
