// lower, upper and initcap. ASCII goes a chunk at a time, and the rest through utf8proc.
#include "udaf/builtin/scalar/letter_case.h"

#include "udaf/builtin/scalar/kernel.h"

typedef enum { LOWER, UPPER, TITLE } letter_case;

// The characters whose other case is several characters.
static const struct {
    int32_t code;
    const char *forms[TITLE + 1];
} expansions[] = {
    {0xDF, {"ß", "SS", "ß"}},    {0x130, {"i̇", "İ", "İ"}},    {0x149, {"ŉ", "ʼN", "ŉ"}},
    {0xFB00, {"ﬀ", "FF", "ﬀ"}},  {0xFB01, {"ﬁ", "FI", "ﬁ"}},  {0xFB02, {"ﬂ", "FL", "ﬂ"}},
    {0xFB03, {"ﬃ", "FFI", "ﬃ"}}, {0xFB04, {"ﬄ", "FFL", "ﬄ"}},
};

static bool has_case(int32_t code) { return utf8proc_tolower(code) != utf8proc_toupper(code); }

static char *put_recased(char *out, int32_t code, letter_case wanted) {
    for (size_t i = 0; code >= expansions[0].code && i < COUNT_OF(expansions); i++)
        if (expansions[i].code == code)
            return stpcpy(out, expansions[i].forms[wanted]);
    code = wanted == LOWER   ? utf8proc_tolower(code)
           : wanted == UPPER ? utf8proc_toupper(code)
                             : utf8proc_totitle(code);
    return out + utf8proc_encode_char(code, (uint8_t *)out);
}

// Whether a sigma here, before `after`, is at the end of a word.
static bool ends_word(rf_text text, rf_text after) {
    const char *previous = after.data - strlen("Σ") - 1;
    while (previous > text.data && utf8_is_continuation(*previous))
        previous--;
    return previous >= text.data && has_case(utf8_decode(text_from(text, previous - text.data))) &&
           !has_case(utf8_decode(after));
}

// For text whose ASCII letters are right already.
static rf_text recase_other_characters(rf_arena *arena, rf_text text, letter_case wanted) {
    enum { CAPITAL_SIGMA = 0x3A3, FINAL_SIGMA = 0x3C2 };
    char *start = arena_allocate(arena, 2 * text.length + 1), *end = start;
    for (rf_text rest = text; rest.length > 0;) {
        uint32_t non_ascii = chunk_signs(load_text_pair(rest, 0).first);
        end = copy_padded(
            end, text_advance(&rest, MIN((size_t)__builtin_ctz(non_ascii | 1 << 16), rest.length)));
        if (!non_ascii)
            continue;
        letter_case now = wanted == TITLE && end > start && end[-1] != ' ' ? LOWER : wanted;
        rf_text character = utf8_take(&rest);
        int32_t code = utf8_decode(character);
        if (code == CAPITAL_SIGMA && now == LOWER && ends_word(text, rest))
            code = FINAL_SIGMA;
        end = code < 0 ? copy_padded(end, character) : put_recased(end, code, now);
    }
    return (rf_text){start, end - start};
}

ALWAYS_INLINE chunk flip_letters(chunk bytes, int8_t first) {
    return bytes ^ ((bytes >= first) & (bytes < (int8_t)(first + 26)) & ('a' - 'A'));
}

// It writes past the end of its copy, which is the arena's newest block.
ALWAYS_INLINE rf_text recase(rf_arena *arena, rf_text text, letter_case wanted) {
    char *copy = arena_allocate(arena, text.length);
    int8_t first = wanted == UPPER ? 'a' : 'A';
    chunk seen = {0};
    for (size_t i = 0; i < text.length; i += CHUNK_PAIR) {
        chunk_pair bytes = load_text_pair(text, i);
        seen |= bytes.first | bytes.second;
        ((chunk *)(copy + i))[0] = flip_letters(bytes.first, first);
        ((chunk *)(copy + i))[1] = flip_letters(bytes.second, first);
    }
    for (size_t i = 0; wanted == TITLE && i < text.length; i++)
        if ((i == 0 || text.data[i - 1] == ' ') && ascii_is_letter(copy[i]))
            copy[i] -= 'a' - 'A';
    text.data = copy;
    return LIKELY(chunk_signs(seen) == 0) ? text : recase_other_characters(arena, text, wanted);
}

rf_text text_to_lower(rf_arena *arena, rf_text text) { return recase(arena, text, LOWER); }
rf_text text_to_upper(rf_arena *arena, rf_text text) { return recase(arena, text, UPPER); }

PER_ROW_VALUE(lower, rf_text, recase(call_arena(call), rf_string(row, 0), LOWER))
PER_ROW_VALUE(upper, rf_text, recase(call_arena(call), rf_string(row, 0), UPPER))
PER_ROW_VALUE(initcap, rf_text, recase(call_arena(call), rf_string(row, 0), TITLE))

static const rf_function functions[] = {
    FUNCTION("lower", "text STRING", "STRING", lower, "The text in lower case.",
             "lower('ÉCOLE') -> école", .aliases = "lcase"),
    FUNCTION("upper", "text STRING", "STRING", upper, "The text in upper case.",
             "upper('straße') -> STRASSE", .aliases = "ucase"),
    FUNCTION("initcap", "text STRING", "STRING", initcap,
             "A capital after each space, and the rest in lower case.",
             "initcap('new YORK') -> New York"),
};
FUNCTION_SET(letter_case_functions, "Text", functions);
