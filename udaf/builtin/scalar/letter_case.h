// Changing the case of text.
#pragma once

#include "udaf/base/arena.h"

rf_text text_to_lower(rf_arena *arena, rf_text text);
rf_text text_to_upper(rf_arena *arena, rf_text text);
