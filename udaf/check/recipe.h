// Ways to take the same rows through a function, which must all give the same answer.
#pragma once

#include "udaf/check/sample_rows.h"
#include "udaf/function/call.h"

// A recipe is a program for a stack of buffers, a letter a step. The last buffer is evaluated.
enum {
    STEP_EMPTY = '0',       // pushes a new buffer
    STEP_ALL_ROWS = '*',    // updates the top buffer, as do the next five
    STEP_FIRST_PART = 'A',  // and B and C
    STEP_LATER_PARTS = 'L', // B and C together
    STEP_ONE_BY_ONE = '1',  // a call for each row, with other groups' rows in between
    STEP_REVERSED = 'r',
    STEP_SHUFFLED = 'u',
    STEP_FOLD = 'f',      // cuts the rows into many buffers, and merges each into the top one
    STEP_TREE = 't',      // pushes those buffers, sent and merged in pairs as ranks do
    STEP_MERGE = 'm',     // pops a buffer, and merges it into the one below
    STEP_SERIALIZE = 's', // replaces the top buffer by a deserialized copy
    STEP_LEND = 'k',      // lets a window frame read the top buffer, which lives on
    STEP_COPIES = 'x',    // replaces the top buffer by the merge of the trial's `copies` of it
    STEP_COPIES_BUT_ONE = 'y',
};

// A scalar or table function has no buffer: its answer is the list of its results.
#define PLAIN_RECIPE "0*"

// What may be expected of arithmetic on a trial's values.
typedef enum {
    VALUES_SMALL,   // nothing overflows
    VALUES_GENERIC, // many and unrelated, so that nothing is exact or cancels by luck
    VALUES_ANY,
    VALUES_HARSH, // rounding may leave no digit of a result
} value_class;

// Some rows of a table of arguments, cut into parts.
typedef struct {
    const bound_function *function;
    rf_batch table;
    uint32_t *rows;
    size_t count;
    size_t part_ends[PARTS];
    uint64_t copies; // each row stands for this many
    value_class values;
    const rf_value *const *constants; // as in sample_call
} trial;

typedef enum {
    ANSWER_VALUE,
    ANSWER_ERROR,     // that the function gave
    ANSWER_FAULT,     // the function broke a rule of the interface
    ANSWER_TOO_LARGE, // the copies would not fit
} answer_kind;

typedef struct {
    answer_kind kind;
    const rf_type *type;
    rf_value value;
    int exceptions;       // the FE_ flags that its arithmetic raised
    const char *callback; // that ran last
    rf_error error;
} answer;

// Kept up to date while recipes run, so that it tells of a crash too.
typedef struct {
    const char *callback; // NULL between callbacks
    bool is_combining;    // in merge or the serializer
    uint64_t work;        // a cost that is the same on every machine: about nanoseconds
} recipe_progress;

// 0 rounds to nearest. Others round up, down, toward zero, or in a new way in each callback.
enum { ROUNDING_USUAL, ROUNDING_VARIANTS = 8 };

// All the rows, in order, with the first half in one part.
trial trial_of_table(rf_arena *arena, const sample_call *call, rf_batch table);

// Whether each part that the recipe names has rows.
bool recipe_has_rows(const char *recipe, const trial *attempt);

// Whether `update` is given this row of the table.
bool trial_shows_row(const trial *attempt, uint32_t row);

// The value is put in `arena`.
void recipe_run(const char *recipe, const trial *attempt, int rounding, recipe_progress *progress,
                rf_arena *arena, answer *result);

// Such as "merge(update(rows 1-2), update(row 3))".
const char *recipe_describe(rf_arena *arena, const char *recipe, const trial *attempt);
