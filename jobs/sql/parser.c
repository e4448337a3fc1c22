// Feeds tokens to the grammar, and decides for each keyword whether it is meant as a name.
#include "jobs/sql/parser.h"

#include "jobs/sql/names.h"
#include "sql_grammar.h"
#include "udaf/base/suggest.h"
#include "udaf/text/ascii.h"

// How many tokens after a word may decide what it is.
enum { LOOKAHEAD = 3 };

static bool is_keyword(int kind) { return kind >= FIRST_KEYWORD && kind <= LAST_KEYWORD; }

static bool starts_operand(const sql_token *token) {
    switch (token->kind) {
    case TOKEN_FROM:
    case TOKEN_AS:
    case TOKEN_WHERE:
    case TOKEN_IS:
    case TOKEN_AND:
    case TOKEN_OR:
        return false;
    case TOKEN_NAME:
    case TOKEN_STRING:
    case TOKEN_NUMBER:
    case TOKEN_OPEN:
    case TOKEN_PLUS:
    case TOKEN_MINUS_SIGN:
    case TOKEN_TILDE:
    case TOKEN_STAR:
        return true;
    default:
        return is_keyword(token->kind) && token[1].kind != TOKEN_BY;
    }
}

static bool is_amount(const sql_token *token) {
    return token->kind == TOKEN_STRING || token->kind == TOKEN_NUMBER;
}

// Where the grammar would take the word both as a keyword and as a name, what follows decides.
static bool reads_as_keyword(const sql_token *word) {
    const sql_token *next = word + 1;
    switch (word->kind) {
    case TOKEN_ANY:
    case TOKEN_CAST:
    case TOKEN_CUBE:
    case TOKEN_EXISTS:
    case TOKEN_FILTER:
    case TOKEN_PIVOT:
    case TOKEN_POSITION:
    case TOKEN_ROLLUP:
    case TOKEN_TABLESAMPLE:
    case TOKEN_TRY_CAST:
        return next->kind == TOKEN_OPEN;
    case TOKEN_UNPIVOT:
        return next->kind == TOKEN_OPEN || next[1].kind == TOKEN_NULLS;
    case TOKEN_CURRENT:
        return next->kind == TOKEN_ROW;
    case TOKEN_UNBOUNDED:
        return next->kind == TOKEN_PRECEDING || next->kind == TOKEN_FOLLOWING;
    case TOKEN_WINDOW:
        return next[1].kind == TOKEN_AS && next->kind != TOKEN_FROM;
    case TOKEN_GROUPING:
        return next->kind == TOKEN_SETS;
    case TOKEN_CLUSTER:
    case TOKEN_DISTRIBUTE:
    case TOKEN_SORT:
        return next->kind == TOKEN_BY;
    case TOKEN_INTERVAL:
        if (next->kind == TOKEN_MINUS_SIGN || next->kind == TOKEN_PLUS)
            return is_amount(next + 1) && next[2].kind == TOKEN_UNIT;
        return is_amount(next);
    case TOKEN_BOTH:
    case TOKEN_LEADING:
    case TOKEN_TRAILING:
        return next->kind == TOKEN_FROM || starts_operand(next);
    case TOKEN_ALL:
    case TOKEN_CASE:
    case TOKEN_DISTINCT:
    case TOKEN_OVER:
    case TOKEN_QUALIFY:
    case TOKEN_TABLE:
    case TOKEN_VALUES:
    case TOKEN_WITH:
        return starts_operand(next);
    default:
        return true;
    }
}

static bool ends_operand(const sql_token *token) {
    return is_amount(token) || token->kind == TOKEN_CLOSE || token->kind == TOKEN_NAME ||
           token->kind == TOKEN_NULL;
}

// The words that generated queries repeat, for which asking the grammar would take too long.
static bool follows_operand(const sql_token *word) {
    return word->kind == TOKEN_AND || word->kind == TOKEN_OR || word->kind == TOKEN_WHEN ||
           word->kind == TOKEN_THEN || word->kind == TOKEN_UNION || word->kind == TOKEN_IS ||
           word->kind == TOKEN_LIKE || word->kind == TOKEN_BETWEEN;
}

// Taking these for names would turn a slip such as `SELECT a, FROM t` into a puzzling error.
static bool is_surely_keyword(const sql_token *word, const sql_token *previous) {
    if (previous && (previous->kind == TOKEN_DOT || previous->kind == TOKEN_AS))
        return false;
    if (previous && ends_operand(previous) && follows_operand(word))
        return true;
    if (word->kind == TOKEN_FROM)
        return word[1].kind == TOKEN_NAME || word[1].kind == TOKEN_STRING;
    return word->kind == TOKEN_SELECT || word->kind == TOKEN_WHERE || word[1].kind == TOKEN_BY;
}

static int kind_in_context(sql_pstate *state, const sql_token *token, const sql_token *previous) {
    bool may_close_types = token->kind == TOKEN_SHIFT && token->text[0] == '>';
    if (!may_close_types && (!is_keyword(token->kind) || is_surely_keyword(token, previous)))
        return token->kind;
    if (may_close_types) // as in ARRAY<ARRAY<INT>>
        return grammar_takes(state, TOKEN_SHIFT) ? TOKEN_SHIFT : TOKEN_GREATER;
    if (grammar_takes(state, token->kind) && reads_as_keyword(token))
        return token->kind;
    return grammar_takes(state, TOKEN_NAME) ? TOKEN_NAME : token->kind;
}

