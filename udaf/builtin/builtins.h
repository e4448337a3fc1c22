// All the functions of this folder.
#pragma once

#include "udaf/function/registry.h"

function_registry *builtin_registry_new(void);

// Whether it is hash or xxhash64, the only functions to which an INT is not a BIGINT.
bool is_hash_function(const rf_function *function);
