// Small macros that every module uses.
#pragma once

#include "rankfold.h"

#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b))) // -1, 0 or 1

// Marks a function that every rank must call, in the same order. It returns the same status
// and error on all of them.
#define COLLECTIVE

// Compiles a plain loop twice, so that the compiler may use AVX2 where the CPU has it. In a FUSED
// one, `fma` and the counting of bits become single instructions too.
#if defined(__x86_64__) && !defined(__clang__)
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#define FUSED __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define VECTORISED
#define FUSED
#endif

// Every text value, and every block from an arena or an rf_bytes, is followed by this many
// readable bytes, so that vector loads may run past the end.
enum { READ_PADDING = 64 };

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)
#define HUGE_PAGE (2 * MIB)
#define CACHE_LINE 64

static inline size_t round_up(size_t size, size_t multiple) {
    return (size + multiple - 1) / multiple * multiple;
}

static inline rf_text text_of(const char *string) { return (rf_text){string, strlen(string)}; }

static inline bool text_equal(rf_text a, rf_text b) {
    return a.length == b.length && (a.length == 0 || memcmp(a.data, b.data, a.length) == 0);
}

static inline bool text_has_prefix(rf_text text, rf_text start) {
    return text.length >= start.length && text_equal((rf_text){text.data, start.length}, start);
}

static inline bool has_prefix(const char *string, const char *start) {
    return strncmp(string, start, strlen(start)) == 0;
}

// Copies text in one step where it is short, so it may write READ_PADDING bytes past the end
// that it returns.
static inline char *copy_padded(char *out, rf_text text) {
    char step[32]; // the padding after the text may be where `out` starts
    if (LIKELY(text.length <= sizeof step))
        memcpy(out, memcpy(step, text.data, sizeof step), sizeof step);
    else
        memcpy(out, text.data, text.length);
    return out + text.length;
}

// For printf's "%.*s".
#define TEXT_ARGS(text) (int)(text).length, (text).data
