// Random CSV for the scanner's properties.
#include "tests/unit/scan/properties.h"

#include "tests/unit/scan/reference.h"
#include "udaf/base/random.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define PICK(seed, ...)                                                                            \
    ((const char *[]){__VA_ARGS__})[random_below(seed, COUNT_OF(((const char *[]){__VA_ARGS__})))]

// Each habit is the odds against it: 0 for never, 1 for always.
typedef struct {
    uint64_t seed;
    rf_bytes text;
    csv_layout layout;
    uint64_t quoting, padding, damage, odd_rows, other_line_ends;
    const char *line_end;
} writer;

static bool happens(writer *out, uint64_t odds) {
    return odds && random_below(&out->seed, odds) == 0;
}

static void write_digits(rf_bytes *text, uint64_t *seed, uint64_t most) {
    for (uint64_t count = 1 + random_below(seed, most); count > 0; count--)
        bytes_append_char(text, (char)('0' + random_below(seed, 10)));
}

static void write_number(rf_bytes *text, uint64_t *seed, char mark, uint64_t longest) {
    bytes_append_string(text, PICK(seed, "", "", "", "-", "-", "+"));
    write_digits(text, seed, 1 + random_below(seed, longest));
    if (mark && random_below(seed, 4)) {
        bytes_append_char(text, mark);
        write_digits(text, seed, 1 + random_below(seed, longest));
    }
}

static void write_time(writer *out, const csv_column *column) {
    uint64_t *seed = &out->seed;
    const char *mark = PICK(seed, "-", "-", "/", ".");
    int year = (int)random_below(seed, 100) * (happens(out, 4) ? 100 : 101);
    int month = 1 + (int)random_below(seed, 12), day = 1 + (int)random_below(seed, 31);
    if (column->order == DATE_ORDER_NONE)
        bytes_printf(&out->text, "%04d%s%02d%s%02d", year, mark, month, mark, day);
    else
        bytes_printf(&out->text, "%02d%s%02d%s%04d",
                     column->order == DATE_ORDER_DAY_FIRST ? day : month, mark,
                     column->order == DATE_ORDER_DAY_FIRST ? month : day, mark, year);
    if (column->type->kind == RF_DATE || happens(out, 8))
        return;
    bytes_append_string(&out->text, PICK(seed, "T", " "));
    for (int part = 0; part < 3; part++)
        bytes_printf(&out->text, part ? ":%02d" : "%02d", (int)random_below(seed, part ? 61 : 25));
    if (happens(out, 2)) {
        bytes_append_char(&out->text, '.');
        write_digits(&out->text, seed, 10);
    }
    bytes_append_string(&out->text, PICK(seed, "", "", "Z", "+02:00", "-11:30", "-05", "+19:00"));
}

static void write_text(writer *out, bool quoted) {
    uint64_t *seed = &out->seed;
    for (uint64_t count = random_below(seed, happens(out, 20) ? 60 : 6); count > 0; count--) {
        if (quoted && happens(out, 4))
            bytes_append_string(&out->text, PICK(seed, ",", ";", "\n", "\r\n", "\"\"", "''", " "));
        else if (happens(out, out->damage))
            bytes_append_string(&out->text, PICK(seed, "é", "广", "😀", "3\" nail", "\\\"", "\\\\"));
        else
            bytes_append_string(&out->text, PICK(seed, "a", "bc", "7", "Widget"));
    }
}

static void write_value(writer *out, const csv_column *column, bool quoted) {
    uint64_t *seed = &out->seed;
    rf_kind kind = column->type->kind;
    char mark = out->layout.spelling.decimal_mark ? ',' : '.';
    if (kind == RF_NULL || happens(out, 12))
        bytes_append_string(&out->text,
                            PICK(seed, "", "", "NA", "N/A", "NULL", "\\N", "-1", "-1.0", "none"));
    else if (kind == RF_DATE || kind == RF_TIMESTAMP)
        write_time(out, column);
    else if (kind == RF_BOOLEAN)
        bytes_append_string(&out->text, PICK(seed, "true", "false", "TRUE", "False", "t"));
    else if (kind == RF_STRING && !column->type->orders_as_number)
        write_text(out, quoted);
    else
        write_number(&out->text, seed, kind == RF_BIGINT ? 0 : mark, 21);
    if (kind == RF_DOUBLE && happens(out, 4)) {
        bytes_append_string(&out->text, PICK(seed, "e", "E-", "e+", "D+", "d"));
        write_digits(&out->text, seed, 3);
    }
}

static void write_field(writer *out, size_t field) {
    csv_column column = {.type = type_of(RF_STRING)};
    for (size_t c = 0; c < out->layout.column_count; c++)
        if (out->layout.columns[c].field == field)
            column = out->layout.columns[c];
    size_t begin = out->text.size;
    bool quoted = out->layout.dialect.quote && happens(out, out->quoting);
    if (happens(out, out->padding))
        bytes_printf(&out->text, "%*s", happens(out, 30) ? 70 : 2, "");
    bytes_append(&out->text, &out->layout.dialect.quote, quoted);
    write_value(out, &column, quoted);
    bytes_append(&out->text, &out->layout.dialect.quote, quoted);
    bytes_append(&out->text, " ", happens(out, out->padding));
    if (out->text.size > begin && happens(out, out->damage)) {
        static const char harmful[] = "\"\"'\\#,. \t\r\n-+e0:/\x80\xc0\xe0\xed\xf4\xff";
        size_t at = begin + random_below(&out->seed, out->text.size - begin);
        out->text.data[at] = harmful[random_below(&out->seed, sizeof harmful)];
    }
}

