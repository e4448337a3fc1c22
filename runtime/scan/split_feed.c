#include "runtime/scan/split_feed.h"

#include "runtime/operators/operators.h"
#include "runtime/plan/expression_basics.h"
#include "runtime/plan/walk.h"
#include "runtime/scan/bounds.h"
#include "runtime/scan/key_filter.h"
#include "udaf/base/memory.h"

#define NOT_DECODED SIZE_MAX

// One operand of the condition's AND.
typedef struct {
    evaluator *test;
    size_t *columns, column_count; // that it uses
    // For a part of one column: whether it holds for each entry of this dictionary. Empty if an
    // entry gave an error, which counts only if a row that gets this far has it.
    uint64_t dictionary_id;
    rf_bytes holds;
} condition_part;

struct split_feed {
    row_feed *feed;
    split_reader *reader;
    uint64_t id;
    rf_arena arena, scratch;
    const expression *condition; // NULL if there is none that can be applied early
    condition_part *parts;
    size_t part_count;

    size_t next_split;
    uint64_t next_row; // of the split before it
    bool is_ruled_out; // that split: by its statistics, or as another range's

    // For each of the node's columns:
    size_t *places;        // among the reader's, or NOT_DECODED
    column_values *values; // of the batch; without a type until they are read
    rf_vector *vectors;    // of the rows that are left
    column_bounds *bounds;
    coded_vector *coded;

    // The batch's rows that may still meet the condition. They are listed once some have not.
    size_t batch_count, count;
    uint32_t rows[BATCH_ROWS];
};

static bool note_column(void *context, const expression *node) {
    split_feed *self = context;
    condition_part *part = &self->parts[self->part_count - 1];
    size_t i = 0;
    while (i < part->column_count && part->columns[i] != node->column)
        i++;
    if (node->kind == EXPRESSION_COLUMN && i == part->column_count)
        ARENA_APPEND(&self->arena, part->columns, part->column_count, node->column);
    return false;
}

static void add_parts(split_feed *self, const expression *condition) {
    for (size_t i = 0; condition->kind == EXPRESSION_AND && i < condition->operand_count; i++)
        add_parts(self, condition->operands[i]);
    if (condition->kind == EXPRESSION_AND)
        return;
    ARENA_APPEND(&self->arena, self->parts, self->part_count,
                 (condition_part){.test = evaluator_new(&condition, 1)});
    expression_any(condition, note_column, self);
}

split_feed *split_feed_new(row_feed *feed, split_reader *reader) {
    split_feed *self = NEW(split_feed);
    size_t width = feed->node->column_count;
    self->feed = feed;
    self->reader = reader;
    self->id = feed->run->stats->rows_scanned;
    self->places = ARENA_ARRAY(&self->arena, size_t, width);
    self->values = ARENA_ARRAY(&self->arena, column_values, width);
    self->vectors = ARENA_ARRAY(&self->arena, rf_vector, width);
    self->bounds = ARENA_ARRAY(&self->arena, column_bounds, width);
    self->coded = ARENA_ARRAY(&self->arena, coded_vector, width);
    const expression *condition = feed->out->condition;
    if (condition && !expression_any(condition, is_nondeterministic_call, NULL))
        add_parts(self, self->condition = condition);
    return self;
}

void split_feed_free(split_feed *self) {
    for (size_t i = 0; i < self->part_count; i++) {
        evaluator_free(self->parts[i].test);
        bytes_release(&self->parts[i].holds);
    }
    arena_release(&self->arena);
    arena_release(&self->scratch);
    memory_free(self);
}

rf_status split_feed_open(split_feed *self, size_t file) {
    row_feed *feed = self->feed;
    const size_t *columns = feed_lay_out_file(feed, file);
    self->next_split = 0;
    RF_TRY(feed_make_vectors(feed));
    memset(self->places, 0xff, feed->node->column_count * sizeof *self->places);
    for (size_t i = 0; i < feed->decoded_count; i++)
        self->places[feed->decoded[i]] = i;
    const input_table *table = feed->node->scan.source;
    return self->reader->open_file(self->reader, table, &table->files[file], columns,
                                   feed->decoded_count, feed->run->error);
}

