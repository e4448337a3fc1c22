#include "udaf/builtin/regex/translate.h"

#include "udaf/builtin/regex/reader.h"
#include "udaf/text/ascii.h"

typedef struct {
    pattern_reader in;
    rf_bytes out;
    translation result;
    size_t choices;     // how many alternatives, open counts and back references there have been
    size_t line_breaks; // and how many \R
} translator;

// Whether a part of the pattern can match no text. Java leaves a counted loop after such a match
// and PCRE2 goes on, which comes to the same only if it is the part's last choice at any place.
typedef enum { NEVER_EMPTY, EMPTY_AS_LAST_CHOICE, SOMETIMES_EMPTY } emptiness;

// Matches anywhere, and stops the machine code of PCRE2 10.42 from skipping places where it
// believes that a repeat must fail. It is wrong about that after alternatives, finding no
// (ab|a)x*b in "ab", and inside atomic groups.
#define BARRIER "(?=)"
#define ATOMIC "?>" BARRIER

static emptiness read_alternatives(translator *self, bool is_lookbehind);

size_t regex_group_named(const translation *translated, rf_text name) {
    for (size_t i = 0; name.length > 0 && i < translated->group_count; i++)
        if (text_equal(name, text_of(translated->group_names[i])))
            return i + 1;
    return 0;
}

// ---- Anchors ----

#define NOT_LINE_FEED "\\r\\x{85}\\x{2028}\\x{2029}"
// A line end that is not the second half of CRLF.
#define LINE_END "[" NOT_LINE_FEED "]|(?<!\\r)\\n"

static const char *line_start(unsigned flags) {
    if (!(flags & MULTILINE))
        return "\\A";
    return flags & UNIX_LINES ? "(?<![^\\n])(?!\\z)"
                              : "(?<![^\\n" NOT_LINE_FEED "])(?!\\z|(?<=\\r)\\n)";
}

static const char *line_end(unsigned flags) {
    if (flags & MULTILINE)
        return flags & UNIX_LINES ? "(?![^\\n])" : "(?=\\z|" LINE_END ")";
    return flags & UNIX_LINES ? "\\Z" : "(?=\\z|(?:\\r\\n|" LINE_END ")\\z)";
}

static emptiness write_anchor(translator *self, const char *anchor) {
    bytes_printf(&self->out, "(?:%s)", anchor);
    return SOMETIMES_EMPTY;
}

static const char *word_boundary(translator *self, bool negated) {
    pattern_reader *in = &self->in;
    if (!(in->flags & UNICODE_CLASSES)) // between ASCII characters PCRE2 agrees, and is faster
        return arena_printf(in->arena, "(?(?![^\\x00-\\x7f]|(?<=[^\\x00-\\x7f]))\\%c|(?C%d))",
                            negated ? 'B' : 'b',
                            negated ? CALLOUT_NO_WORD_BOUNDARY : CALLOUT_WORD_BOUNDARY);
    char_set set = {0};
    rf_bytes written = {0};
    char_set_add_shorthand(&set, 'w', in->flags);
    char_set_write(&written, &set);
    const char *word = bytes_string(&written);
    const char *anchor =
        arena_printf(in->arena, "(?(?<%c%s)(?!%s)|(?=%s))", negated ? '!' : '=', word, word, word);
    bytes_release(&written);
    return anchor;
}

// NULL if the letter after a backslash names no anchor.
static const char *escaped_anchor(translator *self, int32_t letter) {
    switch (letter) {
    case 'A':
        return "\\A";
    case 'z':
        return "\\z";
    case 'Z':
        return line_end(self->in.flags & UNIX_LINES);
    case 'G':
        // In an assertion, or PCRE2 would make a quantifier before it possessive.
        return arena_printf(self->in.arena, "(?=(?C%d))", CALLOUT_END_OF_LAST_MATCH);
    case 'b':
    case 'B':
        return word_boundary(self, letter == 'B');
    default:
        return NULL;
    }
}

// ---- Groups ----

// After the <, and with the >.
static const char *read_name(pattern_reader *in) {
    char *name = NULL;
    size_t length = 0;
    for (int32_t code; (code = pattern_next(in)) != '>' || length == 0;) {
        if (code < '0' || code > 'z' ||
            !(ascii_is_letter((char)code) || (length > 0 && ascii_is_digit((char)code)))) {
            pattern_invalid(in, "a group's name is a letter, then letters and digits, then >");
            return "";
        }
        ARENA_APPEND(in->arena, name, length, (char)code);
    }
    return arena_text(in->arena, (rf_text){name, length}).data;
}

