// A plan as text.
#include "jobs/sql/plan/explain.h"

#include "jobs/sql/names.h"
#include "jobs/sql/plan/nodes.h"
#include "runtime/stream/stream.h"
#include "udaf/text/ascii.h"
#include "udaf/text/print.h"

#include <inttypes.h>

typedef struct {
    rf_arena *arena;
    rf_bytes line;
    rf_value *lines;
    size_t line_count;
    const plan *top;
    size_t definition; // the next child of a PLAN_WITH
    int depth;
} explanation;

static void say(explanation *out, const char *text) { bytes_append_string(&out->line, text); }

static void say_expression(explanation *out, const plan *over, const expression *node);

static void say_list(explanation *out, const plan *over, const expression *const *items,
                     size_t count, const char *joint) {
    for (size_t i = 0; i < count; i++) {
        say(out, i ? joint : "");
        say_expression(out, over, items[i]);
    }
}

static void say_constant(explanation *out, const rf_type *type, const rf_value *value) {
    if (value->is_null) {
        say(out, "NULL");
        return;
    }
    bool is_quoted = type->kind == RF_STRING || type_is_time(type);
    say(out, is_quoted ? "'" : "");
    print_value(&out->line, type, value);
    say(out, is_quoted ? "'" : "");
}

static void say_expression(explanation *out, const plan *over, const expression *node) {
    static const char *const lazy_names[] = {
        [EXPRESSION_AND] = "AND",       [EXPRESSION_OR] = "OR",
        [EXPRESSION_CASE] = "case",     [EXPRESSION_COALESCE] = "coalesce",
        [EXPRESSION_LET] = "let",       [EXPRESSION_TRANSFORM] = "transform",
        [EXPRESSION_FILTER] = "filter", [EXPRESSION_FOLD] = "aggregate"};
    if (node->kind == EXPRESSION_COLUMN) {
        say(out, over->columns[node->column].name);
    } else if (node->kind == EXPRESSION_CONSTANT) {
        say_constant(out, node->type, &node->constant);
    } else if (node->kind == EXPRESSION_SUBQUERY) {
        bytes_printf(&out->line, "#%zu", node->column);
    } else if (node->kind == EXPRESSION_SUBJECT) {
        bytes_printf(&out->line, node->column ? "p%zu" : "it", node->column);
    } else if (node->kind == EXPRESSION_LAMBDA) {
        bytes_printf(&out->line, "(p%zu, p%zu) -> ", node->column, node->column + 1);
        say_expression(out, over, node->operands[0]);
    } else {
        const char *name = node->function ? node->function->name : lazy_names[node->kind];
        bool is_infix = node->kind == EXPRESSION_AND || node->kind == EXPRESSION_OR ||
                        (node->operand_count == 2 && !ascii_is_letter(name[0]));
        bytes_printf(&out->line, "%s(", is_infix ? "" : name);
        say_list(out, over, node->operands, node->operand_count,
                 is_infix ? arena_printf(out->arena, " %s ", name) : ", ");
        if (name_is_one_of(name, (const char *const[]){"cast", "try_cast", NULL}))
            bytes_printf(&out->line, " AS %s", type_name(out->arena, node->type));
        say(out, ")");
    }
}

// Says nothing if there are no items.
static void say_part(explanation *out, const char *label, const plan *over,
                     const expression *const *items, size_t count) {
    if (count && items[0]) {
        say(out, label);
        say_list(out, over, items, count, ", ");
    }
}

static void say_columns(explanation *out, const rf_column *columns, size_t count) {
    for (size_t i = 0; i < count; i++)
        bytes_printf(&out->line, "%s%s %s", i ? ", " : ": ", columns[i].name,
                     type_name(out->arena, columns[i].type));
}

static void say_source(explanation *out, const char *verb, const input_table *source,
                       const rf_column *columns, size_t count) {
    if (!source)
        bytes_printf(&out->line, "%s random numbers", verb);
    else if (source->file_count == 1)
        bytes_printf(&out->line, "%s '%s'", verb, source->files[0].name);
    else
        bytes_printf(&out->line, "%s %zu files", verb, source->file_count);
    say_columns(out, columns, count);
}

