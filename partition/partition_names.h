// Partitions by their names, such as "year=2016/month=7", as Hive spells them.
#pragma once

#include "udaf/base/name_index.h"
#include "udaf/value/value.h"

#define NULL_PARTITION "__HIVE_DEFAULT_PARTITION__" // for the empty string too

// Refuses a column whose folders would not read back.
MUST_CHECK rf_status partition_check_key(const rf_column *key, rf_error *error);
// Appends "key=value", after a slash unless it is the first.
void partition_name_append(rf_bytes *name, const rf_column *key, const rf_value *value);

// Some partitions of a table. Zeroed, it is all of them.
typedef struct {
    const rf_column *keys;
    size_t key_count;
    const char *const *fixed; // for each key, its "key=value" or NULL for any; may be NULL
    const name_index *listed; // unless NULL, only those with these names
} partition_choice;

bool partition_is_chosen(const partition_choice *choice, const char *name);
// The same for the partition of a file, however its folders spell the values: month=07 is month=7.
bool partition_has_chosen_file(const partition_choice *choice, const char *path);