// ---- Statistics ----

static column_bounds find_bounds(split_feed *self, size_t column) {
    if (self->places[column] == NOT_DECODED)
        return bounds_of_value(vector_get(&self->feed->vectors[column], 0));
    return self->reader->bounds(self->reader, self->places[column]);
}

static bool may_have_rows(split_feed *self) {
    const plan *node = self->feed->node;
    for (const key_filter *filter = self->feed->run->key_filters; filter; filter = filter->next) {
        if (filter->node != node || !key_is_integer(node->columns[filter->column].type))
            continue;
        column_bounds bounds = find_bounds(self, filter->column);
        if (!bounds.may_have_values ||
            (!bounds.least.is_null && (bounds.least.bigint > filter->keys->range.highest ||
                                       bounds.greatest.bigint < filter->keys->range.lowest)))
            return false;
    }
    for (const condition_part *part = self->parts; part < self->parts + self->part_count; part++)
        for (size_t i = 0; i < part->column_count; i++)
            self->bounds[part->columns[i]] = find_bounds(self, part->columns[i]);
    return !self->condition || condition_may_hold(self->condition, self->bounds, &self->scratch);
}

// ---- Columns ----

static rf_status read_column(split_feed *self, size_t column) {
    column_values *values = &self->values[column];
    if (self->places[column] == NOT_DECODED || values->vector.type)
        return RF_OK;
    run_phase before = stats_enter(self->feed->run->stats, PHASE_SCAN);
    rf_status status =
        self->reader->read(self->reader, self->places[column], values, self->feed->run->error);
    stats_enter(self->feed->run->stats, before);
    return status;
}

VECTORISED static void mark_code(const uint32_t *restrict codes, size_t count, uint32_t code,
                                 uint8_t *restrict marks) {
    for (size_t i = 0; i < count; i++)
        marks[i] = codes[i] == code;
}

// Sets the column's vector to the rows that are left, and gives their codes, if it has any.
static const uint32_t *gather_column(split_feed *self, size_t column) {
    const column_values *values = &self->values[column];
    bool is_all = self->count == self->batch_count;
    rf_vector *vector = &self->vectors[column];
    *vector = self->places[column] == NOT_DECODED ? self->feed->vectors[column] : values->vector;
    if (!values->codes) {
        if (!is_all && self->places[column] != NOT_DECODED)
            *vector = vector_gather(&self->scratch, vector, self->rows, self->count);
        return NULL;
    }
    const uint32_t *codes = values->codes;
    if (!is_all) {
        uint32_t *kept = arena_allocate(&self->scratch, self->count * sizeof *kept);
        for (size_t i = 0; i < self->count; i++)
            kept[i] = codes[self->rows[i]];
        codes = kept;
    }
    vector->nulls = NULL;
    *vector = vector_gather(&self->scratch, vector, codes, self->count);
    if (values->has_nulls) {
        vector->nulls = arena_allocate(&self->scratch, self->count);
        mark_code(codes, self->count, (uint32_t)values->dictionary_size - 1, vector->nulls);
        vector_drop_unused_nulls(vector, self->count);
    }
    return codes;
}

// ---- The condition ----

static rf_status take_outcomes(void *context, const rf_batch *rows, const rf_batch *outcomes) {
    uint8_t *restrict holds = bytes_extend(context, rows->count);
    const uint8_t *nulls = outcomes->columns->nulls;
    size_t count = rows->count;
    memcpy(holds, outcomes->columns->values, count);
    for (size_t i = 0; nulls && i < count; i++)
        holds[i] &= !nulls[i];
    return RF_OK;
}

