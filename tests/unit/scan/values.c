// Which text fits which type, through the scanner, so that each spelling meets the vector decoders.
#include "partition/csv/scan/scanner.h"
#include "udaf/text/parse_number.h"
#include "udaf/text/print.h"

#include <criterion/criterion.h>

typedef struct {
    const char *text, *expected;
} spelling;

// Reads enough copies of the field for the scanner to take up any habit, and prints the last.
static void check(const csv_spelling *marks, csv_column column, spelling example) {
    rf_bytes block = {0}, printed = {0};
    for (int i = 0; i < 20; i++)
        bytes_printf(&block, "%s;x\n", example.text);
    csv_layout layout = {
        {';', '"', .trim = true}, *marks, 2, .columns = &column, .column_count = 1};
    csv_scanner *scanner = scanner_new();
    for (int round = 0; round < 4; round++) {
        rf_batch batch;
        scan_fault fault;
        scanner_feed(scanner, &layout, bytes_text(&block), SIZE_MAX, true);
        scan_outcome outcome = scanner_next(scanner, &batch, &fault);
        rf_value value = outcome == SCAN_ROWS ? vector_get(batch.columns, 19) : NULL_VALUE;
        printed.size = 0;
        if (!value.is_null)
            print_value(&printed, column.type, &value);
        else
            bytes_append_string(&printed, outcome == SCAN_ROWS ? "null" : "misfit");
        cr_expect_str_eq(bytes_string(&printed), example.expected, "%s gives %s", example.text,
                         bytes_string(&printed));
    }
    scanner_free(scanner);
    bytes_release(&block);
    bytes_release(&printed);
}

#define CHECK_WITH(marks, column, ...)                                                             \
    do {                                                                                           \
        const spelling examples[] = {__VA_ARGS__};                                                 \
        for (size_t i = 0; i < COUNT_OF(examples); i++)                                            \
            check(marks, column, examples[i]);                                                     \
    } while (0)
#define CHECK(column, ...) CHECK_WITH(&(csv_spelling){0}, column, __VA_ARGS__)

static csv_column inferred(rf_kind kind) { return (csv_column){.type = type_of(kind)}; }
static csv_column declared(const rf_type *type) {
    return (csv_column){.type = type, .declared = true};
}

Test(values, integers) {
    CHECK(inferred(RF_BIGINT), {"0", "0"}, {"-12", "-12"}, {"+7", "7"}, {" \"12\" ", "12"},
          {"9223372036854775807", "9223372036854775807"},
          {"-9223372036854775808", "-9223372036854775808"}, {"9223372036854775808", "misfit"},
          {"18446744073709551617", "misfit"}, {"007", "misfit"}, {"1.0", "misfit"}, {"-", "misfit"},
          {"1 2", "misfit"}, {"\"1\"2", "misfit"}, {"", "null"}, {"\"\"", "null"}, {"NA", "null"},
          {"N/A", "null"}, {"NULL", "null"}, {"\\N", "null"}, {"na", "null"}, {"#n/A", "null"},
          {"None", "null"}, {"nil", "misfit"}, {"+1555010", "1555010"}, {"+15550100", "misfit"},
          {"-15550100", "-15550100"});
    CHECK(declared(type_of(RF_BIGINT)), {"007", "7"},
          {"0000000000000000000000000000000000012", "12"});
}

Test(values, doubles) {
    CHECK(inferred(RF_DOUBLE), {"1.5", "1.5"}, {".5", "0.5"}, {"5.", "5.0"}, {"-0.0", "-0.0"},
          {"1e3", "1000.0"}, {"1.5D+03", "1500.0"}, {"2.5d-1", "0.25"}, {"12D3", "misfit"},
          {"nan", "NaN"}, {"-Inf", "-Infinity"}, {"1e999", "misfit"}, {"1e-999", "misfit"},
          {"0.0e-999", "0.0"}, {"0.25-100", "2.5e-101"}, {"1.5-100", "misfit"}, {"01.5", "misfit"},
          {"4.9e-324", "5e-324"}, {"9007199254740993", "misfit"}, {"9007199254740993.5", "misfit"},
          {"9007199254740994", "9007199254740994.0"}, {"007", "misfit"},
          {"40000000000000000001", "misfit"}, {".", "misfit"}, {"1.2.3", "misfit"},
          {"1234567.1234.5", "misfit"}, {"1e", "misfit"}, {"e5", "misfit"}, {"0x10", "misfit"},
          {"1,5", "misfit"});
    CHECK(declared(type_of(RF_DOUBLE)), {"1e999", "Infinity"},
          {"9007199254740993", "9007199254740992.0"});
}

Test(values, a_numeric_null_value_matches_by_value) {
    csv_spelling marks = {"-999.0", .has_null_number = true, .null_number = -999};
    const csv_column columns[] = {inferred(RF_BIGINT), inferred(RF_DOUBLE),
                                  declared(type_decimal(6, 2))};
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        CHECK_WITH(&marks, columns[i], {"-999", "null"}, {"-999.00", "null"}, {"-9.99e2", "null"});
    CHECK_WITH(&marks, inferred(RF_BIGINT), {"999", "999"});
    CHECK_WITH(&marks, inferred(RF_STRING), {"-999", "-999"});
}

