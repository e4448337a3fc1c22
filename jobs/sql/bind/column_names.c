// Names the columns that have no alias, as Spark does: sum(v), (a + 1), count(1).
#include "jobs/sql/bind/expression.h"
#include "udaf/text/ascii.h"

#include <ctype.h>

// A name stops growing here, since a CASE repeats its subject in each branch.
enum { LONGEST_NAME = 4096 };

typedef struct {
    rf_arena *arena;
    rf_bytes text;
} name_writer;

// In a pattern, a digit stands for that operand, and @ for the operands after the first.
static const struct {
    const char *name, *pattern;
} patterns[] = {
    {"not", "(NOT 0)"},      {"negative", "(- 0)"},     {"~", "~0"},
    {"!=", "(NOT (0 = 1))"}, {"isnull", "(0 IS NULL)"}, {"isnotnull", "(0 IS NOT NULL)"},
    {"in", "(0 IN (@))"},    {"like", "0 LIKE 1"},      {"rlike", "RLIKE(0, 1)"},
    {"subscript", "0[1]"},   {"div", "(0 div 1)"},      {"date_part", "extract(0 FROM 1)"},
};

static void write_node(name_writer *out, const ast_expression *node);

static void write_text(name_writer *out, const char *text) {
    bytes_append_string(&out->text, text);
}

static void write_folded(name_writer *out, const char *text, int (*fold)(int)) {
    for (; *text; text++)
        bytes_append_char(&out->text, (char)fold((unsigned char)*text));
}

static void write_list(name_writer *out, ast_list list, size_t first) {
    for (size_t i = first; i < list.count && out->text.size < LONGEST_NAME; i++) {
        write_text(out, i > first ? ", " : "");
        write_node(out, list.items[i]);
    }
}

static void write_pattern(name_writer *out, const char *pattern, ast_list operands) {
    for (; *pattern; pattern++) {
        if (*pattern == '@')
            write_list(out, operands, 1);
        else if (ascii_is_digit(*pattern))
            write_node(out, operands.items[*pattern - '0']);
        else
            bytes_append_char(&out->text, *pattern);
    }
}

static void write_call(name_writer *out, const ast_expression *call) {
    bool is_call = call->kind == AST_CALL;
    if (same_name(call->text, "if") && call->operands.count == 3) {
        write_pattern(out, "(IF(0, 1, 2))", call->operands);
        return;
    }
    write_folded(out, call->text, tolower);
    write_text(out, is_call && call->call.distinct ? "(DISTINCT " : "(");
    if (same_name(call->text, "count") && !call->call.distinct && call->operands.count == 1 &&
        call->operands.items[0]->kind == AST_STAR)
        write_text(out, "1");
    else
        write_list(out, call->operands, 0);
    write_text(out, ")");
    if (is_call && call->call.within_group.count) {
        write_text(out, " WITHIN GROUP (ORDER BY ");
        write_list(out, call->call.within_group, 0);
        write_text(out, ")");
    }
    if (is_call && call->call.filter) {
        write_text(out, " FILTER (WHERE ");
        write_node(out, call->call.filter);
        write_text(out, ")");
    }
}

// Spark reads a chain two operands at a time.
static void write_chain(name_writer *out, ast_list operands, const char *open, const char *joint) {
    for (size_t i = 1; i < operands.count && out->text.size < LONGEST_NAME; i++)
        write_text(out, open);
    write_node(out, operands.items[0]);
    for (size_t i = 1; i < operands.count && out->text.size < LONGEST_NAME; i++) {
        write_text(out, joint);
        write_node(out, operands.items[i]);
        write_text(out, ")");
    }
}

static void write_operator(name_writer *out, const ast_expression *node) {
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        if (same_name(node->text, patterns[i].name)) {
            write_pattern(out, patterns[i].pattern, node->operands);
            return;
        }
    }
    if (same_name(node->text, "and") || same_name(node->text, "or"))
        write_chain(out, node->operands, "(", node->text[0] == 'a' ? " AND " : " OR ");
    else if (same_name(node->text, "concat"))
        write_chain(out, node->operands, "concat(", ", ");
    else if (ascii_is_letter(node->text[0]))
        write_call(out, node);
    else
        write_chain(out, node->operands, "(", arena_printf(out->arena, " %s ", node->text));
}

static void write_case(name_writer *out, const ast_expression *node) {
    ast_list operands = node->operands;
    write_text(out, "CASE");
    for (size_t i = 0; i < operands.count && out->text.size < LONGEST_NAME; i += 2) {
        bool is_else = i + 1 == operands.count;
        ast_expression *parts[] = {operands.items[i], operands.items[i + !is_else],
                                   (ast_expression *)node->subject};
        const char *when = node->subject ? " WHEN (2 = 0) THEN 1" : " WHEN 0 THEN 1";
        write_pattern(out, is_else ? " ELSE 0" : when, (ast_list){parts, COUNT_OF(parts)});
    }
    write_text(out, " END");
}

