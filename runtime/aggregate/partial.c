#include "runtime/aggregate/partial.h"

#include "udaf/base/memory.h"

enum {
    SHORT_LIVED_GROUPS = 1 << 14,
    CACHED_GROUPS = 1 << 17, // past these, a table misses the cache on every row
    ROWS_PER_SHORT_LIFE = 3, // that a group of a short-lived table must take, on average
    FULL_TABLE_BYTES = 4 * MIB,
    ROWS_TO_GROW_ON = 8, // for each new group of a table that is larger than that
    DEEPEST_LEVEL = 4,
    SAMPLE_ONE_IN = 256,
    SAMPLE_BITS = 1 << 20,
    FEWEST_SAMPLED_ROWS = 256,
};

static rf_status spill(memory_claim *claim);

partial partial_new(execution *run, const group_layout *layout, unsigned level) {
    partial groups = {.claim = {.budget = run->budget, .spill = spill},
                      .live = group_set_new(run, layout),
                      .buckets = buckets_new(run, layout, level),
                      .use =
                          level == 0 && layout->needs_every_row ? TABLE_IS_SKIPPED : TABLE_GROWS};
    groups.live.table.is_sparse = level > 0;
    return groups;
}

static void stop_sampling(partial *groups) {
    memory_free(groups->sample.seen);
    groups->sample = (key_sample){0};
}

void partial_release(partial *groups) {
    partial_pin(groups);
    group_set_release(&groups->live);
    buckets_release(&groups->buckets);
    stop_sampling(groups);
    arena_release(&groups->scratch);
}

static rf_status move_groups_out(partial *groups) {
    run_stats *stats = groups->live.run->stats;
    run_phase phase = stats_enter(stats, PHASE_SERIALIZE);
    live_groups live = group_set_live(&groups->live);
    rf_status status = group_set_apply_pending(&groups->live);
    if (status == RF_OK)
        status = buckets_add_groups(&groups->buckets, &live, groups->position, 0, 1);
    memset(&groups->last_trial, 0, sizeof groups->last_trial);
    stats_enter(stats, phase);
    return status;
}

rf_status partial_flush(partial *groups) {
    rf_status status = move_groups_out(groups);
    group_set_shrink(&groups->live);
    groups->use = groups->use == TABLE_IS_FULL ? TABLE_IS_SKIPPED : groups->use;
    return status;
}

// An order-sensitive buffer covers rows of one position, since other ranks hold those between.
static rf_status move_to(partial *groups, uint64_t position) {
    const group_set *live = &groups->live;
    if (!live->layout->is_order_sensitive || live->run->ranks->size == 1 ||
        position == groups->position)
        return RF_OK;
    RF_TRY(partial_flush(groups));
    groups->position = position;
    return RF_OK;
}

// A lone group has to fit whole in the end anyway.
static bool may_flush(const partial *groups) {
    return group_set_count(&groups->live) > 1 && groups->buckets.level < DEEPEST_LEVEL &&
           !groups->live.layout->needs_every_row;
}

static bool may_skip_table(const partial *groups) {
    return groups->buckets.level == 0 && groups->live.run->settings->merge != MERGE_REDUCE;
}

// A plugin may refuse a row, and only while its batch is at hand can that row be named.
static void give_up_table(partial *groups) {
    groups->use = groups->live.layout->has_plugin ? TABLE_IS_SHORT_LIVED : TABLE_IS_SKIPPED;
}

static rf_status spill(memory_claim *claim) {
    partial *groups = CLAIM_HOLDER(partial, claim);
    size_t count = group_set_count(&groups->live);
    arena_release(&groups->scratch);
    // A buffer too large to be copied out may still fit where it is.
    size_t largest = buffer_pool_largest_block(groups->live.pool);
    if (!may_flush(groups) || (largest > budget_buffer_bytes() && budget_is_overrun(largest)))
        return buckets_seal(&groups->buckets);
    if (may_skip_table(groups) && groups->live.rows_updated < count + count / 2)
        give_up_table(groups);
    return partial_flush(groups);
}

// The table must be able to grow by half, and to take `incoming` bytes.
static rf_status reserve(partial *groups, size_t incoming) {
    size_t size = group_set_size(&groups->live);
    size_t spillable =
        (may_flush(groups) ? size : 0) + buckets_open_size(&groups->buckets) + groups->scratch.size;
    return budget_reserve(&groups->claim, spillable, size / 2 + incoming, groups->live.run->error);
}

