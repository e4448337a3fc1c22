#include "runtime/join/probe.h"

#include "runtime/operators/operators.h"
#include "udaf/base/context.h"

// Candidates, in the order of the probed rows and then of the built ones.
typedef struct {
    uint32_t probed[BATCH_ROWS], built[BATCH_ROWS];
    size_t count;
} pair_list;

// The work on one batch. It is not on the stack, where a long chain of joins would pile it up.
typedef struct batch_probe {
    prober *owner;
    const rf_batch *rows;
    lone_rows lone;        // of the probed side, as far as this table can tell
    size_t tested, passed; // pairs, while the residual runs
    uint32_t next_lone;    // the rows before it have been given alone, or will not be
    pair_list pairs, merged;
    uint32_t found[BATCH_ROWS], keys[BATCH_ROWS], lone_rows[BATCH_ROWS];
    bool is_matched[BATCH_ROWS];
    uint8_t is_padding[BATCH_ROWS];
    rf_error failure;
} batch_probe;

prober prober_new(execution *run, const join_layout *layout, row_sink *out) {
    return (prober){run, layout, out,
                    .residual = layout->residual ? evaluator_new(&layout->residual, 1) : NULL,
                    .work = memory_allocate(sizeof(batch_probe))};
}

void prober_release(prober *self) {
    join_table_release(&self->table);
    memory_free(self->built_marks);
    evaluator_free(self->residual);
    memory_free(self->work);
    arena_release(&self->scratch);
}

rf_status marks_new(const side_layout *side, uint64_t row_count, match_marks *marks,
                    rf_error *error) {
    *marks = NULL;
    if (side->lone == LONE_NONE)
        return RF_OK;
    *marks = memory_try_zeroed(mark_words(row_count) * sizeof **marks);
    return *marks ? RF_OK : memory_refused(error);
}

static bool is_marked(const uint64_t *marks, uint64_t number) {
    return marks[number / 64] >> number % 64 & 1;
}

static void set_mark(match_marks marks, uint64_t number, bool is_matched) {
    marks[number / 64] |= (uint64_t)is_matched << number % 64;
}

// ---- Making rows ----

// Some rows of one side.
typedef struct {
    const rf_batch *from;
    const join_table *table; // in its place; with neither, they are NULLs throughout
    const uint32_t *rows;    // NULL for the first ones
    uint8_t *is_padding;     // where NULLs stand in place of a row; may be NULL
    bool *is_matched;        // of each row of `from`; for a mark
} picked_rows;

static rf_vector pick_column(rf_arena *arena, const picked_rows *picked, const side_layout *side,
                             size_t slot, size_t count) {
    if (!picked->from && !picked->table)
        return vector_repeat(arena, side->columns[slot].type, &NULL_VALUE, count);
    if (picked->from) {
        rf_vector column = slot == MARK_SLOT
                               ? (rf_vector){type_of(RF_BOOLEAN), picked->is_matched, NULL}
                               : picked->from->columns[slot];
        return picked->rows ? vector_gather(arena, &column, picked->rows, count) : column;
    }
    rf_vector column =
        built_column_gather(arena, &picked->table->columns[slot], picked->rows, count);
    if (picked->is_padding && !column.nulls)
        column.nulls = picked->is_padding;
    else if (picked->is_padding)
        for (size_t i = 0; i < count; i++)
            column.nulls[i] |= picked->is_padding[i];
    return column;
}

static rf_batch make_rows(prober *self, source_list sources, const picked_rows picked[2],
                          size_t count, uint64_t position) {
    arena_reset(&self->scratch);
    rf_vector *columns = arena_allocate(&self->scratch, sources.count * sizeof *columns);
    for (size_t i = 0; i < sources.count; i++) {
        column_source source = sources.items[i];
        columns[i] = pick_column(&self->scratch, &picked[source.side],
                                 &self->layout->sides[source.side], source.slot, count);
    }
    return (rf_batch){columns, sources.count, count, position};
}

static rf_status give_lone_rows(prober *self, join_side side, const rf_batch *rows, size_t end) {
    lone_rows lone = self->layout->sides[side].lone;
    bool *is_matched = self->work->is_matched;
    uint32_t *kept = self->work->lone_rows;
    size_t count = 0;
    for (size_t row = 0; row < end; row++) {
        kept[count] = (uint32_t)row;
        count += (lone == LONE_ALL) | (is_matched[row] == (lone == LONE_MATCHED));
    }
    if (count == 0)
        return RF_OK;
    picked_rows picked[2] = {0};
    picked[side] = (picked_rows){rows, .rows = count < end ? kept : NULL, .is_matched = is_matched};
    rf_batch made = make_rows(self, self->layout->output, picked, count, rows->position);
    return sink_push(self->run, self->out, &made, kept);
}

