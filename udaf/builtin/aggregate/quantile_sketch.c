// approx_percentile. Values whose ranks (see rank_of_double) agree above their last `shift` bits
// share a bucket, and the shift is the least that leaves no more buckets than allowed. So the
// sketch depends on the values alone, and buckets are equally wide relative to their values.
#include "udaf/builtin/aggregate/quantile_sketch.h"

#include "udaf/function/decimal.h"
#include "udaf/function/host.h"

#include <math.h>
#include <stdlib.h>

enum { RANK_BITS = 64 };

typedef sketch_bucket bucket;

typedef struct {
    sketch_settings sketch;
    rf_items fractions;
} settings;

rf_status sketch_bind_values(rf_call *call) {
    const rf_type *type = call->argument_types[0];
    if (type->kind == RF_STRING || type->kind == RF_NULL)
        cast_argument(call, 0, type_of(RF_DOUBLE));
    if (type->kind == RF_BOOLEAN || type_is_nested(type))
        return rf_fail(call, "needs numbers, dates, times or intervals, not %s",
                       type_name(call_arena(call), type));
    return RF_OK;
}

static rf_status bind(rf_call *call, const rf_value *const *constants) {
    RF_TRY(sketch_bind_values(call));
    const rf_type *type = call->argument_types[0];
    bool several = call->argument_types[1]->kind == RF_ARRAY && !constants[1]->is_null;
    call->result_type = several ? type_array(call_arena(call), type) : type;

    settings *wanted = NEW_SETTINGS(call, settings);
    wanted->fractions = several ? constants[1]->items : (rf_items){constants[1], 1};
    for (size_t i = 0; i < wanted->fractions.count; i++) {
        const rf_value *fraction = &wanted->fractions.values[i];
        if (fraction->is_null || !(fraction->real >= 0 && fraction->real <= 1))
            return rf_fail(call, "a percentage must be between 0.0 and 1.0");
    }
    int64_t accuracy = call->argument_count > 2 ? constants[2]->bigint : DEFAULT_BUCKETS;
    if (accuracy <= 0)
        return rf_fail(call, "the accuracy must be a positive number");
    wanted->sketch.bucket_limit = (size_t)MIN(MAX(accuracy, FEWEST_BUCKETS), MOST_BUCKETS);
    return RF_OK;
}

