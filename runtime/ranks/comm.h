// The ranks of a job. This folder alone calls MPI. With one rank nothing here needs it, and with
// more, MPI may still be starting: the first call that communicates waits for it.
#pragma once

#include "udaf/base/bytes.h"
#include "udaf/base/error.h"

typedef struct {
    int rank, size;
    struct comm_link *link;
    const char *site; // of the collective under way, where such calls are checked
} rank_group;

static inline bool comm_is_root(const rank_group *ranks) { return ranks->rank == 0; }

// If any rank's status is not RF_OK, all return the status and error of the lowest such rank.
COLLECTIVE MUST_CHECK rf_status comm_agree(rank_group *ranks, rf_status status, rf_error *error);

typedef enum { COMBINE_SUM, COMBINE_MIN, COMBINE_MAX, COMBINE_OR } comm_combine;
// Every rank gets the combined values, in place.
COLLECTIVE void comm_all_combine(rank_group *ranks, comm_combine how, uint64_t *values,
                                 size_t count);
// The sum over the ranks before this one.
COLLECTIVE uint64_t comm_sum_before(rank_group *ranks, uint64_t value);

// All sizes below may exceed 2 GiB. None of these calls is a barrier.

// Replaces the other ranks' bytes with those of rank `from`.
COLLECTIVE void comm_broadcast(rank_group *ranks, int from, rf_bytes *bytes);
// The root calls `produce`, and every rank gets its bytes, unless `fact` is NULL, or its error.
typedef rf_status (*fact_producer)(void *context, rf_bytes *fact, rf_error *error);
COLLECTIVE MUST_CHECK rf_status comm_share(rank_group *ranks, fact_producer produce, void *context,
                                           rf_bytes *fact, rf_error *error);

// earlier = earlier, then later.
typedef void (*bytes_folder)(void *context, rf_bytes *earlier, rf_text later);
// Folds all ranks' bytes into the root's, in rank order, up a binomial tree. The other ranks are
// left with a part of the work. A NULL `fold` appends.
COLLECTIVE void comm_fold(rank_group *ranks, rf_bytes *bytes, bytes_folder fold, void *context);

// Appends every rank's bytes to `all` in rank order, on the root or on all ranks.
COLLECTIVE void comm_gather(rank_group *ranks, rf_text mine, rf_bytes *all);
COLLECTIVE void comm_all_gather(rank_group *ranks, rf_text mine, rf_bytes *all);

enum { COMM_ANY_RANK = -1 };
// Messages between two ranks arrive in the order sent, for each tag.
void comm_send(rank_group *ranks, int to, int tag, rf_text message);
// Replaces `message` and returns the sender. A long wait sleeps rather than spins.
int comm_receive(rank_group *ranks, int from, int tag, rf_bytes *message);
bool comm_has_message(rank_group *ranks, int from, int tag);

// Folds two frames of one size: later = earlier, then later. It may not communicate or fail, so
// a frame carries its own status.
typedef void (*frame_combiner)(void *context, const void *earlier, void *later);
// MPI's reduce with a user-defined MPI_Op, which keeps rank order unless it `commutes`. Only the
// root needs a `result`. `size` is a multiple of 8. The ranks have just agreed on it, so none waits
// long here.
COLLECTIVE void comm_reduce(rank_group *ranks, const void *frame, void *result, size_t size,
                            bool commutes, frame_combiner combine, void *context);
// MPI_Reduce with MPI_SUM, the yardstick for comm_reduce. The root's values get the sums.
COLLECTIVE void comm_sum_doubles(rank_group *ranks, double *values, size_t count);

// Such as "Open MPI v4.1.4". It does not start MPI.
const char *comm_library_name(void);

// The sanitizer build checks, at each collective, that all ranks have come from the same line.
#if defined(RANKFOLD_CHECK_COLLECTIVES) && !defined(DEFINES_COLLECTIVES)
static inline rank_group comm_at(const rank_group *ranks, const char *site) {
    return (rank_group){ranks->rank, ranks->size, ranks->link, site};
}
#define QUOTED(line) #line
#define SITE(line) __FILE__ ":" QUOTED(line)
#define CHECKED(call, ranks, ...) call((rank_group[]){comm_at(ranks, SITE(__LINE__))}, __VA_ARGS__)
#define comm_agree(...) CHECKED(comm_agree, __VA_ARGS__)
#define comm_all_combine(...) CHECKED(comm_all_combine, __VA_ARGS__)
#define comm_sum_before(...) CHECKED(comm_sum_before, __VA_ARGS__)
#define comm_broadcast(...) CHECKED(comm_broadcast, __VA_ARGS__)
#define comm_share(...) CHECKED(comm_share, __VA_ARGS__)
#define comm_gather(...) CHECKED(comm_gather, __VA_ARGS__)
#define comm_all_gather(...) CHECKED(comm_all_gather, __VA_ARGS__)
#define comm_fold(...) CHECKED(comm_fold, __VA_ARGS__)
#define comm_reduce(...) CHECKED(comm_reduce, __VA_ARGS__)
#define comm_sum_doubles(...) CHECKED(comm_sum_doubles, __VA_ARGS__)
#endif
