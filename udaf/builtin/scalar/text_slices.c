// Measuring, searching and cutting text. Results are slices of an argument, and positions count
// characters from 1.
#include "udaf/builtin/scalar/kernel.h"

PER_ROW_VALUE(length, int64_t, utf8_length(rf_string(row, 0)))
EVERY_ROW(octet_length, int64_t, rf_text, a.length)
EVERY_ROW(bit_length, int64_t, rf_text, 8 * a.length)
PER_ROW_VALUE(first_code, int64_t, rf_string(row, 0).length ? utf8_decode(rf_string(row, 0)) : 0)
PER_ROW_VALUE(contains, bool, text_contains(rf_string(row, 0), rf_string(row, 1)))
PER_ROW_VALUE(starts_with, bool, text_starts_with(rf_string(row, 0), rf_string(row, 1)))
PER_ROW_VALUE(ends_with, bool, text_ends_with(rf_string(row, 0), rf_string(row, 1)))

ALWAYS_INLINE int64_t position_of(rf_text part, rf_text text, int64_t start) {
    if (start < 1 || part.length == 0)
        return start >= 1;
    size_t skipped = utf8_offset(text, start - 1),
           found = text_find(text_from(text, skipped), part);
    return found == NOT_FOUND ? 0
                              : start + (int64_t)utf8_length((rf_text){text.data + skipped, found});
}

PER_ROW_VALUE(instr, int64_t, position_of(rf_string(row, 1), rf_string(row, 0), 1))

// Spark takes a NULL start as 0.
PER_ROW(locate, int64_t) {
    *out = 0;
    if (call->argument_count == 3 && rf_is_null(row, 2))
        return RF_OK;
    if (rf_is_null(row, 0) || rf_is_null(row, 1))
        return GIVES_NULL;
    *out = position_of(rf_string(row, 0), rf_string(row, 1), optional_bigint(call, row, 2, 1));
    return RF_OK;
}

PER_ROW(find_in_set, int64_t) {
    rf_text rest = rf_string(row, 1), part;
    bool more = true;
    for (*out = 1; more; ++*out) {
        more = text_take_part(&rest, PADDED_TEXT(","), &part);
        if (padded_text_equal(part, rf_string(row, 0)))
            return RF_OK;
    }
    *out = 0;
    return RF_OK;
}

ALWAYS_INLINE rf_text slice(rf_text text, int64_t position, int64_t count) {
    int64_t start = position > 0   ? position - 1
                    : position < 0 ? (int64_t)utf8_length(text) + position
                                   : 0;
    if (start < 0 && count > 0)
        count += start;
    return utf8_prefix(text_from(text, utf8_offset(text, MAX(start, 0))), MAX(count, 0));
}

PER_ROW_VALUE(substring, rf_text,
              slice(rf_string(row, 0), rf_bigint(row, 1), optional_bigint(call, row, 2, INT64_MAX)))
PER_ROW_VALUE(left, rf_text, slice(rf_string(row, 0), 1, rf_bigint(row, 1)))
PER_ROW_VALUE(right, rf_text,
              slice(rf_string(row, 0), -MAX(rf_bigint(row, 1), 0), rf_bigint(row, 1)))

PER_ROW_TEXT(overlay) {
    rf_text text = rf_string(row, 0), inset = rf_string(row, 1);
    int64_t position = MAX(MIN(rf_bigint(row, 2), INT32_MAX), INT32_MIN),
            count = optional_bigint(call, row, 3, -1);
    count = count < 0 ? (int64_t)utf8_length(inset) : MIN(count, INT32_MAX);
    append_text(out, slice(text, 1, position - 1));
    append_text(out, inset);
    append_text(out, slice(text, position + count, INT64_MAX));
    return RF_OK;
}

// Delimiters may overlap here, as in Spark.
PER_ROW(substring_index, rf_text) {
    rf_text text = rf_string(row, 0), delimiter = rf_string(row, 1);
    int64_t count = delimiter.length ? rf_bigint(row, 2) : 0;
    *out = count ? text : (rf_text){text.data, 0};
    for (size_t from = 0; count > 0; from++) {
        size_t found = text_find(text_from(text, from), delimiter);
        if (found == NOT_FOUND)
            break;
        from += found;
        if (--count == 0)
            out->length = from;
    }
    for (size_t end = text.length; count < 0 && end >= delimiter.length; end--)
        if (text_ends_with((rf_text){text.data, end}, delimiter) && ++count == 0)
            *out = text_from(text, end);
    return RF_OK;
}

