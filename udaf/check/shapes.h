// Draws the shapes of trials' rows, and varies those that have proved fruitful.
#pragma once

#include "udaf/check/recipe.h"

typedef struct {
    uint64_t *random;
    const sample_call *call;
    const dictionary *known;
    size_t least_rows, most_rows;
    unsigned styles;  // a bit for each value_style that may be used
    bool is_thorough; // all values differ, and half the rows are in one part
} shaper;

#define SMALL_STYLES (1U << STYLE_SMALL)
#define USUAL_STYLES ((1U << STYLE_HUGE) - 1)

table_shape shape_draw(const shaper *how);
// Changes a little, and whatever does not fit `how`.
table_shape shape_vary(const shaper *how, table_shape shape);
// The sizes of the parts alone.
void shape_draw_parts(const shaper *how, size_t part_rows[PARTS]);

// How often to repeat so many rows, so that a count just passes a limit. At most `most_total`
// rows in all, where that allows two copies.
uint64_t shape_draw_copies(const shaper *how, size_t rows, uint64_t most_total);

value_class shape_values(const table_shape *shape, const sample_call *call);
