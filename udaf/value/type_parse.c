// Reads types and column lists as SQL spells them.
#include "udaf/base/suggest.h"
#include "udaf/value/type.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

enum { MAX_TYPE_DEPTH = 64 };

typedef struct {
    rf_arena *arena;
    const char *whole, *next;
    int depth;
    rf_error *error;
} type_reader;

// A longer spelling stands before one that it starts with.
static const struct {
    const char *name;
    rf_kind kind;
    unsigned digits; // of a small integer, or the mark of BINARY
} spellings[] = {
    {"BIGINT", RF_BIGINT, 0},
    {"DOUBLE PRECISION", RF_DOUBLE, 0},
    {"DOUBLE", RF_DOUBLE, 0},
    {"STRING", RF_STRING, 0},
    {"BINARY", RF_STRING, BINARY_MARK},
    {"BOOLEAN", RF_BOOLEAN, 0},
    {"DATE", RF_DATE, 0},
    {"TIMESTAMP", RF_TIMESTAMP, 0},
    {"DECIMAL", RF_DECIMAL, 0},
    {"ARRAY", RF_ARRAY, 0},
    {"MAP", RF_MAP, 0},
    {"STRUCT", RF_STRUCT, 0},
    {"INTERVAL YEAR TO MONTH", RF_MONTHS, 0},
    {"INTERVAL DAY TO SECOND", RF_DURATION, 0},
    {"VOID", RF_NULL, 0},
    {"BOOL", RF_BOOLEAN, 0},
    {"INT", RF_BIGINT, INT_DIGITS},
    {"INTEGER", RF_BIGINT, INT_DIGITS},
    {"SMALLINT", RF_BIGINT, SMALLINT_DIGITS},
    {"TINYINT", RF_BIGINT, TINYINT_DIGITS},
    {"LONG", RF_BIGINT, 0},
    {"SHORT", RF_BIGINT, SMALLINT_DIGITS},
    {"BYTE", RF_BIGINT, TINYINT_DIGITS},
    {"FLOAT", RF_DOUBLE, 0},
    {"REAL", RF_DOUBLE, 0},
    {"DEC", RF_DECIMAL, 0},
    {"NUMERIC", RF_DECIMAL, 0},
    {"VARCHAR", RF_STRING, 0},
    {"CHAR", RF_STRING, 0},
    {"TEXT", RF_STRING, 0},
    {"TIMESTAMP_NTZ", RF_TIMESTAMP, 0},
    {"TIMESTAMP_LTZ", RF_TIMESTAMP, 0},
    {"DATETIME", RF_TIMESTAMP, 0},
};

static bool is_name_byte(char c) { return isalnum((unsigned char)c) || c == '_' || c & 0x80; }

static char peek(type_reader *reader) {
    while (isspace((unsigned char)*reader->next))
        reader->next++;
    return *reader->next;
}

static bool take(type_reader *reader, const char *token) {
    size_t length = strlen(token);
    peek(reader);
    if (strncasecmp(reader->next, token, length) != 0 ||
        (is_name_byte(token[0]) && is_name_byte(reader->next[length])))
        return false;
    reader->next += length;
    return true;
}

static rf_status expected(type_reader *reader, const char *what) {
    if (!peek(reader))
        return error_set(reader->error, "expected %s at the end of '%.200s'", what, reader->whole);
    return error_set(reader->error, "expected %s at '%.40s' in '%.200s'", what, reader->next,
                     reader->whole);
}

static rf_status expect(type_reader *reader, const char *token) {
    return take(reader, token) ? RF_OK
                               : expected(reader, arena_printf(reader->arena, "'%s'", token));
}

static rf_status read_name(type_reader *reader, const char *what, const char **name) {
    char quote = peek(reader);
    const char *start = reader->next, *end = start;
    if (quote != '`' && quote != '"') {
        while (is_name_byte(*end))
            end++;
        if (end == start)
            return expected(reader, what);
        *name = arena_text(reader->arena, (rf_text){start, (size_t)(end - start)}).data;
        reader->next = end;
        return RF_OK;
    }
    char *copy = NULL;
    size_t length = 0;
    for (end++; *end && (*end != quote || *++end == quote); end++)
        ARENA_APPEND(reader->arena, copy, length, *end);
    if (end == start + 1 || end[-1] != quote)
        return expected(reader, "a name with a closing quote");
    ARENA_APPEND(reader->arena, copy, length, '\0');
    *name = copy;
    reader->next = end;
    return RF_OK;
}

