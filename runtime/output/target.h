// What an output path names, and whether it may be written.
#pragma once

#include "partition/plain_part.h"
#include "runtime/output/writer.h"

#define PARQUET_PART_FILE PART_FILE ".parquet"
#define DRAFT_PREFIX ".rankfold-"

typedef enum {
    TARGET_STDOUT,
    TARGET_STREAM,     // a pipe, a device or an open descriptor: written in place
    TARGET_FILE,       // replaced whole
    TARGET_FOLDER,     // one that is empty or holds an earlier result, whose part file is replaced
    TARGET_NEW_FOLDER, // made whole
} target_kind;

typedef struct {
    target_kind kind;
    const char *path;   // with links followed; for TARGET_FOLDER, that of the part file
    const char *parent; // where drafts go
    int mode;           // of the file being replaced, or -1
    const char *part;   // the name of a folder's part file
} output_target;

MUST_CHECK rf_status target_find(const output_settings *settings, rf_arena *arena,
                                 output_target *target, rf_error *error);

// For resolved settings.
part_layout output_part_layout(const output_settings *settings);

// The same for every spelling of the path, even if no file is there yet.
const char *target_resolve(rf_arena *arena, const char *path);
// The same for a path that may end in a dot or a slash.
const char *target_resolve_folder(rf_arena *arena, const char *path);
// For resolved paths. A folder is within itself.
bool path_is_within(const char *path, const char *folder);
bool target_is_stdout(const char *path); // takes NULL
bool target_is_descriptor(const char *path);