static void read_marks(const uint64_t *marks, uint64_t first_number, size_t count,
                       bool *is_matched) {
    for (size_t row = 0; row < count; row++)
        is_matched[row] = is_marked(marks, first_number + row);
}

rf_status give_lone_built_rows(prober *self, const rf_batch *rows, uint64_t first_number) {
    read_marks(self->built_marks, first_number, rows->count, self->work->is_matched);
    return give_lone_rows(self, self->built, rows, rows->count);
}

// ---- Pairs ----

static bool are_first_rows(const uint32_t *rows, size_t count) {
    uint32_t differences = 0;
    for (uint32_t i = 0; i < count; i++)
        differences |= rows[i] ^ i;
    return differences == 0;
}

static rf_batch pair_up(batch_probe *work, source_list sources, const pair_list *pairs,
                        uint8_t *is_padding) {
    const join_table *table = &work->owner->table;
    picked_rows picked[2];
    picked[other_side(work->owner->built)] = (picked_rows){
        work->rows, .rows = are_first_rows(pairs->probed, pairs->count) ? NULL : pairs->probed};
    picked[work->owner->built] = (picked_rows){
        .table = table->count > 0 ? table : NULL, pairs->built, .is_padding = is_padding};
    return make_rows(work->owner, sources, picked, pairs->count, work->rows->position);
}

static rf_status give_pairs(batch_probe *work, const pair_list *pairs, uint8_t *is_padding) {
    prober *self = work->owner;
    if (pairs->count == 0)
        return RF_OK;
    rf_batch made = pair_up(work, self->layout->output, pairs, is_padding);
    return sink_push(self->run, self->out, &made, pairs->probed);
}

// Each probed row before `end` that has no match comes between the pairs, beside NULLs.
static rf_status give_pairs_and_unmatched(batch_probe *work, uint32_t end) {
    const pair_list *pairs = &work->pairs;
    pair_list *merged = &work->merged;
    uint8_t *is_padding = work->is_padding;
    size_t next = 0;
    uint32_t row = work->next_lone;
    while (next < pairs->count || row < end) {
        size_t count = 0;
        bool has_padding = false;
        while (count < BATCH_ROWS && (next < pairs->count || row < end)) {
            bool is_pair = next < pairs->count && pairs->probed[next] <= row;
            bool is_lone = !is_pair && !work->is_matched[row];
            merged->probed[count] = row;
            merged->built[count] = is_pair ? pairs->built[next] : 0;
            has_padding |= is_padding[count] = is_lone;
            count += is_pair | is_lone;
            next += is_pair;
            row += row < end && (next == pairs->count || pairs->probed[next] > row);
        }
        merged->count = count;
        RF_TRY(give_pairs(work, merged, has_padding ? is_padding : NULL));
    }
    work->next_lone = end;
    return RF_OK;
}

static rf_status keep_true_pairs(void *context, const rf_batch *rows, const rf_batch *condition) {
    batch_probe *work = context;
    pair_list *pairs = &work->pairs;
    uint32_t passed[BATCH_ROWS];
    size_t count = vector_true_rows(condition->columns, rows->count, passed);
    for (size_t i = 0; i < count; i++) {
        pairs->probed[work->passed + i] = pairs->probed[work->tested + passed[i]];
        pairs->built[work->passed + i] = pairs->built[work->tested + passed[i]];
    }
    work->passed += count;
    work->tested += rows->count;
    return RF_OK;
}

// After a failure the pairs are those that passed before it, and `end` is the probed row at fault.
static rf_status apply_residual(batch_probe *work, uint32_t *end) {
    prober *self = work->owner;
    rf_batch tested = pair_up(work, self->layout->tested, &work->pairs, NULL);
    work->tested = work->passed = 0;
    rf_status status =
        evaluator_feed(self->residual, &tested, keep_true_pairs, work, self->run->error);
    if (status != RF_OK)
        *end = work->pairs.probed[work->tested];
    work->pairs.count = work->passed;
    return error_map_row(self->run->error, status, work->pairs.probed);
}

