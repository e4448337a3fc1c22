// The pool behind growing buffers.
#include "udaf/function/pool.h"
#include "udaf/base/memory.h"
#include "udaf/base/random.h"

#include <criterion/criterion.h>

Test(pool, blocks_keep_their_bytes_through_any_resizing) {
    enum { BLOCKS = 50 };
    void *blocks[BLOCKS] = {0};
    size_t sizes[BLOCKS] = {0}, used_before = memory_used();
    uint64_t random = 3;
    buffer_pool *pool = buffer_pool_new();
    for (int step = 0; step < 20000; step++) {
        size_t i = random_below(&random, BLOCKS);
        size_t size = random_below(&random, UINT64_C(1) << random_below(&random, 15));
        cr_assert(buffer_pool_resize(pool, &blocks[i], size));
        size_t changed = 0;
        for (size_t at = 0; at < MIN(size, sizes[i]); at++)
            changed += ((char *)blocks[i])[at] != (char)i;
        cr_assert_eq(changed, 0);
        if (size > 0)
            memset(blocks[i], (int)i, size);
        sizes[i] = size;
    }
    buffer_pool_reset(pool);
    cr_assert_eq(buffer_pool_size(pool), 0);
    buffer_pool_free(pool);
    cr_assert_eq(memory_used(), used_before);
}

Test(pool, many_small_blocks_cannot_pass_the_limit_either) {
    memory_set_limit(8 * MIB);
    buffer_pool *pool = buffer_pool_new();
    cr_assert_not(buffer_pool_resize(pool, &(void *){NULL}, 9 * MIB));
    size_t blocks = 0;
    while (blocks < MIB && buffer_pool_resize(pool, &(void *){NULL}, 100))
        blocks++;
    cr_assert(blocks * 100 > 4 * MIB && memory_used() < 12 * MIB);
    buffer_pool_free(pool);
}
