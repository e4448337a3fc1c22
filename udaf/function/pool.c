// Small blocks come from an arena, with a free list for each size; large ones from the system.
#include "udaf/function/pool.h"

#include "udaf/base/arena.h"
#include "udaf/base/bytes.h"
#include "udaf/base/context.h"

// Small capacities go in steps of 16 bytes up to 256, and then in powers of two.
enum { SIZE_STEP = 16, STEPPED_LIMIT = 256, SMALL_LIMIT = 4096, SIZE_CLASS_COUNT = 21 };

// Small blocks have only the `capacity` in front of them.
typedef struct large_header {
    struct large_header *previous, *next;
    size_t capacity;
} large_header;

struct buffer_pool {
    rf_arena arena;
    void *free_blocks[SIZE_CLASS_COUNT]; // each holds the address of the next
    large_header *large_blocks;
    size_t large_size;
    size_t foreign_size; // that a plugin took from elsewhere
    rf_bytes handles;
};

buffer_pool *buffer_pool_new(void) { return NEW(buffer_pool); }

void buffer_pool_reset(buffer_pool *pool) {
    arena_release(&pool->arena); // first, since its cleanups may still look at the large blocks
    current_context->memory.used -= pool->foreign_size;
    while (pool->large_blocks) {
        large_header *next = pool->large_blocks->next;
        memory_free(pool->large_blocks);
        pool->large_blocks = next;
    }
    bytes_release(&pool->handles);
    *pool = (buffer_pool){0};
}

void buffer_pool_free(buffer_pool *pool) {
    if (pool)
        buffer_pool_reset(pool);
    memory_free(pool);
}

size_t buffer_pool_size(const buffer_pool *pool) {
    return pool->arena.size + pool->large_size + pool->foreign_size + pool->handles.capacity;
}

size_t buffer_pool_largest_block(const buffer_pool *pool) {
    size_t largest = 0;
    for (const large_header *block = pool->large_blocks; block; block = block->next)
        largest = MAX(largest, block->capacity);
    return largest;
}

void *buffer_pool_allocate(buffer_pool *pool, size_t size) {
    return arena_allocate(&pool->arena, size);
}

bool buffer_pool_may_grow(const buffer_pool *pool, size_t growth) {
    return growth <= memory_available() || buffer_pool_size(pool) + growth <= memory_limit() / 8;
}

void buffer_pool_defer(buffer_pool *pool, void (*destroy)(void *), void *object) {
    arena_defer(&pool->arena, destroy, object);
}

bool buffer_pool_count_foreign(buffer_pool *pool, ptrdiff_t growth) {
    bool fits = growth <= 0 || buffer_pool_may_grow(pool, (size_t)growth);
    size_t change = (size_t)MAX(growth, -(ptrdiff_t)pool->foreign_size);
    memory_account *memory = &current_context->memory;
    pool->foreign_size += change;
    memory->used += change;
    memory->peak = MAX(memory->peak, memory->used);
    return fits;
}

static size_t capacity_of(const void *block) { return block ? ((const size_t *)block)[-1] : 0; }

static size_t small_capacity(size_t size) {
    if (size <= STEPPED_LIMIT)
        return round_up(size, SIZE_STEP);
    return (size_t)2 << (63 - __builtin_clzll(size - 1));
}

static void **free_list(buffer_pool *pool, size_t capacity) {
    if (capacity <= STEPPED_LIMIT)
        return &pool->free_blocks[capacity / SIZE_STEP];
    return &pool->free_blocks[STEPPED_LIMIT / SIZE_STEP +
                              __builtin_ctzll(capacity / STEPPED_LIMIT)];
}

static void *take_small(buffer_pool *pool, size_t size) {
    size_t capacity = small_capacity(size);
    void **list = free_list(pool, capacity);
    void *reused = *list;
    if (reused) {
        *list = *(void **)reused;
        return reused;
    }
    bool needs_chunk = capacity + sizeof(size_t) >= (size_t)(pool->arena.end - pool->arena.next);
    if (needs_chunk && !buffer_pool_may_grow(pool, capacity))
        return NULL;
    size_t *header = arena_allocate(&pool->arena, sizeof(size_t) + capacity);
    *header = capacity;
    return header + 1;
}

static void link_large(buffer_pool *pool, large_header *header, size_t capacity) {
    *header = (large_header){.next = pool->large_blocks, .capacity = capacity};
    if (header->next)
        header->next->previous = header;
    pool->large_blocks = header;
    pool->large_size += capacity;
}

static large_header *unlink_large(buffer_pool *pool, void *block) {
    large_header *header = (large_header *)block - 1;
    *(header->previous ? &header->previous->next : &pool->large_blocks) = header->next;
    if (header->next)
        header->next->previous = header->previous;
    pool->large_size -= header->capacity;
    return header;
}

static void *resize_large(buffer_pool *pool, void *block, size_t size) {
    if (size > PTRDIFF_MAX / 2 || !buffer_pool_may_grow(pool, size - capacity_of(block)))
        return NULL;
    large_header *old = block ? unlink_large(pool, block) : NULL;
    large_header *header = memory_try_resize(old, sizeof(large_header) + size + READ_PADDING);
    if (header)
        link_large(pool, header, size);
    else if (old)
        link_large(pool, old, old->capacity);
    return header ? header + 1 : NULL;
}

static void give_back(buffer_pool *pool, void *block) {
    size_t capacity = capacity_of(block);
    if (capacity > SMALL_LIMIT) {
        memory_free(unlink_large(pool, block));
    } else if (block) {
        void **list = free_list(pool, capacity);
        *(void **)block = *list;
        *list = block;
    }
}

bool buffer_pool_resize(buffer_pool *pool, void **block, size_t size) {
    size_t capacity = capacity_of(*block);
    if (size == 0) {
        give_back(pool, *block);
        *block = NULL;
    }
    if (size <= capacity)
        return true;
    void *grown = size > SMALL_LIMIT
                      ? resize_large(pool, capacity > SMALL_LIMIT ? *block : NULL, size)
                      : take_small(pool, size);
    if (!grown)
        return false;
    if (capacity > 0 && capacity <= SMALL_LIMIT) {
        memcpy(grown, *block, capacity);
        give_back(pool, *block);
    }
    *block = grown;
    return true;
}

size_t buffer_pool_handle_count(const buffer_pool *pool) {
    return pool->handles.size / sizeof(void *);
}

uint32_t buffer_pool_add_handle(buffer_pool *pool, const void *block) {
    bytes_append(&pool->handles, &block, sizeof block);
    return (uint32_t)(buffer_pool_handle_count(pool) - 1);
}

void buffer_pool_move_handle(buffer_pool *pool, uint32_t handle, const void *block) {
    ((const void **)pool->handles.data)[handle] = block;
}

bool buffer_pool_has_handle(const buffer_pool *pool, uint32_t handle, const void *block) {
    return handle < buffer_pool_handle_count(pool) &&
           ((const void **)pool->handles.data)[handle] == block;
}
