// The table of services that callbacks are given.
#include "udaf/function/host.h"

#include "udaf/base/budget.h"
#include "udaf/base/memory.h"
#include "udaf/function/exact_sum.h"
#include "udaf/function/result.h"
#include "udaf/value/calendar.h"

#include <ctype.h>

rf_call *host_enter(host_call *host, const char *callback) {
    host->call = host->bound->call;
    host->call.host = &host_table;
    host->call.failed_row = SIZE_MAX;
    host->callback = callback;
    host->outer = current_context->running;
    host->error->message[0] = '\0';
    current_context->running = (running_callback){host->bound->name, callback};
    return &host->call;
}

static rf_status fail_for_room(rf_call *call, size_t size, const char *how) {
    rf_status status = rf_fail(call, "out of memory: no room for a buffer of %zu bytes", size);
    host_of(call)->is_out_of_memory = true;
    if (memory_limit() == SIZE_MAX)
        return status;
    return error_hint(call_error(call),
                      "a group's buffer must fit %sin one rank's memory limit, now %zu MiB: "
                      "raise --memory, or group more finely",
                      how, memory_limit() / MIB);
}

rf_status host_leave(host_call *host, rf_status status) {
    current_context->running = host->outer;
    if (host->receiver_status != RF_OK)
        return host->receiver_status;
    // A failure that a plugin did not pass on would lose rows in silence.
    if (host->bound->is_plugin && host->error->message[0])
        status = RF_FAILED;
    // rf_allocate cannot fail, so what a buffer took through it is judged here.
    if (status == RF_OK && !host->arena && UNLIKELY(buffer_pool_size(host->pool) > memory_limit()))
        status = fail_for_room(&host->call, buffer_pool_size(host->pool), "");
    if (LIKELY(status == RF_OK))
        return RF_OK;
    const char *name = host->bound->name;
    if (!host->error->message[0])
        return error_set(host->error, "%s failed in its %s callback, and gave no message", name,
                         host->callback);
    bool is_operator = !name || (ispunct((unsigned char)name[0]) && name[0] != '_');
    return is_operator ? RF_FAILED : error_prefix(host->error, "%s: ", name);
}

static rf_status fail(rf_call *call, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error_vset(call_error(call), format, arguments);
    va_end(arguments);
    return RF_FAILED;
}

static rf_status fail_outside(rf_call *call, const char *service, const char *callback) {
    return rf_fail(call, "its %s callback called %s, which is only for %s", host_of(call)->callback,
                   service, callback);
}

static void *allocate(rf_call *call, size_t size) {
    host_call *host = host_of(call);
    void *block =
        host->arena ? arena_allocate(host->arena, size) : buffer_pool_allocate(host->pool, size);
    host->latest_block = block;
    return block;
}

static void free_pool(void *pool) { buffer_pool_free(pool); }

static buffer_pool *pool_of(rf_call *call) {
    host_call *host = host_of(call);
    if (!host->pool) {
        host->pool = buffer_pool_new();
        arena_defer(host->arena, free_pool, host->pool);
    }
    return host->pool;
}

rf_status call_check_room(rf_call *call, size_t size) {
    bool fits = size <= memory_limit() / 64 || buffer_pool_may_grow(pool_of(call), size);
    return fits ? RF_OK : fail_for_room(call, size, "");
}

static bool try_resize(rf_call *call, void **block, size_t size) {
    bool fits = buffer_pool_resize(pool_of(call), block, size);
    if (*block)
        host_of(call)->latest_block = *block;
    return fits;
}

static rf_status resize(rf_call *call, void **block, size_t size) {
    return try_resize(call, block, size) ? RF_OK : fail_for_room(call, size, "");
}

static rf_status list_reserve(rf_call *call, rf_list *list, size_t more, size_t item_size) {
    if (list->capacity - list->count >= more)
        return RF_OK;
    if (item_size == 0 || more > PTRDIFF_MAX / 4 / item_size)
        return rf_fail(call, "a list cannot hold %zu more items of %zu bytes", more, item_size);
    size_t needed = list->count + more;
    size_t capacity = MAX(needed, MAX(2 * list->capacity, 16 / item_size));
    if (!try_resize(call, &list->items, capacity * item_size)) {
        capacity = needed + needed / 16; // near the limit, smaller steps may still fit
        RF_TRY(resize(call, &list->items, capacity * item_size));
    }
    list->capacity = capacity;
    return RF_OK;
}

static rf_status at_free(rf_call *call, void (*destroy)(void *), void *object) {
    buffer_pool_defer(pool_of(call), destroy, object);
    return RF_OK;
}

static rf_status count_memory(rf_call *call, ptrdiff_t growth) {
    buffer_pool *pool = pool_of(call);
    return buffer_pool_count_foreign(pool, growth)
               ? RF_OK
               : fail_for_room(call, buffer_pool_size(pool), "");
}

static rf_status write_bytes(rf_call *call, const void *data, size_t size) {
    if (!host_of(call)->out)
        return fail_outside(call, "rf_write", "serialize");
    rf_bytes *out = host_of(call)->out;
    if (UNLIKELY(out->capacity - out->size < size)) {
        if (out->size + size > budget_buffer_bytes() && budget_is_overrun(size))
            return fail_for_room(call, out->size + size, "twice, while it is stored or sent, ");
        if (!bytes_try_reserve(out, size))
            return memory_refused(call_error(call));
    }
    bytes_append(out, data, size);
    return RF_OK;
}

static rf_status read_bytes(rf_call *call, void *data, size_t size) {
    rf_cursor *in = host_of(call)->in;
    if (!in)
        return fail_outside(call, "rf_read", "deserialize");
    cursor_read(in, data, size);
    return in->failed ? rf_fail(call, "deserialize read more bytes than serialize wrote") : RF_OK;
}

static rf_status emit(rf_call *call, const rf_value *columns) {
    host_call *host = host_of(call);
    if (!host->receive)
        return fail_outside(call, "rf_emit", "generate");
    if (host->receiver_status != RF_OK)
        return host->receiver_status;
    if (host->bound->is_plugin) {
        if (host->error->message[0])
            return RF_FAILED;
        rf_value row = {.items = {columns, call->result_type->child_count}};
        RF_TRY(result_adopt(call, &row));
        columns = row.items.values;
    }
    running_callback generating = current_context->running;
    current_context->running = host->outer;
    host->receiver_status = host->receive(host->receiver_context, columns);
    current_context->running = generating;
    if (host->receiver_status == RF_OK)
        host->error->message[0] = '\0'; // as a try_cast further on may leave
    return host->receiver_status;
}

static const rf_type *type_named(rf_call *call, const char *sql) {
    const rf_type *type = NULL;
    rf_error ignored;
    rf_arena *arena = call_arena(call);
    return arena && type_parse(arena, sql, &type, &ignored) == RF_OK ? type : NULL;
}

const rf_host host_table = {
    .fail = fail,
    .allocate = allocate,
    .resize = resize,
    .list_reserve = list_reserve,
    .sum_add = sum_add_slowly,
    .sum_merge = sum_merge,
    .sum_value = sum_value,
    .write = write_bytes,
    .read = read_bytes,
    .write_sum = sum_write,
    .read_sum = sum_read,
    .emit = emit,
    .type = type_named,
    .civil_date = date_to_civil,
    .make_date = date_make,
    .add_months = date_add_months,
    .at_free = at_free,
    .count_memory = count_memory,
};