static rf_status read_number(type_reader *reader, unsigned long *number) {
    if (!isdigit((unsigned char)peek(reader)))
        return expected(reader, "a number");
    *number = strtoul(reader->next, (char **)&reader->next, 10);
    return RF_OK;
}

// DECIMAL(9,2), and lengths such as VARCHAR(10), which change nothing.
static rf_status read_plain(type_reader *reader, rf_kind kind, const rf_type **type) {
    unsigned long precision = 10, scale = 0;
    if (take(reader, "(")) {
        RF_TRY(read_number(reader, &precision));
        if (kind == RF_DECIMAL && take(reader, ","))
            RF_TRY(read_number(reader, &scale));
        RF_TRY(expect(reader, ")"));
    }
    if (kind == RF_DECIMAL &&
        (precision == 0 || precision > DECIMAL_MAX_PRECISION || scale > precision)) {
        error_set(reader->error, "there is no DECIMAL(%lu,%lu)", precision, scale);
        return error_hint(reader->error, "the precision is 1 to 38, and the scale at most that");
    }
    *type = kind == RF_DECIMAL ? type_decimal(precision, scale) : type_of(kind);
    return RF_OK;
}

static rf_status read_type(type_reader *reader, const rf_type **type);

static rf_status read_columns(type_reader *reader, rf_column **columns, size_t *count) {
    *columns = NULL;
    *count = 0;
    do {
        rf_column column = {0};
        RF_TRY(read_name(reader, "a column name", &column.name));
        take(reader, ":");
        RF_TRY(read_type(reader, &column.type));
        ARENA_APPEND(reader->arena, *columns, *count, column);
    } while (take(reader, ","));
    return RF_OK;
}

static rf_status read_nested(type_reader *reader, rf_kind kind, const rf_type **type) {
    if (++reader->depth > MAX_TYPE_DEPTH)
        return error_set(reader->error, "a type is nested more than %d deep", MAX_TYPE_DEPTH);
    RF_TRY(expect(reader, "<"));
    if (kind == RF_STRUCT) {
        rf_column *fields = NULL;
        size_t count = 0;
        if (peek(reader) != '>')
            RF_TRY(read_columns(reader, &fields, &count));
        *type = type_struct(reader->arena, fields, count);
    } else {
        const rf_type *first = NULL, *second = NULL;
        RF_TRY(read_type(reader, &first));
        if (kind == RF_MAP) {
            RF_TRY(expect(reader, ","));
            RF_TRY(read_type(reader, &second));
        }
        *type = second ? type_map(reader->arena, first, second) : type_array(reader->arena, first);
    }
    reader->depth--;
    return expect(reader, ">");
}

static rf_status read_type(type_reader *reader, const rf_type **type) {
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        rf_kind kind = spellings[i].kind;
        if (!take(reader, spellings[i].name))
            continue;
        RF_TRY((kind >= RF_ARRAY ? read_nested : read_plain)(reader, kind, type));
        if (spellings[i].digits)
            *type = kind == RF_STRING ? type_binary() : type_small_integer(spellings[i].digits);
        return RF_OK;
    }
    suggestion search = {0};
    RF_TRY(read_name(reader, "a type", &search.wanted));
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        suggestion_offer(&search, spellings[i].name);
    error_set(reader->error, "there is no type '%s'", search.wanted);
    if (search.best)
        return error_hint(reader->error, "did you mean %s?", search.best);
    return error_hint(reader->error, "the types are BOOLEAN, BIGINT, DOUBLE, DECIMAL(p,s), STRING, "
                                     "DATE, TIMESTAMP, ARRAY, MAP and STRUCT");
}

rf_status type_parse(rf_arena *arena, const char *sql, const rf_type **type, rf_error *error) {
    type_reader reader = {.arena = arena, .whole = sql, .next = sql, .error = error};
    RF_TRY(read_type(&reader, type));
    return peek(&reader) ? expected(&reader, "the end of the type") : RF_OK;
}

rf_status type_parse_columns(rf_arena *arena, const char *sql, rf_column **columns, size_t *count,
                             rf_error *error) {
    type_reader reader = {.arena = arena, .whole = sql, .next = sql, .error = error};
    RF_TRY(read_columns(&reader, columns, count));
    return peek(&reader) ? expected(&reader, "a comma") : RF_OK;
}