// Appends a byte for each of the vectors' rows. False if a row gives an error.
static bool test_rows(split_feed *self, const condition_part *part, size_t count, rf_bytes *holds) {
    size_t width = self->feed->node->column_count;
    rf_vector *vectors = arena_allocate(&self->scratch, width * sizeof *vectors);
    for (size_t i = 0; i < width; i++)
        vectors[i] = (rf_vector){type_of(RF_BOOLEAN), .values = self->rows}; // only a filler
    for (size_t i = 0; i < part->column_count; i++)
        vectors[part->columns[i]] = self->vectors[part->columns[i]];
    rf_error ignored;
    return evaluator_feed(part->test, &(rf_batch){vectors, width, .count = count}, take_outcomes,
                          holds, &ignored) == RF_OK;
}

static bool test_dictionary(split_feed *self, condition_part *part, const column_values *values) {
    if (part->dictionary_id == values->dictionary_id)
        return part->holds.size > 0;
    part->dictionary_id = values->dictionary_id;
    part->holds.size = 0;
    for (size_t first = 0; first < values->dictionary_size; first += BATCH_ROWS) {
        size_t count = MIN(values->dictionary_size - first, BATCH_ROWS);
        self->vectors[part->columns[0]] = vector_from(&values->vector, first);
        vector_drop_unused_nulls(&self->vectors[part->columns[0]], count);
        if (!test_rows(self, part, count, &part->holds)) {
            part->holds.size = 0;
            return false;
        }
    }
    return true;
}

// `holds` has a byte for each row that is left.
static void keep_rows(split_feed *self, uint8_t *holds) {
    uint32_t kept[BATCH_ROWS];
    bool is_all = self->count == self->batch_count;
    self->count =
        vector_true_rows(&(rf_vector){.values = holds}, self->count, is_all ? self->rows : kept);
    for (size_t i = 0; !is_all && i < self->count; i++)
        self->rows[i] = self->rows[kept[i]];
}

static void keep_coded_rows(split_feed *self, const uint8_t *restrict entry_holds,
                            const uint32_t *restrict codes) {
    size_t count = self->count;
    uint8_t *restrict holds = arena_allocate(&self->scratch, count);
    if (count == self->batch_count)
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            holds[i] = entry_holds[codes[i]];
    else
        for (size_t i = 0; i < count; i++)
            holds[i] = entry_holds[codes[self->rows[i]]];
    keep_rows(self, holds);
}

// Where a row gives an error the condition is not met yet, and the filter will report it.
static rf_status apply_condition(split_feed *self, bool *is_met) {
    *is_met = true;
    for (condition_part *part = self->parts;
         part < self->parts + self->part_count && self->count > 0 && *is_met; part++) {
        for (size_t i = 0; i < part->column_count; i++)
            RF_TRY(read_column(self, part->columns[i]));
        const column_values *only = part->column_count == 1 ? &self->values[*part->columns] : NULL;
        if (only && only->codes && test_dictionary(self, part, only)) {
            keep_coded_rows(self, (const uint8_t *)part->holds.data, only->codes);
            continue;
        }
        for (size_t i = 0; i < part->column_count; i++)
            gather_column(self, part->columns[i]);
        rf_bytes holds = {arena_allocate(&self->scratch, self->count), .capacity = self->count};
        *is_met = test_rows(self, part, self->count, &holds);
        if (*is_met)
            keep_rows(self, (uint8_t *)holds.data);
    }
    return RF_OK;
}

static rf_status apply_key_filters(split_feed *self) {
    execution *run = self->feed->run;
    for (key_filter *filter = run->key_filters; filter && self->count > 0; filter = filter->next) {
        if (filter->node != self->feed->node)
            continue;
        filter->is_applied_by_node = true;
        if (key_filter_rests(filter))
            continue;
        RF_TRY(read_column(self, filter->column));
        gather_column(self, filter->column);
        uint32_t kept[BATCH_ROWS];
        bool is_all = self->count == self->batch_count;
        for (uint32_t i = 0; i < self->count; i++)
            kept[i] = i;
        self->count = key_filter_select(run, filter, &self->vectors[filter->column], kept,
                                        self->count, &self->scratch);
        for (size_t i = 0; i < self->count; i++)
            self->rows[i] = is_all ? kept[i] : self->rows[kept[i]];
    }
    return RF_OK;
}

