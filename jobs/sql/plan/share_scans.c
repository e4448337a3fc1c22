// Reading text costs far more than holding a few of its columns. So a large table that a query
// scans in several places is scanned once, into a definition, if what they need of it is small.
#include "jobs/sql/plan/estimates.h"
#include "partition/format.h"
#include "udaf/base/memory.h"

#include <math.h>

enum { LEAST_TABLE_BYTES = 32 * MIB, LEAST_GAIN = 4, PARTS_OF_MEMORY = 4, BYTES_PER_TEXT = 40 };

typedef struct {
    plan *scan;
    const plan *filter; // right above it, or NULL
} scan_use;

typedef struct {
    input_table *source;
    scan_use *uses;
    size_t use_count;
} table_uses;

typedef struct {
    optimizer *optimizer;
    table_uses *tables;
    size_t table_count;
    plan **definitions;
    size_t definition_count;
} sharing;

// Where order shows, a LIMIT may stop the scan early.
static bool may_be_shared(const plan *node) {
    return node->kind == PLAN_SCAN && node->order_is_free && !node->scan.file_filter &&
           !node->scan.source->format->new_split_reader &&
           node->scan.source->estimated_size >= LEAST_TABLE_BYTES;
}

static plan *note_uses(void *context, plan *node) {
    sharing *work = context;
    rf_arena *arena = work->optimizer->arena;
    for (size_t i = 0; i < node->child_count; i++) {
        plan *scan = child_of(node, i);
        if (!may_be_shared(scan))
            continue;
        size_t table = 0;
        while (table < work->table_count && work->tables[table].source != scan->scan.source)
            table++;
        if (table == work->table_count)
            ARENA_APPEND(arena, work->tables, work->table_count,
                         (table_uses){.source = scan->scan.source});
        ARENA_APPEND(arena, work->tables[table].uses, work->tables[table].use_count,
                     (scan_use){scan, node->kind == PLAN_FILTER ? node : NULL});
    }
    return node;
}

// One scan of all the columns that are used. `places` gets the slot of each column of the table.
static plan *scan_for_all(optimizer *self, const table_uses *table, size_t *places) {
    plan *all = node_copy(self->arena, table->uses->scan);
    rf_column *columns = NULL;
    size_t *sources = NULL, count = 0;
    for (size_t i = 0; i < table->source->column_count; i++)
        places[i] = NO_SLOT;
    for (const scan_use *use = table->uses; use < table->uses + table->use_count; use++)
        for (size_t i = 0; i < use->scan->column_count; i++)
            places[use->scan->scan.columns[i]] = 0;
    for (size_t i = 0; i < table->source->column_count; i++) {
        const table_column *column = &table->source->columns[i];
        if (places[i] == NO_SLOT)
            continue;
        size_t place = places[i] = count;
        ARENA_APPEND(self->arena, sources, place, i);
        ARENA_APPEND(self->arena, columns, count, (rf_column){column->name, column->type});
    }
    all->columns = columns;
    all->column_count = count;
    all->scan.columns = sources;
    all->ids = NULL;
    self->takes_samples = true;
    return estimate_node(self, derive_columns(self, all));
}

typedef struct {
    const optimizer *optimizer;
    const plan *from, *to;
    const size_t *places;
} column_move;

static size_t moved_id(void *context, size_t id) {
    const column_move *move = context;
    return move->to
        ->ids[move->places[move->from->scan.columns[slot_of(move->optimizer, move->from, id)]]];
}

// The definition runs first, so it cannot wait for a subquery.
static bool can_go_first(void *context, const expression *condition) {
    (void)context;
    return !expression_may_fail(condition) && !expression_has_subquery(condition);
}

// Drops the rows that no use wants, if those are most of them.
static const plan *wanted_rows(optimizer *self, const table_uses *table, plan *scan,
                               const size_t *places) {
    expression_set wishes = {0};
    for (const scan_use *use = table->uses; use < table->uses + table->use_count; use++) {
        plan wish = {PLAN_FILTER, .filter = use->filter
                                                ? implied_part(self->arena, use->filter->filter,
                                                               can_go_first, NULL)
                                                : NULL};
        if (!wish.filter)
            return scan;
        note_slots(self, use->scan);
        renumber_columns(self->arena, &wish, moved_id,
                         &(column_move){self, use->scan, scan, places});
        expression_set_add(self->arena, &wishes, wish.filter);
    }
    plan *filter = derive_columns(self, node_over(self->arena, PLAN_FILTER, scan, NULL, 0));
    filter->filter = expression_any_of(self->arena, wishes.list);
    return 2 * estimate_node(self, filter)->rows < scan->rows ? filter : scan;
}

// `room` is the memory that is left for such definitions.
static void share_if_small(sharing *work, const table_uses *table, double *room) {
    optimizer *self = work->optimizer;
    size_t *places = ARENA_ARRAY(self->arena, size_t, table->source->column_count);
    plan *rows =
        project_by_id(self, wanted_rows(self, table, scan_for_all(self, table, places), places));
    double held = 0,
           spared = (double)table->source->estimated_size * (double)(table->use_count - 1);
    for (size_t i = 0; i < rows->column_count; i++) {
        const rf_type *type = rows->columns[i].type;
        bool is_fixed = !type_has_contents(type);
        held += rows->rows * (double)(is_fixed ? type_width(type) : BYTES_PER_TEXT);
    }
    if (held > fmin(spared / LEAST_GAIN, *room))
        return;
    *room -= held;
    for (const scan_use *use = table->uses; use < table->uses + table->use_count; use++) {
        column_id *ids = ARENA_ARRAY(self->arena, column_id, use->scan->column_count);
        for (size_t i = 0; i < use->scan->column_count; i++)
            ids[i] = rows->ids[places[use->scan->scan.columns[i]]];
        use->scan->kind = PLAN_SHARED;
        use->scan->shared =
            (plan_shared){self->root_count + work->definition_count, .columns = ids};
    }
    ARENA_APPEND(self->arena, work->definitions, work->definition_count, rows);
}

// The new definitions were numbered as if they came last, but they go first.
static size_t final_number(const sharing *work, size_t number) {
    return (number + work->definition_count) % work->optimizer->root_count;
}

static size_t subquery_number(void *work, const expression *subquery) {
    return final_number(work, subquery->column);
}

static plan *renumber_roots(void *work, plan *node) {
    renumber_subqueries(((sharing *)work)->optimizer->arena, node, subquery_number, work);
    if (node->kind == PLAN_SHARED)
        node->shared.number = final_number(work, node->shared.number);
    return node;
}

void plan_share_scans(optimizer *self) {
    sharing work = {.optimizer = self};
    walk_roots(self, note_uses, NULL, &work);
    double room = -1;
    for (const table_uses *table = work.tables; table < work.tables + work.table_count; table++) {
        if (table->use_count < 2)
            continue;
        if (room < 0) {
            uint64_t least = memory_limit();
            comm_all_combine(self->ranks, COMBINE_MIN, &least, 1);
            room = (double)least * self->ranks->size / PARTS_OF_MEMORY;
        }
        share_if_small(&work, table, &room);
    }
    if (work.definition_count == 0)
        return;
    size_t count = work.definition_count;
    for (size_t i = 0; i < self->root_count; i++)
        ARENA_APPEND(self->arena, work.definitions, count, self->roots[i]);
    self->roots = work.definitions;
    self->root_count = count;
    walk_roots(self, renumber_roots, NULL, &work);
}
