// After the size comes a series of elements. The low two bits of an element's first byte make it a
// literal, or a copy of earlier output whose distance takes 1, 2 or 4 more bytes.
#include "partition/parquet/snappy.h"

#include "partition/parquet/thrift.h"
#include "udaf/text/ascii.h"

enum { LITERAL, NEAR_COPY, COPY, FAR_COPY };
enum { STEP = 16, LONGEST_COPY = 64, LONGEST_SHORT_LITERAL = 60 };
enum { WINDOW = 256 - LONGEST_COPY }; // so that the place of the next element fits a byte

typedef struct {
    const uint8_t *in, *in_end;
    char *start, *out, *out_end;
    size_t wide_windows; // that are still to come
} unpacker;

static size_t low_bytes(const uint8_t *bytes, size_t count) {
    return load_word((const char *)bytes) & ((UINT64_C(1) << 8 * count) - 1);
}

// A copy from at most a word back, as in a run of one number. Nothing that it stores is loaded
// again, which would wait for the store.
static void repeat_bytes(char *out, size_t period, size_t length) {
    enum { WORD = sizeof(uint64_t), WORDS_AT_ONCE = 4 };
    static const uint8_t steps[WORD + 1] = {0, 8, 8, 6, 8, 5, 6, 7, 8};
    uint64_t word = load_word(out - period) & UINT64_MAX >> 8 * (WORD - period);
    for (size_t filled = period; filled < WORD; filled *= 2)
        word |= word << 8 * filled;
    for (const char *end = out + length; out < end;)
        for (size_t i = 0; i < WORDS_AT_ONCE; i++, out += steps[period])
            memcpy(out, &word, WORD);
}

// Any element.
static bool take_element(unpacker *self) {
    size_t tag = *self->in++, kind = tag & 3, length = (tag >> 2) + 1;
    size_t extra = kind == LITERAL    ? length - MIN(length, LONGEST_SHORT_LITERAL)
                   : kind == FAR_COPY ? 4
                                      : kind;
    size_t number = low_bytes(self->in, extra);
    self->in += extra;
    if (kind == LITERAL && extra)
        length = number + 1;
    if (kind == NEAR_COPY) {
        length = (tag >> 2 & 7) + 4;
        number |= tag >> 5 << 8;
    }
    char *out = self->out;
    if (self->in > self->in_end || length > (size_t)(self->out_end - out))
        return false;
    self->out += length;
    if (kind == LITERAL) {
        if (length > (size_t)(self->in_end - self->in))
            return false;
        memcpy(out, self->in, length);
        self->in += length;
        return true;
    }
    if (number - 1 >= (size_t)(out - self->start))
        return false;
    if (number <= sizeof(uint64_t)) {
        repeat_bytes(out, number, length);
        return true;
    }
    // What overlaps itself repeats, so each step can take twice as much as the last.
    const char *from = out - number;
    for (size_t step; out < self->out; out += step) {
        char bytes[STEP];
        memcpy(out, memcpy(bytes, from, STEP), STEP);
        step = MIN((size_t)(out - from), STEP);
        from += step == STEP ? STEP : 0;
    }
    return true;
}

// ---- Plain moves, a window of input at a time ----

// Each byte of a window, read as if an element started there. Vector code works this out, so that
// going from one element to the next is a single load.
typedef struct {
    uint8_t next[WINDOW], lengths[WINDOW]; // the length is 0 if it takes more than a plain move
    uint16_t distances[WINDOW];            // 0 for a literal
} window;

typedef uint8_t lanes __attribute__((vector_size(STEP), aligned(1), may_alias));

VECTORISED static void read_window(const uint8_t *restrict in, window *restrict out) {
    lanes after = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
    for (size_t i = 0; i < WINDOW; i += STEP, after += STEP) {
        lanes tag = *(const lanes *)(in + i), kind = tag & 3, upper = tag >> 2;
        lanes is_literal = (lanes)(kind == LITERAL), is_near = (lanes)(kind == NEAR_COPY);
        lanes length = (is_near & ((upper & 7) + 4)) | (~is_near & (upper + 1));
        lanes low = *(const lanes *)(in + i + 1) & ~is_literal;
        lanes high = (is_near & tag >> 5) | ((lanes)(kind == COPY) & *(const lanes *)(in + i + 2));
        lanes longest = low | (is_literal & LONGEST_SHORT_LITERAL) | ~(lanes)(high == 0);
        *(lanes *)(out->next + i) = after + kind + (is_literal & length);
        *(lanes *)(out->lengths + i) = length & (lanes)((length <= longest) & (kind != FAR_COPY));
        lanes *distances = (lanes *)(out->distances + i);
        distances[0] = __builtin_shufflevector(low, high, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21,
                                               6, 22, 7, 23);
        distances[1] = __builtin_shufflevector(low, high, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13,
                                               29, 14, 30, 15, 31);
    }
}

// Takes elements of up to `width` bytes from byte `at` of the window on, with no branch on their
// kind. Returns where it stopped.
ALWAYS_INLINE size_t take_moves(unpacker *self, const uint8_t *first, const window *elements,
                                size_t at, size_t width) {
    const char *start = self->start, *end = self->out_end;
    char *out = self->out;
    for (; at < WINDOW; at = elements->next[at]) {
        size_t length = elements->lengths[at], distance = elements->distances[at];
        uintptr_t copied = (uintptr_t)out - distance, literal = (uintptr_t)first + at + 1;
        if (UNLIKELY(length - 1 >= width || copied < (uintptr_t)start || out >= end))
            break;
        uintptr_t from = __builtin_expect_with_probability(!distance, 0, 0.5) ? literal : copied;
        for (size_t i = 0; i < width / STEP; i++)
            ((lanes *)out)[i] = ((const lanes *)from)[i]; // NOLINT(performance-no-int-to-ptr)
        out += length;
    }
    self->out = out;
    return at;
}

// Where long elements are common, as in text, moving every one as if it were long beats a branch.
static bool take_window(unpacker *self) {
    enum { MANY_LONG = 3, WIDE_WINDOWS = 64 };
    window elements;
    const uint8_t *first = self->in;
    read_window(first, &elements);
    self->wide_windows -= self->wide_windows > 0;
    for (size_t at = 0, long_count = 0; at < WINDOW; at = (size_t)(self->in - first)) {
        at = self->wide_windows ? take_moves(self, first, &elements, at, LONGEST_COPY)
                                : take_moves(self, first, &elements, at, STEP);
        self->in = first + at;
        if (at >= WINDOW || self->out >= self->out_end)
            break;
        if (elements.lengths[at] > STEP && ++long_count == MANY_LONG)
            self->wide_windows = WIDE_WINDOWS;
        if (!take_element(self))
            return false;
    }
    return true;
}

bool snappy_unpack(rf_text stored, char *page, size_t size) {
    rf_cursor header = cursor_over(stored);
    if (cursor_varint(&header) != size || header.failed)
        return false;
    const uint8_t *in = (const uint8_t *)header.next;
    unpacker self = {in, in + header.left, page, page, .out_end = page + size};
    while (self.in < self.in_end && self.out < self.out_end)
        if (!(self.in_end - self.in > WINDOW + LONGEST_COPY ? take_window : take_element)(&self))
            return false;
    return self.in == self.in_end && self.out == self.out_end;
}
