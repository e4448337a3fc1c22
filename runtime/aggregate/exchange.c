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
static rf_status merge_buckets(partial *local, group_results *results) {
    bucket_store *buckets = &local->buckets;
    stats_enter(buckets->run->stats, PHASE_SERIALIZE);
    rf_status status = partial_flush(local);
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

rf_status exchange_groups(partial *local, group_results *results) {
    local->live.run->stats->exchanges++;
    RF_TRY(merge_buckets(local, results));
    return results_review(results);
}
