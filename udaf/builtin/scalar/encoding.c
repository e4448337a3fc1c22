// Functions of bytes.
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
    if (bit_count == 6)
        return rf_fail(call, "%s is not Base64", shown_argument(call, row, 0));
    return RF_OK;
}

PER_ROW(slice_bytes, rf_text) {
    rf_text bytes = rf_string(row, 0);
    int64_t start = rf_bigint(row, 1);
    rf_int128 size = bytes.length, first = start < 0 ? size + start : start - (start > 0);
    rf_int128 end = call->argument_count > 2 ? MIN(first + rf_bigint(row, 2), size) : size;
    first = MIN(MAX(first, 0), size);
    *out = (rf_text){bytes.data + first, (size_t)(MAX(end, first) - first)};
    return RF_OK;
}

PER_ROW_TEXT(join_bytes) {
    size_t start = out->size;
    for (size_t n = 0; n < call->argument_count; n++) {
        append_text(out, rf_string(row, n));
        RF_TRY(check_text_size(call, out, start));
    }
    return RF_OK;
}

static const rf_function functions[] = {
    FUNCTION("base64", "text STRING", "STRING", base64,
             "Bytes, or a text's in UTF-8, in Base64, with CRLF after every 76 characters.",
             "base64('rankfold') -> cmFua2ZvbGQ="),
    OVERLOAD("base64", "bytes BINARY", "STRING", base64),
    FUNCTION("unbase64", "text STRING", "BINARY", unbase64, "The bytes that this is the Base64 of.",
             "CAST(unbase64('cmFua2ZvbGQ=') AS STRING) -> rankfold"),
    OVERLOAD("substring", "bytes BINARY, start BIGINT, length OPTIONAL BIGINT", "BINARY",
             slice_bytes, .aliases = "substr"),
    OVERLOAD("concat", "first BINARY, others BINARY...", "BINARY", join_bytes),
};
FUNCTION_SET(encoding_functions, "Text", functions);
