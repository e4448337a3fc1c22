// A hidden folder in which the ranks write files that do not count yet. One process owns it. If
// that is killed, the next draft in the same place removes it.
#pragma once

#include "udaf/base/arena.h"
#include "udaf/base/error.h"

// Zeroed, there is none.
typedef struct {
    const char *path;
    const char *files; // a folder in it, for what is to be kept
    int lock;
} folder_draft;

// It makes `parent` as needed.
MUST_CHECK rf_status folder_draft_open(rf_arena *arena, const char *parent, folder_draft *draft,
                                       rf_error *error);
// Fails if it was taken for a dead job's, as it may be where locks do not reach across hosts.
MUST_CHECK rf_status folder_draft_check(const folder_draft *draft, rf_error *error);
// Swaps a folder of the draft with one outside it. Returns false with errno set.
MUST_CHECK bool folder_draft_swap(const folder_draft *draft, const char *inner, const char *outer);
void folder_draft_close(folder_draft *draft);
