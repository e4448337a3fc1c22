// Joins the other ranks that a launcher started.
#pragma once

#include "runtime/ranks/comm.h"

// Starts MPI if the launcher may have started several ranks. It fails if MPI sees other ranks than
// the launcher does, and even then `ranks` tells which one should say so.
MUST_CHECK rf_status join_launched_ranks(rank_group *ranks, rf_error *error);
