// Lines come out the same from the vector kernels as cell by cell.
#include "runtime/output/format.h"
#include "runtime/output/settings.h"
#include "udaf/base/cpu.h"
#include "udaf/base/random.h"
#include "udaf/value/calendar.h"

#include <criterion/criterion.h>

static rf_bytes format_with(const char *simd, const output_settings *given,
                            const rf_column *columns, const rf_batch *batch) {
    rf_error error;
    output_settings settings;
    cr_assert_eq(simd_force(simd, &error), RF_OK);
    cr_assert_eq(output_resolve(given, &settings, &error), RF_OK);
    line_format *format = line_format_new(&settings, columns, batch->column_count);
    rf_bytes text = {0};
    cr_assert_eq(line_format_batch(format, batch, &text, &error), RF_OK);
    line_format_free(format);
    return text;
}

static void assert_same_lines(const output_settings *settings, const rf_column *columns,
                              const rf_batch *batch) {
    rf_bytes plain = format_with("plain", settings, columns, batch);
    rf_bytes vector = format_with("avx512", settings, columns, batch);
    if (!text_equal(bytes_text(&plain), bytes_text(&vector)))
        cr_assert_fail("%.900s\nis not\n%.900s", bytes_string(&vector), bytes_string(&plain));
    bytes_release(&plain);
    bytes_release(&vector);
}

static void need_avx512(void) {
    if (!simd_is_supported(SIMD_AVX512))
        cr_skip_test("this CPU has no AVX-512");
}

static uint64_t random_digits(uint64_t *seed, uint64_t most) {
    uint64_t bound = 1;
    for (uint64_t digits = random_below(seed, most + 1); digits > 0; digits--)
        bound *= 10;
    return random_below(seed, 4) ? random_below(seed, bound) : bound - random_below(seed, 2);
}

static rf_text random_text(uint64_t *seed, uint64_t scale, rf_arena *arena) {
    static const char *const awkward[] = {",", "\"",           " ", "\n", "\t",
                                          "",  "\xEF\xBB\xBF", "é", "NA"};
    size_t length = random_below(seed, 4 * scale + 1) + (scale > 0);
    char *text = memset(arena_allocate(arena, length + 3), 'x', length);
    if (random_below(seed, 50) == 0) {
        const char *mark = awkward[random_below(seed, COUNT_OF(awkward))];
        size_t at = random_below(seed, 2) * random_below(seed, length + 1),
               size = MAX(strlen(mark), 1);
        for (size_t i = 0; i < size; i++)
            text[at + i] = mark[i];
        length = MAX(length, at + size);
    }
    return (rf_text){text, length};
}

// One `scale` serves a whole column, since a single large value turns the kernels off for it.
static rf_value random_value(uint64_t *seed, rf_kind kind, uint64_t scale, rf_arena *arena) {
    int64_t number = (int64_t)random_digits(seed, scale);
    number = scale % 3 == 0 && random_below(seed, 2) ? -number : number;
    static const double units[] = {1, 100, 1e4, 1e8, 3};
    if (kind == RF_DOUBLE)
        return (rf_value){.real = number ? (double)number / units[scale % COUNT_OF(units)] : -0.0};
    if (kind == RF_STRING)
        return (rf_value){.text = random_text(seed, scale, arena)};
    if (kind == RF_TIMESTAMP && scale < 10)
        number *= MICROS_PER_SECOND;
    return (rf_value){.bigint = kind == RF_DATE ? number % 4000000 : number};
}

Test(format, random_tables, .init = need_avx512) {
    static const rf_kind kinds[] = {RF_BIGINT, RF_DOUBLE, RF_STRING, RF_DATE, RF_TIMESTAMP};
    static const output_settings settings[] = {{.format = FORMAT_CSV},
                                               {.format = FORMAT_TSV, .null_text = "NA"},
                                               {.format = FORMAT_EXCEL}};
    uint64_t seed = 1;
    rf_arena arena = {0};
    for (int trial = 0; trial < 6000; trial++) {
        rf_column columns[9];
        rf_vector vectors[COUNT_OF(columns)];
        rf_batch batch = {vectors, 1 + random_below(&seed, COUNT_OF(columns)),
                          1 + random_below(&seed, trial % 10 ? 20 : 300), 0};
        for (size_t i = 0; i < batch.column_count; i++) {
            rf_kind kind = kinds[random_below(&seed, COUNT_OF(kinds))];
            uint64_t scale = random_below(&seed, 19), nulls = random_below(&seed, 4);
            columns[i] = (rf_column){"c", type_of(kind)};
            vectors[i] = vector_new_nullable(&arena, columns[i].type, batch.count);
            for (size_t row = 0; row < batch.count; row++) {
                rf_value value = random_value(&seed, kind, scale, &arena);
                value.is_null = nulls == 0 && random_below(&seed, 5) == 0;
                rf_put(&vectors[i], row, &value);
            }
            vector_drop_unused_nulls(&vectors[i], batch.count);
        }
        assert_same_lines(&settings[trial % COUNT_OF(settings)], columns, &batch);
        arena_reset(&arena);
    }
    arena_release(&arena);
}

Test(format, every_date_and_second, .init = need_avx512) {
    int64_t days[BATCH_ROWS], times[BATCH_ROWS];
    rf_column columns[] = {{"d", type_of(RF_DATE)}, {"t", type_of(RF_TIMESTAMP)}};
    rf_vector vectors[] = {{columns[0].type, days, NULL}, {columns[1].type, times, NULL}};
    for (int64_t first = -730000; first < 2940000; first += BATCH_ROWS) {
        for (int64_t i = 0; i < BATCH_ROWS; i++) {
            days[i] = first + i;
            times[i] = (first + i) * 1543 * MICROS_PER_SECOND - i % 2;
        }
        assert_same_lines(&(output_settings){0}, columns, &(rf_batch){vectors, 2, BATCH_ROWS, 0});
    }
}
