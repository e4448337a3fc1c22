// Runs a stream in rounds. The root waits for rows, takes what comes in a short while, and then all
// ranks settle. Nothing runs while no row comes and no window is due.
#include "runtime/operators/operators.h"
#include "runtime/stream/link.h"
#include "runtime/stream/supply.h"
#include "udaf/base/clock.h"
#include "udaf/base/context.h"
#include "udaf/value/calendar.h"

static const double round_seconds = 0.01;
// A round among ranks is dear, so a pipe that has run dry for a moment does not end it.
static const double busy_wait = 0.001;
// Bounds the rows that a rank holds until the round ends.
enum { DEALT_STEPS_PER_RANK = 16 };
// A signal that comes just before a wait begins is seen after this long.
static const double longest_wait = 0.25;

typedef struct {
    row_sink sink; // adds `proctime`
    execution *run;
    const plan *node;
    row_sink *out;
    stream_link *link;
    row_supply *supply;
    int64_t clock; // never goes back
    rf_arena scratch;
} stream_runner;

static int64_t read_clock(stream_runner *self) {
    int64_t now = clock_timestamp();
    return self->clock = MAX(self->clock, now);
}

static rf_status push_with_proctime(row_sink *sink, const rf_batch *rows) {
    stream_runner *self = (stream_runner *)sink;
    const plan *node = self->node;
    arena_reset(&self->scratch);
    rf_vector *columns = ARENA_ARRAY(&self->scratch, rf_vector, node->column_count);
    rf_value now = {.bigint = read_clock(self)};
    for (size_t i = 0, next = 0; i < node->column_count; i++)
        columns[i] = node->stream->columns[i] == STREAM_PROCTIME
                         ? vector_repeat(&self->scratch, node->columns[i].type, &now, rows->count)
                         : rows->columns[next++];
    rf_status status = self->out->push(
        self->out, &(rf_batch){columns, node->column_count, rows->count, rows->position});
    if (status != RF_FAILED)
        return status;
    // The supply only has to stop. A scan would push the rows again to find the one at fault, and
    // those before it would be printed twice.
    self->supply->status = status;
    self->supply->error = *self->run->error;
    return STATUS_ENOUGH;
}

static bool is_over(const row_supply *supply) {
    return supply->has_ended || supply->stop_position != NO_STOP;
}

// Says whether the stream goes on. After Ctrl-C, one more round takes what had arrived before.
static bool supply_one_round(stream_runner *self) {
    row_supply *supply = self->supply;
    int64_t wake_at = MIN(self->link->wake_at, supply->wake_at);
    bool is_interrupted, has_rows;
    double wait;
    do {
        is_interrupted = current_context->is_interrupted;
        wait = is_interrupted ? 0 : (double)(wake_at - read_clock(self)) / MICROS_PER_SECOND;
        has_rows = supply->step(supply, MIN(MAX(wait, 0), longest_wait));
    } while (!has_rows && wait > 0 && !is_over(supply));
    double end = clock_seconds() + MAX(round_seconds, 2 * self->link->regroup_seconds);
    size_t steps =
        self->link->may_deal ? DEALT_STEPS_PER_RANK * (size_t)self->run->ranks->size : SIZE_MAX;
    while (has_rows && !is_over(supply) && clock_seconds() < end && --steps > 0)
        has_rows = supply->step(supply, self->link->may_deal ? busy_wait : 0);
    self->link->is_busy = has_rows;
    return !is_interrupted && !supply->has_ended;
}

// STATUS_ENOUGH after the last round.
COLLECTIVE static rf_status run_round(stream_runner *self) {
    execution *run = self->run;
    row_supply *supply = self->supply;
    bool is_root = comm_is_root(run->ranks), goes_on = !is_root || supply_one_round(self);
    if (supply->end_round)
        supply->end_round(supply);
    enum { GOES_ON, STOP_POSITION, CLOCK, IS_BUSY };
    uint64_t least[] = {goes_on, supply->stop_position,
                        is_root ? (uint64_t)read_clock(self) : UINT64_MAX,
                        !is_root || self->link->is_busy};
    comm_all_combine(run->ranks, COMBINE_MIN, least, COUNT_OF(least));
    bool is_last = !least[GOES_ON] || least[STOP_POSITION] != NO_STOP;
    self->clock = (int64_t)least[CLOCK];
    self->link->last_position = least[STOP_POSITION];
    self->link->is_busy = least[IS_BUSY] && !is_last;
    self->link->wake_at = INT64_MAX;

    // What came before a fault is settled first: it may hold all the rows that a LIMIT needs.
    rf_status status = sink_settle(self->out, self->clock);
    if (supply->report && status != RF_FAILED)
        RF_TRY(supply->report(supply, is_last || status == STATUS_ENOUGH));
    if (status != RF_OK || !is_last)
        return status;
    *run->error = supply->error;
    status = supply->stop_position == least[STOP_POSITION] ? supply->status : RF_OK;
    RF_TRY(comm_agree(run->ranks, status, run->error));
    return STATUS_ENOUGH;
}

// The node without `proctime`.
static plan fields_of(const plan *node, rf_arena *arena) {
    rf_column *columns = ARENA_ARRAY(arena, rf_column, node->column_count);
    size_t *fields = ARENA_ARRAY(arena, size_t, node->column_count), count = 0;
    for (size_t i = 0; i < node->column_count; i++) {
        columns[count] = node->columns[i];
        fields[count] = node->stream->columns[i];
        count += fields[count] != STREAM_PROCTIME;
    }
    return (plan){PLAN_SCAN, columns, count,
                  .scan = {.source = node->stream->source, .columns = fields}};
}

rf_status stream_run(execution *run, const plan *node, row_sink *out) {
    const plan_stream *stream = node->stream;
    stream_link unlinked = {0};
    stream_runner self = {{.push = push_with_proctime, .quota = out->quota},
                          run,
                          node,
                          out,
                          .link = stream->link ? stream->link : &unlinked};
    rf_arena arena = {0};
    plan scan = fields_of(node, &arena);
    self.supply = stream->source
                      ? text_supply_new(run, stream, &scan, self.link->may_deal, &self.sink)
                      : random_supply_new(run, stream->period, scan.column_count, &self.sink);
    run_phase before = stats_enter(run->stats, PHASE_READ);
    interrupt_meaning usual = context_expect_interrupt(INTERRUPT_FINISHES);
    rf_status status;
    while ((status = run_round(&self)) == RF_OK)
        continue;
    // Ctrl-C also ends the program that feeds a pipe, and the pipe's end may reach a rank before
    // the front process has passed the signal on.
    if (run->ranks->size == 1)
        context_expect_interrupt(usual);
    stats_enter(run->stats, before);
    self.supply->free(self.supply);
    arena_release(&self.scratch);
    arena_release(&arena);
    return status == STATUS_ENOUGH ? RF_OK : status;
}
