// Questions about a plan that has a stream in it.
#include "runtime/stream/link.h"

// The child whose rows flow through the node as they come, or NULL.
static const plan *flowing_child(const plan *node) {
    return node->child_count && node->kind != PLAN_UNION ? node->children[0] : NULL;
}

const plan_stream *stream_below(const plan *node) {
    while (flowing_child(node))
        node = node->children[0];
    return node->kind == PLAN_STREAM ? node->stream : NULL;
}

const plan *stream_with_link(const plan *node, stream_link *link, rf_arena *arena) {
    plan *copy = node_copy(arena, node);
    if (node->child_count) {
        copy->children[0] = stream_with_link(node->children[0], link, arena);
    } else {
        plan_stream *stream = arena_copy(arena, node->stream, sizeof *stream);
        stream->link = link;
        copy->stream = stream;
    }
    return copy;
}

bool stream_column_is_proctime(const plan *node, size_t column) {
    if (node->kind == PLAN_STREAM)
        return node->stream->columns[column] == STREAM_PROCTIME;
    if (node->kind == PLAN_PROJECT) {
        const expression *value = node->project.expressions[column];
        return value->kind == EXPRESSION_COLUMN &&
               stream_column_is_proctime(node->children[0], value->column);
    }
    return node->kind != PLAN_AGGREGATE && node->kind != PLAN_OVER &&
           column < node->children[0]->column_count &&
           stream_column_is_proctime(node->children[0], column);
}

bool stream_flows_freely(const plan *node) {
    for (; flowing_child(node); node = node->children[0])
        if (node->kind == PLAN_AGGREGATE || node->kind == PLAN_LIMIT || node->kind == PLAN_SORT ||
            node->kind == PLAN_OVER)
            return false;
    return true;
}

bool stream_can_be_dealt(const plan_stream *stream) {
    // The other ranks know only the files that were there at the start, and write no rejects.
    return stream->source && stream->source->file_count == 1 && !stream->follows &&
           !stream->source->rejects_path;
}

static bool is_endless(const plan *node) {
    for (; flowing_child(node); node = node->children[0])
        if (node->kind == PLAN_LIMIT && node->limit.count != NO_LIMIT)
            return false;
    return node->kind == PLAN_STREAM;
}

static rf_status refuse(rf_error *error, const char *reason, const char *hint) {
    error_set(error, "this query could never print: %s, and a stream has no end", reason);
    return error_hint(error, "%s; or read the input to its end with read_csv", hint);
}

rf_status stream_check_plan(const plan *query, rf_error *error) {
    for (const plan *node = query; node; node = flowing_child(node)) {
        if (node->kind == PLAN_SORT && is_endless(node))
            return refuse(error, "ORDER BY waits for the last row",
                          "drop ORDER BY: windows come out in order of time, then of their keys");
        if (node->kind == PLAN_OVER && is_endless(node))
            return refuse(error, "OVER waits for the last row",
                          "for a moving aggregate, GROUP BY HOP(time, slide, size)");
        if (node->kind == PLAN_AGGREGATE && node->aggregate.window.kind == WINDOW_NONE &&
            is_endless(node))
            return refuse(error, "an aggregate or DISTINCT without a window waits for the last row",
                          "add a window, as in GROUP BY TUMBLE(proctime, INTERVAL '1' MINUTE)");
        if (node->kind == PLAN_JOIN && is_endless(node->children[1]))
            return refuse(error, "the right side of a JOIN is read whole first",
                          "put the stream on the left");
        if (node->kind == PLAN_JOIN && is_endless(node) &&
            (node->join.kind == JOIN_RIGHT || node->join.kind == JOIN_FULL))
            return refuse(error, "a RIGHT or FULL JOIN gives its unmatched rows after the last row",
                          "use a LEFT JOIN");
        if (node->kind == PLAN_JOIN)
            RF_TRY(stream_check_plan(node->children[1], error));
        for (size_t i = 0; node->kind == PLAN_UNION && i < node->child_count; i++) {
            if (is_endless(node->children[i]))
                return refuse(error, "UNION ALL gives its rows once each branch has ended",
                              "run a job for each stream");
            RF_TRY(stream_check_plan(node->children[i], error));
        }
    }
    return RF_OK;
}