static void write_interval(name_writer *out, const ast_expression *node) {
    write_text(out, "INTERVAL");
    for (size_t i = 0; i < node->operands.count; i++) {
        const ast_expression *part = node->operands.items[i];
        bool has_unit = part->kind == AST_NAMED;
        bytes_printf(&out->text, " '%s'%s", has_unit ? part->operands.items[0]->text : part->text,
                     has_unit ? " " : "");
        write_folded(out, has_unit ? part->text : "", toupper);
    }
    write_folded(out, node->text ? arena_printf(out->arena, " TO %s", node->text) : "", toupper);
}

static void write_edge(name_writer *out, const ast_expression *edge) {
    static const char *const directions[] = {" PRECEDING", "CURRENT ROW", " FOLLOWING"};
    write_list(out, edge->operands, 0);
    write_text(out, edge->edge.direction && !edge->operands.count ? "UNBOUNDED" : "");
    write_text(out, directions[edge->edge.direction + 1]);
}

static void write_window(name_writer *out, const ast_expression *window) {
    write_text(out, " OVER (");
    write_text(out, window->text ? window->text : "");
    for (size_t i = 0; i < window->operands.count; i++) {
        const ast_expression *part = window->operands.items[i];
        bool is_first = i == 0 || window->operands.items[i - 1]->kind != part->kind;
        write_text(out, i == 0 && !window->text ? "" : part->kind == AST_EDGE ? " " : "");
        if (part->kind == AST_EDGE) {
            write_text(out, !is_first             ? "AND "
                            : part->edge.is_range ? "RANGE BETWEEN "
                                                  : "ROWS BETWEEN ");
            write_edge(out, part);
            continue;
        }
        bool opens = i == 0 || (is_first && part->kind == AST_ORDER);
        write_text(out, !opens ? ", " : i > 0 || window->text ? " " : "");
        write_text(out, !opens ? "" : part->kind == AST_ORDER ? "ORDER BY " : "PARTITION BY ");
        write_node(out, part);
    }
    write_text(out, ")");
}

static void write_node(name_writer *out, const ast_expression *node) {
    if (out->text.size >= LONGEST_NAME)
        return;
    const ast_expression *first = node->operands.count ? node->operands.items[0] : NULL;
    switch (node->kind) {
    case AST_TYPED:
        bytes_printf(&out->text, "%s '%s'", type_name(out->arena, node->type), node->text);
        break;
    case AST_INTERVAL:
        write_interval(out, node);
        break;
    case AST_FIELD:
        if (first->kind != AST_COLUMN && first->kind != AST_FIELD)
            write_pattern(out, "0.", node->operands);
        write_text(out, node->text);
        break;
    case AST_CALL:
        write_call(out, node);
        break;
    case AST_OPERATOR:
        write_operator(out, node);
        break;
    case AST_CASE:
        write_case(out, node);
        break;
    case AST_CAST:
        write_folded(out, node->text, toupper);
        write_pattern(out, "(0 AS ", node->operands);
        bytes_printf(&out->text, "%s)", type_name(out->arena, node->type));
        break;
    case AST_ROW:
        write_pattern(out, node->operands.count ? "struct(0, @)" : "struct()", node->operands);
        break;
    case AST_NAMED:
    case AST_ORDER:
        write_node(out, first);
        write_text(out, node->kind == AST_ORDER && node->order.descending ? " DESC" : "");
        break;
    case AST_OVER:
        write_node(out, first);
        write_window(out, node->operands.items[1]);
        break;
    case AST_LAMBDA:
        write_pattern(out, node->operands.count == 2 ? "0 -> " : "(0, 1) -> ", node->operands);
        write_node(out, node->operands.items[node->operands.count - 1]);
        break;
    case AST_SUBQUERY:
        write_text(out, "scalarsubquery()");
        break;
    case AST_STAR:
        write_text(out, "*");
        break;
    default:
        write_text(out, node->text);
        write_text(out, is_call_without_parentheses(node) ? "()" : "");
        break;
    }
}

const char *column_name_for(rf_arena *arena, const ast_expression *node) {
    if (node->kind == AST_CALL &&
        name_is_one_of(node->text, (const char *const[]){"window", "session_window", NULL}))
        return node->text;
    const ast_expression *inner = node;
    while (inner->kind == AST_CAST)
        inner = inner->operands.items[0];
    bool is_column = inner->kind == AST_COLUMN || inner->kind == AST_FIELD;
    name_writer out = {.arena = arena};
    write_node(&out, is_column ? inner : node);
    return bytes_keep(&out.text, arena);
}

bool is_call_without_parentheses(const ast_expression *name) {
    return ast_is_keyword(name, "current_date") || ast_is_keyword(name, "current_timestamp") ||
           ast_is_keyword(name, "grouping__id");
}

const char *sql_name(rf_arena *arena, const char *name) {
    for (const char *c = name; *c; c++)
        if (!isalnum((unsigned char)*c) && *c != '_' && !(*c & 0x80))
            return arena_printf(arena, "`%s`", name);
    return name;
}
