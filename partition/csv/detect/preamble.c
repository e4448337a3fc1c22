// Tells titles, the header and data apart.
#include "partition/csv/detect/preamble.h"

#include "partition/csv/detect/lookalikes.h"
#include "udaf/text/ascii.h"

#include <strings.h>

static void skip_lines(rf_text *rest, uint64_t count) {
    for (; count > 0 && rest->length > 0; count--) {
        text_take_while(rest, is_line_content);
        text_take_char(rest, '\r');
        text_take_char(rest, '\n');
    }
}

// Excel's first line `sep=;`, which may be in quotes. Returns the delimiter or 0.
static char take_sep_line(rf_text *rest) {
    rf_text after = *rest;
    rf_text line = text_take_while(&after, is_line_content);
    if (line.length > 2 && line.data[line.length - 1] == '"' && text_take_char(&line, '"'))
        line.length--;
    if (line.length < 5 || strncasecmp(line.data, "sep=", 4) != 0)
        return 0;
    char mark = line.data[4];
    text_advance(&line, 4);
    while (text_take_char(&line, mark)) {
    }
    if (line.length > 0 || ascii_is_letter(mark) || ascii_is_digit(mark) || mark == '"')
        return 0;
    skip_lines(rest, 1);
    return mark;
}

// The look that all of a column's values below the row share, or else LOOK_TEXT.
static field_look look_below(const file_start *start, const row_list *rows, size_t row,
                             size_t column) {
    field_look shared = LOOK_MISSING;
    for (size_t i = row + 1; i < rows->count && shared != LOOK_TEXT; i++) {
        if (column >= rows->items[i].field_count)
            continue;
        field_look look = look_of(&start->settings->spelling, rows->items[i].fields[column]);
        if (look != LOOK_MISSING)
            shared = shared == LOOK_MISSING || shared == look ? look : LOOK_TEXT;
    }
    return shared == LOOK_MISSING ? LOOK_TEXT : shared;
}

// An empty first cell proves nothing: it is how pandas and R head their row numbers.
static bool fits_rows_below(const file_start *start, const row_list *rows, size_t row) {
    const text_row *first = &rows->items[row];
    bool has_proof = false;
    for (size_t i = 0; i < first->field_count; i++) {
        field_look below = look_below(start, rows, row, i);
        if (below == LOOK_TEXT)
            continue;
        field_look look = look_of(&start->settings->spelling, first->fields[i]);
        if (look != below && look != LOOK_MISSING)
            return false;
        has_proof |= i > 0 || first->fields[i].text.length > 0;
    }
    return has_proof;
}

// Whether the row has words above every column of numbers or dates, and there is such a column.
static bool heads_numbers(const file_start *start, const row_list *rows, size_t row) {
    const text_row *head = &rows->items[row];
    bool has_proof = false;
    for (size_t i = 0; i < head->field_count; i++) {
        field_look look = look_of(&start->settings->spelling, head->fields[i]);
        if (look == LOOK_MISSING || look_below(start, rows, row, i) == LOOK_TEXT)
            continue;
        if (look != LOOK_TEXT)
            return false;
        has_proof = true;
    }
    return has_proof;
}

static bool fits_schema(const file_start *start, const text_row *row) {
    const table_settings *settings = start->settings;
    bool has_proof = false;
    for (size_t i = 0; i < MIN(settings->schema_count, row->field_count); i++) {
        csv_column column = {.type = settings->schema[i].type, .declared = true};
        rf_value value;
        if (column.type->kind == RF_STRING)
            continue;
        if (!csv_decode_field(&settings->spelling, &column, row->fields[i], &value) &&
            look_of(&settings->spelling, row->fields[i]) == LOOK_TEXT)
            return false;
        has_proof = true;
    }
    return has_proof;
}

static bool is_header(const file_start *start, const row_list *rows, size_t row) {
    return row_known_names(start, &rows->items[row]) ||
           !(fits_rows_below(start, rows, row) || fits_schema(start, &rows->items[row]));
}

static bool has_number_or_date(const file_start *start, const text_row *row) {
    for (size_t i = 0; i < row->used_count; i++) {
        field_look look = look_of(&start->settings->spelling, row->fields[i]);
        if (look == LOOK_NUMBER || look == LOOK_DATE)
            return true;
    }
    return false;
}

