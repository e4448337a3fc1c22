// mpirun drops its ranks' output without a word when it cannot write it. So a submitted job runs
// as `rankfold supervise mpirun ...`, where mpirun has only a pipe to write to.
#pragma once

#define SUPERVISE_COMMAND "supervise"

// Runs the command, passes signals on to it and copies its output to stdout. Returns its exit
// status, or 1 with a message if any of the output could not be written.
int supervise_launcher(char *const *command);
