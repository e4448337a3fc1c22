// Reads the characters, escapes and classes of a Java pattern.
#pragma once

#include "udaf/base/arena.h"
#include "udaf/builtin/regex/char_set.h"

enum {
    END_OF_PATTERN = -1,
    QUOTED = 1 << 30, // marks a character between \Q and \E, so that it equals no operator
};

// After a problem the reader stands at the end, so callers need not check at each step.
typedef struct {
    rf_arena *arena;
    rf_bytes *cased_letters;
    const int32_t *next, *end;
    unsigned flags;
    int depth;
    const char *problem;
    bool is_valid_in_java; // though it has a problem here
} pattern_reader;

pattern_reader pattern_reader_new(rf_arena *arena, rf_text source, rf_bytes *cased_letters);

// The first problem is kept.
void pattern_invalid(pattern_reader *in, const char *problem);
void pattern_unsupported(pattern_reader *in, const char *feature);
// Counts a bracket that opens; the caller lowers `depth` again.
void pattern_descend(pattern_reader *in);

// The character so far ahead, whatever it is.
static inline int32_t pattern_ahead(const pattern_reader *in, int distance) {
    return distance < in->end - in->next ? in->next[distance] : END_OF_PATTERN;
}

// These first pass over what COMMENTS ignores.
int32_t pattern_peek(pattern_reader *in);
int32_t pattern_next(pattern_reader *in);
bool pattern_take(pattern_reader *in, int32_t wanted);
// -1 if the next character is no digit in that base.
int pattern_take_digit(pattern_reader *in, int base);

// One character, perhaps written as an escape. For an escape such as \d it adds to the set instead,
// and returns NO_CHARACTER.
enum { NO_CHARACTER = -1 };
int32_t pattern_character(pattern_reader *in, char_set *set);
// Adds the class whose [ has just been taken.
void pattern_class(pattern_reader *in, char_set *set);
