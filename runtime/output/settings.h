// What the user's output settings come to.
#pragma once

#include "runtime/output/writer.h"

// With the format, the delimiter and the NULL text filled in.
MUST_CHECK rf_status output_resolve(const output_settings *given, output_settings *resolved,
                                    rf_error *error);
// Refuses a name that says that the file is not text, or is packed in a way that we cannot.
MUST_CHECK rf_status output_check_name(const char *path, rf_error *error);
compression_kind output_compression(const output_settings *settings);

// Refuses a URL, which would pass for a relative path.
MUST_CHECK rf_status output_check_local(const char *path, rf_error *error);
