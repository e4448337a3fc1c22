#include "runtime/aggregate/exchange.h"

static rf_status merge_buckets(partial *local, group_results *results);

static rf_status merge_delivered(bucket_store *from, partial *owned, group_results *results) {
    stats_enter(from->run->stats, PHASE_MERGE);
    for (;;) {
        const char *bytes;
        RF_TRY(buckets_read(from, &bytes));
        if (!bytes)
            break;
        RF_TRY(partial_absorb(owned, chunk_at(bytes), 0));
    }
    partial_pin(owned);
    if (partial_is_in_memory(owned)) {
        RF_TRY(group_set_finish_updates(&owned->live));
        live_groups merged = group_set_live(&owned->live);
        RF_TRY(results_add(results, &merged));
    } else {
        RF_TRY(merge_buckets(owned, results));
    }
    group_set_clear(&owned->live);
    return RF_OK;
}

// Collective at level 0. At a deeper one, a rank splits what it was delivered and could not hold.
static rf_status deliver_buckets(bucket_store *buckets, rf_status status, group_results *results) {
    partial owned = partial_new(buckets->run, buckets->layout, buckets->level + 1);
    shuffle *chunks = buckets_shuffle(buckets);
    while (shuffle_deliver(&chunks, 1, &status)) {
        if (buckets->level == 0)
            status = results_review(results);
        if (status == RF_OK)
            status = merge_delivered(buckets, &owned, results);
    }
    partial_release(&owned);
    buckets_release(buckets);
    return status;
}

static rf_status merge_buckets(partial *local, group_results *results) {
    stats_enter(local->buckets.run->stats, PHASE_SERIALIZE);
    return deliver_buckets(&local->buckets, partial_flush(local), results);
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

rf_status exchange_groups(partial *local, group_results *results) {
    bucket_store *buckets = &local->buckets;
    buckets->run->stats->exchanges++;
    size_t passes = count_passes(local);
    if (passes == 1)
        RF_TRY(merge_buckets(local, results));
    for (size_t pass = 0; passes > 1 && pass < passes; pass++) {
        partial_pin(local);
        stats_enter(buckets->run->stats, PHASE_SERIALIZE);
        live_groups live = group_set_live(&local->live);
        RF_TRY(deliver_buckets(
            buckets, buckets_add_groups(buckets, &live, local->position, pass, passes), results));
    }
    group_set_shrink(&local->live);
    return results_review(results);
}