// A digit belongs to the number for as long as that names a group that has begun.
static size_t read_group_number(translator *self) {
    pattern_reader *in = &self->in;
    size_t group = (size_t)pattern_take_digit(in, 10);
    for (int32_t code; (code = pattern_peek(in)) >= '0' && code <= '9' &&
                       group * 10 + code - '0' <= self->result.group_count;)
        group = group * 10 + (size_t)pattern_take_digit(in, 10);
    return group;
}

// After the backslash.
static emptiness read_back_reference(translator *self) {
    pattern_reader *in = &self->in;
    size_t group = 0;
    if (!pattern_take(in, 'k'))
        group = read_group_number(self);
    else if (pattern_take(in, '<'))
        group = regex_group_named(&self->result, text_of(read_name(in)));
    if (group == 0)
        pattern_invalid(in, "\\k needs the <name> of an earlier group");
    self->choices++;
    bytes_printf(&self->out, "(?%s:\\g{%zu}", in->flags & IGNORE_CASE ? "i" : "", group);
    if (in->flags & IGNORE_CASE && !(in->flags & UNICODE_CASE))
        bytes_printf(&self->out, "(?C%zu)", CALLOUT_SAME_AS_GROUP + group);
    bytes_append_char(&self->out, ')');
    return SOMETIMES_EMPTY;
}

static void read_flags(pattern_reader *in) {
    for (bool sets = true;; in->next++) {
        static const char letters[] = FLAG_LETTERS;
        int32_t code = pattern_peek(in);
        const char *letter = code > 0 && code <= 'z' ? strchr(letters, code) : NULL;
        if (code == '-' && sets) {
            sets = false;
            continue;
        }
        if (!letter)
            return;
        unsigned flag = 1U << (letter - letters);
        flag |= flag == UNICODE_CLASSES ? UNICODE_CASE : 0;
        in->flags = sets ? in->flags | flag : in->flags & ~flag;
    }
}

static const char *start_capture(translator *self, const char *name) {
    translation *result = &self->result;
    if (regex_group_named(result, text_of(name)))
        pattern_invalid(&self->in, "two groups have the same name");
    ARENA_APPEND(self->in.arena, result->group_names, result->group_count, name);
    return "";
}

// What follows the ( in PCRE2; NULL for a group that only sets flags, which is then read whole.
static const char *read_group_start(translator *self) {
    pattern_reader *in = &self->in;
    if (!pattern_take(in, '?'))
        return start_capture(self, "");
    int32_t kind = pattern_ahead(in, 0);
    if (kind == '=' || kind == '!' || kind == '>')
        return arena_printf(in->arena, "?%c", pattern_next(in));
    if (kind == '<' && pattern_take(in, '<'))
        return pattern_take(in, '=')   ? "?<="
               : pattern_take(in, '!') ? "?<!"
                                       : start_capture(self, read_name(in));
    read_flags(in);
    if (pattern_take(in, ':'))
        return "?:";
    if (pattern_peek(in) == 'c')
        pattern_unsupported(in, "the flag c");
    if (!pattern_take(in, ')'))
        pattern_invalid(in, "(? starts no group that Java knows");
    return NULL;
}

// ---- Atoms ----

static emptiness read_group(translator *self, const char *start, unsigned outer_flags) {
    pattern_reader *in = &self->in;
    pattern_descend(in);
    bool is_atomic = strcmp(start, "?>") == 0;
    bytes_printf(&self->out, "(%s", is_atomic ? ATOMIC : start);
    size_t choices = self->choices;
    emptiness inner = read_alternatives(self, strcmp(start, "?<=") == 0);
    if (self->choices > choices)
        bytes_append_string(&self->out, BARRIER);
    bytes_append_char(&self->out, ')');
    if (!pattern_take(in, ')'))
        pattern_invalid(in, "missing closing parenthesis");
    in->flags = outer_flags;
    in->depth--;
    if (strpbrk(start, "=!")) {
        self->choices = choices;
        return SOMETIMES_EMPTY;
    }
    return inner != NEVER_EMPTY && is_atomic ? SOMETIMES_EMPTY : inner;
}

static bool starts_quantifier(int32_t code) {
    return code == '?' || code == '*' || code == '+' || code == '{';
}

