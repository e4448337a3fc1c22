// What this folder's files share: the communicator, and how to wait on it.
#pragma once

#include "runtime/ranks/comm.h"

#include <mpi.h>

// Waits for MPI if it is still starting.
MPI_Comm link_communicator(rank_group *ranks);

// For a wait on another rank's work, which may be long: MPI's own would spin all the while. Data
// moves in blocking calls, once such a wait has shown that the other side is ready.
void link_wait_idly(MPI_Request *request, MPI_Status *status);

// Ends the job if `ranks->site` is set and another rank's differs.
void link_check_site(rank_group *ranks);
