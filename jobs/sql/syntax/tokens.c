// From lexemes to the grammar's tokens.
#include "jobs/sql/syntax/tokens.h"

#include "jobs/sql/interval.h"
#include "jobs/sql/syntax/lexer.h"
#include "sql_grammar.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>
#include <utf8proc.h>

static const struct {
    const char *text;
    int kind;
} symbols[] = {
    {"(", TOKEN_OPEN},         {")", TOKEN_CLOSE},         {",", TOKEN_COMMA},
    {".", TOKEN_DOT},          {"*", TOKEN_STAR},          {"=", TOKEN_EQUAL},
    {"==", TOKEN_EQUAL},       {"<", TOKEN_LESS},          {">", TOKEN_GREATER},
    {"<=", TOKEN_COMPARISON},  {">=", TOKEN_COMPARISON},   {"<=>", TOKEN_COMPARISON},
    {"<>", TOKEN_UNEQUAL},     {"!=", TOKEN_UNEQUAL},      {"+", TOKEN_PLUS},
    {"-", TOKEN_MINUS_SIGN},   {"/", TOKEN_DIVISION},      {"%", TOKEN_DIVISION},
    {"||", TOKEN_CONCAT},      {"&", TOKEN_AMPERSAND},     {"|", TOKEN_BAR},
    {"^", TOKEN_CARET},        {"~", TOKEN_TILDE},         {"!", TOKEN_NOT},
    {"[", TOKEN_OPEN_BRACKET}, {"]", TOKEN_CLOSE_BRACKET}, {":", TOKEN_COLON},
    {"::", TOKEN_CAST_SIGN},   {"=>", TOKEN_ARROW},        {"->", TOKEN_LAMBDA},
    {"<<", TOKEN_SHIFT},       {">>", TOKEN_SHIFT},        {">>>", TOKEN_SHIFT},
    {";", TOKEN_YYEOF},
};

static int symbol_kind(const char *text) {
    for (size_t i = 0; i < COUNT_OF(symbols); i++)
        if (strcmp(text, symbols[i].text) == 0)
            return symbols[i].kind;
    return TOKEN_SQL_UNDEF;
}

