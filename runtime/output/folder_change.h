// Puts a draft's files into a folder that others can see, all at once. For one process.
#pragma once

#include "partition/partition_names.h"
#include "runtime/output/folder_draft.h"

typedef struct {
    const char *name;                 // as the user spelt it
    const char *path;                 // absolute, with links followed
    const partition_choice *replaced; // NULL to add to all that is there
    bool needs_empty_folder;
} folder_change;

// Refuses to replace a file that Rankfold did not write. folder_change_apply checks it again.
MUST_CHECK rf_status folder_change_check(const folder_change *change, rf_error *error);
// The draft lies beside the folder. This waits for the queries that are reading the folder.
MUST_CHECK rf_status folder_change_apply(const folder_change *change, const folder_draft *draft,
                                         rf_error *error);
