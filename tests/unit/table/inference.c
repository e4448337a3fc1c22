// Widening ends at one type, in whatever order the misfits come.
#include "partition/csv/detect/inference.h"
#include "udaf/base/random.h"

#include <criterion/criterion.h>

static const struct {
    const char *values[4];
    const char *type;
    bool orders_as_number, has_fallback;
} CASES[] = {
    {{"1", "NA", "-2", ""}, "BIGINT", false, false},
    {{"1", "0.5", "NA", "inf"}, "DOUBLE", false, false},
    {{"1", "007", "40000000000000000001", "N/A"}, "STRING", true, false},
    {{"2024-01-02", "2024-01-02 03:04:05", "NULL", "3 Feb 2024"}, "TIMESTAMP", false, false},
    {{"true", "NA", "FALSE", ""}, "BOOLEAN", false, false},
    {{"1", "2024-01-02", "2.5", ""}, "STRING", false, true},
    {{"1", "2.5", "1,200.50", "n/a"}, "DOUBLE", false, false},
    {{"0.5", "1e999", "9007199254740993", "None"}, "STRING", true, false},
    {{"2024-01-02", "2024-01-02 03:04:05.000000006", "", "NA"}, "STRING", true, false},
    {{"x", "y", "", "z"}, "STRING", false, false},
};

// As a scan does: each misfit starts it again.
static void scan(input_table *source, const char *const *values, size_t count) {
    for (size_t i = 0; i < count;) {
        csv_field field = {arena_text(&source->arena, text_of(values[i++])), false};
        csv_column column = csv_column_of(source->columns, 0);
        rf_value value;
        if (!csv_decode_field(&csv_details_of(source)->spelling, &column, field, &value)) {
            csv_widen(source, 0, field, 0, "t.csv:2");
            i = 0;
        }
    }
}

Test(inference, the_order_of_misfits_does_not_matter) {
    uint64_t seed = 1;
    for (size_t round = 0; round < 100 * COUNT_OF(CASES); round++) {
        size_t which = round % COUNT_OF(CASES);
        const char *values[4];
        memcpy((void *)values, CASES[which].values, sizeof values);
        for (size_t i = 1; i < COUNT_OF(values); i++) {
            size_t other = random_below(&seed, i + 1);
            const char *moved = values[i];
            values[i] = values[other];
            values[other] = moved;
        }
        table_column column = {.name = "v", .type = type_of(RF_NULL)};
        csv_details details = {0};
        input_table source = {.details = &details, .columns = &column, .column_count = 1};
        column_evidence nothing = evidence_start(&column, &details.spelling, &source.arena);
        evidence_conclude(&nothing);
        scan(&source, values, COUNT_OF(values));
        cr_assert_str_eq(type_name(&source.arena, column.type), CASES[which].type);
        cr_assert_eq(column.type->orders_as_number, CASES[which].orders_as_number);
        cr_assert_eq(column.fallback != NULL, CASES[which].has_fallback, "case %zu", which);
        arena_release(&source.arena);
    }
}
