// The shell's prompt on a terminal: line editing, history and the Tab key.
#pragma once

#include "jobs/engine/engine.h"

typedef struct line_editor line_editor;

line_editor *editor_new(engine *engine);
void editor_free(line_editor *editor);

typedef enum { LINE_READ, LINE_CANCELLED, LINE_END_OF_INPUT } line_outcome;

// Appends one line, with its line end, to the statement so far.
line_outcome editor_read_line(line_editor *editor, rf_bytes *statement);
// Adds to the history, in this shell and for later ones.
void editor_remember(line_editor *editor, rf_text statement);
