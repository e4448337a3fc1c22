// Chooses among comma, semicolon, tab, bar and runs of blanks.
#include "partition/csv/detect/lookalikes.h"
#include "partition/csv/detect/preamble.h"

static const char MARKS[] = ",\t;|"; // the earlier wins a tie

typedef struct {
    char delimiter;
    size_t known_names; // the most in one row that it splits
    bool splits_first_row, splits_most_rows;
    double evenness;    // the share of rows that have the usual width
    double cleanliness; // the share of fields that no other mark seems to divide
} delimiter_score;

csv_dialect dialect_with(const table_settings *settings, char delimiter) {
    csv_dialect dialect = settings->dialect;
    dialect.delimiter = delimiter;
    if (!delimiter && !settings->has_comment)
        dialect.comments[0] = '#';
    return dialect;
}

size_t row_known_names(const file_start *start, const text_row *row) {
    size_t count = 0;
    for (size_t i = 0; i < row->used_count; i++)
        count += name_is_known(start->known_names, row->fields[i].text);
    return count;
}

// A comma before a space is prose, and one inside a number is a decimal or thousands mark.
static bool is_clean(const csv_spelling *spelling, csv_field field) {
    const char *text = field.text.data;
    for (size_t i = 0; i < field.text.length && !field.quoted; i++) {
        bool is_prose = text[i] == ',' && i + 1 < field.text.length && text[i + 1] == ' ';
        if (text[i] == '"' || (text[i] && strchr(MARKS, text[i]) && !is_prose))
            return look_of(spelling, field) != LOOK_TEXT;
    }
    return true;
}

// Comments may hold any mark, so they do not vote unless they are all there is.
static row_list voting_rows(const file_start *start, char delimiter) {
    csv_dialect dialect = dialect_with(start->settings, delimiter), commented = dialect;
    commented.comments[0] = dialect.comments[0] ? dialect.comments[0] : '#';
    row_list rows =
        rows_read(start->arena, &commented, start->text, start->is_whole, PREAMBLE_ROWS);
    return rows.count > 0 || commented.comments[0] == dialect.comments[0]
               ? rows
               : rows_read(start->arena, &dialect, start->text, start->is_whole, PREAMBLE_ROWS);
}

// In `v` above `2,5`, the comma is a part of the number if an option says so.
static bool splits_numbers(const file_start *start, const row_list *rows, size_t first_split,
                           char delimiter) {
    const csv_spelling *spelling = &start->settings->spelling;
    return (delimiter == spelling->decimal_mark || delimiter == spelling->thousands_mark) &&
           rows->items[0].field_count == 1 &&
           look_of(spelling, rows->items[first_split].fields[0]) == LOOK_NUMBER;
}

// As in `tags` above `a;b`, for a query that names the column.
static bool starts_with_lone_name(const file_start *start, char delimiter) {
    csv_dialect dialect = dialect_with(start->settings, delimiter);
    row_list first = rows_read(start->arena, &dialect, start->text, start->is_whole, 1);
    return first.count > 0 && first.items->field_count == 1 && row_known_names(start, first.items);
}

static size_t most_known_names(const file_start *start, char delimiter) {
    csv_dialect dialect = dialect_with(start->settings, delimiter);
    size_t wanted = start->known_names->count ? MOST_TITLES + 1 : 0, most = 0;
    row_list rows = rows_read(start->arena, &dialect, start->text, start->is_whole, wanted);
    for (size_t i = 0; i < rows.count; i++) {
        size_t count = rows.items[i].field_count > 1 ? row_known_names(start, &rows.items[i]) : 0;
        most = MAX(most, count);
    }
    return most;
}

