// Joining, padding and rewriting text.
#include "udaf/builtin/scalar/kernel.h"
#include "udaf/function/cast.h"

// For `length` bytes that are written with copy_padded. Rows are written in turn, so what one
// writes past its end is overwritten by the next.
static inline rf_status new_text(rf_call *call, size_t length, rf_text *text, char **start) {
    if (UNLIKELY(length > 4 * KIB))
        RF_TRY(check_result_size(call, length, 1));
    *start = arena_allocate(call_arena(call), length);
    *text = (rf_text){*start, length};
    return RF_OK;
}

PER_ROW(concat, rf_text) {
    size_t length = 0;
    char *end;
    for (size_t n = 0; n < call->argument_count; n++)
        length += rf_string(row, n).length;
    RF_TRY(new_text(call, length, out, &end));
    for (size_t n = 0; n < call->argument_count; n++)
        end = copy_padded(end, rf_string(row, n));
    return RF_OK;
}

// Each argument is cast to text, or to an array of text.
BIND(bind_concat_ws) {
    for (size_t n = 1; n < call->argument_count; n++) {
        const rf_type *given = call->argument_types[n], *text = type_of(RF_STRING);
        const rf_type *wanted = given->kind == RF_ARRAY ? type_array(call_arena(call), text) : text;
        if (cast_implicit_cost(given, wanted) < 0)
            return rf_fail(call, "cannot join %s", type_name(call_arena(call), given));
        cast_argument(call, n, wanted);
    }
    return RF_OK;
}

// Appends the text with a separator after it, which the caller drops from the last one.
static inline rf_status append_joined(rf_call *call, rf_bytes *out, size_t start, rf_text text,
                                      rf_text separator) {
    append_text(out, text);
    append_text(out, separator);
    return check_text_size(call, out, start);
}

PER_ROW_TEXT(concat_ws) {
    if (rf_is_null(row, 0))
        return GIVES_NULL;
    rf_text separator = rf_string(row, 0);
    size_t start = out->size;
    for (size_t n = 1; n < call->argument_count; n++) {
        if (rf_is_null(row, n))
            continue;
        if (row.arguments[n].type->kind != RF_ARRAY) {
            RF_TRY(append_joined(call, out, start, rf_string(row, n), separator));
            continue;
        }
        rf_items items = rf_nested(row, n);
        for (size_t i = 0; i < items.count; i++)
            if (!items.values[i].is_null)
                RF_TRY(append_joined(call, out, start, items.values[i].text, separator));
    }
    out->size -= out->size > start ? separator.length : 0;
    return RF_OK;
}

PER_ROW_TEXT(array_join) {
    rf_items items = rf_nested(row, 0);
    rf_text separator = rf_string(row, 1);
    size_t start = out->size;
    for (const rf_value *item = items.values; item < items.values + items.count; item++)
        if (!item->is_null || call->argument_count == 3)
            RF_TRY(append_joined(call, out, start, item->is_null ? rf_string(row, 2) : item->text,
                                 separator));
    out->size -= out->size > start ? separator.length : 0;
    return RF_OK;
}

static inline char *put_repeated(char *out, rf_text text, size_t times) {
    if (text.length == 1)
        return (char *)memset(out, text.data[0], times) + times;
    for (size_t i = 0; text.length > 0 && i < times; i++)
        out = copy_padded(out, text);
    return out;
}

static rf_status repeated(rf_call *call, rf_text text, int64_t times, rf_text *out) {
    char *start;
    times = MAX(times, 0);
    RF_TRY(check_result_size(call, times, text.length));
    RF_TRY(new_text(call, times * text.length, out, &start));
    put_repeated(start, text, times);
    return RF_OK;
}

PER_ROW(repeat, rf_text) { return repeated(call, rf_string(row, 0), rf_bigint(row, 1), out); }
PER_ROW(space, rf_text) { return repeated(call, PADDED_TEXT(" "), rf_bigint(row, 0), out); }

