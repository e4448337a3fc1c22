// The bytes of a file or pipe as they are stored.
#include "partition/files/stored.h"

#include "udaf/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { PIPE_BUFFER_BYTES = 1 << 20, FOLLOW_PAUSE_MS = 10 };

// It lies in shared memory, so that the front process knows how far its forked ranks have read.
typedef struct kept_pipe {
    dev_t device;
    ino_t inode;
    int fd, copy;
    uint64_t taken, kept, room; // bytes: out of the pipe, in the copy, and allowed there
    bool has_ended;
} kept_pipe;

// A pipe gives its bytes once to the whole engine, however many tables name it.
static kept_pipe **pipe_slot(dev_t device, ino_t inode) {
    kept_pipe **pipes = (kept_pipe **)current_context->open_pipes.data;
    for (size_t i = 0; i < current_context->open_pipes.size / sizeof *pipes; i++)
        if (pipes[i]->device == device && pipes[i]->inode == inode)
            return &pipes[i];
    return NULL;
}

static void pipe_close(void *data) {
    kept_pipe *pipe = data;
    kept_pipe **slot = pipe_slot(pipe->device, pipe->inode);
    current_context->open_pipes.size -= sizeof *slot;
    memmove(slot, current_context->open_pipes.data + current_context->open_pipes.size,
            sizeof *slot);
    close(pipe->fd);
    close(pipe->copy);
    munmap(pipe, sizeof *pipe);
}

// Takes over `input->fd`.
static rf_status pipe_keep(stored_input *input, const struct stat *status, rf_error *error) {
    const reader_options *options = &input->options;
    int copy;
    RF_TRY(file_open_temporary(options->temp_folder, &copy, error));
    struct statvfs disk;
    kept_pipe *pipe = MAP_FAILED;
    if (fstatvfs(copy, &disk) == 0)
        pipe = mmap(NULL, sizeof *pipe, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (pipe == MAP_FAILED) {
        close(copy);
        return error_from_errno(error, "cannot keep a copy of %s", options->name);
    }
    *pipe = (kept_pipe){.device = status->st_dev, .inode = status->st_ino, .fd = input->fd};
    pipe->copy = copy;
    pipe->room = (uint64_t)disk.f_bavail * disk.f_frsize / 2; // spills and results need the rest
    fcntl(pipe->fd, F_SETPIPE_SZ, PIPE_BUFFER_BYTES);
    bytes_append(&current_context->open_pipes, &pipe, sizeof pipe);
    bool is_inherited = strcmp(options->path, "-") == 0 || has_prefix(options->path, "/dev/");
    arena_defer(is_inherited || !options->pipe_owner ? &current_context->arena
                                                     : options->pipe_owner,
                pipe_close, pipe);
    input->pipe = pipe;
    input->fd = -1;
    return RF_OK;
}

rf_status stored_open(stored_input *input, const reader_options *options, rf_error *error) {
    bool is_stdin = strcmp(options->path, "-") == 0;
    *input = (stored_input){.options = *options};
    input->fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                         : open(options->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (input->fd < 0 || fstat(input->fd, &status) != 0)
        return error_from_errno(error, "cannot open %s", options->name);
    // A script may have read some lines of a file before it passed the file on as stdin.
    if (S_ISREG(status.st_mode) && !(is_stdin && lseek(input->fd, 0, SEEK_CUR) > 0))
        return RF_OK;
    kept_pipe **known = pipe_slot(status.st_dev, status.st_ino);
    if (!known)
        return pipe_keep(input, &status, error);
    stored_close(input);
    input->pipe = *known;
    return RF_OK;
}

void stored_close(stored_input *input) {
    mapping_release(&input->mapping);
    if (input->fd >= 0)
        close(input->fd);
    input->fd = -1;
}

// Like read, but fails with EAGAIN if nothing comes in time.
static ssize_t pipe_take(stored_input *input, char *into, size_t size, int wait_ms) {
    kept_pipe *pipe = input->pipe;
    if (pipe->has_ended)
        return 0;
    int ready = poll(&(struct pollfd){.fd = pipe->fd, .events = POLLIN}, 1, wait_ms);
    if (ready == 0)
        errno = EAGAIN;
    ssize_t got = ready > 0 ? read(pipe->fd, into, size) : -1;
    pipe->has_ended = got == 0;
    if (got <= 0)
        return got;
    if (pipe->kept == pipe->taken && !input->options.is_last_reader) {
        if (pipe->kept + got <= pipe->room && fd_write_at(pipe->copy, into, got, pipe->kept))
            pipe->kept += got;
        else if (ftruncate(pipe->copy, 0) == 0) // a part is of no use, and most queries need none
            pipe->kept = 0;
    }
    pipe->taken += got;
    return got;
}

rf_status stored_read(stored_input *input, rf_bytes *out, size_t size, int wait_ms,
                      rf_error *error) {
    const kept_pipe *pipe = input->pipe;
    char *into = bytes_reserve(out, size);
    ssize_t got;
    if (!pipe) {
        got = pread(input->fd, into, size, (off_t)input->offset);
    } else if (input->offset < pipe->kept) {
        got = pread(pipe->copy, into, MIN(size, pipe->kept - input->offset), (off_t)input->offset);
    } else if (input->offset == pipe->taken) {
        got = pipe_take(input, into, size, wait_ms);
    } else {
        input->lacks_copy = true;
        error_set(error, "%s is a pipe that must be read again, and no copy of it could be kept",
                  input->options.name);
        return error_hint(
            error,
            "give a --temp-dir with room for it, or read it in one statement with a `schema`");
    }
    if (got < 0 && errno != EAGAIN && errno != EINTR)
        return error_from_errno(error, "cannot read %s", input->options.name);
    if (got > 0) {
        out->size += got;
        input->offset += got;
    } else if (!pipe && input->options.follows) {
        poll(NULL, 0, wait_ms == WAIT_FOR_EVER ? FOLLOW_PAUSE_MS : MIN(wait_ms, FOLLOW_PAUSE_MS));
    } else {
        input->has_ended = got == 0;
    }
    return RF_OK;
}