static void write_row(writer *out) {
    size_t width = out->layout.width, filled = width;
    char delimiter = out->layout.dialect.delimiter;
    if (happens(out, out->odd_rows * 4)) {
        bytes_printf(&out->text, "%s%s", RANDOM_HEADER, out->line_end);
        return;
    }
    if (happens(out, out->odd_rows)) {
        bytes_append_string(&out->text, PICK(&out->seed, "", "", "", "   ", "# a,\"b ", "@"));
        width = random_below(&out->seed, width + 3);
        filled = random_below(&out->seed, width + 1);
    }
    for (size_t field = 0; field < width; field++) {
        if (field > 0)
            bytes_append_char(&out->text, delimiter ? delimiter : *PICK(&out->seed, " ", "\t"));
        if (field < filled)
            write_field(out, field);
    }
    bytes_append_string(&out->text, happens(out, out->other_line_ends)
                                        ? PICK(&out->seed, "\n", "\r", "\r\n", "\r\r\n")
                                        : out->line_end);
}

static const char *check_file(uint64_t seed, size_t size, bool at_every_cut) {
    static const uint64_t odds[] = {0, 0, 0, 1, 3, 20, 2000};
    rf_arena arena = {0};
    writer out = {.seed = seed};
    out.layout = random_layout(&arena, &out.seed);
    uint64_t *habits[] = {&out.quoting, &out.padding, &out.damage, &out.odd_rows,
                          &out.other_line_ends};
    for (size_t i = 0; i < COUNT_OF(habits); i++)
        *habits[i] = odds[random_below(&out.seed, COUNT_OF(odds))];
    out.line_end = PICK(&out.seed, "\n", "\n", "\r\n", "\r");
    while (out.text.size < size)
        write_row(&out);
    out.text.size -= random_below(&out.seed, 2);

    size_t cut = random_below(&out.seed, size);
    const char *problem =
        differs_from_reference(&out.layout, bytes_text(&out.text), at_every_cut ? 0 : cut,
                               at_every_cut ? out.text.size : cut);
    bytes_release(&out.text);
    arena_release(&arena);
    return problem;
}

const char *check_every_cut(uint64_t seed) { return check_file(seed, 300, true); }

const char *check_long_file(uint64_t seed) { return check_file(seed, 70 * KIB, false); }

static void write_double(rf_bytes *text, uint64_t *seed, uint64_t style) {
    uint64_t bits = random_next(seed);
    double any, moderate = ldexp((double)(bits >> 11), (int)random_below(seed, 60) - 80);
    memcpy(&any, &bits, sizeof any);
    switch (style) {
    case 0:
        write_number(text, seed, '.', 4);
        break;
    case 1:
        write_number(text, seed, '.', 22);
        break;
    case 2:
        bytes_printf(text, "%.17g", moderate);
        break;
    case 3:
        bytes_printf(text, "%.*e", (int)random_below(seed, 20), isfinite(any) ? any : 0.0);
        break;
    case 4: // at or next to half way between two doubles
        bytes_printf(text, "%llu",
                     ((unsigned long long)(bits >> 10 | 1) << bits % 10) + bits % 3 - 1);
        break;
    default:
        bytes_printf(text, "%.18Le", ((long double)moderate + nextafter(moderate, INFINITY)) / 2);
    }
}

const char *check_doubles(uint64_t seed) {
    enum { STYLES = 6, ROWS = 4000 };
    uint64_t style = seed % (STYLES + 1);
    rf_bytes text = {0};
    for (int row = 0; row < ROWS; row++) {
        write_double(&text, &seed, style < STYLES ? style : random_below(&seed, STYLES));
        bytes_append_char(&text, '\n');
    }
    char *next = (char *)bytes_string(&text);
    csv_column column = {.type = type_of(RF_DOUBLE), .declared = true};
    csv_layout layout = {
        {',', '"', .trim = true}, .width = 1, .columns = &column, .column_count = 1};
    csv_scanner *scanner = scanner_new();
    scanner_feed(scanner, &layout, bytes_text(&text), SIZE_MAX, true);

    size_t matches = 0;
    rf_batch batch;
    for (scan_fault fault; scanner_next(scanner, &batch, &fault) == SCAN_ROWS;) {
        for (size_t row = 0; row < batch.count; row++)
            matches += same_bits(column.type, vector_get(batch.columns, row),
                                 (rf_value){.real = strtod(next, &next)});
    }
    scanner_free(scanner);
    bytes_release(&text);
    return matches == ROWS ? NULL : "a double differs from strtod's";
}
