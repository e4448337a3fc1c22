// Calls into bound functions.
#include "udaf/function/call.h"

#include "udaf/base/memory.h"
#include "udaf/function/exact_sum.h"
#include "udaf/function/result.h"

#include <math.h>

VECTORISED static void add_nulls(uint8_t *restrict into, const uint8_t *restrict nulls,
                                 size_t count) {
    for (size_t row = 0; row < count; row++)
        into[row] |= nulls[row];
}

// For a callback that has failed on a batch of `count` rows.
static rf_status fail_at_row(const host_call *host, size_t count) {
    size_t row = count == 1 ? 0 : host->call.failed_row;
    return row < count && !host->is_out_of_memory ? error_at_row(host->error, row) : RF_FAILED;
}

static bool has_results_to_adopt(const bound_function *bound) {
    const rf_type *type = bound->call.result_type;
    return bound->is_plugin && (type->kind == RF_STRING || type->kind == RF_DECIMAL ||
                                type->kind == RF_DATE || type_is_nested(type));
}

static rf_vector new_result(const bound_function *bound, const rf_vector *arguments, size_t count,
                            rf_arena *arena) {
    rf_vector result = vector_new_nullable(arena, bound->call.result_type, count);
    if (!(bound->function->flags & RF_SEES_NULLS))
        for (size_t i = 0; i < bound->call.argument_count; i++)
            if (arguments[i].nulls)
                add_nulls(result.nulls, arguments[i].nulls, count);
    return result;
}

static rf_status compute_each(rf_call *call, const rf_vector *arguments, size_t *count,
                              size_t size_goal, rf_vector *result) {
    const bound_function *bound = host_of(call)->bound;
    rf_vector *one_row = ARENA_ARRAY(call_arena(call), rf_vector, call->argument_count);
    for (size_t row = 0; row < *count; row++) {
        for (size_t i = 0; i < call->argument_count; i++)
            one_row[i] = vector_from(&arguments[i], row);
        rf_vector computed = vector_from(result, row);
        RF_TRY_ROW(call, row, bound->function->compute(call, one_row, 1, &computed));
        rf_value value = vector_get(&computed, 0);
        if (has_results_to_adopt(bound))
            RF_TRY_ROW(call, row, result_adopt(call, &value));
        rf_put(result, row, &value);
        if (type_has_contents(result->type) && arena_used(call_arena(call)) > size_goal)
            *count = row + 1;
    }
    return RF_OK;
}

// A plugin's result in scratch space must be copied before the next overwrites it, and results
// that may be as wide as wide arguments must be watched.
static bool needs_single_rows(const bound_function *bound, const rf_vector *arguments, size_t count,
                              size_t size_goal) {
    size_t width = 0;
    for (size_t i = 0; type_has_contents(bound->call.result_type) && i < bound->call.argument_count;
         i++)
        width += vector_widest(&arguments[i], count);
    return has_results_to_adopt(bound) || width * count / 2 > size_goal;
}

rf_status scalar_compute_some(const bound_function *bound, const rf_vector *arguments,
                              size_t *count, size_t size_goal, rf_arena *arena, rf_vector *result,
                              rf_error *error) {
    *result = new_result(bound, arguments, *count, arena);
    host_call host = {.bound = bound, .error = error, .arena = arena};
    rf_status status = RF_OK;
    bool by_row = needs_single_rows(bound, arguments, *count, size_goal);
    if (!by_row) {
        host.size_goal = *count > 1 ? size_goal : 0;
        status = host_leave(&host, bound->function->compute(host_enter(&host, "compute"), arguments,
                                                            *count, result));
        // A built-in's loops do not say where they stopped, but it has no state and can start over.
        by_row = !bound->is_plugin && *count > 1 && (status != RF_OK || host.is_past_goal);
        if (by_row)
            *result = new_result(bound, arguments, *count, arena);
        host.size_goal = 0;
    }
    if (by_row)
        status = host_leave(
            &host, compute_each(host_enter(&host, "compute"), arguments, count, size_goal, result));
    if (status != RF_OK)
        return fail_at_row(&host, *count);
    vector_drop_unused_nulls(result, *count);
    return RF_OK;
}

rf_status scalar_compute(const bound_function *bound, const rf_vector *arguments, size_t count,
                         rf_arena *arena, rf_vector *result, rf_error *error) {
    return scalar_compute_some(bound, arguments, &count, SIZE_MAX, arena, result, error);
}

