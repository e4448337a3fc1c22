// Memory that is freed all at once. A zeroed rf_arena is empty and ready.
#pragma once

#include "udaf/base/base.h"

typedef struct {
    char *next, *end;
    struct arena_chunk *chunks;
    struct arena_cleanup *cleanups;
    size_t size; // bytes held
} rf_arena;

void *arena_allocate_in_new_chunk(rf_arena *arena, size_t size) __attribute__((returns_nonnull));

// Aligned to 8 bytes, not zeroed, never NULL.
static inline void *arena_allocate(rf_arena *arena, size_t size) {
    if (UNLIKELY(size >= (size_t)(arena->end - arena->next)))
        return arena_allocate_in_new_chunk(arena, size);
    void *block = arena->next;
    arena->next += round_up(size, 8);
    return block;
}

static inline size_t arena_used(const rf_arena *arena) {
    return arena->size - (size_t)(arena->end - arena->next);
}

void *arena_zeroed(rf_arena *arena, size_t size) __attribute__((returns_nonnull));
void *arena_copy(rf_arena *arena, const void *data, size_t size) __attribute__((returns_nonnull));
// These three end their copy with a NUL.
rf_text arena_text(rf_arena *arena, rf_text text);
char *arena_string(rf_arena *arena, const char *string);
char *arena_printf(rf_arena *arena, const char *format, ...) PRINTF_LIKE(2);

#define ARENA_NEW(arena, type) ((type *)arena_zeroed(arena, sizeof(type)))
#define ARENA_ARRAY(arena, type, count) ((type *)arena_zeroed(arena, sizeof(type) * (count)))

// Appends to an array that only this macro has grown, from NULL and a count of 0.
#define ARENA_APPEND(arena, array, count, ...)                                                     \
    ((array) = arena_grow(arena, array, count, sizeof(__typeof__(*(array)))),                      \
     (array)[count] = (__VA_ARGS__), (void)(count)++)
void *arena_grow(rf_arena *arena, const void *array, size_t count, size_t item_size)
    __attribute__((returns_nonnull));

// Calls `cleanup(data)` at the next reset or release, newest first.
void arena_defer(rf_arena *arena, void (*cleanup)(void *), void *data);

// Frees the contents and keeps the memory for reuse.
void arena_reset(rf_arena *arena);
void arena_release(rf_arena *arena);
