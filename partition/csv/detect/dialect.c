// Finds the delimiter, the escape and the comment marks.
#include "partition/csv/detect/preamble.h"

#include "partition/files/lines.h"
#include "udaf/text/ascii.h"

static const char DELIMITERS[] = ",\t;|\001"; // the earlier wins a tie
static const char COMMENT_MARKS[] = "#@%!";
enum { VALUES_JUDGED = 16 }; // of each column

size_t count_known_names(const file_start *start, const text_row *row) {
    size_t count = 0;
    for (size_t i = 0; i < row->used_count; i++)
        count += name_is_known(start->known_names, row->fields[i].text);
    return count;
}

static size_t count_rows(const row_list *rows, size_t first, size_t field_count) {
    size_t count = 0;
    for (size_t i = first; i < rows->count; i++)
        count += rows->items[i].field_count == field_count;
    return count;
}

static size_t count_open_quotes(const row_list *rows) { return count_rows(rows, 0, 0); }

// The commonest number of fields, but for 1; the larger wins a tie, or if rows may be short.
static size_t usual_width(const row_list *rows, size_t first, bool may_be_short) {
    size_t usual = 1, most = 0;
    for (size_t i = first; i < rows->count; i++) {
        size_t width = rows->items[i].field_count;
        size_t count = width < 2 || width == usual ? 0
                       : may_be_short              ? 1
                                                   : count_rows(rows, first, width);
        if (count > 0 && !may_be_short) // a footer must not win a tie
            count = count * PREAMBLE_ROWS + count_rows(rows, 0, width);
        if (count > most || (count > 0 && count == most && width > usual)) {
            usual = width;
            most = count;
        }
    }
    return usual;
}

static table_survey read_with(const file_start *start, csv_dialect dialect, char delimiter) {
    dialect.delimiter = delimiter;
    dialect.refuses_quoted_rows = delimiter == '\t' && !start->settings->has_quote;
    row_list rows = rows_read(start->arena, &dialect, start->text, start->is_whole, PREAMBLE_ROWS);
    if (count_open_quotes(&rows) > 0 && !start->settings->has_escape) {
        dialect.escape = '\\';
        row_list escaped =
            rows_read(start->arena, &dialect, start->text, start->is_whole, PREAMBLE_ROWS);
        if (count_open_quotes(&escaped) == 0)
            rows = escaped;
        else
            dialect.escape = 0;
    }
    bool may_be_short = dialect.optional_fields > 0;
    size_t width = usual_width(&rows, may_be_short ? 0 : rows.count / 2, may_be_short);
    table_survey table = {start, dialect, rows, .width = width};
    for (size_t i = 0; i < rows.count; i++)
        if (rows.items[i].field_count == width)
            table.filled_width = MAX(table.filled_width, rows.items[i].used_count);
    return table;
}

static field_look look_of_column(const table_survey *table, size_t column) {
    size_t looks[LOOK_COUNT] = {0}, judged = 0;
    const row_list *rows = &table->rows;
    // The upper half counts only where the lower is empty.
    for (size_t i = rows->count;
         i-- > (judged ? rows->count / 2 : 0) && judged < VALUES_JUDGED && rows->count > 1;) {
        const text_row *row = &rows->items[i];
        if (judged > 0 && 2 * looks[LOOK_TEXT] <= judged && is_set_apart(table, i))
            break; // it may be the header, below a long title
        if (column >= row->field_count ||
            !(is_as_wide(table, row) || table->dialect.optional_fields))
            continue;
        field_look look = look_of(&table->start->settings->spelling, row->fields[column]);
        looks[look]++;
        judged += look != LOOK_MISSING;
    }
    for (field_look look = LOOK_NUMBER; look < LOOK_TEXT; look++)
        if (looks[look] > 0 && 2 * looks[look] >= judged)
            return look;
    return LOOK_TEXT;
}

static table_survey with_looks(table_survey table) {
    table.columns = ARENA_ARRAY(table.start->arena, field_look, table.width);
    for (size_t i = 0; i < table.width; i++) {
        table.columns[i] = look_of_column(&table, i);
        table.typed_count += table.columns[i] != LOOK_TEXT;
    }
    return table;
}

