// Text that orders as the value it spells.
#include "udaf/value/ordered_text.h"

#include <criterion/criterion.h>

Test(ordered_text, orders_as_its_values_do) {
    const char *ascending[] = {"",
                               "abc",
                               "-1e999",
                               "-10",
                               "-09",
                               "-0.5",
                               "-0",
                               "0",
                               "1e-999",
                               "0.05",
                               ".5",
                               "007",
                               "7",
                               "7.0",
                               "7.5",
                               "010",
                               "+15550100",
                               "9007199254740992",
                               "9007199254740993",
                               "40000000000000000001",
                               "4758331E590003",
                               "1234567E890123",
                               "inf",
                               "nan",
                               "2024-02-29",
                               "2024-03-01T01:30:00.000000001+02:00",
                               "2024-02-29 23:30:00.000000002",
                               "2024-02-29T23:30:00.000000003",
                               "2024-02-29 23:30:00.000000004Z",
                               "2024-02-29 23:30:00.5Z",
                               "2024-02-29 23:30:00.55Z",
                               "2024-02-29T18:31:00-0500",
                               "-0:30",
                               "12:05 AM",
                               "0:59:10",
                               "9:04:59",
                               "9:05",
                               "9:05:00.5",
                               "10:02:03",
                               "12:05 PM",
                               "1:00pm",
                               "100:00:00"};
    for (size_t i = 0; i < COUNT_OF(ascending); i++) {
        for (size_t j = 0; j < COUNT_OF(ascending); j++) {
            int order = ordered_text_compare(text_of(ascending[i]), text_of(ascending[j]));
            cr_expect_eq(COMPARE(order, 0), COMPARE(i, j), "%s, %s", ascending[i], ascending[j]);
        }
    }
}
