#include "udaf/builtin/regex/reader.h"

#include "udaf/text/ascii.h"
#include "udaf/text/utf8.h"

pattern_reader pattern_reader_new(rf_arena *arena, rf_text source, rf_bytes *cased_letters) {
    int32_t *start = ARENA_ARRAY(arena, int32_t, source.length), *end = start;
    for (bool is_quoted = false, is_escaped = false; source.length > 0;) {
        int32_t code = utf8_decode(utf8_take(&source));
        if (code == '\\' && !is_escaped && text_take_char(&source, is_quoted ? 'E' : 'Q')) {
            is_quoted = !is_quoted;
            continue;
        }
        is_escaped = code == '\\' && !is_escaped && !is_quoted;
        *end++ = is_quoted ? code | QUOTED : code;
    }
    return (pattern_reader){arena, cased_letters, .next = start, .end = end};
}

void pattern_invalid(pattern_reader *in, const char *problem) {
    in->problem = in->problem ? in->problem : problem;
    in->next = in->end;
}

void pattern_unsupported(pattern_reader *in, const char *feature) {
    in->is_valid_in_java |= !in->problem;
    pattern_invalid(in, feature);
}

void pattern_descend(pattern_reader *in) {
    if (++in->depth > 100)
        pattern_unsupported(in, "brackets more than 100 deep");
}

// ---- Characters ----

static bool ends_line(const pattern_reader *in, int32_t code) {
    return code == '\n' || (!(in->flags & UNIX_LINES) &&
                            (code == '\r' || code == 0x85 || code == 0x2028 || code == 0x2029));
}

int32_t pattern_peek(pattern_reader *in) {
    for (bool in_comment = false; in->flags & COMMENTS && in->next < in->end; in->next++) {
        int32_t code = *in->next;
        in_comment = code == '#' || (in_comment && !ends_line(in, code));
        if (in_comment && (code & QUOTED || code == 0)) {
            pattern_unsupported(in, "\\Q or NUL in a comment");
            break;
        }
        if (!in_comment && code != ' ' && (code < '\t' || code > '\r'))
            break;
    }
    return pattern_ahead(in, 0);
}

static int32_t next_as_written(pattern_reader *in) {
    return in->next < in->end ? *in->next++ : END_OF_PATTERN;
}

int32_t pattern_next(pattern_reader *in) {
    pattern_peek(in);
    return next_as_written(in);
}

bool pattern_take(pattern_reader *in, int32_t wanted) {
    bool is_next = pattern_peek(in) == wanted;
    in->next += is_next;
    return is_next;
}

int pattern_take_digit(pattern_reader *in, int base) {
    int32_t code = pattern_peek(in), letter = code | ('a' - 'A');
    int digit = code >= '0' && code <= '9'       ? code - '0'
                : letter >= 'a' && letter <= 'f' ? letter - 'a' + 10
                                                 : base;
    in->next += digit < base;
    return digit < base ? digit : -1;
}

// ---- Escapes ----

enum { LAST_CODE_POINT = 0x10FFFF, HIGH_SURROGATE = 0xD800, LOW_SURROGATE = 0xDC00 };

// From `least` to `most` digits. It stops before a digit that would take it past `greatest`.
static int32_t read_code(pattern_reader *in, int base, int least, int most, int32_t greatest) {
    int32_t code = 0;
    int count = 0;
    for (int digit;
         count < most && code * base <= greatest && (digit = pattern_take_digit(in, base)) >= 0;
         count++)
        code = code * base + digit;
    if (count < least)
        pattern_invalid(in, "an escape lacks digits");
    return code;
}

static int32_t read_hexadecimal(pattern_reader *in) {
    if (!pattern_take(in, '{'))
        return read_code(in, 16, 2, 2, LAST_CODE_POINT);
    int32_t code = read_code(in, 16, 1, INT32_MAX, LAST_CODE_POINT);
    if (!pattern_take(in, '}'))
        pattern_invalid(in, "\\x{ needs a code point and a }");
    return code;
}

static int32_t read_utf16(pattern_reader *in) {
    int32_t code = read_code(in, 16, 4, 4, LAST_CODE_POINT);
    if (code < HIGH_SURROGATE || code >= LOW_SURROGATE || !pattern_take(in, '\\') ||
        !pattern_take(in, 'u'))
        return code;
    int32_t low = read_code(in, 16, 4, 4, LAST_CODE_POINT) - LOW_SURROGATE;
    return low >> 10 == 0 ? 0x10000 + ((code - HIGH_SURROGATE) << 10) + low : code;
}

