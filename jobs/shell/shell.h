// `rankfold shell`: statements typed one after another into one session.
#pragma once

#include "jobs/engine/session.h"

// Returns the exit status. The session has one rank.
int shell_main(session *session);
