#include "udaf/builtin/regex/char_set.h"

#include "udaf/builtin/name_list.h"
#include "udaf/text/ascii.h"

#include <strings.h>
#include <utf8proc.h>

// ---- Combining ----

static void release(char_set *set) {
    bytes_release(&set->items);
    bytes_release(&set->others);
    *set = (char_set){0};
}

static rf_bytes *start_other(char_set *set) {
    set->other_count++;
    bytes_append_char(&set->others, '|');
    return &set->others;
}

void char_set_write(rf_bytes *out, char_set *set) {
    // Atomic, or a character that is in two of the parts would double the backtracking.
    bool has_choice = (set->items.size > 0) + set->other_count > 1;
    bytes_append_string(out, has_choice ? "(?>" : "");
    if (set->items.size > 0)
        bytes_printf(out, "[%s]", bytes_string(&set->items));
    if (set->other_count > 0)
        bytes_append_string(out, bytes_string(&set->others) + (set->items.size == 0));
    bytes_append_string(out, has_choice ? ")" : "");
    release(set);
}

void char_set_add_set(char_set *set, bool negated, char_set *added) {
    if (!negated) {
        bytes_append(&set->items, added->items.data, added->items.size);
        bytes_append(&set->others, added->others.data, added->others.size);
        set->other_count += added->other_count;
    } else if (added->other_count == 0) {
        bytes_printf(start_other(set), "[^%s]", bytes_string(&added->items));
    } else {
        bytes_append_string(start_other(set), "(?s:(?!");
        char_set_write(&set->others, added);
        bytes_append_string(&set->others, ").)");
    }
    release(added);
}

void char_set_intersect(char_set *set, char_set *other) {
    char_set both = {0};
    bytes_append_string(start_other(&both), "(?:(?=");
    char_set_write(&both.others, set);
    bytes_append_char(&both.others, ')');
    char_set_write(&both.others, other);
    bytes_append_char(&both.others, ')');
    *set = both;
}

// ---- Ranges and letter case ----

typedef struct {
    int32_t code, upper, folded; // the last is the lower case of the upper
} cased_letter;

static cased_letter cases_of(int32_t code) {
    enum { SHARP_S = 0xDF }; // utf8proc gives it a capital, and Unicode's own table does not
    int32_t upper = code == SHARP_S ? code : utf8proc_toupper(code);
    return (cased_letter){code, upper, utf8proc_tolower(upper)};
}

static void list_cased_letters(rf_bytes *letters) {
    enum { END_OF_CASED_PLANES = 0x20000 };
    for (int32_t code = 0; code < END_OF_CASED_PLANES; code++) {
        cased_letter letter = cases_of(code);
        if (letter.upper != code || letter.folded != code)
            bytes_append(letters, &letter, sizeof letter);
    }
}

static void add_span(char_set *set, int32_t first, int32_t last) {
    if (first <= last)
        bytes_printf(&set->items, "\\x{%x}-\\x{%x}", (unsigned)first, (unsigned)last);
}

void char_set_add_range(char_set *set, int32_t first, int32_t last, unsigned flags,
                        rf_bytes *cased_letters) {
    add_span(set, first, last);
    if (!(flags & IGNORE_CASE))
        return;
    if (!(flags & UNICODE_CASE)) {
        add_span(set, MAX(first, 'A') + 'a' - 'A', MIN(last, 'Z') + 'a' - 'A');
        add_span(set, MAX(first, 'a') - 'a' + 'A', MIN(last, 'z') - 'a' + 'A');
        return;
    }
    if (cased_letters->size == 0)
        list_cased_letters(cased_letters);
    if (first == last) {
        first = last = cases_of(first).folded;
        add_span(set, first, last);
    }
    const cased_letter *letter = (const cased_letter *)cased_letters->data;
    for (size_t left = cased_letters->size / sizeof *letter; left > 0; left--, letter++)
        if ((letter->upper >= first && letter->upper <= last) ||
            (letter->folded >= first && letter->folded <= last))
            add_span(set, letter->code, letter->code);
}

// ---- Named sets ----

// A set's items, after a ^ if it is everything else. `any_case` stands in where case is ignored.
typedef struct {
    const char *names, *items, *any_case;
} named_set;

#define CASED "\\p{Lowercase}\\p{Uppercase}\\p{Lt}"
#define SPACES "\\p{Z}\\t-\\r\\x{85}"
#define HEX_DIGITS "\\p{Nd}\\p{Hex_Digit}"
#define WORD "\\p{Alphabetic}\\p{M}\\p{Nd}\\p{Pc}\\x{200c}\\x{200d}"
#define UP_TO_THE_LAST "-\\x{10ffff}"

