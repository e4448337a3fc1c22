// A file is known by its inode, so one that is renamed goes on where it was and is not read twice.
#include "runtime/stream/follower.h"

#include "partition/files/listed_file.h"
#include "partition/files/listing.h"
#include "partition/format.h"
#include "udaf/base/clock.h"
#include "udaf/base/context.h"
#include "udaf/base/files.h"
#include "udaf/base/memory.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

// A listing comes this often, unless it would take more than its share of the time.
static const double least_pause = 0.015, listing_share = 0.02;

static rf_status refuse_changed(const stream_file *known, const char *what, rf_error *error) {
    error_set(error, "%s was %s after line %" PRIu64 " of it had been read", known->file.name, what,
              known->lines);
    return error_hint(error, "a followed file may only grow; to rotate logs, follow their folder "
                             "and give each new file a new name");
}

// Whether the file at the path still starts with what was read. If so, `stored_size` bytes count
// as read from now on.
static bool is_unchanged(stream_file *known, const char *path, uint64_t stored_size) {
    table_file *file = &known->file;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    bool is_same = fd >= 0 && fstat(fd, &status) == 0 && status.st_ino == file->inode &&
                   (uint64_t)status.st_size >= stored_size &&
                   (file->size == 0 || file_fingerprint(fd, file->size) == file->fingerprint);
    if (is_same) {
        file->size = stored_size;
        file->fingerprint = file_fingerprint(fd, stored_size);
    }
    if (fd >= 0)
        close(fd);
    return is_same;
}

rf_status follower_note_read(stream_file *file, uint64_t stored_size, rf_error *error) {
    // One that has been renamed or deleted is still read through its open descriptor.
    if (is_unchanged(file, file->file.path, stored_size) || access(file->file.path, F_OK) != 0)
        return RF_OK;
    return refuse_changed(file, "truncated or replaced", error);
}

void stream_file_tell_unfinished(const stream_file *file) {
    notice("%s:%" PRIu64 ": this row never got its line end, and was left out", file->file.name,
           file->lines + 1);
}

void follower_tell_unfinished(const follower *self) {
    for (size_t i = 0; i < self->count; i++)
        if (self->files[i]->ends_inside_row)
            stream_file_tell_unfinished(self->files[i]);
}

static void forget(stream_file *file) {
    arena_release(&file->arena);
    memory_free(file);
}

void follower_release(follower *self) {
    for (size_t i = 0; i < self->count; i++)
        forget(self->files[i]);
    memory_free((void *)self->files);
}

// ---- Listings ----

typedef int (*file_order)(const void *, const void *);

static int by_inode(const void *a, const void *b) {
    uint64_t left = (*(stream_file *const *)a)->file.inode,
             right = (*(stream_file *const *)b)->file.inode;
    return COMPARE(left, right);
}

static int by_path(const void *a, const void *b) {
    return strcmp((*(stream_file *const *)a)->file.path, (*(stream_file *const *)b)->file.path);
}

// The files of the listing before.
typedef struct {
    stream_file **by_inode, **by_path;
    size_t count;
} known_files;

static stream_file **sorted_copy(const follower *self, file_order order, rf_arena *arena) {
    void *copy = arena_copy(arena, (void *)self->files, self->count * sizeof *self->files);
    qsort(copy, self->count, sizeof *self->files, order);
    return (stream_file **)copy;
}

static stream_file *find(stream_file **sorted, size_t count, const stream_file *wanted,
                         file_order order) {
    void *found = bsearch((const void *)&wanted, (void *)sorted, count, sizeof *sorted, order);
    return found ? *(stream_file **)found : NULL;
}

static void name_as(stream_file *known, const table_file *listed) {
    known->file.path = arena_string(&known->arena, listed->path);
    known->file.name = known->file.path + (listed->name - listed->path);
    known->file.fixed_length = listed->fixed_length;
}

