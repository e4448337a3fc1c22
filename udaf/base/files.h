// File chores that several modules need.
#pragma once

#include "udaf/base/arena.h"
#include "udaf/base/bytes.h"
#include "udaf/base/error.h"

// Appends the whole file to `contents`.
MUST_CHECK rf_status file_read(const char *path, rf_bytes *contents, rf_error *error);
// The file appears whole or not at all.
MUST_CHECK rf_status file_replace(const char *path, rf_text contents, unsigned mode,
                                  rf_error *error);

// These three return false with errno set. Reading past the end of the file is EIO.
MUST_CHECK bool fd_write(int fd, const void *data, size_t size);
MUST_CHECK bool fd_write_at(int fd, const void *data, size_t size, uint64_t offset);
MUST_CHECK bool fd_read_at(int fd, void *data, size_t size, uint64_t offset);

// A file without a name, so that no kind of exit leaves it behind.
MUST_CHECK rf_status file_open_temporary(const char *folder, int *fd, rf_error *error);

// Makes the folder and its parents.
MUST_CHECK rf_status folder_make(const char *path, unsigned mode, rf_error *error);
// Removes a folder of our own making with all in it, following no link.
void folder_remove(const char *path);

// `path` itself if it is absolute or `folder` is NULL.
const char *path_join(rf_arena *arena, const char *folder, const char *path);
// The same for a path of the user's, which may start with ~/ or file:. A URL stays as it is.
const char *path_as_typed(rf_arena *arena, const char *folder, const char *path);
bool path_is_url(const char *path);                         // as s3a://bucket and hdfs:/data are
bool path_has_suffix(const char *path, const char *suffix); // in any letter case

typedef enum { HOME_DATA, HOME_CACHE } home_kind;
// Under $RANKFOLD_HOME, or else in the XDG folders. It may not exist yet.
const char *home_folder(rf_arena *arena, home_kind kind);