static void say_scan(explanation *out, const plan *node) {
    const plan_scan *scan = &node->scan;
    say_source(out, "Scan", scan->source, node->columns,
               node->column_count - scan->file_value_count);
    say_part(out, "; files where ", node, &scan->file_filter, 1);
    say_part(out, "; once per file ", node, scan->file_values, scan->file_value_count);
}

static void say_window(explanation *out, const plan *input, const time_window *window) {
    static const char *const labels[] = {[WINDOW_TUMBLE] = " in TUMBLE windows of ",
                                         [WINDOW_HOP] = " in HOP windows of ",
                                         [WINDOW_SESSION] = " in SESSION windows of "};
    say_part(out, labels[window->kind], input, &window->time, 1);
}

static void say_aggregate(explanation *out, const plan *input, const plan_aggregate *grouping) {
    say(out, "Aggregate");
    for (size_t i = 0; i < grouping->call_count; i++) {
        const aggregate_call *call = &grouping->calls[i];
        bytes_printf(&out->line, "%s%s(%s", i ? ", " : " ", call->function->name,
                     call->distinct ? "DISTINCT " : "");
        say_list(out, input, call->arguments, call->function->call.argument_count, ", ");
        say(out, ")");
        say_part(out, " where ", input, &call->filter, 1);
    }
    say_part(out, " by ", input, grouping->keys, grouping->key_count);
    say_window(out, input, &grouping->window);
    say(out, grouping->needs_key_order ? "; in key order" : "");
}

static void say_direction(explanation *out, const sort_key *key) {
    say(out, key->descending ? " DESC" : "");
    if (key->nulls_first == key->descending)
        say(out, key->nulls_first ? " NULLS FIRST" : " NULLS LAST");
}

static void say_over(explanation *out, const plan *input, const plan_over *over) {
    for (const over_call *call = over->calls; call < over->calls + over->call_count; call++) {
        bytes_printf(&out->line, "%s%s(", call > over->calls ? ", " : "Over ", call->name);
        say_list(out, input, call->operands + OPERAND_ARGUMENTS,
                 call->operand_count - OPERAND_ARGUMENTS, ", ");
        say(out, ")");
        say_part(out, " where ", input, &call->operands[OPERAND_FILTER], 1);
    }
    say_part(out, "; partition by ", input, over->keys, over->partition_key_count);
    for (size_t i = over->partition_key_count; i < over->key_count; i++) {
        say_part(out, i > over->partition_key_count ? ", " : "; order by ", input, over->keys + i,
                 1);
        say_direction(out, &over->directions[i]);
    }
    if (over->keep != NO_LIMIT)
        bytes_printf(&out->line, "; keep the first %" PRIu64 " of each", over->keep);
}

static void say_sort(explanation *out, const plan *node) {
    for (size_t i = 0; i < node->sort.key_count; i++) {
        const sort_key *key = &node->sort.keys[i];
        bytes_printf(&out->line, "%s%s", i ? ", " : "Sort by ", node->columns[key->column].name);
        say_direction(out, key);
    }
    if (node->sort.keep != NO_LIMIT)
        bytes_printf(&out->line, "; keep the first %" PRIu64, node->sort.keep);
}

static void say_join(explanation *out, const plan *node) {
    static const char *const kinds[] = {
        [JOIN_INNER] = "Join",     [JOIN_LEFT] = "Left join", [JOIN_RIGHT] = "Right join",
        [JOIN_FULL] = "Full join", [JOIN_SEMI] = "Semi join", [JOIN_ANTI] = "Anti join",
        [JOIN_MARK] = "Mark join"};
    const plan_join *join = &node->join;
    const plan *left = node->children[0], *right = node->children[1];
    say(out, kinds[join->kind]);
    for (size_t i = 0; i < join->key_count; i++) {
        say_part(out, i ? ", " : " on ", left, &join->left_keys[i], 1);
        say_part(out, join->null_rules[i] == NULL_EQUALS ? " <=> " : " = ", right,
                 &join->right_keys[i], 1);
    }
    say(out, join->key_count ? "" : " without a key");
    say_part(out, " where ",
             node_over(out->arena, PLAN_JOIN, left, right->columns, right->column_count),
             &join->residual, 1);
    say(out, join->builds_left ? "; builds the left" : "");
}