rf_status table_generate(const bound_function *bound, rf_row row, rf_arena *arena,
                         row_receiver receive, void *context, rf_error *error) {
    if (!(bound->function->flags & RF_SEES_NULLS))
        for (size_t i = 0; i < bound->call.argument_count; i++)
            if (rf_is_null(row, i))
                return RF_OK;
    host_call host = {.bound = bound,
                      .error = error,
                      .arena = arena,
                      .receive = receive,
                      .receiver_context = context};
    return host_leave(&host, bound->function->generate(host_enter(&host, "generate"), row));
}

// A buffer with no serializer travels as its bytes, and a pointer among them would be followed on
// another rank. This looks for the block that the host gave last, so it fails on one rank too.
static rf_status leave_buffers(host_call *host, rf_status status, const char *buffers,
                               const uint32_t *groups, size_t stride, size_t count) {
    enum { BYTES_SEARCHED = 4096 };
    const bound_function *bound = host->bound;
    if (status != RF_OK || !host->latest_block || !bound->is_plugin || bound->function->serialize)
        return host_leave(host, status);
    size_t words = MIN(bound->call.buffer_size, BYTES_SEARCHED) / sizeof(void *);
    for (size_t i = 0; i < count; i++) {
        const void *const *buffer =
            (const void *const *)(buffers + (groups ? groups[i] : i) * stride);
        for (size_t word = 0; word < words; word++) {
            if (buffer[word] != host->latest_block)
                continue;
            error_set(host->error,
                      "its buffer holds a pointer, but it has no .serialize and .deserialize");
            return host_leave(
                host, error_hint(host->error,
                                 "add them, so that the buffer can go to another rank or to disk; "
                                 "rf_write_list and rf_read_list do that for an rf_list"));
        }
    }
    return host_leave(host, RF_OK);
}

rf_status aggregate_initialize(const bound_function *bound, buffer_pool *pool, char *buffers,
                               size_t stride, size_t count, rf_error *error) {
    if (!bound->function->initialize)
        return RF_OK;
    host_call host = {.bound = bound, .error = error, .pool = pool};
    rf_call *call = host_enter(&host, "initialize");
    rf_status status = RF_OK;
    for (size_t i = 0; i < count && status == RF_OK; i++)
        status = bound->function->initialize(call, buffers + i * stride);
    return leave_buffers(&host, status, buffers, NULL, stride, count);
}

rf_status aggregate_update(const bound_function *bound, buffer_pool *pool,
                           const rf_update_batch *batch, rf_error *error) {
    if (batch->count == 0)
        return RF_OK;
    host_call host = {.bound = bound, .error = error, .pool = pool};
    rf_status status = bound->function->update(host_enter(&host, "update"), batch);
    rf_status outcome = leave_buffers(&host, status, batch->buffers, batch->groups, batch->stride,
                                      batch->groups ? batch->count : 1);
    return status == RF_OK ? outcome : fail_at_row(&host, batch->count);
}

rf_status aggregate_merge(const bound_function *bound, buffer_pool *pool, char *into,
                          const uint32_t *groups, const char *from, size_t stride, size_t count,
                          rf_error *error) {
    host_call host = {.bound = bound, .error = error, .pool = pool};
    rf_call *call = host_enter(&host, "merge");
    rf_status status = RF_OK;
    for (size_t i = 0; i < count && status == RF_OK; i++)
        status = bound->function->merge(call, into + (groups ? groups[i] : i) * stride,
                                        from + i * stride);
    return leave_buffers(&host, status, into, groups, stride, count);
}

rf_status aggregate_evaluate(const bound_function *bound, buffer_pool *pool, char *buffers,
                             size_t stride, size_t count, rf_arena *arena, rf_vector *result,
                             rf_error *error) {
    const rf_type *type = bound->call.result_type;
    *result = vector_new_nullable(arena, type, count);
    host_call host = {.bound = bound, .error = error, .arena = arena, .pool = pool};
    rf_call *call = host_enter(&host, "evaluate");
    rf_status status = RF_OK;
    for (size_t i = 0; i < count && status == RF_OK; i++) {
        rf_value value = {.is_null = false};
        status = bound->function->evaluate(call, buffers + i * stride, &value);
        if (status == RF_OK && has_results_to_adopt(bound))
            status = result_adopt(call, &value);
        rf_put(result, i, &value);
    }
    vector_drop_unused_nulls(result, count);
    return host_leave(&host, status);
}

