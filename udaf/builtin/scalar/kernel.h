// What the built-in scalar functions are written with: batch loops and rows of their tables.
#pragma once

#include "udaf/function/host.h"
#include "udaf/text/utf8.h"

#define UNUSED __attribute__((unused))

// ---- Tables ----

// The first overload of a name carries its documentation. More fields of rf_function may follow.
#define FUNCTION(name_, arguments_, returns_, compute_, description_, example_, ...)               \
    OVERLOAD(name_, arguments_, returns_, compute_, .description = (description_),                 \
             .example = "SELECT " example_, __VA_ARGS__)
#define OVERLOAD(name_, arguments_, returns_, compute_, ...)                                       \
    {                                                                                              \
        .name = (name_), .arguments = (arguments_), .returns = (returns_), .compute = (compute_),  \
        __VA_ARGS__                                                                                \
    }
// ---- Batch loops ----

typedef rf_status (*kernel)(rf_call *, const rf_vector *arguments, size_t count, rf_vector *result);

#define KERNEL(name)                                                                               \
    static rf_status name(UNUSED rf_call *call, UNUSED const rf_vector *arguments,                 \
                          UNUSED size_t count, UNUSED rf_vector *result)
#define BIND(name) static rf_status name(rf_call *call, UNUSED const rf_value *const *constants)

// An expression of the first argument, `a`, and the last, `b`. It runs on the arbitrary values
// under NULLs too, so that the loop has no branch and the compiler can vectorise it.
#define EVERY_ROW(name, result_type, argument_type, expression)                                    \
    VECTORISED KERNEL(name) {                                                                      \
        const argument_type *firsts = arguments[0].values;                                         \
        const argument_type *lasts = arguments[call->argument_count - 1].values;                   \
        __typeof__(result_type) *restrict results = result->values;                                \
        for (size_t i = 0; i < count; i++) {                                                       \
            UNUSED const argument_type a = firsts[i], b = lasts[i];                                \
            results[i] = (expression);                                                             \
        }                                                                                          \
        return RF_OK;                                                                              \
    }

// Likewise, where `failure` is returned if `is_bad` holds for a row that is not NULL. Both may
// use the expression's value, `r`.
#define EVERY_ROW_CHECKED(name, type, expression, is_bad, failure)                                 \
    VECTORISED KERNEL(name) {                                                                      \
        const type *firsts = arguments[0].values;                                                  \
        const type *lasts = arguments[call->argument_count - 1].values;                            \
        __typeof__(type) *restrict results = result->values;                                       \
        int64_t any_bad = 0;                                                                       \
        for (size_t i = 0; i < count; i++) {                                                       \
            UNUSED const type a = firsts[i], b = lasts[i], r = results[i] = (expression);          \
            any_bad |= (is_bad) ? -1 : 0;                                                          \
        }                                                                                          \
        for (size_t i = 0; any_bad && i < count; i++) {                                            \
            UNUSED const type a = firsts[i], b = lasts[i], r = results[i];                         \
            if (!result->nulls[i] && (is_bad))                                                     \
                return (failure);                                                                  \
        }                                                                                          \
        return RF_OK;                                                                              \
    }

// What the body of a PER_ROW may return beside an rf_status.
enum { GIVES_NULL = -1 };

// A body follows, which sees `call` and `row`, sets `*out` and returns a status. Unlike RF_SCALAR,
// it knows the result's type when it is compiled.
#define PER_ROW(name, result_type)                                                                 \
    ALWAYS_INLINE rf_status name##_row(rf_call *call, rf_row row, __typeof__(result_type) *out);   \
    KERNEL(name) {                                                                                 \
        __typeof__(result_type) *restrict results = result->values;                                \
        uint8_t *restrict nulls = result->nulls;                                                   \
        for (size_t i = 0; i < count; i++) {                                                       \
            rf_status status =                                                                     \
                nulls[i] ? RF_OK : name##_row(call, (rf_row){arguments, i}, &results[i]);          \
            if (status == GIVES_NULL)                                                              \
                nulls[i] = true;                                                                   \
            else                                                                                   \
                RF_TRY(status);                                                                    \
        }                                                                                          \
        return RF_OK;                                                                              \
    }                                                                                              \
    ALWAYS_INLINE rf_status name##_row(UNUSED rf_call *call, UNUSED rf_row row,                    \
                                       __typeof__(result_type) *out)

// For one that cannot fail.
#define PER_ROW_VALUE(name, result_type, expression)                                               \
    PER_ROW(name, result_type) {                                                                   \
        *out = (expression);                                                                       \
        return RF_OK;                                                                              \
    }

