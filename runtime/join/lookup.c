// Runs the lookup side of a join, sends it to all ranks and indexes it.
#include "runtime/join/lookup.h"

#include "runtime/expression/evaluator.h"
#include "runtime/store/backlog.h"
#include "udaf/base/memory.h"

// The rows are held as sent and in columns that grow by doubling.
enum { COPIES_OF_ROWS = 3, INDEX_BYTES_PER_ROW = 24, KEY_BYTES = 32 };

typedef struct {
    row_sink sink;
    execution *run;
    const plan *node;
    backlog held;
    uint64_t size, sent_size; // that these rows will need on each rank, and on their way
} collector;

static rf_status check_fits(uint64_t size, size_t room, rf_error *error) {
    if (size <= room && size / INDEX_BYTES_PER_ROW < NO_GROUP)
        return RF_OK;
    error_set(error,
              "the lookup table of a join does not fit in a rank's memory: it needs at least "
              "%zu MiB, and %zu MiB are free",
              (size_t)(round_up(size, MIB) / MIB), room / MIB);
    return error_hint(error,
                      "put the smaller table on the right of an inner JOIN, filter or aggregate it "
                      "first, or give more --memory; two large tables cannot be joined");
}

static rf_status collect(row_sink *sink, const rf_batch *batch) {
    collector *self = (collector *)sink;
    RF_TRY(backlog_add_batch(&self->held, batch, self->run->error));
    self->sent_size += self->held.buffer.size;
    self->size += COPIES_OF_ROWS * self->held.buffer.size +
                  batch->count * (INDEX_BYTES_PER_ROW + KEY_BYTES * self->node->join.key_count);
    return check_fits(self->size, memory_limit(), self->run->error);
}

// The sizes are now those of all ranks. This takes the memory for them, and lists this rank's rows.
static rf_status prepare_sharing(collector *self, uint64_t row_count, rf_bytes *out, rf_bytes *all,
                                 row_table *table) {
    rf_error *error = self->run->error;
    RF_TRY(budget_make_room(self->run->budget, self->size));
    RF_TRY(check_fits(self->size, memory_available(), error));
    RF_TRY(row_table_reserve(table, row_count + 1, error));
    if (!bytes_try_reserve(all, self->sent_size))
        return memory_refused(error);
    for (size_t i = 0; i < self->held.count; i++) {
        rf_text record;
        RF_TRY(backlog_text(&self->held, i, &record, self->run->error));
        if (!bytes_try_reserve(out, record.length))
            return memory_refused(error);
        bytes_append(out, record.data, record.length);
    }
    return RF_OK;
}

static void load_in_order(const plan *node, const input_order *order, rf_cursor *from_rank,
                          row_table *table) {
    rf_arena scratch = {0};
    for (const stretch *part = order->stretches; part < order->stretches + order->count; part++) {
        for (size_t i = 0; i < part->record_count; i++) {
            arena_reset(&scratch);
            rf_batch batch =
                batch_read(&from_rank[part->rank], &scratch, node->columns, node->column_count);
            row_table_append(table, &batch);
        }
    }
    arena_release(&scratch);
}

COLLECTIVE static rf_status share_rows(collector *self, lookup_table *lookup) {
    rank_group *ranks = self->run->ranks;
    input_order order = backlog_order(&self->held, ranks, &lookup->arena);
    uint64_t totals[] = {self->size, self->sent_size};
    comm_all_combine(ranks, COMBINE_SUM, totals, COUNT_OF(totals));
    self->size = totals[0];
    self->sent_size = totals[1];
    rf_bytes mine = {0}, all = {0};
    rf_status status = comm_agree(
        ranks, prepare_sharing(self, order.amount, &mine, &all, &lookup->table), self->run->error);
    backlog_release(&self->held);
    uint64_t *sizes = ARENA_ARRAY(&lookup->arena, uint64_t, ranks->size);
    if (status == RF_OK)
        comm_all_gather(ranks, bytes_text(&mine), &all, sizes);
    bytes_release(&mine);
    if (status == RF_OK) {
        rf_cursor *from_rank = ARENA_ARRAY(&lookup->arena, rf_cursor, ranks->size);
        rf_cursor in = cursor_over(bytes_text(&all));
        for (int rank = 0; rank < ranks->size; rank++)
            from_rank[rank] = cursor_over((rf_text){cursor_take(&in, sizes[rank]), sizes[rank]});
        load_in_order(self->node->children[1], &order, from_rank, &lookup->table);
    }
    bytes_release(&all);
    return status;
}

