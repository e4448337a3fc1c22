// An approximate aggregate: the Misra-Gries summary, with the merge of Agarwal and others. Its
// answer depends on how rows are split, so `agree` tells the checker what it does promise.
#include <rankfold.h>
#include <stdlib.h>

enum { MOST_COUNTERS = 1 << 16 };

typedef struct {
    int64_t item, count;
} counter;

// The buffer is an rf_list of counters. New rows are appended, and wait there until it is full.

static size_t limit_of(const rf_call *call) { return *(const size_t *)call->settings; }

static rf_status bind(rf_call *call, const rf_value *const *constants) {
    if (constants[1]->bigint < 1 || constants[1]->bigint > MOST_COUNTERS)
        return rf_fail(call, "k must be from 1 to %d", MOST_COUNTERS);
    call->settings = rf_allocate(call, sizeof(size_t));
    *(size_t *)call->settings = (size_t)constants[1]->bigint;
    return RF_OK;
}

static int by_item(const void *left, const void *right) {
    const counter *a = left, *b = right;
    return (a->item > b->item) - (a->item < b->item);
}

static int by_count(const void *left, const void *right) {
    const counter *a = left, *b = right;
    return a->count != b->count ? (a->count < b->count) - (a->count > b->count) : by_item(a, b);
}

// Leaves one counter for each item, in the items' order, and returns how many there are.
static size_t combine(counter *counters, size_t count) {
    size_t kept = 0;
    if (count > 0)
        qsort(counters, count, sizeof *counters, by_item);
    for (size_t i = 0; i < count; i++) {
        if (kept > 0 && counters[kept - 1].item == counters[i].item)
            counters[kept - 1].count += counters[i].count;
        else
            counters[kept++] = counters[i];
    }
    return kept;
}

// Takes the (k + 1)th count from every counter, which leaves at most k, the greatest first.
static void reduce(rf_list *list, size_t k) {
    counter *counters = list->items;
    size_t count = combine(counters, list->count);
    if (count > 0)
        qsort(counters, count, sizeof *counters, by_count);
    int64_t cut = count > k ? counters[k].count : 0;
    for (list->count = 0; list->count < count && counters[list->count].count > cut; list->count++)
        counters[list->count].count -= cut;
}

static rf_status add(rf_call *call, rf_list *list, const counter *counters, size_t count) {
    RF_TRY(rf_list_append(call, list, counters, count, sizeof(counter)));
    if (list->count > 4 * limit_of(call))
        reduce(list, limit_of(call));
    return RF_OK;
}

static rf_status add_row(rf_call *call, void *buffer, rf_row row) {
    return add(call, buffer, &(counter){rf_bigint(row, 0), 1}, 1);
}
RF_UPDATE(update, add_row)

static rf_status merge(rf_call *call, void *into, const void *from) {
    const rf_list *other = from;
    return add(call, into, other->items, other->count);
}

static rf_status serialize(rf_call *call, const void *buffer) {
    return rf_write_list(call, buffer, sizeof(counter));
}

static rf_status deserialize(rf_call *call, void *buffer) {
    return rf_read_list(call, buffer, sizeof(counter));
}

static rf_status evaluate(rf_call *call, void *buffer, rf_value *result) {
    rf_list *list = buffer;
    reduce(list, limit_of(call));
    const counter *counters = list->items;
    rf_value *entries = rf_allocate(call, 2 * list->count * sizeof(rf_value));
    for (size_t i = 0; i < list->count; i++) {
        entries[2 * i] = (rf_value){.bigint = counters[i].item};
        entries[2 * i + 1] = (rf_value){.bigint = counters[i].count};
    }
    result->items = (rf_items){entries, 2 * list->count};
    return RF_OK;
}

// No count is too high, and none too low by more than (rows - all counts) / (k + 1).
static bool keeps_promise(rf_call *call, const rf_rows *rows, const counter *truth, size_t count,
                          rf_items entries) {
    int64_t *missing = rf_allocate(call, count * sizeof(int64_t));
    int64_t uncounted = (int64_t)rows->count * rows->copies;
    for (size_t i = 0; i < count; i++)
        missing[i] = truth[i].count;
    for (const rf_value *entry = entries.values; entry < entries.values + entries.count;
         entry += 2) {
        const counter *found =
            bsearch(&(counter){entry[0].bigint, 0}, truth, count, sizeof *truth, by_item);
        if (!found)
            return false;
        missing[found - truth] -= entry[1].bigint;
        uncounted -= entry[1].bigint;
    }
    for (size_t i = 0; i < count; i++)
        if (missing[i] < 0 || missing[i] > uncounted / (int64_t)(limit_of(call) + 1))
            return false;
    return entries.count / 2 <= limit_of(call);
}

static bool agree(rf_call *call, const rf_rows *rows, const rf_value *a, const rf_value *b) {
    counter *truth = rf_allocate(call, rows->count * sizeof(counter));
    for (size_t i = 0; i < rows->count; i++)
        truth[i] = (counter){rf_bigint(((rf_row){rows->arguments, i}), 0), rows->copies};
    size_t count = combine(truth, rows->count);
    return keeps_promise(call, rows, truth, count, a->items) &&
           keeps_promise(call, rows, truth, count, b->items);
}

static const rf_function frequent_items = {
    .name = "frequent_items",
    .arguments = "item BIGINT, k CONSTANT BIGINT",
    .returns = "MAP<BIGINT, BIGINT>",
    .description = "At most k of the commonest items, with their approximate counts.",
    .details = "A count is never too high, and too low by at most the number of rows over k + 1.",
    .example = "SELECT frequent_items(n, 2)[7] FROM VALUES (7), (7), (7), (8), (9) AS t(n) -> 2",
    .buffer_size = sizeof(rf_list),
    .bind = bind,
    .update = update,
    .merge = merge,
    .evaluate = evaluate,
    .serialize = serialize,
    .deserialize = deserialize,
    .agree = agree,
};
RF_PLUGIN(&frequent_items)
