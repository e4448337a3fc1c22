#include "jobs/check/calls.h"

sql_script call_as_query(rf_arena *arena, const char *call) {
    const char *text = arena_printf(arena,
                                    "SELECT k,\n%s\nFROM VALUES (0, 0e0, 0e0, 0, '', DATE "
                                    "'2015-01-01', TIMESTAMP '2015-01-01 00:00:00', true) "
                                    "AS made_up(k, x, y, n, s, d, t, b) GROUP BY k",
                                    call);
    return (sql_script){.text = text, .first_line = 1};
}

void plan_find_aggregates(rf_arena *arena, const plan *node, plan_list *found) {
    for (size_t i = 0; i < node->child_count; i++)
        plan_find_aggregates(arena, node->children[i], found);
    if (node->kind == PLAN_AGGREGATE)
        ARENA_APPEND(arena, found->nodes, found->count, node);
}
