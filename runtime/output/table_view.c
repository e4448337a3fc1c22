// Measures cells in terminal columns and pads them.
#include "runtime/output/table_view.h"

#include "udaf/base/memory.h"
#include "udaf/text/ascii.h"

#include <inttypes.h>
#include <utf8proc.h>

enum { MAX_ROWS = 100, END_ROWS = 20, MAX_CELL_WIDTH = 120, COLUMN_GAP = 2 };

struct table_view {
    const rf_column *columns;
    size_t column_count;
    bool omits_header, keeps_all_rows, has_drawn;
    size_t *widths;
    rf_bytes names, lines;
    uint64_t row_count; // taken since the last drawing
};

static rf_text take_until(rf_text *rest, char end) {
    const char *found = memchr(rest->data, end, rest->length);
    rf_text taken = text_advance(rest, found ? (size_t)(found - rest->data) : rest->length);
    text_take_char(rest, end);
    return taken;
}

static bool is_shortened(const table_view *view) {
    return view->row_count > MAX_ROWS && !view->keeps_all_rows;
}

static void drop_middle_rows(table_view *view) {
    rf_text rest = bytes_text(&view->lines);
    for (size_t i = 0; i < END_ROWS; i++)
        take_until(&rest, '\n');
    const char *end = rest.data + rest.length, *tail = end - 1;
    for (size_t i = 0; i < END_ROWS; i++)
        tail = memrchr(view->lines.data, '\n', (size_t)(tail - view->lines.data));
    size_t head_size = view->lines.size - rest.length, tail_size = (size_t)(end - tail - 1);
    memmove(view->lines.data + head_size, tail + 1, tail_size);
    view->lines.size = head_size + tail_size;
}

void table_view_take(table_view *view, rf_text lines) {
    if (!view->names.data) {
        rf_text names = take_until(&lines, '\n');
        bytes_append(&view->names, names.data, names.length + 1);
    }
    bytes_append(&view->lines, lines.data, lines.length);
    for (; lines.length > 0; view->row_count++)
        take_until(&lines, '\n');
    if (is_shortened(view))
        drop_middle_rows(view);
}

typedef struct {
    rf_text text;
    size_t width;
    bool is_cut; // an ellipsis, counted in the width, follows the text
} shown_cell;

// A result of one column, such as a plan or a description, is never cut.
static shown_cell show(const table_view *view, rf_text cell) {
    shown_cell shown = {.text = {cell.data, 0}};
    while (cell.length > 0 && !shown.is_cut) {
        utf8proc_int32_t code;
        utf8proc_ssize_t size =
            utf8proc_iterate((const uint8_t *)cell.data, (utf8proc_ssize_t)cell.length, &code);
        shown.text.length += text_advance(&cell, (size_t)MAX(size, 1)).length;
        shown.width += (size_t)utf8proc_charwidth(code);
        shown.is_cut = view->column_count > 1 && cell.length > 0 && shown.width >= MAX_CELL_WIDTH;
    }
    shown.width += shown.is_cut;
    return shown;
}

static void measure(table_view *view, rf_text lines) {
    while (lines.length > 0) {
        rf_text line = take_until(&lines, '\n');
        for (size_t i = 0; i < view->column_count; i++) {
            size_t width = show(view, take_until(&line, '\t')).width;
            view->widths[i] = MAX(view->widths[i], width);
        }
    }
}

static void repeat(rf_bytes *out, char c, size_t count) {
    memset(bytes_extend(out, count), c, count);
}

static void draw_line(const table_view *view, rf_text line, rf_bytes *out) {
    size_t blanks = 0; // written only when something follows them
    for (size_t i = 0; i < view->column_count; i++) {
        shown_cell cell = show(view, take_until(&line, '\t'));
        size_t padding = view->widths[i] - cell.width;
        bool to_right = type_is_number(view->columns[i].type);
        repeat(out, ' ', blanks + (to_right ? padding : 0));
        bytes_append(out, cell.text.data, cell.text.length);
        bytes_append_string(out, cell.is_cut ? "…" : "");
        blanks = COLUMN_GAP + (to_right ? 0 : padding);
    }
    bytes_append_char(out, '\n');
}

static void draw_header(table_view *view, rf_bytes *out) {
    draw_line(view, (rf_text){view->names.data, view->names.size - 1}, out);
    for (size_t i = 0; i < view->column_count; i++) {
        repeat(out, ' ', i > 0 ? COLUMN_GAP : 0);
        repeat(out, '-', view->widths[i]);
    }
    bytes_append_char(out, '\n');
}

void table_view_draw(table_view *view, rf_bytes *out) {
    rf_text lines = bytes_text(&view->lines);
    measure(view, lines);
    if (!view->has_drawn && !view->omits_header) {
        measure(view, bytes_text(&view->names));
        draw_header(view, out);
    }
    for (size_t row = 0; lines.length > 0; row++) {
        if (row == END_ROWS && is_shortened(view))
            bytes_append_string(out, "…\n");
        draw_line(view, take_until(&lines, '\n'), out);
    }
    if (is_shortened(view))
        bytes_printf(out, "(%" PRIu64 " rows, %d shown; --format csv gives all)\n", view->row_count,
                     2 * END_ROWS);
    view->has_drawn = true;
    view->lines.size = view->row_count = 0;
}

void table_view_keep_all_rows(table_view *view) { view->keeps_all_rows = true; }

table_view *table_view_new(const rf_column *columns, size_t count, bool omits_header) {
    table_view *view = NEW(table_view);
    *view = (table_view){columns, count, omits_header, .widths = NEW_ARRAY(size_t, count)};
    return view;
}

void table_view_free(table_view *view) {
    if (!view)
        return;
    memory_free(view->widths);
    bytes_release(&view->names);
    bytes_release(&view->lines);
    memory_free(view);
}
