// Sessions over a stream. A row is aggregated under its session's number. When a row joins two
// sessions, one is marked as part of the other, and their groups meet at the next closing.
#include "runtime/aggregate/group_table.h"
#include "runtime/expression/evaluator.h"
#include "runtime/plan/expression_basics.h"
#include "runtime/time_window/grouping.h"
#include "runtime/time_window/window_set.h"
#include "udaf/base/clock.h"
#include "udaf/base/memory.h"

#include <stdlib.h>

#define NO_SESSION UINT32_MAX

// A row at a session's very end still joins it. So the bounds kept here run one microsecond
// further, and a session closes only when the watermark has passed the end that is printed.
enum { LAST_INSTANT = 1 };

typedef struct {
    window_bounds bounds;
    uint32_t earlier; // the key's next session back in time
    uint32_t part_of; // itself, unless it was joined to another
    int64_t label;    // while closing: its new number, or ~ its place among the closing windows
} session;

// Built anew at each closing, so that it forgets the keys that have gone quiet.
typedef struct {
    group_table keys;
    rf_bytes latest; // for each key, the number of its latest session
    rf_bytes sessions;
} session_index;

typedef struct {
    window_set set;
    window_grouping grouping;
    evaluator *keys;
    row_format key_format;
    session_index index;
    // NULL where groups cannot be joined, because their rows would lose their order. The labelled
    // rows themselves are then held.
    aggregator *groups;
    backlog held;
    rf_column *labelled_columns;
    rf_arena scratch;
} live_sessions;

static session *sessions_of(const session_index *index) { return (session *)index->sessions.data; }

static uint32_t session_count(const session_index *index) {
    return (uint32_t)(index->sessions.size / sizeof(session));
}

static uint32_t *latest_of(session_index *index, uint32_t key) {
    while (index->latest.size <= key * sizeof(uint32_t))
        bytes_append(&index->latest, &(uint32_t){NO_SESSION}, sizeof(uint32_t));
    return (uint32_t *)index->latest.data + key;
}

static uint32_t add_session(session_index *index, window_bounds bounds, uint32_t earlier) {
    session fresh = {bounds, earlier, session_count(index), 0};
    bytes_append(&index->sessions, &fresh, sizeof fresh);
    return fresh.part_of;
}

static void index_release(session_index *index) {
    group_table_release(&index->keys);
    bytes_release(&index->latest);
    bytes_release(&index->sessions);
}

// ---- Adding rows ----

// The session that takes in a row's own window, or NO_SESSION if the row is late. Sessions that
// the watermark has passed count as gone, whether or not they have been pushed yet.
static uint32_t join_session(session_index *index, uint32_t key, window_bounds own,
                             int64_t watermark) {
    bytes_reserve(&index->sessions, sizeof(session));
    session *all = sessions_of(index);
    uint32_t *link = latest_of(index, key);
    while (*link != NO_SESSION && all[*link].bounds.start >= own.end)
        link = &all[*link].earlier;
    int64_t gone_by = MAX(own.start, watermark);
    if (*link == NO_SESSION || all[*link].bounds.end <= gone_by)
        return own.end <= watermark ? NO_SESSION : (*link = add_session(index, own, *link));
    session *found = &all[*link];
    found->bounds =
        (window_bounds){MIN(found->bounds.start, own.start), MAX(found->bounds.end, own.end)};
    if (found->earlier != NO_SESSION && all[found->earlier].bounds.end > gone_by) {
        session *joined = &all[found->earlier];
        found->bounds.start = MIN(found->bounds.start, joined->bounds.start);
        found->earlier = joined->earlier;
        joined->part_of = *link;
    }
    return *link;
}

static rf_status keep(live_sessions *self, aggregator *groups, rf_batch rows,
                      const row_list *chosen, int64_t *labels) {
    if (chosen->count == 0)
        return RF_OK;
    arena_reset(&self->scratch);
    if (chosen->count < rows.count)
        rows = batch_gather(&self->scratch, &rows, chosen->rows, chosen->count);
    rows = batch_with_label(&self->scratch, &rows, labels);
    return groups ? aggregator_push(groups, &rows)
                  : backlog_add_batch(&self->held, &rows, self->grouping.run->error);
}

// A batch, of which the first `done` rows have been added.
typedef struct {
    live_sessions *owner;
    const timed_rows *timed;
    row_list *late;
    uint32_t done;
} keyed_batch;

