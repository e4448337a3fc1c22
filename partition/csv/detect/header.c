// Tells titles, the header and data apart.
#include "partition/csv/detect/preamble.h"

#include "partition/files/lines.h"
#include "udaf/text/ascii.h"
#include "udaf/text/parse_number.h"

#include <inttypes.h>

static size_t known_names_in(const table_survey *table, size_t row) {
    return count_known_names(table->start, &table->rows.items[row]);
}

// What `skip` must be to start at the row.
static uint64_t lines_above(const table_survey *table, size_t row) {
    rf_text above = {table->start->text.data, table->rows.items[row].start};
    return table->start->settings->skip + count_line_ends(above, false);
}

bool is_set_apart(const table_survey *table, size_t row) {
    const text_row *rows = table->rows.items;
    return rows[row].follows_blank &&
           (row + 1 == table->rows.count || !rows[row + 1].follows_blank);
}

bool lacks_first_name(const table_survey *table, size_t row) {
    const row_list *rows = &table->rows;
    const text_row *head = &rows->items[row];
    if (row + 1 == rows->count || head->field_count + 1 != table->filled_width)
        return false;
    name_index row_names = {0};
    for (size_t i = row + 1; i < rows->count; i++)
        if (rows->items[i].field_count != table->width ||
            name_add_exact(&row_names, table->start->arena, rows->items[i].fields->text) + row + 1 <
                i)
            return false;
    for (size_t i = 0; i < head->field_count; i++)
        if (look_of(&table->start->settings->spelling, head->fields[i]) != LOOK_TEXT)
            return false;
    // Unquoted, one more field is as likely a decimal comma or a name that was forgotten.
    char delimiter = table->dialect.delimiter;
    return head[1].fields->quoted ||
           (table->typed_count > 0 &&
            (delimiter == '\t' ||
             (!delimiter && table->columns[0] == LOOK_TEXT && head->field_count > 1)));
}

// Whether the row's numbers count up as labels do: 2020,2021 or pandas' 0,1,2.
static bool has_numbered_names(const table_survey *table, const text_row *row, row_fit fit) {
    int64_t first = 0, last = 0, step = 1, number;
    size_t count = 0;
    bool has_like_below = true;
    const text_row *below = &table->rows.items[table->rows.count - 1];
    for (size_t i = 0; i < row->field_count; i++) {
        if (!parse_bigint(row->fields[i].text, &number) || number < 0)
            continue;
        step = count == 1 ? number - last : step;
        if (count > 0 && (step <= 0 || number - last != step))
            return false;
        first = count++ ? first : number;
        last = number;
        has_like_below &= below != row && i < below->field_count &&
                          parse_bigint(below->fields[i].text, &number) &&
                          (first < 1900 || (number >= 1900 && number < 2200));
    }
    bool are_years = first >= 1900 && last < 2200;
    if (count == 0 || count < fit.values)
        return false;
    if (fit.words > 0)
        return are_years || count > 2 || (count == 2 && step == 1);
    if (are_years)
        return count > 1 && !has_like_below;
    return first == 0 && step == 1 && below != row &&
           (row->fields->text.length == 0 ||
            (count > 2 && count == row->field_count && !has_like_below));
}

// ---- Titles ----

// A title has too few fields or too many, or is padded with empty ones.
static bool may_be_title(const table_survey *table, const text_row *row) {
    if (!is_as_wide(table, row))
        return true;
    bool lacks_first_value_only =
        row->value_count + 1 == table->filled_width && !row->fields->text.length;
    return row->value_count < table->filled_width && !lacks_first_value_only &&
           (row->used_count == 1 || fit_of(table, row).empties > 0) &&
           (table->start->settings->header_rows < 2 || row[1].follows_blank);
}

static bool is_header_below_titles(const table_survey *table, size_t index) {
    const text_row *row = &table->rows.items[index];
    if (lacks_first_name(table, index))
        return true;
    if (!is_as_wide(table, row))
        return false;
    row_fit fit = fit_of(table, row);
    if (known_names_in(table, index) > 0 || has_numbered_names(table, row, fit))
        return true;
    // Among blanks, a phrase above `Route 66` may be a value of one column.
    bool needs_blank_line = table->typed_count == 0 ||
                            (!table->dialect.delimiter && 2 * table->typed_count <= table->width);
    return (table->typed_count == 0 || fit.words > 0) && fit.values == 0 &&
           (!needs_blank_line || row->follows_blank || table->start->settings->guesses_header);
}

