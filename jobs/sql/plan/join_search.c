// Finds an order for joins: again and again, it joins the two parts that give the fewest rows.
#include "jobs/sql/plan/estimates.h"
#include "jobs/sql/plan/join_graph.h"

#include <math.h>

typedef struct {
    table_set tables; // empty once it is part of another
    double rows;
} part;

typedef struct {
    double rows;
    int drawback; // 2 if it changes the order that is to be kept, and 1 if it has no key
} candidate;

enum { IMPOSSIBLE = 4 }; // a drawback

typedef struct {
    const join_graph *graph;
    bool keeps_order;
    part parts[MAX_TABLES]; // each in the place of its first table
    candidate *candidates;  // for parts a and b, at a * table_count + b
    table_set ordered;      // the tables whose order shows in the result
    size_t *class_stamps, stamp;
} search;

// Whether the right tables follow the left ones in the query, with no other between them.
static bool comes_before(const search *work, table_set left, table_set right) {
    left = tables_in_both(left, work->ordered);
    right = tables_in_both(right, work->ordered);
    if (!has_tables(right))
        return true;
    table_set between =
        tables_in_both(work->ordered, tables_between(first_table(left), first_table(right)));
    return is_subset(left, between) && is_subset(between, left);
}

static candidate try_inner_join(search *work, part a, part b) {
    const join_graph *graph = work->graph;
    table_set both = tables_in_either(a.tables, b.tables);
    key_estimate keys = {graph->optimizer, {a.rows, b.rows}, .values = 1};
    double share = 1;
    work->stamp++;
    for (size_t i = 0; i < graph->condition_count; i++) {
        const graph_condition *item = &graph->conditions[i];
        if (!is_subset(item->needs, both) || is_subset(item->needs, a.tables) ||
            is_subset(item->needs, b.tables))
            continue;
        if (item->class != NO_CLASS && work->class_stamps[item->class] == work->stamp)
            continue;
        if (item->class != NO_CLASS)
            work->class_stamps[item->class] = work->stamp;
        bool is_turned = is_subset(item->sides[1], a.tables);
        if (has_tables(item->sides[0]) && is_subset(item->sides[is_turned], a.tables) &&
            is_subset(item->sides[!is_turned], b.tables))
            estimate_key(&keys, item->condition->operands[is_turned],
                         item->condition->operands[!is_turned]);
        else
            share *= selectivity(graph->optimizer, item->condition);
    }
    // A single row multiplies nothing.
    bool is_product = keys.count == 0 && fmin(a.rows, b.rows) > 1;
    return (candidate){estimate_join(&keys, JOIN_INNER, share), is_product};
}

// A table with a join of its own is joined alone, and on the right.
static void try_join(search *work, size_t left, size_t right) {
    const join_graph *graph = work->graph;
    const graph_table *table = &graph->tables[right];
    part a = work->parts[left], b = work->parts[right];
    candidate *found = &work->candidates[left * graph->table_count + right];
    found->drawback = IMPOSSIBLE;
    if (!has_tables(a.tables) || !has_tables(b.tables) || graph->tables[left].join ||
        (table->join && !is_subset(table->needs, a.tables)))
        return;
    *found = table->join
                 ? (candidate){.rows = joined_rows(graph->optimizer, table->join, a.rows, b.rows)}
                 : try_inner_join(work, a, b);
    if (work->keeps_order && !comes_before(work, a.tables, b.tables))
        found->drawback += 2;
}

// For a part that has changed.
static void try_joins_of(search *work, size_t place) {
    for (size_t other = 0; other < work->graph->table_count; other++)
        if (other != place)
            try_join(work, MIN(other, place), MAX(other, place));
}

static join_step best_join(const search *work, double *rows) {
    size_t count = work->graph->table_count;
    candidate best = {.drawback = IMPOSSIBLE};
    join_step step = {0};
    for (size_t left = 0; left < count; left++) {
        for (size_t right = left + 1; right < count; right++) {
            candidate next = work->candidates[left * count + right];
            if (next.drawback < best.drawback ||
                (next.drawback == best.drawback && next.rows < best.rows)) {
                best = next;
                step = (join_step){left, right};
            }
        }
    }
    double larger_side = fmax(work->parts[step.left].rows, work->parts[step.right].rows);
    *rows = fmax(best.rows, fewest_guessed_from(larger_side));
    return step;
}

join_order join_graph_search(const join_graph *graph, bool keeps_order) {
    rf_arena *arena = graph->optimizer->arena;
    size_t count = graph->table_count;
    search work = {graph, keeps_order, .candidates = ARENA_ARRAY(arena, candidate, count * count),
                   .class_stamps = ARENA_ARRAY(arena, size_t, graph->compared.list.count)};
    for (size_t i = 0; i < count; i++) {
        work.parts[i] = (part){one_table(i), graph->tables[i].rows->rows};
        if (table_shows_order(&graph->tables[i]))
            work.ordered = tables_in_either(work.ordered, one_table(i));
    }
    for (size_t left = 0; left < count; left++)
        for (size_t right = left + 1; right < count; right++)
            try_join(&work, left, right);
    join_order order = {ARENA_ARRAY(arena, join_step, count), .keeps_order = true};
    for (join_step *step = order.steps; step + 1 < order.steps + count; step++) {
        *step = best_join(&work, &order.rows);
        part *left = &work.parts[step->left], *right = &work.parts[step->right];
        order.keeps_order = order.keeps_order && comes_before(&work, left->tables, right->tables);
        order.cost += order.rows + fmin(left->rows, right->rows);
        *left = (part){tables_in_either(left->tables, right->tables), order.rows};
        right->tables = (table_set){0};
        try_joins_of(&work, step->left);
        try_joins_of(&work, step->right);
    }
    return order;
}
