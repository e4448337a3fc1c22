// Each stage ends when it has done its work or used its share of the time. A trial that reaches
// something new in a traced build is kept, and later trials vary it.
#include "udaf/check/search.h"

#include "udaf/base/clock.h"
#include "udaf/check/sample_calls.h"

#include <math.h>

enum {
    ROWS_FOR_ALL_LAWS = 300,
    WORK_PER_EVENT = 2,
    FIRST_ROW_LIMIT = 2000,
    FIRST_TOTAL_LIMIT = 1 << 16,
    MOST_VALUES = 1 << 22,
    MOST_HUGE_ROWS = 5000,
    ROWS_OF_ROW_FUNCTIONS = 3000,
};

enum { TRACED = 1, SMALL_VALUES = 2, COPIES = 4, IF_COMPARED = 8 };

// Few rows come first: they are quick, and show most faults in a form that can be read.
static const struct {
    row_source source;
    size_t least_rows, most_rows;
    unsigned flags;
    double work;      // in millions
    double time_used; // the share that may be gone at its end
} stages[] = {
    {ROWS_DRAWN_FROM_JOB, 2, 12, 0, 4, 0.02},
    {ROWS_MADE_UP, 0, 4, SMALL_VALUES, 6, 0.03},
    {ROWS_MADE_UP, 3, 20, SMALL_VALUES, 10, 0.05},
    {ROWS_MADE_UP, 2, 300, 0, 60, 0.12},
    {ROWS_MADE_UP, 1, 40, SMALL_VALUES | COPIES, 60, 0.2},
    {ROWS_OF_JOB, 0, SIZE_MAX, 0, 1, 0.3},
    {ROWS_OF_GROUP, 0, SIZE_MAX, 0, 400, 0.4},
    {ROWS_MADE_UP, 0, 12, TRACED | SMALL_VALUES, 10, 0.23},
    {ROWS_MADE_UP, 2, 300, TRACED, 110, 0.36},
    {ROWS_MADE_UP, 1, 40, TRACED | SMALL_VALUES | COPIES, 30, 0.42},
    {ROWS_DRAWN_FROM_JOB, 12, 50000, TRACED, 60, 0.5},
    {ROWS_MADE_UP, 300, 10000, TRACED, 70, 0.52},
    {ROWS_MADE_UP, 300, 60000, 0, 70, 0.66},
    {ROWS_MADE_UP, 140000, 400000, 0, 150, 0.86},
    {ROWS_MADE_UP, 10000, 200000, TRACED | IF_COMPARED, 20, 0.92},
    {ROWS_MADE_UP, 1 << 20, 1 << 20, 0, 1, 1},
};

static uint64_t work_done(const search *self) {
    return self->log.state.progress.work + WORK_PER_EVENT * self->traces.events;
}

static bool is_aggregate(const search *self) {
    return self->subjects[0].call.function->function->update;
}

// Tracing many rows is slow, and worth it only if the function compares with such a number.
static size_t compared_rows(const search *self) {
    double most = 0;
    for (size_t i = 0; i < self->known.number_count; i++)
        if (self->known.numbers[i] <= (double)stages[self->stage].most_rows)
            most = fmax(most, self->known.numbers[i]);
    return most >= (double)stages[self->stage].least_rows ? (size_t)most : 0;
}

static size_t least_rows(const search *self) {
    return stages[self->stage].flags & IF_COMPARED
               ? MIN(5 * compared_rows(self) / 2, stages[self->stage].most_rows)
               : stages[self->stage].least_rows;
}

static bool stage_is_over(const search *self) {
    row_source source = stages[self->stage].source;
    if (source != ROWS_MADE_UP && self->job.table.count == 0)
        return true;
    if (!is_aggregate(self) &&
        (stages[self->stage].flags & COPIES || stages[self->stage].least_rows > ROWS_FOR_ALL_LAWS))
        return true;
    if (stages[self->stage].flags & IF_COMPARED && compared_rows(self) == 0)
        return true;
    bool is_late = self->spent > self->seconds * stages[self->stage].time_used;
    if (source == ROWS_OF_JOB)
        return self->stage_trials > 0 && !self->wants_more_rows;
    if (source == ROWS_OF_GROUP &&
        (self->job.group_count < 2 || self->stage_trials == self->job.group_count))
        return true;
    if (source == ROWS_OF_GROUP && self->takes_all_job_rows)
        return false;
    double quota = 1e6 * stages[self->stage].work * fmax(1, self->seconds / USUAL_SECONDS);
    bool is_done = (double)(work_done(self) - self->stage_start) > quota && !self->wants_more_rows;
    return is_done || (is_late && (self->stage_trials > 0 || self->spent > self->seconds));
}

