#include "partition/arrays/plain.h"

#include "udaf/function/decimal.h"
#include "udaf/text/utf8.h"
#include "udaf/value/calendar.h"

#define NUMBER_ELEMENTS(X)                                                                         \
    X(RF_INT8, int8_t)                                                                             \
    X(RF_INT16, int16_t)                                                                           \
    X(RF_INT32, int32_t)                                                                           \
    X(RF_INT64, int64_t)                                                                           \
    X(RF_UINT8, uint8_t)                                                                           \
    X(RF_UINT16, uint16_t)                                                                         \
    X(RF_UINT32, uint32_t)                                                                         \
    X(RF_UINT64, uint64_t)                                                                         \
    X(RF_FLOAT32, float)                                                                           \
    X(RF_FLOAT64, double)

// Of one value; 0 if the array names no element, or RF_CHARS without a width.
static size_t plain_width(const rf_array *array) {
#define WIDTH(element, type) [element] = sizeof(type),
    static const size_t widths[] = {NUMBER_ELEMENTS(WIDTH) WIDTH(RF_C_STRING, char *)
                                        WIDTH(RF_TEXT, rf_text)};
    if (array->element == RF_CHARS)
        return array->width;
    return (size_t)array->element < COUNT_OF(widths) ? widths[array->element] : 0;
}

static ptrdiff_t stride_of(const rf_array *array) {
    return array->is_constant ? 0 : array->stride ? array->stride : (ptrdiff_t)plain_width(array);
}

char *plain_address(const rf_array *array, size_t row) {
    return (char *)array->values + (ptrdiff_t)row * stride_of(array);
}

rf_status plain_check(const rf_array *array, const rf_column *column, rf_error *error) {
    if (!array || !array->values)
        return error_set(error, "the array for the column %s is NULL", column->name);
    if (plain_width(array) == 0) {
        error_set(error, "the array for the column %s has no %s", column->name,
                  array->element == RF_CHARS ? "width" : "element type");
        return error_hint(error, "make it with rf_array_of, or set its .element and .width");
    }
    rf_kind kind = column->type->kind;
    bool is_text = array->element >= RF_C_STRING, is_float = array->element >= RF_FLOAT32;
    bool fills = is_text    ? kind == RF_STRING
                 : is_float ? kind == RF_DOUBLE
                            : kind != RF_STRING && kind < RF_ARRAY;
    if (fills || kind == RF_NULL)
        return RF_OK;
    rf_arena arena = {0};
    error_set(error, "the column %s is a %s, but its array holds %s", column->name,
              type_name(&arena, column->type),
              is_text    ? "text"
              : is_float ? "floating-point numbers"
                         : "integers");
    arena_release(&arena);
    return kind >= RF_ARRAY ? error_hint(error, "give nested values through Arrow") : RF_FAILED;
}

rf_status refuse_value(const rf_type *type, size_t row, rf_arena *arena, rf_error *error) {
    error_set(error, "the value lies outside the range of %s", type_name(arena, type));
    return error_at_row(error, row);
}

// Memory is readable in whole pages, which are no smaller than this.
static bool has_padding(const char *end, const char *readable_end) {
    enum { PAGE = 4096 };
    return (uintptr_t)end + READ_PADDING <= round_up((uintptr_t)readable_end, PAGE);
}

rf_text text_with_padding(rf_text text, const char *end, rf_arena *arena) {
    if (UNLIKELY(end - (text.data + text.length) < READ_PADDING))
        text.data = arena_copy(arena, text.data, text.length);
    return text;
}

// ---- Numbers ----

#define CONVERT_TO(to, from)                                                                       \
    for (size_t i = 0; i < count; i++) {                                                           \
        from value;                                                                                \
        memcpy(&value, start + (ptrdiff_t)i * stride, sizeof value);                               \
        ((to *)out)[i] = (to)value;                                                                \
    }

ALWAYS_INLINE void convert_each(rf_element element, const char *restrict start, ptrdiff_t stride,
                                size_t count, bool to_doubles, void *restrict out) {
#define CONVERT(name, type)                                                                        \
    if (element == (name) && to_doubles)                                                           \
        CONVERT_TO(double, type)                                                                   \
    else if (element == (name) && (name) < RF_FLOAT32)                                             \
    CONVERT_TO(int64_t, type)
    NUMBER_ELEMENTS(CONVERT)
}

// With a constant stride the compiler can use vectors.
VECTORISED static void convert(const rf_array *array, row_span rows, bool to_doubles, void *out) {
    const char *start = plain_address(array, rows.first);
    ptrdiff_t stride = stride_of(array);
#define CONVERT_ADJACENT(name, type)                                                               \
    if (array->element == (name) && stride == sizeof(type))                                        \
        convert_each(name, start, sizeof(type), rows.count, to_doubles, out);                      \
    else
    NUMBER_ELEMENTS(CONVERT_ADJACENT)
    convert_each(array->element, start, stride, rows.count, to_doubles, out);
}

