// The tokens of one statement, with their text decoded and their parameters filled in.
#pragma once

#include "jobs/sql/parser.h"

typedef struct {
    int kind; // from the grammar
    sql_span span;
    const char *text;
} sql_token;

// Start it zeroed but for its first five members, and release `decoded` at the end.
typedef struct {
    rf_arena *arena;
    const sql_script *script;
    const parameter_source *parameters;
    rf_error *error;
    size_t offset;

    size_t count; // of the statement's tokens so far
    int first_kind, last_kind;
    bool is_in_options;
    long open_parentheses;
    rf_bytes decoded;
} token_reader;

// A semicolon or the script's end is TOKEN_YYEOF, and starts a new statement.
MUST_CHECK rf_status token_read(token_reader *reader, sql_token *token);
