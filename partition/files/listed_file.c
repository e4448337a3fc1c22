// A table's files as this host sees them.
#include "partition/files/listed_file.h"

#include "udaf/base/files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <xxhash.h>

#define NANOS_PER_SECOND INT64_C(1000000000)

size_t file_read_ends(int fd, uint64_t size, char ends[2 * END_BYTES]) {
    if (size <= 2 * (size_t)END_BYTES)
        return fd_read_at(fd, ends, size, 0) ? size : 0;
    bool is_read = fd_read_at(fd, ends, END_BYTES, 0) &&
                   fd_read_at(fd, ends + END_BYTES, END_BYTES, size - END_BYTES);
    return is_read ? 2 * END_BYTES : 0;
}

uint64_t file_fingerprint(int fd, uint64_t size) {
    char ends[2 * END_BYTES];
    size_t length = file_read_ends(fd, size, ends);
    return length ? XXH3_64bits(ends, length) : 0;
}

static rf_status blame_host(rf_error *error) {
    struct utsname host;
    uname(&host);
    error_prefix(error, "on host %s: ", host.nodename);
    return error_hint(error, "every host must see the same files, and they may only be appended to "
                             "while the job runs; `cp -p` makes a copy that counts as the same");
}

rf_status listed_file_open(input_table *source, const table_file *file, const char *temp_folder,
                           file_reader **reader, rf_error *error) {
    reader_options options = {.name = file->name,
                              .path = file->path,
                              .encoding = source->encoding,
                              .temp_folder = temp_folder,
                              .pipe_owner = &source->arena};
    return reader_open(&options, reader, error) == RF_OK ? RF_OK : blame_host(error);
}

// Some ways of copying keep only whole seconds.
static bool is_copied_time(struct timespec time, int64_t listed_ns) {
    int64_t listed_part = listed_ns % NANOS_PER_SECOND;
    return time.tv_sec == listed_ns / NANOS_PER_SECOND &&
           (time.tv_nsec == listed_part || time.tv_nsec == 0 || listed_part == 0);
}

static bool has_listed_ends(const table_file *file) {
    int fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    uint64_t fingerprint = file_fingerprint(fd, file->size);
    close(fd);
    return fingerprint == file->fingerprint;
}

rf_status listed_file_verify(const table_file *file, rf_error *error) {
    if (file->is_pipe)
        return RF_OK;
    struct stat now;
    if (stat(file->path, &now) != 0) {
        error_from_errno(error, "%s went away while it was read", file->name);
        return blame_host(error);
    }
    uint64_t size = (uint64_t)now.st_size;
    bool is_same_inode = now.st_ino == file->inode;
    bool is_same_time = is_copied_time(now.st_mtim, file->modified_ns);
    if (is_same_inode && is_same_time && size == file->size)
        return RF_OK;
    bool may_be_same = size == file->size ? is_same_time || size <= 2 * END_BYTES
                                          : is_same_inode && size > file->size;
    if (may_be_same && has_listed_ends(file))
        return RF_OK;
    if (is_same_inode && size < file->size)
        error_set(error, "%s shrank from %" PRIu64 " to %" PRIu64 " bytes during the job",
                  file->name, file->size, size);
    else
        error_set(error,
                  "%s was changed or replaced during the job, or differs from the first "
                  "host's: it has %" PRIu64 " bytes, and was listed with %" PRIu64 "%s",
                  file->name, size, file->size, is_same_time ? "" : " and another time");
    return blame_host(error);
}
