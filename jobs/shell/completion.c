// Completes paths inside quotes, and elsewhere columns, functions, tables and keywords.
#include "jobs/shell/completion.h"

#include "jobs/sql/parser.h"
#include "partition/csv/detect/rows.h"
#include "udaf/base/files.h"
#include "udaf/text/ascii.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 2 };

typedef struct {
    engine *engine;
    rf_arena *arena;
    rf_text prefix;
    completions found;
} word_search;

static bool is_word_byte(char c) {
    return ascii_is_letter(c) || ascii_is_digit(c) || c == '_' || (uint8_t)c >= 0x80;
}

static bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\n'; }
static bool is_name_byte(char c) { return is_word_byte(c) || c == '.' || c == '`'; }

// A name comes from a file, and must not be able to steer the terminal.
static void offer(word_search *search, rf_text word, const char *before, const char *after) {
    for (size_t i = 0; i < word.length; i++)
        if ((uint8_t)word.data[i] < ' ' || word.data[i] == '`' ||
            ((uint8_t)word.data[i] == 0xC2 && (uint8_t)word.data[i + 1] < 0xA0))
            return;
    if (word.length >= search->prefix.length &&
        strncasecmp(word.data, search->prefix.data, search->prefix.length) == 0)
        ARENA_APPEND(search->arena, search->found.words, search->found.count,
                     arena_printf(search->arena, "%s%.*s%s", before, TEXT_ARGS(word), after));
}

// In a process of its own, which can print nothing, take no input and cannot keep the user waiting.
static void run_aside(engine *engine, const char *sql, rf_bytes *csv) {
    int ends[2];
    if (pipe(ends) != 0)
        return;
    pid_t child = fork();
    rf_error error;
    if (child == 0) {
        int nowhere = open("/dev/null", O_RDWR);
        dup2(nowhere, STDIN_FILENO);
        dup2(ends[1], STDOUT_FILENO);
        dup2(nowhere, STDERR_FILENO);
        alarm(PATIENCE_SECONDS);
        engine->output = (output_settings){.format = FORMAT_CSV, .omits_header = true};
        engine->requested_ranks = 1;
        engine->run.checkpoint_folder = NULL;
        _exit(engine_run(engine, &(sql_script){sql, NULL, 1}, &error));
    }
    close(ends[1]);
    for (ssize_t got; (got = read(ends[0], bytes_reserve(csv, 64 * KIB), 64 * KIB)) > 0;)
        csv->size += (size_t)got;
    close(ends[0]);
    if (child > 0)
        waitpid(child, NULL, 0);
}

// Offers the first column of a statement's rows.
static void offer_rows(word_search *search, const char *sql, const char *after) {
    rf_bytes csv = {0};
    run_aside(search->engine, sql, &csv);
    row_list rows = rows_read(search->arena, &(csv_dialect){.delimiter = ',', .quote = '"'},
                              bytes_text(&csv), true, SIZE_MAX);
    for (size_t i = 0; i < rows.count; i++) {
        rf_text name = rows.items[i].fields[0].text, rest = name;
        text_take_while(&rest, is_word_byte);
        bool needs_backticks = rest.length > 0 || ascii_is_digit(*name.data);
        offer(search, name, needs_backticks ? "`" : "", needs_backticks ? "`" : after);
    }
    bytes_release(&csv);
}

static void skip_string(rf_text *rest) {
    const char *end = memchr(rest->data + 1, '\'', rest->length - 1);
    text_advance(rest, end ? (size_t)(end + 1 - rest->data) : rest->length);
}

// A 'path', a name, or a call such as read_csv(...).
static rf_text take_table(rf_text *rest) {
    text_take_while(rest, is_blank);
    const char *start = rest->data;
    if (rest->length > 0 && *start == '\'')
        skip_string(rest);
    else if (text_take_while(rest, is_name_byte).length > 0 && text_take_char(rest, '('))
        while (rest->length > 0 && !text_take_char(rest, ')')) {
            if (*rest->data == '\'')
                skip_string(rest);
            else
                text_advance(rest, 1);
        }
    return (rf_text){start, (size_t)(rest->data - start)};
}

// A statement that is being typed does not parse, so this goes by its words. Returns whether it
// names a table.
static bool offer_columns(word_search *search, const char *statement) {
    bool has_table = false;
    for (rf_text rest = text_of(statement); rest.length > 0;) {
        rf_text word = text_take_while(&rest, is_word_byte);
        if (word.length == 0)
            text_advance(&rest, 1);
        if (!text_is_word(word, "from") && !text_is_word(word, "join"))
            continue;
        rf_text table = take_table(&rest);
        has_table |= table.length > 0;
        if (table.length > 0)
            offer_rows(search,
                       arena_printf(search->arena, "DESCRIBE SELECT * FROM %.*s", TEXT_ARGS(table)),
                       "");
    }
    return has_table;
}

static void offer_paths(word_search *search) {
    glob_t paths = {0};
    glob(arena_printf(search->arena, "%.*s*", TEXT_ARGS(search->prefix)), GLOB_MARK, NULL, &paths);
    for (size_t i = 0; i < paths.gl_pathc; i++)
        if (!strpbrk(paths.gl_pathv[i], "'\\"))
            offer(search, text_of(paths.gl_pathv[i]), "",
                  path_has_suffix(paths.gl_pathv[i], "/") ? "" : "'");
    globfree(&paths);
}

// Where the string that is open at the cursor starts, or 0.
static size_t open_string(const char *statement, size_t cursor) {
    size_t start = 0;
    for (size_t i = 0; i < cursor; i++)
        if (statement[i] == '\'')
            start = start ? 0 : i + 1;
    return start;
}

static int compare_words(const void *a, const void *b) {
    return strcasecmp(*(const char *const *)a, *(const char *const *)b);
}

static void sort_without_repeats(completions *found) {
    if (found->count == 0)
        return;
    qsort((void *)found->words, found->count, sizeof *found->words, compare_words);
    size_t kept = 1;
    for (size_t i = 1; i < found->count; i++)
        if (strcasecmp(found->words[kept - 1], found->words[i]) != 0)
            found->words[kept++] = found->words[i];
    found->count = kept;
}

completions completions_find(engine *engine, rf_arena *arena, const char *statement, size_t cursor,
                             const char *previous) {
    size_t start = open_string(statement, cursor);
    bool is_path = start > 0;
    for (start = is_path ? start : cursor;
         !is_path && start > 0 && is_word_byte(statement[start - 1]);)
        start--;
    word_search search = {
        engine, arena, {statement + start, cursor - start}, {.typed = cursor - start}};
    if (is_path) {
        offer_paths(&search);
        return search.found;
    }
    if (!offer_columns(&search, statement))
        offer_columns(&search, previous);
    // With nothing typed, the columns are all that is worth a list.
    if (search.prefix.length > 0) {
        offer_rows(&search, "SELECT name FROM system.tables", "");
        offer_rows(&search, "SELECT name FROM system.functions", "(");
        for (size_t i = 0; sql_keyword(i); i++)
            offer(&search, text_of(sql_keyword(i)), "", " ");
    }
    sort_without_repeats(&search.found);
    return search.found;
}