static void say_node(explanation *out, const plan *node) {
    static const char *const subqueries[] = {[SUBQUERY_SCALAR] = "Single value",
                                             [SUBQUERY_EXISTS] = "Exists",
                                             [SUBQUERY_LIST] = "List of values"};
    const plan *input = node->child_count ? node->children[0] : NULL;
    switch (node->kind) {
    case PLAN_SCAN:
        say_scan(out, node);
        break;
    case PLAN_STREAM:
        say_source(out, "Stream", node->stream->source, node->columns, node->column_count);
        break;
    case PLAN_VALUES:
        if (node->values.cached.rows) {
            say(out, "Read cached table");
            say_columns(out, node->columns, node->column_count);
            break;
        }
        bytes_printf(&out->line, "Values: %zu rows", node->values.row_count);
        break;
    case PLAN_FILTER:
        say_part(out, "Filter ", input, &node->filter, 1);
        break;
    case PLAN_PROJECT:
        say(out, "Project");
        for (size_t i = 0; i < node->project.list_count; i++)
            say_part(out, i ? "; " : " ", input, node->project.expressions + i * node->column_count,
                     node->column_count);
        break;
    case PLAN_GENERATE:
        bytes_printf(&out->line, "Generate %s%s", node->generate.outer ? "outer " : "",
                     node->generate.function->name);
        say_part(out, " of ", input, node->generate.arguments,
                 node->generate.function->call.argument_count);
        break;
    case PLAN_JOIN:
        say_join(out, node);
        break;
    case PLAN_ORDINAL:
        say(out, "Number the rows");
        break;
    case PLAN_AGGREGATE:
        say_aggregate(out, input, &node->aggregate);
        break;
    case PLAN_OVER:
        say_over(out, input, &node->over);
        break;
    case PLAN_SORT:
        say_sort(out, node);
        break;
    case PLAN_LIMIT:
        say(out, "Limit");
        if (node->limit.count != NO_LIMIT)
            bytes_printf(&out->line, " %" PRIu64, node->limit.count);
        if (node->limit.offset)
            bytes_printf(&out->line, " after %" PRIu64, node->limit.offset);
        break;
    case PLAN_UNION:
        say(out, "Union all");
        break;
    case PLAN_WITH:
        say(out, "With definitions, which run first");
        break;
    case PLAN_SUBQUERY:
        say(out, subqueries[node->subquery.kind]);
        break;
    case PLAN_SHARED:
        bytes_printf(&out->line, "Read #%zu", node->shared.number);
        say_columns(out, node->columns, node->column_count);
        break;
    }
}

static plan *add_line(void *context, plan *node) {
    explanation *out = context;
    out->line.size = 0;
    bytes_printf(&out->line, "%*s", 2 * out->depth, "");
    if (out->top->kind == PLAN_WITH && out->depth == 1 && out->definition++ > 0)
        bytes_printf(&out->line, "#%zu: ", out->definition - 1);
    say_node(out, node);
    if (node->kind == PLAN_SCAN || node->kind == PLAN_FILTER || node->kind == PLAN_JOIN ||
        node->kind == PLAN_AGGREGATE)
        bytes_printf(&out->line, " (~%.0f rows)", node->rows);
    rf_value line = {.text = arena_text(out->arena, bytes_text(&out->line))};
    ARENA_APPEND(out->arena, out->lines, out->line_count, line);
    out->depth++;
    return node;
}

static plan *go_up(void *out, plan *node) {
    ((explanation *)out)->depth--;
    return node;
}

const plan *plan_explain(rf_arena *arena, const plan *query) {
    explanation out = {.arena = arena, .top = query};
    plan_walk(query, add_line, go_up, &out);
    bytes_release(&out.line);
    return node_text_rows(arena, (const char *const[]){"plan"}, 1, out.lines, out.line_count);
}

const plan *plan_describe(rf_arena *arena, const plan *query) {
    rf_value *cells = ARENA_ARRAY(arena, rf_value, 2 * query->column_count);
    for (size_t i = 0; i < query->column_count; i++) {
        cells[2 * i].text = arena_text(arena, text_of(query->columns[i].name));
        cells[2 * i + 1].text =
            arena_text(arena, text_of(type_name(arena, query->columns[i].type)));
    }
    return node_text_rows(arena, (const char *const[]){"col_name", "data_type"}, 2, cells,
                          query->column_count);
}