static rf_status add_keyed(void *context, const rf_batch *rows, const rf_batch *keys) {
    keyed_batch *batch = context;
    live_sessions *self = batch->owner;
    execution *run = self->grouping.run;
    uint32_t key_numbers[BATCH_ROWS];
    // Closing builds a second index beside this one.
    size_t size = group_table_size(&self->index.keys) + self->index.sessions.size;
    RF_TRY(budget_require(run->budget, size, "the list of a stream's open sessions", run->error));
    RF_TRY(group_table_reserve(&self->index.keys, keys->count, run->error));
    group_table_insert(&self->index.keys, keys->columns, keys->count, key_numbers);
    int64_t labels[BATCH_ROWS], gap = self->grouping.node->aggregate.window.size;
    const int64_t *times = batch->timed->times, *watermarks = batch->timed->watermarks;
    row_list in_time = {.count = 0};
    for (uint32_t row = 0; row < keys->count; row++, batch->done++) {
        window_bounds own = {times[batch->done], times[batch->done] + gap + LAST_INSTANT};
        uint32_t number = join_session(&self->index, key_numbers[row], own,
                                       watermarks ? watermarks[batch->done] : INT64_MIN);
        if (number == NO_SESSION) {
            batch->late->rows[batch->late->count++] = batch->done;
            continue;
        }
        labels[in_time.count] = number;
        in_time.rows[in_time.count++] = row;
        self->set.earliest_end =
            MIN(self->set.earliest_end, sessions_of(&self->index)[number].bounds.end);
    }
    rf_status status = keep(self, self->groups, *rows, &in_time, labels);
    return error_map_row(run->error, status, in_time.rows);
}

static rf_status add(window_set *set, const timed_rows *timed, row_list *late) {
    live_sessions *self = (live_sessions *)set;
    keyed_batch batch = {self, timed, late, 0};
    return evaluator_feed(self->keys, &timed->rows, add_keyed, &batch, self->grouping.run->error);
}

// ---- Closing sessions ----

static int compare_by_end(const void *a, const void *b) {
    window_bounds left = (*(session *const *)a)->bounds, right = (*(session *const *)b)->bounds;
    return left.end != right.end ? COMPARE(left.end, right.end) : COMPARE(left.start, right.start);
}

// Labels the sessions that end by the watermark, and returns their distinct bounds in order.
static window_bounds *label_closing(const session_index *index, int64_t watermark,
                                    rf_arena *arena) {
    session *all = sessions_of(index),
            **closing = ARENA_ARRAY(arena, session *, session_count(index));
    size_t count = 0, distinct = 0;
    for (uint32_t i = 0; i < session_count(index); i++)
        if (all[i].part_of == i && all[i].bounds.end <= watermark)
            closing[count++] = &all[i];
    qsort((void *)closing, count, sizeof *closing, compare_by_end);
    window_bounds *bounds = ARENA_ARRAY(arena, window_bounds, count);
    for (size_t i = 0; i < count; i++) {
        window_bounds kept = closing[i]->bounds;
        if (i == 0 || compare_by_end((void *)&closing[i - 1], (void *)&closing[i]) != 0)
            bounds[distinct++] = (window_bounds){kept.start, kept.end - LAST_INSTANT};
        closing[i]->label = ~(int64_t)(distinct - 1);
    }
    return bounds;
}

// Copies the sessions that stay open into a new index, and labels them with their numbers there.
static void carry_over(live_sessions *self, session_index *old, int64_t watermark) {
    session_index *fresh = &self->index;
    session *all = sessions_of(old);
    self->set.earliest_end = END_OF_TIME;
    for (uint32_t key = 0; key < old->keys.rows.count; key++) {
        uint32_t number = *latest_of(old, key), new_key;
        if (number == NO_SESSION || all[number].bounds.end <= watermark)
            continue;
        packed_rows packed = packed_slice(&old->keys.rows, key, 1);
        group_table_insert_packed(&fresh->keys, &packed, &new_key);
        *latest_of(fresh, new_key) = session_count(fresh);
        for (; number != NO_SESSION && all[number].bounds.end > watermark;
             number = all[number].earlier) {
            all[number].label = add_session(fresh, all[number].bounds, session_count(fresh) + 1);
            self->set.earliest_end = MIN(self->set.earliest_end, all[number].bounds.end);
        }
        sessions_of(fresh)[session_count(fresh) - 1].earlier = NO_SESSION;
    }
}

static int64_t new_label(session *all, int64_t number) {
    for (; all[number].part_of != number; number = all[number].part_of)
        all[number].part_of = all[all[number].part_of].part_of;
    return all[number].label;
}

