// Picks the command, runs it on this process's ranks, and gives the exit status.
#pragma once

// `words` follow the program's name, and end with NULL.
int program_run(char *const *words);
