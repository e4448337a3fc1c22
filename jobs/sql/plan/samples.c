// What a sample of a table says of its columns and of conditions on them.
#include "jobs/sql/plan/estimates.h"
#include "partition/sample.h"
#include "runtime/expression/evaluator.h"
#include "runtime/ranks/comm.h"
#include "udaf/base/memory.h"

#include <math.h>
#include <xxhash.h>

typedef struct scan_sample {
    const plan *scan;
    rf_batch *spots; // each has neighbouring rows of a file
    size_t spot_count, row_count;
    double table_rows;
    double *distinct; // for each column
    const struct scan_sample *earlier;
} scan_sample;

// The error is the scan's to report, with its place in the file.
static rf_status take_sample(void *context, rf_bytes *sample, rf_error *error) {
    const plan *scan = context;
    (void)error;
    table_sample(scan->scan.source, scan->scan.columns, scan->column_count, sample);
    return RF_OK;
}

// A slot in a hash table of the values seen.
typedef struct {
    uint64_t hash;
    uint32_t last_spot, spot_count;
} sighting;

static void note_sighting(sighting *seen, size_t slots, uint64_t hash, uint32_t spot) {
    size_t at = (hash >> 32) * slots >> 32;
    while (seen[at].spot_count && seen[at].hash != hash)
        at = at + 1 < slots ? at + 1 : 0;
    bool is_new_here = !seen[at].spot_count || seen[at].last_spot != spot;
    seen[at] = (sighting){hash, spot, seen[at].spot_count + is_new_here};
}

// Chao's estimate, from how many values were seen at one spot only and how many at two. Rows of one
// spot count as one sighting, since neighbours in a file are often alike.
static double unseen_included(const scan_sample *sample, const sighting *seen, size_t slots) {
    double distinct = 0, at_one = 0, at_two = 0;
    for (size_t i = 0; i < slots; i++) {
        distinct += seen[i].spot_count > 0;
        at_one += seen[i].spot_count == 1;
        at_two += seen[i].spot_count == 2;
    }
    double if_all_new = distinct * sample->table_rows / (double)sample->row_count;
    return at_two < 2 && at_one > distinct / 2
               ? if_all_new
               : fmin(distinct + at_one * (at_one - 1) / (2 * (at_two + 1)), if_all_new);
}

static double distinct_values(const scan_sample *sample, size_t column) {
    const rf_type *type = sample->scan->columns[column].type;
    size_t slots = 2 * sample->row_count;
    sighting *seen = NEW_ARRAY(sighting, slots);
    double least = INFINITY, greatest = -INFINITY;
    rf_bytes bytes = {0};
    for (size_t spot = 0; spot < sample->spot_count; spot++) {
        for (size_t row = 0; row < sample->spots[spot].count; row++) {
            rf_value value = vector_get(&sample->spots[spot].columns[column], row);
            if (value.is_null)
                continue;
            bytes.size = 0;
            value_write(&bytes, type, &value);
            note_sighting(seen, slots, XXH3_64bits(bytes.data, bytes.size), (uint32_t)spot);
            least = fmin(least, (double)value.bigint);
            greatest = fmax(greatest, (double)value.bigint);
        }
    }
    bytes_release(&bytes);
    double distinct = unseen_included(sample, seen, slots);
    memory_free(seen);
    return distinct > 0 && type->kind == RF_BIGINT ? fmin(distinct, greatest - least + 1)
                                                   : distinct;
}

COLLECTIVE static scan_sample *new_sample(optimizer *self, const plan *scan) {
    rf_arena *arena = self->arena;
    scan_sample *sample = ARENA_NEW(arena, scan_sample);
    sample->scan = scan;
    rf_bytes bytes = {0};
    if (comm_share(self->ranks, take_sample, (void *)scan, &bytes, &(rf_error){0}) == RF_OK)
        sample->table_rows =
            table_sample_read(bytes_text(&bytes), arena, scan->columns, scan->column_count,
                              &sample->spots, &sample->spot_count);
    bytes_release(&bytes);
    for (size_t i = 0; i < sample->spot_count; i++)
        sample->row_count += sample->spots[i].count;
    sample->distinct = ARENA_ARRAY(arena, double, scan->column_count);
    for (size_t i = 0; sample->row_count && i < scan->column_count; i++)
        sample->distinct[i] = distinct_values(sample, i);
    return sample;
}

static bool read_the_same(const plan *a, const plan *b) {
    bool same = a->scan.source == b->scan.source && a->column_count == b->column_count;
    for (size_t i = 0; same && i < a->column_count; i++)
        same = a->scan.columns[i] == b->scan.columns[i];
    return same;
}

double sample_scan(optimizer *self, const plan *scan) {
    if (!self->takes_samples)
        return 0;
    const scan_sample *known = self->sample;
    while (known && !read_the_same(known->scan, scan))
        known = known->earlier;
    scan_sample *sample =
        known ? arena_copy(self->arena, known, sizeof *known) : new_sample(self, scan);
    sample->scan = scan;
    sample->earlier = self->sample;
    self->sample = sample;
    for (size_t i = 0; sample->row_count && i < scan->column_count; i++)
        *estimate_of(self, scan->ids[i]) =
            (column_estimate){sample->distinct[i], sample->table_rows};
    return sample->table_rows;
}

// A sample has NULLs for the columns of folders.
static bool is_unsampled(void *context, const expression *node) {
    const optimizer *self = context;
    const plan *scan = self->sample->scan;
    if (node->kind != EXPRESSION_COLUMN)
        return node->kind == EXPRESSION_SUBQUERY || (node->function && node->function->is_plugin);
    size_t slot = slot_of(self, scan, node->column);
    return slot == NO_SLOT ||
           scan->scan.source->columns[scan->scan.columns[slot]].origin != COLUMN_FROM_FIELD;
}

double sampled_share(optimizer *self, const expression *condition) {
    const scan_sample *sample = self->sample;
    if (!sample || sample->row_count == 0)
        return -1;
    note_slots(self, sample->scan);
    if (expression_any(condition, is_unsampled, self) || !expression_is_deterministic(condition))
        return -1;
    plan filter = {PLAN_FILTER, .filter = condition};
    renumber_columns(self->arena, &filter, noted_slot, self);
    evaluator *test = evaluator_new(&filter.filter, 1);
    size_t passed = 0;
    for (size_t i = 0; i < sample->spot_count; i++) {
        rf_batch verdicts;
        rf_error ignored;
        uint32_t rows[BATCH_ROWS];
        if (evaluator_run(test, &sample->spots[i], &verdicts, &ignored) == RF_OK)
            passed += vector_true_rows(verdicts.columns, verdicts.count, rows);
    }
    evaluator_free(test);
    return fmax((double)passed, 0.5) / (double)sample->row_count;
}