PER_ROW(split_part, rf_text) {
    rf_text rest = rf_string(row, 0), delimiter = rf_string(row, 1);
    int64_t wanted = rf_bigint(row, 2);
    if (wanted == 0)
        return rf_fail(call,
                       "parts are counted from 1, or from -1 at the end, so there is no part 0");
    if (wanted < 0) {
        rf_text counted = rest;
        for (wanted += 2; text_take_part(&counted, delimiter, out);)
            wanted++;
    }
    *out = (rf_text){rest.data, 0};
    while (wanted-- > 0 && text_take_part(&rest, delimiter, out)) {
    }
    if (wanted > 0)
        out->length = 0;
    return RF_OK;
}

enum { FRONT = 1, BACK = 2 };

static rf_text without_characters(rf_text text, rf_text characters, unsigned ends) {
    for (rf_text rest = text;
         (ends & FRONT) && rest.length && text_find(characters, utf8_take(&rest)) != NOT_FOUND;)
        text = rest;
    while ((ends & BACK) && text.length) {
        size_t last = text.length - 1;
        while (last > 0 && utf8_is_continuation(text.data[last]))
            last--;
        if (text_find(characters, text_from(text, last)) == NOT_FOUND)
            break;
        text.length = last;
    }
    return text;
}

// With two arguments, the characters come first.
ALWAYS_INLINE rf_text trimmed(const rf_call *call, rf_row row, unsigned ends) {
    if (call->argument_count == 2)
        return without_characters(rf_string(row, 1), rf_string(row, 0), ends);
    rf_text text = rf_string(row, 0);
    while ((ends & FRONT) && text_take_char(&text, ' ')) {
    }
    while ((ends & BACK) && text.length && text.data[text.length - 1] == ' ')
        text.length--;
    return text;
}

PER_ROW_VALUE(trim, rf_text, trimmed(call, row, FRONT | BACK))
PER_ROW_VALUE(trim_front, rf_text, trimmed(call, row, FRONT))
PER_ROW_VALUE(trim_back, rf_text, trimmed(call, row, BACK))
SWAPPED(trim_second, trim)

static int32_t *code_points(rf_arena *arena, rf_text text, size_t *count) {
    int32_t *codes = arena_allocate(arena, text.length * sizeof *codes);
    for (*count = 0; text.length > 0;) {
        rf_text character = utf8_take(&text);
        codes[(*count)++] = character.length == 1 ? character.data[0] : utf8_decode(character);
    }
    return codes;
}

// Myers's method: a column of the table is held as the bits where it rises and where it falls.
static int64_t short_edit_distance(rf_text a, rf_text b) {
    uint64_t places[128]; // of each character in `a`; set only for those that are looked up
    for (size_t i = 0; i < a.length; i++)
        places[(int)a.data[i]] = 0;
    for (size_t j = 0; j < b.length; j++)
        places[(int)b.data[j]] = 0;
    for (size_t i = 0; i < a.length; i++)
        places[(int)a.data[i]] |= UINT64_C(1) << i;
    uint64_t rises = UINT64_MAX, falls = 0;
    for (size_t j = 0; j < b.length; j++) {
        uint64_t same = places[(int)b.data[j]] | falls;
        uint64_t level = (((same & rises) + rises) ^ rises) | same;
        uint64_t across_rises = (falls | ~(level | rises)) << 1 | 1;
        rises = (rises & level) << 1 | ~(level | across_rises);
        falls = across_rises & level;
    }
    uint64_t used = (UINT64_C(1) << a.length) - 1;
    return (int64_t)b.length + __builtin_popcountll(rises & used) -
           __builtin_popcountll(falls & used);
}

static int64_t edit_distance(rf_arena *arena, rf_text first, rf_text second) {
    size_t rows, columns;
    const int32_t *a = code_points(arena, first, &rows), *b = code_points(arena, second, &columns);
    uint32_t *costs = arena_allocate(arena, (columns + 1) * sizeof *costs);
    for (size_t j = 0; j <= columns; j++)
        costs[j] = (uint32_t)j;
    for (size_t i = 0; i < rows; i++) {
        uint32_t diagonal = costs[0]++;
        for (size_t j = 0; j < columns; j++) {
            uint32_t changed = diagonal + (a[i] != b[j]), moved = MIN(costs[j], costs[j + 1]) + 1;
            diagonal = costs[j + 1];
            costs[j + 1] = MIN(changed, moved);
        }
    }
    return costs[columns];
}

PER_ROW(levenshtein, int64_t) {
    rf_text a = rf_string(row, 0), b = rf_string(row, 1);
    if (a.length < 64 && text_is_ascii(a) && text_is_ascii(b))
        *out = short_edit_distance(a, b);
    else if (a.length * b.length <= GIB)
        *out = edit_distance(call_arena(call), a, b);
    else
        return rf_fail(call, "the texts are too long: their sizes may multiply to 2^30 at most");
    if (*out > optional_bigint(call, row, 2, INT64_MAX))
        *out = -1;
    return RF_OK;
}