// A large buffer is worth its cost only with many rows.
static size_t draw_subject(search *self) {
    enum { ATTEMPTS = 8 };
    // Small constants go with the first, small values, where a fault is easiest to read.
    size_t count = stages[self->stage].flags == SMALL_VALUES ? MIN(self->subject_count, SMALL_CALLS)
                                                             : self->subject_count;
    size_t drawn = 0, affordable = 2 * KIB + 16 * MIN(stages[self->stage].most_rows, MIB);
    affordable /= stages[self->stage].flags & TRACED ? 16 : 1;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        drawn = random_below(&self->random, count);
        if (random_below(&self->random, self->subjects[drawn].call.function->call.buffer_size + 1) <
            affordable)
            break;
    }
    return drawn;
}

// Of a few, the one that has taken least time so far.
static size_t choose_subject(search *self) {
    size_t best = draw_subject(self);
    for (int i = 0; i < 2; i++) {
        size_t other = draw_subject(self);
        best = self->subjects[other].seconds < self->subjects[best].seconds ? other : best;
    }
    return best;
}

static const trial_plan *recall(search *self, const plan_store *store) {
    if (store->count == 0)
        return NULL;
    // The latest are most often the ones that got furthest.
    size_t latest = one_in(&self->random, 2) ? 16 : KEPT_PLANS, kept = MIN(store->count, latest);
    return &store->plans[(store->count - 1 - random_below(&self->random, kept)) % KEPT_PLANS];
}

static void keep(plan_store *store, const trial_plan *plan) {
    store->plans[store->count++ % KEPT_PLANS] = *plan;
}

static const trial_plan *choose_model(search *self) {
    if (self->log.outcome == TRIAL_REFUSED && !one_in(&self->random, 4))
        return recall(self, &self->accepted);
    bool is_steered =
        stages[self->stage].flags & TRACED && stages[self->stage].least_rows <= ROWS_FOR_ALL_LAWS;
    const trial_plan *model =
        is_steered && one_in(&self->random, 2) ? recall(self, &self->fruitful) : NULL;
    double fair_share = self->spent / (double)self->subject_count;
    return model && self->subjects[model->subject].seconds < 3 * fair_share ? model : NULL;
}

static size_t row_limit(const search *self, const trial_plan *plan) {
    const search_subject *subject = &self->subjects[plan->subject];
    if ((plan->source == ROWS_OF_JOB || plan->source == ROWS_OF_GROUP) && self->takes_all_job_rows)
        return SIZE_MAX;
    size_t limit =
        subject->most_rows[plan->is_traced] ? subject->most_rows[plan->is_traced] : FIRST_ROW_LIMIT;
    if (!is_aggregate(self))
        limit = MIN(limit, ROWS_OF_ROW_FUNCTIONS);
    if (plan->source == ROWS_MADE_UP)
        limit = MIN(limit, MOST_VALUES / (subject->call.function->call.argument_count + 1));
    return MIN(limit, self->row_limit ? self->row_limit : SIZE_MAX);
}

static unsigned styles_allowed(const search *self, size_t most_rows) {
    unsigned extreme = self->tries_extremes && !(stages[self->stage].flags & SMALL_VALUES)
                           ? 1U << STYLE_EXTREME
                           : 0;
    // A table function may well give as many rows as its argument says.
    if (stages[self->stage].flags & SMALL_VALUES || self->keeps_values_small || !is_aggregate(self))
        return SMALL_STYLES | extreme;
    return USUAL_STYLES | extreme | (most_rows <= MOST_HUGE_ROWS ? 1U << STYLE_HUGE : 0);
}

static size_t group_start(const job_rows *job, size_t group) {
    return group ? job->group_ends[group - 1] : 0;
}

static void plan_job_rows(search *self, shaper *how) {
    trial_plan *plan = &self->plan;
    const job_rows *job = &self->job;
    if (plan->source == ROWS_OF_GROUP) {
        plan->group = self->stage_trials;
        how->most_rows = job->group_ends[plan->group] - group_start(job, plan->group);
    }
    how->most_rows = MIN(how->most_rows, job->table.count);
    how->least_rows = MIN(how->least_rows, how->most_rows);
    plan->shape.seed = random_next(&self->random);
    size_t count = how->most_rows, half = (count + 1) / 2, *parts = plan->shape.part_rows;
    if (plan->source == ROWS_DRAWN_FROM_JOB)
        shape_draw_parts(how, parts);
    else
        memcpy(parts, (size_t[]){half, (count - half + 1) / 2, (count - half) / 2},
               sizeof(size_t[PARTS]));
}

