// Runs a plugin's code in a process of its own, so that a crash or a hang is only a finding.
#pragma once

#include "udaf/base/arena.h"
#include "udaf/base/error.h"

// The work tells of itself here, in shared memory.
typedef struct {
    uint64_t round;       // it counts up, and each round may take
    double round_seconds; // this much CPU time
    const uint64_t *steps;
} watchdog;

typedef struct {
    enum { WORK_FINISHED, WORK_CRASHED, WORK_TOO_SLOW, WORK_STUCK } how; // stuck: no more steps
    int signal_number; // of a crash; 0 if the process exited
    double seconds;    // of CPU time
} work_end;

// Zeroed, and shared with the processes forked from now on. NULL if the system refuses.
void *shared_memory(rf_arena *owner, size_t size);

MUST_CHECK rf_status isolate(void (*work)(void *), void *context, const volatile watchdog *watch,
                             work_end *end, rf_error *error);
