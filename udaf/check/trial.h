// One trial: the laws that a function must keep, tried on some rows.
#pragma once

#include "udaf/check/compare.h"
#include "udaf/check/coverage.h"

typedef enum {
    TRIAL_PASSED,
    TRIAL_REFUSED,   // plain `update` gives an error on these rows, or is undefined on them
    TRIAL_TOO_LARGE, // for so many copies
    TRIAL_DIFFERED,
    TRIAL_FAULTED, // it broke a rule of the interface
    TRIAL_UNDEFINED,
    TRIAL_CRASHED,
    TRIAL_HUNG,
} trial_outcome;

static inline bool trial_failed(trial_outcome outcome) { return outcome >= TRIAL_DIFFERED; }

enum { ANSWER_TEXT_SIZE = 400 };

// It is kept up to date as a trial runs, so that it tells of a crash too.
typedef struct {
    trial_outcome outcome;
    const law *rule;                   // that ran last
    int side;                          // and which of its recipes
    char answers[2][ANSWER_TEXT_SIZE]; // after a failure or an error
    undefined_behaviour undefined;
    likeness likeness; // the worst, of a trial that passed
    uint64_t answer_hash;
    comparison state;
} trial_log;

typedef struct {
    const law *only;  // NULL for all that have
    unsigned with;    // these flags,
    unsigned without; // and not these
} law_choice;

// `traces` is NULL unless the function is a traced build.
void trial_run(const trial *attempt, law_choice choice, coverage *traces, trial_log *log);
