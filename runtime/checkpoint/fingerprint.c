// Writes down all that decides a plan's rows, and hashes it.
#include "runtime/checkpoint/fingerprint.h"

#include "partition/arrays/array_table.h"
#include "runtime/join/layout.h"
#include "runtime/scan/file_columns.h"
#include "udaf/builtin/aggregate/sorted.h"
#include "udaf/builtin/builtins.h"
#include "udaf/plugin/loader.h"

#include <xxhash.h>

extern const char engine_hash[]; // see generate.cmake

typedef struct {
    rf_bytes text;
    rf_arena arena;
    plan_fingerprint result;
    bool covers_order;
} description;

static void put_number(description *out, uint64_t number) { bytes_write_u64(&out->text, number); }

static void put_string(description *out, const char *string) {
    bytes_write_text(&out->text, text_of(string));
}

static void put_type(description *out, const rf_type *type) {
    put_string(out, type_name(&out->arena, type));
    put_number(out, type->orders_as_number);
}

static void put_expressions(description *out, const expression *const *list, size_t count);

static void put_call(description *out, const bound_function *bound,
                     const expression *const *arguments) {
    const rf_function *function = bound->function;
    put_string(out, function->name);
    put_string(out, function->arguments ? function->arguments : "");
    put_number(out, bound->is_plugin ? plugin_of(bound)->content_hash : 0);
    put_number(out, bound->call.buffer_size);
    put_expressions(out, arguments, bound->call.argument_count);
    for (size_t i = 0; is_hash_function(function) && i < bound->call.argument_count; i++)
        put_string(out, type_declaration(&out->arena, bound->call.argument_types[i]));
    if (function->flags & RF_NONDETERMINISTIC)
        out->result.obstacle = "it calls a function that is not deterministic";
    const sorted_call *sorted = as_sorted_call(bound);
    if (sorted) {
        put_call(out, sorted->aggregate, arguments);
        for (size_t i = 0; i < sorted->key_count; i++)
            put_number(out, sorted->keys[i].descending << 1 | sorted->keys[i].nulls_first);
    }
}

static void put_expression(description *out, const expression *node) {
    put_number(out, node ? node->kind : UINT64_MAX);
    if (!node)
        return;
    put_type(out, node->type);
    put_number(out, node->column);
    if (node->kind == EXPRESSION_CONSTANT)
        value_write(&out->text, node->type, &node->constant);
    else if (node->kind == EXPRESSION_CALL)
        put_call(out, node->function, node->operands);
    else
        put_expressions(out, node->operands, node->operand_count);
}

static void put_expressions(description *out, const expression *const *list, size_t count) {
    put_number(out, count);
    for (size_t i = 0; i < count; i++)
        put_expression(out, list[i]);
}

// The aggregate's own files are left out: its pieces say which of their bytes they cover.
static void put_scan(description *out, const plan *node) {
    const input_table *source = node->scan.source;
    put_string(out, source->format->name);
    put_number(out, source->options_hash);
    put_number(out, source->shows_all_fields);
    put_number(out, source->awaited.count);
    for (size_t i = 0; i < source->awaited.count; i++)
        put_string(out, source->awaited.names[i].data);
    for (size_t i = 0; i < scan_source_width(node); i++) {
        const table_column *column = &source->columns[node->scan.columns[i]];
        put_string(out, column->name);
        put_number(out, column->origin);
        put_number(out, column->notation);
    }
    put_expression(out, node->scan.file_filter);
    put_expressions(out, node->scan.file_values, node->scan.file_value_count);
    if (as_array_table(source))
        out->result.obstacle = "it reads a program's arrays";
    if (source->rejects_path)
        out->result.obstacle = "a `rejects` file needs every row to be read";
    for (const table_file *file = source->files; file < source->files + source->file_count;
         file++) {
        if (file->is_pipe)
            out->result.obstacle = "it reads a pipe";
        if (node == out->result.scan)
            continue;
        put_number(out, fingerprint_file(node, file));
        put_number(out, file->size);
        put_number(out, file->modified_ns);
        put_number(out, file->changed_ns);
    }
}

static void put_aggregate(description *out, const plan_aggregate *grouping) {
    put_expressions(out, grouping->keys, grouping->key_count);
    for (const aggregate_call *call = grouping->calls;
         call < grouping->calls + grouping->call_count; call++) {
        put_call(out, call->function, call->arguments);
        put_expression(out, call->filter);
        put_number(out, call->distinct);
        out->result.is_order_sensitive |= call->function->function->flags & RF_ORDER_SENSITIVE;
    }
    const time_window *window = &grouping->window;
    put_number(out, window->kind << 1 | (out->covers_order && grouping->needs_key_order));
    put_expression(out, window->time);
    put_number(out, window->size);
    put_number(out, window->slide);
    put_number(out, window->offset);
    put_number(out, window->place);
    if (window->kind == WINDOW_SESSION)
        out->result.obstacle = "it groups by sessions";
}

static void put_over(description *out, const plan_over *over) {
    put_expressions(out, over->passed, over->passed_count);
    put_expressions(out, over->keys, over->key_count);
    for (size_t i = 0; i < over->key_count; i++)
        put_number(out, (i < over->partition_key_count) << 2 | over->directions[i].descending << 1 |
                            over->directions[i].nulls_first);
    put_number(out, over->keep << 1 | over->keeps_peers);
    for (const over_call *call = over->calls; call < over->calls + over->call_count; call++) {
        put_number(out, call->kind);
        put_number(out, call->amount);
        for (size_t side = 0; side < FRAME_EDGES; side++) {
            put_number(out, call->edges[side].kind);
            put_number(out, call->edges[side].offset);
        }
        put_expressions(out, call->operands, call->operand_count);
        if (call->function)
            put_call(out, call->function, call->operands + OPERAND_ARGUMENTS);
    }
}

