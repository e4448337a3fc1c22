// Printing, against the C library.
#include "udaf/text/print.h"
#include "udaf/base/random.h"
#include "udaf/text/print_column.h"
#include "udaf/value/vector.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { TRIALS = 100000 };

// On the heap, so that a write past PRINT_ROOM is caught under ASan.
static char *text;
static void allocate(void) { text = malloc(PRINT_ROOM); }
static void release(void) { free(text); }
TestSuite(print, .init = allocate, .fini = release);

static bool printed(char *end, const char *wanted) {
    *end = '\0';
    return strcmp(text, wanted) == 0;
}

Test(print, integers_match_printf) {
    uint64_t state = 1;
    for (int i = 0; i < TRIALS; i++) {
        int64_t value = i == 0 ? INT64_MIN : (int64_t)random_next(&state) >> i % 64;
        char wanted[PRINT_ROOM];
        sprintf(wanted, "%" PRId64, value);
        if (!printed(print_bigint(text, value), wanted))
            cr_assert_fail("%s, not %s", text, wanted);
    }
}

static int significant_digits(const char *number) {
    int first = -1, last = 0, place = 0;
    for (; *number && *number != 'e'; number++) {
        if (*number > '0') {
            first = first < 0 ? place : first;
            last = place;
        }
        place += *number >= '0';
    }
    return last - first + 1;
}

// printf with that many digits gives the nearest such decimal, and with one fewer must lose bits.
Test(print, doubles_are_the_shortest_and_nearest_that_read_back) {
    uint64_t state = 2;
    for (int i = 0; i < TRIALS; i++) {
        double digits = (double)(random_next(&state) >> (11 + random_below(&state, 50)) | 1);
        double value = i % 2 ? digits / pow(10, (double)random_below(&state, 20))
                             : ldexp(digits, 5 - (int)random_below(&state, 95));
        *print_double(text, value) = '\0';
        char nearest[PRINT_ROOM], shorter[PRINT_ROOM];
        int count = significant_digits(text);
        sprintf(nearest, "%.*e", count - 1, value);
        sprintf(shorter, "%.*e", MAX(count - 2, 0), value);
        bool is_nearest =
            strtod(nearest, NULL) != value || strtold(nearest, NULL) == strtold(text, NULL);
        if (strtod(text, NULL) != value || !is_nearest ||
            (count > 1 && strtod(shorter, NULL) == value))
            cr_assert_fail("%a printed as %s", value, text);
    }
}

Test(print, doubles_take_the_forms_of_python_and_java) {
    static const struct {
        double value;
        const char *python, *java;
    } cases[] = {
        {0.0, "0.0", "0.0"},
        {-0.0, "-0.0", "-0.0"},
        {240, "240.0", "240.0"},
        {1e-4, "0.0001", "1.0E-4"},
        {9.5e-5, "9.5e-05", "9.5E-5"},
        {1e-5, "1e-05", "1.0E-5"},
        {0x1p-30, "9.313225746154785e-10", "9.313225746154785E-10"},
        {1e7, "10000000.0", "1.0E7"},
        {1e16, "1e+16", "1.0E16"},
        {0x1p51 + 0.5, "2251799813685248.5", "2.2517998136852485E15"},
        {9999999999999998.0, "9999999999999998.0", "9.999999999999998E15"},
        {-INFINITY, "-Infinity", "-Infinity"},
        {-NAN, "NaN", "NaN"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cr_expect(printed(print_double(text, cases[i].value), cases[i].python), "%s", text);
        cr_expect(printed(print_double_as_java(text, cases[i].value), cases[i].java), "%s", text);
    }
}

// Each column has its own range of sizes, and some have only short numbers.
Test(print, a_column_gives_what_its_values_give_alone) {
    uint64_t state = 4;
    rf_arena arena = {0};
    for (int trial = 0; trial < 5000; trial++) {
        const rf_type *types[] = {type_of(RF_BIGINT), type_of(RF_DOUBLE), type_of(RF_DOUBLE),
                                  type_of(RF_DATE),
                                  type_decimal(38, (unsigned)random_below(&state, 22))};
        const rf_type *type = types[trial % COUNT_OF(types)];
        size_t count = random_below(&state, MOST_PRINTED_VALUES + 1);
        uint64_t least_shift = random_below(&state, 64), most_places = random_below(&state, 30);
        rf_vector column = vector_new_nullable(&arena, type, count);
        for (size_t i = 0; i < count; i++) {
            int64_t digits = (int64_t)random_next(&state) >>
                             (least_shift + random_below(&state, 64 - least_shift));
            static const double odd[] = {NAN, -INFINITY, -0.0, 1e-4, 0x1p51, 1e7, 0x1p-20, 1e300};
            rf_value value = {.bigint = i == 200 ? INT64_MIN : digits};
            if (type->kind == RF_DECIMAL)
                value.decimal = (rf_int128)value.bigint * (i % 50 ? 1 : 1000003);
            if (type->kind == RF_DOUBLE)
                value.real = i >= 240 ? odd[i % COUNT_OF(odd)]
                                      : (double)digits /
                                            pow(10, (double)random_below(&state, most_places + 1));
            if (trial % COUNT_OF(types) == 2)
                value.real = ldexp((double)(digits | 1), -(int)random_below(&state, 80));
            if (type->kind == RF_DATE)
                value.bigint = digits % (trial % 2 ? 700000 : 5000000);
            rf_put(&column, i, &value);
        }
        rf_text texts[MOST_PRINTED_VALUES];
        print_column(type, column.values, count, &arena, texts);
        for (size_t i = 0; i < count; i++) {
            rf_value value = vector_get(&column, i);
            rf_text alone = {text, (size_t)(print_fixed_width(text, type, &value) - text)};
            if (!text_equal(texts[i], alone))
                cr_assert_fail("%.*s, not %.*s", TEXT_ARGS(texts[i]), TEXT_ARGS(alone));
        }
        arena_reset(&arena);
    }
    arena_release(&arena);
}

Test(print, timestamps_match_gmtime) {
    const time_t year_1000 = -30610224000, year_10000 = 253402300800;
    uint64_t state = 3;
    for (int i = 0; i < TRIALS; i++) {
        time_t seconds = year_1000 + (time_t)random_below(&state, year_10000 - year_1000);
        char wanted[PRINT_ROOM];
        strftime(wanted, sizeof wanted, i % 2 ? "%F %T.025" : "%F %T", gmtime(&seconds));
        if (!printed(print_timestamp(text, seconds * 1000000 + i % 2 * 25000), wanted))
            cr_assert_fail("%s, not %s", text, wanted);
    }
}

Test(print, the_longest_values_fit) {
    cr_expect(printed(print_timestamp(text, INT64_MIN), "-290308-12-21 19:59:05.224192"), "%s",
              text);
    cr_expect(printed(print_decimal(text, -1, 38), "-0.00000000000000000000000000000000000001"));
    rf_value longest = {.bigint = INT64_MIN};
    cr_expect(printed(print_fixed_width(text, type_of(RF_DURATION), &longest),
                      "INTERVAL '-106751991 04:00:54.775808' DAY TO SECOND"));
}
