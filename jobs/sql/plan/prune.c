// Drops the columns that nothing uses.
#include "jobs/sql/plan/nodes.h"
#include "jobs/sql/plan/optimize.h"
#include "runtime/stream/stream.h"

// A node's columns before and after pruning. The caller marks those it needs; pruning gives the
// node at least those, and their new positions.
typedef struct {
    rf_arena *arena;
    bool *needed;
    size_t *positions;
} column_map;

static const plan *prune(const plan *original, column_map *map);

static column_map map_new(rf_arena *arena, size_t count) {
    return (column_map){arena, ARENA_ARRAY(arena, bool, count), ARENA_ARRAY(arena, size_t, count)};
}

static column_map map_from(const column_map *map, size_t first) {
    return (column_map){map->arena, map->needed + first, map->positions + first};
}

static const expression *mark(void *context, const expression *node) {
    if (node->kind == EXPRESSION_COLUMN)
        ((column_map *)context)->needed[node->column] = true;
    return NULL;
}

static const expression *renumber(void *context, const expression *node) {
    const column_map *map = context;
    if (node->kind != EXPRESSION_COLUMN)
        return NULL;
    return expression_column(map->arena, map->positions[node->column], node->type);
}

// Keeps exactly the needed ones of a node's own columns.
static void keep_needed(plan *node, column_map *map) {
    rf_column *columns = ARENA_ARRAY(map->arena, rf_column, node->column_count);
    size_t count = 0;
    for (size_t i = 0; i < node->column_count; i++) {
        map->positions[i] = count;
        if (map->needed[i])
            columns[count++] = node->columns[i];
    }
    node->columns = columns;
    node->column_count = count;
}

// The items of an array that has one for each of `count` columns, without those not needed.
static void *needed_items(const column_map *map, const void *items, size_t count, size_t size) {
    char *kept = arena_allocate(map->arena, count * size), *next = kept;
    for (size_t i = 0; i < count; i++)
        if (map->needed[i])
            next = mempcpy(next, (const char *)items + i * size, size);
    return kept;
}

// `input_map` may already mark columns that pass through the node.
static void prune_input(plan *node, column_map *input_map) {
    node_rewrite(input_map->arena, node, mark, input_map);
    node->children[0] = prune(node->children[0], input_map);
    node_rewrite(input_map->arena, node, renumber, input_map);
}

static void prune_scan(plan *node, column_map *map) {
    plan_scan *scan = &node->scan;
    size_t own_count = node->column_count - scan->file_value_count;
    for (size_t i = own_count; i < node->column_count; i++)
        map->needed[i] = true;
    rewrite_each(map->arena, scan->file_values, scan->file_value_count, mark, map);
    expression_rewrite(map->arena, scan->file_filter, mark, map);
    keep_needed(node, map);
    scan->columns = needed_items(map, scan->columns, own_count, sizeof *scan->columns);
    scan->file_filter = expression_rewrite(map->arena, scan->file_filter, renumber, map);
    scan->file_values =
        rewrite_each(map->arena, scan->file_values, scan->file_value_count, renumber, map);
}

static void prune_stream(plan *node, column_map *map) {
    plan_stream *stream = arena_copy(map->arena, node->stream, sizeof *stream);
    size_t count = node->column_count;
    if (stream->late_rows_path) // they are written whole
        memset(map->needed, true, count);
    stream->columns = needed_items(map, stream->columns, count, sizeof *stream->columns);
    node->stream = stream;
    keep_needed(node, map);
}

static bool only_passes_columns(const plan *node) {
    if (node->project.list_count != 1 || node->column_count != node->children[0]->column_count)
        return false;
    for (size_t i = 0; i < node->column_count; i++) {
        const expression *value = node->project.expressions[i];
        if (value->kind != EXPRESSION_COLUMN || value->column != i)
            return false;
    }
    return true;
}

static void prune_project(plan *node, column_map *map) {
    expression_list kept = {0};
    for (size_t i = 0; i < node->project.list_count * node->column_count; i++)
        if (map->needed[i % node->column_count])
            expression_list_add(map->arena, &kept, node->project.expressions[i]);
    node->project.expressions = kept.items;
    keep_needed(node, map);
    column_map input_map = map_new(map->arena, node->children[0]->column_count);
    prune_input(node, &input_map);
}

