// Finds out whether mpirun, srun or the like started this process as a rank, and joins the others.
#pragma once

#include "runtime/ranks/comm.h"

#define ALONE_ADVICE "to run rankfold as a job of its own inside a launcher's, set RANKFOLD_ALONE=1"

// A launcher's variables also reach processes that are not its ranks, such as a command that an
// MPI program runs. There this takes them out of the environment, so the rest finds no launcher.
void launcher_forget_if_foreign(void);

bool world_is_launched(void);
// Such a launcher gives its tasks a terminal wherever its own output goes.
bool launcher_carries_output(void);
// By the launcher's word, without MPI; 0 without a launcher.
int launcher_rank(void);

// Starts MPI if the launcher may have started several ranks. It fails if MPI sees other ranks than
// the launcher does, and even then `ranks` tells which one should say so.
MUST_CHECK rf_status launcher_join(rank_group *ranks, rf_error *error);
