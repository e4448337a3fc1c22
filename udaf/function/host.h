// The host's side of a callback: what stands behind an rf_call. Built-ins may use it directly.
#pragma once

#include "udaf/base/context.h"
#include "udaf/function/call.h"

// Every rf_call that a callback is given is the first member of one of these.
typedef struct {
    rf_call call;
    const bound_function *bound;
    rf_error *error;
    rf_arena *arena;          // for results; NULL in the callbacks that fill a buffer
    buffer_pool *pool;        // NULL outside an aggregate, until one is asked for
    const void *latest_block; // that the callback was given
    size_t size_goal;         // for the arena, while a batch is computed; 0 if there is none
    bool is_past_goal, is_out_of_memory;
    rf_bytes *out;
    rf_cursor *in;
    row_receiver receive;
    void *receiver_context;
    rf_status receiver_status;
    const char *callback;
    running_callback outer;
} host_call;

extern const rf_host host_table;

// Every callback runs between these two. The caller sets `bound`, `error` and whatever the callback
// may use. host_leave puts the function's name in front of an error, and returns the status.
rf_call *host_enter(host_call *host, const char *callback);
rf_status host_leave(host_call *host, rf_status status);

// Whether `size` more bytes of results would make the batch too wide. A built-in then fails, with
// no message, and is called again for a row at a time.
static inline bool call_is_past_goal(rf_call *call, size_t size) {
    host_call *host = (host_call *)call;
    bool is_past = host->size_goal && arena_used(host->arena) + size > host->size_goal;
    host->is_past_goal |= is_past;
    return is_past;
}

// Fails as rf_resize does if a result of this size would not fit under the memory limit.
MUST_CHECK rf_status call_check_room(rf_call *call, size_t size);

static inline host_call *host_of(rf_call *call) { return (host_call *)call; }
// Where rf_allocate takes its memory in `bind`, `compute`, `generate` and `evaluate`.
static inline rf_arena *call_arena(rf_call *call) { return host_of(call)->arena; }
// A callback may fill this in itself, as for a hint, in place of calling rf_fail.
static inline rf_error *call_error(rf_call *call) { return host_of(call)->error; }

// For `bind`.
static inline void cast_argument(rf_call *call, size_t n, const rf_type *type) {
    ((const rf_type **)call->argument_types)[n] = type;
}

// Zeroed settings for `bind` to fill.
#define NEW_SETTINGS(call, type) ((type *)((call)->settings = ARENA_NEW(call_arena(call), type)))