#define TRIM(name, compute, ...)                                                                   \
    FUNCTION(name, "text STRING", "STRING", compute, __VA_ARGS__),                                 \
        OVERLOAD(name, "characters STRING, text STRING", "STRING", compute)

static const rf_function functions[] = {
    FUNCTION("length", "text STRING", "BIGINT", length, "The number of characters.",
             "length('广州 ') -> 3", .aliases = "len, char_length, character_length"),
    OVERLOAD("length", "bytes BINARY", "BIGINT", octet_length),
    FUNCTION("octet_length", "text STRING", "BIGINT", octet_length, "The number of bytes in UTF-8.",
             "octet_length('广州') -> 6"),
    OVERLOAD("octet_length", "bytes BINARY", "BIGINT", octet_length),
    FUNCTION("bit_length", "text STRING", "BIGINT", bit_length, "The number of bits in UTF-8.",
             "bit_length('ab') -> 16"),
    OVERLOAD("bit_length", "bytes BINARY", "BIGINT", bit_length),
    FUNCTION("ascii", "text STRING", "BIGINT", first_code,
             "The code point of the first character; 0 for empty text.", "ascii('A') -> 65"),
    FUNCTION("contains", "text STRING, part STRING", "BOOLEAN", contains,
             "Whether the part stands in the text.", "contains('Spark SQL', 'rk') -> true"),
    FUNCTION("startswith", "text STRING, part STRING", "BOOLEAN", starts_with,
             "Whether the text starts with the part.", "startswith('Spark', 'sp') -> false"),
    FUNCTION("endswith", "text STRING, part STRING", "BOOLEAN", ends_with,
             "Whether the text ends with the part.", "endswith('a.csv', '.csv') -> true"),
    FUNCTION("instr", "text STRING, part STRING", "BIGINT", instr,
             "Where the part first stands, from 1; otherwise 0.", "instr('广州 天河', '天') -> 4"),
    FUNCTION("locate", "part STRING, text STRING, start OPTIONAL BIGINT", "BIGINT", locate,
             "Where the part first stands from the start on; otherwise 0.",
             "locate('an', 'banana', 3) -> 4", .aliases = "position", .flags = RF_SEES_NULLS),
    FUNCTION("find_in_set", "item STRING, list STRING", "BIGINT", find_in_set,
             "The item's place in a comma-separated list, from 1; otherwise 0.",
             "find_in_set('b', 'ab,b,c') -> 2"),
    FUNCTION("substring", "text STRING, start BIGINT, length OPTIONAL BIGINT", "STRING", substring,
             "The characters from the start on. A negative start counts from the end.",
             "substring('rankfold', -4, 2) -> fo", .aliases = "substr"),
    FUNCTION("left", "text STRING, length BIGINT", "STRING", left, "The first characters.",
             "left('rankfold', 4) -> rank"),
    FUNCTION("right", "text STRING, length BIGINT", "STRING", right, "The last characters.",
             "right('rankfold', 4) -> fold"),
    FUNCTION("overlay", "text STRING, inset STRING, start BIGINT, length OPTIONAL BIGINT", "STRING",
             overlay,
             "Puts the inset in place of so many characters, by default as many as it has.",
             "overlay('rankfold', 'T', 1) -> Tankfold"),
    FUNCTION("substring_index", "text STRING, delimiter STRING, count BIGINT", "STRING",
             substring_index,
             "What stands before that many delimiters, or after that many from the end if the "
             "count is negative.",
             "substring_index('a.b.c', '.', 2) -> a.b"),
    FUNCTION("split_part", "text STRING, delimiter STRING, number BIGINT", "STRING", split_part,
             "One of the delimited parts, from 1, or from -1 at the end; empty if there is none.",
             "split_part('a.b.c', '.', -1) -> c"),
    TRIM("trim", trim, "Drops spaces, or the given characters, from both ends.",
         "trim('xy', 'xhiyx') -> hi"),
    TRIM("ltrim", trim_front, "Drops spaces, or the given characters, from the front.",
         "ltrim('0', '00700') -> 700"),
    TRIM("rtrim", trim_back, "Drops spaces, or the given characters, from the back.",
         "rtrim('0', '00700') -> 007"),
    FUNCTION("btrim", "text STRING, characters STRING", "STRING", trim_second,
             "Like trim, with the text first.", "btrim('xhiyx', 'xy') -> hi"),
    OVERLOAD("btrim", "text STRING", "STRING", trim),
    FUNCTION("levenshtein", "a STRING, b STRING, threshold OPTIONAL BIGINT", "BIGINT", levenshtein,
             "How many characters must be added, dropped or changed to turn a into b; -1 above the "
             "threshold.",
             "levenshtein('kitten', 'sitting') -> 3"),
};
FUNCTION_SET(text_slice_functions, "Text", functions);
