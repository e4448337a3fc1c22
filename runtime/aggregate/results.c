#include "runtime/aggregate/results.h"

#include "runtime/aggregate/percentile/percentile.h"
#include "runtime/operators/operators.h"
#include "runtime/ranks/rank_group.h"

static size_t column_count(const group_layout *layout) {
    return layout_key_count(layout) + layout->output_count;
}

static sorter *new_key_sorter(group_results *results, execution *run) {
    const group_layout *layout = results->layout;
    size_t key_count = layout_key_count(layout);
    rf_column *columns = ARENA_ARRAY(&results->arena, rf_column, column_count(layout));
    sort_key *keys = ARENA_ARRAY(&results->arena, sort_key, key_count);
    for (size_t i = 0; i < key_count; i++) {
        columns[i] = (rf_column){"", layout->key_format.columns[i].type};
        keys[i] = (sort_key){.column = i, .nulls_first = true};
    }
    for (size_t i = 0; i < layout->output_count; i++)
        columns[key_count + i] = (rf_column){"", layout->outputs[i].function->call.result_type};
    plan_sort order = {keys, key_count, NO_LIMIT};
    return sorter_new(run, columns, column_count(layout),
                      arena_copy(&results->arena, &order, sizeof order));
}

static void go_unordered(group_results *results) {
    results->position = ANY_POSITION;
    sink_expect_unordered(results->out);
}

void results_open(group_results *results, uint64_t known_groups) {
    if (layout_key_count(results->layout) == 0 || results->order == ORDER_NEVER)
        return;
    if (results->order == ORDER_ALWAYS || known_groups <= MOST_GROUPS_SORTED)
        results->sorter = new_key_sorter(results, results->run);
    else
        go_unordered(results);
}

static rf_status pass_on(group_results *results, rf_batch batch) {
    row_sink *out = results->sorter ? sorter_sink(results->sorter) : results->out;
    batch.position = results->position;
    rf_status status = sink_push(results->run, out, &batch, NULL);
    return status == STATUS_ENOUGH ? RF_OK : status;
}

static bool must_wait(const group_layout *layout, const char *payload) {
    for (size_t i = 0; i < layout->output_count; i++)
        if (is_percentile(layout->outputs[i].function) &&
            held_values_are_spread(payload + layout->outputs[i].offset))
            return true;
    return false;
}

// Takes out of the batch the rows with a percentile over values that lie on several ranks.
static rf_batch set_waiting_rows_aside(group_results *results, const rf_batch *batch,
                                       const packed_rows *payloads) {
    const group_layout *layout = results->layout;
    uint32_t ready[BATCH_ROWS];
    size_t ready_count = 0;
    for (size_t row = 0; row < batch->count; row++) {
        if (!must_wait(layout, (const char *)packed_row(payloads, row))) {
            ready[ready_count++] = (uint32_t)row;
            continue;
        }
        rf_batch alone = batch_slice(&results->scratch, batch, row, 1);
        alone = batch_copy(&results->arena, &alone);
        bytes_append(&results->waiting, &alone, sizeof alone);
    }
    return batch_gather(&results->scratch, batch, ready, ready_count);
}

static rf_status ask_for_percentiles(group_results *results, size_t first_waiting,
                                     const packed_rows *payloads) {
    const group_layout *layout = results->layout;
    const rf_batch *waiting = (const rf_batch *)(results->waiting.data + first_waiting);
    for (size_t row = 0; row < payloads->count; row++) {
        char *payload = (char *)packed_row(payloads, row);
        if (!must_wait(layout, payload))
            continue;
        rf_vector *cells = (rf_vector *)(waiting++)->columns + layout_key_count(layout);
        for (size_t i = 0; i < layout->output_count; i++) {
            const group_output *output = &layout->outputs[i];
            if (is_percentile(output->function) && held_values_are_spread(payload + output->offset))
                RF_TRY(percentile_request(results->values, output->function,
                                          payload + output->offset, &results->arena, &cells[i],
                                          results->run->error));
        }
    }
    return RF_OK;
}

static rf_vector count_each(rf_arena *arena, const rf_vector *keys, size_t count) {
    rf_vector counts = vector_new(arena, type_of(RF_BIGINT), count);
    for (size_t row = 0; row < count; row++)
        ((int64_t *)counts.values)[row] = !vector_is_null(keys, row);
    return counts;
}

