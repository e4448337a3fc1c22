// histogram_numeric. Spark joins the two nearest bins as each row comes, so its result depends on
// the rows' order. Here that is done once, at the end, to the buckets of a sketch.
#include "udaf/builtin/aggregate/quantile_sketch.h"
#include "udaf/function/host.h"

#include <math.h>

typedef struct {
    sketch_settings sketch;
    size_t bin_count;
} settings;

static rf_status bind(rf_call *call, const rf_value *const *constants) {
    RF_TRY(sketch_bind_values(call));
    int64_t bins = constants[1]->bigint;
    if (constants[1]->is_null || bins < 2 || bins > MOST_BUCKETS)
        return rf_fail(call, "the number of bins must be between 2 and %d", MOST_BUCKETS);
    rf_arena *arena = call_arena(call);
    *NEW_SETTINGS(call, settings) = (settings){{MAX((size_t)bins, DEFAULT_BUCKETS)}, (size_t)bins};
    const rf_column fields[] = {{"x", call->argument_types[0]}, {"y", type_of(RF_DOUBLE)}};
    call->result_type = type_array(arena, type_struct(arena, fields, COUNT_OF(fields)));
    return RF_OK;
}

typedef struct {
    double centre, height;
    size_t previous, next;
} bin;

// A tournament over each bin's distance to the next: node n holds the winner of 2n and 2n + 1.
typedef struct {
    double gap;
    size_t bin;
} contender;

static void set_gap(contender *tree, size_t count, size_t index, double gap) {
    tree[count + index] = (contender){gap, index};
    for (size_t node = (count + index) / 2; node > 0; node /= 2) {
        const contender *a = &tree[2 * node], *b = a + 1;
        tree[node] = a->gap < b->gap || (a->gap == b->gap && a->bin < b->bin) ? *a : *b;
    }
}

// Infinities and NaN are joined last, and the last bin never.
static void update_gap(contender *tree, const bin *bins, size_t count, size_t index) {
    size_t next = bins[index].next;
    set_gap(tree, count, index,
            next == count ? INFINITY : fmin(bins[next].centre - bins[index].centre, __DBL_MAX__));
}

// The first bin stays, and leads to the others.
static void join_nearest(bin *bins, contender *tree, size_t count, size_t wanted) {
    for (size_t i = 0; i < count; i++)
        update_gap(tree, bins, count, i);
    for (size_t left = count; left > wanted; left--) {
        size_t index = tree[1].bin;
        bin *kept = &bins[index], *gone = &bins[kept->next];
        double height = kept->height + gone->height;
        kept->centre =
            kept->centre * (kept->height / height) + gone->centre * (gone->height / height);
        kept->height = height;
        set_gap(tree, count, kept->next, INFINITY);
        kept->next = gone->next;
        if (kept->next < count)
            bins[kept->next].previous = index;
        update_gap(tree, bins, count, index);
        if (index > 0)
            update_gap(tree, bins, count, kept->previous);
    }
}

static rf_status evaluate(rf_call *call, void *buffer, rf_value *result) {
    sketch *values = buffer;
    RF_TRY(sketch_flush(call, values));
    size_t count = values->buckets.count;
    size_t wanted = MIN(count, ((const settings *)call->settings)->bin_count);
    if (count == 0)
        return give_null(result);
    rf_arena scratch = {0};
    bin *bins = ARENA_ARRAY(&scratch, bin, count);
    for (size_t i = 0; i < count; i++) {
        const sketch_bucket *bucket = (const sketch_bucket *)values->buckets.items + i;
        double least = double_of_rank(bucket->least), greatest = double_of_rank(bucket->greatest);
        bins[i] = (bin){least < greatest ? least / 2 + greatest / 2 : least, (double)bucket->count,
                        i - 1, i + 1};
    }
    join_nearest(bins, ARENA_ARRAY(&scratch, contender, 2 * count), count, wanted);
    rf_value *items = rf_allocate(call, 3 * wanted * sizeof *items), *fields = items + wanted;
    for (size_t i = 0, index = 0; i < wanted; i++, index = bins[index].next, fields += 2) {
        fields[0] = sketch_value(call->argument_types[0], bins[index].centre);
        fields[1] = (rf_value){.real = bins[index].height};
        items[i] = (rf_value){.items = {fields, 2}};
    }
    result->items = (rf_items){items, wanted};
    arena_release(&scratch);
    return sketch_release(call, values);
}

static const rf_function functions[] = {
    {.name = "histogram_numeric",
     .arguments = "value T, bins CONSTANT BIGINT",
     .returns = "ARRAY",
     .description = "A histogram with bins of uneven width, as structs of a centre x and a count "
                    "y, the same in any row order.",
     .details = "Each distinct value starts as a bin, and the two nearest bins are joined at their "
                "mean until few enough are left. Past 10,000 distinct values, the first bins are "
                "the buckets of approx_percentile.",
     .example = "SELECT histogram_numeric(x, 2) FROM VALUES (1), (3), (9) AS t(x) -> "
                "[{\"x\":2,\"y\":2.0},{\"x\":9,\"y\":1.0}]",
     .bind = bind,
     .evaluate = evaluate,
     SKETCH_CALLBACKS},
};

FUNCTION_SET(histogram_functions, "Statistics", functions);