static const plan *prune_aggregate(plan *node, column_map *map) {
    plan_aggregate *grouping = &node->aggregate;
    size_t first_call = node->column_count - grouping->call_count;
    for (size_t i = 0; i < first_call; i++)
        map->needed[i] = true;
    column_map call_map = map_from(map, first_call);
    grouping->calls =
        needed_items(&call_map, grouping->calls, grouping->call_count, sizeof *grouping->calls);
    keep_needed(node, map);
    grouping->call_count = node->column_count - first_call;
    column_map input_map = map_new(map->arena, node->children[0]->column_count);
    prune_input(node, &input_map);
    return node->column_count ? node : node_one_row();
}

// For a node that passes its input's columns on, after that input has been pruned.
static void follow_input(plan *node, const rf_column *more, size_t more_count,
                         const column_map *map) {
    const plan *shape = node_over(map->arena, node->kind, node->children[0], more, more_count);
    node->columns = shape->columns;
    node->column_count = shape->column_count;
}

static void prune_generate(plan *node, column_map *map) {
    size_t width = node->children[0]->column_count, added = node->column_count - width;
    prune_input(node, map);
    for (size_t i = 0; i < added; i++)
        map->positions[width + i] = node->children[0]->column_count + i;
    follow_input(node, node->columns + width, added, map);
}

static void prune_join(plan *node, column_map *map) {
    plan_join *join = &node->join;
    size_t width = node->children[0]->column_count;
    column_map lookup_map = map_from(map, width);
    expression_rewrite(map->arena, join->residual, mark, map);
    rewrite_each(map->arena, join->lookup_keys, join->key_count, mark, &lookup_map);
    prune_input(node, map);
    node->children[1] = prune(node->children[1], &lookup_map);
    join->lookup_keys =
        rewrite_each(map->arena, join->lookup_keys, join->key_count, renumber, &lookup_map);
    for (size_t i = width; i < node->column_count; i++)
        map->positions[i] += node->children[0]->column_count;
    join->residual = expression_rewrite(map->arena, join->residual, renumber, map);
    follow_input(node, node->children[1]->columns, node->children[1]->column_count, map);
}

static void prune_sort(plan *node, column_map *map) {
    size_t count = node->sort.key_count;
    sort_key *keys = arena_copy(map->arena, node->sort.keys, count * sizeof *keys);
    for (size_t i = 0; i < count; i++)
        map->needed[keys[i].column] = true;
    prune_input(node, map);
    for (size_t i = 0; i < count; i++)
        keys[i].column = map->positions[keys[i].column];
    node->sort.keys = keys;
    follow_input(node, NULL, 0, map);
}

static void prune_union(plan *node, column_map *map) {
    for (size_t i = 0; i < node->child_count; i++) {
        // A projection comes out with exactly the needed columns, so all branches stay alike.
        const plan *branch = node->children[i];
        node->children[i] =
            prune(node_project(map->arena, branch, node_columns(map->arena, branch), NULL), map);
    }
    keep_needed(node, map);
}

static const plan *prune(const plan *original, column_map *map) {
    plan *node = node_copy(map->arena, original);
    switch (node->kind) {
    case PLAN_SCAN:
        prune_scan(node, map);
        break;
    case PLAN_STREAM:
        prune_stream(node, map);
        break;
    case PLAN_VALUES:
        for (size_t i = 0; i < node->column_count; i++)
            map->positions[i] = i;
        break;
    case PLAN_FILTER:
    case PLAN_LIMIT:
        prune_input(node, map);
        follow_input(node, NULL, 0, map);
        break;
    case PLAN_PROJECT:
        prune_project(node, map);
        return only_passes_columns(node) ? node->children[0] : node;
    case PLAN_GENERATE:
        prune_generate(node, map);
        break;
    case PLAN_JOIN:
        prune_join(node, map);
        break;
    case PLAN_AGGREGATE:
        return prune_aggregate(node, map);
    case PLAN_SORT:
        prune_sort(node, map);
        break;
    case PLAN_UNION:
        prune_union(node, map);
        break;
    }
    return node;
}

const plan *plan_prune_columns(rf_arena *arena, const plan *node) {
    // The top projection stays even if it only passes columns on, since it names them.
    plan *top = node->kind == PLAN_PROJECT
                    ? node_copy(arena, node)
                    : node_project(arena, node, node_columns(arena, node), NULL);
    column_map input_map = map_new(arena, top->children[0]->column_count);
    prune_input(top, &input_map);
    return top;
}
