#include "runtime/aggregate/exchange.h"

#include "udaf/base/memory.h"

static rf_status push_to_stage(row_sink *sink, const rf_batch *batch) {
    stage_sink *self = (stage_sink *)sink;
    rf_batch inputs = *batch;
    inputs.position = self->position;
    return partial_push(self->groups, self->stage, &inputs);
}

stage_sink stage_sink_new(partial *groups, size_t stage, uint64_t position) {
    return (stage_sink){{.push = push_to_stage}, groups, stage, position};
}

// A stage's distinct inputs at their owner.
typedef struct {
    bucket_store *buckets;
    partial owned;
    stage_sink to_groups;
    group_results results;
} owned_stage;

static rf_status flush_and_deliver(partial *parts, const size_t *stages, size_t stage_count,
                                   group_results *results);

static rf_status evaluate_owned(partial *owned, group_results *results) {
    partial_pin(owned);
    if (partial_is_in_memory(owned)) {
        RF_TRY(group_set_finish_updates(&owned->live));
        RF_TRY(group_set_apply_pending(&owned->live));
        live_groups merged = group_set_live(&owned->live);
        RF_TRY(results_add(results, &merged));
    } else {
        RF_TRY(flush_and_deliver(owned, NULL, 0, results));
    }
    group_set_clear(&owned->live);
    return RF_OK;
}

static rf_status merge_delivered(bucket_store *from, partial *owned, owned_stage *stages,
                                 size_t stage_count, group_results *results) {
    stats_enter(from->run->stats, PHASE_MERGE);
    RF_TRY(partial_absorb_all(owned, from));
    for (size_t i = 0; i < stage_count; i++) {
        RF_TRY(partial_absorb_all(&stages[i].owned, stages[i].buckets));
        RF_TRY(evaluate_owned(&stages[i].owned, &stages[i].results));
    }
    return evaluate_owned(owned, results);
}

// Collective at level 0. At a deeper one, a rank splits what it was delivered and could not hold.
static rf_status deliver_buckets(partial *parts, const size_t *listed, size_t count,
                                 rf_status status, group_results *results) {
    bucket_store *buckets = &parts->buckets;
    partial owned = partial_new(buckets->run, buckets->layout, buckets->level + 1);
    owned_stage *stages = NEW_ARRAY(owned_stage, count);
    shuffle **sides = NEW_ARRAY(shuffle *, count + 1);
    sides[0] = buckets_shuffle(buckets);
    for (size_t i = 0; i < count; i++) {
        bucket_store *from = &parts[listed[i]].buckets;
        stages[i] = (owned_stage){
            from,
            partial_new(from->run, from->layout, 1),
            stage_sink_new(&owned, listed[i], 0),
            {.run = from->run, .layout = from->layout, .out = &stages[i].to_groups.sink}};
        sides[i + 1] = buckets_shuffle(from);
    }
    while (shuffle_deliver(sides, count + 1, &status)) {
        if (buckets->level == 0)
            status = results_review(results);
        if (status == RF_OK)
            status = merge_delivered(buckets, &owned, stages, count, results);
    }
    for (size_t i = 0; i < count; i++) {
        results_release(&stages[i].results);
        partial_release(&stages[i].owned);
        buckets_release(stages[i].buckets);
    }
    memory_free((void *)sides);
    memory_free(stages);
    partial_release(&owned);
    buckets_release(buckets);
    return status;
}

static rf_status flush_and_deliver(partial *parts, const size_t *stages, size_t stage_count,
                                   group_results *results) {
    stats_enter(parts->buckets.run->stats, PHASE_SERIALIZE);
    rf_status status = partial_flush(parts);
    for (size_t i = 0; status == RF_OK && i < stage_count; i++)
        status = partial_flush(&parts[stages[i]]);
    return deliver_buckets(parts, stages, stage_count, status, results);
}

// Large buffers that have stayed in their tables go in several passes, each with some of the
// buckets, so that they are not held twice.
COLLECTIVE static size_t count_passes(const partial *local) {
    enum { PASSES = 16, LARGE_BUFFER = 1024 };
    const execution *run = local->live.run;
    size_t size = group_set_size(&local->live);
    enum { IS_LARGE, MUST_FLUSH };
    uint64_t any[] = {size > 8 * MIB,
                      !partial_is_in_memory(local) || budget_room(run->budget) < size ||
                          (size > MIB && size / LARGE_BUFFER < group_set_count(&local->live))};
    comm_all_combine(run->ranks, COMBINE_MAX, any, COUNT_OF(any));
    return any[IS_LARGE] && !any[MUST_FLUSH] ? PASSES : 1;
}

rf_status exchange_groups(partial *parts, const size_t *stages, size_t stage_count,
                          group_results *results) {
    partial *local = parts;
    bucket_store *buckets = &local->buckets;
    buckets->run->stats->exchanges++;
    size_t passes = stage_count ? 1 : count_passes(local);
    if (passes == 1)
        RF_TRY(flush_and_deliver(parts, stages, stage_count, results));
    for (size_t pass = 0; passes > 1 && pass < passes; pass++) {
        partial_pin(local);
        stats_enter(buckets->run->stats, PHASE_SERIALIZE);
        live_groups live = group_set_live(&local->live);
        RF_TRY(deliver_buckets(local, NULL, 0,
                               buckets_add_groups(buckets, &live, local->position, pass, passes),
                               results));
    }
    group_set_shrink(&local->live);
    return results_review(results);
}
