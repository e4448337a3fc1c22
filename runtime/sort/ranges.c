#include "runtime/sort/ranges.h"

#include "runtime/operators/relay.h"
#include "runtime/shuffle/staging.h"
#include "runtime/sort/key_order.h"
#include "runtime/store/row_table.h"
#include "udaf/base/memory.h"

enum {
    ARRIVAL_BITS = 40, // below the rank, in a row's arrival
    SAMPLES_PER_RANK = 256,
    SAMPLES_PER_PIECE = 16,
    MAX_SAMPLES = 65536,
    PIECE_ROWS = 32768, // which are sorted within the cache
    SMALLEST_RECORD = 4 * KIB,
};

// It looks at a row's keys alone: those of the order, then those of the input's.
typedef struct {
    execution *run;
    backlog *rows;
    const rf_column *columns;
    size_t column_count;
    const plan_sort *order;
    rf_column *key_columns;
    plan_sort key_order;
    // Each rank's range is cut into 2^piece_bits pieces. Piece p + 1 starts at splitter p, which
    // inside a rank's range counts only by its first word.
    row_table splitters;
    unsigned piece_bits;
    rf_text shared_start; // of the splitters' first keys
    rf_arena arena, scratch;
} range_cutter;

rf_batch batch_with_input_order(rf_arena *arena, const rf_batch *batch, int rank,
                                uint64_t *arrivals) {
    rf_value position = {.bigint = (int64_t)(batch->position ^ (UINT64_C(1) << 63))};
    rf_vector ties[INPUT_ORDER_KEYS] = {
        vector_repeat(arena, type_of(RF_BIGINT), &position, batch->count),
        vector_new(arena, type_of(RF_BIGINT), batch->count)};
    uint64_t first = ((uint64_t)rank << ARRIVAL_BITS) + *arrivals;
    for (size_t i = 0; i < batch->count; i++)
        ((uint64_t *)ties[1].values)[i] = first + i;
    *arrivals += batch->count;
    return batch_beside(arena, batch, &(rf_batch){.columns = ties, .column_count = COUNT_OF(ties)});
}

// `rows_earlier` is the number of rows in the records before this one.
static rf_status read_record(range_cutter *self, size_t index, uint64_t rows_earlier,
                             rf_batch *rows, rf_batch *keys) {
    arena_reset(&self->scratch);
    RF_TRY(backlog_batch(self->rows, index, self->columns, self->column_count, rows,
                         self->run->error));
    rf_vector *vectors = ARENA_ARRAY(&self->scratch, rf_vector, self->order->key_count);
    for (size_t i = 0; i < self->order->key_count; i++)
        vectors[i] = rows->columns[self->order->keys[i].column];
    *keys = (rf_batch){vectors, self->order->key_count, rows->count, rows->position};
    *keys = batch_with_input_order(&self->scratch, keys, self->run->ranks->rank, &rows_earlier);
    keys->column_count = self->key_order.key_count;
    return RF_OK;
}

// ---- Choosing splitters ----

static rf_status write_samples(range_cutter *self, uint64_t step, rf_bytes *samples) {
    const backlog *held = self->rows;
    // Ranks start at different places, or those with similar rows would all give the same samples.
    uint64_t next = ((uint64_t)self->run->ranks->rank + 1) * 0x9e3779b97f4a7c15U / 256 % step;
    uint64_t start = 0;
    for (size_t i = 0; i < held->count; start += held->records[i++].amount) {
        uint32_t chosen[BATCH_ROWS];
        size_t count = 0;
        for (; next < start + held->records[i].amount; next += step)
            chosen[count++] = (uint32_t)(next - start);
        if (count == 0)
            continue;
        rf_batch rows, keys;
        RF_TRY(read_record(self, i, start, &rows, &keys));
        keys = batch_gather(&self->scratch, &keys, chosen, count);
        batch_write(samples, &keys);
    }
    return RF_OK;
}

static void load_keys(range_cutter *self, const rf_bytes *batches) {
    row_table_clear(&self->splitters);
    for (rf_cursor in = cursor_over(bytes_text(batches)); in.left > 0;) {
        arena_reset(&self->scratch);
        rf_batch keys =
            batch_read(&in, &self->scratch, self->key_columns, self->key_order.key_count);
        row_table_append(&self->splitters, &keys);
    }
}