ALWAYS_INLINE rf_status pad(rf_call *call, rf_row row, bool in_front, rf_text *out) {
    rf_text text = rf_string(row, 0), filler = optional_text(call, row, 2, PADDED_TEXT(" "));
    size_t wanted = MAX(rf_bigint(row, 1), 0), length = utf8_length(text),
           filler_length = utf8_length(filler);
    if (wanted <= length || filler_length == 0) {
        *out = utf8_prefix(text, wanted);
        return RF_OK;
    }
    size_t missing = MIN(wanted - length, RESULT_MAX_BYTES + 1), times = missing / filler_length;
    rf_text rest = utf8_prefix(filler, missing % filler_length);
    char *end;
    RF_TRY(new_text(call, text.length + times * filler.length + rest.length, out, &end));
    end = in_front ? end : copy_padded(end, text);
    end = copy_padded(put_repeated(end, filler, times), rest);
    if (in_front)
        copy_padded(end, text);
    return RF_OK;
}

PER_ROW(pad_front, rf_text) { return pad(call, row, true, out); }
PER_ROW(pad_back, rf_text) { return pad(call, row, false, out); }

PER_ROW(reverse, rf_text) {
    rf_text rest = rf_string(row, 0);
    char *start;
    RF_TRY(new_text(call, rest.length, out, &start));
    if (text_is_ascii(rest)) {
        for (size_t done = 0; done < rest.length; done += 8) {
            size_t left = rest.length - done, step = MIN(left, 8);
            uint64_t word =
                __builtin_bswap64(load_word(rest.data + left - step)) >> (64 - 8 * step);
            memcpy(start + done, &word, sizeof word);
        }
        return RF_OK;
    }
    while (rest.length > 0) {
        rf_text character = utf8_take(&rest);
        memcpy(start + rest.length, character.data, character.length);
    }
    return RF_OK;
}

PER_ROW_TEXT(replace) {
    rf_text rest = rf_string(row, 0), replacement = optional_text(call, row, 2, PADDED_TEXT("")),
            part;
    size_t start = out->size;
    while (text_take_part(&rest, rf_string(row, 1), &part))
        RF_TRY(append_joined(call, out, start, part, replacement));
    append_text(out, part);
    return RF_OK;
}

// What each byte becomes, where both lists are constant and ASCII.
typedef struct {
    char byte[256];
    bool is_kept[256];
} byte_map;

BIND(bind_translate) {
    for (size_t n = 1; n <= 2; n++)
        if (!constants[n] || constants[n]->is_null || !text_is_ascii(constants[n]->text))
            return RF_OK;
    rf_text from = constants[1]->text, to = constants[2]->text;
    byte_map *map = NEW_SETTINGS(call, byte_map);
    for (int byte = 0; byte < 256; byte++) {
        const char *found = memchr(from.data, byte, from.length);
        map->is_kept[byte] = !found || (size_t)(found - from.data) < to.length;
        map->byte[byte] = found && map->is_kept[byte] ? to.data[found - from.data] : (char)byte;
    }
    return RF_OK;
}

PER_ROW_TEXT(translate) {
    rf_text rest = rf_string(row, 0), from = rf_string(row, 1), to = rf_string(row, 2);
    const byte_map *map = call->settings;
    if (map) {
        char *end = bytes_reserve(out, rest.length);
        for (size_t i = 0; i < rest.length; i++) {
            uint8_t byte = rest.data[i];
            *end = map->byte[byte];
            end += map->is_kept[byte];
        }
        out->size = end - out->data;
        return RF_OK;
    }
    while (rest.length > 0) {
        rf_text character = utf8_take(&rest);
        size_t found = text_find(from, character);
        if (found != NOT_FOUND)
            character = utf8_prefix(
                text_from(to, utf8_offset(to, utf8_length((rf_text){from.data, found}))), 1);
        append_text(out, character);
    }
    return RF_OK;
}

PER_ROW_TEXT(character) {
    if (rf_bigint(row, 0) >= 0)
        out->size += utf8proc_encode_char((int32_t)(rf_bigint(row, 0) % 256),
                                          (uint8_t *)bytes_reserve(out, 2));
    return RF_OK;
}

