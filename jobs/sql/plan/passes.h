// The optimizer's passes. From plan_unfold to plan_resolve_slots, a column is known by an id that
// no other column of the statement has, so a pass can move a node or drop a column and leave all
// expressions as they are. Each node has one parent, and passes change it in place.
#pragma once

#include "jobs/sql/plan/conditions.h"
#include "jobs/sql/plan/nodes.h"
#include "runtime/ranks/comm.h"

typedef struct {
    rf_arena *arena;
    rank_group *ranks;

    // The definitions, then the query. Each uses only those before it, by their index here.
    // One that is no longer used is NULL.
    plan **roots;
    size_t root_count;
    size_t *slots, id_count; // see note_slots
    // See estimates.h.
    struct column_estimate *estimates; // by id
    size_t estimate_count;
    bool takes_samples;
    const struct scan_sample *sample; // of the last scan
} optimizer;

// The rules get `context`. Definitions come before their users, or after them.
void walk_roots(optimizer *self, plan_rule enter, plan_rule leave, void *context);
void walk_roots_backwards(optimizer *self, plan_rule enter, plan_rule leave, void *context);

static inline plan *child_of(const plan *node, size_t index) {
    return (plan *)node->children[index];
}

// ---- column_ids.c ----

column_id new_column_id(optimizer *self);
// Gives the node its input's columns where it passes them on. The others keep their ids, or get
// new ones if the node has none yet. It serves as a `leave` rule whose context is the optimizer.
plan *derive_columns(void *context, plan *node);
// Each of the node's columns as an expression.
expression_list columns_by_id(optimizer *self, const plan *node);
// What the node's expressions are over: a source itself, both sides of a join, or else its input.
const plan *columns_in_scope(optimizer *self, const plan *node);
// A projection that passes all columns on, under new ids.
plan *project_by_id(optimizer *self, const plan *input);

#define NO_SLOT SIZE_MAX
// After this, and until it is called for another node with those ids, slot_of works for the node.
void note_slots(optimizer *self, const plan *node);
// Where the column stands among the node's, or NO_SLOT.
size_t slot_of(const optimizer *self, const plan *node, column_id id);
// Puts `to(context, c)` in place of each column c that the node's expressions and sort keys use.
void renumber_columns(rf_arena *arena, plan *node, size_t (*to)(void *context, size_t column),
                      void *context);
// The same for subqueries.
void renumber_subqueries(rf_arena *arena, plan *node,
                         size_t (*to)(void *context, const expression *subquery), void *context);
// For renumber_columns, with the optimizer as its context: the slot that was last noted.
size_t noted_slot(void *self, size_t id);

// ---- The passes, in their order ----

// Makes the roots: trees, with a definition for each subquery and for the rows worth sharing.
// False if they would be too large.
bool plan_unfold(optimizer *self, const plan *query, bool shares_work);
// Takes out the projections between joins that only rename columns.
void plan_drop_renames(optimizer *self);
// Moves each condition as near to its source as it can go: into a join, or into a scan's
// choice of files.
void plan_push_filters(optimizer *self);
// Sets `order_is_free`, and has groups come in key order wherever a node above goes by their order.
void plan_order_groups(optimizer *self);
// Estimates each node's rows, and by them chooses the order of joins and the sides that are built.
COLLECTIVE void plan_order_joins(optimizer *self);
// Drops the columns, calls, joins and definitions that nothing uses. It also runs before the order
// is looked at, so that samples have only the columns that matter.
void plan_prune(optimizer *self);
// Tells OVER how few rows of each partition can pass a condition such as row_number() <= 3.
void plan_keep_first_rows(optimizer *self);
// Scans a large table of text once for all its uses, where they need little of it.
COLLECTIVE void plan_share_scans(optimizer *self);
// Has scans compute, once for each file, what depends on the file alone.
void plan_hoist_file_values(optimizer *self);
// Sets `feeds_plugin`.
void plan_mark_plugin_inputs(optimizer *self);
// Turns ids into the slots that operators go by, and the roots into one plan.
const plan *plan_resolve_slots(optimizer *self);

// ---- join_conditions.c ----

// Shares ON and the conditions above a join out to its sides. Gives those that must stay above.
expression_list push_into_join(optimizer *self, plan *node, expression_list conditions,
                               expression_list below[2]);
// Makes keys of the residual's equalities.
void find_join_keys(optimizer *self, plan *node);

// ---- file_values.c and over.c ----

// Whether the expression uses a scan's columns, and only those that are the same for a whole file.
// The scan's slots must be noted.
bool is_per_file(const optimizer *self, const plan *scan, const expression *node);
// Whether a condition on a PLAN_OVER uses only keys of its PARTITION BY. Its slots must be noted.
bool keeps_partitions_whole(const optimizer *self, const plan *over, const expression *condition);
