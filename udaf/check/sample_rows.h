// Makes up rows. Each row of a column draws a key, and the key alone decides the value. So how
// values repeat and in what order they come is independent of their type and style.
#pragma once

#include "udaf/check/sample.h"
#include "udaf/value/vector.h"

// A trial's rows are cut into this many parts.
enum { PARTS = 3 };

typedef enum {
    STYLE_SMALL,    // small quarters and short words, many of them near the call's constants
    STYLE_COUNTING, // neighbouring whole numbers
    STYLE_SMOOTH,   // spread evenly over a range, with all 53 bits
    STYLE_CLUSTERS, // close around a few points, with nothing between
    STYLE_WIDE,     // of very different sizes or lengths
    STYLE_BOUNDS,   // next to powers of two, and to the dictionary's numbers
    STYLE_HUGE,     // so large or so close that a double can hardly tell them apart
    STYLE_EXTREME,  // NaN, infinities, -0.0, and the limits of each type
} value_style;

typedef enum {
    KEYS_RANDOM,
    KEYS_SKEWED, // a few are most of the rows
    KEYS_ASCENDING,
    KEYS_DESCENDING,
    KEYS_IN_RUNS,
    KEYS_IN_TURN,
    KEY_ORDER_COUNT,
} key_order;

#define ALL_DISTINCT (UINT32_C(1) << 30)

typedef struct {
    value_style style;
    key_order order;
    uint32_t distinct;           // keys in each part
    uint8_t halves_moved[PARTS]; // each part's keys start at this many halves of `distinct`
    uint8_t null_eighths[PARTS];
    bool follows_first; // it has the first column's keys
    uint32_t length;    // of the start or end that texts share, and of arrays
    uint64_t salt;      // decides the range, the sign and the alphabet
} column_shape;

// Further columns take these shapes in turn.
enum { SHAPED_COLUMNS = 4 };

typedef struct {
    size_t part_rows[PARTS];
    uint64_t seed;
    column_shape columns[SHAPED_COLUMNS];
} table_shape;

static inline size_t shape_row_count(const table_shape *shape) {
    return shape->part_rows[0] + shape->part_rows[1] + shape->part_rows[2];
}

// A column for each argument.
rf_batch sample_rows(rf_arena *arena, const sample_call *call, const dictionary *known,
                     const table_shape *shape);

// Not NULL, and of STYLE_SMALL.
rf_value sample_small_value(rf_arena *arena, const rf_type *type, uint64_t *random);