static size_t count_titles(const table_survey *table, line_question *question) {
    size_t count = 0;
    while (count + 1 < table->rows.count && may_be_title(table, &table->rows.items[count]))
        count++;
    for (size_t row = count + 1; row-- > 0;)
        if (is_header_below_titles(table, row))
            return row;
    if (count > 0 && table->width > 1 && table->typed_count == 0 &&
        is_as_wide(table, &table->rows.items[count]) && known_names_in(table, 0) == 0)
        *question = (line_question){table->rows.items->start, "a title or the header",
                                    arena_printf(table->start->arena,
                                                 "give skip => %" PRIu64
                                                 " to pass over titles, or skip => 0",
                                                 lines_above(table, count))};
    return 0;
}

// ---- Rows that may belong to the header ----

static bool is_bracketed(rf_text text) {
    char last = text.length > 1 ? text.data[text.length - 1] : 0;
    return (last == ']' && *text.data == '[') || (last == ')' && *text.data == '(');
}

// The line of dashes from psql, sqlcmd or Markdown, or units such as [s] above numbers.
static bool is_decoration(const table_survey *table, const text_row *row) {
    bool is_rule = row->field_count == 1 || row->value_count > 1, has_dashes = false,
         are_units = true;
    for (size_t i = 0; i < row->used_count; i++) {
        rf_text text = row->fields[i].text;
        for (size_t j = 0; j < text.length; j++)
            is_rule &= !row->fields[i].quoted && text.data[j] && strchr("-=+: ", text.data[j]);
        has_dashes |=
            memmem(text.data, text.length, "---", 3) || memmem(text.data, text.length, "===", 3);
        are_units &= text.length == 0 || text_equal(text, text_of("-")) || is_bracketed(text);
    }
    if (is_rule && has_dashes)
        return table->width > 1 || table->typed_count > 0;
    row_fit fit = fit_of(table, row);
    return are_units && fit.words > fit.values;
}

// Counts the cells below this one that spell the same, the words and the values.
static row_fit count_below(const table_survey *table, size_t row, size_t column, size_t *repeats) {
    row_fit below = {0};
    const text_row *rows = table->rows.items;
    for (size_t i = row + 1; i < table->rows.count; i++) {
        if (column >= rows[i].used_count)
            continue;
        *repeats += text_equal(rows[i].fields[column].text, rows[row].fields[column].text);
        field_look look = look_of(&table->start->settings->spelling, rows[i].fields[column]);
        below.values += look == table->columns[column];
        below.words += look == LOOK_TEXT && below.values > 0;
    }
    return below;
}

// Whether the row has words where the rows below have hardly any: names, units, or odd values.
static bool may_be_header(const table_survey *table, size_t index) {
    const text_row *row = &table->rows.items[index];
    row_fit fit = fit_of(table, row);
    if (fit.words <= fit.values || !is_as_wide(table, row))
        return false;
    size_t values_below = 0;
    for (size_t i = 0; i < row->used_count; i++) {
        field_look look = look_of(&table->start->settings->spelling, row->fields[i]);
        if (table->columns[i] == LOOK_TEXT || look == table->columns[i] || look == LOOK_MISSING)
            continue;
        size_t repeats = 0;
        row_fit below = count_below(table, index, i, &repeats);
        values_below += repeats == 0 && 8 * below.words <= below.values ? below.values : 0;
    }
    return values_below > 1;
}

static bool is_same_row(const table_survey *table, const text_row *a, const text_row *b) {
    const char *text = table->start->text.data;
    return a->end - a->start == b->end - b->start &&
           memcmp(text + a->start, text + b->start, a->end - a->start) == 0;
}

// The last row below `first` that may be a header too, or `first`. Rows of data may stand between
// the two only if it is set apart.
static size_t find_lower_header(const table_survey *table, size_t first, bool *has_data_between) {
    const text_row *rows = table->rows.items;
    size_t lower = first;
    bool has_seen_data = false;
    for (size_t i = first + 1; i < table->rows.count; i++) {
        if ((has_seen_data && !is_set_apart(table, i)) || is_decoration(table, &rows[i]) ||
            is_same_row(table, &rows[i], &rows[first]))
            continue;
        if (may_be_header(table, i)) {
            lower = i;
            *has_data_between = has_seen_data;
        }
        has_seen_data |= fit_of(table, &rows[i]).words == 0 && is_as_wide(table, &rows[i]);
    }
    return lower;
}