static rf_status add_batch(group_results *results, const packed_rows *rows, buffer_pool *pool) {
    const group_layout *layout = results->layout;
    rf_arena *arena = &results->scratch;
    arena_reset(arena);
    rf_vector *columns = ARENA_ARRAY(arena, rf_vector, column_count(layout));
    unpack_rows(&layout->key_format, rows, arena, columns);
    packed_rows payloads = *rows;
    payloads.data += layout_key_size(layout);
    bool has_waiting_rows = false;
    for (size_t i = 0; i < layout->output_count; i++) {
        const group_output *output = &layout->outputs[i];
        rf_vector *result = &columns[layout_key_count(layout) + i];
        if (output->counted_key != NO_INPUT) {
            *result = count_each(arena, &columns[output->counted_key], rows->count);
            continue;
        }
        char *buffers = payloads.data + output->offset;
        if (is_percentile(output->function))
            has_waiting_rows |= !percentile_evaluate(output->function, buffers, rows->stride,
                                                     rows->count, arena, result);
        else
            RF_TRY(aggregate_evaluate(output->function, pool, buffers, rows->stride, rows->count,
                                      arena, result, results->run->error));
        for (size_t row = 0; output->other_count != NO_INPUT && row < rows->count; row++)
            ((int64_t *)result->values)[row] +=
                (int64_t)packed_row(&payloads, row)[output->other_count / 8];
    }
    rf_batch batch = {
        .columns = columns, .column_count = column_count(layout), .count = rows->count};
    if (has_waiting_rows) {
        size_t first_waiting = results->waiting.size;
        batch = set_waiting_rows_aside(results, &batch, &payloads);
        RF_TRY(ask_for_percentiles(results, first_waiting, &payloads));
    }
    return pass_on(results, batch);
}

enum { RESULT_BYTES_PER_BYTE = 4 };

// A result can take several times the room of its buffer, so large buffers go a few at a time.
static size_t groups_per_batch(const live_groups *groups) {
    size_t group_size = buffer_pool_size(groups->pool) / MAX(groups->rows.count, 1);
    return MIN(budget_batch_bytes() / RESULT_BYTES_PER_BYTE / (group_size + 1) + 1, BATCH_ROWS);
}

rf_status results_add(group_results *results, const live_groups *groups) {
    run_phase phase = stats_enter(results->run->stats, PHASE_EVALUATE);
    size_t step = groups_per_batch(groups);
    rf_status status = budget_make_room(
        results->run->budget, RESULT_BYTES_PER_BYTE * buffer_pool_largest_block(groups->pool));
    for (size_t first = 0; status == RF_OK && first < groups->rows.count; first += step) {
        packed_rows rows = packed_slice(&groups->rows, first, step);
        status = add_batch(results, &rows, groups->pool);
    }
    results->row_count += groups->rows.count;
    stats_enter(results->run->stats, phase);
    return status;
}

typedef struct {
    row_sink sink;
    group_results *results;
} unordered_sink;

static rf_status push_unordered(row_sink *sink, const rf_batch *batch) {
    return pass_on(((unordered_sink *)sink)->results, *batch);
}

rf_status results_review(group_results *results) {
    if (!results->sorter || results->order != ORDER_IF_FEW)
        return RF_OK;
    uint64_t total = results->row_count;
    comm_all_combine(results->run->ranks, COMBINE_SUM, &total, 1);
    if (total <= MOST_GROUPS_SORTED)
        return RF_OK;
    sorter *held = results->sorter;
    results->sorter = NULL;
    go_unordered(results);
    unordered_sink rest = {.sink.push = push_unordered, .results = results};
    rf_status status = sorter_give_up(held, &rest.sink);
    sorter_free(held);
    return status;
}

static rf_status finish_waiting_rows(group_results *results) {
    execution *run = results->run;
    RF_TRY(percentiles_resolve(run, results->values));
    const rf_batch *rows = (const rf_batch *)results->waiting.data;
    rf_status status = RF_OK;
    for (size_t i = 0; status == RF_OK && i < results->waiting.size / sizeof *rows; i++)
        status = pass_on(results, rows[i]);
    return comm_agree(run->ranks, status, run->error);
}

static bool has_percentiles(const group_results *results) {
    return results->values && results->values->is_used;
}

rf_status results_add_all(group_results *results, const live_groups *groups) {
    // A percentile may have to wait for values that are still on other ranks.
    if (!results->sorter || has_percentiles(results))
        return results_add(results, groups);
    rank_group this_rank = rank_group_alone();
    execution alone = *results->run;
    alone.ranks = &this_rank;
    sorter_free(results->sorter);
    results->sorter = new_key_sorter(results, &alone);
    rf_status status = results_add(results, groups);
    if (status == RF_OK)
        status = sorter_finish(results->sorter, results->out);
    sorter_free(results->sorter);
    results->sorter = NULL;
    return status;
}

void results_release(group_results *results) {
    sorter_free(results->sorter);
    bytes_release(&results->waiting);
    arena_release(&results->arena);
    arena_release(&results->scratch);
}

COLLECTIVE static rf_status finish(group_results *results, bool must_sort, rf_status status) {
    execution *run = results->run;
    run_phase phase = stats_enter(run->stats, PHASE_EVALUATE);
    if (status == RF_OK && has_percentiles(results))
        status = finish_waiting_rows(results);
    stats_enter(run->stats, phase);
    if (status == RF_OK && results->sorter && must_sort)
        status = sorter_finish(results->sorter, results->out);
    results_release(results);
    return status;
}

rf_status results_close_after_all(group_results *results, rf_status status) {
    return finish(results, has_percentiles(results), status);
}

rf_status results_close(group_results *results, rf_status status) {
    return finish(results, true, comm_agree(results->run->ranks, status, results->run->error));
}
