// Probes files in threads, which therefore use no counted memory.
#include "partition/files/probe.h"

#include "partition/files/codec.h"
#include "partition/files/listed_file.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>
#include <zlib.h>

enum { FILES_PER_TURN = 64, MOST_THREADS = 8, GZIP_WINDOW_BITS = MAX_WBITS + 16 };

typedef struct {
    table_file *files;
    file_probe *probes;
    size_t count;
    const start_test *test;
    atomic_size_t next;
} probe_work;

static int64_t nanoseconds(struct timespec time) { return time.tv_sec * 1000000000 + time.tv_nsec; }

// zlib stops as soon as the output is full, which makes this far cheaper than opening a reader.
static bool inflates_to_known(rf_text stored, const start_test *test) {
    char text[END_BYTES];
    z_stream stream = {.next_in = (Bytef *)stored.data,
                       .avail_in = (uInt)stored.length,
                       .next_out = (Bytef *)text,
                       .avail_out = (uInt)MIN(test->length, sizeof text)};
    if (inflateInit2(&stream, GZIP_WINDOW_BITS) != Z_OK)
        return false;
    inflate(&stream, Z_SYNC_FLUSH);
    inflateEnd(&stream);
    return stream.total_out > 0 && test->accepts(test->context, (rf_text){text, stream.total_out});
}

static bool look_inside(int fd, table_file *file, file_probe *probe, const start_test *test) {
    char ends[2 * END_BYTES];
    size_t length = file_read_ends(fd, file->size, ends);
    if (length == 0)
        return false;
    file->fingerprint = XXH3_64bits(ends, length);
    rf_text start = {ends, MIN(length, END_BYTES)};
    compression_detect(file->name, start, &file->compression);
    if (test && file->compression == COMPRESSION_GZIP)
        probe->has_known_start = inflates_to_known(start, test);
    if (file->compression != COMPRESSION_NONE)
        return true;
    probe->has_known_start = test && test->accepts(test->context, start);
    probe->is_plain = true;
    probe->lacks_line_break = ends[length - 1] != '\n' && ends[length - 1] != '\r';
    return true;
}

// Returns errno's value. A pipe is not opened, since closing it again would end its writer.
static int probe_file(table_file *file, file_probe *probe, const start_test *test) {
    struct stat status = {0};
    if (strcmp(file->path, "-") != 0 && stat(file->path, &status) != 0)
        return errno;
    file->is_pipe = !S_ISREG(status.st_mode);
    if (file->is_pipe)
        return 0;
    file->size = (uint64_t)status.st_size;
    file->inode = status.st_ino;
    file->modified_ns = nanoseconds(status.st_mtim);
    file->changed_ns = nanoseconds(status.st_ctim);
    if (file->size == 0)
        return 0;
    int fd = open(file->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno;
    int error_number = look_inside(fd, file, probe, test) ? 0 : errno;
    close(fd);
    return error_number;
}

static void *take_turns(void *context) {
    probe_work *work = context;
    size_t first;
    while ((first = atomic_fetch_add(&work->next, FILES_PER_TURN)) < work->count)
        for (size_t i = first; i < MIN(first + FILES_PER_TURN, work->count); i++)
            work->probes[i].error_number =
                probe_file(&work->files[i], &work->probes[i], work->test);
    return NULL;
}

void probe_files(table_file *files, file_probe *probes, size_t count, const start_test *test) {
    probe_work work = {files, probes, count, test, 0};
    pthread_t helpers[MOST_THREADS - 1];
    size_t wanted = MIN(count / (2 * FILES_PER_TURN), COUNT_OF(helpers)), started = 0;
    while (started < wanted && pthread_create(&helpers[started], NULL, take_turns, &work) == 0)
        started++;
    take_turns(&work);
    while (started)
        pthread_join(helpers[--started], NULL);
}