// Without the empty fields that end every row.
static size_t filled_width(const row_list *rows, size_t field_count) {
    size_t width = 0;
    for (size_t i = 0; i < rows->count; i++)
        if (rows->items[i].field_count == field_count)
            width = MAX(width, rows->items[i].used_count);
    return width;
}

static bool may_be_title(const text_row *row, size_t width) {
    bool lacks_first_name_only = row->value_count > 1 && row->value_count == width - 1 &&
                                 row->used_count == width && row->fields[0].text.length == 0;
    return row->value_count < width && !lacks_first_name_only;
}

static size_t count_narrow_titles(const file_start *start, const row_list *rows) {
    size_t width = filled_width(rows, rows_usual_width(rows)), count = 0;
    while (count < rows->count && may_be_title(&rows->items[count], width))
        count++;
    size_t below_remarks = count;
    while (below_remarks < rows->count &&
           text_has_prefix(rows->items[below_remarks].fields->text, text_of("#")))
        below_remarks++;
    if (below_remarks < rows->count && row_known_names(start, &rows->items[below_remarks]) &&
        !row_known_names(start, &rows->items[count]))
        count = below_remarks;
    if (count == 0 || count == rows->count)
        return 0;
    if (row_known_names(start, &rows->items[count]))
        return count <= MOST_TITLES ? count : 0;
    // A header with a name left out has few values too.
    for (size_t i = 0; i < MIN(count, MOST_TITLES + 1); i++)
        if (row_known_names(start, &rows->items[i]))
            return i;
    bool heads_rows = count + 1 < rows->count && is_header(start, rows, count);
    if (!heads_rows || count > MOST_TITLES)
        return 0;
    // Among words alone, `id,,city` is more likely a header than the row below it is.
    const text_row *last = &rows->items[count - 1];
    bool is_header_with_gap = last->used_count == width && 2 * last->value_count > width &&
                              !has_number_or_date(start, last) &&
                              !heads_numbers(start, rows, count);
    return count - is_header_with_gap;
}

// Whether a blank line follows a first row of one field, and none follows the second.
static bool starts_apart(const row_list *rows) {
    const text_row *row = rows->items;
    return rows->count > 2 && row[0].field_count == 1 && row[0].end < row[1].start &&
           row[1].end == row[2].start;
}

// A title may be as wide as the table, as above a single column or in a header of two rows. Then
// the header stands above numbers, and is known by the query's names or the blank line above it.
static size_t count_titles(const file_start *start, const row_list *rows) {
    size_t count = count_narrow_titles(start, rows);
    size_t known = row_known_names(start, &rows->items[count]);
    size_t end = MIN(rows->count, known ? count + 2 : MOST_TITLES + 1);
    for (size_t row = count + 1; row < end; row++) {
        bool stands_apart = known == 0 && row == 1 && starts_apart(rows);
        if ((stands_apart || row_known_names(start, &rows->items[row]) > known) &&
            heads_numbers(start, rows, row))
            return row;
    }
    return count;
}

// The line of dashes that psql, sqlcmd and Markdown put under a header.
static bool is_rule(const text_row *row) {
    bool has_dashes = false;
    for (size_t i = 0; i < row->used_count; i++) {
        rf_text text = row->fields[i].text;
        for (size_t j = 0; j < text.length; j++)
            if (row->fields[i].quoted || !text.data[j] || !strchr("-+: ", text.data[j]))
                return false;
        has_dashes |= memmem(text.data, text.length, "---", 3) != NULL;
    }
    return has_dashes && (row->field_count == 1 || row->value_count > 1);
}

const csv_field *names_in_comment(const file_start *start, const csv_dialect *dialect,
                                  const row_list *rows) {
    rf_text comment = rows->last_comment;
    if (dialect->delimiter || comment.length == 0)
        return NULL;
    while (text_take_char(&comment, ' ') || text_take_char(&comment, '\t') ||
           text_take_char(&comment, dialect->comments[0])) {
    }
    row_list names = rows_read(start->arena, dialect, comment, true, 1);
    bool fits = names.count && names.items[0].field_count == rows->items[0].field_count;
    return fits ? names.items[0].fields : NULL;
}

