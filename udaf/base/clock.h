// Clocks.
#pragma once

#include <stdint.h>

double clock_seconds(void);     // monotonic
double clock_cpu_seconds(void); // of this thread
int64_t clock_timestamp(void);  // microseconds since 1970, UTC
