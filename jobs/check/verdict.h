// Words what the checker found. A pass claims what was tried, and no more.
#pragma once

#include "jobs/check/source.h"
#include "udaf/check/search.h"

typedef struct {
    trial rows;
    trial_log log;
    const sample_call *call; // NULL until there is a failure
    bool is_traced;
} failure;

// Rows that are too many to show are saved in a new folder under `temp_folder`, if that is given.
void verdict_of_failure(rf_arena *arena, const char *title, const failure *found,
                        const char *temp_folder, rf_bytes *report);
void verdict_of_refusal(const char *title, const char *reason, const char *message,
                        rf_bytes *report);
void verdict_of_success(rf_arena *arena, const char *title, const search *state, rf_bytes *report);
void verdict_lines(const line_report *lines, rf_bytes *report);
// Says whether the trial passed.
bool verdict_of_replay(rf_arena *arena, const char *title, const failure *tried, rf_bytes *report);