row_fit fit_of(const table_survey *table, const text_row *row) {
    row_fit fit = {0};
    for (size_t i = 0; i < MIN(row->field_count, table->width); i++) {
        if (table->columns[i] == LOOK_TEXT)
            continue;
        field_look look = look_of(&table->start->settings->spelling, row->fields[i]);
        fit.values += look == table->columns[i];
        fit.words += look != table->columns[i] && look != LOOK_MISSING;
        fit.empties += row->fields[i].text.length == 0;
    }
    return fit;
}

// ---- The delimiter ----

// A comma before a space is prose, and one inside a number is a decimal or thousands mark.
static bool has_other_delimiter(const csv_spelling *spelling, csv_field field) {
    const char *text = field.text.data;
    for (size_t i = 0; i < field.text.length && !field.quoted; i++) {
        bool is_prose = text[i] == ',' && i + 1 < field.text.length && text[i + 1] == ' ';
        if (text[i] == '"' || (text[i] && strchr(DELIMITERS, text[i]) && !is_prose))
            return look_of(spelling, field) == LOOK_TEXT;
    }
    return false;
}

// The most in one row that is split.
static size_t most_known_names(const table_survey *table) {
    size_t most = 0;
    for (const text_row *row = table->rows.items; row != table->rows.items + table->rows.count;
         row++)
        most = MAX(most, row->field_count > 1 ? count_known_names(table->start, row) : 0);
    return most;
}

static bool splits_most_rows(const table_survey *table) {
    const row_list *rows = &table->rows;
    size_t half = rows->count / 2;
    const csv_spelling *spelling = &table->start->settings->spelling;
    char mark = table->dialect.delimiter;
    // In `v` above `2,5`, the comma is a part of the number if an option says so.
    if (table->width == 1 ||
        (mark && rows->items->field_count == 1 &&
         (mark == spelling->decimal_mark || mark == spelling->thousands_mark) &&
         fit_of(table, &rows->items[half]).values == table->width))
        return false;
    return 2 * count_rows(rows, half, table->width) > rows->count - half &&
           (count_rows(rows, 0, table->width) > 1 || rows->count == 1);
}

// Each measure counts for more than all those after it.
static double score_of(const table_survey *table) {
    const row_list *rows = &table->rows;
    bool splits_first =
        rows->count ? rows->items->field_count > 1 : rows->stopper == RECORD_TOO_WIDE;
    bool splits_most = splits_most_rows(table);
    size_t fields = 0, unclean = 0;
    for (size_t i = rows->count - MIN(rows->count, VALUES_JUDGED); i < rows->count; i++)
        for (size_t j = 0; j < rows->items[i].field_count; j++, fields++)
            unclean +=
                has_other_delimiter(&table->start->settings->spelling, rows->items[i].fields[j]);
    double evenness = (double)count_rows(rows, 0, table->width) / (double)(rows->count + 1);
    double cleanliness = (double)(fields - unclean) / (double)(fields + 1) / (PREAMBLE_ROWS + 1);
    return 4.0 * (double)most_known_names(table) + 2 * splits_most +
           (splits_most || splits_first ? 0.5 + evenness + cleanliness : 0);
}

// A comment mark could then start a value like any other.
static bool has_words_in_first_column(const table_survey *table) {
    for (size_t i = MAX(table->rows.count / 2, 1); i < table->rows.count; i++) {
        const text_row *row = &table->rows.items[i];
        if (row->field_count > 0 && is_as_wide(table, row) &&
            look_of(&table->start->settings->spelling, row->fields[0]) == LOOK_TEXT)
            return true;
    }
    return false;
}