static rf_status take_listed(follower *self, const known_files *before, const table_file *listed,
                             rf_error *error) {
    struct stat status;
    if (stat(listed->path, &status) != 0)
        return RF_OK; // it has gone since
    stream_file wanted = {.file = {.path = listed->path, .inode = status.st_ino}};
    stream_file *known = find(before->by_inode, before->count, &wanted, by_inode);
    stream_file *namesake = find(before->by_path, before->count, &wanted, by_path);
    if (namesake && namesake != known && namesake->offset > 0)
        return refuse_changed(namesake, "replaced", error);
    if (known && known->last_listing == self->listings)
        return RF_OK; // a second link to it
    uint64_t size = (uint64_t)status.st_size;
    int64_t modified_ns = status.st_mtim.tv_sec * INT64_C(1000000000) + status.st_mtim.tv_nsec;
    bool is_touched =
        !known || size != known->listed_size || modified_ns != known->file.modified_ns;
    if (known && is_touched && !is_unchanged(known, listed->path, known->file.size)) {
        if (known == namesake)
            return refuse_changed(known, size < known->file.size ? "truncated" : "rewritten",
                                  error);
        known = NULL; // a new file has been given the inode of a deleted one
    }
    if (!known) {
        known = NEW(stream_file);
        known->file.inode = status.st_ino;
    }
    if (known != namesake)
        name_as(known, listed);
    known->has_grown |= is_touched;
    known->listed_size = size;
    known->file.modified_ns = modified_ns;
    known->last_listing = self->listings;
    self->files[self->count++] = known;
    return RF_OK;
}

static rf_status list_again(follower *self, const plan_stream *stream, stream_file *in_use,
                            rf_arena *arena, rf_error *error) {
    table_spec spec = stream->files;
    spec.may_be_empty = true;
    file_list listed;
    RF_TRY(list_files(arena, &spec, &listed, error));
    known_files before = {sorted_copy(self, by_inode, arena), sorted_copy(self, by_path, arena),
                          self->count};
    self->files = (stream_file **)memory_resize((void *)self->files,
                                                (listed.count + 1) * sizeof *self->files);
    self->count = self->next = 0;
    self->listings++;
    rf_status status = RF_OK;
    for (size_t i = 0; i < listed.count && status == RF_OK; i++)
        status = take_listed(self, &before, &listed.files[i], error);
    for (size_t i = 0; i < before.count; i++) {
        stream_file *file = before.by_inode[i];
        if (file->last_listing == self->listings)
            continue;
        if (file == in_use) {
            // Its open descriptor may hold rows that were written just before it went.
            file->has_grown = file->last_listing + 1 == self->listings;
            self->files[self->count++] = file;
            continue;
        }
        if (file->ends_inside_row && status == RF_OK)
            stream_file_tell_unfinished(file);
        forget(file);
    }
    return status;
}

static rf_status find_grown(follower *self, const plan_stream *stream, stream_file **grown,
                            rf_error *error) {
    for (; !*grown && self->next < self->count; self->next++) {
        stream_file *file = self->files[self->next];
        if (file->has_grown && !file->file.shape)
            RF_TRY(stream->source->format->admit_file(stream->source, &stream->files, &file->arena,
                                                      &file->file, error));
        file->has_grown &= file->file.shape != NULL;
        *grown = file->has_grown ? file : NULL;
    }
    return RF_OK;
}

rf_status follower_next(follower *self, const plan_stream *stream, double seconds,
                        stream_file *in_use, stream_file **grown, rf_error *error) {
    *grown = NULL;
    RF_TRY(find_grown(self, stream, grown, error));
    if (*grown)
        return RF_OK;
    // After Ctrl-C there is no later listing to wait for.
    double pause = current_context->is_interrupted ? 0 : self->next_listing - clock_seconds();
    if (pause > 0)
        poll(NULL, 0, (int)ceil(1000 * MIN(pause, seconds)));
    if (pause > seconds)
        return RF_OK;
    rf_arena arena = {0};
    double start = clock_cpu_seconds();
    rf_status status = list_again(self, stream, in_use, &arena, error);
    self->next_listing =
        clock_seconds() + MAX(least_pause, (clock_cpu_seconds() - start) / listing_share);
    arena_release(&arena);
    return status == RF_OK ? find_grown(self, stream, grown, error) : status;
}

// With its folder's links and dots resolved, if that exists.
static const char *full_path(rf_arena *arena, const char *path) {
    char resolved[PATH_MAX];
    if (realpath(path, resolved))
        return arena_string(arena, resolved);
    if (!realpath(dirname(arena_string(arena, path)), resolved))
        return path;
    return path_join(arena, resolved, basename(arena_string(arena, path)));
}

bool stream_follows_path(const plan_stream *stream, const char *path) {
    if (!stream || !stream->follows)
        return false;
    rf_arena arena = {0};
    path = full_path(&arena, path);
    bool is_listed = false, is_hidden = strchr("._", *basename(arena_string(&arena, path)));
    for (size_t i = 0; i < stream->files.path_count; i++) {
        const char *pattern = path_join(&arena, stream->files.base_folder, stream->files.paths[i]);
        is_listed |= fnmatch(full_path(&arena, pattern), path, FNM_PATHNAME | FNM_LEADING_DIR) == 0;
    }
    arena_release(&arena);
    return is_listed && !is_hidden;
}
