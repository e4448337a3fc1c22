// Record boundaries: guesses at them, and records at the limits.
#include "partition/csv/scan/scanner.h"
#include "tests/unit/scan/reference.h"

#include <criterion/criterion.h>

static const csv_dialect commas = {',', '"', .trim = true};

// Cuts a file of this one record at each of its bytes.
static void expect_right_guesses(const char *record, size_t width) {
    rf_bytes file = {0};
    for (int i = 0; i < 50; i++)
        bytes_append_string(&file, record);
    for (size_t cut = 0; cut < strlen(record); cut++) {
        rf_text block = {file.data + cut, file.size - cut};
        size_t starts[2];
        cr_assert_gt(csv_guess_record_starts(&commas, block, width, starts), 0);
        cr_expect_eq(cut + starts[0], strlen(record), "%s cut at %zu", record, cut);
    }
    bytes_release(&file);
}

Test(records, guesses_find_the_next_start) {
    expect_right_guesses("a,1\r\n", 2);
    expect_right_guesses("\"a\",\"\",\"1\"\n", 3);
    expect_right_guesses("1,3\"\n", 2);
    expect_right_guesses("1,\"said \"\"call\"\"\non Monday, 9:00\"\n", 2);
    expect_right_guesses("1,\"first\n\nsecond\n\",2\n", 3);
}

static void expect_reference_reading(const rf_bytes *file, size_t width) {
    csv_column columns[] = {{.field = 0, .type = type_of(RF_STRING)},
                            {.field = width - 1, .type = type_of(RF_BIGINT)}};
    csv_layout layout = {commas, .width = width, .columns = columns, .column_count = 2};
    cr_expect_null(
        differs_from_reference(&layout, bytes_text(file), file->size / 2, file->size / 2));
}

Test(records, may_be_longer_than_a_piece) {
    rf_bytes file = {0};
    for (int length = 1; length < 300000; length = length * 5 / 4 + 1)
        bytes_printf(&file, "\"%*s\n\",%d\nshort,1\n", length, "\"\"", length);
    expect_reference_reading(&file, 2);
    bytes_release(&file);
}

Test(records, may_have_any_width_up_to_the_limit) {
    const size_t widths[] = {7, 16, 30, 31, 200, 9000, MAX_COLUMNS};
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        rf_bytes file = {0};
        for (size_t field = 1; field <= widths[i] * (2 + 50000 / widths[i]); field++)
            bytes_printf(&file, "%zu%c", field % 997, field % widths[i] ? ',' : '\n');
        expect_reference_reading(&file, widths[i]);
        bytes_release(&file);
    }
}

Test(records, past_the_limit_are_too_wide) {
    rf_arena arena = {0};
    rf_text line = {memset(arena_allocate(&arena, MAX_COLUMNS), ',', MAX_COLUMNS), MAX_COLUMNS};
    csv_record record;
    cr_expect_eq(csv_read_record(&commas, line, true, &arena, &record), RECORD_TOO_WIDE);
    arena_release(&arena);
}