static bool move_if_open(void *sessions, int64_t *label) {
    *label = new_label(sessions, *label);
    return *label >= 0;
}

static bool move_if_closing(void *sessions, int64_t *label) {
    *label = ~new_label(sessions, *label);
    return *label >= 0;
}

static rf_status keep_moved(live_sessions *self, aggregator *groups, rf_batch rows,
                            bool (*move)(void *, int64_t *), session *all) {
    const int64_t *old_labels = rows.columns[--rows.column_count].values;
    int64_t labels[BATCH_ROWS];
    row_list chosen = {.count = 0};
    for (uint32_t row = 0; row < rows.count; row++) {
        labels[chosen.count] = old_labels[row];
        chosen.rows[chosen.count] = row;
        chosen.count += move(all, &labels[chosen.count]);
    }
    return keep(self, groups, rows, &chosen, labels);
}

static rf_status divide(live_sessions *self, backlog *old, session *all, aggregator *closing) {
    if (self->groups) {
        RF_TRY(groups_save(&self->grouping, self->groups, old));
        RF_TRY(groups_load(&self->grouping, self->groups, old, move_if_open, all));
        return groups_load(&self->grouping, closing, old, move_if_closing, all);
    }
    size_t width = self->grouping.node->children[0]->column_count + 1;
    for (size_t i = 0; i < old->count; i++) {
        rf_batch rows;
        RF_TRY(
            backlog_batch(old, i, self->labelled_columns, width, &rows, self->grouping.run->error));
        RF_TRY(keep_moved(self, NULL, rows, move_if_open, all));
        RF_TRY(keep_moved(self, closing, rows, move_if_closing, all));
    }
    return RF_OK;
}

static void start_afresh(live_sessions *self) {
    self->index = (session_index){.keys = group_table_new(&self->key_format, 0)};
    self->held = (backlog){.store.run = self->grouping.run};
}

static rf_status close_sessions(window_set *set, int64_t watermark, row_sink *out) {
    live_sessions *self = (live_sessions *)set;
    double start = clock_seconds();
    session_index old = self->index;
    backlog old_rows = self->held;
    start_afresh(self);
    rf_arena arena = {0};
    const window_bounds *bounds = label_closing(&old, watermark, &arena);
    carry_over(self, &old, watermark);
    aggregator *closing = aggregator_new(self->grouping.run, &self->grouping.plain);
    rf_status status = divide(self, &old_rows, sessions_of(&old), closing);
    index_release(&old);
    backlog_release(&old_rows);
    set->regroup_seconds = clock_seconds() - start;
    if (status == RF_OK)
        status = groups_finish(&self->grouping, closing, bounds, out);
    aggregator_free(closing);
    arena_release(&arena);
    return status;
}

static void free_sessions(window_set *set) {
    live_sessions *self = (live_sessions *)set;
    if (self->groups)
        aggregator_free(self->groups);
    evaluator_free(self->keys);
    index_release(&self->index);
    backlog_release(&self->held);
    arena_release(&self->scratch);
    arena_release(&self->grouping.arena);
    memory_free(self);
}

window_set *live_sessions_new(execution *run, const plan *node, int64_t lateness) {
    live_sessions *self = NEW(live_sessions);
    size_t width = node->children[0]->column_count;
    self->set = (window_set){add, close_sessions, free_sessions, .earliest_end = END_OF_TIME};
    self->grouping = window_grouping_new(run, node, 0, width, 1);
    // Without lateness a key has one open session at most, so none are ever joined.
    if (lateness == 0 || !grouping_needs_input_order(&node->aggregate))
        self->groups = aggregator_new(run, &self->grouping.plain);

    rf_arena *arena = &self->grouping.arena;
    self->labelled_columns = ARENA_ARRAY(arena, rf_column, width + 1);
    for (size_t i = 0; i <= width; i++)
        self->labelled_columns[i] = i < width ? node->children[0]->columns[i] : node->columns[0];

    const expression *one_key = expression_constant(arena, type_of(RF_BOOLEAN), (rf_value){0});
    size_t key_count = MAX(node->aggregate.key_count, 1);
    const expression *const *keys = node->aggregate.key_count ? node->aggregate.keys : &one_key;
    const rf_type **types = ARENA_ARRAY(arena, const rf_type *, key_count);
    for (size_t i = 0; i < key_count; i++)
        types[i] = keys[i]->type;
    self->keys = evaluator_new(keys, key_count);
    self->key_format = row_format_new(arena, types, key_count, true);
    start_afresh(self);
    return &self->set;
}
