#include "udaf/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

rf_status file_read(const char *path, rf_bytes *contents, rf_error *error) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_from_errno(error, "cannot open '%s'", path);
    ssize_t got;
    while ((got = read(fd, bytes_reserve(contents, 64 * KIB), 64 * KIB)) > 0 ||
           (got < 0 && errno == EINTR))
        contents->size += (size_t)MAX(got, 0);
    rf_status status = got < 0 ? error_from_errno(error, "cannot read '%s'", path) : RF_OK;
    close(fd);
    return status;
}

rf_status file_replace(const char *path, rf_text contents, unsigned mode, rf_error *error) {
    rf_bytes draft = {0};
    bytes_printf(&draft, "%s.XXXXXX", path);
    int fd = mkostemp(draft.data, O_CLOEXEC);
    bool written = fd >= 0 && fd_write(fd, contents.data, contents.length) && fchmod(fd, mode) == 0;
    written = fd >= 0 && close(fd) == 0 && written && rename(draft.data, path) == 0;
    rf_status status = written ? RF_OK : error_from_errno(error, "cannot write '%s'", path);
    if (!written && fd >= 0)
        unlink(draft.data);
    bytes_release(&draft);
    return status;
}

// Counts one read or write towards `done`; false if it failed for good.
static bool advance(ssize_t moved, size_t *done) {
    if (moved == 0)
        errno = EIO;
    *done += (size_t)MAX(moved, 0);
    return moved > 0 || errno == EINTR;
}

bool fd_write(int fd, const void *data, size_t size) {
    for (size_t done = 0; done < size;)
        if (!advance(write(fd, (const char *)data + done, size - done), &done))
            return false;
    return true;
}

bool fd_write_at(int fd, const void *data, size_t size, uint64_t offset) {
    for (size_t done = 0; done < size;)
        if (!advance(pwrite(fd, (const char *)data + done, size - done, (off_t)(offset + done)),
                     &done))
            return false;
    return true;
}

bool fd_read_at(int fd, void *data, size_t size, uint64_t offset) {
    for (size_t done = 0; done < size;)
        if (!advance(pread(fd, (char *)data + done, size - done, (off_t)(offset + done)), &done))
            return false;
    return true;
}

// Not O_TMPFILE, which NFS and Lustre lack.
rf_status file_open_temporary(const char *folder, int *fd, rf_error *error) {
    rf_bytes path = {0};
    bytes_printf(&path, "%s/rankfold-XXXXXX", folder);
    *fd = mkostemp(path.data, O_CLOEXEC);
    if (*fd < 0) {
        error_from_errno(error, "cannot make a temporary file in '%s'", folder);
        error_hint(error, "give a writable folder with --temp-dir");
    } else {
        unlink(path.data);
    }
    bytes_release(&path);
    return *fd < 0 ? RF_FAILED : RF_OK;
}

rf_status folder_make(const char *path, unsigned mode, rf_error *error) {
    rf_bytes partial = {0};
    rf_status status = RF_OK;
    for (const char *c = path; *c && status == RF_OK; c++) {
        bytes_append_char(&partial, *c);
        if ((c[1] == '/' || !c[1]) && mkdir(bytes_string(&partial), mode) != 0 && errno != EEXIST)
            status = error_from_errno(error, "cannot make the folder '%s'", partial.data);
    }
    bytes_release(&partial);
    return status;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    (void)remove(path);
    return 0;
}

void folder_remove(const char *path) {
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

const char *path_join(rf_arena *arena, const char *folder, const char *path) {
    if (!folder || !*folder || path[0] == '/')
        return path;
    return arena_printf(arena, "%s%s%s", folder, path_has_suffix(folder, "/") ? "" : "/", path);
}

const char *path_as_typed(rf_arena *arena, const char *folder, const char *path) {
    if (has_prefix(path, "~/"))
        return path_join(arena, getenv("HOME"), path + strlen("~/"));
    if (has_prefix(path, "file:///"))
        return path + strlen("file://");
    if (has_prefix(path, "file:/") && !has_prefix(path, "file://"))
        return path + strlen("file:");
    return path_is_url(path) ? path : path_join(arena, folder, path);
}

bool path_is_url(const char *path) {
    size_t scheme = strspn(path, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789");
    return scheme > 1 && has_prefix(path + scheme, ":/");
}

bool path_has_suffix(const char *path, const char *suffix) {
    size_t length = strlen(path), suffix_length = strlen(suffix);
    return length >= suffix_length && strcasecmp(path + length - suffix_length, suffix) == 0;
}

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

const char *home_folder(rf_arena *arena, home_kind kind) {
    bool is_cache = kind == HOME_CACHE;
    const char *own = variable("RANKFOLD_HOME");
    if (own)
        return is_cache ? path_join(arena, own, "cache") : own;
    const char *xdg = variable(is_cache ? "XDG_CACHE_HOME" : "XDG_DATA_HOME");
    if (xdg)
        return path_join(arena, xdg, "rankfold");
    const char *home = variable("HOME");
    const struct passwd *user = home ? NULL : getpwuid(getuid());
    // A user without a home gets a path under which not even root can make anything.
    return path_join(arena,
                     home   ? home
                     : user ? user->pw_dir
                            : "/dev/null",
                     is_cache ? ".cache/rankfold" : ".local/share/rankfold");
}
