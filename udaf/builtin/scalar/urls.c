// URLs, read as java.net.URI reads them, and the encoding of web forms.
#include "udaf/builtin/scalar/kernel.h"

#include <arpa/inet.h>

// A part that the URL lacks has no data.
typedef struct {
    rf_text protocol, authority, user_info, host, path, query, file, fragment;
} url_parts;

static bool is_one_of(char c, const char *marks) { return c && strchr(marks, c); }
static bool is_alphanumeric(char c) { return ascii_is_letter(c) || ascii_is_digit(c); }
static bool is_in_protocol(char c) { return is_alphanumeric(c) || is_one_of(c, "+-."); }
static bool is_in_label(char c) { return is_alphanumeric(c) || c == '-'; }

// The byte that a text's leading %XX stands for, or -1.
static int escaped_byte(rf_text text) {
    return text.length < 3 ? -1 : (int)hex_number((rf_text){text.data + 1, 2});
}

static bool is_legal(rf_text rest) {
    while (rest.length > 0) {
        unsigned char c = rest.data[0];
        if (c <= ' ' || c == 0x7F || is_one_of((char)c, "\"<>\\^`{|}") ||
            (c == '%' && escaped_byte(rest) < 0))
            return false;
        utf8proc_category_t category = utf8proc_category(c < 0x80 ? 'a' : utf8_decode(rest));
        if (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_CC)
            return false;
        utf8_take(&rest);
    }
    return true;
}

static bool has_char(rf_text text, char c) {
    return text.length && memchr(text.data, c, text.length);
}
static bool has_bracket(rf_text text) { return has_char(text, '[') || has_char(text, ']'); }

// Cuts off the first `mark` and all after it, and gives the latter.
static rf_text cut_at(rf_text *text, char mark) {
    const char *found = memchr(text->data, mark, text->length);
    if (!found)
        return (rf_text){0};
    rf_text after = text_from(*text, (size_t)(found + 1 - text->data));
    text->length -= after.length + 1;
    return after;
}

static bool is_address(int family, rf_text text) {
    char string[INET6_ADDRSTRLEN] = "";
    memcpy(string, text.data, text.length < sizeof string ? text.length : 0);
    return inet_pton(family, string, &(struct in6_addr){0}) == 1;
}

static bool is_host_name(rf_text name) {
    rf_text rest = name, label;
    do {
        label = text_take_while(&rest, is_in_label);
        if (label.length == 0 || label.data[0] == '-' || label.data[label.length - 1] == '-')
            return false;
    } while (text_take_char(&rest, '.') && rest.length > 0);
    return rest.length == 0 && (label.data == name.data || ascii_is_letter(label.data[0]));
}

// An authority that names no server is legal, and has neither a host nor a user.
static bool split_authority(url_parts *url) {
    rf_text user_info = url->authority, rest = cut_at(&user_info, '@');
    if (!rest.data) {
        rest = user_info;
        user_info = (rf_text){0};
    }
    rf_text host = rest, port;
    bool names_server;
    if (text_take_char(&rest, '[')) {
        port = cut_at(&rest, ']');
        host.length = rest.length + 2;
        cut_at(&rest, '%'); // the zone
        names_server = port.data && is_address(AF_INET6, rest) &&
                       (port.length == 0 || text_take_char(&port, ':'));
    } else {
        port = cut_at(&host, ':');
        names_server = is_host_name(host) || is_address(AF_INET, host);
    }
    if (port.length > 0)
        text_take_digits(&port);
    if (!names_server || port.length > 0 || has_bracket(user_info))
        return !has_bracket(url->authority);
    url->host = host;
    url->user_info = user_info;
    return true;
}

static bool split_url(rf_text rest, url_parts *url) {
    *url = (url_parts){0};
    if (!is_legal(rest))
        return false;
    url->fragment = cut_at(&rest, '#');
    if (has_char(url->fragment, '#'))
        return false;
    rf_text start = rest, after = cut_at(&start, ':');
    if (after.data && !has_char(start, '/') && !has_char(start, '?')) {
        url->protocol = text_take_while(&start, is_in_protocol);
        if (start.length > 0 || !ascii_is_letter(rest.data[0]) || after.length == 0)
            return false;
        if (after.data[0] != '/') // as in mailto:, which has no more parts
            return true;
        rest = after;
    }
    const char *end = rest.data + rest.length;
    url->query = cut_at(&rest, '?');
    if (text_starts_with(rest, PADDED_TEXT("//"))) {
        text_advance(&rest, 2);
        rf_text authority = rest;
        cut_at(&authority, '/');
        if (authority.length > 0)
            url->authority = text_advance(&rest, authority.length);
        if (authority.length > 0 ? !split_authority(url) : rest.data == end && !url->fragment.data)
            return false;
    }
    url->path = rest;
    url->file = (rf_text){rest.data, (size_t)(end - rest.data)};
    return !has_bracket(url->path);
}