// Each group of a table goes through the buckets in the end, as a row that skips it does. So a
// table must take several rows for each group to pay, the more so once it has outgrown the cache.
// A large one whose new groups would not pay keeps those that it has.
static rf_status review_table(partial *groups) {
    const group_set *live = &groups->live;
    size_t count = group_set_count(live);
    if (count < MAX(SHORT_LIVED_GROUPS, 2 * groups->last_trial.groups) || !may_skip_table(groups))
        return RF_OK;
    uint64_t added = count - MIN(count, groups->last_trial.groups);
    uint64_t rows = live->rows_updated - groups->last_trial.rows;
    uint64_t old_rows = live->rows_of_old_groups - groups->last_trial.rows_of_old_groups;
    groups->last_trial.groups = count;
    groups->last_trial.rows = live->rows_updated;
    groups->last_trial.rows_of_old_groups = live->rows_of_old_groups;
    bool is_alone = live->run->ranks->size == 1; // and so spared the buckets, if it keeps its table
    bool has_runs = old_rows < (rows - MIN(rows, added)) / 16;
    uint64_t repeats_wanted = count < CACHED_GROUPS ? added / 32 : added / (is_alone ? 8 : 2);
    if (is_alone && (count < CACHED_GROUPS || live->layout->has_plugin))
        return RF_OK;
    if (rows < added + repeats_wanted ||
        (has_runs && !is_alone && rows < ROWS_PER_SHORT_LIFE * added))
        give_up_table(groups);
    else if (has_runs && !is_alone)
        groups->use = TABLE_IS_SHORT_LIVED;
    else if (!is_alone && !live->layout->has_plugin && group_set_size(live) > FULL_TABLE_BYTES &&
             rows < ROWS_TO_GROW_ON * added)
        groups->use = TABLE_IS_FULL;
    else
        return RF_OK;
    stop_sampling(groups);
    groups->sample.seen = NEW_ARRAY(uint64_t, SAMPLE_BITS / 64);
    buckets_choose_route(&groups->buckets, &live->table.rows);
    return groups->use == TABLE_IS_FULL ? RF_OK : partial_flush(groups);
}

// Keys that come round again after a long run of new ones are worth a table after all, once the
// rows that skipped it have cost as much as their groups would have.
static void sample_keys(partial *groups, const packed_rows *rows, const uint64_t *hashes) {
    const group_layout *layout = groups->live.layout;
    key_sample *sample = &groups->sample;
    for (size_t i = 0; i < rows->count; i++) {
        if (LIKELY(hashes[i] % SAMPLE_ONE_IN))
            continue;
        size_t bit = shuffle_hash(&layout->key_format, rows, i, 1) % SAMPLE_BITS;
        sample->rows++;
        sample->keys += !(sample->seen[bit / 64] >> bit % 64 & 1);
        sample->seen[bit / 64] |= UINT64_C(1) << bit % 64;
    }
    size_t rows_per_group = layout->must_serialize ? ROWS_TO_GROW_ON : ROWS_PER_SHORT_LIFE;
    if (sample->rows < MAX(FEWEST_SAMPLED_ROWS, rows_per_group * sample->keys))
        return;
    groups->use = TABLE_GROWS;
    // The table could not pass a trial before it holds those keys.
    groups->last_trial.groups = group_set_count(&groups->live) + sample->keys * SAMPLE_ONE_IN;
    stop_sampling(groups);
}

static rf_status store_inputs(partial *groups, size_t stage, const packed_rows *rows) {
    if (group_set_count(&groups->live) && groups->use == TABLE_IS_SKIPPED)
        RF_TRY(partial_flush(groups));
    uint64_t hashes[BATCH_ROWS];
    buckets_hash(&groups->buckets, rows, hashes);
    if (groups->sample.seen)
        sample_keys(groups, rows, hashes);
    return buckets_add_inputs(&groups->buckets, stage, rows, hashes, groups->position);
}

static rf_status skip_table(partial *groups, size_t stage, const rf_batch *inputs) {
    const group_layout *layout = groups->live.layout;
    const row_format *arguments = &layout->stages[stage].argument_format;
    size_t key_size = layout_key_size(layout);
    packed_rows rows = {.stride = key_size + 8 * arguments->words, .count = inputs->count};
    rows.data = arena_allocate(&groups->scratch, rows.count * rows.stride);
    packed_rows rest = rows;
    rest.data += key_size;
    pack_rows(&layout->key_format, inputs->columns, &groups->scratch, &rows);
    pack_rows(arguments, inputs->columns + layout_key_count(layout), &groups->scratch, &rest);
    rows.has_long_text |= rest.has_long_text;
    return store_inputs(groups, stage, &rows);
}

