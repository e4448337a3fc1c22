// libedit, writing to stderr so that results can be redirected.
#include "jobs/shell/editor.h"

#include "jobs/shell/completion.h"
#include "udaf/base/files.h"
#include "udaf/base/memory.h"
#include "udaf/text/ascii.h"
#include "udaf/text/utf8.h"

#include <errno.h>
#include <histedit.h>
#include <locale.h>
#include <stdio.h>
#include <sys/stat.h>

enum { HISTORY_ENTRIES = 1000, MOST_WORDS_LISTED = 100, LIST_WIDTH = 78 };

struct line_editor {
    engine *engine;
    EditLine *line;
    History *history;
    const char *history_path;
    rf_bytes *statement; // the lines before this one
    rf_bytes previous;   // the last statement that was run
    rf_arena scratch;
    bool is_cancelled;
};

static line_editor *editor_of(EditLine *line) {
    line_editor *editor = NULL;
    el_get(line, EL_CLIENTDATA, &editor);
    return editor;
}

static char *prompt(EditLine *line) {
    return editor_of(line)->statement->size ? "     ...> " : "rankfold> ";
}

// In whole characters.
static size_t shared_length(const completions *found) {
    const char *first = found->words[0];
    size_t length = strlen(first);
    for (size_t i = 1; i < found->count; i++) {
        size_t same = 0;
        while (same < length && ascii_lower(first[same]) == ascii_lower(found->words[i][same]))
            same++;
        length = same;
    }
    while (length > 0 && utf8_is_continuation(first[length]))
        length--;
    return length;
}

static void list_words(const completions *found) {
    size_t column = LIST_WIDTH;
    for (size_t i = 0; i < MIN(found->count, MOST_WORDS_LISTED); i++) {
        size_t width = strlen(found->words[i]) + 2;
        column = column + width > LIST_WIDTH ? 0 : column;
        fprintf(stderr, "%s%s", column ? "  " : "\n", found->words[i]);
        column += width;
    }
    fputs(found->count > MOST_WORDS_LISTED ? "  ...\n" : "\n", stderr);
}

static unsigned char complete(EditLine *line, int key) {
    (void)key;
    line_editor *editor = editor_of(line);
    const LineInfo *typed = el_line(line);
    arena_reset(&editor->scratch);
    const char *statement =
        arena_printf(&editor->scratch, "%s%.*s", bytes_string(editor->statement),
                     (int)(typed->lastchar - typed->buffer), typed->buffer);
    size_t in_line = (size_t)(typed->cursor - typed->buffer),
           cursor = editor->statement->size + in_line;
    // At the start of a line it is a pasted script's indentation.
    if (strspn(statement + editor->statement->size, " ") >= in_line)
        return el_insertstr(line, "    ") == 0 ? CC_REFRESH : CC_ERROR;
    completions found = completions_find(editor->engine, &editor->scratch, statement, cursor,
                                         bytes_string(&editor->previous));
    if (found.count == 0 || found.typed > in_line)
        return CC_ERROR;
    size_t length = shared_length(&found);
    if (found.count > 1 && length <= found.typed) {
        list_words(&found);
        return CC_REDISPLAY;
    }
    el_deletestr(line, (int)utf8_length((rf_text){statement + cursor - found.typed, found.typed}));
    el_insertstr(line, arena_text(&editor->scratch, (rf_text){found.words[0], length}).data);
    return CC_REFRESH;
}

static unsigned char cancel(EditLine *line, int key) {
    (void)key;
    editor_of(line)->is_cancelled = true;
    return CC_EOF;
}

static History *load_history(const char *path) {
    History *loaded = history_init();
    HistEvent event;
    history(loaded, &event, H_SETSIZE, HISTORY_ENTRIES);
    history(loaded, &event, H_SETUNIQUE, 1);
    history(loaded, &event, H_LOAD, path);
    return loaded;
}

line_editor *editor_new(engine *engine) {
    // SQL is UTF-8 whatever the locale, and libedit drops the bytes that the locale does not know.
    setlocale(LC_CTYPE, "C.UTF-8");
    line_editor *editor = NEW(line_editor);
    editor->engine = engine;
    editor->history_path =
        path_join(&engine->arena, home_folder(&engine->arena, HOME_DATA), "history");
    editor->history = load_history(editor->history_path);

    EditLine *line = editor->line = el_init("rankfold", stdin, stderr, stderr);
    el_set(line, EL_CLIENTDATA, editor);
    el_set(line, EL_PROMPT, prompt);
    el_set(line, EL_EDITOR, "emacs");
    el_set(line, EL_SIGNAL, 1);
    el_set(line, EL_HIST, history, editor->history);
    // The narrow form of this call leaks its strings.
    el_wset(line, EL_ADDFN, L"complete", L"Complete a name", complete);
    el_set(line, EL_BIND, "^I", "complete", NULL);
    el_set(line, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_set(line, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    el_set(line, EL_BIND, "\\e[3~", "ed-delete-next-char", NULL);
    el_source(line, NULL);
    // Ctrl-C is a key at the prompt: as a signal it is lost if it comes between two reads.
    el_wset(line, EL_ADDFN, L"cancel", L"Drop the statement", cancel);
    el_set(line, EL_SETTY, "-d", "-intr", NULL);
    el_set(line, EL_BIND, "^C", "cancel", NULL);
    el_set(line, EL_BIND, "-a", "^C", "cancel", NULL);
    return editor;
}

void editor_free(line_editor *editor) {
    el_end(editor->line);
    history_end(editor->history);
    bytes_release(&editor->previous);
    arena_release(&editor->scratch);
    memory_free(editor);
}

line_outcome editor_read_line(line_editor *editor, rf_bytes *statement) {
    editor->statement = statement;
    editor->is_cancelled = false;
    el_set(editor->line, EL_PREP_TERM, 1);
    int length;
    const char *text = el_gets(editor->line, &length);
    if (text) {
        bytes_append_string(statement, text);
        return LINE_READ;
    }
    bool is_cancelled = editor->is_cancelled || (length < 0 && errno == EINTR);
    fputs(is_cancelled ? "^C\n" : "\n", stderr);
    return is_cancelled ? LINE_CANCELLED : LINE_END_OF_INPUT;
}

// The file is read again first, to keep what other shells have added. A home that cannot be
// written to only costs the history.
void editor_remember(line_editor *editor, rf_text statement) {
    editor->previous.size = 0;
    bytes_append(&editor->previous, statement.data, statement.length);
    HistEvent event;
    history(editor->history, &event, H_ENTER, bytes_string(&editor->previous));

    History *stored = load_history(editor->history_path);
    history(stored, &event, H_ENTER, editor->previous.data);
    rf_error unused;
    if (folder_make(home_folder(&editor->scratch, HOME_DATA), S_IRWXU, &unused) == RF_OK)
        history(stored, &event, H_SAVE, editor->history_path);
    history_end(stored);
}
