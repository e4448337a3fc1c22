// Exact sums and ratios, against the hardware's own correctly rounded operations.
#include "udaf/function/exact_sum.h"
#include "tests/unit/function/calls.h"
#include "udaf/base/random.h"
#include "udaf/builtin/aggregate/fixed_sums.h"
#include "udaf/function/host.h"

#include <math.h>

static double random_double(uint64_t *random, int reach) {
    double size = ldexp(1 + random_fraction(random), (int)random_below(random, 2 * reach) - reach);
    return random_below(random, 2) ? size : -size;
}

Test(exact, one_operation_rounds_as_the_hardware_does) {
    uint64_t random = 1;
    for (int i = 0; i < 100000; i++) {
        int reach = i % 2 ? 1022 : 30;
        double a = random_double(&random, reach), b = random_double(&random, reach);
        if (i % 5 == 0) // few bits, so that there are ties and exact quotients
            b = ldexp((double)(1 + random_below(&random, 7)), ilogb(b) - 2);
        exact_number x, y, result;
        exact_from_double(&x, a);
        exact_from_double(&y, b);
        cr_assert(exact_ratio(&x, &y) == a / b, "%a / %a", a, b);
        exact_multiply(&result, &x, &y);
        cr_assert(exact_mean(&result, 1) == a * b, "%a * %a", a, b);
        cr_assert(exact_ratio(&result, &y) == a);
        exact_subtract(&result, &x, &y);
        cr_assert(exact_mean(&result, 1) == a - b, "%a - %a", a, b);
    }
}

// Terms of every size, then their negatives in another order: only the small extra term is left.
Test(exact, terms_of_every_size_cancel) {
    enum { COUNT = 3001, STEP = 7 };
    static double terms[COUNT];
    uint64_t random = 2;
    rf_arena arena = {0};
    rf_error error;
    for (int reach = 2; reach <= 1022; reach += 51) {
        host_call host = {.bound = bind_builtin(&arena, "sum", type_of(RF_DOUBLE)),
                          .error = &error,
                          .arena = &arena};
        rf_call *call = host_enter(&host, "update");
        rf_sum up = {0}, down = {0};
        for (size_t i = 0; i < COUNT; i++)
            terms[i] = random_double(&random, reach);
        cr_assert_eq(fixed_add_all(call, &up, NULL, terms, COUNT), RF_OK);
        cr_assert_eq(rf_sum_add(call, &down, 0x1p-1074), RF_OK);
        for (size_t i = 0; i < COUNT; i++)
            cr_assert_eq(rf_sum_add(call, &down, -terms[i * STEP % COUNT]), RF_OK);
        cr_assert_eq(rf_sum_merge(call, &up, &down), RF_OK);
        cr_assert(rf_sum_value(call, &up) == 0x1p-1074, "reach %d", reach);
        host_leave(&host, RF_OK);
    }
    arena_release(&arena);
}

// max(BIGINT) is given the very bits of a wide sum's tag, in a pool that has wide sums.
Test(exact, bytes_that_look_like_a_wide_sum_travel_unchanged) {
    rf_arena arena = {0};
    rf_error error;
    buffer_pool *pool = buffer_pool_new(), *other = buffer_pool_new();
    const bound_function *sum = bind_builtin(&arena, "sum", type_of(RF_DOUBLE));
    const bound_function *max = bind_builtin(&arena, "max", type_of(RF_BIGINT));
    double terms[] = {1e300, 1, 1e-300, -1e300, -1};
    uint64_t total[3] = {0}, copy[3];
    rf_vector column = {type_of(RF_DOUBLE), terms, NULL}, result;
    rf_update_batch batch = {&column, COUNT_OF(terms), (char *)total, 0, NULL};
    cr_assert_eq(aggregate_update(sum, pool, &batch, &error), RF_OK);
    uint64_t lookalike[2] = {total[1], 1};

    rf_bytes wire = {0};
    cr_assert_eq(aggregate_serialize(max, pool, lookalike, &wire, &error), RF_OK);
    cr_assert_eq(aggregate_serialize(sum, pool, total, &wire, &error), RF_OK);
    buffer_pool_free(pool);
    rf_cursor in = cursor_over(bytes_text(&wire));
    cr_assert_eq(aggregate_deserialize(max, other, copy, &in, &error), RF_OK);
    cr_assert_arr_eq(copy, lookalike, sizeof lookalike);
    cr_assert_eq(aggregate_deserialize(sum, other, copy, &in, &error), RF_OK);
    cr_assert_eq(aggregate_evaluate(sum, other, (char *)copy, 0, 1, &arena, &result, &error),
                 RF_OK);
    cr_assert(vector_get(&result, 0).real == 1e-300);
    cr_assert_eq(in.left, 0);
    buffer_pool_free(other);
    bytes_release(&wire);
    arena_release(&arena);
}