PER_ROW_TEXT(soundex) {
    // Vowels (0) part equal sounds; H and W (-) do not.
    static const char sounds[] = "0123012-02245501262301-202";
    rf_text text = rf_string(row, 0);
    if (text.length == 0 || !ascii_is_letter(text.data[0])) {
        append_text(out, text);
        return RF_OK;
    }
    char code[] = "?000", last = sounds[ascii_lower(text.data[0]) - 'a'];
    code[0] = (char)(ascii_lower(text.data[0]) - 'a' + 'A');
    for (size_t i = 1, filled = 1; i < text.length && filled < 4; i++) {
        char sound = ascii_is_letter(text.data[i]) ? sounds[ascii_lower(text.data[i]) - 'a'] : '0';
        if (sound == '-')
            continue;
        if (sound != '0' && sound != last)
            code[filled++] = sound;
        last = sound;
    }
    bytes_append_string(out, code);
    return RF_OK;
}

PER_ROW_ANY(choose) {
    if (rf_is_null(row, 0))
        return RF_OK;
    if (rf_bigint(row, 0) < 1 || (uint64_t)rf_bigint(row, 0) >= call->argument_count)
        return rf_fail(call, "there is no choice %s among %zu", shown_argument(call, row, 0),
                       call->argument_count - 1);
    *out = rf_get(row, rf_bigint(row, 0));
    return RF_OK;
}

static const rf_function functions[] = {
    FUNCTION("concat", "texts OPTIONAL STRING...", "STRING", concat,
             "Joins texts, or arrays; also written a || b. NULL if any is NULL.",
             "concat('rank', 'fold', 1) -> rankfold1"),
    FUNCTION("concat_ws", "separator STRING, parts OPTIONAL ANY...", "STRING", concat_ws,
             "Joins texts and arrays of text with a separator, leaving out NULLs.",
             "concat_ws('-', 'a', NULL, array('b', 'c')) -> a-b-c", .bind = bind_concat_ws,
             .flags = RF_SEES_NULLS),
    FUNCTION("array_join", "items ARRAY<STRING>, separator STRING, null_text OPTIONAL STRING",
             "STRING", array_join,
             "Joins the elements. NULLs are left out unless a text is given for them.",
             "array_join(array('a', NULL, 'c'), '/', '?') -> a/?/c"),
    FUNCTION("repeat", "text STRING, times BIGINT", "STRING", repeat,
             "The text so many times over.", "repeat('ab', 3) -> ababab"),
    FUNCTION("space", "count BIGINT", "STRING", space, "So many spaces.",
             "concat('a', space(1), 'b') -> a b"),
    FUNCTION("lpad", "text STRING, length BIGINT, filler OPTIONAL STRING", "STRING", pad_front,
             "Fills the front, with spaces by default, up to the length. Longer text is cut.",
             "lpad('7', 3, '0') -> 007"),
    FUNCTION("rpad", "text STRING, length BIGINT, filler OPTIONAL STRING", "STRING", pad_back,
             "Fills the back, with spaces by default, up to the length. Longer text is cut.",
             "rpad('hi', 5, '?!') -> hi?!?"),
    FUNCTION("reverse", "text STRING", "STRING", reverse,
             "The characters of a text, or the elements of an array, last first.",
             "reverse('广州') -> 州广"),
    FUNCTION("replace", "text STRING, part STRING, replacement OPTIONAL STRING", "STRING", replace,
             "Replaces, or else drops, each occurrence of the part.",
             "replace('a-b-c', '-', '+') -> a+b+c"),
    FUNCTION(
        "translate", "text STRING, from STRING, to STRING", "STRING", translate,
        "Replaces each character of one list with the one at its place in the other, or drops it.",
        "translate('abcab', 'abc', '12') -> 1212", .bind = bind_translate),
    FUNCTION("chr", "code BIGINT", "STRING", character,
             "The character whose code point is code % 256.", "chr(65) -> A", .aliases = "char"),
    FUNCTION("soundex", "name STRING", "STRING", soundex, "The Soundex code of an English name.",
             "soundex('Miller') -> M460"),
    FUNCTION("elt", "number BIGINT, choices STRING...", "STRING", choose,
             "The choice with that number, from 1.", "elt(2, 'a', 'b') -> b",
             .flags = RF_SEES_NULLS),
};
FUNCTION_SET(text_building_functions, "Text", functions);