// As doubles or as 64-bit integers.
static void *read_words(const rf_array *array, row_span rows, bool to_doubles, rf_arena *arena) {
    char *start = plain_address(array, rows.first);
    bool is_alike = to_doubles ? array->element == RF_FLOAT64 : plain_width(array) == 8;
    if (is_alike && stride_of(array) == 8 && (uintptr_t)start % 8 == 0 &&
        has_padding(start + 8 * rows.count, plain_address(array, rows.length)))
        return start;
    void *words = arena_allocate(arena, 8 * rows.count);
    convert(array, rows, to_doubles, words);
    return words;
}

static rf_status read_numbers(const rf_array *array, row_span rows, rf_arena *arena,
                              rf_vector *vector, rf_error *error) {
    const rf_type *type = vector->type;
    const int64_t *words = vector->values = read_words(array, rows, type->kind == RF_DOUBLE, arena);
    bool is_unsigned = array->element == RF_UINT64;
    if (type->kind == RF_BOOLEAN) {
        bool *flags = vector->values = arena_allocate(arena, rows.count);
        for (size_t i = 0; i < rows.count; i++)
            flags[i] = words[i] != 0;
    } else if (type->kind == RF_DECIMAL) {
        rf_int128 *wide = vector->values = arena_allocate(arena, rows.count * sizeof *wide);
        for (size_t i = 0; i < rows.count; i++) {
            wide[i] = is_unsigned ? (rf_int128)(uint64_t)words[i] : words[i];
            if (!decimal_fits(wide[i], type->precision) && !vector_is_null(vector, i))
                return refuse_value(type, i, arena, error);
        }
    } else if (type->kind == RF_DATE || (is_unsigned && type->kind != RF_DOUBLE)) {
        for (size_t i = 0; i < rows.count; i++)
            if (((is_unsigned && words[i] < 0) ||
                 (type->kind == RF_DATE && !date_fits(words[i]))) &&
                !vector_is_null(vector, i))
                return refuse_value(type, i, arena, error);
    }
    return RF_OK;
}

// ---- Text ----

// Without data for a NULL.
static rf_text text_at(const rf_array *array, size_t row, bool is_binary) {
    const char *address = plain_address(array, row);
    rf_text text = {address, array->width};
    if (array->element == RF_TEXT) {
        memcpy(&text, address, sizeof text);
        return text.length ? text : text_of("");
    }
    if (array->element == RF_C_STRING) {
        memcpy((void *)&text.data, address, sizeof text.data);
        return text.data ? text_of(text.data) : (rf_text){0};
    }
    if (!is_binary)
        text.length = strnlen(address, text.length);
    while (!is_binary && text.length > 0 && address[text.length - 1] == ' ')
        text.length--;
    return text;
}

static rf_status read_texts(const rf_array *array, row_span rows, rf_arena *arena,
                            rf_vector *vector, rf_error *error) {
    bool is_binary = type_is_binary(vector->type);
    rf_text *texts = vector->values = arena_allocate(arena, rows.count * sizeof *texts);
    for (size_t i = 0; i < rows.count; i++) {
        rf_text text =
            vector_is_null(vector, i) ? text_of("") : text_at(array, rows.first + i, is_binary);
        if (!text.data) {
            vector->nulls = vector->nulls ? vector->nulls : arena_zeroed(arena, rows.count);
            vector->nulls[i] = true;
            text.length = 0;
        }
        texts[i] = (rf_text){arena_copy(arena, text.data, text.length), text.length};
        if (!is_binary && !text_is_ascii(texts[i]) && !utf8_is_valid(texts[i])) {
            error_set(error, "the text is not UTF-8");
            error_hint(error, "declare the column as BINARY");
            return error_at_row(error, i);
        }
    }
    return RF_OK;
}

rf_status plain_read_values(const rf_array *array, row_span rows, rf_arena *arena,
                            rf_vector *vector, rf_error *error) {
    return (vector->type->kind == RF_STRING ? read_texts : read_numbers)(array, rows, arena, vector,
                                                                         error);
}

VECTORISED static void mark_nulls(const uint8_t *restrict given, size_t count,
                                  uint8_t *restrict nulls) {
    for (size_t i = 0; i < count; i++)
        nulls[i] = given[i] != 0;
}

rf_status plain_read(const rf_array *array, row_span rows, rf_arena *arena, rf_vector *vector,
                     rf_error *error) {
    if (vector->type->kind == RF_NULL) {
        *vector = vector_repeat(arena, vector->type, &NULL_VALUE, rows.count);
        return RF_OK;
    }
    vector->nulls = array->nulls ? arena_allocate(arena, rows.count) : NULL;
    if (array->nulls) {
        mark_nulls(array->nulls + rows.first, rows.count, vector->nulls);
        vector_drop_unused_nulls(vector, rows.count);
    }
    return plain_read_values(array, rows, arena, vector, error);
}
