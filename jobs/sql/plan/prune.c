// Drops the columns, calls, joins and definitions that nothing uses. Going down, each node keeps
// what is needed of its own columns, and marks what it needs in turn.
#include "jobs/sql/plan/passes.h"
#include "runtime/stream/stream.h"

typedef struct {
    optimizer *optimizer;
    bool *needed; // by id
    bool *root_is_used;
} pruning;

static bool mark(void *context, const expression *node) {
    pruning *work = context;
    if (node->kind == EXPRESSION_COLUMN)
        work->needed[node->column] = true;
    if (node->kind == EXPRESSION_SUBQUERY)
        work->root_is_used[node->column] = true;
    return false;
}

static void mark_first(pruning *work, const plan *node, size_t count) {
    for (size_t i = 0; i < count; i++)
        work->needed[node->ids[i]] = true;
}

// Of `count` items that stand for the node's columns from `first` on, round and round: the needed.
static void *needed_items(const pruning *work, const plan *node, size_t first, const void *items,
                          size_t count, size_t size) {
    char *kept = arena_allocate(work->optimizer->arena, count * size), *next = kept;
    for (size_t i = 0; i < count; i++)
        if (work->needed[node->ids[(first + i) % node->column_count]])
            next = mempcpy(next, (const char *)items + i * size, size);
    return kept;
}

#define NEEDED(work, node, items)                                                                  \
    needed_items(work, node, 0, items, (node)->column_count, sizeof *(items))

static void keep_needed(const pruning *work, plan *node) {
    size_t count = 0;
    for (size_t i = 0; i < node->column_count; i++)
        count += work->needed[node->ids[i]];
    node->columns = NEEDED(work, node, node->columns);
    node->ids = NEEDED(work, node, node->ids);
    node->column_count = count;
}

static void prune_stream(pruning *work, plan *node) {
    plan_stream *stream = arena_copy(work->optimizer->arena, node->stream, sizeof *stream);
    if (stream->late_rows_path) // they are written whole
        mark_first(work, node, node->column_count);
    stream->columns = NEEDED(work, node, stream->columns);
    node->stream = stream;
    keep_needed(work, node);
}

static void prune_shared(pruning *work, plan *node) {
    node->shared.columns = NEEDED(work, node, node->shared.columns);
    keep_needed(work, node);
    for (size_t i = 0; i < node->column_count; i++)
        work->needed[node->shared.columns[i]] = true;
    work->root_is_used[node->shared.number] = true;
}

static void prune_aggregate(pruning *work, plan *node) {
    plan_aggregate *grouping = &node->aggregate;
    size_t first_call = node->column_count - grouping->call_count;
    mark_first(work, node, first_call);
    grouping->calls = needed_items(work, node, first_call, grouping->calls, grouping->call_count,
                                   sizeof *grouping->calls);
    keep_needed(work, node);
    grouping->call_count = node->column_count - first_call;
    if (node->column_count == 0)
        *node = (plan){PLAN_VALUES, .rows = 1, .values = node_one_row()->values};
}

static void prune_over(pruning *work, plan *node) {
    plan_over *over = &node->over;
    size_t passed_count = 0;
    for (size_t i = 0; i < over->passed_count; i++)
        passed_count += work->needed[node->ids[i]];
    over->passed =
        needed_items(work, node, 0, over->passed, over->passed_count, sizeof(expression *));
    over->calls = needed_items(work, node, over->passed_count, over->calls, over->call_count,
                               sizeof *over->calls);
    keep_needed(work, node);
    over->passed_count = passed_count;
    over->call_count = node->column_count - passed_count;
    if (over->call_count == 0) {
        node->kind = PLAN_PROJECT;
        node->project = (plan_project){over->passed, 1};
    }
}

static void prune_union(pruning *work, plan *node) {
    for (size_t branch = 0; branch < node->child_count; branch++)
        for (size_t i = 0; i < node->column_count; i++)
            work->needed[node->children[branch]->ids[i]] = work->needed[node->ids[i]];
    keep_needed(work, node);
}

// A subquery's join only adds columns to the left rows.
static bool is_idle_join(const pruning *work, const plan *node) {
    if (node->kind != PLAN_JOIN || (node->join.kind != JOIN_MARK && node->join.kind != JOIN_SINGLE))
        return false;
    note_slots(work->optimizer, node->children[0]);
    for (size_t i = 0; i < node->column_count; i++)
        if (work->needed[node->ids[i]] &&
            slot_of(work->optimizer, node->children[0], node->ids[i]) == NO_SLOT)
            return false;
    return true;
}

static plan *prune(void *context, plan *node) {
    pruning *work = context;
    while (is_idle_join(work, node))
        node = child_of(node, 0);
    switch (node->kind) {
    case PLAN_JOIN:
        keep_needed(work, node);
        break;
    case PLAN_SCAN:
        node_any(node, mark, work);
        node->scan.columns = NEEDED(work, node, node->scan.columns);
        keep_needed(work, node);
        break;
    case PLAN_VALUES:
        if (node->values.cached.rows) {
            node->values.cached.columns = NEEDED(work, node, node->values.cached.columns);
            keep_needed(work, node);
        }
        break;
    case PLAN_STREAM:
        prune_stream(work, node);
        break;
    case PLAN_SHARED:
        prune_shared(work, node);
        break;
    case PLAN_PROJECT:
        node->project.expressions =
            needed_items(work, node, 0, node->project.expressions,
                         node->project.list_count * node->column_count, sizeof(expression *));
        keep_needed(work, node);
        break;
    case PLAN_AGGREGATE:
        prune_aggregate(work, node);
        break;
    case PLAN_OVER:
        prune_over(work, node);
        break;
    case PLAN_UNION:
        prune_union(work, node);
        break;
    case PLAN_SORT:
        for (size_t i = 0; i < node->sort.key_count; i++)
            work->needed[node->sort.keys[i].column] = true;
        break;
    case PLAN_SUBQUERY:
        mark_first(work, node->children[0], 1);
        break;
    default:
        break;
    }
    node_any(node, mark, work);
    return node;
}

// A union matches columns by their place, so no branch may keep one for itself.
static plan *end_branches_in_projections(void *self, plan *node) {
    for (size_t i = 0; node->kind == PLAN_UNION && i < node->child_count; i++)
        if (node->children[i]->kind != PLAN_PROJECT)
            node->children[i] = project_by_id(self, node->children[i]);
    return node;
}

static plan *follow_children(void *work, plan *node) {
    bool has_chosen = node->kind == PLAN_JOIN && !stream_below(node);
    return has_chosen ? node : derive_columns(((pruning *)work)->optimizer, node);
}

void plan_prune(optimizer *self) {
    walk_roots(self, NULL, end_branches_in_projections, self);
    pruning work = {self, ARENA_ARRAY(self->arena, bool, self->id_count),
                    ARENA_ARRAY(self->arena, bool, self->root_count)};
    size_t query = self->root_count - 1;
    mark_first(&work, self->roots[query], self->roots[query]->column_count);
    work.root_is_used[query] = true;
    for (size_t i = self->root_count; i-- > 0;)
        self->roots[i] =
            work.root_is_used[i] ? plan_walk(self->roots[i], prune, follow_children, &work) : NULL;
}