static rf_status number_keys(lookup_table *lookup, const plan_join *join, uint32_t *groups,
                             rf_error *error) {
    evaluator *keys = evaluator_new(join->right_keys, join->key_count);
    rf_batch rows = row_table_rows(&lookup->table);
    rf_status status = RF_OK;
    for (size_t first = 0; first < rows.count && status == RF_OK; first += BATCH_ROWS) {
        rf_batch values,
            batch = batch_slice(&lookup->arena, &rows, first, MIN(rows.count - first, BATCH_ROWS));
        status = evaluator_run(keys, &batch, &values, error);
        if (status == RF_OK)
            status = group_table_reserve(&lookup->keys, values.count, error);
        if (status == RF_OK)
            group_table_insert(&lookup->keys, values.columns, values.count, groups + first);
    }
    evaluator_free(keys);
    return status;
}

static void list_rows_by_key(lookup_table *lookup, const uint32_t *groups, size_t key_count) {
    uint32_t *starts = lookup->starts = ARENA_ARRAY(&lookup->arena, uint32_t, key_count + 1);
    lookup->matches = ARENA_ARRAY(&lookup->arena, uint32_t, lookup->null_row);
    for (size_t row = 0; row < lookup->null_row; row++)
        starts[groups[row]]++;
    for (size_t key = 0; key < key_count; key++)
        starts[key + 1] += starts[key];
    for (uint32_t row = lookup->null_row; row-- > 0;)
        lookup->matches[--starts[groups[row]]] = row;
}

static rf_status index_rows(lookup_table *lookup, const plan_join *join, rf_error *error) {
    lookup->null_row = (uint32_t)lookup->table.count;
    uint32_t *groups = NEW_ARRAY(uint32_t, lookup->null_row);
    rf_status status = join->key_count > 0 ? number_keys(lookup, join, groups, error) : RF_OK;
    list_rows_by_key(lookup, groups, MAX(lookup->keys.rows.count, 1));
    memory_free(groups);
    if (join->kind == JOIN_LEFT) {
        size_t width = lookup->table.column_count;
        rf_vector *nulls = ARENA_ARRAY(&lookup->arena, rf_vector, width);
        for (size_t i = 0; i < width; i++)
            nulls[i] = vector_repeat(&lookup->arena, lookup->table.columns[i].type, &NULL_VALUE, 1);
        row_table_append(&lookup->table, &(rf_batch){nulls, width, 1, 0});
    }
    return status;
}

rf_status lookup_build(execution *run, const plan *node, lookup_table *lookup) {
    const plan_join *join = &node->join;
    *lookup = (lookup_table){
        .table = row_table_new(node->children[1]->columns, node->children[1]->column_count)};
    const rf_type **types = ARENA_ARRAY(&lookup->arena, const rf_type *, join->key_count);
    for (size_t i = 0; i < join->key_count; i++)
        types[i] = join->right_keys[i]->type;
    lookup->key_format = row_format_new(&lookup->arena, types, join->key_count, true);
    lookup->keys = group_table_new(&lookup->key_format, 0);

    collector rows = {.sink.push = collect, .run = run, .node = node, .held.store.run = run};
    rf_status status = plan_run(run, node->children[1], &rows.sink);
    run_phase before = stats_enter(run->stats, PHASE_COMPUTE);
    if (status == RF_OK)
        status = share_rows(&rows, lookup);
    backlog_release(&rows.held);
    if (status == RF_OK)
        status = comm_agree(run->ranks, index_rows(lookup, join, run->error), run->error);
    stats_enter(run->stats, before);
    return status;
}

void lookup_release(lookup_table *lookup) {
    group_table_release(&lookup->keys);
    row_table_release(&lookup->table);
    arena_release(&lookup->arena);
}

void lookup_find(lookup_table *lookup, const rf_batch *keys, uint32_t *groups) {
    if (keys->column_count == 0) {
        memset(groups, 0, keys->count * sizeof *groups);
        return;
    }
    group_table_find(&lookup->keys, keys->columns, keys->count, groups);
    // To the table NULLs are equal; to a join they are not.
    for (const rf_vector *key = keys->columns; key < keys->columns + keys->column_count; key++)
        for (size_t row = 0; key->nulls && row < keys->count; row++)
            groups[row] = key->nulls[row] ? NO_GROUP : groups[row];
}
