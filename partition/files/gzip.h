// Writes one gzip member, at the fast level.
#pragma once

#include "udaf/base/base.h"

// Gives its size, or 0 if it does not fit the room.
size_t gzip_pack(rf_text text, char *out, size_t room);
