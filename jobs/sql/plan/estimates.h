// Guesses how many rows each node gives. The guesses rest on the plan, the files' sizes and samples
// that one rank takes for all, so they are the same on any rank count.
#pragma once

#include "jobs/sql/plan/passes.h"

// Zeroed, it stands for a column of which nothing is known.
typedef struct column_estimate {
    double distinct;   // values, after the conditions on this column alone
    double table_rows; // of the table that it comes from, before any condition
} column_estimate;

column_estimate *estimate_of(optimizer *self, column_id id);

// Sets the estimates of the node and its columns, from those of its children.
plan *estimate_node(optimizer *self, plan *node);
// No guess is that several rows become one, since one row may be joined to anything without a key.
static inline double fewest_guessed_from(double rows) { return MIN(rows, 2); }
// For a table without a sample.
double rows_by_size(const input_table *table);
// For each row of its input.
double rows_generated(const plan_generate *generate);
// The share of rows that pass. The condition may be NULL.
double selectivity(optimizer *self, const expression *condition);

// The keys of a join, as they are added. `values` starts at 1.
typedef struct {
    optimizer *optimizer;
    double rows[2];
    size_t count;
    double values;     // how many combinations the two sides draw from
    double most;       // that one key has
    double table_rows; // of the smaller table of any key, which bounds the combinations
    double right_values;
} key_estimate;

void estimate_key(key_estimate *keys, const expression *left, const expression *right);
// `share` is that of the pairs with equal keys that pass the other conditions.
double estimate_join(const key_estimate *keys, join_kind kind, double share);
// If the join's sides had so many rows. Its keys may still be in its residual.
double joined_rows(optimizer *self, const plan *node, double left, double right);

// ---- samples.c ----

// Sets the estimates of a scan's columns, and gives the rows of its table; 0 without a sample.
double sample_scan(optimizer *self, const plan *scan);
// The share of the last scan's sample that passes the condition, or a negative number if the sample
// cannot tell.
double sampled_share(optimizer *self, const expression *condition);
