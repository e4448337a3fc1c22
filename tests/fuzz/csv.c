// Fuzzes the CSV reader. The first four bytes choose a layout, a shim and a cut; the rest is a
// file. The scanner must agree with the reference reader, and detection must survive the file.
#include "partition/table.h"
#include "tests/unit/scan/reference.h"
#include "udaf/base/cpu.h"
#include "udaf/base/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { CHOICE_BYTES = 4 };

static void detect(rf_arena *arena, rf_text text) {
    int fd = memfd_create("fuzzed.csv", 0);
    if (!fd_write(fd, text.data, text.length))
        abort();
    const char *path = arena_printf(arena, "/proc/self/fd/%d", fd);
    input_table *source;
    rf_error error;
    if (table_open(&(table_spec){.paths = &path, .path_count = 1},
                   &(table_context){.takes_all_columns = true}, &source, &error) == RF_OK)
        table_free(source);
    close(fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < CHOICE_BYTES)
        return 0;
    rf_error error;
    if (simd_force(simd_name(data[2] % SIMD_LEVEL_COUNT), &error) != RF_OK)
        return 0;
    rf_arena arena = {0};
    uint64_t seed = data[0] | data[1] << 8;
    csv_layout layout = random_layout(&arena, &seed);
    rf_text text = arena_text(&arena, (rf_text){(char *)data + CHOICE_BYTES, size - CHOICE_BYTES});
    size_t cut = text.length * data[3] / UINT8_MAX;

    const char *problem = differs_from_reference(&layout, text, cut, cut);
    size_t starts[2] = {0, 0};
    csv_guess_record_starts(&layout.dialect, text, layout.width, starts);
    if (!problem && MAX(starts[0], starts[1]) > text.length)
        problem = "a guessed start is past the end";
    if (problem) {
        fprintf(stderr, "%s\n", problem);
        abort();
    }
    detect(&arena, text);
    arena_release(&arena);
    return 0;
}
