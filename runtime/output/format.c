// A few rows at a time, one loop for each column makes its cells, and one more joins them in lines.
#include "runtime/output/format.h"

#include "runtime/output/word_lines.h"
#include "udaf/base/cpu.h"
#include "udaf/base/memory.h"
#include "udaf/text/print.h"
#include "udaf/text/print_column.h"

#include <ctype.h>
#include <math.h>

// The cells of so many rows stay in the fastest caches.
enum { TILE_CELLS = 1024, MAX_TILE_ROWS = MOST_PRINTED_VALUES };

// A cell for each row of the tile, and the character that follows each.
typedef struct {
    const rf_text *cells;
    char after;
} line_part;

struct line_format {
    output_settings settings;
    const rf_column *columns;
    size_t column_count, tile_rows;
    text_rules rules;
    rf_text null_text;
    bool numbers_need_escape; // the delimiter could be part of one
    // In JSON a part with the name stands before each column's, and an empty one ends the line.
    line_part *parts;
    size_t part_count, label_size;
    uint64_t *words; // for a word_tile; NULL if the CPU or the format rules those out
    rf_arena arena, scratch;
    rf_bytes printed;
};

static bool is_json(const line_format *self) { return self->settings.format == FORMAT_JSONL; }

// ---- Cells ----

// Like the two below, it returns the size of all cells.
static size_t print_cells(line_format *self, rf_vector column, size_t count, rf_text *cells) {
    if (column.nulls) {
        uint32_t *rows = arena_allocate(&self->scratch, count * sizeof *rows);
        size_t present = 0;
        for (size_t row = 0; row < count; row++) {
            cells[row] = self->null_text;
            rows[present] = (uint32_t)row;
            present += !column.nulls[row];
        }
        column.nulls = NULL;
        column = vector_gather(&self->scratch, &column, rows, present);
        rf_text printed[MAX_TILE_ROWS];
        print_column(column.type, column.values, present, &self->scratch, printed);
        for (size_t i = 0; i < present; i++)
            cells[rows[i]] = printed[i];
    } else {
        print_column(column.type, column.values, count, &self->scratch, cells);
    }
    size_t size = 0;
    for (size_t row = 0; row < count; row++)
        size += cells[row].length;
    return size;
}

static size_t text_cells(line_format *self, rf_vector column, size_t count, rf_text *cells) {
    const text_rules rules = self->rules;
    size_t size = 0;
    for (size_t row = 0; row < count; row++) {
        rf_text cell = ((const rf_text *)column.values)[row];
        if (vector_is_null(&column, row))
            cell = self->null_text;
        else if (UNLIKELY(text_may_need_escape(&rules, cell)))
            cell = text_escape(&self->rules, cell, &self->scratch);
        cells[row] = cell;
        size += cell.length;
    }
    return size;
}

static size_t any_cells(line_format *self, rf_vector column, size_t count, rf_text *cells) {
    size_t size = 0;
    for (size_t row = 0; row < count; row++) {
        rf_value value = vector_get(&column, row);
        cells[row] = self->null_text;
        if (!value.is_null) {
            self->printed.size = 0;
            (is_json(self) ? print_json : print_value)(&self->printed, column.type, &value);
            cells[row] = arena_text(&self->scratch, bytes_text(&self->printed));
        }
        if (!value.is_null && !is_json(self))
            cells[row] = type_is_nested(column.type) || type_is_binary(column.type)
                             ? text_escape(&self->rules, cells[row], &self->scratch)
                             : text_quote(&self->rules, cells[row], &self->scratch);
        size += cells[row].length;
    }
    return size;
}

// JSON has no dates and no NaN, so it quotes them.
static bool are_json_numbers(rf_vector column, size_t count) {
    bool are_finite = true;
    for (size_t row = 0; column.type->kind == RF_DOUBLE && row < count; row++)
        are_finite &=
            vector_is_null(&column, row) || isfinite(((const double *)column.values)[row]);
    return are_finite && type_is_number(column.type);
}