// ---- Batches ----

static rf_status push_batch(split_feed *self, uint64_t position) {
    row_feed *feed = self->feed;
    execution *run = feed->run;
    size_t width = feed->node->column_count;
    scanned_batch scanned = {.coded = self->coded, .scan_id = self->id};
    bool is_met;
    memset(self->values, 0, width * sizeof *self->values);
    self->count = self->batch_count;
    run->stats->rows_scanned += self->count;
    stats_enter(run->stats, PHASE_COMPUTE);
    RF_TRY(apply_key_filters(self));
    RF_TRY(apply_condition(self, &is_met));
    if (self->count == 0)
        return RF_OK;
    stats_enter(run->stats, PHASE_SCAN);
    for (size_t i = 0; i < width; i++) {
        RF_TRY(read_column(self, i));
        const uint32_t *codes = gather_column(self, i);
        if (codes)
            self->coded[scanned.coded_count++] =
                (coded_vector){self->vectors[i], codes, &self->values[i]};
    }
    scanned.met_condition = is_met ? self->condition : NULL;
    run->scanned = &scanned;
    rf_status status =
        sink_push(run, feed->out, &(rf_batch){self->vectors, width, self->count, position},
                  self->count < self->batch_count ? self->rows : NULL);
    run->scanned = NULL;
    return status;
}

static rf_status go_to_split(split_feed *self, uint64_t row) {
    split_reader *reader = self->reader;
    if (reader->starts[self->next_split] > row)
        return RF_OK;
    while (reader->starts[self->next_split] <= row)
        self->next_split++;
    self->next_row = reader->starts[self->next_split - 1];
    self->is_ruled_out = reader->keeps_splits_whole && self->next_row < row;
    if (self->is_ruled_out)
        return RF_OK;
    RF_TRY(reader->begin_split(reader, self->next_split - 1, self->feed->run->error));
    arena_reset(&self->scratch);
    self->is_ruled_out = !may_have_rows(self);
    return RF_OK;
}

// `next_row` ends as that of the batch at fault.
static rf_status push_rows(split_feed *self, input_range *rows, uint64_t position) {
    split_reader *reader = self->reader;
    execution *run = self->feed->run;
    RF_TRY(go_to_split(self, rows->begin));
    uint64_t split_end = reader->starts[self->next_split];
    rows->end = reader->keeps_splits_whole ? split_end : MIN(rows->end, split_end);
    if (reader->keeps_splits_whole && self->next_row < rows->begin)
        rows->begin = split_end;
    if (self->is_ruled_out)
        return RF_OK;
    // The reader finds a split's end, and any damage there, by a batch without rows.
    while (self->next_row < rows->end || self->next_row == split_end) {
        stats_enter(run->stats, PHASE_SCAN);
        arena_reset(&self->scratch);
        RF_TRY(context_check(run->error));
        RF_TRY(reader->advance(reader, &self->batch_count, run->error));
        if (self->batch_count == 0)
            break;
        if (self->next_row >= rows->begin)
            RF_TRY(push_batch(self, position));
        else
            rows->begin = MAX(rows->begin, self->next_row + self->batch_count);
        self->next_row += self->batch_count;
    }
    rows->end = MAX(rows->end, self->next_row);
    return RF_OK;
}

void split_feed_run(split_feed *self, input_range *rows, uint64_t position) {
    row_feed *feed = self->feed;
    const rf_error *error = feed->run->error;
    if (feed->missing) {
        feed_note_missing_column(feed, rows->begin);
        return;
    }
    rf_status status = push_rows(self, rows, feed->hides_positions ? 0 : position);
    if (status == STATUS_ENOUGH)
        feed->findings.has_stopped = true;
    else if (status != RF_OK)
        findings_add_error(&feed->findings, error->has_row ? FINDING_BAD_ROW : FINDING_BAD_FILE,
                           feed->file, self->next_row + (error->has_row ? error->row : 0), error);
}