static void put_plan(description *out, const plan *node) {
    put_number(out, node->kind);
    put_number(out, node->column_count);
    for (size_t i = 0; i < node->column_count; i++)
        put_type(out, node->columns[i].type);
    switch (node->kind) {
    case PLAN_SCAN:
        put_scan(out, node);
        break;
    case PLAN_STREAM:
        out->result.obstacle = "it reads a stream";
        break;
    case PLAN_VALUES:
        if (node->values.cached.rows) {
            put_number(out, (uintptr_t)node->values.cached.rows);
            out->result.obstacle = "it reads a cached table";
        }
        put_number(out, node->values.row_count);
        for (size_t i = 0; i < node->values.row_count * node->column_count; i++)
            value_write(&out->text, node->columns[i % node->column_count].type,
                        &node->values.cells[i]);
        break;
    case PLAN_FILTER:
        put_expression(out, node->filter);
        break;
    case PLAN_PROJECT:
        put_expressions(out, node->project.expressions,
                        node->project.list_count * node->column_count);
        break;
    case PLAN_GENERATE:
        put_call(out, node->generate.function, node->generate.arguments);
        put_number(out, node->generate.outer);
        break;
    case PLAN_JOIN:
        put_expressions(out, node->join.left_keys, node->join.key_count);
        put_expressions(out, node->join.right_keys, node->join.key_count);
        put_expression(out, node->join.residual);
        put_number(out, node->join.kind << 1 | node->join.builds_left);
        for (size_t i = 0; i < node->join.key_count; i++)
            put_number(out, node->join.null_rules ? node->join.null_rules[i] : NULL_DIFFERS);
        for (size_t i = 0; i < node->column_count; i++)
            put_number(out, node->join.columns ? node->join.columns[i] : i);
        break;
    case PLAN_AGGREGATE:
        put_aggregate(out, &node->aggregate);
        break;
    case PLAN_OVER:
        put_over(out, &node->over);
        break;
    case PLAN_SORT:
        put_number(out, node->sort.keep);
        for (size_t i = 0; i < node->sort.key_count; i++) {
            const sort_key *key = &node->sort.keys[i];
            put_number(out, key->column << 2 | key->descending << 1 | key->nulls_first);
        }
        break;
    case PLAN_LIMIT:
        put_number(out, node->limit.offset);
        put_number(out, node->limit.count);
        break;
    case PLAN_SUBQUERY:
        put_number(out, node->subquery.kind);
        break;
    case PLAN_SHARED:
        put_number(out, node->shared.fingerprint);
        for (size_t i = 0; i < node->column_count; i++)
            put_number(out, node->shared.columns[i]);
        out->result.obstacle = "it reads the held rows of a WITH query or a view";
        break;
    case PLAN_ORDINAL:
    case PLAN_WITH:
    case PLAN_UNION:
        break;
    }
    put_number(out, node->child_count);
    for (size_t i = 0; i < node->child_count; i++)
        put_plan(out, node->children[i]);
}

static uint64_t hash_and_release(description *out) {
    uint64_t hash = XXH3_64bits(out->text.data, out->text.size);
    bytes_release(&out->text);
    arena_release(&out->arena);
    return hash;
}

static bool works_row_by_row(const plan *node) {
    if (node->kind != PLAN_JOIN)
        return node->kind == PLAN_FILTER || node->kind == PLAN_PROJECT ||
               node->kind == PLAN_GENERATE;
    join_side built = planned_built_side(node);
    return lone_rows_of(node->join.kind, built) == LONE_NONE && !broadcast_needs_sort(node, built);
}

plan_fingerprint fingerprint_aggregate(const plan *aggregate_node) {
    description out = {.result.scan = aggregate_node->children[0]};
    while (works_row_by_row(out.result.scan))
        out.result.scan = passing_child(out.result.scan);
    if (out.result.scan->kind == PLAN_JOIN)
        out.result.obstacle =
            "a join below its aggregate gives rows only once both sides have ended";
    else if (out.result.scan->kind != PLAN_SCAN)
        out.result.obstacle =
            "its aggregate takes rows from OVER, UNION ALL, LIMIT, ORDER BY or VALUES";
    put_string(&out, engine_hash);
    put_plan(&out, aggregate_node);
    out.result.hash = hash_and_release(&out);
    return out.result;
}

uint64_t fingerprint_plan(const plan *node) {
    description out = {.covers_order = true};
    put_plan(&out, node);
    return hash_and_release(&out);
}

uint64_t fingerprint_file(const plan *scan, const table_file *file) {
    description out = {0};
    put_string(&out, file->name);
    bytes_write_text(&out.text, file->shape->dialect);
    put_number(&out, file->shape->width);
    put_number(&out, file->compression);
    put_number(&out, file->member_bits);
    put_number(&out, file->data_offset);
    for (size_t i = 0; i < scan_source_width(scan); i++)
        if (scan->scan.source->columns[scan->scan.columns[i]].origin == COLUMN_FROM_FIELD)
            put_number(&out, file->shape->fields[scan->scan.columns[i]]);
    return hash_and_release(&out);
}
