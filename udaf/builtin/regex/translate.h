// Rewrites a regular expression of Java 17 as one of PCRE2 that means the same. The two read much
// of their common syntax differently, so flags, anchors and classes are all spelt out.
#pragma once

#include "udaf/base/arena.h"
#include "udaf/base/bytes.h"

// What PCRE2 cannot say is left to callouts with these numbers.
enum {
    CALLOUT_WORD_BOUNDARY,
    CALLOUT_NO_WORD_BOUNDARY,
    CALLOUT_END_OF_LAST_MATCH,
    // Plus a group's number: the text just matched is the group's, but for the case of ASCII.
    CALLOUT_SAME_AS_GROUP,
};

typedef struct {
    rf_text pattern;
    const char **group_names; // from group 1 on; empty for one without a name
    size_t group_count;
    const char *problem;   // NULL if there is none
    bool is_valid_in_java; // then `problem` names what is not supported
} translation;

// `cased_letters` is a cache that starts empty.
translation regex_translate(rf_arena *arena, rf_text source, rf_bytes *cased_letters);

// 0 if there is none.
size_t regex_group_named(const translation *translated, rf_text name);
