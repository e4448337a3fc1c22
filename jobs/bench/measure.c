// Each repetition fills a new aggregator, untimed, and then times how its buffers become a result.
#include "jobs/bench/measure.h"

#include "jobs/bench/judge.h"
#include "jobs/bench/rows.h"
#include "jobs/check/calls.h"
#include "runtime/aggregate/aggregator.h"
#include "runtime/ranks/rank_group.h"
#include "udaf/base/clock.h"
#include "udaf/base/memory.h"

#include <xxhash.h>

// The same whatever the order of the rows, and whichever ranks hold them.
typedef struct {
    uint64_t rows, hash;
} result_digest;

typedef struct {
    result_digest digest;
    result_check check;
} known_result;

enum { KNOWN_RESULTS = 8 };

typedef struct {
    const sweep *plan;
    size_t ranks_index;
    bool oversubscribed;

    run_settings settings;
    run_stats stats;
    execution run;
    const plan *node;

    // Of the current shape.
    plan_aggregate grouping;
    made_up_rows made_up;
    uint64_t rows, groups, buffer_bytes;
    known_result known[KNOWN_RESULTS]; // the latest, on every rank
    size_t known_count;
} bench;

typedef struct {
    row_sink sink;
    aggregator *groups;
    uint64_t rows;
} input_sink;

static rf_status take_input(row_sink *sink, const rf_batch *batch) {
    input_sink *input = (input_sink *)sink;
    input->rows += batch->count;
    return aggregator_push(input->groups, batch);
}

// Keeps the rows, so that they can be digested after the clock has stopped.
typedef struct {
    row_sink sink;
    rf_arena arena;
    rf_batch *batches;
    size_t count;
} result_sink;

static rf_status keep_result(row_sink *sink, const rf_batch *batch) {
    result_sink *result = (result_sink *)sink;
    ARENA_APPEND(&result->arena, result->batches, result->count, batch_copy(&result->arena, batch));
    return RF_OK;
}

// Frees the batches.
static rf_bytes take_rows(result_sink *result, const plan_aggregate *grouping) {
    rf_bytes rows = {0};
    for (size_t i = 0; i < result->count; i++)
        results_write(&rows, grouping, &result->batches[i]);
    arena_release(&result->arena);
    return rows;
}

COLLECTIVE static result_digest digest_of(rf_text rows, rank_group *ranks) {
    uint64_t sums[2] = {0};
    for (rf_cursor in = cursor_over(rows); in.left > 0; sums[0]++) {
        rf_text key = cursor_text(&in), values = cursor_text(&in);
        sums[1] +=
            XXH3_64bits_withSeed(values.data, values.length, XXH3_64bits(key.data, key.length));
    }
    comm_all_combine(ranks, COMBINE_SUM, sums, COUNT_OF(sums));
    return (result_digest){sums[0], sums[1]};
}

COLLECTIVE static rf_status fill(bench *self, execution *run, aggregator *groups) {
    input_sink input = {.sink.push = take_input, .groups = groups};
    if (self->plan->is_job) {
        RF_TRY(plan_run(run, self->node->children[0], &input.sink));
        self->rows = input.rows;
        comm_all_combine(run->ranks, COMBINE_SUM, &self->rows, 1);
        return RF_OK;
    }
    uint64_t rank = (uint64_t)run->ranks->rank, size = (uint64_t)run->ranks->size;
    uint64_t share = self->rows / size, extra = self->rows % size;
    uint64_t first = rank * share + MIN(rank, extra);
    rf_status status =
        made_up_push(&self->made_up, first, first + share + (rank < extra), &input.sink);
    return comm_agree(run->ranks, status, run->error);
}

// A length of 8 bytes keeps the chunks aligned.
static rf_status append_chunk(void *bytes, rf_text chunk) {
    bytes_write_u64(bytes, chunk.length);
    bytes_append(bytes, chunk.data, chunk.length);
    return RF_OK;
}

static rf_status merge_at_root(bench *self, rf_text chunks, row_sink *out) {
    rank_group root = rank_group_alone();
    execution alone = self->run;
    alone.ranks = &root;
    aggregator *groups = aggregator_new(&alone, &self->grouping);
    rf_status status = RF_OK;
    for (rf_cursor in = cursor_over(chunks); in.left > 0 && status == RF_OK;) {
        size_t length = cursor_u64(&in);
        status = aggregator_load(groups, 0, (rf_text){cursor_take(&in, length), length});
    }
    if (status == RF_OK)
        status = aggregator_finish(groups, out);
    aggregator_free(groups);
    return status;
}

