#include "udaf/base/clock.h"

#include <time.h>

static struct timespec now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time;
}

static double in_seconds(struct timespec time) {
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

double clock_seconds(void) { return in_seconds(now(CLOCK_MONOTONIC)); }

double clock_cpu_seconds(void) { return in_seconds(now(CLOCK_THREAD_CPUTIME_ID)); }

int64_t clock_timestamp(void) {
    struct timespec time = now(CLOCK_REALTIME);
    return (int64_t)time.tv_sec * 1000000 + time.tv_nsec / 1000;
}