static size_t make_cells(line_format *self, rf_vector column, size_t count, rf_text *cells) {
    rf_kind kind = column.type->kind;
    if (type_is_binary(column.type) ||
        (is_json(self) ? !are_json_numbers(column, count)
                       : self->numbers_need_escape && kind != RF_STRING))
        return any_cells(self, column, count, cells);
    switch (kind) {
    case RF_STRING:
        return text_cells(self, column, count, cells);
    case RF_BIGINT:
    case RF_DOUBLE:
    case RF_DECIMAL:
    case RF_DATE:
    case RF_TIMESTAMP:
        return print_cells(self, column, count, cells);
    default:
        return any_cells(self, column, count, cells);
    }
}

// ---- Lines ----

VECTORISED static void join_cells(const line_part *restrict parts, size_t part_count, size_t rows,
                                  char *restrict out) {
    for (size_t row = 0; row < rows; row++) {
        for (const line_part *part = parts; part < parts + part_count; part++) {
            enum { STEP = 32 };
            rf_text cell = part->cells[row];
            size_t done = 0;
            do
                memcpy(out + done, cell.data + done, STEP);
            while ((done += STEP) < cell.length);
            out += cell.length;
            *out++ = part->after;
        }
    }
}

static line_part *part_of_column(const line_format *self, size_t column) {
    return &self->parts[is_json(self) ? 2 * column + 1 : column];
}

static rf_status refuse_cell(const line_format *self, size_t column, rf_error *error) {
    error_set(error, "Hive's text format cannot hold the value '%.*s' of column %s",
              (int)MIN(self->rules.refused.length, 200), self->rules.refused.data,
              self->columns[column].name);
    return error_hint(error,
                      "it has no quoting, so no value may hold the delimiter or a line "
                      "break, or be the NULL text; choose another delimiter or use replace()");
}

static rf_vector column_from(const line_format *self, const rf_batch *batch, size_t index,
                             size_t first) {
    rf_vector column = vector_from(&batch->columns[index], first);
    column.type = self->columns[index].type;
    return column;
}

// Some cell from row `first` on was refused. This finds the earliest.
static rf_status refuse_row(line_format *self, const rf_batch *batch, size_t first,
                            rf_error *error) {
    self->rules.refused = (rf_text){0};
    for (size_t row = first;; row++) {
        for (size_t i = 0; i < self->column_count; i++) {
            make_cells(self, column_from(self, batch, i, row), 1, &(rf_text){0});
            if (self->rules.refused.data) {
                refuse_cell(self, i, error);
                return error_at_row(error, row);
            }
        }
    }
}

static rf_status format_by_cells(line_format *self, const rf_batch *batch, size_t first,
                                 size_t rows, rf_bytes *out, rf_error *error) {
    size_t size = rows * (self->part_count + self->label_size);
    for (size_t i = 0; i < self->column_count; i++) {
        rf_text *cells = arena_allocate(&self->scratch, rows * sizeof *cells);
        size += make_cells(self, column_from(self, batch, i, first), rows, cells);
        part_of_column(self, i)->cells = cells;
        if (self->rules.refused.data)
            return refuse_row(self, batch, first, error);
    }
    join_cells(self->parts, self->part_count, rows, bytes_reserve(out, size + READ_PADDING));
    out->size += size;
    return RF_OK;
}

static bool format_by_words(line_format *self, const rf_batch *batch, size_t first, size_t rows,
                            rf_bytes *out) {
#ifdef __x86_64__
    word_tile tile = {self->words, self->tile_rows, rows, 0};
    for (size_t i = 0; i < self->column_count; i++) {
        rf_vector column = column_from(self, batch, i, first);
        if (words_add_values(&tile, &column, &self->rules, self->parts[i].after))
            continue;
        rf_text cells[MAX_TILE_ROWS];
        make_cells(self, column, rows, cells);
        if (self->rules.refused.data || !words_add_cells(&tile, cells, self->parts[i].after))
            return false;
    }
    words_write(&tile, out);
    return true;
#else
    (void)self, (void)batch, (void)first, (void)rows, (void)out;
    return false;
#endif
}