static rf_status refuse_short_buffer(const bound_function *bound, rf_error *error) {
    return error_set(error, "a stored buffer of %s is cut short", bound->name);
}

// The offset of the buffer's first wide sum from `offset` on, or else its size.
static uint32_t next_wide_sum(const char *buffer, uint32_t size, uint32_t offset,
                              const buffer_pool *pool) {
    for (; offset + sizeof(rf_sum) <= size; offset += sizeof(double)) {
        const rf_sum *sum = (const rf_sum *)(buffer + offset);
        if (UNLIKELY(isnan(sum->high)) && sum_is_wide_in(sum, pool))
            return offset;
    }
    return size;
}

// The bytes, and then each wide sum among them after its offset. An offset past the end closes
// the list.
static rf_status write_plain_buffer(const bound_function *bound, buffer_pool *pool,
                                    const char *buffer, rf_bytes *out, rf_error *error) {
    uint32_t size = (uint32_t)bound->call.buffer_size;
    if (out->capacity - out->size < size && !bytes_try_reserve(out, size))
        return memory_refused(error);
    bytes_append(out, buffer, size);
    for (uint32_t offset = 0;; offset += sizeof(rf_sum)) {
        offset = next_wide_sum(buffer, size, offset, pool);
        bytes_append(out, &offset, sizeof offset);
        if (offset == size)
            return RF_OK;
        host_call host = {.bound = bound, .error = error, .pool = pool, .out = out};
        RF_TRY(host_leave(
            &host, sum_write(host_enter(&host, "serialize"), (const rf_sum *)(buffer + offset))));
    }
}

static rf_status read_plain_buffer(const bound_function *bound, buffer_pool *pool, char *buffer,
                                   rf_cursor *in, rf_error *error) {
    cursor_read(in, buffer, bound->call.buffer_size);
    for (;;) {
        uint32_t offset = 0;
        cursor_read(in, &offset, sizeof offset);
        if (in->failed)
            return refuse_short_buffer(bound, error);
        if (offset + sizeof(rf_sum) > bound->call.buffer_size)
            return RF_OK;
        host_call host = {.bound = bound, .error = error, .pool = pool, .in = in};
        RF_TRY(host_leave(&host,
                          sum_read(host_enter(&host, "deserialize"), (rf_sum *)(buffer + offset))));
    }
}

// A serializer's bytes go after their length, so that a faulty `deserialize` cannot stray into
// the next buffer.
rf_status aggregate_serialize(const bound_function *bound, buffer_pool *pool, const void *buffer,
                              rf_bytes *out, rf_error *error) {
    if (!bound->function->serialize)
        return write_plain_buffer(bound, pool, buffer, out, error);
    host_call host = {.bound = bound, .error = error, .pool = pool, .out = out};
    rf_call *call = host_enter(&host, "serialize");
    uint64_t length = 0;
    bytes_write_u64(out, length);
    size_t start = out->size;
    rf_status status = bound->function->serialize(call, buffer);
    length = out->size - start;
    memcpy(out->data + start - sizeof length, &length, sizeof length);
    return host_leave(&host, status);
}

rf_status aggregate_deserialize(const bound_function *bound, buffer_pool *pool, void *buffer,
                                rf_cursor *in, rf_error *error) {
    if (!bound->function->deserialize)
        return read_plain_buffer(bound, pool, buffer, in, error);
    memset(buffer, 0, bound->call.buffer_size);
    RF_TRY(aggregate_initialize(bound, pool, buffer, 0, 1, error));
    size_t length = cursor_u64(in);
    const char *start = cursor_take(in, length);
    if (in->failed)
        return refuse_short_buffer(bound, error);
    rf_cursor written = cursor_over((rf_text){start, length});
    host_call host = {.bound = bound, .error = error, .pool = pool, .in = &written};
    rf_call *call = host_enter(&host, "deserialize");
    rf_status status = bound->function->deserialize(call, buffer);
    if (status == RF_OK && written.left > 0)
        status = rf_fail(call, "deserialize read %zu of the %zu bytes that serialize wrote",
                         length - written.left, length);
    return host_leave(&host, status);
}