static int compare_ranks(const void *a, const void *b) {
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

// Sorts by the bits from `shift` up, and says which of the two arrays holds the outcome.
static uint64_t *sort_ranks(uint64_t *ranks, uint64_t *spare, size_t count, int64_t shift) {
    enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, FEW = 64 };
    if (count < FEW) {
        qsort(ranks, count, sizeof *ranks, compare_ranks);
        return ranks;
    }
    for (; shift < RANK_BITS; shift += DIGIT_BITS) {
        size_t places[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            places[(ranks[i] >> shift) % DIGITS + 1]++;
        if (places[(ranks[0] >> shift) % DIGITS + 1] == count)
            continue;
        for (size_t digit = 1; digit < DIGITS; digit++)
            places[digit] += places[digit - 1];
        for (size_t i = 0; i < count; i++)
            spare[places[(ranks[i] >> shift) % DIGITS]++] = ranks[i];
        uint64_t *sorted = spare;
        spare = ranks;
        ranks = sorted;
    }
    return ranks;
}

// Buckets must come in order, to a list with room.
static inline void push_bucket(rf_list *list, int64_t shift, bucket next) {
    bucket *end = (bucket *)list->items + list->count;
    if (list->count > 0 && end[-1].least >> shift == next.least >> shift) {
        end[-1] = (bucket){MIN(end[-1].least, next.least), MAX(end[-1].greatest, next.greatest),
                           end[-1].count + next.count};
    } else {
        *end = next;
        list->count++;
    }
}

// Two neighbours become one as soon as the shift passes the highest bit in which they differ.
static void coarsen(sketch *values, size_t limit) {
    const bucket *buckets = values->buckets.items;
    size_t count = values->buckets.count, parted_at[RANK_BITS] = {0};
    if (count <= limit)
        return;
    for (size_t i = 1; i < count; i++)
        parted_at[RANK_BITS - 1 - __builtin_clzll(buckets[i - 1].least ^ buckets[i].least)]++;
    for (size_t left = count; left > limit; values->shift++)
        left -= parted_at[values->shift];
    values->buckets.count = 0;
    for (size_t i = 0; i < count; i++)
        push_bucket(&values->buckets, values->shift, buckets[i]);
}

// Adds buckets that are in order, and no wider than the sketch's own.
static rf_status add_buckets(rf_call *call, sketch *values, const rf_list *added) {
    rf_list own = values->buckets;
    values->buckets = (rf_list){0};
    RF_TRY(
        call->host->list_reserve(call, &values->buckets, own.count + added->count, sizeof(bucket)));
    const bucket *left = own.items, *right = added->items;
    for (size_t l = 0, r = 0; l < own.count || r < added->count;) {
        bool takes_left = r == added->count || (l < own.count && left[l].least < right[r].least);
        push_bucket(&values->buckets, values->shift, takes_left ? left[l++] : right[r++]);
    }
    coarsen(values, ((const sketch_settings *)call->settings)->bucket_limit);
    return rf_resize(call, &own.items, 0);
}

rf_status sketch_flush(rf_call *call, sketch *values) {
    size_t count = values->pending.count;
    if (count == 0)
        return RF_OK;
    void *spare = NULL;
    rf_list fresh = {0};
    RF_TRY(rf_resize(call, &spare, count * sizeof(uint64_t)));
    RF_TRY(call->host->list_reserve(call, &fresh, count, sizeof(bucket)));
    const uint64_t *ranks = sort_ranks(values->pending.items, spare, count, values->shift);
    for (size_t i = 0; i < count; i++)
        push_bucket(&fresh, values->shift, (bucket){ranks[i], ranks[i], 1});
    values->pending.count = 0;
    RF_TRY(rf_resize(call, &spare, 0));
    RF_TRY(add_buckets(call, values, &fresh));
    return rf_resize(call, &fresh.items, 0);
}

static inline rf_status add_ranks(rf_call *call, sketch *values, const void *ranks, size_t count) {
    RF_TRY(rf_list_append(call, &values->pending, ranks, count, sizeof(uint64_t)));
    bool is_full =
        values->pending.count >= 3 * ((const sketch_settings *)call->settings)->bucket_limit;
    return is_full ? sketch_flush(call, values) : RF_OK;
}

rf_status sketch_update(rf_call *call, const rf_update_batch *batch) {
    rf_kind kind = call->argument_types[0]->kind;
    for (rf_row row = {batch->arguments, 0}; row.index < batch->count; row.index++) {
        uint64_t rank = rank_of_double(kind == RF_DOUBLE    ? rf_double(row, 0)
                                       : kind == RF_DECIMAL ? (double)rf_decimal(row, 0)
                                                            : (double)rf_bigint(row, 0));
        RF_TRY(add_ranks(call, buffer_for(batch, row.index), &rank, 1));
    }
    return RF_OK;
}

rf_status sketch_merge(rf_call *call, void *into, const void *from) {
    sketch *values = into;
    const sketch *other = from;
    values->shift = MAX(values->shift, other->shift);
    if (other->buckets.count > 0)
        RF_TRY(add_buckets(call, values, &other->buckets));
    return add_ranks(call, values, other->pending.items, other->pending.count);
}

rf_status sketch_serialize(rf_call *call, const void *buffer) {
    const sketch *values = buffer;
    RF_TRY(rf_write(call, &values->shift, sizeof values->shift));
    RF_TRY(rf_write_list(call, &values->buckets, sizeof(bucket)));
    return rf_write_list(call, &values->pending, sizeof(uint64_t));
}

rf_status sketch_deserialize(rf_call *call, void *buffer) {
    sketch *values = buffer;
    RF_TRY(rf_read(call, &values->shift, sizeof values->shift));
    RF_TRY(rf_read_list(call, &values->buckets, sizeof(bucket)));
    return rf_read_list(call, &values->pending, sizeof(uint64_t));
}

rf_status sketch_release(rf_call *call, sketch *values) {
    RF_TRY(rf_resize(call, &values->pending.items, 0));
    return rf_resize(call, &values->buckets.items, 0);
}

rf_value sketch_value(const rf_type *type, double number) {
    if (type->kind == RF_DOUBLE)
        return (rf_value){.real = number};
    if (type->kind == RF_DECIMAL) { // the double may have been rounded up to one more digit
        rf_int128 most = decimal_power(type->precision) - 1;
        return (rf_value){.decimal = MAX(-most, MIN((rf_int128)number, most))};
    }
    return (rf_value){.bigint = number < 0x1p63 ? (int64_t)number : INT64_MAX};
}

// The nearer end of the bucket that holds the wanted place.
static rf_value value_at(const rf_type *type, const bucket *next, uint64_t total, double fraction) {
    uint64_t place = (uint64_t)MIN(MAX(ceil(fraction * (double)total), 1), (double)total) - 1;
    for (; place >= next->count; next++)
        place -= next->count;
    return sketch_value(type,
                        double_of_rank(2 * place < next->count ? next->least : next->greatest));
}

static rf_status evaluate(rf_call *call, void *buffer, rf_value *result) {
    sketch *values = buffer;
    rf_items fractions = ((const settings *)call->settings)->fractions;
    RF_TRY(sketch_flush(call, values));
    const bucket *buckets = values->buckets.items;
    uint64_t total = 0;
    for (size_t i = 0; i < values->buckets.count; i++)
        total += buckets[i].count;
    if (total == 0 || fractions.count == 0)
        return give_null(result);
    rf_value *found = result;
    if (call->result_type->kind == RF_ARRAY) {
        found = rf_allocate(call, fractions.count * sizeof *found);
        result->items = (rf_items){found, fractions.count};
    }
    for (size_t i = 0; i < fractions.count; i++)
        found[i] = value_at(call->argument_types[0], buckets, total, fractions.values[i].real);
    return sketch_release(call, values);
}

#define SKETCH(percentage, result)                                                                 \
    .name = "approx_percentile", .returns = (result),                                              \
    .arguments = "value T, " percentage ", accuracy OPTIONAL CONSTANT BIGINT", .bind = bind,       \
    .evaluate = evaluate, SKETCH_CALLBACKS

static const rf_function functions[] = {
    {SKETCH("percentage CONSTANT DOUBLE", "T"), .aliases = "percentile_approx",
     .description = "A value of the group that is close to percentile_disc, the same in any row "
                    "order.",
     .details = "It is exact for up to `accuracy` distinct values: 10,000 by default, and at least "
                "4,096. Above that the relative error of the value is under 2 P / accuracy, where "
                "P counts the powers of two among which the values lie: 0.4% for 1 to a million. "
                "Values are held as doubles.",
     .example = "SELECT approx_percentile(x, 0.5) FROM VALUES (1), (2), (7), (9) AS t(x) -> 2"},
    {SKETCH("percentages CONSTANT ARRAY<DOUBLE>", "ARRAY<T>")},
};

FUNCTION_SET(quantile_sketch_functions, "Statistics", functions);
