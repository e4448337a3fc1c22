// All the functions of this folder.
#pragma once

#include "udaf/function/registry.h"

function_registry *builtin_registry_new(void);
