// Checks records, and notes for each wanted key which token is its value.
#pragma once

#include "partition/json/layout.h"
#include "udaf/base/name_index.h"
#include "udaf/json/syntax.h"

typedef struct member_key member_key;

// Zeroed, it is ready for members_begin.
typedef struct {
    rf_arena arena;
    name_index names; // the wanted ones first
    size_t wanted_count, row_capacity;
    bool ignores_case, refuses_others;
    const name_index *awaited; // others that are refused in any case
    // For wanted name n and row r, entry n * row_capacity + r counts the tokens before the value,
    // or is 0 if the record lacks it. Whoever reads an entry sets it to 0 again.
    uint32_t *values;

    name_index spellings;
    member_key **keys; // numbered as the spellings
    size_t key_count;
    member_key *record_start, *unlisted;
    rf_text refused; // the member that the last record failed for, if any
} member_finder;

// The caller then fills in the names and the rules, and calls members_prepare.
void members_begin(member_finder *finder);
void members_prepare(member_finder *finder, size_t row_capacity);

typedef struct {
    json_cursor at;
    const uint32_t *first_token;
    const json_layout *layout;
    size_t offset;   // of the next record
    bool has_failed; // that record is faulty, or has a refused key
} record_walk;

// Takes up to `most` records. For each it gives the offset of its start and of its brace.
size_t members_find(member_finder *finder, record_walk *records, size_t most, uint32_t *starts,
                    uint32_t *braces);
