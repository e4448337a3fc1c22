// Owns all that a set of aggregate buffers points to, so that they need no destructor.
#pragma once

#include "udaf/base/base.h"

typedef struct buffer_pool buffer_pool;

buffer_pool *buffer_pool_new(void);
void buffer_pool_reset(buffer_pool *pool);
void buffer_pool_free(buffer_pool *pool);
size_t buffer_pool_size(const buffer_pool *pool);          // 0 if no buffer points to anything
size_t buffer_pool_largest_block(const buffer_pool *pool); // 0 if all are small

// A small pool is let past the memory limit: the memory is held by others, who can spill.
bool buffer_pool_may_grow(const buffer_pool *pool, size_t growth);

// Memory that lasts until the pool is reset.
void *buffer_pool_allocate(buffer_pool *pool, size_t size) __attribute__((returns_nonnull));
// As realloc, from NULL or from an earlier result. False if the memory limit does not allow it.
MUST_CHECK bool buffer_pool_resize(buffer_pool *pool, void **block, size_t size);

// For what a plugin takes from elsewhere: the pool destroys it, and counts it as its own until
// then. False if the memory limit does not allow the growth.
void buffer_pool_defer(buffer_pool *pool, void (*destroy)(void *), void *object);
MUST_CHECK bool buffer_pool_count_foreign(buffer_pool *pool, ptrdiff_t growth);

// Numbered blocks, by which a pointer into the pool is told from bytes that only look like one.
uint32_t buffer_pool_add_handle(buffer_pool *pool, const void *block);
void buffer_pool_move_handle(buffer_pool *pool, uint32_t handle, const void *block);
bool buffer_pool_has_handle(const buffer_pool *pool, uint32_t handle, const void *block);
size_t buffer_pool_handle_count(const buffer_pool *pool);
