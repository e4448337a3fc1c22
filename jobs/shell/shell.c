// Reads statements, runs each when its semicolon comes, and goes on after an error or Ctrl-C.
#include "jobs/shell/shell.h"

#include "jobs/launch/messages.h"
#include "jobs/shell/editor.h"
#include "jobs/sql/parser.h"
#include "udaf/base/clock.h"
#include "udaf/text/ascii.h"

#include <stdio.h>
#include <unistd.h>

static const char HELP[] =
    "A statement ends with a semicolon. Tab completes columns, functions, tables and paths.\n"
    "  DESCRIBE 'sales.csv';                 a file's columns and types\n"
    "  SELECT count(*) FROM 'data/*.csv';    a file, glob or folder is a table\n"
    "  SHOW FUNCTIONS LIKE 'date*';          then DESCRIBE FUNCTION EXTENDED date_add;\n"
    "  CREATE TEMPORARY FUNCTION f AS 'name' USING JAR 'plugin.c';\n"
    "Ctrl-C ends a query or clears the line. Ctrl-D or `quit` leaves.\n";

// Byte by byte, so that nothing past the statement is taken from stdin.
static line_outcome read_piped_line(rf_bytes *statement) {
    size_t before = statement->size;
    for (char c = 0; c != '\n' && read(STDIN_FILENO, &c, 1) == 1;)
        bytes_append_char(statement, c ? c : ' ');
    return statement->size > before ? LINE_READ : LINE_END_OF_INPUT;
}

static rf_text without_ending(rf_text text, const char *marks) {
    while (text.length > 0 && strchr(marks, text.data[text.length - 1]))
        text.length--;
    return text;
}

static bool is_command(rf_text statement, const char *word) {
    rf_text text = text_without_spaces(without_ending(statement, "; \t\r\n"));
    if (!text_take_char(&text, '.'))
        text_take_char(&text, '\\');
    return text_is_word(text, word);
}

static bool run(engine *engine, line_editor *editor, rf_bytes *statement) {
    rf_text text = without_ending(bytes_text(statement), " \t\r\n");
    if (text.length == 0)
        return true;
    if (editor)
        editor_remember(editor, text);
    current_context->is_interrupted = false;
    rf_error error;
    double start = clock_seconds();
    rf_status status = engine_run(engine, &(sql_script){bytes_string(statement), NULL, 1}, &error);
    if (status != RF_OK)
        error_print(&error);
    else
        fprintf(stderr, "Time: %.3f s\n", clock_seconds() - start);
    return status == RF_OK;
}

int shell_main(engine *engine) {
    line_editor *editor = isatty(STDIN_FILENO) ? editor_new(engine) : NULL;
    if (editor) {
        // Ranks hear of it from the front process; a table that is being opened hears of it here.
        context_expect_interrupt(INTERRUPT_CANCELS);
        fputs("Rankfold " RANKFOLD_VERSION
              ". End a statement with a semicolon; `help` says more.\n",
              stderr);
    }
    rf_bytes statement = {0};
    bool has_failed = false;
    for (line_outcome outcome = LINE_READ; outcome != LINE_END_OF_INPUT;) {
        outcome = editor ? editor_read_line(editor, &statement) : read_piped_line(&statement);
        rf_text text = bytes_text(&statement);
        if (is_command(text, "quit") || is_command(text, "exit") || is_command(text, "q") ||
            (editor && outcome == LINE_END_OF_INPUT))
            break;
        if (is_command(text, "help"))
            fputs(HELP, stderr);
        else if (outcome == LINE_READ && !sql_is_complete(bytes_string(&statement)))
            continue;
        else if (outcome != LINE_CANCELLED)
            has_failed |= !run(engine, editor, &statement);
        statement.size = 0;
    }
    bytes_release(&statement);
    // Someone at a terminal has seen each error already.
    int exit_status = has_failed && !editor;
    if (editor)
        editor_free(editor);
    return exit_status;
}