static rf_text part_named(const url_parts *url, rf_text name) {
    const struct {
        const char *name;
        rf_text text;
    } parts[] = {{"HOST", url->host},           {"PATH", url->path},         {"QUERY", url->query},
                 {"REF", url->fragment},        {"PROTOCOL", url->protocol}, {"FILE", url->file},
                 {"AUTHORITY", url->authority}, {"USERINFO", url->user_info}};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (text_equal(name, text_of(parts[i].name)))
            return parts[i].text;
    return (rf_text){0};
}

static rf_text parameter_named(rf_text query, rf_text wanted) {
    while (query.data) {
        rf_text key = query;
        query = cut_at(&key, '&');
        rf_text value = cut_at(&key, '=');
        if (value.data && text_equal(key, wanted))
            return value;
    }
    return query;
}

static rf_status find_part(rf_call *call, rf_row row, bool must_be_url, rf_text *out) {
    bool has_key = call->argument_count > 2;
    url_parts url;
    if (has_key && !text_equal(rf_string(row, 1), text_of("QUERY")))
        return GIVES_NULL;
    if (!split_url(rf_string(row, 0), &url))
        return !must_be_url
                   ? GIVES_NULL
                   : with_hint(call, rf_fail(call, "%s is not a URL", shown_argument(call, row, 0)),
                               "try_parse_url gives NULL instead");
    *out = has_key ? parameter_named(url.query, rf_string(row, 2))
                   : part_named(&url, rf_string(row, 1));
    return out->data ? RF_OK : GIVES_NULL;
}

PER_ROW(parse_url, rf_text) { return find_part(call, row, true, out); }
PER_ROW(try_parse_url, rf_text) { return find_part(call, row, false, out); }

PER_ROW_TEXT(url_encode) {
    for (rf_text rest = rf_string(row, 0); rest.length > 0; text_advance(&rest, 1)) {
        char c = rest.data[0];
        if (is_alphanumeric(c) || is_one_of(c, " -_.*"))
            bytes_append_char(out, c == ' ' ? '+' : c);
        else
            bytes_printf(out, "%%%02X", (unsigned char)c);
    }
    return RF_OK;
}

PER_ROW_TEXT(try_url_decode) {
    size_t start = out->size;
    for (rf_text rest = rf_string(row, 0); rest.length > 0;) {
        char c = rest.data[0];
        int byte = c == '%' ? escaped_byte(rest) : c == '+' ? ' ' : (unsigned char)c;
        if (byte < 0)
            return GIVES_NULL;
        bytes_append_char(out, (char)byte);
        text_advance(&rest, c == '%' ? 3 : 1);
    }
    return utf8_is_valid(text_from(bytes_text(out), start)) ? RF_OK : GIVES_NULL;
}

PER_ROW_TEXT(url_decode) {
    if (try_url_decode_row(call, row, out) == RF_OK)
        return RF_OK;
    return with_hint(call,
                     rf_fail(call, "%s is not URL-encoded UTF-8", shown_argument(call, row, 0)),
                     "try_url_decode gives NULL instead");
}

#define URL_PART "url STRING, part STRING, key OPTIONAL STRING"

static const rf_function functions[] = {
    FUNCTION("parse_url", URL_PART, "STRING", parse_url,
             "The URL's PROTOCOL, AUTHORITY, USERINFO, HOST, PATH, QUERY, FILE or REF, or one "
             "key's value in its QUERY. Nothing is decoded.",
             "parse_url('https://example.org/a?q=1', 'QUERY', 'q') -> 1"),
    FUNCTION("try_parse_url", URL_PART, "STRING", try_parse_url,
             "Like parse_url, but NULL for text that is not a URL.",
             "try_parse_url('a b', 'HOST') -> NULL"),
    FUNCTION("url_encode", "text STRING", "STRING", url_encode, "The text as a web form sends it.",
             "url_encode('a b/c') -> a+b%2Fc"),
    FUNCTION("url_decode", "text STRING", "STRING", url_decode, "The reverse of url_encode.",
             "url_decode('a+b%2Fc') -> a b/c"),
    FUNCTION("try_url_decode", "text STRING", "STRING", try_url_decode,
             "Like url_decode, but NULL in place of an error.", "try_url_decode('100%') -> NULL"),
};
FUNCTION_SET(url_functions, "JSON and URLs", functions);