// Prose has blanks too, so they divide only a table with a column of numbers.
static bool is_divided_by_blanks(const table_survey *table) {
    const row_list *rows = &table->rows;
    bool has_numbers = false;
    for (size_t i = 0; i < table->width; i++)
        has_numbers |= table->columns[i] == LOOK_NUMBER;
    if (rows->count < 2) {
        size_t numbers = 0;
        for (size_t i = 0; rows->count && i < rows->items->field_count; i++)
            numbers +=
                look_of(&table->start->settings->spelling, rows->items->fields[i]) == LOOK_NUMBER;
        return 2 * numbers >= table->width || rows->stopper == RECORD_TOO_WIDE ||
               most_known_names(table) > 0;
    }
    if (!has_numbers || table->width == 1)
        return has_numbers && rows->comment_count > 0 && !has_words_in_first_column(table);
    rf_text last = text_from(table->start->text, rows->items[rows->count - 1].start);
    csv_field line = {text_take_while(&last, is_line_content), false};
    if (look_of(&table->start->settings->spelling, line) == LOOK_DATE) // 1 Mar 2024
        return false;
    if (most_known_names(table) > 0 || lacks_first_name(table, 0) ||
        count_rows(rows, 0, table->width) == rows->count ||
        (rows->comment_count > 0 && is_as_wide(table, rows->items)))
        return true;
    // Below one word, rows that are all alike are more likely the values of one column.
    bool has_header = false;
    for (size_t i = 0; i + 1 < rows->count; i++)
        has_header |=
            is_as_wide(table, &rows->items[i]) && fit_of(table, &rows->items[i]).values == 0;
    bool is_mostly_typed = 2 * table->typed_count > table->width;
    bool starts_with_word =
        rows->items->field_count == 1 && ascii_is_letter(*rows->items->fields->text.data);
    if (is_mostly_typed && count_rows(rows, 0, table->width) > 1 &&
        (!starts_with_word || table->width > 3))
        return true;
    return has_header && (is_mostly_typed || splits_most_rows(table));
}

static table_survey find_delimiter(const file_start *start, const csv_dialect *dialect) {
    // Where no mark does better there is one column, and a comma is a row that is too wide.
    const csv_spelling *spelling = &start->settings->spelling;
    char fallback = spelling->decimal_mark == ',' || spelling->thousands_mark == ',' ? ';' : ',';
    table_survey best = with_looks(read_with(start, *dialect, fallback)), unsplit = best;
    for (const char *mark = DELIMITERS; *mark; mark++) {
        if (*mark == fallback || *mark == dialect->quote || is_comment_mark(dialect, *mark) ||
            !memchr(start->text.data, *mark, start->text.length))
            continue;
        table_survey table = with_looks(read_with(start, *dialect, *mark));
        if (score_of(&table) > score_of(&best))
            best = table;
    }
    if (most_known_names(&best) > 0)
        return best;
    // As in `tags` above `a;b`, for a query that names the column.
    if (unsplit.rows.count > 0 && count_known_names(start, unsplit.rows.items) > 0)
        return unsplit;
    if (splits_most_rows(&best) ||
        (count_open_quotes(&best.rows) > 0 && best.dialect.refuses_quoted_rows))
        return best;
    table_survey blanks = with_looks(read_with(start, *dialect, 0));
    return is_divided_by_blanks(&blanks) ? blanks : best;
}

// ---- Comments ----

bool is_clear_comment(rf_text line) {
    return line.length < 2 || line.data[1] == line.data[0] || strchr(" \t\r\n-=*!", line.data[1]);
}

typedef enum { MARKED_HEADER, MARKED_ROW, LEADING_COMMENT, LATER_COMMENT, LINE_KINDS } marked_line;

static marked_line judge_marked_line(const table_survey *table, rf_text line, bool is_leading) {
    csv_dialect plain = table->dialect;
    plain.comments[0] = 0;
    text_row row = {0};
    row_list rows = rows_read(table->start->arena, &plain, line, true, 1);
    if (rows.count > 0)
        row = rows.items[0];
    // Read as a comment, a row with a quoted line break spoils the width of those below it.
    if (!is_leading && !row.has_open_quote && row.end > first_line_length(line) &&
        row.field_count == table->rows.items->field_count)
        return MARKED_ROW;
    bool is_clear = is_clear_comment(line);
    if ((is_leading && is_clear) || !(is_as_wide(table, &row) || table->rows.count == 0))
        return is_leading ? LEADING_COMMENT : LATER_COMMENT;
    if ((fit_of(table, &row).words == 0 && (table->typed_count > 0 || !is_leading)) ||
        (!is_leading && fit_of(table, &row).words == 1 && table->columns[0] != LOOK_TEXT &&
         has_words_in_first_column(table)))
        return MARKED_ROW;
    if (!plain.delimiter || is_clear)
        return is_leading ? LEADING_COMMENT : LATER_COMMENT;
    return is_leading ? MARKED_HEADER : MARKED_ROW;
}