// Texts such as URLs would otherwise all have one first word.
static rf_text find_shared_start(const rf_batch *rows) {
    enum { WORTH_SKIPPING = 4 };
    const rf_vector *keys = rows->columns;
    if (keys->type->kind != RF_STRING || rows->count < 2)
        return (rf_text){0};
    rf_text shared = {0};
    for (size_t i = 0; i < rows->count; i++) {
        if (vector_is_null(keys, i))
            continue;
        rf_text text = vector_get(keys, i).text;
        shared = shared.data ? shared : text;
        size_t same = 0;
        while (same < MIN(shared.length, text.length) && shared.data[same] == text.data[same])
            same++;
        shared.length = same;
    }
    return shared.length < WORTH_SKIPPING ? (rf_text){0} : shared;
}

// First words alone choose a row's piece, so one that many rows share would leave a huge piece.
static bool has_common_word(range_cutter *self, const rf_batch *samples, const uint32_t *sorted) {
    uint64_t *words = ARENA_ARRAY(&self->scratch, uint64_t, samples->count);
    rows_first_words(&self->key_order, samples, 0, samples->count, find_shared_start(samples),
                     words);
    size_t many = samples->count / (size_t)self->run->ranks->size / 4;
    for (size_t i = many; i < samples->count; i++)
        if (words[sorted[i]] == words[sorted[i - many]])
            return true;
    return false;
}

// Replaces the samples with those that cut them into equal parts.
static rf_status pick_splitters(range_cutter *self, size_t pieces, rf_bytes *samples) {
    load_keys(self, samples);
    samples->size = 0;
    rf_batch keys = row_table_rows(&self->splitters);
    uint32_t *sorted = rows_sort(&self->key_order, &keys);
    if (!sorted)
        return memory_refused(self->run->error);
    size_t parts = (size_t)self->run->ranks->size;
    if (pieces > 1 && !has_common_word(self, &keys, sorted))
        parts *= pieces;
    for (size_t part = 1; part < parts && keys.count > 0; part++) {
        rf_batch splitter =
            batch_slice(&self->scratch, &keys, sorted[part * keys.count / parts], 1);
        batch_write(samples, &splitter);
    }
    memory_free(sorted);
    return RF_OK;
}

// Pieces make the shuffle's records smaller, and its list of them is held in memory.
static size_t count_pieces(const range_cutter *self, uint64_t rows, uint64_t bytes) {
    size_t ranks = (size_t)self->run->ranks->size, pieces = 1;
    while (self->order->keep == NO_LIMIT && bytes / ranks / 4 < memory_limit() &&
           rows / ranks / pieces > 2 * PIECE_ROWS &&
           staging_bytes() / ranks / pieces >= 2 * SMALLEST_RECORD)
        pieces *= 2;
    return pieces;
}

// A small result gets none, and so goes to the root.
COLLECTIVE static rf_status choose_splitters(range_cutter *self) {
    rank_group *ranks = self->run->ranks;
    enum { ROWS, BYTES };
    uint64_t totals[] = {self->rows->amount, 0}, rank_count = (uint64_t)ranks->size;
    for (size_t i = 0; i < self->rows->count; i++)
        totals[BYTES] += self->rows->records[i].place.size;
    comm_all_combine(ranks, COMBINE_SUM, totals, COUNT_OF(totals));
    if (totals[ROWS] <= ROOT_SORTS_UP_TO || self->key_order.key_count == 0)
        return RF_OK;
    uint64_t affordable = budget_buffer_bytes() / (totals[BYTES] / totals[ROWS] + 1);
    size_t pieces = count_pieces(self, totals[ROWS], totals[BYTES]);
    uint64_t wanted = rank_count * MAX(SAMPLES_PER_RANK, pieces * SAMPLES_PER_PIECE);
    wanted = MIN(MIN(wanted, MAX_SAMPLES), MAX(affordable, rank_count));
    rf_bytes mine = {0}, all = {0};
    rf_status status = write_samples(self, totals[ROWS] / wanted, &mine);
    comm_gather(ranks, bytes_text(&mine), &all);
    if (comm_is_root(ranks) && status == RF_OK)
        status = pick_splitters(self, pieces, &all);
    all.size = status == RF_OK ? all.size : 0;
    comm_broadcast(ranks, 0, &all);
    load_keys(self, &all);
    while (rank_count << self->piece_bits <= self->splitters.count)
        self->piece_bits++;
    bytes_release(&mine);
    bytes_release(&all);
    return status;
}

// ---- Finding each row's rank ----

// The splitters' first words, and then the highest word up to a power of two, which `count` gets.
static const uint64_t *splitter_words(range_cutter *self, size_t *count) {
    rf_batch splitters = row_table_rows(&self->splitters);
    for (*count = 1; *count <= splitters.count;)
        *count *= 2;
    uint64_t *words = memset(ARENA_ARRAY(&self->arena, uint64_t, *count), 0xff, *count * 8);
    self->shared_start = find_shared_start(&splitters);
    rows_first_words(&self->key_order, &splitters, 0, splitters.count, self->shared_start, words);
    return words;
}

