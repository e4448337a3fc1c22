// The program's messages on stderr, with control characters escaped.
#pragma once

#include "udaf/base/context.h"

void error_print(const rf_error *error);
// An engine_context's `listen`.
void message_print(void *unused, message_kind kind, const char *text);

// Every rank but the first calls this, so that each notice and error prints once.
void messages_mute(void);
bool messages_are_muted(void);