// Different words above two columns of numbers, as `s,m/s` is and `none,none` is not.
static bool holds_units(const file_start *start, const row_list *rows, size_t row) {
    if (row + 2 >= rows->count || !heads_numbers(start, rows, row))
        return false;
    const csv_field *fields = rows->items[row].fields, *first = NULL;
    for (size_t i = 0; i < rows->items[row].field_count; i++) {
        if (look_of(&start->settings->spelling, fields[i]) != LOOK_TEXT ||
            look_below(start, rows, row, i) != LOOK_NUMBER)
            continue;
        if (first && !text_equal(first->text, fields[i].text))
            return true;
        first = &fields[i];
    }
    return false;
}

// What the row under the header is, if it belongs to the header; or else NULL.
static const char *subheader_of(const file_start *start, const row_list *rows, size_t header) {
    if (header + 1 == rows->count || rows->items[header].field_count == 1 ||
        start->settings->schema_count > 0 || start->settings->header != HEADER_DETECTED)
        return NULL;
    if (is_rule(&rows->items[header + 1]))
        return "line of dashes";
    return holds_units(start, rows, header + 1) ? "row of units" : NULL;
}

static bool may_be_second_header(const file_start *start, const row_list *rows, size_t header,
                                 size_t row) {
    if (row + 1 >= rows->count)
        return false;
    if (row_known_names(start, &rows->items[row]) && !row_known_names(start, &rows->items[header]))
        return true;
    return row + 2 < rows->count && heads_numbers(start, rows, row);
}

static void find_header(const file_start *start, const row_list *rows, file_preamble *preamble) {
    header_choice choice = start->settings->header;
    bool may_have_titles = choice != HEADER_ABSENT && !start->settings->has_skip;
    size_t titles = may_have_titles ? count_titles(start, rows) : 0;
    const text_row *first = &rows->items[titles];
    preamble->width = first->field_count;
    preamble->data_rows = rows->count;
    if (choice == HEADER_ABSENT)
        return;

    bool heads = is_header(start, rows, titles);
    preamble->looks_like_data = !heads || (rows->count == 1 && has_number_or_date(start, first) &&
                                           !row_known_names(start, first));
    if (preamble->looks_like_data)
        preamble->names = names_in_comment(start, &preamble->dialect, rows);
    if (preamble->names) {
        preamble->looks_like_data = false;
        preamble->data_offset += first->start;
    } else if (heads || choice == HEADER_PRESENT) {
        preamble->names = first->fields;
        preamble->width = filled_width(rows, first->field_count);
        preamble->title_count = titles;
        preamble->subheader = subheader_of(start, rows, titles);
        size_t below = titles + (preamble->subheader ? 2 : 1);
        preamble->has_second_header = may_be_second_header(start, rows, titles, below);
        preamble->data_rows -= below;
        preamble->data_offset += rows->items[below - 1].end;
    }
}

file_preamble preamble_find(const file_start *whole) {
    const table_settings *settings = whole->settings;
    file_start start = *whole;
    while (text_has_prefix(start.text, text_of("\xEF\xBB\xBF")))
        text_advance(&start.text, 3);
    char delimiter = settings->is_hive_text ? 0 : take_sep_line(&start.text);
    skip_lines(&start.text, settings->skip);
    size_t above = whole->text.length - start.text.length;
    size_t footer = start.is_whole ? footer_start(start.text, settings->skip_footer) : 0;
    start.text.length = footer ? footer : start.text.length;
    if (settings->has_delimiter)
        delimiter = settings->dialect.delimiter;
    else if (!delimiter)
        delimiter = delimiter_detect(&start);

    file_preamble preamble = {.dialect = dialect_with(settings, delimiter), .data_offset = above};
    row_list rows =
        rows_read(start.arena, &preamble.dialect, start.text, start.is_whole, PREAMBLE_ROWS);
    preamble.stopper = rows.stopper;
    preamble.stop_offset = preamble.data_offset + rows.end;
    if (rows.count > 0)
        find_header(&start, &rows, &preamble);
    return preamble;
}