// Several searches at once, which overlap and stay in registers. Both arrays hold BATCH_ROWS.
static void count_lower_bounds(const uint64_t *bounds, size_t bound_count, uint64_t *words,
                               size_t count, uint32_t *restrict places) {
    enum { AT_ONCE = 8 };
    memset(words + count, 0, (round_up(count, AT_ONCE) - count) * sizeof *words);
    for (size_t row = 0; row < count; row += AT_ONCE) {
        size_t found[AT_ONCE] = {0};
        for (size_t step = bound_count / 2; step > 0; step /= 2)
#pragma GCC unroll 8
            for (size_t i = 0; i < AT_ONCE; i++)
                found[i] += step & -(size_t)(bounds[found[i] + step - 1] < words[row + i]);
        for (size_t i = 0; i < AT_ONCE; i++)
            places[row + i] = (uint32_t)found[i];
    }
}

// A row's owner is the number of ranks' splitters that are not after it. First words settle most
// rows, and choose the piece.
static void find_partitions(range_cutter *self, const rf_batch *keys, const uint64_t *bounds,
                            size_t bound_count, uint32_t *restrict places) {
    rf_batch splitters = row_table_rows(&self->splitters);
    const size_t ranks = (size_t)self->run->ranks->size, bits = self->piece_bits;
    uint64_t words[BATCH_ROWS];
    rows_first_words(&self->key_order, keys, 0, keys->count, self->shared_start, words);
    count_lower_bounds(bounds, bound_count, words, keys->count, places);
    for (size_t row = 0; row < keys->count; row++) {
        size_t low = places[row] >> bits;
        size_t high = bounds[((low + 1) << bits) - 1] == words[row] ? ranks - 1 : low;
        while (low < high) {
            size_t middle = low + (high - low) / 2, splitter = ((middle + 1) << bits) - 1;
            if (bounds[splitter] > words[row] ||
                rows_compare(&self->key_order, keys, row, &splitters, splitter) < 0)
                high = middle;
            else
                low = middle + 1;
        }
        places[row] = (uint32_t)((places[row] - MIN(places[row], low << bits)) * ranks + low);
    }
}

static rf_status add_to_shuffle(range_cutter *self, staging *out) {
    uint32_t partitions[BATCH_ROWS] = {0};
    size_t bound_count = 0;
    const uint64_t *bounds = self->splitters.count ? splitter_words(self, &bound_count) : NULL;
    uint64_t start = 0;
    for (size_t i = 0; i < self->rows->count; start += self->rows->records[i++].amount) {
        rf_batch rows, keys;
        backlog_forget_before(self->rows, i);
        RF_TRY(read_record(self, i, start, &rows, &keys));
        if (bounds)
            find_partitions(self, &keys, bounds, bound_count, partitions);
        RF_TRY(staging_add(out, &rows, partitions));
    }
    return staging_flush(out);
}

rf_status shuffle_by_range(execution *run, backlog *rows, const rf_column *columns,
                           size_t column_count, const plan_sort *order, bool spreads_ties,
                           shuffle **out) {
    range_cutter self = {run, rows, columns, column_count, .order = order};
    size_t key_count = order->key_count + (spreads_ties ? INPUT_ORDER_KEYS : 0);
    sort_key *keys = ARENA_ARRAY(&self.arena, sort_key, key_count);
    self.key_columns = ARENA_ARRAY(&self.arena, rf_column, key_count);
    for (size_t i = 0; i < key_count; i++) {
        bool is_given = i < order->key_count;
        keys[i] = is_given ? order->keys[i] : (sort_key){0};
        self.key_columns[i] =
            is_given ? columns[keys[i].column] : (rf_column){"", type_of(RF_BIGINT)};
        keys[i].column = i;
    }
    self.key_order = (plan_sort){keys, key_count, NO_LIMIT};
    self.splitters = row_table_new(self.key_columns, key_count);
    rf_status status = choose_splitters(&self);
    *out = shuffle_new(run, (size_t)run->ranks->size << self.piece_bits);
    shuffle_read_in_turns(*out);
    staging staged = staging_new(*out, columns, column_count);
    if (status == RF_OK)
        status = add_to_shuffle(&self, &staged);
    staging_release(&staged);
    backlog_release(rows);
    row_table_release(&self.splitters);
    arena_release(&self.scratch);
    arena_release(&self.arena);
    return status;
}
