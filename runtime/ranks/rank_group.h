// Makes and frees rank groups. Each owns its communicator, so any number can live in one process,
// beside the caller's own use of MPI.
#pragma once

#include "runtime/ranks/comm.h"

static inline rank_group rank_group_alone(void) { return (rank_group){.rank = 0, .size = 1}; }

// What MPI_Comm_c2f gives, so that a communicator can pass through code without mpi.h.
typedef int communicator_handle;

// The ranks of a communicator, on a duplicate of it. MPI must be running.
COLLECTIVE MUST_CHECK rf_status rank_group_from_communicator(communicator_handle handle,
                                                             rank_group *ranks, rf_error *error);

// For a rank on one host that knows its place before MPI runs, and starts work at once. The first
// call that communicates asks `connect` for a group with the same rank and size, and takes it over.
rank_group rank_group_connect_later(int rank, int size, rank_group (*connect)(void *context),
                                    void *context);

// The first `count` ranks as a group of their own, whose size is 0 on the ranks left out.
COLLECTIVE rank_group rank_group_first(rank_group *ranks, int count);

COLLECTIVE void rank_group_release(rank_group *ranks);

COLLECTIVE int rank_group_count_on_host(rank_group *ranks);