// Lines as wide as the table stand above the header only if a blank line or the names show it.
static size_t pass_wide_titles(const table_survey *table, size_t first) {
    bool has_data_between = false;
    size_t lower = find_lower_header(table, first, &has_data_between), best = first;
    for (size_t row = first + 1; row <= lower; row++)
        if (known_names_in(table, row) > known_names_in(table, best) && may_be_header(table, row))
            best = row;
    row_fit fit = fit_of(table, &table->rows.items[first]);
    const text_row *top = &table->rows.items[first];
    bool may_be_prose =
        table->width == 1 || !table->dialect.delimiter ||
        memmem(table->start->text.data + top->start, top->end - top->start, ", ", 2);
    if (known_names_in(table, best) == 0 && is_set_apart(table, lower) && !has_data_between &&
        fit.words > 0 && (fit.values > 0 || may_be_prose || lower > first + 1))
        return lower;
    return best;
}

// Two different words above numbers, for header_rows => 'guess'.
static bool holds_bare_units(const table_survey *table, const text_row *row) {
    const csv_field *first = NULL;
    for (size_t i = 0; i < MIN(row->used_count, table->width); i++) {
        if (table->columns[i] != LOOK_NUMBER || !row->fields[i].text.length)
            continue;
        if (first && !text_equal(first->text, row->fields[i].text))
            return fit_of(table, row).values == 0 && fit_of(table, row).words > 1;
        first = &row->fields[i];
    }
    return false;
}

// The first row of data.
static size_t pass_header(const table_survey *table, size_t header, line_question *question) {
    const table_settings *settings = table->start->settings;
    const text_row *rows = table->rows.items;
    size_t count = table->rows.count, below = MIN(header + MAX(settings->header_rows, 1), count);
    if (settings->header_rows || settings->schema_count)
        return below;
    while (below < count && is_decoration(table, &rows[below]))
        below++;
    if (settings->guesses_header)
        return below +
               (below == header + 1 && below + 1 < count && holds_bare_units(table, &rows[below]));
    bool has_data_between = false;
    size_t lower = find_lower_header(table, header, &has_data_between);
    if (lower < below)
        return below;
    rf_arena *arena = table->start->arena;
    const char *skip =
        header ? arena_printf(arena, "skip => %" PRIu64 ", ", lines_above(table, header)) : "";
    *question = (line_question){
        rows[lower].start, "a part of the header or a row",
        arena_printf(
            arena,
            "give %sheader_rows => %zu if the header ends with it, header_rows => 1 if it is a "
            "row, or skip => %" PRIu64 " if it is the header",
            skip, lower - header + 1, lines_above(table, lower))};
    return lower + 1;
}

// ---- The first row ----

typedef enum { IS_HEADER, IS_ASSUMED_HEADER, IS_DATA, IS_EITHER } first_row_kind;

static bool fits_schema(const table_survey *table, const text_row *row) {
    const table_settings *settings = table->start->settings;
    bool has_proof = false;
    for (size_t i = 0; i < MIN(settings->schema_count, row->field_count); i++) {
        csv_column column = {.type = settings->schema[i].type, .declared = true};
        rf_value value;
        if (!csv_decode_field(&settings->spelling, &column, row->fields[i], &value) &&
            look_of(&settings->spelling, row->fields[i]) == LOOK_TEXT)
            return false;
        has_proof |= column.type->kind != RF_STRING;
    }
    return has_proof;
}

static bool is_no_digit(char c) { return !ascii_is_digit(c); }

// As S1 and S7 are.
static bool are_numbered_alike(rf_text a, rf_text b) {
    return text_equal(text_take_while(&a, is_no_digit), text_take_while(&b, is_no_digit)) &&
           a.length > 0 && b.length > 0;
}

