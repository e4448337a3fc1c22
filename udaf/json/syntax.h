// JSON's grammar over its tokens: RFC 8259, with the NaN and Infinity that Python writes.
#pragma once

#include "udaf/base/bytes.h"
#include "udaf/base/error.h"
#include "udaf/json/tokenizer.h"
#include "udaf/text/utf8.h"

enum { JSON_MAX_DEPTH = 1000 };

static inline bool json_is_space(char c) { return c == ' ' || c == '\t' || is_line_end(c); }
static inline char json_peek(const json_cursor *at) { return at->text[*at->next]; }

// The next token's text; a string's has its quotes.
static inline rf_text json_token(const json_cursor *at) {
    rf_text token = {at->text + at->next[0], at->next[1] - at->next[0]};
    while (UNLIKELY((unsigned char)token.data[token.length - 1] <= ' ') &&
           json_is_space(token.data[token.length - 1]))
        token.length--;
    return token;
}

// ---- Checking ----

// json_find_tokens, and a check of the escapes. The text must be followed by READ_PADDING bytes.
json_fault json_tokenize(json_tokenizer *tokenizer, rf_text text, json_cursor *tokens);

// Whether the text is null, true, false or a short number without an exponent. It takes no branch
// on a number's form.
ALWAYS_INLINE bool json_is_common_word(rf_text token) {
    bool is_negative = token.data[0] == '-';
    const char *digits = token.data + is_negative;
    size_t length = token.length - is_negative;
    chunk_pair bytes = load_pair(digits);
    uint64_t others = chunk_signs((bytes.first < '0') | (bytes.first > '9')) |
                      chunk_signs((bytes.second < '0') | (bytes.second > '9')) << sizeof(chunk);
    uint64_t end = UINT64_C(1) << MIN(length, CHUNK_PAIR);
    others = (others & (end - 1)) | end;
    size_t whole = __builtin_ctzll(others);
    bool has_fraction =
        (digits[whole] == '.') & ((others & (others - 1)) == end) & (whole + 1 < length);
    bool is_plain = (whole > 0) & ((digits[0] != '0') | (whole == 1)) & (length <= CHUNK_PAIR) &
                    ((whole == length) | has_fraction);
    if (LIKELY(is_plain))
        return true;
    return token.length == 4 ? !memcmp(token.data, "null", 4) || !memcmp(token.data, "true", 4)
                             : token.length == 5 && !memcmp(token.data, "false", 5);
}

// Passes over a value that lies inside `depth` others. A fault leaves the cursor on its token.
json_fault json_check_value(json_cursor *at, size_t depth);
// For text that must be one value. The cursor is left at its start, or at the fault.
json_fault json_parse(json_tokenizer *tokenizer, rf_text text, json_cursor *at);
rf_status json_fault_error(json_fault fault, const json_cursor *at, rf_error *error);

// ---- Values that have been checked ----

void json_skip(json_cursor *at);
size_t json_count_items(json_cursor at);

// At an array's or object's start, or after one of its items: goes to the next item or its key.
// After the last, it goes past the end and returns false.
static inline bool json_next_item(json_cursor *at) {
    char passed = at->text[*at->next++];
    if (passed == ',' || passed == ']' || passed == '}')
        return passed == ',';
    bool is_empty = json_peek(at) == ']' || json_peek(at) == '}';
    at->next += is_empty;
    return !is_empty;
}

// The text of a string token, which is in the arena if it had escapes. False if it holds half a
// surrogate pair, which UTF-8 cannot spell.
bool json_unquote(rf_text token, rf_arena *arena, rf_text *text);
// Goes from a key to its value. A key that a C string of UTF-8 cannot hold keeps its escapes.
rf_text json_take_key(json_cursor *at, rf_arena *arena);
