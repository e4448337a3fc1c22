// Tells the user how far a long scan is: a bar on a terminal, and elsewhere a line now and then.
#pragma once

#include "udaf/base/bytes.h"

typedef struct {
    bool is_terminal, is_drawn;
    double start, next_report;
    uint64_t total; // bytes; 0 if not known
} progress_meter;

progress_meter progress_begin(bool is_terminal, uint64_t total, double now);
// Tells the engine's listener if a report is due.
void progress_update(progress_meter *meter, uint64_t done, double now);
// Erases the bar.
void progress_end(progress_meter *meter);
