// The sketch behind approx_percentile and histogram_numeric: buckets that depend on the values
// alone, and not on their order.
#pragma once

#include "udaf/builtin/aggregate/aggregate.h"

// One bucket for each sign and exponent is always allowed.
enum { FEWEST_BUCKETS = 4096, DEFAULT_BUCKETS = 10000, MOST_BUCKETS = 1 << 24 };

// The first member of a call's settings.
typedef struct {
    size_t bucket_limit;
} sketch_settings;

typedef struct {
    uint64_t least, greatest, count; // see rank_of_double
} sketch_bucket;

typedef struct {
    rf_list buckets; // in order
    rf_list pending; // ranks that are in no bucket yet
    int64_t shift;
} sketch;

// For `bind`: checks the first argument's type, and makes text a DOUBLE.
MUST_CHECK rf_status sketch_bind_values(rf_call *call);
rf_status sketch_update(rf_call *call, const rf_update_batch *batch);
rf_status sketch_merge(rf_call *call, void *into, const void *from);
rf_status sketch_serialize(rf_call *call, const void *buffer);
rf_status sketch_deserialize(rf_call *call, void *buffer);
// Puts the pending values into buckets.
MUST_CHECK rf_status sketch_flush(rf_call *call, sketch *values);
MUST_CHECK rf_status sketch_release(rf_call *call, sketch *values);
// From the double that the sketch holds to the argument's type.
rf_value sketch_value(const rf_type *type, double number);

#define SKETCH_CALLBACKS                                                                           \
    .buffer_size = sizeof(sketch), .update = sketch_update, .merge = sketch_merge,                 \
    .serialize = sketch_serialize, .deserialize = sketch_deserialize
