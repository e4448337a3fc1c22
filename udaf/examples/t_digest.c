// An approximate aggregate whose error is one of rank: Dunning's merging t-digest. `agree` counts
// the rows that lie between two estimates.
#include <math.h>
#include <rankfold.h>
#include <stdlib.h>

enum { COMPRESSION = 400, MOST_CENTROIDS = 8 * COMPRESSION };
#define RANK_ERROR 0.05

typedef struct {
    double mean;
    int64_t weight;
} centroid;

// The buffer is an rf_list of centroids. A new row is a centroid of its own until the list is full.

static rf_status bind(rf_call *call, const rf_value *const *constants) {
    if (constants[1]->is_null || !(constants[1]->real >= 0 && constants[1]->real <= 1))
        return rf_fail(call, "the fraction must be from 0 to 1");
    call->settings = rf_allocate(call, sizeof(double));
    *(double *)call->settings = constants[1]->real;
    return RF_OK;
}

static int by_mean(const void *left, const void *right) {
    const centroid *a = left, *b = right;
    if (a->mean != b->mean)
        return a->mean > b->mean ? 1 : -1;
    return (a->weight > b->weight) - (a->weight < b->weight);
}

// Returns the total weight.
static double sort(rf_list *list) {
    centroid *centroids = list->items;
    int64_t total = 0;
    qsort(centroids, list->count, sizeof *centroids, by_mean);
    for (size_t i = 0; i < list->count; i++)
        total += centroids[i].weight;
    return (double)total;
}

// The fraction of the rows up to which a centroid may reach, from where it starts. Those at the
// ends stay small.
static double reach_from(double start) {
    return (1 - cos(fmin(acos(1 - 2 * start) + M_PI / COMPRESSION, M_PI))) / 2;
}

static void compress(rf_list *list) {
    centroid *centroids = list->items, *last = centroids;
    double total = sort(list), before = 0, reach = total * reach_from(0);
    for (const centroid *next = centroids + 1; next < centroids + list->count; next++) {
        int64_t weight = last->weight + next->weight;
        if (before + (double)weight <= reach) {
            double share = (double)next->weight / (double)weight;
            double mean = last->mean * (1 - share) + next->mean * share;
            *last = (centroid){fmin(fmax(mean, last->mean), next->mean), weight};
        } else {
            before += (double)last->weight;
            reach = total * reach_from(before / total);
            *++last = *next;
        }
    }
    list->count = (size_t)(last + 1 - centroids);
}

static rf_status add(rf_call *call, rf_list *list, const centroid *centroids, size_t count) {
    RF_TRY(rf_list_append(call, list, centroids, count, sizeof(centroid)));
    if (list->count > MOST_CENTROIDS)
        compress(list);
    return RF_OK;
}

static rf_status add_row(rf_call *call, void *buffer, rf_row row) {
    double x = rf_double(row, 0);
    return isfinite(x) ? add(call, buffer, &(centroid){x + 0.0, 1}, 1) : RF_OK;
}
RF_UPDATE(update, add_row)

static rf_status merge(rf_call *call, void *into, const void *from) {
    const rf_list *other = from;
    return add(call, into, other->items, other->count);
}

static rf_status serialize(rf_call *call, const void *buffer) {
    return rf_write_list(call, buffer, sizeof(centroid));
}

static rf_status deserialize(rf_call *call, void *buffer) {
    return rf_read_list(call, buffer, sizeof(centroid));
}

static rf_status evaluate(rf_call *call, void *buffer, rf_value *result) {
    rf_list *list = buffer;
    result->is_null = list->count == 0;
    if (result->is_null)
        return RF_OK;
    double rank = sort(list) * *(const double *)call->settings;
    const centroid *at = list->items, *last = at + list->count - 1;
    for (; at < last && rank > (double)at->weight; at++)
        rank -= (double)at->weight;
    result->real = at->mean;
    return RF_OK;
}

// Up to MOST_CENTROIDS rows nothing is compressed, and the answer is exact.
static bool agree(rf_call *call, const rf_rows *rows, const rf_value *a, const rf_value *b) {
    (void)call;
    const double *values = rows->arguments[0].values;
    size_t between = 0;
    for (size_t i = 0; i < rows->count; i++)
        between += values[i] > fmin(a->real, b->real) && values[i] < fmax(a->real, b->real);
    return rows->count * (size_t)rows->copies > MOST_CENTROIDS &&
           (double)between <= RANK_ERROR * (double)rows->count;
}

static const rf_function t_digest = {
    .name = "t_digest",
    .arguments = "x DOUBLE, fraction CONSTANT DOUBLE",
    .returns = "DOUBLE",
    .description = "An approximate percentile, closest near the ends.",
    .details = "Values that are not finite are left out.",
    .example = "SELECT t_digest(x, 0.5) FROM VALUES (1), (5), (9) AS t(x) -> 5.0",
    .buffer_size = sizeof(rf_list),
    .bind = bind,
    .update = update,
    .merge = merge,
    .evaluate = evaluate,
    .serialize = serialize,
    .deserialize = deserialize,
    .agree = agree,
};
RF_PLUGIN(&t_digest)