// Frequent keys came early, so the table takes most rows and stays in the cache.
static rf_status update_or_skip(partial *groups, size_t stage, const rf_batch *inputs) {
    uint32_t found[BATCH_ROWS], known[BATCH_ROWS], others[BATCH_ROWS];
    group_table_find(&groups->live.table, inputs->columns, inputs->count, found);
    size_t count = 0;
    for (uint32_t row = 0; row < inputs->count; row++) {
        known[count] = others[row - count] = row;
        found[count] = found[row];
        count += found[row] != NO_GROUP;
    }
    size_t keys = layout_key_count(groups->live.layout);
    rf_vector *columns = ARENA_ARRAY(&groups->scratch, rf_vector, inputs->column_count);
    for (size_t i = keys; i < inputs->column_count; i++)
        columns[i] = vector_gather(&groups->scratch, &inputs->columns[i], known, count);
    RF_TRY(error_map_row(groups->live.run->error,
                         group_set_update_known(&groups->live, stage, columns, found, count),
                         known));
    rf_batch rest = batch_gather(&groups->scratch, inputs, others, inputs->count - count);
    return rest.count ? skip_table(groups, stage, &rest) : RF_OK;
}

static rf_status empty_short_lived_table(partial *groups) {
    live_groups live = group_set_live(&groups->live);
    if (groups->live.rows_updated < ROWS_PER_SHORT_LIFE * live.rows.count)
        give_up_table(groups);
    for (size_t first = 0; groups->sample.seen && first < live.rows.count; first += BATCH_ROWS) {
        uint64_t hashes[BATCH_ROWS];
        packed_rows slice = packed_slice(&live.rows, first, BATCH_ROWS);
        buckets_hash(&groups->buckets, &slice, hashes);
        sample_keys(groups, &slice, hashes);
    }
    rf_status status = move_groups_out(groups);
    group_set_clear(&groups->live);
    return status;
}

// Slices keep packed rows in the cache, and keep new groups with huge buffers under the limit.
static size_t slice_rows(const partial *groups) {
    if (groups->use == TABLE_IS_SKIPPED)
        return 256;
    if (layout_key_count(groups->live.layout) == 0)
        return BATCH_ROWS;
    return budget_buffer_bytes() / groups->live.table.rows.stride + 1;
}

static rf_status update_table(partial *groups, size_t stage, const rf_batch *inputs) {
    if (groups->use == TABLE_IS_FULL)
        return update_or_skip(groups, stage, inputs);
    RF_TRY(group_set_update(&groups->live, stage, inputs->columns, inputs->count));
    if (groups->use == TABLE_GROWS)
        return review_table(groups);
    return group_set_count(&groups->live) < SHORT_LIVED_GROUPS ? RF_OK
                                                               : empty_short_lived_table(groups);
}

rf_status partial_push(partial *groups, size_t stage, const rf_batch *inputs) {
    RF_TRY(move_to(groups, inputs->position));
    for (size_t first = 0, count; first < inputs->count; first += count) {
        arena_reset(&groups->scratch);
        count = MIN(slice_rows(groups), inputs->count - first);
        rf_batch slice = batch_slice(&groups->scratch, inputs, first, count);
        slice.count = count = batch_rows_within(&slice, 0, budget_batch_bytes());
        bool skips = groups->use == TABLE_IS_SKIPPED;
        if ((skips ? skip_table : update_table)(groups, stage, &slice) != RF_OK) {
            groups->live.run->error->row += (uint32_t)first;
            return RF_FAILED;
        }
        RF_TRY(reserve(groups, 0));
    }
    return RF_OK;
}

rf_status partial_absorb(partial *groups, chunk later, uint64_t position) {
    RF_TRY(move_to(groups, position));
    // Buffers are read into a pool of their own before they are merged in.
    RF_TRY(reserve(groups, 2 * later.header.size));
    if (groups->use == TABLE_IS_SKIPPED && later.header.kind == CHUNK_INPUT)
        return store_inputs(groups, later.header.stage, &later.rows);
    groups->live.rows_updated += later.rows.count;
    return group_set_absorb(&groups->live, later);
}

rf_status partial_absorb_all(partial *groups, bucket_store *from) {
    for (;;) {
        chunk next;
        RF_TRY(buckets_read(from, &next));
        if (next.header.size == 0)
            return RF_OK;
        RF_TRY(partial_absorb(groups, next, 0));
    }
}

rf_status partial_reroute(partial *groups) {
    RF_TRY(buckets_seal(&groups->buckets));
    bucket_store old = groups->buckets;
    groups->buckets = buckets_new(old.run, old.layout, old.level);
    groups->buckets.route = ROUTE_BY_KEY;
    rf_status status = RF_OK;
    for (size_t index = 0; status == RF_OK && index < old.count; index++)
        if ((status = shuffle_take_back(buckets_shuffle(&old), index)) == RF_OK)
            status = partial_absorb_all(groups, &old);
    buckets_release(&old);
    return status;
}
