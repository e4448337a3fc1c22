#include "udaf/base/arena.h"

#include "udaf/base/memory.h"

#include <stdarg.h>
#include <stdio.h>

typedef struct arena_chunk {
    struct arena_chunk *older;
    size_t size;
    char data[];
} arena_chunk;

typedef struct arena_cleanup {
    struct arena_cleanup *older;
    void (*run)(void *);
    void *data;
} arena_cleanup;

#define SMALLEST_CHUNK (4 * KIB)
// With its headers it fills two huge pages.
#define LARGEST_CHUNK (4 * MIB - 256)

void *arena_allocate_in_new_chunk(rf_arena *arena, size_t size) {
    size = round_up(MIN(size, (size_t)PTRDIFF_MAX), 8);
    size_t room =
        MAX(size + 8, MIN(MAX(round_up(arena->size / 2, 8), SMALLEST_CHUNK), LARGEST_CHUNK));
    arena_chunk *chunk = memory_allocate(sizeof *chunk + room + READ_PADDING);
    *chunk = (arena_chunk){arena->chunks, room};
    arena->chunks = chunk;
    arena->size += room;
    arena->next = chunk->data + size;
    arena->end = chunk->data + room;
    return chunk->data;
}

void *arena_zeroed(rf_arena *arena, size_t size) {
    return memset(arena_allocate(arena, size), 0, size);
}

void *arena_copy(rf_arena *arena, const void *data, size_t size) {
    void *copy = arena_allocate(arena, size);
    return size ? memcpy(copy, data, size) : copy;
}

rf_text arena_text(rf_arena *arena, rf_text text) {
    char *copy = arena_allocate(arena, text.length + 1);
    if (text.length)
        memcpy(copy, text.data, text.length);
    copy[text.length] = '\0';
    return (rf_text){copy, text.length};
}

char *arena_string(rf_arena *arena, const char *string) {
    return arena_copy(arena, string, strlen(string) + 1);
}

char *arena_printf(rf_arena *arena, const char *format, ...) {
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    char *text = arena_allocate(arena, size);
    vsnprintf(text, size, format, again);
    va_end(again);
    va_end(arguments);
    return text;
}

// The capacity is implied: the next power of two from the count.
void *arena_grow(rf_arena *arena, const void *array, size_t count, size_t item_size) {
    if (count & (count - 1))
        return (void *)array;
    void *grown = arena_allocate(arena, MAX(2 * count, 1) * item_size);
    return count ? memcpy(grown, array, count * item_size) : grown;
}

void arena_defer(rf_arena *arena, void (*cleanup)(void *), void *data) {
    arena_cleanup entry = {arena->cleanups, cleanup, data};
    arena->cleanups = arena_copy(arena, &entry, sizeof entry);
}

static void run_cleanups(rf_arena *arena) {
    for (; arena->cleanups; arena->cleanups = arena->cleanups->older)
        arena->cleanups->run(arena->cleanups->data);
}

void arena_reset(rf_arena *arena) {
    run_cleanups(arena);
    if (arena->chunks && arena->chunks->older) {
        // One chunk that holds it all makes the next round free of allocations.
        size_t size = arena->size;
        arena_release(arena);
        arena_allocate_in_new_chunk(arena, MIN(size, LARGEST_CHUNK));
    }
    if (arena->chunks)
        arena->next = arena->chunks->data;
}

void arena_release(rf_arena *arena) {
    run_cleanups(arena);
    // The arena may live in one of its own chunks.
    arena_chunk *chunk = arena->chunks;
    *arena = (rf_arena){0};
    while (chunk) {
        arena_chunk *older = chunk->older;
        memory_free(chunk);
        chunk = older;
    }
}