// What to write for a word of another dialect, or for what a word processor makes of a quote.
static const char *advice_for(const sql_token *token) {
    static const char *const advice[][2] = {
        {"TOP", "end the query with LIMIT n"},
        {"FETCH", "end the query with LIMIT n"},
        {"GROUPS", "a frame is of ROWS or of a RANGE; for groups, use RANGE over dense_rank()"},
        {"RECURSIVE", "recursive queries are not supported"},
        {"GLOBAL", "leave GLOBAL out: a temporary view is seen by the whole script"},
        {"LIST", "SHOW FUNCTIONS lists the functions, and system.resources the plugins"},
        {"INIT_FN", "a plugin declares its own callbacks; name the function with SYMBOL = 'name'"},
        {"UPDATE_FN",
         "a plugin declares its own callbacks; name the function with SYMBOL = 'name'"},
        {"[", "an array is array(1, 2), and a name with spaces goes in `backticks`"},
        {"COLUMNS", "DESCRIBE gives a table's columns"},
        {"\u2018", "this is a curly quote; text goes in straight ones: 'text'"},
        {"\u201C", "this is a curly quote; text goes in straight ones: 'text'"},
    };
    for (size_t i = 0; token && token->kind != TOKEN_STRING && i < COUNT_OF(advice); i++)
        if (same_name(token->text, advice[i][0]))
            return advice[i][1];
    return NULL;
}

static const char *nearest_keyword(const sql_token *token) {
    if (!token || token->kind != TOKEN_NAME || strlen(token->text) < 4)
        return NULL;
    suggestion search = {.wanted = token->text};
    for (size_t i = 0; sql_keyword(i); i++)
        suggestion_offer(&search, sql_keyword(i));
    return search.best;
}

// A wrong word is often taken for an alias, so that the error comes one token later.
static const char *syntax_hint(const tree_builder *tree) {
    const sql_token *suspects[] = {tree->token, tree->previous};
    for (size_t i = 0; i < COUNT_OF(suspects); i++) {
        const char *advice = advice_for(suspects[i]), *keyword = nearest_keyword(suspects[i]);
        if (advice)
            return advice;
        if (keyword)
            return arena_printf(tree->arena, "did you mean %s for %s?", keyword, suspects[i]->text);
    }
    if (!tree->previous)
        return "a statement starts with SELECT, WITH, VALUES, DESCRIBE, EXPLAIN, SET, CREATE, "
               "DROP, ALTER, SHOW, USE, ADD, LOAD, INSERT, TRUNCATE, CACHE or SUMMARIZE";
    if (tree->token->kind == TOKEN_DIVISION && tree->previous->kind != TOKEN_OPEN)
        return "a path goes in quotes: FROM 'data/sales.csv'";
    return NULL;
}

void build_syntax_error(tree_builder *tree, const char *const *expected, size_t count) {
    const sql_token *token = tree->token;
    rf_text text = span_text(token->span);
    const char *message = token->kind == TOKEN_YYEOF
                              ? "syntax error: the statement ends too soon"
                              : arena_printf(tree->arena, "syntax error at %.*s",
                                             (int)MIN(text.length, 80), text.data);
    for (size_t i = 0; i < count; i++) {
        const char *joint = i == 0 ? "; expected " : i + 1 < count ? ", " : " or ";
        const char *quote = ascii_is_letter(expected[i][0]) ? "" : "'";
        message =
            arena_printf(tree->arena, "%s%s%s%s%s", message, joint, quote, expected[i], quote);
    }
    build_refuse(tree, token->span, message, syntax_hint(tree));
}

static void push_token(sql_pstate *state, tree_builder *tree) {
    const sql_token *token = tree->token;
    sql_span span = token->span;
    SQL_STYPE value = {.text = token->text};
    int kind = kind_in_context(state, token, tree->previous);
    for (size_t i = kind == TOKEN_GREATER ? strlen(token->text) : 1; i > 0 && !tree->failed; i--)
        sql_push_parse(state, kind, &value, &span, tree);
}

// Moves the tokens one place to the front, and reads the last. Past the statement's end it repeats.
static rf_status advance(token_reader *reader, sql_token tokens[LOOKAHEAD + 2]) {
    memmove(tokens, tokens + 1, (LOOKAHEAD + 1) * sizeof *tokens);
    return reader->count ? token_read(reader, &tokens[LOOKAHEAD + 1]) : RF_OK;
}

static rf_status parse_statement(token_reader *reader, sql_pstate *state,
                                 const ast_statement **statement) {
    // The previous one, the one being parsed, and those ahead.
    sql_token tokens[LOOKAHEAD + 2] = {0};
    sql_token *token = &tokens[1], *newest = &tokens[LOOKAHEAD + 1];
    while (newest->kind == TOKEN_YYEOF) {
        if (!reader->script->text[reader->offset])
            return RF_OK;
        RF_TRY(token_read(reader, newest));
    }
    tree_builder tree = {reader->arena, ARENA_NEW(reader->arena, ast_statement), .token = token,
                         .error = reader->error};
    tree.statement->span = newest->span;
    for (int i = 0; i < LOOKAHEAD; i++)
        RF_TRY(advance(reader, tokens));
    for (;;) {
        push_token(state, &tree);
        if (tree.failed || token->kind == TOKEN_YYEOF)
            break;
        tree.statement->span.end = token->span.end;
        tree.previous = &tokens[0];
        RF_TRY(advance(reader, tokens));
    }
    *statement = tree.statement;
    return tree.failed ? RF_FAILED : RF_OK;
}

rf_status sql_parse_next(rf_arena *arena, const sql_script *script, size_t *offset,
                         const parameter_source *parameters, const ast_statement **statement,
                         rf_error *error) {
    token_reader reader = {arena, script, parameters, error, .offset = *offset};
    sql_pstate *state = sql_pstate_new();
    *statement = NULL;
    rf_status status = parse_statement(&reader, state, statement);
    sql_pstate_delete(state);
    bytes_release(&reader.decoded);
    *offset = reader.offset;
    return status;
}
