#include "runtime/plan/plan.h"

plan *node_copy(rf_arena *arena, const plan *node) {
    plan *copy = arena_copy(arena, node, sizeof *node);
    copy->children = arena_copy(arena, node->children, node->child_count * sizeof *node->children);
    return copy;
}