// Keeps the marks that start comments, and not rows.
static void judge_comment_marks(table_survey *table, char *kept) {
    rf_text text = table->start->text;
    const row_list *rows = &table->rows;
    bool has_blanks = !table->dialect.delimiter, has_later = false;
    for (const char *mark = table->dialect.comments; *mark; mark++) {
        const text_row *first_of[LINE_KINDS] = {0};
        for (size_t i = rows->comment_count; i-- > 0;) {
            rf_text line = text_from(text, rows->comments[i].start);
            while (text_take_char(&line, ' ') || text_take_char(&line, '\t')) {
            }
            bool is_leading = rows->count == 0 || rows->comments[i].start < rows->items->start;
            if (*line.data == *mark)
                first_of[judge_marked_line(table, line, is_leading)] = &rows->comments[i];
        }
        bool is_used = first_of[LEADING_COMMENT] || first_of[LATER_COMMENT] ||
                       (has_blanks && *mark == '#' && memmem(text.data, text.length, " # ", 3));
        if (first_of[MARKED_ROW] && (is_used || has_blanks))
            table->question = (line_question){
                first_of[MARKED_ROW]->start, "a comment or a row",
                arena_printf(
                    table->start->arena,
                    "give comment => '%c' to drop such lines, or comment => '' to keep them",
                    *mark)};
        if (is_used)
            *kept++ = *mark;
        has_later |= first_of[LATER_COMMENT] != NULL;
    }
    table->has_only_leading_comments = !has_blanks && !has_later && table->columns[0] == LOOK_TEXT;
}

static table_survey survey_with(const file_start *start, const csv_dialect *dialect, char sep) {
    if (start->settings->has_delimiter || sep)
        return with_looks(
            read_with(start, *dialect, start->settings->has_delimiter ? dialect->delimiter : sep));
    return find_delimiter(start, dialect);
}

table_survey survey_table(const file_start *start, char delimiter) {
    csv_dialect dialect = start->settings->dialect;
    if (start->settings->has_comment)
        return survey_with(start, &dialect, delimiter);
    if (start->settings->schema_count > 0) { // a header that it spells, mark and all, is no comment
        table_survey plain = survey_with(start, &dialect, delimiter);
        const text_row *first = plain.rows.items;
        if (plain.rows.count > 0 && first->field_count > 0 && first->fields->text.length > 0 &&
            strchr(COMMENT_MARKS, *first->fields->text.data) &&
            name_is_known(start->known_names, first->fields->text))
            return plain;
    }
    for (const char *mark = COMMENT_MARKS; *mark; mark++)
        if (*mark != dialect.delimiter && *mark != dialect.quote &&
            memchr(start->text.data, *mark, start->text.length))
            dialect.comments[strlen(dialect.comments)] = *mark;
    table_survey table = survey_with(start, &dialect, delimiter);
    memset(dialect.comments, 0, sizeof dialect.comments);
    judge_comment_marks(&table, dialect.comments);
    if (!table.question.hint && strcmp(dialect.comments, table.dialect.comments) != 0) {
        table = survey_with(start, &dialect, delimiter);
        judge_comment_marks(&table, (char[sizeof dialect.comments]){0});
    }
    // No number starts with #, so among blanks a later line that does is a comment.
    if (!table.dialect.delimiter && table.columns[0] != LOOK_TEXT &&
        !memchr(start->text.data, '#', start->text.length))
        table.dialect.comments[strlen(table.dialect.comments)] = '#';
    return table;
}