COLLECTIVE static rf_status gather(bench *self, aggregator *groups, row_sink *out) {
    execution *run = &self->run;
    rf_bytes mine = {0}, all = {0};
    stats_enter(run->stats, PHASE_SERIALIZE);
    rf_status status = aggregator_save(groups, append_chunk, &mine);
    stats_enter(run->stats, PHASE_SEND);
    run->stats->bytes[PHASE_SERIALIZE] = mine.size;
    run->stats->bytes[PHASE_SEND] = comm_is_root(run->ranks) ? 0 : mine.size;
    comm_gather(run->ranks, status == RF_OK ? bytes_text(&mine) : text_of(""), &all);
    stats_enter(run->stats, PHASE_MERGE);
    if (status == RF_OK && comm_is_root(run->ranks))
        status = merge_at_root(self, bytes_text(&all), out);
    stats_enter(run->stats, PHASE_SEND);
    bytes_release(&mine);
    bytes_release(&all);
    return comm_agree(run->ranks, status, run->error);
}

// Returns the time at which all ranks are ready.
COLLECTIVE static double start_together(bench *self) {
    // Ranks that have waited long are asleep, and leave the first barrier late.
    for (int barrier = 0; barrier < 2; barrier++)
        comm_all_combine(self->run.ranks, COMBINE_MAX, &(uint64_t){0}, 1);
    self->stats = (run_stats){.enabled = true, .counts_cpu = true};
    stats_enter(&self->stats, PHASE_SEND);
    return clock_seconds();
}

COLLECTIVE static measurement sum_up(bench *self, double start) {
    const run_stats *stats = &self->stats;
    double seconds[TIME_COUNT] = {
        [TIME_TOTAL] = clock_seconds() - start,
        [TIME_SERIALIZE] = stats->seconds[PHASE_SERIALIZE] + stats->seconds[PHASE_SPILL],
        [TIME_MERGE] = MAX(stats->seconds[PHASE_MERGE], stats->critical_path_seconds),
        [TIME_EVALUATE] = stats->seconds[PHASE_EVALUATE] + stats->seconds[PHASE_SORT]};
    uint64_t slowest[TIME_COUNT],
        totals[] = {stats->bytes[PHASE_SEND], stats->merge_calls, stats->shuffle_messages};
    for (size_t i = 0; i < TIME_COUNT; i++)
        slowest[i] = (uint64_t)(seconds[i] * 1e9);
    comm_all_combine(self->run.ranks, COMBINE_MAX, slowest, TIME_COUNT);
    comm_all_combine(self->run.ranks, COMBINE_SUM, totals, COUNT_OF(totals));
    slowest[TIME_CRITICAL] = slowest[TIME_SERIALIZE] + slowest[TIME_MERGE] + slowest[TIME_EVALUATE];
    slowest[TIME_SEND] = slowest[TIME_TOTAL] - MIN(slowest[TIME_TOTAL], slowest[TIME_CRITICAL]);
    measurement found = {.groups = self->groups,
                         .rows = self->rows,
                         .buffer_bytes = self->buffer_bytes,
                         .bytes_moved = totals[0],
                         .messages = totals[2],
                         .merge_calls = totals[1],
                         .tree_depth = stats->tree_depth,
                         .oversubscribed = self->oversubscribed};
    for (size_t i = 0; i < TIME_COUNT; i++)
        found.seconds[i] = (double)slowest[i] / 1e9;
    return found;
}

COLLECTIVE static measurement time_mpi_sum(bench *self) {
    rank_group *ranks = self->run.ranks;
    size_t count = self->buffer_bytes / sizeof(double);
    double *values = NEW_ARRAY(double, count);
    for (size_t i = 0; i < count; i++)
        values[i] = ranks->rank + 1;
    double start = start_together(self);
    comm_sum_doubles(ranks, values, count);
    self->stats.bytes[PHASE_SEND] = comm_is_root(ranks) ? 0 : self->buffer_bytes;
    measurement found = sum_up(self, start);
    for (size_t i = 0; i < count; i++)
        if (values[i] != (double)ranks->size * (ranks->size + 1) / 2)
            found.check = RESULT_WRONG;
    memory_free(values);
    return found;
}

