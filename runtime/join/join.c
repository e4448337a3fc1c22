// Inner and left joins with a lookup table. Rows keep their order, and so do a row's matches.
#include "runtime/join/lookup.h"
#include "runtime/operators/operators.h"
#include "runtime/operators/relay.h"

#define NO_ROW UINT32_MAX

typedef struct {
    relay relay;
    lookup_table lookup;
    evaluator *residual;
    const rf_batch *input;
    // Pairs of an input row and a lookup row. Where a left join has a residual, each input row's
    // pairs end with the row of NULLs, which is dropped if one of the others passes.
    uint32_t left[BATCH_ROWS], right[BATCH_ROWS];
    size_t count;
    uint32_t last_matched; // input row
} joiner;

static bool is_every_row_once(const uint32_t *rows, size_t count) {
    uint32_t differences = 0;
    for (uint32_t i = 0; i < count; i++)
        differences |= rows[i] ^ i;
    return differences == 0;
}

static rf_batch pair_up(joiner *self, const uint32_t *left, const uint32_t *right, size_t count) {
    rf_arena *arena = &self->relay.scratch;
    arena_reset(arena);
    rf_batch table = row_table_rows(&self->lookup.table);
    rf_batch matches = batch_gather(arena, &table, right, count);
    rf_batch rows = is_every_row_once(left, count) ? batch_slice(arena, self->input, 0, count)
                                                   : batch_gather(arena, self->input, left, count);
    return batch_beside(arena, &rows, &matches);
}

typedef struct {
    bool passed[BATCH_ROWS];
    size_t count;
} verdicts;

static rf_status note_verdicts(void *context, const rf_batch *pairs, const rf_batch *condition) {
    verdicts *found = context;
    for (size_t i = 0; i < pairs->count; i++)
        found->passed[found->count++] =
            !vector_is_null(condition->columns, i) && ((const bool *)condition->columns->values)[i];
    return RF_OK;
}

// Keeps the pairs that pass; after a failure, those that passed before it.
static rf_status apply_residual(joiner *self) {
    uint32_t left[BATCH_ROWS], right[BATCH_ROWS], null_row = self->lookup.null_row;
    size_t tested = 0, kept = 0;
    for (size_t i = 0; i < self->count; i++) {
        left[tested] = self->left[i];
        right[tested] = self->right[i];
        tested += self->right[i] != null_row;
    }
    verdicts found = {.count = 0};
    rf_batch pairs = pair_up(self, left, right, tested);
    rf_status status =
        evaluator_feed(self->residual, &pairs, note_verdicts, &found, self->relay.run->error);
    status = error_map_row(self->relay.run->error, status, left);
    for (size_t i = 0, next = 0; i < self->count; i++) {
        bool is_match = self->right[i] != null_row;
        if (is_match && next == found.count)
            break;
        if (is_match ? !found.passed[next++] : self->last_matched == self->left[i])
            continue;
        self->last_matched = self->left[kept] = self->left[i];
        self->right[kept++] = self->right[i];
    }
    self->count = kept;
    return status;
}

static rf_status push_pairs(joiner *self) {
    rf_batch pairs = pair_up(self, self->left, self->right, self->count);
    self->count = 0;
    return sink_push(self->relay.run, self->relay.out, &pairs, self->left);
}

static rf_status pass_pairs(joiner *self) {
    if (!self->residual || apply_residual(self) == RF_OK)
        return push_pairs(self);
    rf_error failure = *self->relay.run->error;
    RF_TRY(push_pairs(self));
    *self->relay.run->error = failure;
    return RF_FAILED;
}

ALWAYS_INLINE rf_status add_pair(joiner *self, uint32_t left, uint32_t right) {
    self->left[self->count] = left;
    self->right[self->count++] = right;
    return UNLIKELY(self->count == BATCH_ROWS) ? pass_pairs(self) : RF_OK;
}

static rf_status join_rows(void *context, const rf_batch *rows, const rf_batch *keys) {
    joiner *self = context;
    const lookup_table *lookup = &self->lookup;
    bool keeps_unmatched = self->relay.node->join.kind == JOIN_LEFT;
    uint32_t groups[BATCH_ROWS];
    lookup_find(&self->lookup, keys, groups);
    self->input = rows;
    self->last_matched = NO_ROW;
    for (uint32_t row = 0; row < rows->count; row++) {
        uint32_t first = 0, end = 0;
        if (groups[row] != NO_GROUP) {
            first = lookup->starts[groups[row]];
            end = lookup->starts[groups[row] + 1];
        }
        for (uint32_t match = first; match < end; match++)
            RF_TRY(add_pair(self, row, lookup->matches[match]));
        if (keeps_unmatched && (first == end || self->residual))
            RF_TRY(add_pair(self, row, lookup->null_row));
    }
    return pass_pairs(self);
}

rf_status join_run(execution *run, const plan *node, row_sink *out) {
    const plan_join *join = &node->join;
    joiner self = {.relay = {.run = run, .node = node, .out = out, .receive = join_rows}};
    self.residual = join->residual ? evaluator_new(&join->residual, 1) : NULL;
    rf_status status = lookup_build(run, node, &self.lookup);
    if (status == RF_OK)
        status = relay_run(&self.relay, join->left_keys, join->key_count);
    lookup_release(&self.lookup);
    evaluator_free(self.residual);
    return status;
}
