// Text in Base64. There is no BINARY type, so what is decoded must be UTF-8.
#include "udaf/builtin/scalar/kernel.h"

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

// Spark breaks the lines as MIME does.
PER_ROW_TEXT(base64) {
    enum { BYTES_PER_LINE = 57 };
    rf_text text = rf_string(row, 0);
    char *end = bytes_reserve(out, 2 * text.length + 4);
    for (size_t i = 0; i < text.length; i += 3) {
        size_t left = text.length - i;
        uint64_t bits = __builtin_bswap64(load_up_to_word(text.data + i, left));
        if (i > 0 && i % BYTES_PER_LINE == 0)
            end = stpcpy(end, "\r\n");
        for (size_t place = 0; place < 4; place++, bits <<= 6)
            *end++ = place <= left ? alphabet[bits >> 58] : '=';
    }
    out->size = end - out->data;
    return RF_OK;
}

// Characters outside the alphabet are passed over, as in MIME.
PER_ROW_TEXT(unbase64) {
    rf_text text = rf_string(row, 0);
    size_t start = out->size;
    unsigned bits = 0, bit_count = 0;
    for (size_t i = 0; i < text.length && text.data[i] != '='; i++) {
        const char *found = memchr(alphabet, text.data[i], sizeof alphabet - 1);
        if (!found)
            continue;
        bits = bits << 6 | (unsigned)(found - alphabet);
        bit_count += 6;
        if (bit_count >= 8) {
            bit_count -= 8;
            bytes_append_char(out, (char)(bits >> bit_count));
        }
    }
    if (bit_count == 6 || !utf8_is_valid(text_from(bytes_text(out), start)))
        return rf_fail(call, "%s is not the Base64 of a UTF-8 text", shown_argument(call, row, 0));
    return RF_OK;
}

static const rf_function functions[] = {
    FUNCTION("base64", "text STRING", "STRING", base64,
             "The text's UTF-8 bytes in Base64, with CRLF after every 76 characters.",
             "base64('rankfold') -> cmFua2ZvbGQ="),
    FUNCTION("unbase64", "text STRING", "STRING", unbase64, "The text that this is the Base64 of.",
             "CAST(unbase64('cmFua2ZvbGQ=') AS STRING) -> rankfold"),
};
FUNCTION_SET(encoding_functions, "Text", functions);
