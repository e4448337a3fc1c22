// ASCII classes, and steps for reading a text from its front. No locale applies.
#pragma once

#include "udaf/base/base.h"

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

static inline uint64_t load_word(const void *data) {
    uint64_t word;
    memcpy(&word, data, sizeof word);
    return word;
}

static inline bool is_line_end(char c) { return c == '\n' || c == '\r'; }
static inline bool ascii_is_digit(char c) { return c >= '0' && c <= '9'; }
static inline char ascii_lower(char c) { return c >= 'A' && c <= 'Z' ? (char)(c + 'a' - 'A') : c; }
static inline bool ascii_is_letter(char c) {
    return ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z';
}

// The number in a few hexadecimal digits, or -1.
static inline int64_t hex_number(rf_text digits) {
    int64_t number = 0;
    for (size_t i = 0; i < digits.length; i++) {
        char c = ascii_lower(digits.data[i]);
        if (!ascii_is_digit(c) && (c < 'a' || c > 'f'))
            return -1;
        number = 16 * number + (c < 'a' ? c - '0' : c - 'a' + 10);
    }
    return number;
}

// Whether the text is the lower-case word, in any letter case.
static inline bool text_is_word(rf_text text, const char *word) {
    for (size_t i = 0; i < text.length; i++)
        if (word[i] == '\0' || ascii_lower(text.data[i]) != word[i])
            return false;
    return word[text.length] == '\0';
}

// Returns the bytes passed over.
static inline rf_text text_advance(rf_text *rest, size_t count) {
    rf_text passed = {rest->data, count};
    *rest = (rf_text){rest->data + count, rest->length - count};
    return passed;
}

static inline bool text_take_char(rf_text *rest, char c) {
    if (rest->length == 0 || rest->data[0] != c)
        return false;
    text_advance(rest, 1);
    return true;
}

static inline rf_text text_take_while(rf_text *rest, bool (*belongs)(char)) {
    size_t count = 0;
    while (count < rest->length && belongs(rest->data[count]))
        count++;
    return text_advance(rest, count);
}

static inline rf_text text_take_digits(rf_text *rest) {
    return text_take_while(rest, ascii_is_digit);
}

static inline rf_text text_without_spaces(rf_text text) {
    while (text_take_char(&text, ' ')) {
    }
    while (text.length > 0 && text.data[text.length - 1] == ' ')
        text.length--;
    return text;
}