// For text that the body appends to `out`.
#define PER_ROW_TEXT(name)                                                                         \
    static inline rf_status name##_row(rf_call *call, rf_row row, rf_bytes *out);                  \
    KERNEL(name) { return kernel_build_text(name##_row, call, arguments, count, result); }         \
    static inline rf_status name##_row(UNUSED rf_call *call, rf_row row, rf_bytes *out)
rf_status kernel_build_text(rf_status (*append)(rf_call *, rf_row, rf_bytes *), rf_call *call,
                            const rf_vector *arguments, size_t count, rf_vector *result);

// For a result of any type. `*out` starts as NULL.
#define PER_ROW_ANY(name)                                                                          \
    ALWAYS_INLINE rf_status name##_value(rf_call *call, rf_row row, rf_value *out);                \
    ALWAYS_INLINE rf_status name##_row(rf_call *call, rf_row row, rf_value *out) {                 \
        *out = NULL_VALUE;                                                                         \
        return name##_value(call, row, out);                                                       \
    }                                                                                              \
    RF_SCALAR(name, name##_row)                                                                    \
    ALWAYS_INLINE rf_status name##_value(UNUSED rf_call *call, rf_row row, rf_value *out)

// The same function with its two arguments the other way round.
#define SWAPPED(name, other)                                                                       \
    KERNEL(name) { return other(call, (rf_vector[]){arguments[1], arguments[0]}, count, result); }

// The same function with NULL in place of an error.
#define TRYING(name, other)                                                                        \
    KERNEL(name) { return kernel_try(other, call, arguments, count, result); }
rf_status kernel_try(kernel run, rf_call *call, const rf_vector *arguments, size_t count,
                     rf_vector *result);

// Gives the first argument.
rf_status kernel_identity(rf_call *call, const rf_vector *arguments, size_t count,
                          rf_vector *result);

// ---- Inside a function ----

static inline int64_t optional_bigint(const rf_call *call, rf_row row, size_t n, int64_t absent) {
    return n < call->argument_count ? rf_bigint(row, n) : absent;
}

static inline bool optional_boolean(const rf_call *call, rf_row row, size_t n, bool absent) {
    return n < call->argument_count ? rf_boolean(row, n) : absent;
}

// A literal with the READ_PADDING that text values have.
#define PADDED_TEXT(literal)                                                                       \
    __extension__({                                                                                \
        static const char padded[sizeof(literal) + READ_PADDING] = {literal};                      \
        (rf_text){padded, sizeof(literal) - 1};                                                    \
    })

static inline rf_text optional_text(const rf_call *call, rf_row row, size_t n, rf_text absent) {
    return n < call->argument_count ? rf_string(row, n) : absent;
}

static inline void append_text(rf_bytes *out, rf_text text) {
    out->size = copy_padded(bytes_reserve(out, text.length + READ_PADDING), text) - out->data;
}

// The type that every `step`th argument from `first` on widens to. They are cast to it.
MUST_CHECK rf_status unify_arguments(rf_call *call, size_t first, size_t step,
                                     const rf_type **common);

// Adds a hint to the error that rf_fail has just set.
#define with_hint(call, failure, ...) ((void)(failure), error_hint(call_error(call), __VA_ARGS__))

// A value for a message, cut short if it is long.
const char *shown_value(rf_call *call, const rf_type *type, const rf_value *value);
const char *shown_argument(rf_call *call, rf_row row, size_t n);

// The most that one text or array result may take, so that repeat('x', 1e12) is refused.
#define RESULT_MAX_BYTES (64 * MIB)
// Fails if `count` things of `size` bytes exceed that, or would make the batch too wide.
MUST_CHECK rf_status check_result_size(rf_call *call, uint64_t count, size_t size);

// The same for a row's text, which began at `start`.
static inline rf_status check_text_size(rf_call *call, const rf_bytes *out, size_t start) {
    return LIKELY(out->size - start <= RESULT_MAX_BYTES)
               ? RF_OK
               : check_result_size(call, out->size - start, 1);
}

// Remembers the text that something was last compiled from, since patterns and zones seldom vary.
// True if `text` differs from it, which it then replaces.
static inline bool source_changed(rf_bytes *source, rf_text text) {
    if (LIKELY(source->data && padded_text_equal(bytes_text(source), text)))
        return false;
    source->size = 0;
    bytes_append(source, text.data, text.length);
    bytes_string(source);
    return true;
}
