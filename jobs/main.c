// The rankfold program.
#include "jobs/program.h"

int main(int argc, char **argv) { return program_run(argv + (argc > 0)); }
