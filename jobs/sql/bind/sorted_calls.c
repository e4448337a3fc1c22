#include "jobs/sql/bind/sorted_calls.h"

#include "jobs/sql/bind/grouping.h"
#include "udaf/builtin/aggregate/sorted.h"

rf_status sort_within_groups(const scope *names, const ast_expression *node,
                             const expression **call) {
    rf_arena *arena = names->binder->arena;
    scope inside = *names;
    inside.item_count = 0;
    ordering order = {0};
    RF_TRY(bind_order_by(&inside, node->call.within_group, &order));
    expression_list operands = expression_list_of(arena, (*call)->operands, (*call)->operand_count);
    row_order_key *keys = ARENA_ARRAY(arena, row_order_key, order.values.count);
    for (size_t i = 0; i < order.values.count; i++) {
        const expression *key = order.values.items[i];
        bool is_argument = false;
        for (size_t n = 0; n < (*call)->operand_count; n++)
            is_argument |= expression_equal(key, operands.items[n]);
        if (node->call.distinct && !is_argument)
            return refuse(names->binder, node->call.within_group.items[i]->span,
                          "with DISTINCT, this ORDER BY can only use the call's arguments",
                          "order by an argument, or leave out DISTINCT");
        keys[i] = (row_order_key){key->type, order.keys[i].descending, order.keys[i].nulls_first};
        expression_list_add(arena, &operands, key);
    }
    *call = expression_node(arena, EXPRESSION_CALL, (*call)->type,
                            aggregate_sorted(arena, (*call)->function, keys, order.values.count),
                            operands);
    return RF_OK;
}
