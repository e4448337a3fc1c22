#include "partition/files/reader.h"
#include "partition/files/lines.h"
#include "udaf/base/files.h"
#include "udaf/base/random.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <unistd.h>
#include <zstd.h>
#define ZLIB_CONST
#include <zlib.h>

static rf_arena arena;
static rf_error error;

static void release(void) { arena_release(&arena); }
TestSuite(reader, .fini = release);

// With a file name in its header, as the gzip program writes it.
static void append_gzip_member(rf_bytes *out, rf_text text) {
    z_stream stream = {.next_in = (const Bytef *)text.data, .avail_in = text.length};
    cr_assert_eq(deflateInit2(&stream, 1, Z_DEFLATED, 31, 8, Z_DEFAULT_STRATEGY), Z_OK);
    gz_header header = {.name = (Bytef *)"rows.csv"};
    deflateSetHeader(&stream, &header);
    stream.avail_out = deflateBound(&stream, text.length);
    stream.next_out = (Bytef *)bytes_reserve(out, stream.avail_out);
    cr_assert_eq(deflate(&stream, Z_FINISH), Z_STREAM_END);
    out->size += stream.total_out;
    deflateEnd(&stream);
}

static void append_zstd_frame(rf_bytes *out, rf_text text) {
    size_t room = ZSTD_compressBound(text.length);
    char *into = bytes_reserve(out, room);
    out->size += ZSTD_compress(into, room, text.data, text.length, 1);
}

static void (*const packers[])(rf_bytes *, rf_text) = {append_gzip_member, append_zstd_frame};

static file_reader *open_descriptor(int fd, const char *encoding) {
    reader_options options = {.name = "rows",
                              .path = arena_printf(&arena, "/proc/self/fd/%d", fd),
                              .encoding = encoding,
                              .temp_folder = P_tmpdir,
                              .pipe_owner = &arena};
    file_reader *reader;
    cr_assert_eq(reader_open(&options, &reader, &error), RF_OK, "%s", error.message);
    return reader;
}

static file_reader *open_stored(rf_text stored, const char *encoding) {
    int fd;
    cr_assert_eq(file_open_temporary(P_tmpdir, &fd, &error), RF_OK);
    cr_assert(fd_write(fd, stored.data, stored.length));
    file_reader *reader = open_descriptor(fd, encoding);
    close(fd);
    return reader;
}

// Closes the reader.
static rf_status read_all(file_reader *reader, size_t step, rf_text *text) {
    rf_bytes all = {0};
    rf_status status = RF_OK;
    while (status == RF_OK && !reader_has_ended(reader))
        status = reader_read(reader, &all, step, &error);
    *text = arena_text(&arena, bytes_text(&all));
    bytes_release(&all);
    reader_close(reader);
    return status;
}

static rf_text random_text(uint64_t *seed, size_t length) {
    char *text = arena_allocate(&arena, length);
    for (size_t i = 0; i < length; i++)
        text[i] = "ab,1\r\n"[random_below(seed, 6)];
    return (rf_text){text, length};
}

Test(reader, gives_every_member_at_any_read_size) {
    uint64_t seed = 1;
    rf_text text = random_text(&seed, 300000), got;
    for (size_t i = 0; i < COUNT_OF(packers); i++) {
        rf_bytes stored = {0};
        for (size_t done = 0, size; done < text.length; done += size) {
            size = random_below(&seed, 3) ? random_below(&seed, 90000) : 0;
            size = MIN(size, text.length - done);
            packers[i](&stored, (rf_text){text.data + done, size});
        }
        for (size_t step = 3; step < MIB; step *= 23) {
            cr_assert_eq(read_all(open_stored(bytes_text(&stored), NULL), step, &got), RF_OK);
            cr_assert(text_equal(got, text));
        }
        bytes_release(&stored);
    }
}

