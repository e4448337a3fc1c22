#include "udaf/base/bytes.h"

#include "udaf/base/memory.h"

#include <stdarg.h>
#include <stdio.h>

static size_t grown_capacity(const rf_bytes *bytes, size_t more) {
    size_t needed = bytes->size + MIN(more, (size_t)PTRDIFF_MAX);
    return MAX(needed, bytes->capacity + bytes->capacity / 2 + 64);
}

void bytes_grow(rf_bytes *bytes, size_t more) {
    bytes->capacity = grown_capacity(bytes, more);
    bytes->data = memory_resize(bytes->data, bytes->capacity + READ_PADDING);
}

char *bytes_try_reserve(rf_bytes *bytes, size_t more) {
    if (!bytes->data || bytes->capacity - bytes->size < more) {
        size_t capacity = grown_capacity(bytes, more);
        char *data = memory_try_resize(bytes->data, capacity + READ_PADDING);
        if (!data)
            return NULL;
        *bytes = (rf_bytes){data, bytes->size, capacity};
    }
    return bytes->data + bytes->size;
}

void bytes_printf(rf_bytes *bytes, const char *format, ...) {
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    vsnprintf(bytes_reserve(bytes, length + 1), length + 1, format, again);
    bytes->size += length;
    va_end(again);
    va_end(arguments);
}

const char *bytes_string(rf_bytes *bytes) {
    *bytes_reserve(bytes, 1) = '\0';
    return bytes->data;
}

void bytes_drop_front(rf_bytes *bytes, size_t size) {
    bytes->size -= size;
    if (size && bytes->size)
        memmove(bytes->data, bytes->data + size, bytes->size);
}

const char *bytes_keep(rf_bytes *bytes, rf_arena *arena) {
    const char *copy = arena_text(arena, bytes_text(bytes)).data;
    bytes_release(bytes);
    return copy;
}

void bytes_release(rf_bytes *bytes) {
    memory_free(bytes->data);
    *bytes = (rf_bytes){0};
}

// The length goes seven bits to a byte, since most text is short.
void bytes_write_text(rf_bytes *bytes, rf_text text) {
    size_t rest = text.length;
    for (; rest >= 0x80; rest >>= 7)
        bytes_append_char(bytes, (char)(rest | 0x80));
    bytes_append_char(bytes, (char)rest);
    bytes_append(bytes, text.data, text.length);
}

rf_text cursor_text(rf_cursor *cursor) {
    size_t length = 0;
    uint8_t byte = 0x80;
    for (unsigned shift = 0; byte & 0x80 && shift < 64; shift += 7) {
        cursor_read(cursor, &byte, 1);
        length |= (size_t)(byte & 0x7f) << shift;
    }
    const char *data = cursor_take(cursor, length);
    return data ? (rf_text){data, length} : (rf_text){"", 0};
}

void bytes_write_string(rf_bytes *bytes, const char *string) {
    bytes_write_text(bytes, string ? (rf_text){string, strlen(string) + 1} : (rf_text){"", 0});
}

const char *cursor_string(rf_cursor *cursor, rf_arena *arena) {
    rf_text text = cursor_text(cursor);
    return text.length ? arena_copy(arena, text.data, text.length) : NULL;
}
