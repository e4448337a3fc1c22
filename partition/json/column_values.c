// Plain strings are taken as they stand, and the CSV scanner's vector code reads the common
// spellings of other single values. What these leave goes to json_read.
#include "partition/json/column_values.h"

enum { FEWEST_FOR_VECTORS = 8 };

static size_t take_plain_strings(const json_window *window, const uint32_t *values, size_t count,
                                 rf_vector out, uint16_t *unsure) {
    const char *text = window->tokens.text;
    const uint32_t *tokens = window->tokens.next;
    bool has_escapes = window->has_escapes;
    rf_text *strings = out.values;
    size_t unsure_count = 0;
    for (size_t row = 0; row < count; row++) {
        const char *begin = text + tokens[values[row]], *end = text + tokens[values[row] + 1];
        bool is_null = (values[row] == 0) | (*begin == 'n');
        bool is_plain = (values[row] != 0) & (*begin == '"') & (end[-1] == '"');
        if (has_escapes)
            is_plain = is_plain && !memchr(begin, '\\', (size_t)(end - begin));
        out.nulls[row] = is_null;
        strings[row] = (rf_text){begin + 1, ((size_t)(end - begin) - 2) * is_plain};
        unsure[unsure_count] = (uint16_t)row;
        unsure_count += !(is_null | is_plain);
    }
    return unsure_count;
}

// Each value's start and the offset past the byte after it, as the fields of a CSV row have them.
// A string keeps its quotes, which no kernel reads, unless it may be a time.
ALWAYS_INLINE void list_fields(const json_window *window, const uint32_t *values, size_t count,
                               bool holds_times, uint16_t *starts) {
    const char *text = window->tokens.text;
    const uint32_t *tokens = window->tokens.next;
    for (size_t row = 0; row < count; row++) {
        uint32_t begin = tokens[values[row]], end = tokens[values[row] + 1];
        uint32_t has_value = (values[row] != 0) & (text[begin] != 'n');
        uint32_t is_time = holds_times & has_value & (text[begin] == '"') & (text[end - 1] == '"') &
                           json_may_be_time((rf_text){text + begin + 1, end - begin - 2});
        starts[2 * row] = (uint16_t)(begin + is_time);
        starts[2 * row + 1] = (uint16_t)(begin + ((end - begin - is_time) & -has_value) + 1);
    }
}

static size_t decode_as_fields(json_column *column, const json_window *window,
                               const uint32_t *values, size_t count, rf_vector out,
                               uint16_t *unsure) {
    static const csv_layout layout = {.dialect.delimiter = ','};
    uint16_t starts[2 * (BATCH_ROWS + KERNEL_SLACK)];
    field_span spans[BATCH_ROWS + KERNEL_SLACK];
    if (type_is_time(column->type))
        list_fields(window, values, count, true, starts);
    else
        list_fields(window, values, count, false, starts);
    column_run run = {.layout = &layout,
                      .column = &(csv_column){.type = column->type},
                      .text = window->tokens.text,
                      .index = &(piece_index){0},
                      .starts = starts,
                      .stride = 2,
                      .count = count,
                      .habits = column->habits,
                      .values = out.values,
                      .nulls = out.nulls,
                      .spans = spans,
                      .unsure = unsure};
    size_t unsure_count = scan_kernels_current()->decode_column(&run);
    column->habits.suffixed |= unsure_count > count / 32;
    return unsure_count;
}

static size_t list_all(const uint32_t *values, size_t count, rf_vector out, uint16_t *unsure) {
    size_t unsure_count = 0;
    memset(out.values, 0, count * type_width(out.type));
    for (size_t row = 0; row < count; row++) {
        out.nulls[row] = values[row] == 0;
        unsure[unsure_count] = (uint16_t)row;
        unsure_count += values[row] != 0;
    }
    return unsure_count;
}

size_t json_column_decode(json_column *column, const json_window *window, const uint32_t *values,
                          size_t count, size_t size_goal, rf_vector out) {
    const rf_type *type = column->type;
    json_reader *reader = &column->reader;
    bool has_kernel = type->kind == RF_BOOLEAN || type_is_number(type) ||
                      (type->kind == RF_DATE && !reader->date_format) ||
                      (type->kind == RF_TIMESTAMP && !reader->timestamp_format);
    uint16_t unsure[BATCH_ROWS + KERNEL_SLACK];
    size_t unsure_count =
        json_is_plain_text(type) ? take_plain_strings(window, values, count, out, unsure)
        : has_kernel && count >= FEWEST_FOR_VECTORS && *window->tokens.end <= LONGEST_PIECE
            ? decode_as_fields(column, window, values, count, out, unsure)
            : list_all(values, count, out, unsure);
    column->outcome = JSON_FITS;
    for (const uint16_t *row = unsure; row < unsure + unsure_count; row++) {
        if (*row > 0 && arena_used(reader->arena) > size_goal)
            return *row;
        json_cursor at = window->tokens;
        rf_value value;
        at.next += values[*row];
        column->outcome = json_read(reader, &at, type, &value);
        if (column->outcome != JSON_FITS)
            return *row;
        rf_put(&out, *row, &value);
    }
    return count;
}