static first_row_kind judge_first_row(const table_survey *table, size_t index) {
    const text_row *row = &table->rows.items[index];
    const table_settings *settings = table->start->settings;
    if (index > 0 || lacks_first_name(table, index) ||
        (known_names_in(table, index) > 0 && !settings->lacks_headers))
        return IS_HEADER;
    row_fit fit = fit_of(table, row);
    if (settings->lacks_headers)
        return may_be_header(table, index) && fit.words == table->typed_count ? IS_EITHER : IS_DATA;
    if (fits_schema(table, row) ||
        (settings->query_has_positions && fit.words == 0 && row->value_count == row->field_count))
        return IS_DATA;
    if (has_numbered_names(table, row, fit))
        return fit.words > 0 || (!row->fields->text.length && row->value_count > 1) ? IS_HEADER
                                                                                    : IS_EITHER;
    // An empty first cell is how pandas and R head their row numbers.
    bool heads_row_numbers = row->value_count + 1 == table->filled_width &&
                             table->typed_count == 1 && !row->fields->text.length &&
                             table->columns[0] != LOOK_TEXT;
    for (const text_row *below = row + 1;
         heads_row_numbers && below != table->rows.items + table->rows.count; below++)
        if (below->field_count > 0 && below->fields->text.length == 0)
            return IS_EITHER;
    if (table->typed_count > 0 && fit.words == 0 && !heads_row_numbers)
        return IS_DATA;
    size_t repeats = 0, values = fit.values;
    for (size_t i = 0; i < MIN(row->used_count, table->width); i++) {
        field_look look = look_of(&settings->spelling, row->fields[i]);
        values += table->typed_count == 0 && look != LOOK_TEXT && look != LOOK_MISSING;
        repeats += table->rows.count > 1 && table->columns[i] == LOOK_TEXT &&
                   i < row[1].used_count && look == LOOK_TEXT &&
                   are_numbered_alike(row->fields[i].text, row[1].fields[i].text) &&
                   !is_same_row(table, row, row + 1);
        for (const text_row *below = row + 1; below != table->rows.items + table->rows.count;
             below++)
            repeats += look != LOOK_MISSING && i < below->used_count &&
                       (fit.words == 0 || table->columns[i] != LOOK_TEXT) &&
                       text_equal(below->fields[i].text, row->fields[i].text) &&
                       !is_same_row(table, row, below);
    }
    if (table->rows.count == 1 && values > 0)
        return IS_DATA;
    return values || repeats ? IS_EITHER : fit.words ? IS_HEADER : IS_ASSUMED_HEADER;
}

// The fields of a comment, less its mark, a label such as `Fields:`, and bracketed units.
static text_row words_of_comment(const table_survey *table, const text_row *comment,
                                 bool *is_labelled) {
    rf_arena *arena = table->start->arena;
    rf_text line = {table->start->text.data + comment->start, comment->end - comment->start};
    csv_dialect dialect = {table->dialect.delimiter, table->dialect.quote, .trim = true};
    if (dialect.delimiter && memchr(line.data, dialect.delimiter, line.length))
        return rows_read(arena, &dialect, line, true, 1).items[0];
    dialect.delimiter = 0;
    while (line.length > 0 && strchr(" \t#%!", *line.data))
        text_advance(&line, 1);
    row_list rows = rows_read(arena, &dialect, line, true, line.length && *line.data != '@');
    csv_field *kept = NULL;
    size_t count = 0;
    for (size_t i = 0; rows.count > 0 && i < rows.items->field_count; i++) {
        rf_text word = rows.items->fields[i].text;
        bool is_label = i == 0 && word.length &&
                        (word.data[word.length - 1] == ':' || text_is_word(word, "fields"));
        *is_labelled |=
            is_label && (text_is_word(word, "fields") || text_is_word(word, "fields:") ||
                         text_is_word(word, "columns:"));
        if (!is_label && !is_bracketed(word))
            ARENA_APPEND(arena, kept, count, rows.items->fields[i]);
    }
    return (text_row){kept, count, count, count, .start = comment->start, .end = comment->end};
}