static rf_status give_matches(batch_probe *work, uint32_t end, bool is_last) {
    prober *self = work->owner;
    const pair_list *pairs = &work->pairs;
    for (size_t i = 0; (work->lone || self->probed_marks) && i < pairs->count; i++)
        work->is_matched[pairs->probed[i]] = true;
    for (size_t i = 0; self->built_marks && i < pairs->count; i++)
        set_mark(self->built_marks, self->first_built + pairs->built[i], true);
    if (self->layout->gives_pairs)
        return work->lone ? give_pairs_and_unmatched(work, end) : give_pairs(work, pairs, NULL);
    if (!is_last || !work->lone)
        return RF_OK;
    return give_lone_rows(self, other_side(self->built), work->rows, end);
}

// The probed rows before `end` have had all their candidates.
static rf_status flush_pairs(batch_probe *work, uint32_t end) {
    rf_error *error = work->owner->run->error;
    RF_TRY(context_check(error));
    if (work->owner->residual && work->pairs.count > 0 && apply_residual(work, &end) != RF_OK) {
        work->failure = *error;
        RF_TRY(give_matches(work, end, true));
        *error = work->failure;
        return RF_FAILED;
    }
    RF_TRY(give_matches(work, end, end == work->rows->count));
    work->pairs.count = 0;
    return RF_OK;
}

// Where only a mark is at stake, a row that has its mark needs no more candidates.
static rf_status add_pairs(batch_probe *work, uint32_t row, uint32_t key) {
    const prober *self = work->owner;
    const join_table *table = &self->table;
    pair_list *pairs = &work->pairs;
    bool only_marks = !self->layout->gives_pairs;
    const uint64_t *done = only_marks ? self->built_marks : NULL;
    uint32_t place = table->starts[key], end = table->starts[key + 1];
    while (place < end && !(only_marks && !done && work->is_matched[row])) {
        size_t count = pairs->count;
        for (; place < end && count < BATCH_ROWS; place++) {
            uint32_t built = table->listed[place];
            pairs->probed[count] = row;
            pairs->built[count] = built;
            count += !done || !is_marked(done, self->first_built + built);
        }
        if ((pairs->count = count) == BATCH_ROWS)
            RF_TRY(flush_pairs(work, row));
    }
    return RF_OK;
}

// Without a residual, the rows of a key get their marks together.
static void mark_rows_of_keys(prober *self, const uint32_t *keys, size_t count) {
    const join_table *table = &self->table;
    for (size_t i = 0; i < count; i++) {
        uint32_t place = table->starts[keys[i]], end = table->starts[keys[i] + 1];
        if (is_marked(self->built_marks, self->first_built + table->listed[place]))
            continue;
        for (; place < end; place++)
            set_mark(self->built_marks, self->first_built + table->listed[place], true);
    }
}

static rf_status list_pairs(batch_probe *work) {
    prober *self = work->owner;
    join_table *table = &self->table;
    pair_list *pairs = &work->pairs;
    if (!table->starts) {
        pairs->count = join_table_find(table, work->rows, pairs->probed, pairs->built);
        for (size_t i = 0; table->listed && i < pairs->count; i++)
            pairs->built[i] = table->listed[pairs->built[i]];
        return RF_OK;
    }
    uint32_t *found = work->found, *keys = work->keys;
    size_t count = join_table_find(table, work->rows, found, keys);
    if (!self->layout->gives_pairs && !self->residual) {
        mark_rows_of_keys(self, keys, count);
        return RF_OK;
    }
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&table->listed[table->starts[keys[i]]]);
    for (size_t i = 0; i < count; i++)
        RF_TRY(add_pairs(work, found[i], keys[i]));
    return RF_OK;
}

rf_status probe_rows(prober *self, const rf_batch *rows, uint64_t first_number) {
    batch_probe *work = self->work;
    work->owner = self;
    work->rows = rows;
    work->lone =
        self->awaits_more_tables ? LONE_NONE : self->layout->sides[other_side(self->built)].lone;
    work->pairs.count = work->next_lone = 0;
    if (self->probed_marks)
        read_marks(self->probed_marks, first_number, rows->count, work->is_matched);
    else
        memset(work->is_matched, false, rows->count);
    RF_TRY(list_pairs(work));
    RF_TRY(flush_pairs(work, (uint32_t)rows->count));
    for (size_t row = 0; self->probed_marks && row < rows->count; row++)
        set_mark(self->probed_marks, first_number + row, work->is_matched[row]);
    return RF_OK;
}