// Returns what must follow the atom's quantifier.
static const char *read_literal_or_set(translator *self) {
    pattern_reader *in = &self->in;
    char_set set = {0};
    int32_t code = NO_CHARACTER;
    if (pattern_take(in, '['))
        pattern_class(in, &set);
    else
        code = pattern_character(in, &set);
    bool is_letter = code > 0 && code <= 'z' && ascii_is_letter((char)code);
    // PCRE2's own flag takes less room than a class. But it knows cases beyond ASCII for k and s,
    // and lacks those that Java knows for i.
    bool takes_flag = in->flags & IGNORE_CASE && is_letter &&
                      !strchr(in->flags & UNICODE_CASE ? "iI" : "kKsS", code);
    if (takes_flag) {
        bytes_printf(&self->out, "(?i)%c", code);
        return "(?-i)";
    }
    if (code != NO_CHARACTER && (!(in->flags & IGNORE_CASE) || (code < 0x80 && !is_letter))) {
        bytes_printf(&self->out, "\\x{%x}", (unsigned)code);
        return "";
    }
    if (code != NO_CHARACTER)
        char_set_add_range(&set, code, code, in->flags, in->cased_letters);
    char_set_write(&self->out, &set);
    return "";
}

// False if the next atom is a plain character or a set.
static bool read_special_atom(translator *self, emptiness *empty) {
    pattern_reader *in = &self->in;
    int32_t escaped = pattern_peek(in) == '\\' ? pattern_ahead(in, 1) : 0;
    const char *anchor = escaped_anchor(self, escaped);
    if (anchor) {
        in->next += 2;
        if (escaped == 'b' && pattern_peek(in) == '{' && pattern_ahead(in, 1) == 'g')
            pattern_unsupported(in, "\\b{g}");
        *empty = write_anchor(self, anchor);
    } else if (escaped == 'k' || (escaped >= '1' && escaped <= '9')) {
        in->next++;
        *empty = read_back_reference(self);
    } else if (escaped == 'R') {
        in->next += 2;
        self->line_breaks++;
        bytes_append_string(&self->out, "(?:\\r\\n|\\v" BARRIER ")");
    } else if (pattern_take(in, '^')) {
        *empty = write_anchor(self, line_start(in->flags));
    } else if (pattern_take(in, '$')) {
        *empty = write_anchor(self, line_end(in->flags));
    } else if (pattern_take(in, '.')) {
        bytes_append_string(&self->out, in->flags & DOT_ALL      ? "."
                                        : in->flags & UNIX_LINES ? "[^\\n]"
                                                                 : "[^\\n" NOT_LINE_FEED "]");
    } else {
        return false;
    }
    return true;
}

// ---- Quantifiers, sequences and alternatives ----

enum { UNBOUNDED = -1, MOST_REPEATS = 65535 };

static int read_count(pattern_reader *in) {
    int count = UNBOUNDED;
    for (int digit; (digit = pattern_take_digit(in, 10)) >= 0;)
        if ((count = MAX(count, 0) * 10 + digit) > MOST_REPEATS)
            pattern_unsupported(in, "a count above 65,535");
    return count;
}

typedef struct {
    int least, most;
    bool is_lazy, is_possessive;
} quantifier;

static quantifier read_quantifier(pattern_reader *in) {
    int32_t sign = pattern_next(in), first = pattern_ahead(in, 0);
    quantifier count = {.least = sign == '+', .most = sign == '?' ? 1 : UNBOUNDED};
    if (sign == '{') {
        count.least = read_count(in);
        count.most = pattern_take(in, ',') ? read_count(in) : count.least;
        if (first < '0' || first > '9' || !pattern_take(in, '}') ||
            (count.most != UNBOUNDED && count.most < count.least))
            pattern_invalid(in, "a count is written {2}, {2,} or {2,5}, and \\{ is a brace");
    }
    count.is_lazy = pattern_take(in, '?');
    count.is_possessive = !count.is_lazy && pattern_take(in, '+');
    return count;
}

// Of what has been written from `start` on.
static void make_atomic(rf_bytes *out, size_t start) {
    rf_text opening = text_of("(" ATOMIC);
    size_t size = out->size - start;
    bytes_extend(out, opening.length);
    memmove(out->data + start + opening.length, out->data + start, size);
    memcpy(out->data + start, opening.data, opening.length);
    bytes_append_char(out, ')');
}