// Untimed. `rows` gets this rank's share of the result.
COLLECTIVE static rf_status aggregate(bench *self, execution *run, const plan_aggregate *grouping,
                                      rf_bytes *rows) {
    aggregator *groups = aggregator_new(run, grouping);
    result_sink result = {.sink.push = keep_result};
    self->settings.merge = MERGE_EXCHANGE;
    rf_status status = fill(self, run, groups);
    if (status == RF_OK)
        status = aggregator_finish(groups, &result.sink);
    *rows = take_rows(&result, grouping);
    aggregator_free(groups);
    return status;
}

// The root needs all the input for this. Where that does not fit, the result stays unchecked.
COLLECTIVE static result_check judge(bench *self, rf_text results) {
    rank_group *ranks = self->run.ranks;
    rf_arena arena = {0};
    plan_aggregate collecting = grouping_that_collects(&arena, &self->grouping);
    rf_bytes rows = {0}, all_rows = {0}, all_results = {0};
    bool has_rows = aggregate(self, &self->run, &collecting, &rows) == RF_OK;
    uint64_t size = rows.size, check = RESULT_UNCHECKED;
    comm_all_combine(ranks, COMBINE_SUM, &size, 1);
    uint64_t is_too_large = comm_is_root(ranks) && size > memory_limit() / 4;
    comm_all_combine(ranks, COMBINE_MAX, &is_too_large, 1);
    if (has_rows && !is_too_large) {
        comm_gather(ranks, bytes_text(&rows), &all_rows);
        comm_gather(ranks, results, &all_results);
        check = comm_is_root(ranks) ? results_judge(&self->grouping, bytes_text(&all_results),
                                                    bytes_text(&all_rows))
                                    : RESULT_EXACT;
        comm_all_combine(ranks, COMBINE_MAX, &check, 1);
    }
    bytes_release(&rows);
    bytes_release(&all_rows);
    bytes_release(&all_results);
    arena_release(&arena);
    return (result_check)check;
}

COLLECTIVE static result_check check_results(bench *self, rf_text results) {
    result_digest digest = digest_of(results, self->run.ranks);
    for (size_t i = 0; i < MIN(self->known_count, KNOWN_RESULTS); i++)
        if (self->known[i].digest.rows == digest.rows && self->known[i].digest.hash == digest.hash)
            return self->known[i].check;
    known_result judged = {digest, judge(self, results)};
    self->known[self->known_count++ % KNOWN_RESULTS] = judged;
    return judged.check;
}

static comm_baseline baseline_of(const sweep *plan, merge_method method) {
    if (method == METHOD_ORDERED || (method == METHOD_REDUCE && plan->forces_algorithm))
        return BASELINE_ORDERED;
    if (method == METHOD_DIRECT)
        return BASELINE_DIRECT;
    return method == METHOD_PAIRWISE ? BASELINE_PAIRWISE : BASELINE_NONE;
}

COLLECTIVE static rf_status time_merge(bench *self, merge_method method, measurement *found) {
    bool reduces = method == METHOD_REDUCE || method == METHOD_ORDERED;
    self->settings.merge = reduces || method == METHOD_GATHER ? MERGE_REDUCE : MERGE_EXCHANGE;
    rank_group_use_baseline(self->run.ranks, baseline_of(self->plan, method));
    self->stats = (run_stats){0};
    aggregator *groups = aggregator_new(&self->run, &self->grouping);
    result_sink result = {.sink.push = keep_result};
    rf_status status = fill(self, &self->run, groups);
    if (status == RF_OK) {
        double start = start_together(self);
        status = method == METHOD_GATHER ? gather(self, groups, &result.sink)
                                         : aggregator_finish(groups, &result.sink);
        *found = sum_up(self, start);
        found->fell_back = reduces && self->stats.exchanges > 0;
    }
    aggregator_free(groups);
    rf_bytes rows = take_rows(&result, &self->grouping);
    if (status == RF_OK)
        found->check = check_results(self, bytes_text(&rows));
    bytes_release(&rows);
    return status;
}