static void plan_trial(search *self) {
    trial_plan *plan = &self->plan;
    unsigned flags = stages[self->stage].flags;
    const trial_plan *model = self->wants_more_rows ? NULL : choose_model(self);
    size_t chosen = self->wants_more_rows ? plan->subject
                    : model               ? model->subject
                                          : choose_subject(self);
    const search_subject *subject = &self->subjects[chosen];
    *plan = (trial_plan){chosen, stages[self->stage].source, .copies = 1,
                         .known_numbers = self->known.number_count,
                         .is_traced = flags & TRACED && subject->traced};
    size_t most = MIN(stages[self->stage].most_rows, row_limit(self, plan));
    shaper how = {&self->random,
                  &subject->call,
                  &self->known,
                  MIN(least_rows(self), most),
                  most,
                  styles_allowed(self, most),
                  least_rows(self) > MAX(self->totals.most_rows, ROWS_FOR_ALL_LAWS) ||
                      flags & IF_COMPARED};
    if (plan->source != ROWS_MADE_UP)
        plan_job_rows(self, &how);
    else
        plan->shape = model ? shape_vary(&how, model->shape) : shape_draw(&how);
    size_t rows = shape_row_count(&plan->shape);
    if (flags & COPIES) {
        for (size_t i = 0; i < SHAPED_COLUMNS; i++)
            memset(plan->shape.columns[i].null_eighths, 0, PARTS);
        uint64_t most_total = MAX(self->most_total, FIRST_TOTAL_LIMIT);
        plan->copies = shape_draw_copies(
            &how, rows, subject->total_limit ? MIN(subject->total_limit, most_total) : most_total);
    }
    plan->laws = (law_choice){NULL, rows > ROWS_FOR_ALL_LAWS && is_aggregate(self) ? LAW_BROAD : 0,
                              self->skipped_laws};
}

bool search_next(search *self, bool stops_before_tracing) {
    while (self->stage < COUNT_OF(stages) && stage_is_over(self)) {
        self->stage++;
        self->stage_start = work_done(self);
        self->stage_trials = 0;
        self->wants_more_rows = false;
    }
    if (self->stage == COUNT_OF(stages) ||
        (stops_before_tracing && stages[self->stage].flags & TRACED))
        return false;
    plan_trial(self);
    self->stage_trials++;
    return true;
}

// Neighbouring rows of real data tend to be alike, so some trials take a run of them.
static void number_rows(const search *self, const trial_plan *plan, trial *made) {
    const job_rows *job = &self->job;
    uint64_t random = plan->shape.seed;
    size_t available = made->table.count, start = 0;
    bool is_scattered = plan->source == ROWS_DRAWN_FROM_JOB && !one_in(&random, 3);
    if (plan->source == ROWS_DRAWN_FROM_JOB)
        start = random_below(&random, available - made->count + 1);
    if (plan->source == ROWS_OF_GROUP)
        start = group_start(job, plan->group);
    for (size_t i = 0; i < made->count; i++)
        made->rows[i] = plan->source == ROWS_OF_GROUP ? job->by_group[start + i]
                        : is_scattered                ? (uint32_t)random_below(&random, available)
                                                      : (uint32_t)(start + i);
}

trial search_make_trial(const search *self, const trial_plan *plan, rf_arena *arena) {
    const search_subject *subject = &self->subjects[plan->subject];
    const size_t *parts = plan->shape.part_rows;
    size_t count = shape_row_count(&plan->shape);
    trial made = {plan->is_traced ? subject->traced : subject->call.function,
                  self->job.table,
                  arena_allocate(arena, count * sizeof(uint32_t)),
                  count,
                  {parts[0], parts[0] + parts[1], count},
                  plan->copies,
                  VALUES_ANY,
                  subject->call.constants};
    if (plan->source == ROWS_MADE_UP) {
        dictionary known = self->known;
        known.number_count = plan->known_numbers;
        made.table = sample_rows(arena, &subject->call, &known, &plan->shape);
        made.values = shape_values(&plan->shape, &subject->call);
    }
    number_rows(self, plan, &made);
    return made;
}

