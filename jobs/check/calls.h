// The aggregates that `check` and `bench` study: one from --call, or those in a plan.
#pragma once

#include "jobs/sql/script.h"
#include "runtime/plan/plan.h"

// For --call, whose arguments are constants and these columns.
#define SAMPLE_COLUMNS_HELP "x, y DOUBLE; n BIGINT; s STRING; d DATE; t TIMESTAMP; b BOOLEAN"

// A query that makes the call for each group of a column `k`, over one row of those columns.
sql_script call_as_query(rf_arena *arena, const char *call);

typedef struct {
    const plan **nodes;
    size_t count;
} plan_list;

// Appends the plan's PLAN_AGGREGATE nodes, each after those below it.
void plan_find_aggregates(rf_arena *arena, const plan *node, plan_list *found);