// The keywords are in alphabetical order.
static int word_kind(const char *word) {
    for (int low = 0, high = LAST_KEYWORD - FIRST_KEYWORD; low < high;) {
        int middle = (low + high) / 2, order = strcasecmp(word, sql_keyword(middle));
        if (order == 0)
            return FIRST_KEYWORD + middle;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return interval_is_unit(word) ? TOKEN_UNIT : TOKEN_NAME;
}

static rf_status append_expanded(token_reader *reader, rf_text piece) {
    const parameter_source *parameters = reader->parameters;
    const char *text = arena_text(reader->arena, piece).data;
    if (parameters)
        RF_TRY(parameters->expand(parameters->context, reader->arena, text, &text, reader->error));
    bytes_append_string(&reader->decoded, text);
    return RF_OK;
}

// The number in exactly `count` digits, or -1.
static long read_digits(const char *text, size_t count, int base) {
    char digits[9] = {0};
    for (size_t i = 0; i < count; i++) {
        if (!isxdigit((unsigned char)text[i]) || (base == 8 && text[i] > '7'))
            return -1;
        digits[i] = text[i];
    }
    return strtol(digits, NULL, base);
}

// The character that an escape gives by number, or -1. `*next` follows the backslash.
static long read_code(const char **next) {
    const char *text = *next;
    bool is_octal = *text == '0' || *text == '1';
    size_t count = is_octal ? 3 : *text == 'u' ? 4 : *text == 'U' ? 8 : 0;
    long code = count ? read_digits(text + !is_octal, count, is_octal ? 8 : 16) : -1;
    if (code < 0)
        return *text == '0' ? 0 : -1;
    text += !is_octal + count;
    if (code >> 10 == 0xD800 >> 10 && strncmp(text, "\\u", 2) == 0) {
        long low = read_digits(text + 2, 4, 16);
        if (low >> 10 == 0xDC00 >> 10) {
            code = 0x10000 + ((code & 0x3FF) << 10 | (low & 0x3FF));
            text += 6;
        }
    }
    *next = text;
    return code;
}

static rf_status append_escape(token_reader *reader, const char **next) {
    long code = read_code(next);
    if (code == 0 || code > 0x10FFFF || (code > 0 && !utf8proc_codepoint_valid(code)))
        return error_set(reader->error, "a string cannot hold the character U+%04lX", code);
    if (code > 0) {
        uint8_t *room = (uint8_t *)bytes_reserve(&reader->decoded, 4);
        reader->decoded.size += utf8proc_encode_char(code, room);
        return RF_OK;
    }
    static const char letters[] = "bnrtZ", meanings[] = "\b\n\r\t\x1A";
    char escaped = *(*next)++;
    const char *letter = strchr(letters, escaped);
    if (escaped == '%' || escaped == '_') // LIKE needs to see these escapes
        bytes_append_char(&reader->decoded, '\\');
    bytes_append_char(&reader->decoded, letter ? meanings[letter - letters] : escaped);
    return RF_OK;
}

static rf_status append_string(token_reader *reader, rf_text quoted) {
    const char stops[] = {quoted.data[0], '\\', '\0'};
    const char *next = quoted.data + 1, *end = quoted.data + quoted.length - 1;
    while (next < end) {
        size_t length = strcspn(next, stops);
        RF_TRY(append_expanded(reader, (rf_text){next, length}));
        next += length;
        if (next == end)
            break;
        if (*next++ == '\\')
            RF_TRY(append_escape(reader, &next));
        else
            bytes_append_char(&reader->decoded, *next++);
    }
    return RF_OK;
}

// Strings that follow one another are one string, except in OPTIONS ('name' 'value').
static rf_status append_strings(token_reader *reader, lexeme piece, sql_span *span) {
    const char *text = reader->script->text;
    while (piece.kind == LEXEME_STRING || piece.kind == LEXEME_RAW_STRING) {
        rf_text quoted = {text + piece.start, piece.end - piece.start};
        if (piece.kind == LEXEME_STRING)
            RF_TRY(append_string(reader, quoted));
        else
            bytes_append(&reader->decoded, quoted.data + 2, quoted.length - 3);
        span->end = piece.end;
        if (reader->is_in_options)
            break;
        piece = lexeme_at(text, piece.end);
    }
    return RF_OK;
}

static rf_status decode(token_reader *reader, lexeme found, sql_token *token) {
    rf_text text = span_text(token->span);
    switch (found.kind) {
    case LEXEME_UNCLOSED:
        return error_set(reader->error, "this %s is never closed",
                         text.data[0] == '/' ? "comment" : "quote");
    case LEXEME_STRING:
    case LEXEME_RAW_STRING:
        token->kind = TOKEN_STRING;
        return append_strings(reader, found, &token->span);
    case LEXEME_PARAMETER:
        token->kind = TOKEN_STRING;
        if (text.data[0] == ':')
            text = text_of(
                arena_printf(reader->arena, "${%.*s}", (int)text.length - 1, text.data + 1));
        return append_expanded(reader, text);
    case LEXEME_QUOTED_NAME:
        token->kind = TOKEN_NAME;
        for (size_t i = 1; i + 1 < text.length; i += 1 + (text.data[i] == '`'))
            bytes_append_char(&reader->decoded, text.data[i]);
        return RF_OK;
    default:
        bytes_append(&reader->decoded, text.data, text.length);
        const char *string = bytes_string(&reader->decoded);
        token->kind = found.kind == LEXEME_END      ? TOKEN_YYEOF
                      : found.kind == LEXEME_NUMBER ? TOKEN_NUMBER
                      : found.kind == LEXEME_WORD   ? word_kind(string)
                                                    : symbol_kind(string);
        return RF_OK;
    }
}

// SET and ADD JAR take text without quotes. These are the characters that end it, if it is next.
static const char *bare_text_stops(const token_reader *reader) {
    if (reader->first_kind == TOKEN_SET && (reader->count == 1 || reader->count == 3))
        return reader->count == 1 ? "=;'\"\r\n" : ";\r\n";
    return reader->first_kind == TOKEN_ADD && reader->count == 2 ? "; \t\r\n" : NULL;
}

static rf_status read_bare_text(token_reader *reader, const char *stops, sql_token *token) {
    const char *text = reader->script->text;
    sql_span *span = &token->span;
    size_t length = strcspn(text + span->start, stops);
    const char *comment = memmem(text + span->start, length, " -- ", 4);
    span->end = comment ? (size_t)(comment - text) : span->start + length;
    while (span->end > span->start && isspace((unsigned char)text[span->end - 1]))
        span->end--;
    token->kind = TOKEN_STRING;
    return append_expanded(reader, span_text(*span));
}

rf_status token_read(token_reader *reader, sql_token *token) {
    const char *text = reader->script->text;
    lexeme found = lexeme_at(text, reader->offset);
    token->span = (sql_span){reader->script, found.start, found.end};
    reader->decoded.size = 0;
    const char *stops = bare_text_stops(reader);
    bool is_bare = stops && !strchr("'\";=", text[found.start]);
    if (is_bare ? read_bare_text(reader, stops, token) : decode(reader, found, token))
        return span_locate(token->span, reader->error);
    token->text = arena_text(reader->arena, bytes_text(&reader->decoded)).data;
    reader->offset = token->span.end;
    if (reader->count == 0)
        reader->first_kind = token->kind;
    if (token->kind == TOKEN_OPEN || token->kind == TOKEN_CLOSE)
        reader->is_in_options = token->kind == TOKEN_OPEN && reader->last_kind == TOKEN_OPTIONS;
    reader->last_kind = token->kind;
    reader->count = token->kind == TOKEN_YYEOF ? 0 : reader->count + 1;
    reader->open_parentheses += (token->kind == TOKEN_OPEN) - (token->kind == TOKEN_CLOSE);
    return reader->open_parentheses > MAX_NESTING ? nesting_error(token->span, reader->error)
                                                  : RF_OK;
}

bool sql_has_line_comment(const char *text) {
    for (size_t gap = 0;;) {
        lexeme found = lexeme_at(text, gap);
        if (memmem(text + gap, found.start - gap, "--", 2))
            return true;
        if (found.kind == LEXEME_END || found.kind == LEXEME_UNCLOSED)
            return false;
        gap = found.end;
    }
}

bool sql_is_complete(const char *text) {
    bool complete = true;
    for (lexeme found = lexeme_at(text, 0); found.kind != LEXEME_END;
         found = lexeme_at(text, found.end)) {
        if (found.kind == LEXEME_UNCLOSED)
            return false;
        complete = text[found.start] == ';';
    }
    return complete;
}
