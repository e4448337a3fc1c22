// Chooses trials, from few rows to many, and keeps count of what they have shown. It owns no
// memory, so it can lie in memory that processes share and outlive one that a trial has crashed.
#pragma once

#include "udaf/check/shapes.h"
#include "udaf/check/trial.h"

// A job's rows, as arguments of its call.
typedef struct {
    rf_batch table;
    const uint32_t *by_group; // the rows' numbers, group after group, in input order within each
    const size_t *group_ends;
    size_t group_count;
    bool has_more; // than these
} job_rows;

typedef enum { ROWS_MADE_UP, ROWS_DRAWN_FROM_JOB, ROWS_OF_JOB, ROWS_OF_GROUP } row_source;

// All that it takes to make a trial again.
typedef struct {
    size_t subject;
    row_source source;
    table_shape shape;
    size_t group, known_numbers;
    uint64_t copies;
    bool is_traced;
    law_choice laws;
} trial_plan;

typedef struct {
    sample_call call;
    const bound_function *traced; // the same call in a traced build; may be NULL
    double seconds;
    bool was_tried;
    // Grows for as long as trials are quick.
    size_t most_rows[2];  // by `is_traced`
    uint64_t total_limit; // of rows with copies; 0 until its buffer has outgrown one
} search_subject;

typedef struct {
    size_t trials, refusals;
    size_t with_merges; // trials that passed with rows in every part
    size_t most_rows, job_rows, job_groups;
    uint64_t most_total;
    likeness likeness;
    bool varies; // the answers were not all the same
    uint64_t last_answer_hash;
    undefined_behaviour undefined; // that was no failure
    char refusal[ANSWER_TEXT_SIZE];
} search_totals;

enum { MOST_SUBJECTS = 64, KEPT_PLANS = 128 };

typedef struct {
    trial_plan plans[KEPT_PLANS];
    size_t count; // the latest are kept
} plan_store;

typedef struct {
    // The caller sets these.
    search_subject subjects[MOST_SUBJECTS];
    size_t subject_count;
    job_rows job;
    uint64_t random;
    double seconds; // of CPU time, for the whole search
    bool tries_extremes;
    bool takes_all_job_rows; // however long that takes
    unsigned skipped_laws;   // flags
    dictionary known;

    size_t stage;
    uint64_t stage_start; // in work
    double spent;
    size_t stage_trials;
    bool wants_more_rows; // the latest subject had fewer than the stage asks for, and can take more
    size_t row_limit;     // 0 until a trial has run out of time
    uint64_t most_total;  // of rows with copies; it grows likewise
    bool keeps_values_small;
    plan_store fruitful, accepted;

    trial_plan plan; // the latest
    trial_log log;
    search_totals totals;
    coverage traces;
} search;

// The CPU time that `--seconds` defaults to, for which the stages' sizes are chosen.
#define USUAL_SECONDS 4.0

// Sets `plan`. False when the search is over, or, if `stops_before_tracing`, when the next stage
// could use a traced build.
bool search_next(search *self, bool stops_before_tracing);
trial search_make_trial(const search *self, const trial_plan *plan, rf_arena *arena);
// Runs `plan`, and learns from it unless it fails.
void search_run(search *self);
// For a trial that was stopped for its time or memory, through no fault of the function's.
void search_note_stop(search *self, double seconds);
