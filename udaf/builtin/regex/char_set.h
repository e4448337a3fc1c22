// Sets of characters as Java's patterns mean them, written for PCRE2.
#pragma once

#include "udaf/base/bytes.h"

// Java's flags, in the order of FLAG_LETTERS.
#define FLAG_LETTERS "idmsuxU"
enum {
    IGNORE_CASE = 1 << 0,
    UNIX_LINES = 1 << 1,
    MULTILINE = 1 << 2,
    DOT_ALL = 1 << 3,
    UNICODE_CASE = 1 << 4,
    COMMENTS = 1 << 5,
    UNICODE_CLASSES = 1 << 6,
};

// Zeroed, it is empty.
typedef struct {
    rf_bytes items;  // what can stand between brackets
    rf_bytes others; // patterns of one character for the rest, each after a |
    size_t other_count;
} char_set;

// Adds the other cases too, if the flags say so. `cased_letters` is a cache that starts empty.
void char_set_add_range(char_set *set, int32_t first, int32_t last, unsigned flags,
                        rf_bytes *cased_letters);
// For \d, \W and so on. False if the letter names no set.
bool char_set_add_shorthand(char_set *set, int32_t letter, unsigned flags);
// For \p{name}. False if the name is not known; that of a script is left for PCRE2 to judge.
bool char_set_add_property(char_set *set, const char *name, bool negated, unsigned flags);

// These empty their last argument, and free its memory.
void char_set_add_set(char_set *set, bool negated, char_set *added);
void char_set_intersect(char_set *set, char_set *other);
// Writes one atom, which a quantifier may follow.
void char_set_write(rf_bytes *out, char_set *set);
