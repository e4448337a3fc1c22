// A statement that writes a query's rows. The ranks put them in a draft, and the root then makes
// them count in one step.
#pragma once

#include "jobs/catalog/state.h"
#include "jobs/sql/plan/assign.h"
#include "runtime/output/folder_change.h"
#include "runtime/output/parts.h"

typedef struct {
    catalog_task *task;
    temporary_table *temporary; // if the rows are for one
    // Where the query gives the columns, these two are known only once the rows are written.
    const ast_table_definition *definition;
    catalog_table table;
    table_columns columns;

    partition_clause partition;
    bool replaces, replaces_only_written;
    size_t most_partitions; // 0 for any number
    folder_change folder;   // has a path unless the catalog keeps the files
    folder_draft draft;     // only the root's is open
    part_files files;
    name_index written; // the partitions that got a file
} insertion;

// ---- commit.c ----

// The table_key of the table that gets the rows.
const char *insertion_key(const insertion *self);
// Checks what it can beforehand, and gives all ranks the folder for their files.
COLLECTIVE MUST_CHECK rf_status insertion_open(insertion *self);
COLLECTIVE MUST_CHECK rf_status insertion_commit(insertion *self);
