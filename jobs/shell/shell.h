// `rankfold shell`: statements typed one after another into one engine.
#pragma once

#include "jobs/engine/engine.h"

// Returns the exit status. The engine has one rank.
int shell_main(engine *engine);
