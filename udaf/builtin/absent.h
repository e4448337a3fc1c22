// Functions that other engines have and Rankfold lacks. Such a name is no slip of typing, and the
// built-in that is spelt most like it would give another answer.
#pragma once

// NULL for any other name.
const char *engine_with_absent_function(const char *name);