Test(reader, refuses_a_stream_cut_at_any_byte) {
    uint64_t seed = 2;
    rf_text text = random_text(&seed, 300), got;
    for (size_t i = 0; i < COUNT_OF(packers); i++) {
        rf_bytes stored = {0};
        packers[i](&stored, text);
        size_t first_size = stored.size;
        packers[i](&stored, text);
        for (size_t size = 4; size < stored.size; size++) {
            rf_status status = read_all(open_stored((rf_text){stored.data, size}, NULL), 64, &got);
            cr_assert_eq(status, size == first_size ? RF_OK : RF_FAILED, "at %zu", size);
            cr_assert(status == RF_OK || strstr(error.message, "cut off"), "%s", error.message);
        }
        bytes_release(&stored);
    }
}

Test(reader, checks_the_checksum_and_what_follows_a_member) {
    rf_bytes stored = {0};
    rf_text got;
    append_gzip_member(&stored, text_of("a,1\n"));
    size_t checksum = stored.size - 8;
    bytes_append(&stored, "\0\0\0", 3);
    cr_assert_eq(read_all(open_stored(bytes_text(&stored), NULL), 64, &got), RF_OK);
    stored.data[checksum] ^= 1;
    cr_assert_eq(read_all(open_stored(bytes_text(&stored), NULL), 64, &got), RF_FAILED);
    stored.data[checksum] ^= 1;
    bytes_append_string(&stored, "b,2\n");
    cr_assert_eq(read_all(open_stored(bytes_text(&stored), NULL), 64, &got), RF_FAILED);
    bytes_release(&stored);
}

Test(reader, converts_an_encoding_inside_a_compression) {
    rf_text utf16 = {"\xff\xfe\xfc\0\x7f\x5e\x3d\xd8\x00\xde", 10}, got;
    rf_bytes stored = {0};
    append_gzip_member(&stored, utf16);
    for (size_t step = 1; step < 40; step += 6) {
        cr_assert_eq(read_all(open_stored(bytes_text(&stored), "UTF-16"), step, &got), RF_OK);
        cr_assert_str_eq(got.data, "ü广😀");
    }
    utf16.length--;
    cr_assert_eq(read_all(open_stored(utf16, "UTF-16"), 64, &got), RF_FAILED);
    bytes_release(&stored);
}

Test(reader, takes_a_packed_pipe_byte_by_byte_and_then_again) {
    rf_text text = text_of("k,v\na,1\nb,2\n"), again;
    for (size_t i = 0; i < COUNT_OF(packers); i++) {
        rf_bytes stored = {0}, got = {0};
        packers[i](&stored, text);
        int ends[2];
        cr_assert_eq(pipe(ends), 0);
        file_reader *reader = open_descriptor(ends[0], NULL);
        for (size_t j = 0; j < stored.size; j++) {
            cr_assert(fd_write(ends[1], stored.data + j, 1));
            cr_assert_eq(reader_read_arrived(reader, &got, 64, 0, &error), RF_OK, "%s",
                         error.message);
        }
        cr_assert(text_equal(bytes_text(&got), text) && !reader_has_ended(reader));
        reader_close(reader);
        close(ends[1]);
        cr_assert_eq(read_all(open_descriptor(ends[0], NULL), 5, &again), RF_OK);
        cr_assert(text_equal(again, text));
        close(ends[0]);
        bytes_release(&stored);
        bytes_release(&got);
    }
}

Test(reader, counts_lines_the_same_in_any_two_parts) {
    uint64_t seed = 3, expected = 0;
    rf_text text = random_text(&seed, 400);
    for (size_t done = 0; done < text.length; done++) {
        expected += text.data[done] == '\n' || text.data[done] == '\r';
        done += done + 1 < text.length && memcmp(text.data + done, "\r\n", 2) == 0;
    }
    for (size_t cut = 0; cut <= text.length; cut++) {
        uint64_t bounds[] = {0, cut, text.length}, total = 0;
        for (size_t part = 0; part < 2; part++) {
            file_reader *reader = open_stored(text, NULL);
            uint64_t count;
            cr_assert_eq(reader_count_lines(reader, bounds[part], bounds[part + 1], &count, &error),
                         RF_OK);
            total += count;
            reader_close(reader);
        }
        cr_assert_eq(total, expected, "cut at %zu", cut);
    }
}