// The comment above the rows that has the most known names, or else the last one with words.
static text_row names_in_comments(const table_survey *table) {
    const row_list *rows = &table->rows;
    text_row best = {0};
    size_t most_known = 0;
    bool is_last = true;
    for (size_t i = rows->comment_count; i-- > 0;) {
        if (rows->count > 0 && rows->comments[i].start > rows->items->start)
            continue;
        bool is_labelled = false;
        text_row words = words_of_comment(table, &rows->comments[i], &is_labelled);
        is_last &= table->start->text.data[words.start] != '@'; // xmgrace's commands hold no names
        if (words.value_count == 0 || is_decoration(table, &words))
            continue;
        size_t known = count_known_names(table->start, &words) + is_labelled;
        if ((rows->count == 0 || is_as_wide(table, &words)) && (is_last || known > most_known)) {
            best = words;
            most_known = known;
        }
        // Units such as - and m/s may stand below the names.
        bool has_unit = false;
        for (size_t j = 0; j < words.field_count; j++)
            has_unit |= text_equal(words.fields[j].text, text_of("-")) ||
                        memchr(words.fields[j].text.data, '/', words.fields[j].text.length);
        is_last &= has_unit && !known && is_as_wide(table, &words);
    }
    return best;
}

// A comment that stands above words gives the names if it shows that it does, as `#id` does.
static bool takes_names_from_comment(const table_survey *table, const text_row *comment,
                                     first_row_kind kind, line_question *question) {
    const table_settings *settings = table->start->settings;
    size_t known = count_known_names(table->start, comment);
    if (comment->field_count == 0 || (settings->query_has_positions && !known) ||
        kind == IS_HEADER || settings->lacks_headers ||
        (settings->has_comment && table->dialect.delimiter))
        return false;
    rf_text line = {table->start->text.data + comment->start, comment->end - comment->start};
    if (kind != IS_ASSUMED_HEADER || known > 0 || !is_clear_comment(line))
        return true;
    if (table->width > 1 && comment->end == table->rows.items->start &&
        !memmem(line.data, line.length, ", ", 2))
        *question = (line_question){comment->start, "a comment or the header",
                                    "give comment => '#' to drop it, or comment => '' to keep it"};
    return false;
}

static void take_header(const table_survey *table, size_t index, file_preamble *preamble) {
    const text_row *header = &table->rows.items[index];
    size_t lacking = lacks_first_name(table, index);
    csv_field *names = ARENA_ARRAY(table->start->arena, csv_field, header->field_count + lacking);
    memcpy(names + lacking, header->fields, header->field_count * sizeof *names);
    preamble->names = names;
    preamble->width = header->field_count + lacking;
    preamble->title_count = index;
    size_t below = pass_header(table, index, &preamble->question);
    preamble->data_rows -= below;
    preamble->data_offset = table->rows.items[below - 1].end;
    // Empty cells at the header's end may have notes below them, or nothing.
    csv_dialect *dialect = &preamble->dialect;
    dialect->optional_fields =
        MAX(dialect->optional_fields, header->field_count - header->used_count);
    rf_text line = text_from(table->start->text, header->start);
    if ((header->value_count > 1 || table->typed_count > 0) &&
        header->start + first_line_length(line) == header->end)
        dialect->header = line_mark_of(text_take_while(&line, is_line_content));
}

void find_header(const table_survey *table, file_preamble *preamble) {
    const table_settings *settings = table->start->settings;
    const row_list *rows = &table->rows;
    size_t first = 0;
    first_row_kind kind = IS_DATA;
    if (rows->count > 0 && !settings->has_skip && !settings->lacks_headers)
        first = pass_wide_titles(table, count_titles(table, &preamble->question));
    if (rows->count > 0)
        kind = judge_first_row(table, first);
    if (kind == IS_EITHER && settings->guesses_header)
        kind = settings->lacks_headers || (table->typed_count && !fit_of(table, rows->items).words)
                   ? IS_DATA
                   : IS_HEADER;
    text_row comment = names_in_comments(table);
    if (takes_names_from_comment(table, &comment, kind, &preamble->question)) {
        preamble->names = comment.fields;
        preamble->width = comment.field_count;
    } else if (rows->count > 0 && (kind != IS_DATA || settings->header == HEADER_PRESENT)) {
        take_header(table, first, preamble);
        for (size_t row = MIN(rows->count, 20); known_names_in(table, first) == 0 && --row > first;)
            preamble->skip_to_names =
                known_names_in(table, row) ? lines_above(table, row) : preamble->skip_to_names;
        if (settings->header == HEADER_PRESENT || settings->guesses_header)
            return;
        preamble->header_is_assumed = table->typed_count == 0 && first == 0;
        if (kind == IS_EITHER && !preamble->question.hint)
            preamble->question = header_or_row(rows->items->start);
    }
}
