// Puts a draft's files into a folder that others can see, all at once. For one process.
#pragma once

#include "partition/partition_names.h"
#include "runtime/output/folder_draft.h"

typedef struct {
    const char *name;                 // as the user spelt it
    const char *path;                 // absolute, with links followed
    const partition_choice *replaced; // NULL to add to all that is there
    bool needs_empty_folder;
    // If the new rows came from the folder's own: only files that were in `seen` may be replaced.
    bool was_read;
    name_index seen;
} folder_change;

// Refuses to replace a file that Rankfold did not write. folder_change_apply checks it again.
// It fills `seen`, in the arena.
MUST_CHECK rf_status folder_change_check(folder_change *change, rf_arena *arena, rf_error *error);
// The draft lies beside the folder. This waits for the queries that are reading the folder.
MUST_CHECK rf_status folder_change_apply(const folder_change *change, const folder_draft *draft,
                                         rf_error *error);