static delimiter_score score_of(const file_start *start, char delimiter) {
    delimiter_score score = {delimiter, .known_names = most_known_names(start, delimiter)};
    row_list rows = voting_rows(start, delimiter);
    size_t width = rows_usual_width(&rows), first = 0, even = 0, fields = 0, clean = 0;
    score.splits_first_row =
        rows.count ? rows.items[0].field_count > 1 : rows.stopper == RECORD_TOO_WIDE;
    if (width == 1)
        return score;
    while (rows.items[first].field_count != width)
        first++;
    for (size_t i = first; i < rows.count; i++) {
        const text_row *row = &rows.items[i];
        even += row->field_count == width;
        fields += row->field_count;
        for (size_t j = 0; j < row->field_count; j++)
            clean += is_clean(&start->settings->spelling, row->fields[j]);
    }
    score.splits_most_rows =
        2 * even > rows.count - first &&
        (even > 1 || first == 0 || row_known_names(start, &rows.items[first])) &&
        !splits_numbers(start, &rows, first, delimiter);
    score.evenness = (double)even / (double)rows.count;
    score.cleanliness = (double)clean / (double)fields;
    return score;
}

static bool is_better(const delimiter_score *a, const delimiter_score *b) {
    if (a->known_names != b->known_names)
        return a->known_names > b->known_names;
    if (a->splits_most_rows != b->splits_most_rows)
        return a->splits_most_rows;
    if (!a->splits_most_rows && !(a->splits_first_row && b->splits_first_row))
        return a->splits_first_row;
    return a->evenness != b->evenness ? a->evenness > b->evenness : a->cleanliness > b->cleanliness;
}

static bool has_number_column(const file_start *start, const row_list *rows) {
    for (size_t column = 0; column < rows->items[0].field_count; column++) {
        size_t looks[LOOK_COUNT] = {0};
        for (size_t i = rows->count > 1; i < rows->count; i++)
            if (column < rows->items[i].field_count)
                looks[look_of(&start->settings->spelling, rows->items[i].fields[column])]++;
        if (looks[LOOK_NUMBER] && !looks[LOOK_DATE] && !looks[LOOK_TEXT])
            return true;
    }
    return false;
}

static bool is_blank_separated(const file_start *start) {
    csv_dialect dialect = dialect_with(start->settings, 0);
    row_list rows = rows_read(start->arena, &dialect, start->text, start->is_whole, PREAMBLE_ROWS);
    if (rows.count == 0)
        return rows.stopper == RECORD_TOO_WIDE;
    for (size_t title = 0; title < MIN(rows.count, MOST_TITLES + 1); title++) {
        if (row_known_names(start, &rows.items[title])) {
            rows.items += title;
            rows.count -= title;
            break;
        }
    }
    size_t width = rows.items[0].field_count;
    // If the query names a column, a ragged row is for the scan to report.
    const csv_field *names = names_in_comment(start, &dialect, &rows);
    text_row header = {names ? names : rows.items[0].fields, .used_count = width};
    for (size_t i = 1; i < rows.count; i++)
        if (rows.items[i].field_count != width && (width == 1 || !row_known_names(start, &header)))
            return false;
    return (width > 1 || rows.last_comment.length > 0) && has_number_column(start, &rows);
}

char delimiter_detect(const file_start *start) {
    const table_settings *settings = start->settings;
    // Where no mark does better there is one column, and a comma is a row that is too wide.
    bool numbers_have_commas =
        settings->spelling.decimal_mark == ',' || settings->spelling.thousands_mark == ',';
    char fallback = numbers_have_commas ? ';' : ',';
    delimiter_score best = score_of(start, fallback);
    for (const char *mark = MARKS; *mark; mark++) {
        if (*mark == fallback || *mark == settings->dialect.quote ||
            *mark == settings->dialect.comments[0] ||
            !memchr(start->text.data, *mark, start->text.length))
            continue;
        delimiter_score score = score_of(start, *mark);
        if (is_better(&score, &best))
            best = score;
    }
    if (best.known_names > 0)
        return best.delimiter;
    if (starts_with_lone_name(start, fallback))
        return fallback;
    return !best.splits_most_rows && is_blank_separated(start) ? 0 : best.delimiter;
}
