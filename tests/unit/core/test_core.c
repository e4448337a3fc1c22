#include "udaf/base/memory.h"
#include "udaf/base/random.h"
#include "udaf/base/suggest.h"
#include "udaf/value/calendar.h"
#include "udaf/value/ordered_text.h"
#include "udaf/value/vector.h"

#include <criterion/criterion.h>
#include <time.h>

Test(calendar, agrees_with_the_c_library) {
    for (int64_t date = -1000000; date < 3000000; date += 13) {
        time_t seconds = date * 86400;
        struct tm expected;
        gmtime_r(&seconds, &expected);
        rf_civil_date civil = date_to_civil(date);
        if (civil.year != expected.tm_year + 1900 || civil.month != expected.tm_mon + 1 ||
            civil.day != expected.tm_mday || date_from_civil(civil) != date)
            cr_assert_fail("day %ld", (long)date);
    }
}

Test(calendar, adding_months_clamps_to_the_last_day) {
    int64_t leap_day = date_from_civil((rf_civil_date){2016, 2, 29});
    cr_assert_eq(date_add_months(leap_day, -12), date_from_civil((rf_civil_date){2015, 2, 28}));
    cr_assert_not(date_make((rf_civil_date){1900, 2, 29}, &leap_day));
}

Test(memory, is_counted_and_kept_through_every_size) {
    size_t before = memory_used();
    char *block = memory_copy_string("kept");
    const size_t sizes[] = {100, 3 * MIB, 40 * MIB, 2 * MIB, 5};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        block = memory_resize(block, sizes[i]);
        cr_assert_str_eq(block, "kept");
        cr_assert_eq(memory_used(), before + sizes[i]);
    }
    memory_free(block);
    cr_assert_eq(memory_used(), before);
}

Test(types, are_read_as_sql_spells_them) {
    rf_arena arena = {0};
    rf_error error;
    const rf_type *type;
    const char *spelt = "struct<a:int, `b``c` map<varchar(3),array<numeric(9, 2)>>>";
    cr_assert_eq(type_parse(&arena, spelt, &type, &error), RF_OK, "%s", error.message);
    cr_assert_str_eq(type_name(&arena, type),
                     "STRUCT<a: BIGINT, b`c: MAP<STRING, ARRAY<DECIMAL(9,2)>>>");
    const char *wrong[] = {"", "DECIMAL(39,0)", "ARRAY<INT", "INT INT", "STRUCT<`a INT>", "DUBLE"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        cr_assert_eq(type_parse(&arena, wrong[i], &type, &error), RF_FAILED, "%s", wrong[i]);
    cr_assert_str_eq(error.hint, "did you mean DOUBLE?");
    arena_release(&arena);
}

Test(values, digit_strings_order_as_numbers) {
    const char *ascending[] = {"-10", "-09", "0", "007", "7", "7.5", "010", "40000000000000000001"};
    for (size_t i = 0; i < COUNT_OF(ascending); i++)
        for (size_t j = i + 1; j < COUNT_OF(ascending); j++)
            cr_assert(ordered_text_compare(text_of(ascending[i]), text_of(ascending[j])) < 0 &&
                      ordered_text_compare(text_of(ascending[j]), text_of(ascending[i])) > 0);
}

Test(batches, read_back_as_they_were_written) {
    rf_arena arena = {0};
    const rf_type *string = type_of(RF_STRING);
    const rf_column columns[] = {{"a", string}, {"b", type_array(&arena, string)}};
    enum { ROWS = 77 };
    rf_vector vectors[] = {vector_new_nullable(&arena, string, ROWS),
                           vector_new_nullable(&arena, columns[1].type, ROWS)};
    uint64_t seed = 1;
    rf_value texts[ROWS];
    for (size_t row = 0; row < ROWS; row++) {
        const char *text = arena_printf(&arena, "%*zu", (int)random_below(&seed, 200), row);
        texts[row] = (rf_value){.text = text_of(text), .is_null = row % 5 == 0};
        rf_put(&vectors[0], row, &texts[row]);
        rf_put(&vectors[1], row, &(rf_value){.items = {texts, row}, .is_null = row % 7 == 0});
    }
    rf_bytes bytes = {0};
    batch_write(&bytes, &(rf_batch){vectors, 2, ROWS, 9});
    rf_cursor in = cursor_over(bytes_text(&bytes));
    rf_batch read = batch_read(&in, &arena, columns, 2);
    cr_assert(in.left == 0 && read.count == ROWS && read.position == 9);
    for (size_t cell = 0; cell < 2 * ROWS; cell++) {
        rf_value got = vector_get(&read.columns[cell % 2], cell / 2);
        rf_value expected = vector_get(&vectors[cell % 2], cell / 2);
        cr_assert_eq(value_compare(columns[cell % 2].type, &got, &expected), 0);
    }
    bytes_release(&bytes);
    arena_release(&arena);
}

Test(suggestions, are_only_for_slips_of_typing) {
    const char *names[] = {"sum", "min", "max", "mode", "log2", "FOR", "FROM", "y2021", "median"};
    const char *cases[][2] = {
        {"smu", "sum"},   {"sun", "sum"},  {"summ", "sum"}, {"FORM", "FROM"}, {"medien", "median"},
        {"lg2", "log2"},  {"md5", "none"}, {"sem", "none"}, {"log3", "none"}, {"y2012", "none"},
        {"mean", "none"}, {"mian", "min"}, {"maxn", "max"}, {"log", "none"},  {"FORO", "FOR"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        suggestion search = {.wanted = cases[i][0]};
        for (size_t n = 0; n < COUNT_OF(names); n++)
            suggestion_offer(&search, names[n]);
        cr_expect_str_eq(search.best ? search.best : "none", cases[i][1]);
    }
    suggestion tied = {.wanted = "price_c"};
    suggestion_offer(&tied, "price_a");
    suggestion_offer(&tied, "price_b");
    cr_expect_null(tied.best);
}

Test(suggestions, are_close_or_absent) {
    suggestion close = {.wanted = "qeury"}, far = {.wanted = "x"};
    const char *names[] = {"name", "query", "queries", "k"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        suggestion_offer(&close, names[i]);
        suggestion_offer(&far, names[i]);
    }
    cr_assert_str_eq(close.best, "query");
    cr_assert_null(far.best);
}
