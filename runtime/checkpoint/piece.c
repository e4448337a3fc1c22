// The format of a piece: chunks, each behind its size and hash; the label; and a trailer.
#include "runtime/checkpoint/piece.h"

#include "udaf/base/drafts.h"
#include "udaf/base/files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#define PIECE_MAGIC UINT64_C(0x6563656970667200) // "\0rfpiece"; it also shows the byte order
enum { PIECE_VERSION = 1 };

typedef struct {
    uint64_t size, hash;
} chunk_header;

typedef struct {
    uint64_t chunk_bytes, label_hash;
    uint64_t version, magic;
} piece_trailer;

static rf_status fail_to_write(const char *path, rf_error *error) {
    error_from_errno(error, "cannot write the checkpoint %s", path);
    return error_hint(error, "the --checkpoint folder must have room, and be shared by all hosts");
}

rf_status piece_begin(piece_writer *writer, const char *folder, rf_error *error) {
    *writer = (piece_writer){.fd = -1, .error = error};
    uint64_t name;
    if (getentropy(&name, sizeof name) != 0)
        return fail_to_write(folder, error);
    bytes_printf(&writer->path, "%s/%016" PRIx64 PIECE_SUFFIX, folder, name);
    bytes_printf(&writer->draft_path, "%s/%016" PRIx64 PIECE_DRAFT_SUFFIX, folder, name);
    const char *draft = bytes_string(&writer->draft_path);
    draft_track(draft);
    writer->fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return writer->fd >= 0 ? RF_OK : fail_to_write(draft, error);
}

rf_status piece_add_chunk(void *context, rf_text chunk) {
    piece_writer *writer = context;
    // Seeded with its place, so that a chunk cannot stand in for another.
    chunk_header header = {chunk.length,
                           XXH3_64bits_withSeed(chunk.data, chunk.length, writer->size)};
    if (!fd_write(writer->fd, &header, sizeof header) ||
        !fd_write(writer->fd, chunk.data, chunk.length))
        return fail_to_write(writer->draft_path.data, writer->error);
    writer->size += sizeof header + chunk.length;
    return RF_OK;
}

static bool write_label(int fd, uint64_t chunk_bytes, const piece_label *label) {
    size_t size = label_size(label);
    piece_trailer trailer = {chunk_bytes, XXH3_64bits_withSeed(label, size, chunk_bytes),
                             PIECE_VERSION, PIECE_MAGIC};
    rf_bytes ending = {0};
    bytes_append(&ending, label, size);
    bytes_append(&ending, &trailer, sizeof trailer);
    bool is_written = fd_write_at(fd, ending.data, ending.size, chunk_bytes);
    bytes_release(&ending);
    return is_written;
}

// There is no fsync: a piece that a power cut damages fails its checksums and is made again.
rf_status piece_end(piece_writer *writer, rf_status status, const piece_label *label,
                    rf_arena *arena, const char **path) {
    const char *draft = bytes_string(&writer->draft_path), *name = bytes_string(&writer->path);
    bool is_whole = status == RF_OK && write_label(writer->fd, writer->size, label);
    is_whole = writer->fd >= 0 && close(writer->fd) == 0 && is_whole && rename(draft, name) == 0;
    if (!is_whole && status == RF_OK)
        status = fail_to_write(draft, writer->error);
    if (!is_whole && writer->fd >= 0)
        unlink(draft);
    draft_forget(draft);
    if (path)
        *path = arena_string(arena, name);
    bytes_release(&writer->path);
    bytes_release(&writer->draft_path);
    return status;
}

static bool read_trailer(int fd, piece_trailer *trailer, uint64_t *label_bytes) {
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0 || (size_t)status.st_size < sizeof *trailer)
        return false;
    uint64_t before = (uint64_t)status.st_size - sizeof *trailer;
    if (!fd_read_at(fd, trailer, sizeof *trailer, before))
        return false;
    *label_bytes = before - trailer->chunk_bytes;
    return trailer->magic == PIECE_MAGIC && trailer->version == PIECE_VERSION &&
           trailer->chunk_bytes <= before && *label_bytes > sizeof(piece_label);
}

piece_label *piece_read_label(const char *path, rf_arena *arena) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    piece_trailer trailer;
    uint64_t size;
    piece_label *label = read_trailer(fd, &trailer, &size) ? arena_allocate(arena, size) : NULL;
    bool is_intact = label && fd_read_at(fd, label, size, trailer.chunk_bytes) &&
                     XXH3_64bits_withSeed(label, size, trailer.chunk_bytes) == trailer.label_hash &&
                     label_size(label) == size;
    if (fd >= 0)
        close(fd);
    return is_intact ? label : NULL;
}

rf_status piece_rewrite_label(const char *path, const piece_label *label, rf_error *error) {
    int fd = open(path, O_RDWR | O_CLOEXEC);
    piece_trailer trailer;
    uint64_t size;
    bool is_written =
        read_trailer(fd, &trailer, &size) && write_label(fd, trailer.chunk_bytes, label);
    is_written = fd >= 0 && close(fd) == 0 && is_written;
    return is_written ? RF_OK : fail_to_write(path, error);
}

static bool read_chunk(int fd, uint64_t offset, uint64_t end, rf_bytes *chunk) {
    chunk_header header;
    chunk->size = 0;
    return end - offset >= sizeof header && fd_read_at(fd, &header, sizeof header, offset) &&
           header.size <= end - offset - sizeof header &&
           fd_read_at(fd, bytes_extend(chunk, header.size), header.size, offset + sizeof header) &&
           XXH3_64bits_withSeed(chunk->data, chunk->size, offset) == header.hash;
}

rf_status piece_read_chunks(const char *path, chunk_receiver receive, void *context,
                            bool *is_damaged, rf_error *error) {
    *is_damaged = false;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        error_from_errno(error, "cannot read the checkpoint %s", path);
        return error_hint(error, "the --checkpoint folder must be shared by all hosts");
    }
    piece_trailer trailer;
    uint64_t label_bytes;
    *is_damaged = !read_trailer(fd, &trailer, &label_bytes);
    rf_bytes chunk = {0};
    rf_status status = RF_OK;
    for (uint64_t offset = 0; status == RF_OK && !*is_damaged && offset < trailer.chunk_bytes;
         offset += sizeof(chunk_header) + chunk.size) {
        *is_damaged = !read_chunk(fd, offset, trailer.chunk_bytes, &chunk);
        if (!*is_damaged)
            status = receive(context, bytes_text(&chunk));
    }
    bytes_release(&chunk);
    close(fd);
    return status;
}