// \p{Name}, in this very spelling.
static const named_set plain_sets[] = {
    {"ASCII", "\\x00-\\x7f", NULL},
    {"Alnum", "0-9A-Za-z", NULL},
    {"Alpha", "A-Za-z", NULL},
    {"Blank", " \\t", NULL},
    {"Cntrl", "\\x00-\\x1f\\x7f", NULL},
    {"Digit", "0-9", NULL},
    {"Graph", "!-~", NULL},
    {"Lower", "a-z", "A-Za-z"},
    {"Print", " -~", NULL},
    {"Punct", "!-/:-@\\[-`{-~", NULL},
    {"Space", " \\t-\\r", NULL},
    {"Upper", "A-Z", "A-Za-z"},
    {"XDigit", "0-9A-Fa-f", NULL},
    {"Lu", "\\p{Lu}", "\\p{L&}"},
    {"Ll", "\\p{Ll}", "\\p{L&}"},
    {"Lt", "\\p{Lt}", "\\p{L&}"},
    {"LC", "\\p{L&}", NULL},
    {"LD javaLetterOrDigit", "\\p{L}\\p{Nd}", NULL},
    {"L1", "\\x00-\\xff", NULL},
    {"all", "\\x00" UP_TO_THE_LAST, NULL},
    {"javaAlphabetic", "\\p{Alphabetic}", NULL},
    {"javaDefined", "\\P{Cn}", NULL},
    {"javaDigit", "\\p{Nd}", NULL},
    {"javaISOControl", "\\p{Cc}", NULL},
    {"javaIdeographic", "\\p{Ideographic}", NULL},
    {"javaLetter", "\\p{L}", NULL},
    {"javaLowerCase", "\\p{Lowercase}", CASED},
    {"javaSpaceChar", "\\p{Z}", NULL},
    {"javaTitleCase", "\\p{Lt}", CASED},
    {"javaUpperCase", "\\p{Uppercase}", CASED},
    {"javaWhitespace",
     "\\t-\\r\\x1c-\\x20\\x{1680}\\x{2000}-\\x{2006}\\x{2008}-\\x{200a}\\x{2028}"
     "\\x{2029}\\x{205f}\\x{3000}",
     NULL},
    {0},
};

static const char other_categories[] = "C Cc Cf Cn Co Cs L Lm Lo M Mc Me Mn N Nd Nl No P Pc Pd Pe "
                                       "Pf Pi Po Ps S Sc Sk Sm So Z Zl Zp Zs";

// \p{IsName}, and \p{Name} under UNICODE_CLASSES.
static const named_set posix_sets[] = {
    {"Alnum", "\\p{Alphabetic}\\p{Nd}", NULL},
    {"Alpha", "\\p{Alphabetic}", NULL},
    {"Blank", "\\p{Zs}\\t", NULL},
    {"Cntrl", "\\p{Cc}", NULL},
    {"Digit", "\\p{Nd}", NULL},
    {"Graph", "^\\p{Z}\\p{Cc}\\p{Cn}", NULL},
    {"Lower", "\\p{Lowercase}", CASED},
    {"Print", "^\\p{Zl}\\p{Zp}\\p{Cc}\\p{Cn}", NULL},
    {"Punct", "\\p{P}", NULL},
    {"Space", SPACES, NULL},
    {"Upper", "\\p{Uppercase}", CASED},
    {"XDigit", HEX_DIGITS, NULL},
    {0},
};

// \p{IsName}
static const named_set unicode_sets[] = {
    {"Alphabetic", "\\p{Alphabetic}", NULL},
    {"Assigned", "\\P{Cn}", NULL},
    {"Control", "\\p{Cc}", NULL},
    {"HexDigit Hex_Digit", HEX_DIGITS, NULL},
    {"Ideographic", "\\p{Ideographic}", NULL},
    {"JoinControl Join_Control", "\\x{200c}\\x{200d}", NULL},
    {"Letter", "\\p{L}", NULL},
    {"Lowercase", "\\p{Lowercase}", CASED},
    {"NoncharacterCodePoint Noncharacter_Code_Point", "\\p{NChar}", NULL},
    {"Punctuation", "\\p{P}", NULL},
    {"Titlecase", "\\p{Lt}", CASED},
    {"Uppercase", "\\p{Uppercase}", CASED},
    {"WhiteSpace White_Space", SPACES, NULL},
    {"Word", WORD, NULL},
    {0},
};