// The root aggregates made-up rows with no merge at all, so what it gets is right. A job's first
// result is taken to be so only if no plugin had a part in it.
COLLECTIVE static rf_status find_expected(bench *self) {
    execution *run = &self->run, alone = self->run;
    rank_group root = rank_group_alone();
    alone.ranks = &root;
    rf_bytes rows = {0};
    rf_status status = RF_OK;
    if (self->plan->is_job || comm_is_root(run->ranks))
        status = aggregate(self, self->plan->is_job ? run : &alone, &self->grouping, &rows);
    self->known[0] = (known_result){digest_of(bytes_text(&rows), run->ranks), RESULT_EXACT};
    bytes_release(&rows);
    self->groups = self->known[0].digest.rows;
    self->known_count = 1;
    for (size_t i = 0; self->plan->is_job && i < self->grouping.call_count; i++)
        self->known_count &= !self->grouping.calls[i].function->is_plugin;
    return self->plan->is_job ? status : comm_agree(run->ranks, status, run->error);
}

// A first save gives the size of the buffers.
COLLECTIVE static rf_status prepare_shape(bench *self) {
    execution *run = &self->run;
    RF_TRY(find_expected(self));
    self->settings.merge = MERGE_REDUCE;
    aggregator *groups = aggregator_new(run, &self->grouping);
    rf_bytes saved = {0};
    rf_status status = fill(self, run, groups);
    if (status == RF_OK)
        status = comm_agree(run->ranks, aggregator_save(groups, append_chunk, &saved), run->error);
    self->buffer_bytes = saved.size;
    comm_all_combine(run->ranks, COMBINE_MAX, &self->buffer_bytes, 1);
    bytes_release(&saved);
    aggregator_free(groups);
    return status;
}

COLLECTIVE static rf_status measure_shape(bench *self, size_t shape) {
    const sweep *plan = self->plan;
    self->grouping = self->node->aggregate;
    if (!plan->is_job) {
        uint64_t groups = (uint64_t)plan->groups.values[shape / plan->rows.count];
        self->made_up = (made_up_rows){self->node->children[0], self->grouping.keys[0]->column,
                                       groups, (uint64_t)plan->seed};
        self->grouping.key_count = groups > 1; // one group stands for a query without GROUP BY
    }
    self->rows = (uint64_t)plan->rows.values[shape % plan->rows.count] *
                 (uint64_t)(plan->is_weak ? self->run.ranks->size : 1);
    RF_TRY(prepare_shape(self));
    // The methods take turns, so that a passing disturbance falls on all of them.
    for (int repetition = -plan->warmups; repetition < plan->repeats; repetition++) {
        for (merge_method method = 0; method < METHOD_COUNT; method++) {
            if (!plan->uses[method])
                continue;
            measurement found = {0};
            if (method == METHOD_MPI_SUM)
                found = time_mpi_sum(self);
            else
                RF_TRY(time_merge(self, method, &found));
            if (repetition >= 0 && comm_is_root(self->run.ranks))
                sweep_results(plan, shape, self->ranks_index, method)[repetition] = found;
        }
    }
    return RF_OK;
}

static rf_status measure_plan(void *context, execution *run, const plan *query) {
    bench *self = context;
    rf_arena arena = {0};
    plan_list found = {0};
    plan_find_aggregates(&arena, query, &found);
    self->node = found.count > 0 ? found.nodes[0] : NULL;
    arena_release(&arena);
    if (!self->node || self->node->aggregate.window.kind != WINDOW_NONE ||
        (!self->plan->is_job &&
         (self->node->aggregate.call_count == 0 || self->node->aggregate.key_count != 1)))
        return error_set(run->error,
                         "'%s' has no aggregate outside a time window, so no merge to measure",
                         self->plan->subject);
    self->settings = *run->settings;
    self->settings.checkpoint_folder = NULL;
    self->run = *run;
    self->run.settings = &self->settings;
    self->run.stats = &self->stats;
    for (size_t shape = 0; shape < sweep_shape_count(self->plan); shape++)
        RF_TRY(measure_shape(self, shape));
    return RF_OK;
}

rf_status measure_merges(engine *engine, const sweep *plan, size_t ranks_index, bool oversubscribed,
                         rf_error *error) {
    bench self = {.plan = plan, .ranks_index = ranks_index, .oversubscribed = oversubscribed};
    return engine_with_plan(engine, &plan->query, measure_plan, &self, error);
}