rf_status line_format_batch(line_format *format, const rf_batch *batch, rf_bytes *out,
                            rf_error *error) {
    // Where one tile has a long cell, the next ones likely do too.
    bool uses_words = format->words != NULL;
    for (size_t first = 0; first < batch->count; first += format->tile_rows) {
        size_t rows = MIN(batch->count - first, format->tile_rows);
        arena_reset(&format->scratch);
        uses_words = uses_words && format_by_words(format, batch, first, rows, out);
        format->rules.refused = (rf_text){0};
        if (!uses_words)
            RF_TRY(format_by_cells(format, batch, first, rows, out, error));
    }
    return RF_OK;
}

void line_format_header(line_format *format, rf_bytes *out) {
    output_format kind = format->settings.format;
    if (kind == FORMAT_EXCEL)
        bytes_append_string(out, "\xEF\xBB\xBF");
    if (is_json(format) || kind == FORMAT_HIVE_TEXT ||
        (format->settings.omits_header && kind != FORMAT_TABLE))
        return;
    for (size_t i = 0; i < format->column_count; i++) {
        rf_text name = arena_text(&format->scratch, text_of(format->columns[i].name));
        name = text_escape(&format->rules, name, &format->scratch);
        bytes_append(out, name.data, name.length);
        bytes_append_char(out, format->parts[i].after);
    }
}

static line_part constant_part(line_format *self, rf_text text, char after) {
    rf_value label = {.text = arena_text(&self->arena, text)};
    self->label_size += text.length;
    return (line_part){
        vector_repeat(&self->arena, type_of(RF_STRING), &label, self->tile_rows).values, after};
}

static void lay_out_json(line_format *self) {
    for (size_t i = 0; i < self->column_count; i++) {
        self->printed.size = 0;
        bytes_append_string(&self->printed, i == 0 ? "{" : "");
        rf_value name = {.text = arena_text(&self->arena, text_of(self->columns[i].name))};
        print_json(&self->printed, type_of(RF_STRING), &name);
        self->parts[2 * i] = constant_part(self, bytes_text(&self->printed), ':');
        self->parts[2 * i + 1].after = i + 1 < self->column_count ? ',' : '}';
    }
    self->parts[self->part_count - 1] = constant_part(self, text_of(""), '\n');
}

static uint64_t *allocate_words(line_format *self) {
    size_t count = (self->column_count * MAX_CELL_WORDS + WORD_LANES) * self->tile_rows;
    char *block = arena_allocate(&self->arena, count * sizeof(uint64_t) + CACHE_LINE);
    return (uint64_t *)(block + -(uintptr_t)block % CACHE_LINE);
}

line_format *line_format_new(const output_settings *settings, const rf_column *columns,
                             size_t count) {
    line_format *self = NEW(line_format);
    self->settings = *settings;
    self->columns = columns;
    self->column_count = count;
    self->tile_rows = MIN(round_up(TILE_CELLS / MAX(count, 1) + 1, WORD_LANES), MAX_TILE_ROWS);
    self->rules = text_rules_of(settings, &self->arena);
    self->null_text =
        is_json(self) ? arena_text(&self->arena, text_of("null")) : self->rules.null_text;
    char delimiter = self->rules.delimiter;
    self->numbers_need_escape = isalnum(delimiter) || strchr("+-.: ", delimiter);
    self->part_count = is_json(self) ? 2 * count + 1 : count;
    self->parts = ARENA_ARRAY(&self->arena, line_part, self->part_count);
    for (size_t i = 0; i < self->part_count; i++)
        self->parts[i].after = i + 1 < self->part_count ? delimiter : '\n';
    if (is_json(self))
        lay_out_json(self);
    else if (simd_current() == SIMD_AVX512 && !self->numbers_need_escape)
        self->words = allocate_words(self);
    return self;
}

void line_format_free(line_format *format) {
    arena_release(&format->arena);
    arena_release(&format->scratch);
    bytes_release(&format->printed);
    memory_free(format);
}
