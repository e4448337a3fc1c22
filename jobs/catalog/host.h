// What the catalog needs from the engine that holds it.
#pragma once

#include "jobs/sql/ast.h"
#include "jobs/sql/parser.h"
#include "runtime/output/guard.h"
#include "runtime/plan/plan.h"
#include "runtime/ranks/comm.h"

typedef struct {
    rank_group *ranks;
    function_registry *functions;
    file_guard *guard;
    const char *base_folder; // that relative paths in SQL start from; NULL for the working folder

    parameter_source parameters;
    // Binds the query without running it. `context` is that of `parameters`.
    COLLECTIVE rf_status (*check_query)(void *context, const ast_query *query, rf_error *error);
} catalog_host;
