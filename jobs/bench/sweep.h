// What `rankfold bench merge` is asked to measure, and what it measured.
#pragma once

#include "jobs/sql/script.h"
#include "udaf/base/arena.h"

typedef enum {
    METHOD_REDUCE,
    METHOD_EXCHANGE,
    METHOD_GATHER,   // a baseline: all buffers go to the root, which merges them
    METHOD_MPI_SUM,  // a baseline: MPI's own sum over as many bytes
    METHOD_ORDERED,  // a baseline: the reduce as a blocking MPI_Reduce that keeps rank order
    METHOD_DIRECT,   // a baseline: the exchange without relays
    METHOD_PAIRWISE, // a baseline: the same with one partner at a time
    METHOD_COUNT,
} merge_method;

extern const char *const method_names[METHOD_COUNT];

// From the best on.
typedef enum {
    RESULT_EXACT,
    RESULT_ROUNDED,
    RESULT_APPROXIMATE,
    RESULT_UNCHECKED,
    RESULT_WRONG
} result_check;

extern const char *const check_names[RESULT_WRONG + 1];

// CPU times count the slowest rank, or the longest chain of merges, so they mean the same when
// ranks share cores.
typedef enum {
    TIME_TOTAL,     // wall time, from when all ranks have their buffers until all have finished
    TIME_SERIALIZE, // CPU
    TIME_SEND,      // the total less the critical path: moving bytes, and waiting
    TIME_MERGE,     // CPU
    TIME_EVALUATE,  // CPU
    TIME_CRITICAL,  // the three CPU times together
    TIME_COUNT,
} measured_time;

typedef struct {
    double seconds[TIME_COUNT];
    uint64_t groups, rows;
    uint64_t buffer_bytes; // serialized, on the rank that has most
    uint64_t bytes_moved, messages, merge_calls, tree_depth;
    result_check check;
    bool fell_back;      // the reduce did not fit in memory, so the exchange ran
    bool oversubscribed; // more ranks than cores
} measurement;

typedef struct {
    int *values;
    size_t count;
} number_list;

typedef struct {
    const char *subject; // the call, or the job's path
    sql_script query;
    bool is_job; // its own rows and groups stand in for the one entry of each list
    number_list ranks, groups, rows;
    bool is_weak; // `rows` are for each rank
    bool uses[METHOD_COUNT];
    int warmups, repeats, seed;
    const char *algorithm;
    bool forces_algorithm; // which only the blocking MPI_Reduce obeys
    const char *machine;   // the hardware and the MPI library, in a line
    measurement *results;
} sweep;

// A shape is a pair from `groups` and `rows`.
static inline size_t sweep_shape_count(const sweep *plan) {
    return plan->groups.count * plan->rows.count;
}

static inline size_t sweep_result_count(const sweep *plan) {
    return sweep_shape_count(plan) * plan->ranks.count * METHOD_COUNT * (size_t)plan->repeats;
}

// The first of the repetitions.
static inline measurement *sweep_results(const sweep *plan, size_t shape, size_t ranks_index,
                                         merge_method method) {
    return plan->results + ((shape * plan->ranks.count + ranks_index) * METHOD_COUNT + method) *
                               (size_t)plan->repeats;
}

typedef struct {
    double least, median, most;
} spread;

spread sweep_spread(const sweep *plan, const measurement *repetitions, measured_time which);
// Such as "1000 groups, 1000000 rows a rank".
const char *sweep_shape_name(rf_arena *arena, const sweep *plan, size_t shape);