// \p{InName}. Neither PCRE2 nor utf8proc knows blocks, so these are the ones in common use.
static const named_set blocks[] = {
    {"BasicLatin Basic_Latin", "\\x00-\\x7f", NULL},
    {"Latin-1Supplement Latin_1_Supplement", "\\x80-\\xff", NULL},
    {"CombiningDiacriticalMarks Combining_Diacritical_Marks", "\\x{300}-\\x{36f}", NULL},
    {"Greek", "\\x{370}-\\x{3ff}", NULL},
    {"Cyrillic", "\\x{400}-\\x{4ff}", NULL},
    {"Hebrew", "\\x{590}-\\x{5ff}", NULL},
    {"Arabic", "\\x{600}-\\x{6ff}", NULL},
    {"Devanagari", "\\x{900}-\\x{97f}", NULL},
    {"Thai", "\\x{e00}-\\x{e7f}", NULL},
    {"Hiragana", "\\x{3040}-\\x{309f}", NULL},
    {"Katakana", "\\x{30a0}-\\x{30ff}", NULL},
    {"CJKUnifiedIdeographs CJK_Unified_Ideographs", "\\x{4e00}-\\x{9fff}", NULL},
    {"HangulSyllables Hangul_Syllables", "\\x{ac00}-\\x{d7af}", NULL},
    {"Emoticons", "\\x{1f600}-\\x{1f64f}", NULL},
    {0},
};

static void add_items(char_set *set, const char *items, bool negated) {
    char_set added = {0};
    bytes_append_string(&added.items, items + (items[0] == '^'));
    char_set_add_set(set, negated != (items[0] == '^'), &added);
}

bool char_set_add_shorthand(char_set *set, int32_t letter, unsigned flags) {
    // The complements are spelt out, so that [\s\S] and [^\W_] stay plain classes.
    static const struct {
        char letter;
        const char *ascii, *unicode;
    } shorthands[] = {
        {'d', "0-9", "\\p{Nd}"},   {'D', "\\x00-/:" UP_TO_THE_LAST, "\\P{Nd}"},
        {'s', " \\t-\\r", SPACES}, {'S', "\\x00-\\x08\\x0e-\\x1f!" UP_TO_THE_LAST, "^" SPACES},
        {'w', "0-9A-Z_a-z", WORD}, {'W', "\\x00-/:-@\\[-\\^`{" UP_TO_THE_LAST, "^" WORD},
        {'h', "\\h", "\\h"},       {'H', "^\\h", "^\\h"},
        {'v', "\\v", "\\v"},       {'V', "^\\v", "^\\v"},
    };
    for (size_t i = 0; i < COUNT_OF(shorthands); i++) {
        if (shorthands[i].letter == letter) {
            add_items(set, flags & UNICODE_CLASSES ? shorthands[i].unicode : shorthands[i].ascii,
                      false);
            return true;
        }
    }
    return false;
}

static bool add_named(char_set *set, const named_set *table, name_comparison compare,
                      const char *name, unsigned flags) {
    while (table->names && !name_is_among(name, table->names, compare))
        table++;
    if (table->names)
        add_items(set, flags & IGNORE_CASE && table->any_case ? table->any_case : table->items,
                  false);
    return table->names;
}

static bool add_category(char_set *set, const char *name, unsigned flags) {
    if (!name_is_among(name, other_categories, strncmp))
        return add_named(set, plain_sets, strncmp, name, flags);
    bytes_printf(&set->items, "\\p{%s}", name);
    return true;
}

static bool add_script(char_set *set, const char *name) {
    for (const char *c = name; *c; c++)
        if (!ascii_is_letter(*c) && *c != '_')
            return false;
    bytes_printf(&set->items, "\\p{sc:%s}", name);
    return true;
}

static bool add_property(char_set *set, const char *name, unsigned flags) {
    const char *value = strchr(name, '=');
    if (value) {
        rf_text key = {name, value++ - name};
        if (text_is_word(key, "sc") || text_is_word(key, "script"))
            return add_script(set, value);
        if (text_is_word(key, "blk") || text_is_word(key, "block"))
            return add_named(set, blocks, strncasecmp, value, flags);
        return (text_is_word(key, "gc") || text_is_word(key, "general_category")) &&
               add_category(set, value, flags);
    }
    if (strncmp(name, "In", 2) == 0)
        return add_named(set, blocks, strncasecmp, name + 2, flags);
    if (strncmp(name, "Is", 2) == 0)
        return add_named(set, unicode_sets, strncasecmp, name + 2, flags) ||
               add_named(set, posix_sets, strncasecmp, name + 2, flags) ||
               add_category(set, name + 2, flags) || add_script(set, name + 2);
    return (flags & UNICODE_CLASSES && add_named(set, posix_sets, strncasecmp, name, flags)) ||
           add_category(set, name, flags);
}

bool char_set_add_property(char_set *set, const char *name, bool negated, unsigned flags) {
    char_set added = {0};
    bool is_known = add_property(&added, name, flags);
    char_set_add_set(set, negated, &added);
    return is_known;
}