static void read_property(pattern_reader *in, bool negated, char_set *set) {
    char name[64] = {0};
    bool has_braces = pattern_ahead(in, 0) == '{';
    in->next += has_braces;
    for (size_t length = 0; has_braces ? pattern_ahead(in, 0) != '}' : length == 0;) {
        int32_t code = next_as_written(in);
        if (code < ' ' || code > '~' || length + 1 == sizeof name) {
            pattern_invalid(in, "\\p needs a name in braces");
            return;
        }
        name[length++] = (char)code;
    }
    in->next += has_braces;
    if (!char_set_add_property(set, name, negated, in->flags))
        pattern_unsupported(in, arena_printf(in->arena, "the property \\p{%s}", name));
}

static int32_t read_escape(pattern_reader *in, char_set *set) {
    static const char letters[] = "aefnrt", controls[] = "\a\033\f\n\r\t";
    int32_t code = next_as_written(in);
    switch (code) {
    case '0':
        return read_code(in, 8, 1, 3, 0377);
    case 'x':
        return read_hexadecimal(in);
    case 'u':
        return read_utf16(in);
    case 'c':
        code = pattern_next(in);
        if (code == END_OF_PATTERN || code & QUOTED)
            pattern_invalid(in, "\\c needs a character");
        return code ^ 64;
    case 'p':
    case 'P':
        read_property(in, code == 'P', set);
        return NO_CHARACTER;
    case 'N':
    case 'X':
        pattern_unsupported(in, code == 'N' ? "\\N{name}" : "\\X");
        return NO_CHARACTER;
    case END_OF_PATTERN:
        pattern_invalid(in, "it ends in a backslash");
        return NO_CHARACTER;
    default:
        if (code > 'z' || !(ascii_is_letter((char)code) || ascii_is_digit((char)code)))
            return code;
        if (strchr(letters, code))
            return controls[strchr(letters, code) - letters];
        if (!char_set_add_shorthand(set, code, in->flags))
            pattern_invalid(in, arena_printf(in->arena, "\\%c has no meaning there", code));
        return NO_CHARACTER;
    }
}

int32_t pattern_character(pattern_reader *in, char_set *set) {
    int32_t code = pattern_next(in);
    code = code == '\\' ? read_escape(in, set) : code;
    if (code >> 11 == HIGH_SURROGATE >> 11)
        pattern_unsupported(in, "half of a surrogate pair");
    return in->problem || code < 0 ? NO_CHARACTER : code & ~QUOTED;
}

// ---- Classes ----

static void read_range(pattern_reader *in, char_set *set) {
    if (pattern_peek(in) == '\\' && pattern_ahead(in, 1) == 'v' && pattern_ahead(in, 2) == '-')
        pattern_unsupported(in, "\\v before a -");
    int32_t first = pattern_character(in, set), last = first;
    if (first == NO_CHARACTER)
        return;
    if (pattern_peek(in) == '-' && pattern_ahead(in, 1) != '[' && pattern_ahead(in, 1) != ']') {
        in->next++;
        last = pattern_character(in, set);
    }
    if (last < first)
        pattern_invalid(in, "a range in a class must lead up to a character");
    else
        char_set_add_range(set, first, last, in->flags, in->cased_letters);
}

// Up to the next && or the class's end. True in the first case.
static bool read_union(pattern_reader *in, char_set *set, bool is_first) {
    bool starts_with_class = !is_first && pattern_peek(in) == '[', has_range = false;
    for (bool is_empty = true; pattern_peek(in) != END_OF_PATTERN; is_empty = false) {
        bool intersects = *in->next == '&' && pattern_ahead(in, 1) == '&';
        if (intersects || (*in->next == ']' && !(is_empty && is_first))) {
            in->next += 1 + intersects;
            if (is_empty)
                pattern_unsupported(in, "&& with nothing on one side");
            if (intersects && starts_with_class && has_range) // Java gives [a&&[b][c&&d]]
                pattern_unsupported(in, "a class of the form [a&&[b]c&&d]");
            return intersects;
        }
        has_range |= *in->next != '[';
        // Java reads it in ways that depend on what stands beside it.
        if (*in->next == '&' && (!is_first || in->flags & COMMENTS))
            pattern_unsupported(in, "a bare & after && or under (?x); write \\&");
        else if (pattern_take(in, '['))
            pattern_class(in, set);
        else
            read_range(in, set);
    }
    pattern_invalid(in, "a [ is not closed");
    return false;
}

void pattern_class(pattern_reader *in, char_set *set) {
    pattern_descend(in);
    bool negated = pattern_ahead(in, 0) == '^';
    in->next += negated;
    char_set members = {0}, operand = {0};
    for (bool goes_on = read_union(in, &members, true); goes_on;) {
        goes_on = read_union(in, &operand, false);
        char_set_intersect(&members, &operand);
    }
    char_set_add_set(set, negated, &members);
    in->depth--;
}
