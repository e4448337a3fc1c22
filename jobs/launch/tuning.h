// Open MPI settings that we choose before MPI starts.
#pragma once

// For a job that we launch on this host alone. Sets them in this process's environment, except
// those that the user has set there or in
// ~/.openmpi/mca-params.conf. MPI's files will go under `folder`.
void tune_for_one_host(const char *folder);

// For a launcher that offers only PMIx, such as prterun.
void tune_for_plain_pmix(void);
