// Finds an order for joins: again and again, it joins the two parts that give the fewest rows.
#include "jobs/sql/plan/estimates.h"
#include "jobs/sql/plan/join_graph.h"

#include <math.h>

typedef struct {
    table_set tables; // 0 once it is part of another
    double rows;
} part;

typedef struct {
    const join_graph *graph;
    part parts[MAX_TABLES]; // each in the place of its first table that has no join of its own
    table_set ordered;      // the tables whose order shows in the result
    size_t *class_stamps, stamp;
} search;

typedef struct {
    size_t left, right;
    double rows;
    int drawback; // 2 if it changes the order that is to be kept, and 1 if it has no key
} candidate;

// Whether the right tables follow the left ones in the query, with no other between them.
static bool comes_before(const search *work, table_set left, table_set right) {
    left &= work->ordered;
    right &= work->ordered;
    table_set first_left = left & -left, first_right = right & -right;
    return !right || (left < first_right && (work->ordered & (first_right - first_left)) == left);
}

// A table with a join of its own is joined alone, and on the right.
static bool is_waiting(const search *work, size_t place) {
    return work->graph->tables[place].join != NULL;
}

static candidate try_inner_join(search *work, size_t left, size_t right) {
    const join_graph *graph = work->graph;
    part a = work->parts[left], b = work->parts[right];
    key_estimate keys = {graph->optimizer, {a.rows, b.rows}, .values = 1};
    double share = 1;
    work->stamp++;
    for (size_t i = 0; i < graph->condition_count; i++) {
        const graph_condition *item = &graph->conditions[i];
        if (!is_subset(item->needs, a.tables | b.tables) || is_subset(item->needs, a.tables) ||
            is_subset(item->needs, b.tables))
            continue;
        if (item->class != NO_CLASS && work->class_stamps[item->class] == work->stamp)
            continue;
        if (item->class != NO_CLASS)
            work->class_stamps[item->class] = work->stamp;
        bool is_turned = is_subset(item->sides[1], a.tables);
        if (item->sides[0] && is_subset(item->sides[is_turned], a.tables) &&
            is_subset(item->sides[!is_turned], b.tables))
            estimate_key(&keys, item->condition->operands[is_turned],
                         item->condition->operands[!is_turned]);
        else
            share *= selectivity(graph->optimizer, item->condition);
    }
    // A single row multiplies nothing.
    bool is_product = keys.count == 0 && fmin(a.rows, b.rows) > 1;
    return (candidate){left, right, estimate_join(&keys, JOIN_INNER, share), is_product};
}

static bool try_join(search *work, size_t left, size_t right, candidate *found) {
    const graph_table *table = &work->graph->tables[right];
    part a = work->parts[left], b = work->parts[right];
    if (!a.tables || !b.tables || left >= right || is_waiting(work, left))
        return false;
    if (!table->join) {
        *found = try_inner_join(work, left, right);
        return true;
    }
    *found = (candidate){left, right,
                         .rows = joined_rows(work->graph->optimizer, table->join, a.rows, b.rows)};
    return is_subset(table->needs, a.tables);
}

static candidate best_join(search *work, bool keeps_order) {
    candidate best = {.drawback = INT32_MAX}, next;
    size_t count = work->graph->table_count;
    for (size_t pair = 0; pair < count * count; pair++) {
        if (!try_join(work, pair / count, pair % count, &next))
            continue;
        if (keeps_order &&
            !comes_before(work, work->parts[next.left].tables, work->parts[next.right].tables))
            next.drawback += 2;
        if (next.drawback < best.drawback ||
            (next.drawback == best.drawback && next.rows < best.rows))
            best = next;
    }
    return best;
}

join_order join_graph_search(const join_graph *graph, bool keeps_order) {
    search work = {graph, .class_stamps = ARENA_ARRAY(graph->optimizer->arena, size_t,
                                                      graph->compared.list.count)};
    for (size_t i = 0; i < graph->table_count; i++) {
        work.parts[i] = (part){(table_set)1 << i, graph->tables[i].rows->rows};
        work.ordered |= table_shows_order(&graph->tables[i]) ? work.parts[i].tables : 0;
    }
    join_order order = {.keeps_order = true};
    for (size_t step = 0; step + 1 < graph->table_count; step++) {
        candidate best = best_join(&work, keeps_order);
        part *left = &work.parts[best.left], *right = &work.parts[best.right];
        order.steps[step][0] = left->tables;
        order.steps[step][1] = right->tables;
        order.keeps_order = order.keeps_order && comes_before(&work, left->tables, right->tables);
        order.rows = fmax(best.rows, 1);
        order.cost += order.rows + fmin(left->rows, right->rows);
        *left = (part){left->tables | right->tables, order.rows};
        right->tables = 0;
    }
    return order;
}