Test(values, decimal_and_thousands_marks) {
    csv_spelling german = {.decimal_mark = ',', .thousands_mark = '.'};
    CHECK_WITH(&german, inferred(RF_DOUBLE), {"2,5", "2.5"}, {"-1.200,50", "-1200.5"},
               {"12.34.567", "1234567.0"}, {"1.5", "misfit"}, {"0.125", "misfit"},
               {"1,234.5", "misfit"});
    CHECK_WITH(&(csv_spelling){.decimal_mark = ','}, inferred(RF_DOUBLE), {"1.500", "misfit"});
}

Test(values, decimals_are_never_rounded) {
    CHECK(declared(type_decimal(5, 2)), {"1.5", "1.50"}, {"-999.99", "-999.99"}, {"1.500", "1.50"},
          {"1e2", "100.00"}, {"1000", "misfit"}, {"1.005", "misfit"});
    CHECK(declared(type_decimal(38, 20)), {"-123456789.5", "-123456789.50000000000000000000"});
}

Test(values, casts_round_decimals_half_up) {
    rf_int128 value;
    bool rounded;
    cr_assert(parse_decimal(text_of("-1.005"), type_decimal(5, 2), &value, &rounded));
    cr_assert(value == -101 && rounded);
    cr_assert(parse_decimal(text_of("0e999999999999"), type_decimal(5, 2), &value, &rounded));
    cr_assert(value == 0 && !rounded);
    cr_assert_not(parse_decimal(text_of("999.995"), type_decimal(5, 2), &value, &rounded));
}

Test(values, dates) {
    CHECK(inferred(RF_DATE), {"2024-02-29", "2024-02-29"}, {"2000-02-29", "2000-02-29"},
          {"1900-02-29", "misfit"}, {"2023-02-29", "misfit"}, {"2023-04-31", "misfit"},
          {"2023-13-01", "misfit"}, {"0001/1/5", "0001-01-05"}, {"2024.1.5", "misfit"},
          {"3 Feb 2024", "2024-02-03"}, {"03-FEB-2024", "2024-02-03"},
          {"Monday, September 2, 2024", "2024-09-02"}, {"04/05/2023", "misfit"},
          {"2024-01-01 00:00:00", "misfit"});
    csv_column column = {.type = type_of(RF_DATE), .order = DATE_ORDER_DAY_FIRST};
    CHECK(column, {"04/05/2023", "2023-05-04"}, {"4.5.2023", "2023-05-04"}, {"04/05/23", "misfit"});
    column.order = DATE_ORDER_MONTH_FIRST;
    CHECK(column, {"04/05/2023", "2023-04-05"}, {"25/04/2023", "misfit"});
}

Test(values, timestamps) {
    CHECK(inferred(RF_TIMESTAMP), {"2024-03-01", "2024-03-01 00:00:00"},
          {"2024-03-01T01:30:00+02:00", "2024-02-29 23:30:00"},
          {"1969-12-31 23:59:59.123456000Z", "1969-12-31 23:59:59.123456"},
          {"1969-12-31 23:59:59.123456001Z", "misfit"}, {"1969-12-31 23:59:59.1234567", "misfit"},
          {"2024-03-01 10:00:00-05", "2024-03-01 15:00:00"},
          {"Fri, 1 Mar 2024 12:05 AM -0130", "2024-03-01 01:35:00"},
          {"2024-03-01 24:00:00", "misfit"}, {"2024-03-01 10:00:00.", "misfit"},
          {"2024-03-01 10:00:00 CET", "misfit"});
    CHECK(declared(type_of(RF_TIMESTAMP)),
          {"1969-12-31 23:59:59.123456789Z", "1969-12-31 23:59:59.123456"});
}

Test(values, formats_replace_the_usual_spellings) {
    rf_arena arena = {0};
    rf_error error;
    csv_spelling formats = {0};
    cr_assert_eq(date_pattern_compile(&arena, text_of("dd/MM/yyyy"), &formats.date_format, &error),
                 RF_OK);
    cr_assert_eq(date_pattern_compile(&arena, text_of("yyyy-dd-MM HH:mm:ss"),
                                      &formats.timestamp_format, &error),
                 RF_OK);
    CHECK_WITH(&formats, inferred(RF_DATE), {"04/05/2023", "2023-05-04"}, {"04-05-2023", "misfit"},
               {"2023-05-04", "misfit"});
    CHECK_WITH(&formats, inferred(RF_TIMESTAMP), {"2023-04-05 06:07:08", "2023-05-04 06:07:08"},
               {"2023-04-25 06:07:08", "misfit"}, {"04/05/2023", "2023-05-04 00:00:00"});
    arena_release(&arena);
}

Test(values, text_and_booleans) {
    CHECK(inferred(RF_STRING), {"NA", "NA"}, {"", "null"}, {"\"\"", ""}, {"  a b  ", "a b"},
          {" \" a;\"\"b\" ", " a;\"b"}, {"3\" nail", "3\" nail"}, {"\"Big\" Jim", "\"Big\" Jim"});
    CHECK((csv_column){.type = type_digit_string()}, {"007", "007"}, {"NA", "null"},
          {"7a", "misfit"});
    CHECK_WITH(&(csv_spelling){.null_value = "-"}, inferred(RF_STRING), {" - ", "null"},
               {"\"-\"", "-"});
    CHECK(inferred(RF_BOOLEAN), {"TRUE", "true"}, {"false", "false"}, {"yes", "misfit"});
    CHECK(declared(type_of(RF_BOOLEAN)), {"yes", "true"}, {"0", "false"});
}