// Repeats the atom that was read after the translator stood as `before`.
static emptiness repeat(translator *self, const translator *before, emptiness atom, bool is_group) {
    quantifier count = read_quantifier(&self->in);
    if (atom == SOMETIMES_EMPTY && MAX(count.least, count.most) > 1)
        pattern_unsupported(&self->in, "a count on something that only sometimes matches no text");
    // PCRE2 misjudges where the first can match, and Java leaves the second's capture unset.
    if (is_group && count.most == 0)
        pattern_unsupported(&self->in, "{0} on a group");
    if (atom != NEVER_EMPTY && self->choices == before->choices && count.most != 1 &&
        self->result.group_count > before->result.group_count)
        pattern_unsupported(&self->in, "a repeated group that captures no text");
    // Java does not go back into a repetition that is possessive, or in which it sees no choice. It
    // sees none in \R, which so keeps the LF of a CRLF, except in an optional group.
    bool keeps_line_breaks = self->line_breaks > before->line_breaks &&
                             self->choices == before->choices &&
                             !(is_group && count.least == 0 && count.most == 1);
    if (keeps_line_breaks || (count.is_possessive && is_group))
        make_atomic(&self->out, before->out.size);
    bytes_printf(&self->out, count.most == UNBOUNDED ? "{%d," : "{%d,%d", count.least, count.most);
    bytes_append_string(&self->out, count.is_lazy ? "}?" : count.is_possessive ? "}+" : "}");
    self->choices += count.least != count.most;
    if (count.least > 0 && atom == NEVER_EMPTY)
        return NEVER_EMPTY;
    return count.is_lazy || count.is_possessive ? SOMETIMES_EMPTY : MAX(atom, EMPTY_AS_LAST_CHOICE);
}

static emptiness read_repeated_atom(translator *self) {
    pattern_reader *in = &self->in;
    const translator before = *self;
    emptiness empty = NEVER_EMPTY;
    const char *after = "";
    bool is_group = pattern_take(in, '(');
    if (is_group) {
        const char *start = read_group_start(self);
        if (!start)
            return EMPTY_AS_LAST_CHOICE;
        empty = read_group(self, start, before.in.flags);
    } else if (starts_quantifier(pattern_peek(in))) {
        pattern_invalid(in, "a quantifier has nothing to repeat");
    } else if (!read_special_atom(self, &empty)) {
        after = read_literal_or_set(self);
    }
    if (starts_quantifier(pattern_peek(in)))
        empty = repeat(self, &before, empty, is_group);
    bytes_append_string(&self->out, after);
    return empty;
}

static emptiness read_sequence(translator *self) {
    emptiness all = EMPTY_AS_LAST_CHOICE;
    for (int32_t code;
         (code = pattern_peek(&self->in)) != END_OF_PATTERN && code != '|' && code != ')';) {
        emptiness next = read_repeated_atom(self);
        all = all == NEVER_EMPTY || next == NEVER_EMPTY ? NEVER_EMPTY : MAX(all, next);
    }
    return all;
}

static emptiness read_alternatives(translator *self, bool is_lookbehind) {
    size_t groups_before = self->result.group_count;
    emptiness all = read_sequence(self);
    while (pattern_take(&self->in, '|')) {
        bytes_append_char(&self->out, '|');
        self->choices++;
        emptiness next = read_sequence(self);
        all = all == NEVER_EMPTY ? next : SOMETIMES_EMPTY;
        // Java tries the shortest alternative first, and PCRE2 the leftmost.
        if (is_lookbehind && self->result.group_count > groups_before)
            pattern_unsupported(&self->in, "a group in one of a lookbehind's alternatives");
    }
    return all;
}

translation regex_translate(rf_arena *arena, rf_text source, rf_bytes *cased_letters) {
    translator self = {.in = pattern_reader_new(arena, source, cased_letters)};
    bytes_append_string(&self.out, "(*LF)(?s)");
    read_alternatives(&self, false);
    if (pattern_peek(&self.in) != END_OF_PATTERN)
        pattern_invalid(&self.in, "unmatched closing parenthesis");
    self.result.pattern = arena_text(arena, bytes_text(&self.out));
    self.result.problem = self.in.problem;
    self.result.is_valid_in_java = self.in.is_valid_in_java;
    bytes_release(&self.out);
    return self.result;
}