static void add_to_totals(search *self, size_t rows) {
    const trial_plan *plan = &self->plan;
    const trial_log *log = &self->log;
    search_totals *totals = &self->totals;
    if (!totals->undefined.what)
        totals->undefined = log->undefined;
    if (log->outcome == TRIAL_REFUSED && log->answers[0][0])
        memcpy(totals->refusal, log->answers[0], ANSWER_TEXT_SIZE);
    totals->refusals += log->outcome == TRIAL_REFUSED;
    if (log->outcome != TRIAL_PASSED)
        return;
    totals->trials++;
    totals->with_merges += rows >= PARTS;
    totals->likeness = MAX(totals->likeness, log->likeness);
    totals->varies |= totals->last_answer_hash && totals->last_answer_hash != log->answer_hash;
    totals->last_answer_hash = log->answer_hash;
    self->subjects[plan->subject].was_tried = true;
    if (plan->source == ROWS_OF_JOB)
        totals->job_rows = MAX(totals->job_rows, rows);
    if (plan->source == ROWS_OF_GROUP)
        totals->job_groups +=
            rows == self->job.group_ends[plan->group] - group_start(&self->job, plan->group);
    if (plan->source == ROWS_MADE_UP && plan->copies == 1)
        totals->most_rows = MAX(totals->most_rows, rows);
    if (plan->copies > 1)
        totals->most_total = MAX(totals->most_total, rows * plan->copies);
}

// The next size is one that even a quadratic function would finish in time.
static void adjust_limits(search *self, size_t rows, double seconds) {
    const trial_plan *plan = &self->plan;
    search_subject *subject = &self->subjects[plan->subject];
    double share = plan->source == ROWS_OF_JOB ? 0.25 : 0.1;
    double room = share * fmax(self->seconds, 1) / fmax(seconds, 1e-6);
    if (plan->copies > 1) {
        uint64_t total = rows * plan->copies;
        if (self->log.outcome == TRIAL_TOO_LARGE || room < 1)
            subject->total_limit = total / 4 + 1;
        else if (self->log.outcome == TRIAL_PASSED)
            self->most_total = MAX(self->most_total, total * (uint64_t)fmin(room, 4096));
        return;
    }
    size_t before = row_limit(self, plan), *most = &subject->most_rows[plan->is_traced];
    size_t fitting = (size_t)((double)rows * (room < 1 ? room : sqrt(room)));
    if (room < 1 || (fitting > before && self->log.outcome == TRIAL_PASSED))
        *most = MAX(fitting, ROWS_FOR_ALL_LAWS);
    size_t wanted = plan->source == ROWS_OF_JOB ? self->job.table.count : least_rows(self);
    self->wants_more_rows = rows < wanted &&
                            row_limit(self, plan) >= MIN(rows + rows / 4 + 1, wanted) &&
                            self->log.outcome == TRIAL_PASSED && before < wanted;
}

void search_run(search *self) {
    const trial_plan *plan = &self->plan;
    double start = clock_cpu_seconds();
    size_t discoveries = self->traces.discoveries;
    rf_arena arena = {0};
    trial attempt = search_make_trial(self, plan, &arena);
    trial_run(&attempt, plan->laws, plan->is_traced ? &self->traces : NULL, &self->log);
    arena_release(&arena);
    double seconds = clock_cpu_seconds() - start;
    if (!(plan->source != ROWS_MADE_UP && self->takes_all_job_rows))
        self->spent += seconds;
    self->subjects[plan->subject].seconds += seconds;
    if (trial_failed(self->log.outcome))
        return;
    add_to_totals(self, attempt.count);
    adjust_limits(self, attempt.count, seconds);
    if (plan->source != ROWS_MADE_UP || self->log.outcome != TRIAL_PASSED)
        return;
    if (self->traces.discoveries > discoveries)
        keep(&self->fruitful, plan);
    if (attempt.count > 2 * PARTS)
        keep(&self->accepted, plan);
}

void search_note_stop(search *self, double seconds) {
    const trial_plan *plan = &self->plan;
    size_t rows = shape_row_count(&plan->shape);
    self->spent += seconds;
    self->wants_more_rows = false;
    self->log.outcome = TRIAL_TOO_LARGE;
    if (self->log.state.is_measuring && seconds == 0)
        return;
    if (plan->copies > 1)
        for (size_t i = 0; i < self->subject_count; i++)
            self->subjects[i].total_limit = rows * plan->copies / 256 + 1;
    else if (rows > ROWS_FOR_ALL_LAWS)
        self->row_limit = MAX(rows / 4, ROWS_FOR_ALL_LAWS);
    else if (shape_values(&plan->shape, &self->subjects[plan->subject].call) != VALUES_SMALL)
        self->keeps_values_small = true;
    self->subjects[plan->subject].seconds += seconds;
}
