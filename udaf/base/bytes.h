// A growable run of bytes and a cursor that reads one back. Numbers are in the host's byte order.
#pragma once

#include "udaf/base/arena.h"

// Zeroed, it is empty and ready.
typedef struct {
    char *data;
    size_t size, capacity;
} rf_bytes;

void bytes_grow(rf_bytes *bytes, size_t more);

// Returns where `more` bytes can be written; the caller then advances `size`.
static inline char *bytes_reserve(rf_bytes *bytes, size_t more) {
    if (UNLIKELY(!bytes->data || bytes->capacity - bytes->size < more))
        bytes_grow(bytes, more);
    return bytes->data + bytes->size;
}

// For sizes that grow with the data: NULL if the system refuses.
char *bytes_try_reserve(rf_bytes *bytes, size_t more) MUST_CHECK;

// Returns `size` new bytes at the end, for the caller to fill.
static inline void *bytes_extend(rf_bytes *bytes, size_t size) {
    char *start = bytes_reserve(bytes, size);
    bytes->size += size;
    return start;
}

static inline void bytes_append(rf_bytes *bytes, const void *data, size_t size) {
    if (size)
        memcpy(bytes_extend(bytes, size), data, size);
}

static inline void bytes_append_char(rf_bytes *bytes, char c) { bytes_append(bytes, &c, 1); }

static inline void bytes_append_string(rf_bytes *bytes, const char *string) {
    bytes_append(bytes, string, strlen(string));
}

static inline rf_text bytes_text(const rf_bytes *bytes) {
    return (rf_text){bytes->data ? bytes->data : "", bytes->size};
}

void bytes_printf(rf_bytes *bytes, const char *format, ...) PRINTF_LIKE(2);
// The contents with a NUL after them, which `size` does not count.
const char *bytes_string(rf_bytes *bytes);
void bytes_drop_front(rf_bytes *bytes, size_t size);
void bytes_release(rf_bytes *bytes);
// Releases them, and gives a copy that ends with a NUL.
const char *bytes_keep(rf_bytes *bytes, rf_arena *arena);

// A read past the end gives zeros and sets `failed`, so a caller may check once, at the end.
typedef struct {
    const char *next;
    size_t left;
    bool failed;
} rf_cursor;

static inline rf_cursor cursor_over(rf_text data) {
    return (rf_cursor){.next = data.data, .left = data.length};
}

// The next `size` bytes in place, or NULL.
static inline const char *cursor_take(rf_cursor *cursor, size_t size) {
    if (UNLIKELY(size > cursor->left)) {
        *cursor = (rf_cursor){.next = cursor->next, .failed = true};
        return NULL;
    }
    const char *start = cursor->next;
    cursor->next += size;
    cursor->left -= size;
    return start;
}

static inline void cursor_read(rf_cursor *cursor, void *data, size_t size) {
    if (size == 0)
        return;
    const char *start = cursor_take(cursor, size);
    if (start)
        memcpy(data, start, size);
    else
        memset(data, 0, size);
}

static inline void bytes_write_u64(rf_bytes *bytes, uint64_t number) {
    bytes_append(bytes, &number, sizeof number);
}

static inline uint64_t cursor_u64(rf_cursor *cursor) {
    uint64_t number;
    cursor_read(cursor, &number, sizeof number);
    return number;
}

// Text with its length in front. cursor_text points into the cursor's bytes.
void bytes_write_text(rf_bytes *bytes, rf_text text);
rf_text cursor_text(rf_cursor *cursor);
// The same for a string that may be NULL. cursor_string makes a copy.
void bytes_write_string(rf_bytes *bytes, const char *string);
const char *cursor_string(rf_cursor *cursor, rf_arena *arena);
